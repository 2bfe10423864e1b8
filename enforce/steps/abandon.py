"""`tdd abandon`: ends a slice that will not be finished, and leaves the user's files alone."""

import os
import time
from datetime import datetime

from enforce.execution.selection import (
    TestSelection,
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import affected_suites, suites_in
from enforce.git.objects import blob_of
from enforce.rules.green import Baseline, named_refusals, suite_refusals
from enforce.rules.lock import Lock, Outcome, lock_path, named_files, receipt_path, record_path
from enforce.rules.recorded_failures import list_recorded_failures
from enforce.rules.refusal import Refusal, Refused, refuse_any, require_reason
from enforce.rules.report import FAILED, file_of
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.arguments import slice_id_among
from enforce.slices.opening import new_slice
from enforce.slices.outer import give_up
from enforce.slices.review_gate import unmet_review
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.baselines import read_baseline
from enforce.store.outer_records import save_outer
from enforce.store.saved import new_saving_place, save_copy
from enforce.system.environment import number_from
from enforce.system.other_processes import others_working_in

_BY_FORCE = 'Finish the slice (`tdd status` says how), or a person runs `tdd abandon --force --reason "..."`.'


def abandon(
    worktree: Worktree, actor: Actor, suites: TestRunService, typed: str | None, force: bool, reason: str | None
) -> CommandResult:
    reason = require_reason(reason) if force else reason
    actor.permit("abandon --force" if force else "abandon")
    if outer := _chosen_outer(worktree, typed):
        return _abandon_outer(worktree, actor, outer, reason if force else None)
    slice_id, lock, damage = _chosen(worktree, typed)
    if damage and not force:
        raise Refused(damage._replace(hint=f"Run `tdd restore` first. {_BY_FORCE}"))
    place = new_saving_place(worktree.local)
    is_saved = damage and save_copy(worktree.local, place, lock_path(slice_id))
    lock = (lock or new_slice(worktree, "a slice whose lock could not be read").lock) | {"id": slice_id}
    current = Slice(worktree, lock)
    if not force:
        refuse_any(_activity_refusals(current) + [r._replace(hint=_BY_FORCE) for r in _run_refusals(current, suites)])
    why = {"reason": reason} if reason else {}
    phase_changes.end(lock, actor.stamped(Outcome, result="abandoned", forced=force, **why))
    current.keep_snapshot("end")
    current.save()
    notes = [f"the damaged lock is kept under {place}/"] if is_saved else []
    notes += ["your files are as they were", f"receipt: {receipt_path(slice_id)}"]
    fields = {"id": slice_id, "outcome": "abandoned", "receipt": receipt_path(slice_id)}
    following = "Commit the receipt: `git add .tdd && git commit`."
    return CommandResult(f"ABANDONED: {lock['title']}", notes, fields, following)


def _chosen_outer(worktree: Worktree, typed: str | None) -> Lock | None:
    by_id = {outer["id"]: outer for outer in worktree.outer}
    if typed and by_id:
        known = [*by_id, *worktree.slices.lock_ids(), *(lock["id"] for lock in worktree.slices.parked())]
        return by_id.get(slice_id_among(typed, list(dict.fromkeys(known))))
    return worktree.outer[0] if len(by_id) == 1 and worktree.current.id is None else None


def _abandon_outer(worktree: Worktree, actor: Actor, outer: Lock, reason: str | None) -> CommandResult:
    if reason is None:
        message = f'"{outer["title"]}" is an outer test, which ends only when it passes or by force'
        raise Refused(Refusal("needs-force", message, give_up(outer)))
    phase_changes.end(outer, actor.stamped(Outcome, result="abandoned", forced=True, reason=reason))
    save_outer(worktree.local, outer)
    fields = {"id": outer["id"], "outcome": "abandoned", "receipt": record_path(outer)}
    following = "Delete the test if it still fails, and commit that with the receipt: `git add -A && git commit`."
    return CommandResult(f"ABANDONED: {outer['title']}", [f"receipt: {record_path(outer)}"], fields, following)


def _chosen(worktree: Worktree, typed: str | None) -> tuple[str, Lock | None, Refusal | None]:
    parked = {lock["id"]: lock for lock in worktree.slices.parked()}
    known = list(dict.fromkeys([*worktree.slices.lock_ids(), *parked]))
    slice_id = slice_id_among(typed, known) if typed else worktree.current.id
    if slice_id is None:
        hint = f"Name one that is not this worktree's: {listed(known)}." if known else "There is nothing to end."
        raise Refused(Refusal("no-slice", "`tdd abandon` needs a slice, and none is open", hint))
    if typed and slice_id in parked:
        return slice_id, parked[slice_id], None
    found = worktree.slices.examine(slice_id, worktree.committed) if typed else worktree.current
    return slice_id, found.lock, found.damage


def _activity_refusals(current: Slice) -> list[Refusal]:
    worktree, view, refusals = current.worktree, current.view(), []
    hours = number_from(worktree.environ, ["TDD_STALE_HOURS", "CLAUDE_TDD_STALE_HOURS"], view.policy["stale_hours"])
    if (idle := max(0.0, time.time() - _last_activity(worktree, view)) / 3600) < hours:
        message = f"the slice has been idle for {idle:.1f} hours, and counts as stale after {hours:g}"
        refusals.append(Refusal("not-stale", message, _BY_FORCE))
    if others := others_working_in(worktree.root):
        refusals.append(Refusal("tree-in-use", f"other processes are working here: {listed(others)}", _BY_FORCE))
    for path, old, new in worktree.uncommitted():
        if path in named_files(view.lock) and not view.comparer.same(path, blob_of(old), blob_of(new)):
            refusals.append(Refusal("not-committed", f"the locked test {path} is not committed", _BY_FORCE, path=path))
    return refusals + view.refusals(view.frozen_changes)


def _run_refusals(current: Slice, suites: TestRunService) -> list[Refusal]:
    lock, view = current.lock, current.view()
    # The code stays, so otherwise this would be a way round the review.
    refusals = unmet_review(current) if view.source_changes else []
    present = view.objects.entries(view.tree, named_files(lock))
    targets = [test["id"] for test in lock["tests"] if file_of(test["id"]) in present]
    report = suites.run(
        get_slice_tree(current), TestSelection(targets, affected_suites(suites_in(current.worktree), view, targets))
    )
    stored = read_baseline(current.worktree.local, lock)
    known = list_recorded_failures([lock], [report.with_status(FAILED)])
    if stored:
        known |= set(stored["known"]).difference(stored.get("unconfirmed", stored["known"]))
    refusals += named_refusals(lock["tests"], report, lambda test: True)
    baseline = Baseline(frozenset(), frozenset(known))
    return refusals + suite_refusals(lock["tests"], baseline, report, view.policy["flaky"], "")


def _last_activity(worktree: Worktree, view: SliceView) -> float:
    """The last step, commit of the slice, or edit that is not yet committed."""
    moments = [datetime.fromisoformat(view.lock["updated"]).timestamp()]
    if view.base.first:
        moments.append(float(worktree.git.text("log", "-1", "--no-show-signature", "--format=%ct")))
    for change in worktree.uncommitted():
        if change.new and view.kinds.of(change.path) != "control" and not view.kinds.is_test_output(change.path):
            moments.append(os.lstat(os.path.join(worktree.root, change.path)).st_mtime)
    return max(moments)
