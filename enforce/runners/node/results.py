"""Turns what a reporter saw into results, of which only a plain first-try pass is a pass."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from enforce.rules.report import FAILED, PASSED, Report, Result, Status, distinct_ids
from enforce.runners.node.failure import Failure, Project, failure_kind, is_in_source
from enforce.runners.subtests import with_subtests

NEVER_RAN = Result("empty", message="It is a generator function, so its body never ran.")
_MOST_LINES = 40
_NO_TESTS = "Your test suite must contain at least one test"
_RUNNER_FRAME = re.compile(r"\s+at .*(node_modules|node:|<anonymous>\)$|injected)")


class Test(TypedDict):
    titles: list[str]
    status: Status
    errors: list[Failure]
    output: str
    retried: bool
    focused: NotRequired[bool]
    inverted: NotRequired[bool]
    # For a subtest, the titles of the test that started it.
    parent: NotRequired[list[str]]


class File(TypedDict):
    """One test file in one project. Its own errors are those of loading it, or of a hook around all its tests."""

    file: str
    project: str
    tests: list[Test]
    errors: list[Failure]


class Unhandled(Failure):
    file: str
    # The test that ran last before the error.
    title: str | None


def results_of(files: Sequence[File], unhandled: Sequence[Unhandled], project: Project) -> Report:
    projects = Counter(file["file"] for file in files)
    tests: list[tuple[str, Result]] = []
    unloaded: dict[str, Result] = {}
    parent_of: dict[str, str] = {}
    for file in sorted(files, key=lambda file: (file["file"], file["project"])):
        path = file["file"]
        errors = [error for error in file["errors"] if _NO_TESTS not in error["message"]]
        if errors and not file["tests"]:
            unloaded.setdefault(path, _failed(errors[0], path, project))
        label = f"[{file['project']}]" if projects[path] > 1 and file["project"] else ""
        titles = {test["titles"][-1] for test in file["tests"]}
        strays = [error for error in unhandled if error["file"] == path]
        for test in file["tests"]:
            own = [error for error in strays if error["title"] == test["titles"][-1] or error["title"] not in titles]
            name = f"{path}::{' > '.join(test['titles'])}{label}"
            tests.append((name, _result(test, [*errors, *own], path, project)))
            parent_of |= {name: f"{path}::{' > '.join(test['parent'])}"} if "parent" in test else {}
    results = distinct_ids(tests)
    report = with_subtests(results, {test: parent for test, parent in parent_of.items() if test in results})
    return report._replace(results=report.results | unloaded, unloaded=frozenset(unloaded))


def _result(test: Test, around: list[Failure], file: str, project: Project) -> Result:
    """`around` holds the errors that the runner lays on the file, though they spoil the test's outcome."""
    status = test["status"]
    if test.get("focused"):
        why = "It is marked `.only`, which keeps the file's other tests from running."
        return Result(FAILED, "focused", output=why)
    if status == FAILED and test.get("inverted"):
        return Result(FAILED, "inverted", output=_brief(test["output"]))
    if status == FAILED and test["errors"]:
        return _failed(test["errors"][0], file, project, test["output"])
    if around and status != "todo":
        return _failed(around[0], file, project)
    if status == PASSED and test.get("inverted"):
        return Result("xfailed", message="It is marked as expected to fail, and it does fail.")
    if status == "empty":
        return NEVER_RAN
    if status == PASSED and test["retried"]:
        return Result("retried", message="It passed only after it had failed.")
    return Result(status, "unknown" if status == FAILED else "")


def _failed(failure: Failure, file: str, project: Project, output: str = "") -> Result:
    name = "" if failure["name"] == "Error" else failure["name"]
    shown = _brief(output or failure.get("output", ""))
    kind, in_source = failure_kind(failure, file, project), is_in_source(failure, file, project)
    snapshot = _snapshot_file(failure, file, project)
    return Result(FAILED, kind, name, failure["message"], shown, in_source=in_source, snapshot=snapshot)


def _snapshot_file(failure: Failure, file: str, project: Project) -> str:
    if not re.match(r"Snapshot .* mismatched|expect\(.*\)[.\w]*\.to\w+Snapshot\(", failure["message"]):
        return ""
    directory, name = posixpath.split(file)
    line = next((number for path, number in failure["frames"] if path == file), 0)
    call = "\n".join(project.text_of(file).splitlines()[line - 1 : line])
    if named := re.search(r"""toMatchFileSnapshot\(\s*['"]([^'"]+)""", call):
        return posixpath.normpath(posixpath.join(directory, named[1]))
    return file if "InlineSnapshot" in call else posixpath.join(directory, "__snapshots__", f"{name}.snap")


def _brief(output: str) -> str:
    lines = [line[:300] for line in output.strip().splitlines() if not _RUNNER_FRAME.match(line)]
    return "\n".join(lines[:_MOST_LINES])
