"""The functions that `TestRunService` calls inside a sandbox. Their arguments and results are pickled."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from enforce.execution.executor import SuiteExecutor, run_job
from enforce.execution.ignored_output import filter_written_files
from enforce.execution.reuse.conditions import list_dependencies
from enforce.execution.selection import TestSelection
from enforce.rules.report import FAILED, Report, SuiteRun
from enforce.runners.protocol import Job
from enforce.runners.table import RUNNERS
from enforce.system.file_reads import record_opened_files
from enforce.system.files import get_file_signature


class RecordedRun(NamedTuple):
    report: Report
    # The files outside the tree that the run depends on, or None if they were not recorded.
    dependencies: list[str] | None


class SandboxOutcome[Result](NamedTuple):
    result: Result
    runs: list[SuiteRun]
    # The ignored files that the tests wrote, and those that they read as the working tree has them.
    written_files: set[str]
    read_files: set[str]


def observe_call[Result](
    function: Callable[[SuiteExecutor], Result], ignored_files: Collection[str], executor: SuiteExecutor
) -> SandboxOutcome[Result]:
    checkout, state = executor.context.checkout, executor.context.sandbox_state
    watched_files = set(ignored_files).difference(executor.context.paths) if state and state.changed_paths else ()
    signatures = {file: get_file_signature(checkout / file) for file in watched_files}
    with record_opened_files(checkout, sorted(watched_files, key=len)) as opened_files:
        result = function(executor)
    read_files = {file for file in opened_files if get_file_signature(checkout / file) == signatures[file]}
    written_files = set[str]()
    if executor.tests_started_ns:
        written_files = filter_written_files(str(checkout), ignored_files, executor.tests_started_ns)
    return SandboxOutcome(result, executor.runs, written_files, read_files)


def describe_runs(
    outcome: SandboxOutcome[Mapping[str, RecordedRun | None]], failure_note: str
) -> dict[str, RecordedRun | None]:
    """Return the runs of `outcome` with the ignored files that they read, and with `failure_note` on each failure."""
    runs = dict(outcome.result)
    for name, run in runs.items():
        if run is None:
            continue
        report = run.report._replace(ignored_inputs=frozenset(outcome.read_files))
        if failure_note and (failed_tests := report.with_status(FAILED)):
            results = dict(report.results)
            for test in failed_tests:
                results[test] = results[test]._replace(output=f"{results[test].output}\n{failure_note}".lstrip())
            report = report._replace(results=results, notes=(*report.notes, failure_note))
        runs[name] = run._replace(report=report)
    return runs


def select_suite(name: str) -> TestSelection:
    return TestSelection(suite_names=[name])


def run_selection(
    selection: TestSelection, cached_suites: Collection[str], root: Path | None, executor: SuiteExecutor
) -> dict[str, RecordedRun | None]:
    """Return the run of each discovered suite by its name, or None for those in `cached_suites`.

    A selection that discovers no suites has one run, under the empty name. With `root`, which is the working tree's,
    the dependencies of each run are recorded.
    """
    if not selection.discovers_suites:
        return {"": _record_run(selection, root, executor)}
    runs: dict[str, RecordedRun | None] = {}
    for name in executor.discover_suite_names(selection.changed_paths):
        suite_selection = select_suite(name)._replace(records_reach=selection.records_reach)
        runs[name] = None if name in cached_suites else _record_run(suite_selection, root, executor)
    return runs


def _record_run(selection: TestSelection, root: Path | None, executor: SuiteExecutor) -> RecordedRun:
    if root is None:
        return RecordedRun(executor.run_tests(selection), None)
    checkout, tracked = executor.context.checkout, set(executor.context.paths)
    dependencies, runners = set[str](), set[str]()

    def run_recording(job: Job) -> Report:
        report = run_job(job._replace(records_reach=True))
        runners.add(job.suite.runner)
        for file in list_dependencies(job, report.inputs - tracked):
            is_inside = Path(file).is_relative_to(checkout)
            dependencies.add(os.path.join(root, Path(file).relative_to(checkout)) if is_inside else file)
        return report

    report = executor.run_tests(selection, run_recording)
    is_complete = all(RUNNERS[runner].installed for runner in runners)
    return RecordedRun(report, sorted(dependencies) if is_complete else None)
