"""Finds each suite's runner, without starting anything that a clone could have brought."""

from typing import NamedTuple

from enforce.execution.selection import TestTree
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import suites_in
from enforce.git.command import split_paths
from enforce.rules.kinds import Kinds
from enforce.rules.policy import CONFIG_PATH, SuiteSettings
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.wording import listed, quoted
from enforce.runners.protocol import Suite
from enforce.runners.table import PYTHON_RUNNERS, RUNNERS
from enforce.slices.worktree import Worktree
from enforce.system.programs import find_program

# Poetry loads plugins from the first, starts the Python in the second, and is told by the third where else to look.
_OBEYED_BY_POETRY = {".poetry", ".venv", "poetry.toml"}


class RunnerPlaces(NamedTuple):
    """By the suite's name: where its runner comes from or why there is none, and why it was not looked for."""

    places: dict[str, str | Refusal]
    held_back: dict[str, str]


def runner_places(worktree: Worktree, suites: TestRunService, trust: bool = False) -> RunnerPlaces:
    found = [] if trust else suites_in(worktree).all()
    held_back = {suite.name: risk for suite in found if (risk := _risk_in_looking(worktree, suite))}
    if not held_back:
        return RunnerPlaces(_locate_runners(worktree, suites), {})
    off = [_switched_off(suite) for suite in found if suite.name in held_back]
    replaced = [suite.settings for suite in found if suite.name in held_back]
    others = [entry for entry in worktree.policy["suites"] if entry not in replaced]
    with Worktree(worktree.root, worktree.environ) as without:
        without.policy = worktree.policy | {"suites": [*others, *off]}
        return RunnerPlaces(_locate_runners(without, suites), held_back)


def _locate_runners(worktree: Worktree, suites: TestRunService) -> dict[str, str | Refusal]:
    """Return for each suite where its runner comes from, or why there is none."""
    executor = suites.create_executor(TestTree(worktree.tree, Kinds(worktree.policy)))
    locations: dict[str, str | Refusal] = {}
    for suite in executor.suites.all():
        try:
            with executor.create_job(suite) as job:
                locations[suite.name] = RUNNERS[suite.runner].locate(job)
        except NoVerdict as missing:
            locations[suite.name] = missing.refusals[0]
    return locations


def _switched_off(suite: Suite) -> SuiteSettings:
    return suite.settings | {"runner": suite.runner, "root": suite.root, "enabled": False}


def _risk_in_looking(worktree: Worktree, suite: Suite) -> str | None:
    """Only the search for a Python runner starts programs: it may ask Poetry, and each Python on PATH."""
    if suite.runner not in PYTHON_RUNNERS or suite.settings.get("command"):
        return None
    if variables := suite.settings.get("env"):
        assignments = " ".join(f"{name}={quoted(value)}" for name, value in variables.items())
        return f"that may start a program with `{assignments}`, from {CONFIG_PATH}"
    if find_program("poetry", worktree.environ):
        tracked = split_paths(worktree.git.run("ls-files", "-z"))
        if obeyed := [path for path in tracked if not _OBEYED_BY_POETRY.isdisjoint(path.lower().split("/"))]:
            return f"that may start Poetry, which obeys {listed(obeyed)}"
    return None
