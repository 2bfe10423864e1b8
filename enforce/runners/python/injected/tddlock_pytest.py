"""The pytest plugin. It runs in the project's interpreter: Python 3.9 or later, with nothing but pytest.

Each process writes its own events, so xdist workers need nothing from the controller.
"""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Generator
from typing import Any

import pytest
from tddlock_events import (
    NEVER_RAN,
    ORDER,
    detect_unexecuted_body,
    emit,
    is_target,
    mark,
    narrowed,
    note_foreign_code,
    now_in,
    relative,
    restore_variables,
    set_variables,
    start_tests,
    suppliers_of,
)
from tddlock_failure import describe, output_of
from tddlock_reach import finish_recording, start_recording

# Options that would stop early, leave tests out, retry them, or rewrite what they compare against.
_NEUTRAL: dict[str, object] = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    **dict.fromkeys(("lf", "failedfirst", "newfirst", "stepwise", "stepwise_skip", "stepwise_reset"), False),
    **dict.fromkeys(("usepdb", "trace", "collectonly", "setuponly", "setupplan", "looponfail"), False),
    **dict.fromkeys(("randomly_reorganize", "random_order_enabled", "testmon", "picked"), False),
    **dict.fromkeys(("update_snapshots", "snapshot_update", "force_regen", "regen_all"), False),
    **dict.fromkeys(("update_new_snapshots_only", "update_goldens", "regtest_reset", "accept", "accept_copy"), False),
    # This overrides inline-snapshot's default flags. Its `report` would not start under xdist.
    "inline_snapshot": "disable",
    "insta": "update-none",
    "regen_from": [],
    "random_order_bucket": "none",
    "reruns": 0,
    "force_reruns": 0,
    "no_cov": True,
    "cov_source": [],
    "cov_fail_under": None,
}
if ORDER["writes_snapshots"]:
    _NEUTRAL.update(update_snapshots=True, snapshot_update=True, inline_snapshot="create", numprocesses=0, dist="no")

_PROBE_SERVER = os.environ.pop("TDD_PROBE_SERVER", "")
if "TDD_PROBE_HITS" in os.environ:
    _NEUTRAL.update(numprocesses=0, dist="no", tbstyle="no")

Wrapper = Generator[None, Any, None]
_ids: dict[Any, str] = {}
_passing: set[str] = set()


def _remove_added_arguments(arguments: list[str]) -> None:
    """pytest has its own copy by now. Code under test may parse `sys.argv`, and reject what `tdd` added."""
    added = ORDER["added_arguments"]
    for index in range(len(arguments)):
        if arguments[index : index + len(added)] == added:
            del arguments[index : index + len(added)]
            return


_remove_added_arguments(sys.argv)
_remove_added_arguments(getattr(sys, "orig_argv", []))
if ORDER["import_root"] and ORDER["import_root"] not in sys.path:
    sys.path.insert(0, ORDER["import_root"])
restore_variables()
start_recording()


def _id(node: Any) -> str:
    """pytest's own ids are relative to its rootdir, which moves with the arguments."""
    if node not in _ids:
        file, separator, name = node.nodeid.partition("::")
        _ids[node] = (relative(node.path) or file) + separator + name
    return _ids[node]


def _neutralise(options: Any) -> None:
    for name, value in _NEUTRAL.items():
        if hasattr(options, name):
            setattr(options, name, value)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Wrapper:
    # pytest-cov starts measuring here, before the options are final.
    _neutralise(early_config.known_args_namespace)
    outcome = yield
    if outcome.excinfo and hasattr(outcome.excinfo[1], "path"):
        emit(fatal=relative(outcome.excinfo[1].path))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Wrapper:
    _neutralise(config.option)
    yield


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes() -> None:
    """Only the controller gets here. It runs no test, and its workers must load this plugin."""
    entries = [*ORDER["added_paths"], os.environ.get("PYTHONPATH")]
    set_variables({**ORDER["launch_environ"], "PYTHONPATH": os.pathsep.join(filter(None, entries))})


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Any) -> bool | None:
    return True if ORDER["nested"] and relative(collection_path) in ORDER["nested"] else None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Wrapper:
    report = (yield).get_result()
    file = _id(collector).partition("::")[0]
    if report.skipped:
        emit(id=file, status="skipped", message=_skip_reason(report))
    elif report.failed:
        error = getattr(getattr(getattr(report, "call", None), "excinfo", None), "value", None)
        failure = describe(error, "collect", None)
        emit(id=file, status="failed", failure=failure, output=output_of(report))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: Any, items: list[Any]) -> Wrapper:
    found = list(items)
    # A plugin may decorate the ids here, as xdist does with a test's group.
    for item in found:
        _id(item)
    yield
    kept = set(items)
    dropped = [item for item in found if item not in kept]
    # A project may deselect on purpose, as with `-m "not slow"`, but a test named on its own always runs.
    items += [item for item in dropped if is_target(_id(item))]
    items[:] = [item for item, is_wanted in zip(items, narrowed([_id(item) for item in items])) if is_wanted]
    emit(deselected=[_id(item) for item in dropped if not is_target(_id(item))])
    emit(only_named=[_id(item) for item in dropped if is_target(_id(item))])


def pytest_collection_finish(session: Any) -> None:
    session.config.pluginmanager.register(_Outermost())
    files: dict[bool, set[str | None]] = {True: set(), False: set()}
    for item in session.items:
        # Doctests and lint plugins make items out of files that are not tests.
        is_test_file = isinstance(item, pytest.Function) or item.path.suffix not in (".py", ".pyi", ".md", ".rst")
        files[is_test_file].add(relative(item.path))
    emit(collected=[_id(item) for item in session.items])
    emit(support=sorted(filter(None, files[True])), doctests=sorted(filter(None, files[False] - files[True])))
    emit(suppliers=sorted(filter(None, _suppliers(session))))
    start_tests()


def _suppliers(session: Any) -> set[str | None]:
    """The files that define the tests, their base classes, their fixtures and the plugins."""
    tests = [item for item in session.items if isinstance(item, pytest.Function)]
    used = (getattr(item._fixtureinfo, "name2fixturedefs", {}).values() for item in tests)
    functions = {fixture.func for by_name in used for overrides in by_name for fixture in overrides}
    functions |= {item.function for item in tests if inspect.isfunction(item.function)}
    files = {
        getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", None) for function in functions
    }
    files |= {
        plugin.__dict__.get("__file__")
        for plugin in session.config.pluginmanager.get_plugins()
        if inspect.ismodule(plugin)
    }
    return {
        *map(relative, files),
        *(file for kind in {item.cls for item in tests} if kind for file in suppliers_of(kind)),
    }


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: Any) -> None:
    now_in(_id(item))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: Any) -> None:
    detect_unexecuted_body(getattr(item, "instance", None))


def pytest_configure(config: Any) -> None:
    if _PROBE_SERVER:
        from tddlock_pytest_server import Server

        config.pluginmanager.register(Server(_PROBE_SERVER, _id))


class _Outermost:
    """Registered after every conftest, so that it sees each report as the other hooks leave it."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        _record(item, call, (yield).get_result())


def _record(item: Any, call: Any, report: Any) -> None:
    error = call.excinfo.value if call.excinfo else None
    test = _id(item)
    if call.when == "call":
        _passing.discard(test)
    if hasattr(report, "wasxfail"):
        emit(id=test, status="xpassed" if report.passed else "xfailed", message=report.wasxfail)
    elif report.skipped:
        emit(id=test, status="skipped", message=_skip_reason(report))
    elif error is None and report.failed and str(report.longrepr).startswith("[XPASS(strict)]"):
        emit(id=test, status="failed", failure={"unconditional": True}, output=output_of(report))
    elif error is not None or not report.passed:
        failure = describe(error, call.when, getattr(item, "function", None))
        output = output_of(report) or repr(error)
        emit(id=test, status="failed", failure=failure, output=output, rewritten=report.passed)
    elif call.when == "call" and getattr(getattr(item, "instance", None), "tddlock_never_ran", False):
        emit(id=test, status="empty", message=NEVER_RAN)
    elif call.when == "call":
        # Told only after the teardown: this may be a subtest of a test that never finishes.
        _passing.add(test)
    elif call.when == "teardown" and test in _passing:
        emit(id=test, status="passed")


def _skip_reason(report: Any) -> str:
    return str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_sessionfinish(session: Any) -> Wrapper:
    yield
    config = session.config
    loaded = [getattr(plugin, "__file__", None) for plugin in config.pluginmanager.get_plugins()]
    support = [file for file in loaded if str(file).endswith("conftest.py")]
    if config.inipath and config.inipath.name not in ("pyproject.toml", "setup.cfg", "tox.ini"):
        support.append(config.inipath)
    emit(support=sorted(filter(None, map(relative, support))))
    note_foreign_code()
    finish_recording()
    if not hasattr(config, "workerinput"):
        emit(exit=int(session.exitstatus))


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config: Any) -> None:
    if not hasattr(config, "workerinput"):
        mark("finished")
