"""Finds the edits to a slice's own tests that no amendment covers, and the locked versions that will judge them."""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.git.objects import FILE_MODE, Change, Entry, blob_of
from enforce.replay.commit_checks import CheckedCommit
from enforce.rules.lock import Lock, NamedTest, outcome_of
from enforce.rules.report import file_of
from enforce.rules.syntax.files import outline_of
from enforce.rules.syntax.outline import TEST_MARK
from enforce.rules.syntax.successors import successor_of
from enforce.slices.locked_parts import edits_in, get_locked_parts, is_intact, locked_version_in, new_keys, outline_at
from enforce.slices.moves import with_ids, with_moves
from enforce.slices.own_changes import moves_in, sort_changes
from enforce.slices.view import SliceView


class OwnEdits(NamedTuple):
    """Each change goes from what the slice locked to what its last commit has."""

    # With its tests under the names that they have in that commit.
    record: Lock
    # The named tests as the locked files have them.
    locked_tests: Sequence[NamedTest] = ()
    # Files whose locked version is in the history, and those whose locked version is not.
    to_run: Sequence[Change] = ()
    lost: Sequence[str] = ()
    # Files that a later slice changed in the same commit. For the `unknown` ones the change starts at the base.
    superseded: Sequence[Change] = ()
    unknown: Sequence[str] = ()
    # Files that an amendment after the close covers.
    amended: Sequence[str] = ()
    # Files that git merged with upstream's changes, so that their hashes say nothing.
    merged: Sequence[str] = ()
    # The ids of the tests in `to_run` whose own text was edited.
    edited_tests: Sequence[str] = ()


def own_edits(steps: Sequence[CheckedCommit], step: CheckedCommit, record: Lock) -> OwnEdits:
    if outcome_of(record) == "abandoned":
        return OwnEdits(record)
    first = step.check.view(record)
    moves = moves_in(first, step.commit)
    view = step.check.view(with_moves(first.lock, moves)) if moves else first
    paths_now = dict(zip(record["hashes"], view.lock["hashes"], strict=False))
    here = [with_moves(receipt, paths_now) for receipt in step.check.amendment_receipts]
    later = [r for other in steps[steps.index(step) + 1 :] for r in other.check.amendment_receipts]
    found = sort_changes(view, [*(step.check.view(other).lock for other in step.records), *here])
    amended = {paths_now.get(path, path) for r in later if record["id"] in r["amends"] for path in r["hashes"]}
    amended |= {path for r in here for path in r["hashes"] if path in found.superseded}
    origins = {new: old for old, new in moves.items()}
    # Only commits count, and no stray object, so that every clone gives the same verdict.
    trees = [other.commit for other in reversed(steps) if record["id"] in (r["id"] for r in other.records)]
    to_run, lost = [], []
    for change in (change for change in found.edited if change.path not in amended):
        path = change.path
        if view.lock["hashes"].get(path) is None:
            to_run.append(change)
        elif locked := locked_version_in(view, path, trees) or locked_version_in(first, origins.get(path), trees):
            to_run.append(Change(path, locked, change.new))
        else:
            lost.append(path)
    followed = with_ids(view.lock, lambda test: _id_now(view, to_run, test))
    superseded, unknown = [], []
    for change in (view.changes[path] for path in found.superseded if path not in amended):
        locked = locked_version_in(view, change.path, trees) or _from_replaced_lines(view, step, change)
        superseded.append(change._replace(old=locked) if locked else change)
        unknown += [] if locked else [change.path]
    keys = ((c.path, key) for c in to_run for key in edits_in(view, c.path, view.tree) or ())
    tests = [_id_now(view, to_run, path + key) for path, key in keys if key.startswith(TEST_MARK)]
    return OwnEdits(
        followed, view.lock["tests"], to_run, lost, superseded, unknown, sorted(amended), found.merged, tests
    )


def _from_replaced_lines(view: SliceView, step: CheckedCommit, change: Change) -> Entry | None:
    """Undoes what later slices say that they replaced. The locked digests show whether that is the truth."""
    objects, path = view.objects, change.path
    text = (objects.read(blob_of(change.new)) or b"").decode(errors="replace")
    for record in (record for record in reversed(step.records) if record["opened"] > view.lock["opened"]):
        for old, new in step.check.view(record).lock.get("replaced", {}).get(path, []):
            text = text.replace(new, old, 1)
        entry = Entry(change.new.mode if change.new else FILE_MODE, objects.write(text.encode()))
        if is_intact(view, path, objects.overlay(view.tree, {path: entry}), step.records):
            return entry
    return None


def _id_now(view: SliceView, to_run: Sequence[Change], test: str) -> str:
    """The id of a named test that was renamed."""
    path = file_of(test)
    actual = outline_at(view.objects, view.tree, path)
    locked = get_locked_parts(view.objects, view.lock, path, view.tree) or {}
    renamed = new_keys(locked, actual)
    for change in (change for change in to_run if change.path == path):
        old = outline_of(path, view.objects.read(blob_of(change.old)))
        arrivals = [part for key, part in actual.tests.items() if key not in old.tests]
        gone = (part for key, part in old.tests.items() if key not in actual.tests)
        renamed |= {part.key: new.key for part in gone if (new := successor_of(part, arrivals))}
    name = test.removeprefix(path)
    key = next((key for key in renamed if name == key or name.startswith(key + "[")), None)
    return path + renamed[key] + name.removeprefix(key) if key else test
