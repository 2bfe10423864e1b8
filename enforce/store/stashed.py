"""Tells that a plain `git stash` has taken a slice's work away. It leaves untracked files, such as a new lock."""

import os
from collections.abc import Collection

from enforce.git.locate import common_directory
from enforce.rules.lock import Hashes, Lock, lock_path, record_path
from enforce.system.paths import decoded
lazy from enforce.git.command import start


def may_have_stashes(root: str) -> bool:
    """Answered from the disk, so that a repository with no stash costs no start of git."""
    return any(os.path.exists(os.path.join(common_directory(root), name)) for name in ("logs/refs/stash", "reftable"))


def stashes_in(root: str) -> list[str]:
    return (_ask(root, "rev-list", "--walk-reflogs", "refs/stash") or "").split() if may_have_stashes(root) else []


def is_stashed(root: str, lock: Lock, older: Collection[str]) -> bool:
    """Whether a stash that is not among the `older` holds work that the tree lacks, and left the lock untracked."""
    newer = [stash for stash in stashes_in(root) if stash not in older]
    if not newer or _ask(root, "cat-file", "-e", f"HEAD:{lock_path(lock['id'])}") is not None:
        return False
    return any(_holds_missing_work(root, stash) for stash in newer)


def _holds_missing_work(root: str, stash: str) -> bool:
    # Every worktree shares the stashes. One that was made here was made on a commit that HEAD has been on.
    here = (_ask(root, "rev-list", "--walk-reflogs", "-200", "HEAD") or "").split()
    if (_ask(root, "rev-parse", f"{stash}^") or "").strip() not in here:
        return False
    listing = ("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff")
    held, differing = (set((_ask(root, *listing, *ends) or "").split("\0")) for ends in ([f"{stash}^", stash], [stash]))
    # A hook manager stashes a backup and leaves the files in place, and so does `git stash apply`.
    return bool((held & differing) - {""})


def untracked_files(lock: Lock) -> Hashes:
    """What such a stash leaves behind: the record in any version, and the slice's new tests as they were locked."""
    new = {path: blob for path, blob in lock["hashes"].items() if blob and path not in lock.get("before", {})}
    return {record_path(lock): None, **new}


def _ask(root: str, *arguments: str) -> str | None:
    done = start(arguments, root, {**os.environ, "GIT_OPTIONAL_LOCKS": "0"})
    return None if done.returncode else decoded(done.stdout)
