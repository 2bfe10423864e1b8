"""Decides whether the failure of a test or of a check predates a change."""

from collections.abc import Mapping
from typing import Literal

from enforce.rules.failure_signatures import is_same_failure, list_new_errors
from enforce.rules.report import FAILED, PASSED, Report, Result, alike, file_of

# regression: it passes on the base.
# new: the base has neither a pass nor a failure for it.
# unreproduced: it fails on the base, but the sandbox does not reproduce the current failure, so that shows nothing.
# different: it fails on the base in another way.
# preexisting: it fails on the base in the same way.
type FailureOrigin = Literal["regression", "new", "unreproduced", "different", "preexisting"]

_CHECK_KIND = "check"


def classify_failure(current: Result, reproduced: Result | None, base: Result | None) -> FailureOrigin:
    """Classify the failure `current`.

    `reproduced` is the result on the same content, and `base` that on the base, both from the same kind of run.
    """
    if base and base.status == PASSED:
        return "regression"
    if base is None or base.status != FAILED:
        return "new"
    if reproduced is None or not is_explained_by(current, reproduced):
        return "unreproduced"
    return "preexisting" if is_explained_by(reproduced, base) else "different"


def classify_sandboxed_failure(test: str, report: Report, base: Report) -> FailureOrigin:
    """Classify the failure of `test` in `report`, which like `base` comes from a sandbox."""
    return classify_failure(report.results[test], report.results[test], find_result(base.results, test))


def fails_at_base(origin: FailureOrigin) -> bool:
    return origin not in ("regression", "new")


def is_explained_by(failure: Result, other: Result) -> bool:
    """Return whether `other` is a failure that has everything that `failure` reports."""
    if other.status != FAILED:
        return False
    if failure.kind == _CHECK_KIND:
        return not list_new_errors(failure.output, other.output)
    return is_same_failure(failure, other)


def create_check_result(output: str | None) -> Result:
    """`output` is None for a check that passed."""
    return Result(PASSED) if output is None else Result(FAILED, _CHECK_KIND, output=output)


def find_result(results: Mapping[str, Result], test: str) -> Result | None:
    """Return the entry of `results` that corresponds to `test`, whose id comes from another run."""
    if test in results:
        return results[test]
    if test == file_of(test):
        # The file did not load in the other run. It passed here if any of its tests did.
        passed = (result for other, result in results.items() if file_of(other) == test and result.status == PASSED)
        return next(passed, None)
    candidates = [results[other] for other in alike(test, results)]
    if file_of(test) in results:
        candidates = [results[file_of(test)]]
    if candidates and all(result.status == FAILED for result in candidates):
        return candidates[0]
    return None


def has_passed(report: Report, test: str) -> bool:
    result = find_result(report.results, test)
    return result is not None and result.status == PASSED
