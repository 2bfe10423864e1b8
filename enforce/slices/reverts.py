"""Tells the undoing of finished slices from changes that come along with it."""

from collections import Counter
from collections.abc import Sequence

from enforce.git.history import commit_that_added, parents_of
from enforce.git.objects import Change, Objects, blob_of
from enforce.git.picks import delta_in
from enforce.rules.lock import HISTORY, LOCKS, Lock, id_in, receipt_path
from enforce.slices.base import SliceBase, base_of
from enforce.store.records import readable_record

# Past this many receipts a commit is pruning them, and each would cost a search of history.
_MOST_SLICES = 50


def beyond_undoing(
    objects: Objects, changes: Sequence[Change], slice_ids: Sequence[str], parents: Sequence[str]
) -> list[Change]:
    """The changes that are not exactly what reverting those slices gives."""
    expected = {change.path: blob_of(change.old) for change in changes}
    left = {change.path: Counter(delta_in(objects, change)) for change in changes}
    in_conflict = set()
    for base, end in spans_of(objects, slice_ids[:_MOST_SLICES], parents):
        for done in (done for done in objects.diff(base, end) if done.path in expected):
            path, before, after = done
            left[path].update(delta_in(objects, done))
            if expected[path] != blob_of(before):
                merged = objects.merge(blob_of(after), expected[path], blob_of(before))
                in_conflict |= set() if merged else {path}
                expected[path] = merged if merged or before is None else expected[path]
    # After a conflict, the same lines must have gone and come, wherever they stand.
    settled = {path for path in in_conflict if not any(left[path].values())}
    return [change for change in changes if blob_of(change.new) != expected[change.path] and change.path not in settled]


def undoes_pruned_slices(objects: Objects, changes: Sequence[Change], parents: Sequence[str]) -> bool:
    """With no receipt left to remove, the slices are looked for among the commits that last changed these files."""
    paths = [change.path for change in changes][:_MOST_SLICES]
    commits = objects.git.text("rev-list", f"-{_MOST_SLICES}", "--no-merges", *parents, "--", *paths).split()
    together: list[str] = []
    for commit in commits:
        parent = objects.tree_of(next(iter(parents_of(objects, commit)), None))
        records = [c.path for c in objects.diff(parent, objects.tree_of(commit)) if c.new and not c.old]
        ids = {id_in(HISTORY, path) for path in records} | {id_in(LOCKS, p) for p in objects.entries(commit, [LOCKS])}
        pruned = sorted(i for i in ids if i and not objects.resolve(f"{parents[0]}:{receipt_path(i)}"))
        together += [slice_id for slice_id in pruned if slice_id not in together]
        if pruned and not all(beyond_undoing(objects, changes, some, parents) for some in (pruned, together)):
            return True
    return False


def base_at_end(objects: Objects, receipt: Lock, end: str) -> SliceBase:
    """`end` is the commit that added the receipt."""
    return base_of(objects, receipt | {"base": None}, objects.tree_of(end), parents_of(objects, end))


def spans_of(objects: Objects, slice_ids: Sequence[str], parents: Sequence[str]) -> list[tuple[str, str]]:
    """The trees on which each slice began and ended, the newest slice first."""
    spans = []
    for path in map(receipt_path, slice_ids):
        end = commit_that_added(objects, parents, path)
        if end and (receipt := readable_record(path, objects.read(f"{end}:{path}"), trust_checksum=False)):
            spans.append((receipt["opened"], base_at_end(objects, receipt, end).tree, objects.tree_of(end)))
    return list(dict.fromkeys((base, end) for _, base, end in sorted(spans, reverse=True)))
