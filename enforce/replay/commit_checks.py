"""The checks of a replay that run no test: every commit against its phase and its hashes."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from enforce.git.history import parents_of
from enforce.git.objects import Change, Objects
from enforce.git.picks import EVERY_BRANCH
from enforce.git.ranges import CommitRange
from enforce.replay.bases import Bases
from enforce.replay.findings import Fault
from enforce.replay.merged import MergedSlices
from enforce.replay.record_checks import lock_refusals, receipt_refusals
from enforce.replay.repair_hints import give_up, in_history
from enforce.rules.frozen import FROZEN_CODES
from enforce.rules.kinds import MANIFEST, Kinds
from enforce.rules.lock import (
    LOCKS,
    Amendment,
    Lock,
    id_in,
    lock_path,
    named_files,
    outcome_of,
    receipt_path,
    record_path,
)
from enforce.rules.patterns import covers
from enforce.rules.phases import FROZEN, being_amended
from enforce.rules.policy import Policy
from enforce.rules.refusal import Refusal
from enforce.rules.roles import Caller
from enforce.rules.wording import quoted, short
from enforce.slices.base import lock_in
from enforce.slices.commit_check import CommitCheck
from enforce.slices.review_gate import replayed_refusals
from enforce.slices.upstream import Upstream


class CheckedCommit(NamedTuple):
    """One commit. `earlier` has each of its slices' locks as the commit before had it."""

    commit: str
    parents: list[str]
    check: CommitCheck
    earlier: dict[str, Lock]

    @property
    def records(self) -> list[Lock]:
        return self.check.records

    def new_amendments(self, record: Lock) -> list[Amendment]:
        older = self.earlier[record["id"]]["amendments"] if record["id"] in self.earlier else []
        return [amendment for amendment in record["amendments"] if amendment not in older]

    @property
    def amendments(self) -> list[Amendment]:
        """Those that this commit puts on record."""
        return [
            made for record in [*self.records, *self.check.amendment_receipts] for made in self.new_amendments(record)
        ]

    def source_outside_slices(self) -> list[str]:
        is_inside = any(record["phase"] != "open" for record in self.records)
        return [] if is_inside or not self.parents else self.check.loose_source()

    def frozen_changes(self, record: Lock) -> list[Change]:
        """The frozen files that differ from the earlier lock, whatever this version of it says."""
        earlier = self.earlier.get(record["id"])
        if earlier is None or earlier == record or earlier["phase"] not in FROZEN:
            return []
        return self.check.view(earlier | {"leftovers": record.get("leftovers", [])}).frozen_changes


class CheckedRange(NamedTuple):
    """`edits` are the frozen tests that differ from their hashes. Only a run can tell whether that matters."""

    steps: list[CheckedCommit]
    faults: list[Fault]
    edits: list[Fault]
    merged: MergedSlices


def check_commits(
    objects: Objects, policy: Policy, commit_range: CommitRange, bound: Collection[str] = ()
) -> CheckedRange:
    """A slice binds the commits that carry its lock, if the range works on it or it is `bound`."""
    refs = [commit_range.upstream] if commit_range.upstream else EVERY_BRANCH
    bases, merged = Bases(objects, policy, Upstream(objects, refs)), MergedSlices(objects, Kinds(policy), commit_range)
    touched = {commit: _locks_touched(objects, commit) for commit in commit_range.commits}
    binding = list(dict.fromkeys([*bound, *(slice_id for ids in touched.values() for slice_id in sorted(ids))]))
    steps: list[CheckedCommit] = []
    faults: list[Fault] = []
    edits: list[Fault] = []

    def is_restored(commit: str, receipt: Lock) -> bool:
        return merged.is_restored(receipt, commit, bases.under(receipt, commit).tree)

    for commit in commit_range.commits:
        parents = parents_of(objects, commit)
        present = [i for i in binding if i in touched[commit] or objects.resolve(f"{commit}:{lock_path(i)}")]
        # A later slice may have inherited another's lock. That one is judged in its own commits, the last included.
        inherited = [i for i in present[:-1] if objects.resolve(f"{commit_range.tip}:{receipt_path(i)}")]
        carried = [slice_id for slice_id in present if slice_id not in inherited]
        base = partial(bases.under, commit=commit)
        tree = objects.tree_of(commit)
        check = CommitCheck(objects, policy, tree, parents, carried, base, False, partial(is_restored, commit))
        ids = [record["id"] for record in check.records]
        step = CheckedCommit(commit, parents, check, {i: lock for i in ids if (lock := lock_in(objects, parents, i))})
        steps.append(step)
        refusals = check.refusals(Caller())
        of_tests = [refusal for refusal in refusals if _is_of_a_test(step, refusal)]
        others = [*(r for r in refusals if r not in of_tests), *_record_refusals(policy, step)]
        for found, new in ((edits, of_tests), (faults, others)):
            # A fault that later commits merely inherit is told once.
            told = {(fault.refusal.code, fault.refusal.path) for fault in found}
            fresh = [r for r in new if r.path in check.changes or (r.code, r.path) not in told]
            found += [_fault(objects, step, r if r not in refusals else _as_mismatch(step, r)) for r in fresh]
        # A slice that was given up claims nothing, so its receipt may come after its lock has gone.
        given_up = [lock_path(receipt["id"]) for receipt in check.receipts if outcome_of(receipt) == "abandoned"]
        faults = [f for f in faults if f.refusal.code != "lock-missing" or f.refusal.path not in given_up]
    return CheckedRange(steps, [*faults, *_dropped_by_merges(objects, steps, faults)], edits, merged)


def _locks_touched(objects: Objects, commit: str) -> set[str]:
    def locks(where: str) -> str:
        return objects.resolve(f"{where}:{LOCKS}") or objects.empty_tree

    sides = [locks(parent) for parent in parents_of(objects, commit)] or [objects.empty_tree]
    names = set.intersection(*({change.path for change in objects.diff(side, locks(commit))} for side in sides))
    return {slice_id for name in names if (slice_id := id_in(LOCKS, LOCKS + name))}


def _is_of_a_test(step: CheckedCommit, refusal: Refusal) -> bool:
    path, each = refusal.path or "", (step.check.view(record).kinds for record in step.check.governing)
    return refusal.code in FROZEN_CODES.values() and any(k.holds_tests(path) or k.of(path) == MANIFEST for k in each)


def _record_refusals(policy: Policy, step: CheckedCommit) -> list[Refusal]:
    check, refusals = step.check, list[Refusal]()
    for record in step.records:
        refusals += lock_refusals(record, step.earlier.get(record["id"]))
        if "outcome" in record:
            refusals += receipt_refusals(policy, record) or replayed_refusals(check, record)
    for record in check.governing:
        now, before = (check.view(one).lock for one in (record, step.earlier.get(record["id"], record)))
        # Where both versions of the lock say the same of a file, the commit check has spoken of it.
        refused = _locked_alike(now, before, [change.path for change in check.view(record).frozen_changes])
        amended = [path for amendment in step.new_amendments(record) for path in amendment["files"]]
        changed = [c for c in step.frozen_changes(record) if c.path not in refused and not covers(amended, c.path)]
        unrecorded = check.view(record).refusals(c for c in changed if not being_amended(record, c.path))
        too = "the lock was changed too, with no amendment"
        refusals += [refusal._replace(message=f"{refusal.message}; {too}") for refusal in unrecorded]
    return refusals


def _locked_alike(one: Lock, other: Lock, paths: list[str]) -> list[str]:
    def entries(lock: Lock, path: str) -> list[object]:
        return [lock["hashes"].get(path), lock.get("parts", {}).get(path), lock.get("before", {}).get(path)]

    return [path for path in paths if entries(one, path) == entries(other, path)]


def _as_mismatch(step: CheckedCommit, refusal: Refusal) -> Refusal:
    """Where a slice has no earlier commit, nothing shows that the file changed: the receipt may be what is wrong."""
    last = step.records[-1] if step.records else None
    if last and "outcome" in last and last["id"] not in step.earlier and refusal.code in FROZEN_CODES.values():
        message = f"{refusal.path} is not the version that the receipt {record_path(last)} locked"
        return refusal._replace(code="receipt-mismatch", message=message)
    return refusal


def _fault(objects: Objects, step: CheckedCommit, refusal: Refusal) -> Fault:
    path = refusal.path or ""
    lost = lock_in(objects, step.parents, id_in(LOCKS, path) or "") if refusal.code == "lock-missing" else None
    if lost and step.check.changes.keys() & set(named_files(lost)):
        return Fault(refusal._replace(hint=give_up(step.commit, path, lost["id"])), step.commit)
    can_undo = bool(step.parents) and path in step.check.changes
    about = [record for record in step.records if record_path(record) == path] or step.check.governing
    if not about or refusal.code == "lock-missing":
        return Fault(in_history(refusal, step.commit, next(iter(step.parents), None), can_undo), step.commit)
    record = about[-1]
    earlier = step.earlier[record["id"]]["hashes"] if record["id"] in step.earlier else {}
    can_undo = can_undo and earlier.get(path) == record["hashes"].get(path)
    start = step.check.view(record).base.start
    return Fault(in_history(refusal, step.commit, start, can_undo), step.commit, record["id"])


def _dropped_by_merges(objects: Objects, steps: list[CheckedCommit], faults: list[Fault]) -> list[Fault]:
    """A merge that takes one side whole loses the other's lock, though it differs from that side in nothing."""
    if not steps:
        return []
    ended = {receipt["id"] for step in steps for receipt in [*step.check.receipts, *step.check.restored]}
    ended |= {lock["id"] for step in steps for lock in step.check.reverted}
    told = {fault.refusal.path for fault in faults}
    last_seen = {lock["id"]: step.commit for step in steps for lock in step.check.locks}
    dropped = []
    for slice_id, commit in last_seen.items():
        path = lock_path(slice_id)
        places = [f"{steps[-1].commit}:{where}" for where in (path, receipt_path(slice_id))]
        is_gone = slice_id not in ended and not any(map(objects.resolve, places))
        if is_gone and not told & {path, receipt_path(slice_id)}:
            hint = (
                f"Run `git checkout {short(commit)} -- {quoted(path)}` and `tdd resume {quoted(slice_id)}`, "
                'end the slice with `tdd close` or `tdd abandon --force --reason "..."`, and commit.'
            )
            message = f"a later merge drops the lock {path} with no receipt"
            dropped.append(Fault(Refusal("lock-missing", message, hint, path=path), commit, slice_id))
    return dropped
