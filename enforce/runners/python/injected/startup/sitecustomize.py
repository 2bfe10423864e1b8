"""Runs as each Python process starts. It sets the unittest observer going, where that is asked for.

Under TDD_REDIRECT it also makes the process import the project from the tree under test, in an environment that
cannot be changed. An editable install there points at the user's checkout, and any other holds a copy of its code.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

# This runs in the child processes of tests too, so it loads as few modules as it can.
_HOME, _CHECKOUT, _UNREDIRECTED_LOG, *_PAIRS = os.environ.get("TDD_REDIRECT", "\x1f\x1f").split("\x1f")
_SEARCH_DIRECTORIES = dict(zip(_PAIRS[::2], _PAIRS[1::2]))
_HERE = os.path.dirname(__file__)


def _moved(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    installed = [os.path.realpath(prefix) + os.sep for prefix in (sys.prefix, sys.base_prefix)]
    stays = tuple(prefix for prefix in installed if not _HOME.startswith(prefix))
    stays += (_CHECKOUT + os.sep, os.path.dirname(_HERE) + os.sep)
    if not path or not real.startswith(_HOME + os.sep) or real.startswith(stays) or "site-packages" in real:
        return path
    return str(_CHECKOUT + real[len(_HOME) : -1])


class _Redirect:
    """Asks the usual finders, and looks in the tree under test where their answer is the project's code."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not cls and hasattr(finder, "find_spec"))
        # pytest's own finder comes back here through PathFinder alone, so this cannot loop.
        usual = (finder for finder in others if not type(finder).__module__.startswith("_pytest"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in usual)), None)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        location = spec.origin if spec.submodule_search_locations is None else os.path.dirname(spec.origin)
        directory = os.path.dirname(location)
        search_directory = _SEARCH_DIRECTORIES.get(os.path.realpath(location), _moved(directory))
        if search_directory == directory:
            return spec
        redirected = PathFinder.find_spec(name, [search_directory]) if search_directory else None
        if redirected is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return redirected


def _run_the_shadowed_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != _HERE])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        # In place of this module, so that `import sitecustomize` gives the project's.
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)


def _observe_unittest() -> None:
    import unittest  # noqa: F401

    loaded = set(sys.modules)
    import tddlock_discover  # noqa: F401
    from tddlock_unittest import observe

    observe()
    # A test may check which modules the code under test loads. The observer keeps its own references.
    for name in set(sys.modules) - loaded:
        if not name.startswith("tddlock_"):
            del sys.modules[name]


if _HOME:
    sys.path[:] = [_moved(entry) for entry in sys.path]
    sys.meta_path.insert(0, _Redirect)
if _UNREDIRECTED_LOG:
    from tddlock_children import record_unredirected_children

    record_unredirected_children(_UNREDIRECTED_LOG)
try:
    _run_the_shadowed_sitecustomize()
finally:
    if os.environ.get("TDD_OBSERVE_UNITTEST"):
        _observe_unittest()
