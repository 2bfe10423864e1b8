"""Tells a test that a revert took out with its code from one that was dropped to hide a break."""

from collections import Counter
from collections.abc import Iterable, Sequence

from enforce.git.history import parents_of
from enforce.git.objects import Change, Objects
from enforce.git.picks import delta_in
from enforce.git.renames import versions_of
from enforce.replay.commit_checks import CheckedCommit
from enforce.rules.lines import Delta, undoes
from enforce.rules.lock import HISTORY, LOCKS, id_in, receipt_path
from enforce.rules.syntax.files import outline_of
from enforce.rules.syntax.outline import Outline
from enforce.slices.reverts import spans_of
from enforce.store.records import readable_record
from enforce.testing.changed_tests import ChangedTests


def is_undone(changed: ChangedTests, start: str, steps: Sequence[CheckedCommit], test: str) -> bool:
    """Whether the test is again as it was before some change, and that change's source is taken back too.

    `start` is the commit of `changed.then`. A slice that still has its receipt has not been reverted.
    """
    objects, place = changed.objects, changed.place_of(test)
    later = changed.successor(place)
    old, now = _state(changed.old(place.path), place.key), later and _state(changed.new(later.path), later.key)
    outside = [step for step in steps if len(step.parents) == 1 and not step.check.locks and not step.earlier]
    if not start or not any(place.path in step.check.changes for step in outside):
        return False
    versions = versions_of(objects, start, place.path)
    states = ((made, _state(outline_of(place.path, objects.read(made.old)), place.key)) for made in versions)
    made, earlier = next(((made, state) for made, state in states if state != old), (None, None))
    if made is None or earlier != now:
        return False
    slices = _slices_that_locked(objects, made.commit, made.path)
    if any(objects.resolve(f"{changed.now}:{receipt_path(slice_id)}") for slice_id in slices):
        return False
    alone = (objects.tree_of(next(iter(parents_of(objects, made.commit)), None)), objects.tree_of(made.commit))
    work = _source_delta(changed, objects.diff(*next(iter(spans_of(objects, slices, [start])), alone)))
    attempts = [changed.code_changes, *(step.check.changes.values() for step in outside)]
    return bool(work) and any(undoes(_source_delta(changed, attempt), work) for attempt in attempts)


def _state(outline: Outline, key: str | None) -> object:
    return outline.shape_at(key) if key else [part.shape for part in outline.parts.values()] or None


def _slices_that_locked(objects: Objects, commit: str, path: str) -> list[str]:
    parent = objects.tree_of(next(iter(parents_of(objects, commit)), None))
    written = (
        c for c in objects.diff(parent, objects.tree_of(commit)) if id_in(LOCKS, c.path) or id_in(HISTORY, c.path)
    )
    records = (readable_record(c.path, objects.read(c.new.id), trust_checksum=False) for c in written if c.new)
    return [record["id"] for record in records if record and path in record["hashes"]]


def _source_delta(changed: ChangedTests, changes: Iterable[Change]) -> Delta:
    """Of all the files together, since code may have moved since."""
    total: Counter[bytes] = Counter()
    for change in (change for change in changes if changed.kinds.of(change.path) == "source"):
        total.update(delta_in(changed.objects, change))
    return {line: count for line, count in total.items() if count}
