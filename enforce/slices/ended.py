"""Finds the ended slices whose tests have been edited in the working tree, for an amendment after the close."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from enforce.git.history import commit_that_added
from enforce.git.objects import Change, Entry, blob_of
from enforce.git.ranges import default_branch, merge_base
from enforce.rules.lock import (
    HISTORY,
    Lock,
    Parts,
    outcome_of,
    receipt_path,
)
from enforce.slices.base import SliceBase
from enforce.slices.locked_parts import edits_in, is_intact, locked_version_in, outline_at
from enforce.slices.moves import with_moves
from enforce.slices.own_changes import moves_in, sort_changes
from enforce.slices.reverts import base_at_end
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.records import readable_record, record_bytes, record_ids

_MOST_RECEIPTS = 10


class EndedSlice(NamedTuple):
    """An ended slice against the working tree, with the edits to its tests. `end` is the commit of its receipt."""

    view: SliceView
    edits: list[Change]
    end: str | None

    @property
    def is_in_its_commit(self) -> bool:
        """Otherwise the edit came later, when the slice's tests had become older tests."""
        view, end = self.view, self.end
        if end is None:
            return True
        paths = [change.path for change in self.edits if not is_intact(view, change.path, end)]
        return any(_edited_shapes(view, path, end) == _edited_shapes(view, path, view.tree) for path in paths)


def fork_tree(worktree: Worktree) -> str:
    """The tree at which this branch left the default branch."""
    branch = default_branch(worktree.git)
    return worktree.objects.tree_of(branch and worktree.head and merge_base(worktree.git, branch, worktree.head))


def slices_edited(worktree: Worktree, files: Sequence[str]) -> list[EndedSlice]:
    """Among the slices that the default branch lacks. If there is none, among the last to lock these files."""
    objects, local = worktree.objects, worktree.local
    fork = fork_tree(worktree)
    texts = {path: record_bytes(local, path) or b"" for path in map(receipt_path, record_ids(local, HISTORY))}
    unmerged = [path for path in texts if not objects.resolve(f"{fork}:{path}")]
    naming = [path for path, text in texts.items() if any(os.fsencode(file) in text for file in files)]
    beside = [path for path in _receipts_committed_with(worktree, files) if path in texts]
    for paths in (unmerged, list(dict.fromkeys([*naming[-_MOST_RECEIPTS:], *beside]))):
        receipts = sorted(filter(None, (readable_record(p, texts[p]) for p in paths)), key=lambda r: r["opened"])
        proved = [r for r in receipts if "amends" not in r and outcome_of(r) != "abandoned"]
        ended = [one for receipt in proved if (one := _against_tree(worktree, receipt, receipts, files)).edits]
        if ended := [one for one in ended if paths is unmerged or one.is_in_its_commit]:
            return ended
    return []


def _receipts_committed_with(worktree: Worktree, files: Sequence[str]) -> list[str]:
    """Those that came in the last commit to change one of these files."""
    objects = worktree.objects
    last = worktree.head and worktree.git.ask("rev-list", "-1", "HEAD", "--", *files)
    changes = objects.diff(objects.tree_of(objects.resolve(f"{last}^")), objects.tree_of(last)) if last else []
    return [change.path for change in changes if change.path.startswith(HISTORY) and not change.old]


def _against_tree(worktree: Worktree, receipt: Lock, together: Sequence[Lock], files: Sequence[str]) -> EndedSlice:
    objects, head = worktree.objects, worktree.head
    end = commit_that_added(objects, worktree.parents, receipt_path(receipt["id"])) if head else None
    found = base_at_end(objects, receipt, end) if end else worktree.base_of(receipt)
    last = SliceView(objects, worktree.policy, receipt, objects.tree_of(end) if end else worktree.tree, [], found)
    # Test support that the slice added or changed after its RED was frozen too, as the slice had found it.
    unlocked = (change for change in sort_changes(last, together).edited if change.path not in receipt["hashes"])
    receipt = receipt | {"hashes": {**receipt["hashes"], **{c.path: blob_of(c.old) for c in unlocked}}}
    # With no first commit, only the locked files count: the others may have changed since the close.
    base = SliceBase(found.tree, None, None)
    view = SliceView(objects, worktree.policy, receipt, worktree.tree, [], base)
    view = SliceView(objects, view.policy, with_moves(view.lock, moves_in(view, head or "")), view.tree, [], base)
    return EndedSlice(view, [change for change in sort_changes(view, together).edited if change.path in files], end)


def locked_version(view: SliceView, change: Change) -> Entry | None:
    """Where the lock's own version is not at hand, a commit may have one with the same tests."""
    blob = view.lock["hashes"].get(change.path)
    commits = (view.objects.git.ask("rev-list", "-20", "HEAD", "--", change.path) or "").split()
    own = change.old._replace(id=blob) if change.old and blob else change.old
    return locked_version_in(view, change.path, commits) or own


def _edited_shapes(view: SliceView, path: str, tree: str) -> Parts:
    actual, keys = outline_at(view.objects, tree, path), edits_in(view, path, tree)
    return {key: actual.shape_at(key) for key in (actual.parts if keys is None else keys)}


def edited_parts(ended: Sequence[EndedSlice]) -> dict[str, Parts]:
    parts: dict[str, Parts] = {}
    for view, edits, _ in ended:
        for path in (change.path for change in edits if change.path in view.lock.get("parts", {})):
            parts.setdefault(path, {}).update(_edited_shapes(view, path, view.tree))
    return parts
