"""Watches whatever runs a unittest suite in this process, be it unittest, Django or a script of the project's."""

from __future__ import annotations

import os
import re
import sys
import traceback
import unittest
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tddlock_events import (
    NEVER_RAN,
    ORDER,
    detect_unexecuted_body,
    emit,
    file_of_module,
    narrowed,
    note_foreign_code,
    now_in,
    relative,
    restore_variables,
    start_tests,
    suppliers_of,
)
from tddlock_failure import describe, traceback_of
from tddlock_reach import finish_recording, start_recording

_run_suite = unittest.TestSuite.run
# Each test file that did not load, with what it raised.
_unloaded: dict[str, BaseException] = {}
_test_files = {os.path.join(ORDER["checkout"], *file.split("/")) for file in ORDER["files"]}


def _noting_the_cause(make_stand_in: Callable[..., Any]) -> Callable[..., Any]:
    """For a module that does not load, unittest makes a test that keeps only the text of the exception."""

    def make(name: str, *rest: Any) -> Any:
        if error := sys.exc_info()[1]:
            frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
            files = [code.co_filename for code in frames if code.co_name in ("<module>", "load_tests")]
            files += [getattr(error, "filename", None) or ""]
            _unloaded[next(filter(None, map(relative, files)), name)] = error
        return make_stand_in(name, *rest)

    return make


def _tests_in(suite: Any) -> Iterator[Any]:
    for member in suite:
        yield from _tests_in(member) if isinstance(member, unittest.BaseTestSuite) else [member]


def _keep_only(suite: Any, ids: dict[int, str]) -> None:
    for member in suite._tests:
        if isinstance(member, unittest.BaseTestSuite):
            _keep_only(member, ids)
    suite._tests = [member for member in suite if isinstance(member, unittest.BaseTestSuite) or id(member) in ids]


def _id(test: Any) -> str | None:
    """In the form that pytest gives it. None for a test that is not the project's."""
    if doctest := getattr(test, "_dt_test", None):
        file = relative(os.path.abspath(doctest.filename))
        return file and f"{file}::{doctest.name}"
    if function := getattr(test, "_testFunc", None):
        file = file_of_module(function.__module__)
        return file and f"{file}::{function.__name__}"
    file = file_of_module(type(test).__module__)
    return file and f"{file}::{type(test).__qualname__}::{test._testMethodName}"


def _is_wanted(file: str) -> bool:
    if ORDER["only"] is not None:
        return file in ORDER["only"]
    return not any(file == other or file.startswith(other + "/") for other in ORDER["nested"])


def _chosen(suite: Any) -> dict[int, str]:
    """The id of each test that is to run, by the test's identity. A class that two modules hold runs twice."""
    seen: Counter[str] = Counter()
    found = []
    for test in _tests_in(suite):
        if (name := _id(test)) and _is_wanted(name.partition("::")[0]):
            seen[name] += 1
            found.append((test, name if seen[name] == 1 else f"{name}[#{seen[name]}]"))
    wanted = narrowed([name for _, name in found])
    return {id(test): name for (test, name), is_wanted in zip(found, wanted) if is_wanted}


class _Observer:
    """Is told of everything that the run's own result object is."""

    def __init__(self, tests: list[Any], ids: dict[int, str]) -> None:
        self._ids = ids
        # unittest frees each test once it has run, and a later test may depend on that.
        self._tests = [weakref.ref(test, partial(self._forget_test, id(test))) for test in tests]
        self._ended: set[str] = set()

    def _forget_test(self, identity: int, reference: object) -> None:
        self._ids.pop(identity, None)

    def _end(self, test: Any, status: str, **facts: Any) -> None:
        for one in self._meant_by(test):
            # A subtest that skips leaves its test to the others.
            if status != "passed" or self._ids[id(one)] not in self._ended:
                self._ended.add(self._ids[id(one)])
                emit(id=self._ids[id(one)], status=status, **facts)

    def _meant_by(self, test: Any) -> list[Any]:
        """The set-up of a class or a module is reported under a name, such as `setUpClass (tests.test_a.A)`."""
        if id(test) in self._ids:
            return [test]
        found = re.fullmatch(r"\w+ \((.*)\)", getattr(test, "description", ""))
        alive = (reference() for reference in self._tests)
        places = ((one, type(one).__module__) for one in alive if one is not None)
        return [t for t, module in places if found and found[1] in (module, f"{module}.{type(t).__qualname__}")]

    def startTest(self, test: Any) -> None:
        if id(test) in self._ids:
            now_in(self._ids[id(test)])
            detect_unexecuted_body(test)

    def stopTest(self, test: Any) -> None:
        now_in("")
        if self._ids.get(id(test)) not in (None, *self._ended):
            self._end(test, "skipped", message="A subtest was skipped.")

    def addSuccess(self, test: Any) -> None:
        if getattr(test, "tddlock_never_ran", False):
            self._end(test, "empty", message=NEVER_RAN)
        self._end(test, "passed")

    def addError(self, test: Any, error: Any) -> None:
        method = getattr(test, getattr(test, "_testMethodName", ""), None)
        failure = describe(error[1], "call" if id(test) in self._ids else "setup", method)
        self._end(test, "failed", failure=failure, output=traceback_of(error[1]))

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error:
            self.addError(test, error)

    def addSkip(self, test: Any, reason: str) -> None:
        self._end(test, "skipped", message=str(reason))

    def addExpectedFailure(self, test: Any, error: Any) -> None:
        self._end(test, "xfailed", message="It is marked as expected to fail, and it does fail.")

    def addUnexpectedSuccess(self, test: Any) -> None:
        output = "It is marked as expected to fail, and it passes."
        self._end(test, "failed", failure={"unconditional": True}, output=output)


def _listen(result: Any, observer: _Observer) -> None:
    def told_too(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        def tell(*arguments: Any) -> Any:
            getattr(observer, name)(*arguments)
            return original(*arguments)

        return tell

    for name in dir(observer):
        if not name.startswith("_") and hasattr(result, name):
            setattr(result, name, told_too(name, getattr(result, name)))


def _report_unloaded() -> None:
    for file, error in _unloaded.items():
        if isinstance(error, unittest.SkipTest):
            emit(id=file, status="skipped", message=str(error))
        elif _is_wanted(file) or file.endswith("__init__.py"):
            failure = describe(error, "collect", None)
            emit(id=file, status="failed", failure=failure, output=traceback_of(error))
    _unloaded.clear()


def _observed_run(suite: Any, result: Any, debug: bool = False) -> Any:
    # Suites inside this one, and any that a test runs here or in a new process, are not the run itself.
    restore_variables()
    _set_attributes(_ORIGINALS)
    ids = _chosen(suite)
    _keep_only(suite, ids)
    tests = list(_tests_in(suite))
    _report_unloaded()
    files = [(hasattr(test, "_dt_test"), ids[id(test)].partition("::")[0]) for test in tests]
    emit(collected=list(ids.values()), support=[file for is_doctest, file in files if not is_doctest])
    emit(doctests=[file for is_doctest, file in files if is_doctest])
    emit(suppliers=[file for kind in set(map(type, tests)) for file in suppliers_of(kind) if file])
    _listen(result, _Observer(tests, ids))
    del tests
    result.failfast = False
    start_tests()
    _run_suite(suite, result, debug)
    note_foreign_code()
    finish_recording()
    emit(exit=None)
    _set_attributes(_REPLACEMENTS)
    return result


# unittest has no plugin interface. These are replaced while tests load, and are the originals while tests run.
_LOADER_FUNCTIONS = ("_make_failed_import_test", "_make_failed_load_tests", "_make_skipped_test")
_REPLACEMENTS: list[tuple[Any, str, Any]] = [
    (unittest.TestSuite, "run", _observed_run),
    *((unittest.loader, name, _noting_the_cause(getattr(unittest.loader, name))) for name in _LOADER_FUNCTIONS),
]
_ORIGINALS = [(owner, name, getattr(owner, name)) for owner, name, _ in _REPLACEMENTS]


def _set_attributes(attributes: list[tuple[Any, str, Any]]) -> None:
    for owner, name, value in attributes:
        setattr(owner, name, value)


def _restore_variables_on_test_import(event: str, arguments: Any) -> None:
    """The process that loads a test file is the runner. Any other may be a script that has yet to start it."""
    if event != "exec" or getattr(arguments[0], "co_filename", None) not in _test_files:
        return
    # Django loads its settings, which may be in a `test_settings.py`, before it reads `DJANGO_TEST_PROCESSES`.
    settings_file = os.environ.get("DJANGO_SETTINGS_MODULE", "").rpartition(".")[2] + ".py"
    if os.path.basename(arguments[0].co_filename) != settings_file:
        _test_files.clear()
        restore_variables()


def observe() -> None:
    start_recording()
    sys.addaudithook(_restore_variables_on_test_import)
    _set_attributes(_REPLACEMENTS)
