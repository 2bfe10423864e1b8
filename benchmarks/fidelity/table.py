"""Prints the fidelity table of docs/benchmarks.md, followed by every difference and every flaky test."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from fidelity.checkouts import Checkout, Project, open_checkout
from fidelity.reports import GROUP, Outcomes
from fidelity.runs import NoReportError, TestRun, run_own_command, run_under_tdd

type Column = Callable[[Checkout], TestRun]

_MAX_RERUNS = 2
_OVERLAY_HEADING = "In `overlay`"
# A copy is allowed to differ, since it has another path.
_COPY_HEADING = "In `copy`"


def build_columns(python: Path) -> dict[str, Column]:
    """Return each run that is compared with the project's own command, by column heading."""
    return {
        "Differences in the working tree": partial(run_under_tdd, python=python),
        _OVERLAY_HEADING: partial(run_under_tdd, python=python, sandbox="overlay"),
        _COPY_HEADING: partial(run_under_tdd, python=python, sandbox="copy"),
    }


def print_table(projects: Sequence[Project], python: Path) -> bool:
    """Return whether every difference is under `copy`, or is a known failure in the overlay."""
    columns = build_columns(python)
    headings = ["Project", "Kind", "Runner", "Passed", "Failed", "Skipped", "Flaky", *columns]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    differences: list[str] = []
    flaky_tests: list[str] = []
    is_expected = True
    for project in projects:
        with open_checkout(project) as checkout:
            cells, project_differences, flaky_ids = _measure_project(checkout, columns)
        row = [f"{project.name} {project.version}", project.kind, project.runner, *cells]
        print(f"| {' | '.join(row)} |", flush=True)
        is_expected &= all(_is_expected(project, difference) for difference in project_differences)
        differences += [f"{project.name}: {difference}" for difference in project_differences]
        flaky_tests += [f"{project.name}: flaky: {test_id}" for test_id in sorted(flaky_ids)]
    print("", *flaky_tests, *differences, sep="\n")
    return is_expected


def _is_expected(project: Project, difference: str) -> bool:
    if difference.startswith(_OVERLAY_HEADING):
        return any(f"{ending}: expected" in difference for ending in project.overlay_failures)
    return difference.startswith(_COPY_HEADING)


def _measure_project(checkout: Checkout, columns: Mapping[str, Column]) -> tuple[list[str], list[str], set[str]]:
    """Return the cells of the project's row, a line for each difference, and the ids of the flaky tests."""
    expected = run_own_command(checkout).outcomes
    flaky_ids: set[str] = set()
    cells, differences = [], []
    for heading, run_column in columns.items():
        try:
            actual = run_column(checkout).outcomes
        except NoReportError as error:
            cells.append("no report")
            differences.append(f"{heading}: {error}")
            continue
        different_ids = find_different_ids(expected, actual) - flaky_ids
        for _ in range(_MAX_RERUNS):
            if different_ids:
                flaky_ids |= find_different_ids(expected, run_own_command(checkout).outcomes)
                different_ids -= flaky_ids
        cells.append(str(len(different_ids)))
        for test_id in sorted(different_ids):
            differences.append(f"{heading}: {test_id}: expected {expected.get(test_id)}, got {actual.get(test_id)}")
    counts = Counter(status for statuses in expected.values() for status in statuses)
    skipped_count = counts["skipped"] + counts["todo"] + counts["xfailed"]
    totals = [counts["passed"], counts["failed"], skipped_count, len(flaky_ids)]
    return [*(f"{total:,}" for total in totals), *cells], differences, flaky_ids


def find_different_ids(expected: Outcomes, actual: Outcomes) -> set[str]:
    """Return the ids whose statuses differ, including those that only one side has."""
    different_ids = set()
    for test_id in expected.keys() | actual.keys():
        expected_statuses, actual_statuses = expected.get(test_id, []), actual.get(test_id, [])
        if set(expected_statuses) == {GROUP}:
            # tdd reports a parent test as failed only for an error of its own, and omits a suite.
            is_different = "failed" in actual_statuses
        else:
            is_different = expected_statuses != actual_statuses
        if is_different:
            different_ids.add(test_id)
    return different_ids
