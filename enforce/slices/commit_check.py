"""Judges one commit, made or about to be, by phase, role and hashes. It runs no tests and writes no lock."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

from enforce.git.history import commit_that_added
from enforce.git.merges import ManualChanges, manual_changes
from enforce.git.objects import Change, Objects, blob_of
from enforce.rules.kinds import Kinds
from enforce.rules.lock import (
    HISTORY,
    LOCKS,
    Lock,
    checksum_matches,
    id_in,
    is_id_of,
    lock_path,
    named_files,
    outcome_of,
    receipt_path,
)
from enforce.rules.phases import source_refusal
from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.rules.refusal import Refusal
from enforce.rules.roles import Caller, role_refusal
from enforce.rules.wording import quoted
from enforce.slices.base import SliceBase, base_of, lock_in
from enforce.slices.board_check import board_refusals
from enforce.slices.compare import ContentComparer
from enforce.slices.outer import outer_locks_in
from enforce.slices.test_output import credible
from enforce.slices.view import SliceView, outside_records
from enforce.store.owned_slices import PUT_LOCK_BACK
from enforce.store.records import parse_record, record_fields
lazy from enforce.slices.locked_parts import edits_in
lazy from enforce.slices.reverts import beyond_undoing, undoes_pruned_slices


class CommitCheck:
    """`bound` names the slices that bind the commit even if it leaves their locks alone.

    Anyone can compute a seal, so without `trust_checksum` every record must pass its schema too.
    `is_restored` tells a receipt that only comes back after a pruning, and so claims nothing.
    """

    def __init__(
        self,
        objects: Objects,
        policy: Policy,
        tree: str,
        parents: Sequence[str],
        bound: Collection[str] = (),
        base: Callable[[Lock], SliceBase] | None = None,
        trust_checksum: bool = True,
        is_restored: Callable[[Lock], bool] = lambda receipt: False,
    ) -> None:
        self._trust_checksum = trust_checksum
        self._objects, self._policy, self._tree, self._parents = objects, policy, tree, parents
        self._base = base or (lambda lock: base_of(objects, lock, tree, parents))
        self._faults: list[Refusal] = []
        self.locks: list[Lock] = []
        self.receipts: list[Lock] = []
        self.reverted: list[Lock] = []
        self._read_records(bound)
        self.restored = [receipt for receipt in self.receipts if is_restored(receipt)]
        self.amendment_receipts = [r for r in self.receipts if "amends" in r and r not in self.restored]
        self.receipts = [r for r in self.receipts if r not in self.restored and r not in self.amendment_receipts]

    @cached_property
    def changes(self) -> dict[str, Change]:
        """What differs from every parent: a merge is not to blame for what the other side brings."""
        trees = [self._objects.tree_of(parent) for parent in self._parents] or [self._objects.empty_tree]
        first, *others = ({c.path: c for c in self._objects.diff(tree, self._tree)} for tree in trees)
        changes = {path: change for path, change in first.items() if all(path in other for other in others)}
        if not others:
            return changes
        by_hand = {*self.manual_changes.edits, *self.manual_changes.resolutions}
        return {path: change for path, change in changes.items() if path in by_hand or path.startswith(".tdd/")}

    @cached_property
    def manual_changes(self) -> ManualChanges:
        if len(self._parents) < 2:
            return ManualChanges(self.changes, {})
        return manual_changes(self._objects, self._tree, self._parents)

    def refusals(self, caller: Caller) -> list[Refusal]:
        refusals = list(self._faults)
        for record in self.governing:
            view = self.view(record)
            violations = [change for change in view.violations if not self._is_accounted_for(view, change)]
            refusals += [*view.refusals(violations), *self.source_refusals(view)]
        if all(lock["phase"] == "open" for lock in self.locks) and not self._faults:
            named = {refusal.path for refusal in refusals}
            refusals += [refusal for refusal in self._outside_any_slice() if refusal.path not in named]
        refusals += board_refusals(self._objects, self.changes.values(), caller)
        refused = {refusal.path for refusal in refusals}
        return refusals + [refusal for refusal in self._role_refusals(caller) if refusal.path not in refused]

    def _is_accounted_for(self, view: SliceView, change: Change) -> bool:
        """Once a slice has ended, an amendment may cover an edit. Other records in the commit may share its files."""
        path, blob = change.path, blob_of(change.new)
        if "outcome" not in view.lock:
            return False
        amended = (receipt["hashes"][path] for receipt in self.amendment_receipts if path in receipt["hashes"])
        if any(view.comparer.same(path, version, blob) for version in amended):
            return True
        later = (outer for outer in outer_locks_in(self._objects, self._tree) if outer["opened"] > view.lock["opened"])
        is_outers = any(path in named_files(outer) for outer in later)
        if is_outers and path not in view.lock["hashes"]:
            return view.kinds.default_pattern("test_files", path) is not None
        if not is_outers and (view.base.first or len(self.receipts) < 2):
            return False
        return edits_in(view, path, self._tree, self.receipts) == []

    @property
    def records(self) -> list[Lock]:
        """The oldest first."""
        return sorted([*self.locks, *self.receipts], key=lambda record: record["opened"])

    @property
    def governing(self) -> list[Lock]:
        """The open slices, and the last slice to end here unless a later one has taken its files over."""
        ended = [last for last in self.records[-1:] if outcome_of(last) not in ("open", "abandoned")]
        return [*self.locks, *ended]

    def view(self, record: Lock) -> SliceView:
        believed = credible(self._policy, record)
        return SliceView(self._objects, self._policy, believed, self._tree, self._parents, self._base(record))

    def source_refusals(self, view: SliceView) -> list[Refusal]:
        lock = view.lock.copy()
        if lock.pop("outcome", None) and (view.base.first is None or lock["phase"] == "open"):
            return []
        held = lock["pause"]["source"] if "pause" in lock else {}
        refusals = []
        for change in view.source_edits:
            path = change.path
            refusal = source_refusal(self._policy, lock, path) if path in self.changes else None
            is_held = path in held and view.comparer.same_code(path, held[path], blob_of(change.new))
            if refusal and not is_held and view.comparer.is_new_code(change):
                refusals.append(refusal)
        return refusals

    def _outside_any_slice(self) -> list[Refusal]:
        is_covered = any(receipt["outcome"]["result"] != "tests-only" for receipt in self.receipts)
        # A repository's first commit has no tests to come first.
        if is_covered or not self._parents or not self._policy["require_slice"]:
            return []
        return list(filter(None, (source_refusal(self._policy, None, path) for path in self.loose_source())))

    def loose_source(self) -> list[str]:
        """The source that this commit changes, other than by undoing slices whose records it removes."""
        comparer, edits = self.comparer(), list(self.manual_changes.edits.values())
        for lock in self.reverted:
            # Its lock has let source change since it came back, and now proves none of that.
            edits = self._objects.diff(self._base(lock).tree, self._tree)
        source = [change for change in edits if comparer.changes_code(change) and comparer.is_real(change)]
        removed = [id_in(HISTORY, change.path) for change in self.changes.values() if change.new is None]
        undone = [*(lock["id"] for lock in self.reverted), *filter(None, removed)]
        is_demanded = self._policy["outside_slices"] != "allow" and bool(self._parents)
        if source and (undone or is_demanded):
            if is_demanded and not undone and undoes_pruned_slices(self._objects, source, self._parents):
                return []
            source = beyond_undoing(self._objects, source, undone, self._parents)
        return [change.path for change in source]

    def comparer(self) -> ContentComparer:
        last = next(reversed(self.records), None)
        return ContentComparer(self._objects, Kinds(self._policy, last and credible(self._policy, last)), last)

    def _role_refusals(self, caller: Caller) -> list[Refusal]:
        """What a step has recorded is nobody's writing, so any role may commit it."""
        if set(caller.roles) <= {"lead"} and "source" in self._policy["roles"]["lead"]["kinds"]:
            return []
        comparer = self.comparer()
        records = [*self.records, *self.amendment_receipts, *outer_locks_in(self._objects, self._tree)]
        recorded = [hashes for record in records for hashes in (record["hashes"], record.get("uncommitted", {}))]
        refusals = []
        for change in outside_records(self.changes.values()):
            path = change.path
            for kind in comparer.kinds_of(change):
                same = comparer.same_code if kind == "source" else comparer.same
                ids, blob = (hashes[path] for hashes in recorded if path in hashes), blob_of(change.new)
                if any(is_id_of(one, blob) or same(path, one, blob) for one in ids):
                    continue
                refusal = role_refusal(self._policy, caller, path, "wiring" if path == CONFIG_PATH else kind)
                if refusal and not comparer.kinds.is_test_output(path) and comparer.is_real(change):
                    refusals.append(refusal)
        return refusals

    def _read_records(self, bound: Collection[str]) -> None:
        touched = {slice_id for path in self.changes if (slice_id := id_in(LOCKS, path))}
        for slice_id in sorted({*bound, *touched}):
            path = lock_path(slice_id)
            content = self._objects.read(f"{self._tree}:{path}")
            has_receipt = self._objects.resolve(f"{self._tree}:{receipt_path(slice_id)}") is not None
            is_dropped = content is None and slice_id in touched and not has_receipt
            had_ended = is_dropped and commit_that_added(self._objects, self._parents, receipt_path(slice_id))
            if had_ended and (lock := lock_in(self._objects, self._parents, slice_id)):
                # Reverting a slice's commits one by one brings its lock back, and then deletes it.
                self.reverted.append(lock)
            elif is_dropped:
                message = f"the lock {path} is deleted with no receipt"
                self._faults.append(Refusal("lock-missing", message, PUT_LOCK_BACK, path=path))
            elif content is not None and not has_receipt:
                self.locks += self._genuine(path, content)
        for path, old, new in self.changes.values():
            slice_id = id_in(HISTORY, path)
            if slice_id is None or new is None or (old and self._same_json(old.id, new.id)):
                continue
            if old:
                hint = f"Put it back: `git checkout HEAD -- {path}`."
                self._faults.append(Refusal("lock-tampered", f"the receipt {path} is changed", hint, path=path))
                continue
            self.receipts += self._genuine(path, self._objects.read(new.id) or b"")
            if self._objects.resolve(f"{self._tree}:{lock_path(slice_id)}"):
                message = f"the commit has the receipt of {slice_id}, but keeps its lock"
                hint = f"Run `git rm -f {quoted(lock_path(slice_id))}`, and commit again."
                self._faults.append(Refusal("lock-not-staged", message, hint, path=path))

    def _genuine(self, path: str, content: bytes) -> list[Lock]:
        change = self.changes.get(path)
        try:
            record = parse_record(path, content, self._trust_checksum)
            if change and not (change.old and change.new and self._same_json(change.old.id, change.new.id)):
                if not checksum_matches(record):
                    raise ValueError("it was edited by hand")
                if record["revision"] <= self._revision(blob_of(change.old)):
                    raise ValueError("it is older than the version already committed")
        except ValueError as error:
            message = f"{path} is not a record that tdd wrote: {error}"
            self._faults.append(Refusal("lock-tampered", message, "Run `tdd restore`.", path=path))
            return []
        return [record]

    def _same_json(self, one: str, other: str) -> bool:
        first, second = (record_fields(self._objects.read(blob)) or blob for blob in (one, other))
        return first == second

    def _revision(self, blob: str | None) -> int:
        record: Any = record_fields(self._objects.read(blob))
        return int(record["revision"]) if record and checksum_matches(record) else 0
