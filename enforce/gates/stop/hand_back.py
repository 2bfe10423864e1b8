"""Decides what a subagent's return owes: a phase for some roles, and a green suite for any that changed code."""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.execution.service import TestRunService
from enforce.git.merges import paths_edited_since
from enforce.git.objects import Change
from enforce.rules.green import failure_refusals
from enforce.rules.lock import Lock
from enforce.rules.phases import WORKING, next_step, phase_of, source_refusal
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.report import file_of
from enforce.rules.roles import command_refusal
from enforce.rules.wording import listed
from enforce.slices.actor import Actor
from enforce.slices.disputes import dispute_readings, record_dispute_line
from enforce.slices.opening import new_slice
from enforce.slices.slice import Slice, last_ended
from enforce.slices.view import SliceView, outside_records
from enforce.slices.worktree import Worktree
from enforce.store.owned_slices import StepSnapshot
from enforce.testing.prove_green import prove_green
from enforce.testing.returns import check_return, return_refusals, run_affected_suites

# The phases from which a role can reach what it owes. In any other, holding it would be a dead end.
_CAN_REACH = {"red": ("none", "open", "red", "amending"), "green": WORKING}
_PROOF = "returned.json"


class Turn(NamedTuple):
    start: StepSnapshot | None
    since_ns: int
    held_for: list[str]  # The failing tests for which the agent has been held.
    own: frozenset[str]  # The paths that the guard saw this agent write.
    others: frozenset[str]  # Those that it saw only other agents write.
    final_message: str


def starting_snapshot(worktree: Worktree) -> StepSnapshot:
    lock, objects = worktree.current.lock, worktree.objects
    objects.keep(worktree.tree, worktree.head)
    return {"tree": worktree.tree, "ground": worktree.base_of(lock).tree if lock else objects.tree_of(worktree.head)}


def hand_back(worktree: Worktree, actor: Actor, suites: TestRunService, turn: Turn) -> str:
    """Raises a `CommandError` to hold the agent. Gives what the parent and the user should hear, if anything."""
    lock, role = worktree.lock(), actor.caller.name
    if lock and _is_disputed(worktree, actor, lock, turn.final_message):
        lock = worktree.lock() or lock
        dispute = lock["disputes"][-1]
        return f"{dispute['test']} is disputed: {dispute['reason']}\n  next: {next_step(lock)}"
    turn = turn if worktree.has_snapshot(turn.start) else turn._replace(start=None)
    current = Slice(worktree, lock) if lock else new_slice(worktree)
    owes = worktree.policy["roles"][role]["returns"]
    owes = owes if owes and phase_of(lock) in _CAN_REACH[owes] else None
    if lock and owes:
        check_return(current, role, turn.start, turn.others)
        if owes == "green":
            _prove_once(worktree, actor, suites)
        return ""
    view, changes = current.view(), _changes(current, turn, in_slice=lock is not None)
    # With no snapshot, the changes may be older than the agent. The lead answers only for frozen files.
    blamed = [c for c in changes if role != "lead" and (turn.start or c.path in turn.own)]
    frozen = {change.path for change in view.violations}
    refusals = return_refusals(view, role, [change for change in changes if change in blamed or change.path in frozen])
    if owes:
        refusals.append(Refusal("wrong-phase", f"the {role} hands back phase red, and none is proved", next_step(None)))
    refuse_any(refusals)
    source, tests = ([c.path for c in changes if kind in view.comparer.kinds_of(c)] for kind in ("source", "test"))
    if source and not _is_earlier_work(worktree, view, lock):
        if phase_of(lock) not in WORKING:
            untimely = filter(None, (source_refusal(view.policy, lock, path) for path in source))
            refuse_any([refusal._replace(hint=f"Undo that change. {refusal.hint}") for refusal in untimely])
        _prove_once(worktree, actor, suites, source)
    if source and lock is None and (edited := [test for test in turn.held_for if file_of(test) in tests]):
        return f"the agent was held for {listed(edited)}, and changed the test's file before it returned"
    return ""


def _is_disputed(worktree: Worktree, actor: Actor, lock: Lock, message: str) -> bool:
    readings = dispute_readings(message)
    if command_refusal(worktree.policy, actor.caller, "dispute"):
        return False
    if readings is not None and lock["phase"] in WORKING:
        record_dispute_line(worktree, actor, readings)
        return True
    is_builder = worktree.policy["roles"][actor.caller.name]["returns"] is not None
    return lock["phase"] == "disputed" and (readings is not None or is_builder)


def _changes(current: Slice, turn: Turn, in_slice: bool) -> list[Change]:
    view, parents = current.view(), current.worktree.parents
    start = turn.start or (current.snapshot("green") if in_slice else None)
    # Outside a slice the base is HEAD, and what the agent committed must not pass for upstream's work.
    base = start["ground"] if start and in_slice else view.base.tree
    found = view.changed_since({"tree": start["tree"] if start else base, "ground": base})
    edited = paths_edited_since(view.objects, view.tree, parents, turn.since_ns) if start and not in_slice else None
    return [c for c in found if c.path not in turn.others and (edited is None or c.path in edited)]


def _is_earlier_work(worktree: Worktree, view: SliceView, lock: Lock | None) -> bool:
    """Whether the changed code belongs to a slice that has closed on its GREEN."""
    if lock:
        return not lock.get("refactor") and not view.source_changes
    last = last_ended(worktree)
    end = last.snapshot("end") if last and "green" in last.lock else None
    since = outside_records(view.objects.diff(end["tree"], view.tree)) if end else None
    return since is not None and all(view.comparer.kind_of(change) == "free" for change in since)


def _prove_once(worktree: Worktree, actor: Actor, suites: TestRunService, source: Sequence[str] = ()) -> None:
    """Runs nothing for a tree that `tdd green`, or this gate, has already proved."""
    lock = worktree.lock()
    if (lock and Slice(worktree, lock).is_proved()) or worktree.local.read(_PROOF) == _state(worktree):
        return
    if lock:
        prove_green(Slice(worktree, lock), actor, suites)
    else:
        hint = "Make it pass, or undo your change. If it failed before you began, say so in your report."
        report = run_affected_suites(worktree, suites, source)
        refuse_any(failure_refusals(report, worktree.policy["flaky"], "changed source is handed back green", hint))
    worktree.local.write(_PROOF, _state(worktree))


def _state(worktree: Worktree) -> dict[str, object]:
    lock = worktree.current.lock
    return {"tree": worktree.objects.content_digest(worktree.tree), "slice": lock and [lock["id"], lock["revision"]]}
