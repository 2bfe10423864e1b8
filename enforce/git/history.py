"""Questions about commits: their parents, the reflog, and where a file came from."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from enforce.git.objects import Objects
from enforce.git.renames import renames
from enforce.system.files import read_bytes
from enforce.system.paths import decoded

_REFLOG_DEPTH = 200
# git writes one of these whenever HEAD moves: the first where refs are files, and the second in a reftable repository.
_REFLOG_FILES = ("logs/HEAD", "reftable/tables.list")


class HeadMove(NamedTuple):
    commit: str
    left: str | None
    action: str

    @property
    def is_made_here(self) -> bool:
        return self.action.startswith(("commit", "cherry-pick", "revert")) or "Merge made by" in self.action


def pending_parents(objects: Objects) -> list[str]:
    """The parents that a commit would have now."""
    head = objects.resolve("HEAD")
    merging = decoded(read_bytes(objects.git.path("MERGE_HEAD")) or b"").split()
    # In the pre-merge-commit hook that file does not exist yet, and the other side is in a variable's name.
    merging = merging or [n.removeprefix("GITHEAD_") for n in objects.git.environ if n.startswith("GITHEAD_")]
    return [commit for commit in dict.fromkeys([head, *merging]) if commit and objects.resolve(commit)]


def is_rebasing(objects: Objects) -> bool:
    # REBASE_HEAD outlives a finished rebase; these directories do not.
    return any(os.path.isdir(objects.git.path(name)) for name in ("rebase-merge", "rebase-apply"))


def parents_of(objects: Objects, commit: str) -> list[str]:
    header = (objects.read(commit) or b"").partition(b"\n\n")[0].split(b"\n")
    return [line[7:].decode() for line in header if line.startswith(b"parent ")]


def commits_made_here(objects: Objects, base: str | None, since_ns: int, is_aside: Callable[[str], bool]) -> set[str]:
    """The commits made in this worktree since it left `base`, and since the lock was last put on disk.

    `is_aside` is asked about each that came after a stash, and tells work that was done in the meantime.
    """
    made, moves = set[str](), head_moves(objects, since_ns)
    # This is all that `git stash` leaves in the reflog. `git worktree add` leaves the same, after a blank entry.
    resets = (age for age, move in enumerate(moves) if move.action == "reset: moving to HEAD")
    stash = max((age for age in resets if all(earlier.action for earlier in moves[age : age + 2])), default=0)
    for age, move in enumerate(moves):
        if move.commit == base or (move.action.startswith("checkout") and move.left != move.commit):
            break
        if move.is_made_here and not (age < stash and is_aside(move.commit)):
            made.add(move.commit)
    return made


def head_moves(objects: Objects, since_ns: int) -> list[HeadMove]:
    """The newest first. The reflog counts in whole seconds, so a move from just before may be among them."""
    git = objects.git
    if not any(os.path.exists(log) and os.stat(log).st_mtime_ns >= since_ns for log in map(git.path, _REFLOG_FILES)):
        return []
    listing = git.ask("log", "-g", f"-{_REFLOG_DEPTH}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    lines = [line.split(" ", 2) for line in (listing or "").split("\n") if line.count(" ") >= 2]
    moves = []
    for (commit, when, action), earlier in zip(lines, [*lines[1:], None], strict=False):
        if int(when.rpartition("{")[2].rstrip("}")) < since_ns // 1_000_000_000:
            break
        moves.append(HeadMove(commit, earlier[0] if earlier else None, action))
    return moves


def commit_that_added(objects: Objects, commits: Sequence[str], path: str) -> str | None:
    flags = ("-1", "--full-history", "--diff-filter=A", "--no-renames", "--no-follow", "--no-show-signature")
    return objects.git.ask("log", *flags, "-s", "--format=%H", *commits, "--", path) or None


def renamed_to(objects: Objects, commit: str, path: str) -> str | None:
    """Where the history of that commit moved a file that it no longer has."""
    seen = {path}
    while not objects.resolve(f"{commit}:{path}"):
        last = objects.git.ask("rev-list", "-1", commit, "--", path)
        parent = last and objects.resolve(f"{last}^")
        path = renames(objects, parent, last).get(path, path) if last and parent else path
        if path in seen:
            return None
        seen.add(path)
    return path


def is_pushed(objects: Objects, commit: str) -> bool:
    return bool(objects.git.text("for-each-ref", "--count=1", "--contains", commit, "refs/remotes"))
