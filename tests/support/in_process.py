"""Runs a sandbox's suites without the command line, for tests that need the report itself."""

from enforce.execution.selection import TestSelection, TestTree
from enforce.execution.working_tree import suites_in
from enforce.rules.kinds import Kinds
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation


def report_of(box, targets=(), env=None):
    with Worktree(str(box.root), box.env | (env or {})) as worktree:
        names = [suite.name for suite in suites_in(worktree).all()]
        return (
            Invocation(worktree)
            .suites.create_executor(TestTree(worktree.tree, Kinds(worktree.policy)))
            .run_tests(TestSelection(targets, names))
        )
