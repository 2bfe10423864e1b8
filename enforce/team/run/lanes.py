"""Creates and removes a lane: the worktree in which `--jobs` builds one item."""

import os
from pathlib import Path

from enforce.execution.ignored_copies import IgnoredCopies
from enforce.execution.selection import TestTree
from enforce.git import branches
from enforce.git.command import Git
from enforce.git.locate import git_directory
from enforce.rules.digest import digest
from enforce.rules.kinds import Kinds
from enforce.slices.worktree import Worktree
from enforce.system.environment import cache_directory
from enforce.team.run.context import RunContext
from enforce.team.run.discard import save_changes


def get_lane_directory(git: Git, branch: str) -> str:
    """It is outside the project, where the test runners will not find a second copy of the tests."""
    return str(cache_directory().resolve() / "worktrees" / digest([git.root, branch])[:12] / os.path.basename(git.root))


def create_lane(context: RunContext, directory: str, branch: str) -> str | None:
    """Return why the new lane is not an independent copy of the user's worktree, if it is not."""
    worktree = context.worktree
    save_lane_changes(context, directory)
    branches.add_worktree(worktree.git, directory, branch)
    copies = IgnoredCopies(worktree.git, Path(directory))
    copies.copy_files()
    if problem := copies.describe_problem():
        return problem
    if "setup" not in worktree.policy:
        return None
    context.suites.set_up_worktree(TestTree(worktree.tree, Kinds(worktree.policy)), Path(directory))
    copies.replace_outside_links()
    return copies.describe_problem()


def save_lane_changes(context: RunContext, directory: str) -> None:
    """Save what is uncommitted in the lane at `directory`, before its files are replaced or removed."""
    if not os.path.isfile(os.path.join(directory, ".git")) or not os.path.isdir(git_directory(directory)):
        return
    with Worktree(directory, context.worktree.git.environ_for_tests) as lane:
        # A lane whose branch was deleted has no HEAD.
        base = lane.objects.tree_of(lane.head or context.worktree.head)
        save_changes(context, lane.objects, lane.objects.diff(base, lane.tree), "a lane's uncommitted changes to")
