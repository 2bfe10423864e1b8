"""Runs the tests that newly fail once more, to tell a flaky test from a regression."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from enforce.execution.reaching_tests import filter_reaching_files
from enforce.execution.selection import TestSelection, TestTree
from enforce.execution.service import TestRunService
from enforce.git.objects import Change, blob_of
from enforce.rules.environment_failures import filter_dependency_files
from enforce.rules.failure_origin import has_passed
from enforce.rules.refusal import CommandError, Refusal
from enforce.rules.report import PASSED, Report, Result, file_of
from enforce.rules.syntax.languages import is_code
from enforce.slices.compare import ContentComparer
from enforce.slices.view import outside_records


class FlakyTest(NamedTuple):
    """A test that failed with `output`, and then passed on the same content."""

    test: str
    output: str
    executes_changed_code: bool

    @property
    def message(self) -> str:
        return f"{self.test} failed, and passed when it ran again"

    def create_refusal(self, hint: str) -> Refusal:
        suffix = "; it may execute changed code" if self.executes_changed_code else ""
        return Refusal("flaky-test", self.message + suffix, hint, test=self.test, detail=self.output)


def find_flaky_tests(
    test_runs: TestRunService,
    tree: TestTree,
    selection: TestSelection,
    report: Report,
    tests: Collection[str],
    base_tree: str,
) -> list[FlakyTest]:
    """Return those of `tests` that pass when `selection`, which gave `report`, runs again on `tree`.

    All of `selection` runs, because a test that fails only after other tests would pass alone.
    """
    if not tests:
        return []
    try:
        second_report = test_runs.retry(tree, selection._replace(records_reach=True))
    except CommandError:
        return []
    passing = sorted(test for test in tests if has_passed(second_report, test))
    if not passing:
        return []
    changes = _list_code_changes(test_runs, tree, base_tree)
    reaching_files = _find_reaching_files(test_runs, tree, set(map(file_of, passing)), changes, second_report)
    return [FlakyTest(test, report.results[test].output, file_of(test) in reaching_files) for test in passing]


def remove_flaky_failures(report: Report, flaky_tests: Iterable[FlakyTest]) -> Report:
    """Return `report` with each of `flaky_tests` as passed."""
    passed = {flaky.test: Result(PASSED) for flaky in flaky_tests}
    return report._replace(results=report.results | passed, unloaded=report.unloaded.difference(passed))


def _list_code_changes(test_runs: TestRunService, tree: TestTree, base_tree: str) -> list[Change]:
    """Return the changes since `base_tree`, other than those to comments, formatting and documentation."""
    comparer, code_changes = ContentComparer(test_runs.objects, tree.kinds), []
    for change in outside_records(test_runs.objects.diff(base_tree, tree.id)):
        path, old, new = change
        is_prose = tree.kinds.of(path) in ("free", "wiring") and not is_code(path)
        if (is_prose and not filter_dependency_files([path])) or tree.kinds.is_test_output(path):
            continue
        # `is_real` ignores the order of imports, which can change what Python executes.
        is_reordered = path.endswith(".py") and (
            comparer.plain_shape(path, blob_of(old)) != comparer.plain_shape(path, blob_of(new))
        )
        if is_reordered or comparer.is_real(change):
            code_changes.append(change)
    return code_changes


def _find_reaching_files(
    test_runs: TestRunService, tree: TestTree, test_files: set[str], changes: Sequence[Change], report: Report
) -> set[str]:
    if not changes:
        return set()
    try:
        return test_runs.call_in_sandbox(tree, partial(filter_reaching_files, test_files, changes, report))
    except CommandError:
        return test_files
