"""Judges the reports of a replay. The hints are the caller's to give, since it knows the commits."""

from collections.abc import Callable, Collection, Iterable, Sequence

from enforce.rules.failure_origin import classify_sandboxed_failure
from enforce.rules.lock import Lock, NamedTest
from enforce.rules.recorded_failures import is_recorded_failure, list_recorded_failures
from enforce.rules.red import is_flaky, judge_red, name_ignored_inputs, named_in, tests_of
from enforce.rules.refusal import Refusal
from enforce.rules.report import FAILED, PASSED, WRONG_REASONS, Report


def failing_rightly(tests: Iterable[str], report: Report) -> list[str]:
    results = ((test, report.results[test]) for test in tests if test in report.results)
    return [test for test, result in results if result.status == FAILED and result.kind not in WRONG_REASONS]


def red_refusals(entries: Sequence[NamedTest], before: Report) -> list[Refusal]:
    """One right failure is enough: since the RED, upstream may have done the work of the other tests."""
    named = named_in(entries, before)
    if failing_rightly(named, before):
        return []
    if not named and not entries:
        return [Refusal("no-tests", "none of the named tests is left", "")]
    refusals = judge_red(before, named or [entry["id"] for entry in entries], lambda test: True).refusals
    message = "{} passes on the source before the slice"
    refusals = [r._replace(message=message.format(r.test)) if r.code == "red-passes" else r for r in refusals]
    return [name_ignored_inputs(refusal, before) for refusal in refusals]


def surviving(entries: Sequence[NamedTest], is_rewritten: Callable[[str], bool], report: Report) -> list[NamedTest]:
    """A later slice may retire a test that it has rewritten. Those that still run must pass."""
    left = [entry for entry in entries if not is_rewritten(entry["id"])]
    for entry in entries:
        if entry not in left:
            running = [t for t in tests_of(entry, report) if report.results[t].status in (PASSED, FAILED)]
            left += [{"id": test, "kind": entry["kind"]} for test in running]
    return left


def is_left_out_as_before(test: str, before: Report, report: Report) -> bool:
    return report.leaves_out(test) and test in before.with_status(report.results[test].status)


def unexplained(report: Report, expected: Collection[str], flaky: Sequence[str]) -> list[str]:
    """The tests that did not pass, but for those that have leave not to."""
    others = (test for test, result in report.results.items() if result.status != PASSED)
    return [test for test in others if test not in expected and not is_flaky(flaky, test)]


def regressions(tests: Iterable[str], before: Report, after: Report, records: Sequence[Lock]) -> list[Refusal]:
    refusals, recorded = [], list_recorded_failures(records)
    for test in tests:
        if classify_sandboxed_failure(test, after, before) != "regression":
            continue
        result = after.results[test]
        now = "fails" if result.status == FAILED else f"is {result.status}"
        refusal = Refusal("regression", f"{test} passed before the slice, and {now} after it", "", test=test)
        if result.status == FAILED and is_recorded_failure(recorded, test):
            message = f"{test} is recorded as a known failure, but passed before the slice"
            refusal = Refusal("known-failure-passed", message, "", test=test)
        refusals.append(refusal._replace(detail=result.output))
    return refusals
