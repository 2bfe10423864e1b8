"""The runners, by the name that a config uses. Where two could claim a file, the first has it."""

from collections.abc import Callable, Sequence

from enforce.rules.patterns import first_match
from enforce.rules.policy import Policy
from enforce.runners.bash import run as bash
from enforce.runners.cargo import run as cargo
from enforce.runners.go import run as go
from enforce.runners.junit import run as junit
from enforce.runners.node import jest, mocha, node_test, tsc, vitest
from enforce.runners.protocol import ProjectTree
from enforce.runners.python import pytest, unittest

RUNNERS = {
    "pytest": pytest.RUNNER,
    "unittest": unittest.UNITTEST,
    "django": unittest.DJANGO,
    "tsc": tsc.RUNNER,
    "vitest": vitest.RUNNER,
    "jest": jest.RUNNER,
    "mocha": mocha.RUNNER,
    "node": node_test.RUNNER,
    "go": go.RUNNER,
    "cargo": cargo.RUNNER,
    "bash": bash.RUNNER,
    "junit": junit.RUNNER,
}
# These can run the same files, so a listed suite of any of them has those.
PYTHON_RUNNERS = {"pytest", "unittest", "django"}


def test_files_among(policy: Policy, paths: Sequence[str], text: Callable[[str], str]) -> list[str]:
    """One pass for each rule, since the paths may be a hundred thousand. `text` reads a file."""
    rules = {runner.looks_like_test for runner in RUNNERS.values() if runner.looks_like_test}
    found = {path for rule in rules for path in filter(rule, paths)}
    if patterns := [pattern for suite in policy["suites"] for pattern in suite.get("files", [])]:
        found.update(path for path in paths if first_match(patterns, path))
    for may_be, is_shown in {runner.shown_by_text for runner in RUNNERS.values() if runner.shown_by_text}:
        found.update([path for path in filter(may_be, paths) if path not in found and is_shown(text(path))])
    return sorted(found)


def written_for(checkout: ProjectTree, path: str) -> str | None:
    return next(filter(None, (runner.written_for(checkout, path) for runner in RUNNERS.values())), None)
