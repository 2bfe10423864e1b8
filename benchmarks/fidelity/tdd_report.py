"""Writes tdd's report for the repository in the current directory as JSON, to the path in argv[1].

The tests run in the sandbox that TDD_SANDBOX names, and without that variable in the working tree. This is the only
part of the benchmark that imports tddlock. It runs as a script, so that any installation can be measured.
"""

import json
import os
import sys
from pathlib import Path

from enforce.execution.selection import TestSelection, TestTree, get_slice_tree
from enforce.execution.working_tree import suites_in
from enforce.rules.report import Report
from enforce.slices.opening import new_slice
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation


def get_tdd_report() -> Report:
    """Run the top-level suites as `tdd red` and `tdd green` do, with the `--affected` recorder on.

    A nested project, such as Flask's examples/tutorial, is a separate suite that has a test command of its own.
    """
    with Worktree(os.getcwd(), os.environ) as worktree:
        suite_names = {suite.name for suite in suites_in(worktree).all() if not suite.root}
        tree = get_slice_tree(new_slice(worktree))
        if "TDD_SANDBOX" in os.environ:
            tree = TestTree(tree.id, tree.kinds)
        return Invocation(worktree).suites.run(tree, TestSelection(suite_names=suite_names))


if __name__ == "__main__":
    statuses = {test_id: result.status for test_id, result in get_tdd_report().results.items()}
    Path(sys.argv[1]).write_text(json.dumps(statuses))
