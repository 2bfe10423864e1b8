"""`"outside_slices": "prove"`: the source that changed outside every slice needs a test that fails without it."""

from collections.abc import Callable, Sequence

from enforce.execution.service import TestRunService
from enforce.git.merges import without_change
from enforce.git.ranges import CommitRange
from enforce.git.renames import renames
from enforce.replay.commit_checks import CheckedCommit
from enforce.replay.findings import Fault
from enforce.replay.prove import change_between, proof_of
from enforce.rules.kinds import Kinds
from enforce.rules.lock import Lock
from enforce.rules.report import names
from enforce.slices.inline_tests import with_code


def outside_faults(
    trees: TestRunService,
    kinds: Kinds,
    commit_range: CommitRange,
    steps: Sequence[CheckedCommit],
    records: Sequence[Lock],
    is_accepted: Callable[[str], bool],
) -> list[Fault]:
    objects, loose = trees.objects, [(step, paths) for step in steps if (paths := step.source_outside_slices())]
    if not loose:
        return []
    whole = change_between(objects, kinds, commit_range.base, commit_range.tip)
    before = whole.new
    for step, paths in reversed(loose):
        moved = renames(objects, objects.tree_of(step.commit), whole.new)
        changes = [change for change in objects.diff(step.parents[0], step.commit) if change.path in paths]
        undone = {moved.get(c.path, c.path): c for c in changes}
        present = objects.entries(before, undone)
        # If later work is in the way, the file goes back to what it was before both.
        older = {
            path: without_change(objects, old, new, present.get(path)) or old for path, (_, old, new) in undone.items()
        }
        before = with_code(objects, kinds, before, older)
    source = [change.path for change in objects.diff(before, whole.new)]
    # Where a slice built on such a change, its own tests fail without it. They were not written to prove it.
    named = [test["id"] for record in records for test in record["tests"]]
    change = whole._replace(commit=loose[-1][0].commit, before=before, source=source)
    return list(proof_of(trees, kinds, change, is_accepted, lambda test: any(names(one, test) for one in named)).faults)
