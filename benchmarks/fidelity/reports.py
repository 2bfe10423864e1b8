"""Parses each runner's own report, and converts tdd's test ids to the ids in it. No tddlock code is used."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from defusedxml import ElementTree

# The statuses of each test id, in run order. Several tests can share an id.
type Outcomes = dict[str, list[str]]
type Results = Iterator[tuple[str, str]]

# The status of a `node --test` suite or parent test. Its JUnit report has outcomes only for the leaves.
GROUP = "group"

_UNITTEST_HEADER = re.compile(r"^\S+ \((\w+\.\S+)\)(?= \.\.\. |$)", re.MULTILINE)
_UNITTEST_FAILURE = re.compile(r"^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): \S+ \((\w+\.\S+)\)", re.MULTILINE)
_UNITTEST_SUMMARY = re.compile(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)", re.MULTILINE)


class ReportFormat(NamedTuple):
    # Takes the report's text and the repository root.
    parse: Callable[[str, Path], Results]
    convert_tdd_id: Callable[[str], str]
    # The tdd statuses that this format writes as another status.
    status_aliases: Mapping[str, str]


def group_results(results: Iterable[tuple[str, str]]) -> Outcomes:
    outcomes = defaultdict(list)
    for test_id, status in results:
        outcomes[test_id].append(status)
    return dict(outcomes)


def convert_tdd_statuses(statuses: Mapping[str, str], report_format: ReportFormat) -> Outcomes:
    results = []
    for tdd_id, status in statuses.items():
        if status != "deselected":
            # tdd appends [#1], [#2] and so on to duplicate ids.
            test_id = report_format.convert_tdd_id(re.sub(r"\[#\d+\]$", "", tdd_id))
            results.append((test_id, report_format.status_aliases.get(status, status)))
    return group_results(results)


def _get_junit_status(case) -> str:
    skipped = case.find("skipped")
    if skipped is not None and skipped.get("type") == "todo":
        return "todo"
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    if skipped is None:
        return "passed"
    return "xfailed" if skipped.get("type") == "pytest.xfail" else "skipped"


def _parse_pytest_junit(text: str, root: Path) -> Results:
    for case in ElementTree.fromstring(text).iter("testcase"):
        yield f"{case.get('classname')}.{case.get('name')}".removeprefix("."), _get_junit_status(case)


def _convert_to_dotted_id(tdd_id: str) -> str:
    name, bracket, parameters = tdd_id.partition("[")
    path, *names = name.split("::")
    return ".".join([*path.removesuffix(".py").split("/"), *names]) + bracket + parameters


def _parse_unittest_output(text: str, root: Path) -> Results:
    """Parse the output of `--verbose`. Tests can print into it, so the totals are checked against its summary."""
    failed_ids = set(_UNITTEST_FAILURE.findall(text))
    _, *parts = _UNITTEST_HEADER.split(text)
    results = []
    for test_id, output in zip(parts[::2], parts[1::2], strict=True):
        if test_id in failed_ids:
            results.append((test_id, "failed"))
        elif re.search(r"(^|\.\.\. )skipped ['\"]", output, re.MULTILINE):
            results.append((test_id, "skipped"))
        elif re.search(r"(^|\.\.\. )expected failure$", output, re.MULTILINE):
            results.append((test_id, "xfailed"))
        else:
            results.append((test_id, "passed"))
    [(test_count, details)] = _UNITTEST_SUMMARY.findall(text)
    totals = dict(re.findall(r"(\w[\w ]*)=(\d+)", details))
    counts = Counter(status for _, status in results)
    parsed = (len(results), counts["skipped"], counts["xfailed"], counts["failed"] > 0)
    expected = (
        int(test_count),
        int(totals.get("skipped", 0)),
        int(totals.get("expected failures", 0)),
        not totals.keys().isdisjoint(["failures", "errors", "unexpected successes"]),
    )
    if parsed != expected:
        raise ValueError(f"parsed (tests, skipped, xfailed, any failed) = {parsed}, but the summary has {expected}")
    yield from results


def _parse_jest_json(text: str, root: Path) -> Results:
    for test_file in json.loads(text)["testResults"]:
        path = os.path.relpath(test_file["name"], root)
        if test_file["status"] == "failed" and not test_file["assertionResults"]:
            yield path, "failed"
        for test in test_file["assertionResults"]:
            title = " > ".join([*test["ancestorTitles"], test["title"]])
            yield f"{path}::{title}", "skipped" if test["status"] == "pending" else test["status"]


def _parse_mocha_json(text: str, root: Path) -> Results:
    report = json.loads(text)
    for key, status in (("passes", "passed"), ("failures", "failed"), ("pending", "skipped")):
        for test in report[key]:
            yield _convert_to_mocha_id(f"{os.path.relpath(test['file'], root)}::{test['fullTitle']}"), status


def _convert_to_mocha_id(test_id: str) -> str:
    return test_id.replace(" > ", " ")


def _parse_node_junit(text: str, root: Path) -> Results:
    def walk_element(element, parent_titles: list[str]) -> Results:
        # Node escapes a double quote in an attribute twice.
        titles = [*parent_titles, element.get("name").replace("&quot;", '"')]
        first_case = next(element.iter("testcase"))
        path = os.path.relpath(first_case.get("file"), root)
        # A file that does not load is reported as a test that has the file's name.
        test_id = path if titles == [path] else f"{path}::{' > '.join(titles)}"
        if element.tag == "testcase":
            yield test_id, _get_junit_status(element)
            return
        yield test_id, GROUP
        for child in element:
            if child.tag in ("testsuite", "testcase"):
                yield from walk_element(child, titles)

    for element in ElementTree.fromstring(text):
        yield from walk_element(element, [])


_UNITTEST = ReportFormat(_parse_unittest_output, _convert_to_dotted_id, {})
_JEST = ReportFormat(_parse_jest_json, str, {"xfailed": "passed"})
REPORT_FORMATS = {
    "pytest": ReportFormat(_parse_pytest_junit, _convert_to_dotted_id, {"xpassed": "passed"}),
    "unittest": _UNITTEST,
    "Django": _UNITTEST,
    "Jest": _JEST,
    "Vitest": _JEST,
    "Mocha": ReportFormat(_parse_mocha_json, _convert_to_mocha_id, {}),
    "node --test": ReportFormat(_parse_node_junit, str, {}),
}
