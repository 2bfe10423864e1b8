"""`tdd resume`: makes a slice this worktree's own, or reopens one whose receipt is not yet committed."""

from enforce.rules.lock import HISTORY, Lock, checksum_matches, id_in, lock_path, receipt_path
from enforce.rules.phases import next_step
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.arguments import slice_id_among
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.store.outer_records import outer_paths, read_outer, save_outer
from enforce.store.owned_slices import OwnedSlices
from enforce.store.records import has_record, parse_record, record_bytes


def resume(worktree: Worktree, actor: Actor, typed: str | None) -> CommandResult:
    actor.permit("resume")
    own, slices = worktree.lock(), worktree.slices
    ended = [slice_id for c in worktree.uncommitted() if c.old is None and (slice_id := id_in(HISTORY, c.path))]
    if typed:
        slice_id = slice_id_among(typed, [*slices.lock_ids(), *ended, *(lock["id"] for lock in slices.parked())])
    else:
        slice_id = own["id"] if own else _only_one(slices, ended)
    if own and own["id"] != slice_id:
        message = f'"{own["title"]}" is still open here, in phase {own["phase"]}'
        raise Refused(Refusal("slice-open", message, next_step(own)))
    verb, take = ("reopened", _reopen) if slice_id in ended else ("resumed", _take_over)
    lock = take(worktree, slice_id)
    return CommandResult(f'{lock["phase"].upper()}: {verb} "{lock["title"]}"', [], {"id": slice_id}, next_step(lock))


def _only_one(slices: OwnedSlices, ended: list[str]) -> str:
    last = slices.last_receipt()
    latest = [last["lock"]["id"]] if last and last["lock"]["id"] in ended else ended
    candidates = slices.lock_ids() or latest or [lock["id"] for lock in slices.parked()]
    if not candidates:
        raise Refused(Refusal("no-slice", "there is no slice to resume", next_step(None)))
    if len(candidates) > 1:
        hint = f"Name one: `tdd resume ID`, with one of {listed(candidates, 20)}."
        raise BadInput(Refusal("no-such-slice", "several slices could be resumed", hint))
    return candidates[0]


def _take_over(worktree: Worktree, slice_id: str) -> Lock:
    if not has_record(worktree.local, lock_path(slice_id)):
        hint = "Switch back to its branch, or run `git stash pop`. It then binds again by itself."
        raise Refused(Refusal("slice-parked", f"the lock and the tests of {slice_id} are not in this tree", hint))
    _, lock, damage = worktree.slices.examine(slice_id, worktree.committed)
    if damage:
        hint = f'Put it back with git, or run `tdd abandon {slice_id} --force --reason "..."`.'
        raise Refused(damage._replace(hint=hint))
    assert lock
    worktree.slices.own(lock)["lock"] = lock
    worktree.slices.take_back(slice_id)
    worktree.slices.store()
    worktree.refresh("current", "tree", "policy")
    worktree.load_policy()  # This leaves the guard its copy of the frozen policy.
    return lock


def _reopen(worktree: Worktree, slice_id: str) -> Lock:
    path, owned = receipt_path(slice_id), worktree.slices.owned.get(slice_id)
    try:
        known = owned.get("receipt") if owned else None
        lock = known.copy() if known else parse_record(path, record_bytes(worktree.local, path) or b"")
        if not checksum_matches(lock):
            raise ValueError("it was edited by hand")
    except ValueError as error:
        message = f"the receipt {path} is not one that tdd wrote: {error}"
        raise Refused(Refusal("lock-tampered", message, "Put it back as it was, or delete it.", path=path)) from error
    for outer_id in lock.get("finishes", []):
        if outer := read_outer(worktree.local, outer_paths(outer_id)[1]):
            phase_changes.reopen(outer)
            save_outer(worktree.local, outer)
    phase_changes.reopen(lock)
    Slice(worktree, lock).save()
    return lock
