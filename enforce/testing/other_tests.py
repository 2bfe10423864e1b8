"""Judges the tests that a slice does not name, for `green` and for an amendment to a refactoring."""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.execution.selection import TestSelection, get_slice_tree, select_files
from enforce.execution.service import TestRunService
from enforce.rules.environment_failures import check_some_test_passes
from enforce.rules.green import Baseline, suite_refusals
from enforce.rules.red import is_flaky, named_in
from enforce.rules.refusal import Refusal
from enforce.rules.report import FAILED, Report, file_of
from enforce.slices.slice import Slice
from enforce.testing.baseline import Stored, store_baseline, stored_baseline, take_baseline
from enforce.testing.failure_origins import trace_failures
from enforce.testing.retries import find_flaky_tests, remove_flaky_failures

_OBSERVE_HINT = (
    "Make it pass. If it failed before the slice, let tdd see that in the working tree: set the slice's changes aside "
    "(`tdd restore --source`), run `tdd green --all` whatever its verdict, and bring them back."
)


class SuiteVerdict(NamedTuple):
    """`report` has each test that passed its retry as passed. `inconclusive` applies only without `refusals`."""

    report: Report
    refusals: list[Refusal]
    inconclusive: list[Refusal]


def judge_other_tests(
    current: Slice,
    test_runs: TestRunService,
    stored: Stored,
    selection: TestSelection,
    report: Report,
    notes: list[str],
    *,
    command: str,
    may_retry: bool = True,
) -> SuiteVerdict:
    """Judge `report`, the run of `selection` in the working tree. The hints name `command`."""
    entries, flaky_ids = current.lock["tests"], current.view().policy["flaky"]
    refusals = suite_refusals(entries, stored.baseline, report, flaky_ids, command)
    if stored.baseline.is_reused and not all(_is_failure(refusal, report) for refusal in refusals):
        # A test that passed in an earlier run may since be skipped or gone because of the date or a server.
        stored = take_baseline(current, test_runs, set(stored.suites), notes)
        refusals = suite_refusals(entries, stored.baseline, report, flaky_ids, command)
    failing = report.with_status(FAILED).difference(named_in(entries, report))
    doubtful = sorted(test for test in failing if _needs_tracing(stored.baseline, test, flaky_ids))
    preexisting, inconclusive = _confirm_failures(current, test_runs, report, doubtful)
    refusals = [refusal for refusal in refusals if refusal.test not in preexisting]
    # A test that has passed in the working tree is a regression unless the sandbox proves otherwise.
    refused_tests = {refusal.test for refusal in refusals}
    inconclusive = [refusal for refusal in inconclusive if refusal.test not in refused_tests]
    judged_tests = {*preexisting, *refused_tests, *(refusal.test for refusal in inconclusive)}
    for test in doubtful:
        if test not in judged_tests:
            message = f"{test} fails, and without the slice's code it does not fail in the same way"
            refusals.append(
                Refusal("new-failure", message, _OBSERVE_HINT, test=test, detail=report.results[test].output)
            )
    verdict = SuiteVerdict(report, refusals, inconclusive)
    if refusals and may_retry and all(_is_failure(refusal, report) for refusal in refusals):
        verdict = _retry_failures(current, test_runs, selection, verdict, notes, command)
    return verdict._replace(inconclusive=verdict.inconclusive or check_some_test_passes(verdict.report, "here"))


def _is_failure(refusal: Refusal, report: Report) -> bool:
    return refusal.test in report.results and report.results[refusal.test].status == FAILED


def _needs_tracing(baseline: Baseline, test: str, flaky_ids: Sequence[str]) -> bool:
    """Return whether the baseline's result for the failing `test` is one that this slice did not see first-hand."""
    if is_flaky(flaky_ids, test):
        return False
    if test in baseline.passing:
        return baseline.is_reused
    return baseline.knows_failure(test) and not baseline.has_confirmed_failure(test)


def _confirm_failures(
    current: Slice, test_runs: TestRunService, report: Report, tests: Sequence[str]
) -> tuple[frozenset[str], list[Refusal]]:
    """Return those of `tests` whose failure predates the slice, which the baseline then keeps, and those in doubt."""
    if not tests:
        return frozenset(), []
    older_tree = get_slice_tree(current, current.view().older_tree(current.snapshot("red")))
    if older_tree.is_working_tree:
        preexisting, inconclusive = frozenset(tests), list[Refusal]()
    else:
        failures = {test: report.results[test] for test in tests}
        tree = get_slice_tree(current)
        preexisting, inconclusive = trace_failures(test_runs, tree, older_tree.id, failures, _OBSERVE_HINT)
    if preexisting and (stored := stored_baseline(current)):
        store_baseline(current, stored.baseline.confirm_failures(preexisting), stored.suites)
    return preexisting, inconclusive


def _retry_failures(
    current: Slice,
    test_runs: TestRunService,
    selection: TestSelection,
    verdict: SuiteVerdict,
    notes: list[str],
    command: str,
) -> SuiteVerdict:
    view, report = current.view(), verdict.report
    if report.reused:
        executed_files = set(map(file_of, report.results)) - report.reused - set(map(file_of, selection.targets))
        selection = select_files([*selection.targets, *sorted(executed_files)])
    failing = {refusal.test for refusal in verdict.refusals if refusal.test}
    flaky_tests = find_flaky_tests(
        test_runs, get_slice_tree(current), selection._replace(extent="all"), report, failing, view.base.tree
    )
    passing = {flaky.test for flaky in flaky_tests}
    refusals = [refusal for refusal in verdict.refusals if refusal.test not in passing]
    inconclusive = list(verdict.inconclusive)
    hint = f"Find out why its result varies, and fix the code if that is the cause. Then run `{command}` again."
    for flaky in flaky_tests:
        if "flaky-test" in view.policy["fail_on"]:
            refusals.append(flaky.create_refusal(hint))
        elif flaky.executes_changed_code:
            inconclusive.append(flaky.create_refusal(hint))
        else:
            notes.append(f"{flaky.message} [flaky-test]")
    return SuiteVerdict(remove_flaky_failures(report, flaky_tests), refusals, inconclusive)
