"""The push gate: the checks of `tdd verify` that run no test, on the commits being pushed."""

from collections.abc import Mapping
from typing import NamedTuple, TextIO

from enforce.git.ranges import pushed_range
from enforce.replay.commit_checks import CheckedCommit, CheckedRange, check_commits
from enforce.replay.findings import Fault
from enforce.replay.repository import repository_for
from enforce.rules.refusal import Refusal
from enforce.slices.worktree import Worktree
lazy from enforce.slices.locked_parts import is_intact


class Push(NamedTuple):
    """Each update is a local revision, and what the remote has in its place."""

    remote: str | None
    updates: list[tuple[str, str | None]]


def read_push(arguments: list[str], environ: Mapping[str, str], stdin: TextIO | None) -> Push:
    """git lists the refs on stdin. pre-commit and prek keep that list, and name the first ref in variables."""
    if local := environ.get("PRE_COMMIT_TO_REF") or environ.get("PRE_COMMIT_LOCAL_BRANCH"):
        return Push(environ.get("PRE_COMMIT_REMOTE_NAME"), [(local, environ.get("PRE_COMMIT_FROM_REF"))])
    lines = [] if stdin is None or stdin.isatty() else stdin.buffer.read().decode(errors="replace").split("\n")
    # The local ref is as it was typed, and may hold spaces.
    fields = [line.rsplit(" ", 3) for line in lines]
    return Push(next(iter(arguments), None), [(words[1], words[3]) for words in fields if len(words) == 4])


def judge_push(worktree: Worktree, push: Push) -> list[Refusal]:
    """A slice may be open: pushing a RED is part of the loop."""
    # A lock that was pushed earlier still binds the worktree that owns it.
    bound = [*worktree.slices.owned, *filter(None, [worktree.current.id])]
    refusals = []
    for local, remote_tip in push.updates:
        if commit_range := pushed_range(worktree.git, local, remote_tip, push.remote):
            with repository_for(worktree.git, commit_range) as other:
                checked = check_commits(other.objects, other.policy, commit_range, bound)
                faults = [*checked.faults, *(edit for edit in checked.edits if _is_unanswered(checked, edit))]
                refusals += [fault.placed for fault in faults]
    return list(dict.fromkeys(refusals))


def _is_unanswered(checked: CheckedRange, edit: Fault) -> bool:
    """With no run to judge by, an edit to a frozen test is refused if this push makes it and nothing records it."""
    step, path = next(step for step in checked.steps if step.commit == edit.commit), edit.refusal.path or ""
    amended = any(path in receipt["hashes"] for other in checked.steps for receipt in other.check.amendment_receipts)
    if amended or (path not in step.check.changes and not _is_left_out(step, path)):
        return False
    views = [view for view in map(step.check.view, step.check.governing) if path in view.lock["hashes"]]
    return not views or not all(is_intact(view, path, view.tree, step.records) for view in views)


def _is_left_out(step: CheckedCommit, path: str) -> bool:
    """Whether the commit locks a version of the file that it does not bring."""
    earlier = [lock["hashes"].get(path) for lock in step.earlier.values()]
    return any(path in record["hashes"] and record["hashes"][path] not in earlier for record in step.records)
