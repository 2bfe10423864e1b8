"""Recognises other people's work where no merge commit marks it: a cherry-pick, a squash merge, or a pull."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from enforce.git.history import head_moves, parents_of
from enforce.git.merges import merge_onto_tree
from enforce.git.objects import Change, Objects, blob_of
from enforce.rules.lines import Delta, delta_of

EVERY_BRANCH = ("--branches", "--remotes")
_MOST_CANDIDATES = 100
_MOST_PATHS = 200


class Original(NamedTuple):
    """The work between two commits."""

    fork: str
    tip: str


def original_of(
    objects: Objects, parent: str, tree: str, refs: Sequence[str], is_excluded: Callable[[str], bool]
) -> Original | None:
    """The largest work on those refs that the step from `parent` to `tree` repeats."""
    step = {change.path: change for change in objects.diff(objects.tree_of(parent), tree)}
    candidates = _candidates(objects, parent, step, refs, is_excluded)
    found = [(size, original) for original in candidates if (size := _files_repeated(objects, original, parent, step))]
    return max(found, key=lambda one: one[0])[1] if found else None


def _files_repeated(objects: Objects, original: Original, parent: str, step: Mapping[str, Change]) -> int:
    """How many files git changes in applying the original to `parent`, if the step has them all so. Otherwise 0.

    A file with a conflict may have been settled in any way. The step may do more besides, unless the original is of
    one file: that much can be the same by chance.
    """
    applied = merge_onto_tree(objects, objects.tree_of(parent), original.fork, original.tip)
    changes = objects.diff(parent, applied[0]) if applied else objects.diff(*original)
    conflicts = applied[1] if applied else []
    is_repeated = all(c.path in step and (c.path in conflicts or step[c.path].new == c.new) for c in changes)
    return len(changes) if is_repeated and (len(changes) > 1 or len(step) == 1) else 0


def _candidates(
    objects: Objects, parent: str, step: Mapping[str, Change], refs: Sequence[str], is_excluded: Callable[[str], bool]
) -> Iterator[Original]:
    """Each commit of whose lines the step has half or more: alone, as if cherry-picked, and with its whole branch."""
    if not step or len(step) > _MOST_PATHS:
        return
    flags = (f"-{_MOST_CANDIDATES}", "-z", "--format=%x01%H", "--name-only", "--no-renames", "--full-diff")
    listing = objects.git.ask("log", *flags, "--no-show-signature", "--no-follow", *refs, f"^{parent}", "--", *step)
    entries = (listing or "").split("\x01")[1:]
    lines = {(line, count > 0) for c in step.values() if entries for line, count in delta_in(objects, c).items()}
    for entry in entries:
        commit, *touched = filter(None, (field.removeprefix("\n") for field in entry.split("\0")))
        deltas = (
            delta_of(*map(objects.read, (f"{commit}^:{path}", f"{commit}:{path}"))) for path in touched[:_MOST_PATHS]
        )
        own = [{(line, count > 0) for line, count in delta.items()} for delta in deltas]
        is_alike = any(2 * len(some & lines) >= len(some) > 0 for some in own) or not any(own)
        if is_alike and not is_excluded(commit):
            forks = [*parents_of(objects, commit)[:1], objects.git.ask("merge-base", parent, commit)]
            yield from (Original(fork, commit) for fork in dict.fromkeys(forks) if fork)


def delta_in(objects: Objects, change: Change) -> Delta:
    return delta_of(objects.read(blob_of(change.old)), objects.read(blob_of(change.new)))


def commits_pulled(objects: Objects, since_ns: int) -> set[str]:
    """The commits that a pull, a merge or a rebase has brought into this worktree since then."""
    pulled: set[str] = set()
    for move in head_moves(objects, since_ns):
        command, _, how = move.action.partition(": ")
        is_start = command.endswith("(start)")
        if move.left and command.startswith(("pull", "merge", "rebase")) and (is_start or "(" not in command):
            tips = parents_of(objects, move.commit)[1:] if how.startswith("Merge made") else [move.commit]
            pulled.update((objects.git.ask("rev-list", *tips, f"^{move.left}") or "").split())
    return pulled
