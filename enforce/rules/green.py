"""Judges a report as a GREEN: the named tests pass, the baseline holds, and nothing new fails."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from enforce.rules.failure_origin import find_result
from enforce.rules.lock import NamedTest
from enforce.rules.red import is_flaky, named_in, tests_of
from enforce.rules.refusal import Refusal
from enforce.rules.report import FAILED, PASSED, Report, Result, file_of, function_of, select, steady_form
from enforce.rules.snapshots import snapshot_hint
from enforce.rules.wording import counted, quoted

_AMEND = 'tdd amend --reason "..."'


class Baseline(NamedTuple):
    """What the suites gave before any code was written."""

    passing: frozenset[str]
    known_failures: frozenset[str]
    # Some of the passing tests did not run for this slice, and only passed in an earlier run.
    is_reused: bool = False
    # Those of `known_failures` that only a sandbox showed, which may itself be why they fail.
    unconfirmed_failures: frozenset[str] = frozenset()

    def knows_failure(self, test: str) -> bool:
        results = dict.fromkeys(self.passing, Result(PASSED)) | dict.fromkeys(self.known_failures, Result(FAILED))
        result = find_result(results, test)
        return result is not None and result.status == FAILED

    def has_confirmed_failure(self, test: str) -> bool:
        return self._replace(known_failures=self.known_failures - self.unconfirmed_failures).knows_failure(test)

    def confirm_failures(self, tests: frozenset[str]) -> Baseline:
        """Return this baseline with `tests` as failures that predate the slice."""
        unconfirmed = self.unconfirmed_failures - tests
        return Baseline(self.passing - tests, self.known_failures | tests, self.is_reused, unconfirmed)


def named_refusals(
    entries: Sequence[NamedTest], report: Report, skipped_before: Callable[[str], bool]
) -> list[Refusal]:
    """`skipped_before` is asked only about a file that could not load at RED."""
    refusals, hint = [], "Change the code until it passes, then run `tdd green`."
    for entry in entries:
        tests = tests_of(entry, report)
        loaded = file_of(entry["id"]) not in report.unloaded
        absent = [t for t in entry.get("targets", []) if loaded and not select(t, tests)]
        if loaded and len(tests) < entry.get("cases", 1):
            absent = [entry["id"]]
        for test in absent:
            ran = f"only {len(tests)} of its {entry.get('cases')} cases ran" if "cases" in entry else "did not run"
            mend = f"Undo what hides it. To record its removal instead, run `{_amend(test)}` and then `tdd amend`."
            refusals.append(Refusal("named-missing", f"the named test {test}: {ran}", mend, test=test))
        for test in tests:
            result = report.results[test]
            if result.status == FAILED:
                what = "still does not load" if test in report.unloaded else "still fails"
                mend = snapshot_hint(test, result, "tdd green", is_named=True) or hint
                refusals.append(Refusal("named-fails", f"{test} {what}", mend, test=test, detail=result.output))
            elif result.status != PASSED and not (entry.get("unloaded") and skipped_before(test)):
                message = f"{test} is {result.status}, and only a plain pass counts"
                mend = f"Make it run and pass. If it is meant to be so, take it out, run `{_AMEND}`, "
                mend += "and put it back after the close."
                refusals.append(Refusal("named-not-passed", message, mend, test=test, detail=result.message))
    return list(dict.fromkeys(refusals))


def skipped_subtests(entries: Sequence[NamedTest], report: Report) -> list[str]:
    """Of the named tests that pass. At RED they may not have existed, so they are told and not refused."""
    off = [test for test in report.results if report.leaves_out(test)]
    return [
        test for entry in entries if "::" in entry["id"] for test in select(entry["id"], off) if test != entry["id"]
    ]


def suite_refusals(
    entries: Sequence[NamedTest], baseline: Baseline, report: Report, flaky: Sequence[str], again: str
) -> list[Refusal]:
    """What is wrong with the tests that the slice does not name."""
    named = set(named_in(entries, report))
    refusals = []
    for test, result in report.results.items():
        if result.status == PASSED or test in named or is_flaky(flaky, test):
            continue
        if test in baseline.passing:
            now = "fails" if result.status == FAILED else f"is {result.status}"
            hint = f"Mend the code and run `{again}`. If the change outdates the test, edit it and run `{_AMEND}`."
            hint = snapshot_hint(test, result, again, is_named=False) or hint
            message = f"{test} passed before the slice, and now {now}"
            refusals.append(Refusal("regression", message, hint, test=test, detail=result.output))
        elif result.status == FAILED and not baseline.knows_failure(test):
            message = f"{test} {'does not load' if test in report.unloaded else 'fails'}"
            hint = f"Make it pass, then run `{again}`."
            refusals.append(Refusal("new-failure", message, hint, test=test, detail=result.output))
    for file, tests in vanished_by_file(baseline.passing, report, flaky).items():
        others = f" (and {counted(len(tests) - 1, 'other')} in that file)" if len(tests) > 1 else ""
        message = f"{tests[0]}{others} passed before the slice, and no longer runs"
        hint = f"Undo what hides it. To retire it on the record, run `{_amend(file)}` and then `tdd amend`."
        refusals.append(Refusal("test-vanished", message, hint, test=tests[0]))
    return refusals


def vanished(before: frozenset[str], report: Report) -> list[str]:
    """The ids that are gone. Tests whose ids differ from run to run are counted with those that are alike."""
    gone = sorted(before - report.results.keys() - report.parents)
    # The subtests of one that does not compile are not gone, and its own failure speaks for them.
    failing = report.with_status(FAILED) if gone else frozenset()
    gone = [test for test in gone if function_of(test) not in failing]
    if not gone:
        return []
    lost, new = Counter(map(_family, gone)), Counter(map(_family, report.with_status(PASSED) - before))
    return [test for test in gone if new[_family(test)] < lost[_family(test)]]


def _family(test: str) -> tuple[str, bool]:
    """Its function, and whether it is one of that function's cases."""
    return steady_form(function_of(test)), function_of(test) != test


def vanished_by_file(before: frozenset[str], report: Report, flaky: Sequence[str] = ()) -> dict[str, list[str]]:
    """Without the files that did not load, which are failures of their own."""
    gone: dict[str, list[str]] = {}
    for test in vanished(before, report):
        if not is_flaky(flaky, test) and file_of(test) not in report.unloaded:
            gone.setdefault(file_of(test), []).append(test)
    return gone


def failure_refusals(report: Report, flaky: Sequence[str], why: str, hint: str) -> list[Refusal]:
    """For the steps that need a suite with no failure at all."""
    failing = {t: result for t, result in report.results.items() if result.status == FAILED and not is_flaky(flaky, t)}
    return [Refusal("suite-red", f"{t} fails, and {why}", hint, test=t, detail=r.output) for t, r in failing.items()]


def _amend(test: str) -> str:
    return f'tdd amend {quoted(file_of(test))} --reason "..."'
