"""Runs a slice's named tests alone, for `tdd test` and for `--repeat`."""

from enforce.execution.selection import TestSelection, get_slice_tree, select_files
from enforce.execution.service import TestRunService
from enforce.rules.lock import NamedTest
from enforce.rules.red import tests_of
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.report import FAILED, WRONG_REASONS, Report
from enforce.slices.slice import Slice


def run_named_tests(current: Slice, suites: TestRunService) -> Report:
    return suites.run(
        get_slice_tree(current), TestSelection([entry["id"] for entry in current.lock["tests"]], only_targets=True)
    )


def require_steady(current: Slice, suites: TestRunService, first: Report, times: int, tree: str | None = None) -> None:
    """Demands the same result every time. `first` is the run that the step has accepted, of `tree` or else here."""
    hint = "Make the test or the code deterministic: fix the seed, the clock or the order. Then run this again."
    for number in range(2, times + 1 if current.lock["tests"] else 0):
        named, refusals = [entry["id"] for entry in current.lock["tests"]], []
        report = (
            suites.run(get_slice_tree(current, tree), select_files(named), is_repeat=True)
            if tree
            else run_named_tests(current, suites)
        )
        for entry in current.lock["tests"]:
            if _outcomes(report, entry) != _outcomes(first, entry):
                detail = next(filter(None, (report.results[test].output for test in tests_of(entry, report))), "")
                message = f"{entry['id']} gave another result in run {number} of {times}"
                refusals.append(Refusal("unsteady", message, hint, test=entry["id"], detail=detail))
        refuse_any(refusals)


def _outcomes(report: Report, entry: NamedTest) -> list[tuple[str, bool]]:
    """Without the ids, since those of parameters may differ from run to run."""
    results = [report.results[test] for test in tests_of(entry, report)]
    return sorted((result.status, result.status == FAILED and result.kind in WRONG_REASONS) for result in results)
