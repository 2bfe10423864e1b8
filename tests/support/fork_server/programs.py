"""What each fork server imports, and which command lines it accepts."""

import importlib
import os
import pkgutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# `tdd` or its dependencies import these by name or inside a function.
TDD_DEFERRED_MODULES = ("_ast_unparse", "decimal", "encodings.unicode_escape")


class Program(NamedTuple):
    preload: Callable[[], None]
    # Called with the interpreter's arguments and the environment.
    accepts: Callable[[list[str], dict[str, str]], bool]


def resolve_lazy_imports(package_name):
    """Reading a module's attribute performs the `lazy import` that binds it."""
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == package_name:
            for attribute in list(vars(module)):
                with suppress(ImportError):
                    getattr(module, attribute)


def preload_tdd():
    import enforce

    for module in pkgutil.walk_packages(enforce.__path__, "enforce."):
        if not module.name.endswith(".__main__") and ".injected" not in module.name:
            importlib.import_module(module.name)
    resolve_lazy_imports("enforce")
    for module_name in TDD_DEFERRED_MODULES:
        importlib.import_module(module_name)
    # Fills the cache of `re`: compiling the default policy's patterns is a quarter of a command's own CPU time.
    importlib.import_module("enforce.store.policy.compile").compile_policy(None)


def accepts_tdd(arguments, environ):
    if arguments[0] == "-c":
        return "enforce." in arguments[1]
    return arguments[:2] == ["-m", "enforce"] or os.path.basename(arguments[0]) == "tdd"


def preload_pytest():
    """Runs one session, since pytest defers many imports and regular expressions until it needs them."""
    import pytest

    importlib.import_module("unittest.mock")
    search_path = list(sys.path)
    with tempfile.TemporaryDirectory() as directory:
        test_file = Path(directory, "test_warm_up.py")
        test_file.write_text("def test_pass(): pass\ndef test_fail(): assert [1] == [2]\n")
        pytest.main(["-p", "no:cacheprovider", "--confcutdir", directory, "-c", os.devnull, str(test_file)])
    del sys.modules[test_file.stem]
    sys.path[:] = search_path


def accepts_pytest(arguments, environ):
    # The probe detects a mutant that never terminates by the CPU time of the runner's own process tree.
    return arguments[:2] == ["-m", "pytest"] and "TDD_PROBE_HITS" not in environ


PROGRAMS = {"tdd": Program(preload_tdd, accepts_tdd), "pytest": Program(preload_pytest, accepts_pytest)}
