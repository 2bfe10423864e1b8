"""Tells what git did in a merge from what the person merging did."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from enforce.git.command import split_paths, start
from enforce.git.history import head_moves, parents_of
from enforce.git.objects import FILE_MODE, Change, Entry, Objects, blob_of
lazy from enforce.rules.lines import delta_of, taken_back, undoes


class ManualChanges(NamedTuple):
    """Where a merge's result is not what git would have made: `edits` by choice, `resolutions` after a conflict."""

    edits: dict[str, Change]
    resolutions: dict[str, Change]


def manual_changes(objects: Objects, tree: str, parents: Sequence[str]) -> ManualChanges:
    automatic = _automatic(objects, parents)
    if automatic is None:
        return _by_paths(objects, tree, parents)
    merged, conflicts = automatic
    changes = objects.diff(merged, tree)
    edits = {change.path: change for change in changes if change.path not in conflicts}
    return ManualChanges(edits, {change.path: change for change in changes if change.path in conflicts})


def paths_edited_since(objects: Objects, tree: str, parents: Sequence[str], since_ns: int) -> set[str] | None:
    """The paths edited in this worktree, committed or not. None if git has brought nothing, so that all were."""
    moves = head_moves(objects, since_ns)
    commits = [(objects.tree_of(move.commit), parents_of(objects, move.commit)) for move in moves if move.is_made_here]
    states = [(tree, parents), *commits]
    if len(commits) == len(moves) and all(len(older) < 2 for _, older in states):
        return None
    paths: set[str] = set()
    for state, older in states:
        if len(older) > 1:
            paths.update(manual_changes(objects, state, older).edits)
        else:
            paths.update(change.path for change in objects.diff(objects.tree_of(next(iter(older), None)), state))
    return paths


def is_picking(objects: Objects) -> bool:
    """Whether a cherry-pick or a squash merge may be waiting for its commit. Each leaves a draft of its message."""
    directory = os.path.dirname(objects.git.path("MERGE_HEAD"))
    return any(os.path.exists(os.path.join(directory, name)) for name in ("SQUASH_MSG", "MERGE_MSG"))


def merge_onto_tree(objects: Objects, tree: str, after: str, theirs: str) -> tuple[str, list[str]] | None:
    """git's merge of a commit into a tree that is taken to follow the commit `after`, and its conflicts."""
    return _automatic(objects, [objects.commit(tree, after), theirs])


def without_change(objects: Objects, old: Entry | None, new: Entry | None, present: Entry | None) -> Entry | None:
    """The present version of a file with an earlier change taken out. None if later work is in the way."""
    blob = objects.merge(blob_of(new), blob_of(present), blob_of(old))
    if old and new and present:
        before, after, text = (objects.read(side.id) or b"" for side in (old, new, present))
        # Where the change's lines were moved since, git merges cleanly and leaves them in.
        if blob is None or not undoes(delta_of(text, objects.read(blob)), delta_of(before, after)):
            content = taken_back(before, after, text)
            blob = None if content is None else objects.write(content)
    return Entry((present or old or Entry(FILE_MODE, "")).mode, blob) if blob else None


def _automatic(objects: Objects, parents: Sequence[str]) -> tuple[str, list[str]] | None:
    """git's own merge and its conflicts. None for more than two parents, and before git 2.38."""
    git = objects.git
    flags = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    done = start(["merge-tree", *flags, *parents], git.root, git.environ | objects.environ)
    found = split_paths(done.stdout)
    return (found[0], found[1:]) if done.returncode in (0, 1) and found else None


def _by_paths(objects: Objects, tree: str, parents: Sequence[str]) -> ManualChanges:
    """Takes every file that several sides changed for a conflict."""
    fork = objects.tree_of(objects.git.ask("merge-base", "--octopus", *parents))
    trees = [objects.tree_of(parent) for parent in parents]
    moved = [{change.path for change in objects.diff(fork, side)} for side in trees]
    first, *others = ({c.path: c for c in objects.diff(side, tree)} for side in trees)
    work = ManualChanges({}, {})
    for path, change in first.items():
        if all(path in other for other in others):
            (work.resolutions if sum(path in side for side in moved) > 1 else work.edits)[path] = change
    return work
