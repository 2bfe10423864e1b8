"""What a test counts as when it has subtests, in the runners that report both."""

from collections.abc import Mapping

from enforce.rules.report import FAILED, PASSED, Report, Result


def with_subtests(results: Mapping[str, Result], parent_of: Mapping[str, str]) -> Report:
    """A test that failed through a subtest leaves the failure to that. One whose subtests all skipped has skipped."""
    settled, parents = dict(results), set()
    below: dict[str, list[str]] = {}
    for test, parent in parent_of.items():
        below.setdefault(parent, []).append(test)
    for parent in sorted(below.keys() & results.keys(), key=len, reverse=True):
        statuses = {settled[test].status for test in below[parent]}
        if results[parent].status == FAILED and FAILED in statuses:
            parents.add(parent)
        elif results[parent].status == PASSED and PASSED not in statuses:
            settled[parent] = Result("skipped", message="None of its subtests passed.")
    return Report({test: result for test, result in settled.items() if test not in parents}, parents=frozenset(parents))
