"""The commit that a step with `--commit` did not live to make."""

import os
from typing import NamedTuple

from enforce.rules.lock import Lock, lock_path
from enforce.rules.wording import quoted
from enforce.slices.worktree import Worktree
from enforce.store.records import readable_record
from enforce.system.paths import relative_path


class MissingCommit(NamedTuple):
    step: str
    record: Lock


def missing_commit(worktree: Worktree) -> MissingCommit | None:
    """None once the step's record is in a commit, whoever made that, or once a later step has replaced it."""
    lock = worktree.current.lock
    owned = worktree.slices.owned.get(lock["id"]) if lock else worktree.slices.last_receipt()
    if not owned or not (step := owned.get("commit_due")):
        return None
    if lock is None:
        receipt = worktree.uncommitted_receipt()
        return MissingCommit(step, receipt) if receipt else None
    path = lock_path(lock["id"])
    committed = readable_record(path, worktree.committed(path))
    return None if committed and committed["revision"] >= owned["lock"]["revision"] else MissingCommit(step, lock)


def after_unlocking(worktree: Worktree, hint: str) -> str:
    """A git that was killed leaves its lock on the index, and no commit can be made until that is gone."""
    file = worktree.git.path("index") + ".lock"
    if not os.path.exists(file):
        return hint
    remove = f"rm {quoted(relative_path(file, worktree.directory))}"
    return f"Once no git command is running here, remove the lock that git left, with `{remove}`. {hint}"
