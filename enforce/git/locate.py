"""Finds a worktree and its git directories by looking at the disk, for callers too hurried to start git."""

import os
import re

from enforce.system.files import read_bytes
from enforce.system.paths import decoded, encoded


def find_root(path: str) -> str | None:
    """The nearest worktree at or above `path`, which need not exist."""
    while not os.path.lexists(os.path.join(path, ".git")):
        if os.path.dirname(path) == path:
            return None
        path = os.path.dirname(path)
    return path


def git_directory(root: str) -> str:
    marker = os.path.join(root, ".git")
    pointer = decoded(read_bytes(marker) or b"").strip().removeprefix("gitdir: ")
    return os.path.join(root, pointer) if pointer else marker


def common_directory(root: str) -> str:
    """The git directory that all the worktrees of a repository share."""
    own = git_directory(root)
    return os.path.normpath(os.path.join(own, decoded(read_bytes(f"{own}/commondir") or b"").strip()))


def was_in_conflict(root: str, path: str) -> bool:
    """In the merge, rebase or cherry-pick that is under way. git lists such paths in the message that it drafts."""
    return b"\t" + encoded(path) + b"\n" in (read_bytes(os.path.join(git_directory(root), "MERGE_MSG")) or b"")


def folds_case(root: str) -> bool:
    settings = (read_bytes(os.path.join(common_directory(root), "config")) or b"").lower()
    return b"ignorecase" in settings and bool(re.search(rb"(?m)^\s*ignorecase\s*=\s*(true|yes|on|1)", settings))
