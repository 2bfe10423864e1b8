"""Sorts the frozen tests that differ from a lock: those that were edited, and those that only moved or gained."""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.git.history import renamed_to
from enforce.git.objects import Change, blob_of
from enforce.rules.legacy_digests import upgrade_parts
from enforce.rules.lock import Lock
from enforce.rules.syntax.files import outline_of
from enforce.rules.syntax.outline import TEST_MARK
from enforce.slices.locked_parts import edits_in, get_locked_parts, is_intact, outline_at
from enforce.slices.view import SliceView


class OwnChanges(NamedTuple):
    edited: list[Change]
    # Files in which a later record of the same commit has the edit as its own.
    superseded: list[str]
    # Files that git merged with upstream's changes, and of which only a hash was kept.
    merged: list[str]


def sort_changes(view: SliceView, together: Sequence[Lock]) -> OwnChanges:
    """Of the frozen tests that differ from the lock, those that are edits. `together` share the slice's commit."""
    lock, found = view.lock, OwnChanges([], [], [])
    others = [record for record in together if record["id"] != lock["id"]]
    later = [record for record in others if record["opened"] > lock["opened"]]
    for change in (c for c in [*view.violations, *view.upstream_changes] if view.comparer.changes_tests(c)):
        path = change.path
        if path not in lock["hashes"]:
            if not any(path in record["hashes"] for record in later) and _may_decide_a_pass(view, change):
                found.edited.append(change)
        elif is_intact(view, path, view.tree, others):
            continue
        elif _is_taken_over(view, change, later, others):
            found.superseded.append(path)
        elif change in view.upstream_changes and path not in lock.get("parts", {}):
            found.merged.append(path)
        else:
            found.edited.append(change)
    return found


def _may_decide_a_pass(view: SliceView, change: Change) -> bool:
    """For a file that the slice did not change. The tests in it are older tests, and are judged as those."""
    if view.kinds.default_pattern("test_files", change.path):
        return False
    old, new = (outline_of(change.path, view.objects.read(blob_of(side))) for side in (change.old, change.new))
    return not new.only_gained(old)


def _is_taken_over(view: SliceView, change: Change, later: Sequence[Lock], others: Sequence[Lock]) -> bool:
    """Whether later records say that the edit is theirs. One that merely found the file edited says nothing."""
    path, lock = change.path, view.lock
    actual, owners = outline_at(view.objects, view.tree, path), [r for r in later if path in r["hashes"]]
    keys = edits_in(view, path, view.tree, others)
    if keys is not None and all(path in owner.get("parts", {}) for owner in owners):
        owners_parts = (get_locked_parts(view.objects, owner, path, view.tree) or {} for owner in owners)
        claimed = {item for parts in owners_parts for item in parts.items()}
        return bool(owners) and all((key, actual.shape_at(key)) in claimed for key in keys)
    known = {record["hashes"][path] for record in [lock, *others] if path in record["hashes"]}
    known.add(lock.get("before", {}).get(path))
    last = [owner for owner in owners if view.comparer.same(path, owner["hashes"][path], blob_of(change.new))]
    return any("amends" in owner or owner.get("before", {}).get(path) in known for owner in last)


def moves_in(view: SliceView, commit: str) -> dict[str, str]:
    """Where the locked files that the commit lacks have gone: by git's account, or else by what they held."""
    objects, lock, moves = view.objects, view.lock, {}
    for path, blob in lock["hashes"].items():
        if blob and view.kinds.holds_tests(path) and not objects.resolve(f"{view.tree}:{path}"):
            added = [c for c in view.changes.values() if c.new and c.new != c.old]
            by_content = (c.path for c in added if view.kinds.holds_tests(c.path) and _holds(view, path, c))
            new = next(by_content, None) or (commit and renamed_to(objects, commit, path))
            if new and new != path and new not in lock["hashes"]:
                moves[path] = new
    return moves


def _holds(view: SliceView, path: str, other: Change) -> bool:
    locked = view.lock.get("parts", {}).get(path)
    if locked is None:
        return view.comparer.same(path, view.lock["hashes"][path], blob_of(other.new))
    content = view.objects.read(view.lock["hashes"][path]) or view.objects.read(blob_of(other.new))
    locked = upgrade_parts(locked, path, content)
    shapes = {shape for key, shape in locked.items() if key.startswith(TEST_MARK)}
    return any(test.shape in shapes for test in outline_at(view.objects, view.tree, other.path).tests.values())
