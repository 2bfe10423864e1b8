"""What the pytest plugin and the unittest observer share: the order that they read, and the events that they write.

It runs in the project's interpreter, which is Python 3.9 or later. Each process writes its own file of JSON lines.
"""

from __future__ import annotations

import inspect
import json
import os
import sys
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

_EVENTS = os.environ["TDD_PYTHON_EVENTS"]
with open(os.path.join(_EVENTS, "order.json"), encoding="utf-8") as _stream:
    ORDER = json.load(_stream)
# Bound now and kept in an object, because tests replace these functions, and pyfakefs replaces a module's globals too.
_REAL = SimpleNamespace(
    file=open(os.path.join(_EVENTS, f"{os.getpid()}.jsonl"), "ab", buffering=0),  # noqa: SIM115
    encode=json.JSONEncoder().encode,
    realpath=os.path.realpath,
    isabs=os.path.isabs,
    open=open,
    sep=os.sep,
)
_IS_PROBED = "TDD_PROBE_HITS" in os.environ
NEVER_RAN = "Its body never ran: nothing awaits this coroutine or iterates this generator."
_places: dict[str, str | None] = {}


def emit(**event: Any) -> None:
    _REAL.file.write((_REAL.encode(event) + "\n").encode())


def now_in(test: str) -> None:
    """The empty name says that a test has ended."""
    if test:
        emit(started=test)
    if _IS_PROBED:
        import tddlock_marks

        tddlock_marks.now_in(test)


def mark(name: str) -> None:
    _REAL.open(_EVENTS + _REAL.sep + name, "wb").close()


def _under(root: str, file: str) -> str | None:
    if not file.startswith(root + _REAL.sep) or "site-packages" in file:
        return None
    return file[len(root) + 1 :].replace(_REAL.sep, "/")


def relative(file: object) -> str | None:
    """The path from the repository root, or None for a file that is not the project's."""
    name = str(file)
    if name not in _places:
        root = ORDER["checkout"]
        in_environment = name.startswith(sys.base_prefix + _REAL.sep) and not root.startswith(sys.base_prefix)
        found = _REAL.isabs(name) and (_under(root, name) or _under(root, _REAL.realpath(name)))
        _places[name] = found if found and not in_environment else None
    return _places[name]


def file_of_module(name: str) -> str | None:
    return relative(getattr(sys.modules.get(name), "__dict__", {}).get("__file__"))


def is_among(test: str, targets: list[str]) -> bool:
    return any(test == target or test.startswith((target + "::", target + "[")) for target in targets)


def is_target(test: str) -> bool:
    return is_among(test, [target for target in ORDER["targets"] if "::" in target or ORDER["targets_only"]])


def narrowed(ids: list[str]) -> list[bool]:
    """For each test, whether it is to run."""
    wanted = [is_target(test) for test in ids] if ORDER["targets_only"] else []
    if not any(wanted):
        wanted = [not (ORDER["targets_only"] and ORDER["is_exact"])] * len(ids)
    return [is_wanted and not is_among(test, ORDER["left_out"]) for is_wanted, test in zip(wanted, ids)]


def set_variables(variables: Mapping[str, str | None]) -> None:
    """A value of None removes the variable."""
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def restore_variables() -> None:
    """Undo what `tdd` set to start this process, except where the project has since set a value of its own."""
    for name, value in ORDER["launch_environ"].items():
        if os.environ.get(name) == value:
            set_variables({name: ORDER["environ"][name]})
    if search_path := os.environ.get("PYTHONPATH"):
        entries = [entry for entry in search_path.split(os.pathsep) if entry not in ORDER["added_paths"]]
        set_variables({"PYTHONPATH": os.pathsep.join(entries) or None})


def start_tests() -> None:
    """Call once the tests are loaded, to give them the interpreter state of a plain run."""
    sys.path[:] = [entry for entry in sys.path if entry not in ORDER["added_paths"]]
    if sys.pycache_prefix == ORDER["launch_environ"]["PYTHONPYCACHEPREFIX"]:
        sys.pycache_prefix = ORDER["environ"]["PYTHONPYCACHEPREFIX"] or None
    if ORDER["environ"]["PYTHONDONTWRITEBYTECODE"] not in (None, "", "0"):
        sys.dont_write_bytecode = True
    mark("started")


def detect_unexecuted_body(test: Any) -> None:
    """Have the `TestCase` instance `test` set `tddlock_never_ran` if its method only returns a coroutine or generator.

    Only an instance with such a method is changed, so every other test keeps its call stack.
    """
    unittest = sys.modules.get("unittest")
    if not unittest or not isinstance(test, unittest.TestCase):
        return
    # This class awaits the body itself. It is looked up here, since importing it would load asyncio.
    if any(base.__name__ == "IsolatedAsyncioTestCase" for base in type(test).__mro__):
        return
    if not _may_never_run(getattr(test, getattr(test, "_testMethodName", ""), None)):
        return

    def call_test_method(method: Any) -> None:
        def call_body() -> Any:
            result = method()
            test.tddlock_never_ran = inspect.iscoroutine(result) or inspect.isgenerator(result)
            test.tddlock_never_ran |= inspect.isasyncgen(result)
            return result

        type(test)._callTestMethod(test, call_body)

    test._callTestMethod = call_test_method


def _may_never_run(method: Any) -> bool:
    function = inspect.unwrap(method)
    kinds = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    return any(is_kind(function) for is_kind in kinds)


def suppliers_of(test_class: type) -> list[str | None]:
    """The files of the classes that give this one its tests, its set-up or its assertions."""
    given = ("test", "setUp", "setup", "asyncSetUp", "assert")
    giving = (base for base in test_class.__mro__ if any(name.startswith(given) for name in vars(base)))
    return [file_of_module(base.__module__) for base in giving]


def note_foreign_code() -> None:
    """Report the modules that came from the user's checkout, and the site directories that no redirect covers."""
    directories = {_REAL.realpath(entry) for entry in sys.path if str(entry).endswith("-packages")}
    emit(site_directories=sorted(path for path in directories if path + _REAL.sep not in ORDER["redirect"]))
    if ORDER["checkout"] == ORDER["home"]:
        return
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    prefixes = (sys.prefix + os.sep, sys.base_prefix + os.sep, os.path.dirname(__file__), ORDER["checkout"] + os.sep)
    ours = tuple(prefix for prefix in prefixes if not ORDER["home"].startswith(prefix))
    outside = [file for file in files if isinstance(file, str) and not file.startswith(ours)]
    emit(foreign=sorted(filter(None, (_under(ORDER["home"], file) for file in outside))))
