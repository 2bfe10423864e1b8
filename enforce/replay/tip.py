"""Compares the run of every suite at the tip with that at the base."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from enforce.execution.selection import ALL_SUITES, TestTree
from enforce.execution.service import TestRunService
from enforce.git.objects import Objects
from enforce.replay.findings import Fault, Findings, Notice
from enforce.replay.inconclusive import (
    create_base_failure_refusal,
    find_environment_failures,
    reclassify_faults,
    report_flaky_tests,
)
from enforce.replay.prove import change_between
from enforce.rules.environment_failures import check_some_test_passes, filter_dependency_files
from enforce.rules.failure_origin import classify_sandboxed_failure, fails_at_base, has_passed
from enforce.rules.green import vanished_by_file
from enforce.rules.kinds import Kinds
from enforce.rules.lock import LOCKS, Lock, id_in
from enforce.rules.recorded_failures import is_recorded_failure, list_recorded_failures
from enforce.rules.red import is_flaky, named_in
from enforce.rules.refusal import Refusal
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.rules.wording import counted, listed
from enforce.slices.outer import outer_locks_in, outer_tests_in
from enforce.store.records import readable_record
from enforce.testing.changed_tests import ChangedTests
from enforce.testing.retries import find_flaky_tests, remove_flaky_failures

_FIX_HINT = (
    "Mend it in a new commit: `tdd red TEST` starts a slice from a test that already fails. "
    'If it fails only now and then, list it under "flaky" in the config of the default branch, and merge that in.'
)


class Allowances(NamedTuple):
    """The options `--allow-open` and `--allow-failing`."""

    open_slices: bool
    base_failures: bool


class JudgedTip(NamedTuple):
    """`report` is of every suite, or None if they gave no verdict."""

    findings: Findings
    report: Report | None = None


class TipJudge:
    """`records` are the range's receipts, and its locks that are open at the commit `tip`."""

    def __init__(
        self,
        test_runs: TestRunService,
        kinds: Kinds,
        base: str | None,
        tip: str,
        records: Sequence[Lock],
        allowances: Allowances,
    ) -> None:
        self._test_runs, self._objects, self._kinds = test_runs, test_runs.objects, kinds
        self._base, self._tip, self._records, self._allowances = base, tip, records, allowances
        self._base_tree, self._tip_tree = self._objects.tree_of(base), self._objects.tree_of(tip)

    def judge_reports(self, base_report: Report, report: Report) -> JudgedTip:
        """The returned report has each test that passed its retry as passed."""
        failing = report.with_status(FAILED) - self._list_open_reds(base_report, report)
        accepted = self._filter_recorded(failing, base_report, report)
        origins = {test: classify_sandboxed_failure(test, report, base_report) for test in sorted(failing - accepted)}
        base_failures = [test for test, origin in origins.items() if fails_at_base(origin)]
        new_failures = [test for test, origin in origins.items() if not fails_at_base(origin)]

        retried = set(new_failures) - self._list_named_tests(report)
        tree = TestTree(self._tip_tree, self._kinds)
        flaky_tests = find_flaky_tests(self._test_runs, tree, ALL_SUITES, report, retried, self._base_tree)
        report = remove_flaky_failures(report, flaky_tests)
        flaky_findings = report_flaky_tests(flaky_tests, self._tip)
        new_failures = [test for test in new_failures if report.results[test].status == FAILED]

        faults = [*self._create_failure_faults(new_failures, base_report, report), *flaky_findings.faults]
        if self._allowances.base_failures:
            accepted.update(base_failures)
        else:
            faults += self._create_base_faults(base_failures, report)
        # Without a suite at either end there is no run to judge.
        if not faults and (report.runs or base_report.runs):
            refusals = check_some_test_passes(report, "at the tip")
            faults += [Fault(refusal, self._tip, is_verdict=False) for refusal in refusals]
        notices = [*flaky_findings.notices, *self._list_lost_tests(base_report, report)]
        if accepted:
            message = f"still failing, as known, flaky or unfinished: {listed(sorted(accepted), 20)}"
            notices.append(Notice("known-failure", message, self._tip))
        return JudgedTip(Findings(faults, notices), report)

    def _list_named_tests(self, report: Report) -> set[str]:
        return {test for record in self._records for test in named_in(record["tests"], report)}

    def _list_open_reds(self, base_report: Report, report: Report) -> set[str]:
        """An open slice or outer test has a refusal or a notice of its own."""
        tests = set()
        for record in self._records:
            if "outcome" not in record and record["phase"] != "green":
                tests.update(named_in(record["tests"], report))
        for lock in outer_locks_in(self._objects, self._tip):
            tests.update(t for t in outer_tests_in(lock, report) if not has_passed(base_report, t) or t == file_of(t))
        return tests

    def _filter_recorded(self, failing: frozenset[str], base_report: Report, report: Report) -> set[str]:
        """Return those of `failing` that are on record. Only `flaky` covers a test that passed at the base."""
        flaky_ids = self._kinds.policy["flaky"]
        candidate_sets = []
        for candidates in (failing, base_report.with_status(FAILED)):
            unlisted = {test for test in candidates if not is_flaky(flaky_ids, test)}
            candidate_sets += [candidates, unlisted, unlisted - self._list_named_tests(base_report)]
        recorded = list_recorded_failures(self._records, candidate_sets)
        if self._allowances.open_slices:
            for lock in _read_locks(self._objects, self._tip):
                recorded.update(named_in(lock["tests"], report) if lock["phase"] != "green" else ())
        accepted = {test for test in failing if is_flaky(flaky_ids, test)}
        accepted.update(t for t in failing if is_recorded_failure(recorded, t) and not has_passed(base_report, t))
        return accepted

    def _create_failure_faults(self, tests: Sequence[str], base_report: Report, report: Report) -> list[Fault]:
        if not tests:
            return []
        faults, new_tests = [], []
        for test in tests:
            message = f"{test} passed at the base, and fails at the tip"
            if not has_passed(base_report, test):
                message = f"{test} fails at the tip"
                new_tests.append(test)
            refusal = Refusal("tip-fails", message, _FIX_HINT, test=test, detail=report.results[test].output)
            faults.append(Fault(refusal, self._tip))
        before = TestTree(change_between(self._objects, self._kinds, self._base, self._tip).before, self._kinds)
        has_passes = bool(report.with_status(PASSED))
        environment_failures = find_environment_failures(self._test_runs, before, report, new_tests, has_passes)
        return reclassify_faults(faults, self._test_runs.get_sandbox_status(self._kinds.policy), environment_failures)

    def _create_base_faults(self, tests: Sequence[str], report: Report) -> list[Fault]:
        if not tests:
            return []
        sandbox, has_passes = self._test_runs.get_sandbox_status(self._kinds.policy), bool(report.with_status(PASSED))
        dependency_files = filter_dependency_files(c.path for c in self._objects.diff(self._base_tree, self._tip_tree))
        faults = []
        for test in tests:
            output = report.results[test].output
            refusal = create_base_failure_refusal(
                test, output, sandbox, dependency_files, test=test, has_passes=has_passes
            )
            faults.append(Fault(refusal, self._tip, is_verdict=False))
        return faults

    def _list_lost_tests(self, base: Report, report: Report) -> list[Notice]:
        changed = ChangedTests(self._objects, self._kinds, self._base_tree, self._tip_tree)
        notices = []
        running = {
            (file_of(test), changed.new(file_of(test)).key_of(test)) for test in report.results.keys() - base.results
        }
        # A test that runs under another name, or in another file, is not gone.
        kept = {t for t in base.results.keys() - report.results if _has_moved(changed, t, running)}
        for file, gone in vanished_by_file(base.with_status(PASSED) - kept, report).items():
            message = f"{counted(len(gone), 'test')} passed at the base and no longer ran at the tip: "
            notices.append(Notice("test-gone", message + listed(gone, 20), self._tip, path=file))
        for test, result in report.results.items():
            if report.leaves_out(test) and has_passed(base, test):
                message = f"{test} passed at the base, and is {result.status} at the tip"
                notices.append(Notice("test-skipped", message, self._tip, test=test))
        return notices


def _read_locks(objects: Objects, commit: str) -> list[Lock]:
    """Return the locks of the slices that are open at `commit`, including those from outside the range."""
    paths = [path for path in objects.entries(commit, [LOCKS]) if id_in(LOCKS, path)]
    return [lock for path in paths if (lock := readable_record(path, objects.read(f"{commit}:{path}")))]


def _has_moved(changed: ChangedTests, test: str, running: Collection[tuple[str, str | None]]) -> bool:
    place = changed.place_of(test)
    later = changed.successor(place) if place.path in changed.changes else None
    return later != place and later in running
