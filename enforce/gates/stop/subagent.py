"""The stop gate: checks what a subagent hands back, and holds it at most three times."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from enforce.gates.stop.hand_back import Turn, hand_back, starting_snapshot
from enforce.harnesses.event import UNNAMED, Answer, Event
from enforce.rules.phases import WORKING, phase_of
from enforce.rules.refusal import CommandError, NoVerdict, Refusal
from enforce.rules.roles import command_refusal
from enforce.rules.wording import listed, printable, refusal_lines, refusal_text
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.store import journal
from enforce.store.agent_records import Record, writers_since
from enforce.store.crash_log import expected_errors
from enforce.store.local import Local
from enforce.system.deadline import ending_within
from enforce.system.environment import number_from

MOST_HOLDS = 3
# The wiring gives a stop hook 600 seconds, after which a harness lets the agent go unchecked.
GATE_SECONDS = 540
# The hook that tells a parent of a return has 30.
_LATE_SECONDS = 20
_ASKS_FOR_UNDOING = ("role-path", "source-before-red", "source-paused", "slice-required", "outside-scope")


def agent_started(event: Event, local: Local) -> Answer:
    record = Record(local, event.agent)
    if event.is_unsigned:
        Record(local, f"{event.conversation}/{UNNAMED}").save(state="returned", holds=0)
    # An agent that is resumed before it was checked still answers for what it did before.
    if record.facts.get("state") != "working" or event.is_unsigned:
        record.save(state="working", type=event.agent_type, since=time.time(), start=None, holds=0, to_undo=[])
        with expected_errors(local):
            record.save(start=starting_snapshot(Worktree(local.root, os.environ)))
    return Answer()


def agent_stopping(event: Event, local: Local) -> Answer:
    record = Record(local, event.agent)
    state = record.facts.get("state")
    # A harness's own helpers stop without having started, and have no type.
    if state == "unverified" or (state is None and not event.agent_type):
        return Answer()
    return _check(event, local, record, GATE_SECONDS, can_hold=True)


def agent_left(event: Event, local: Local) -> Answer:
    """An agent that runs out of turns returns without stopping. It can still be checked, though not held."""
    return _check(event, local, Record(local, event.agent), _LATE_SECONDS, can_hold=False)


def _check(event: Event, local: Local, record: Record, seconds: float, can_hold: bool) -> Answer:
    call = None
    try:
        with expected_errors(local):
            worktree = Worktree(local.root, os.environ)
            call = Invocation(worktree, Actor(worktree, event.agent_type, event.conversations))
            limit = min(seconds, number_from(os.environ, ["TDD_GATE_TIMEOUT"], seconds))
            with ending_within(limit), worktree.exclusive():
                news = hand_back(*call.parts, _turn(event, local, record))
    except CommandError as error:
        return _refuse(event, local, record, error, call, can_hold)
    record.save(state="returned", holds=0, to_undo=[], held_for=[])
    journal.record(local, "stop gate", agent=event.agent_type, runs=len(call.runs))
    return _tell(event, local, f"tdd: {news}") if news else Answer()


def is_warning(worktree: Worktree) -> bool:
    with suppress(CommandError), expected_errors(None):
        return worktree.policy["mode"] == "warn"
    return False


def _could_dispute(worktree: Worktree, actor: Actor) -> bool:
    with suppress(CommandError), expected_errors(None):
        return phase_of(worktree.lock()) in WORKING and not command_refusal(worktree.policy, actor.caller, "dispute")
    return False


def _turn(event: Event, local: Local, record: Record) -> Turn:
    since = record.facts.get("since", 0)
    writers = writers_since(local, since)
    own = {path for path, agents in writers.items() if event.agent in agents}
    # Where tool calls do not name their agent, every write looks like the main agent's.
    others = writers.keys() - own if event.signs_tools else set()
    start, held_for = record.facts.get("start"), record.facts.get("held_for", [])
    return Turn(start, int(since * 1e9), held_for, frozenset(own), frozenset(others), event.final_message)


def _refuse(
    event: Event, local: Local, record: Record, error: CommandError, call: Invocation | None, can_hold: bool
) -> Answer:
    if call and is_warning(call.worktree):
        record.save(state="returned")
        journal.record(local, "stop gate", error.refusals, agent=event.agent_type, warned=True)
        return Answer(notice=refusal_text("in warn mode, so the agent returns.", "WARNING", error.refusals))
    holds = record.facts.get("holds", 0) + 1
    # A run that gave no verdict twice will give none a third time, and each try may take minutes.
    is_stuck = isinstance(error, NoVerdict) and record.facts.get("had_no_verdict") and holds > 1
    if holds > MOST_HOLDS or is_stuck or not can_hold:
        return _let_go_unverified(event, local, record, error.refusals)
    to_undo = [refusal.path for refusal in error.refusals if refusal.code in _ASKS_FOR_UNDOING]
    failing = [refusal.test for refusal in error.refusals[:20] if refusal.code == "suite-red"]
    record.save(holds=holds, to_undo=to_undo, held_for=failing, had_no_verdict=isinstance(error, NoVerdict))
    journal.record(local, "stop gate", error.refusals, agent=event.agent_type)
    shown = [refusal._replace(hint=call.actor.fitted(refusal.hint)) if call else refusal for refusal in error.refusals]
    lines = [f"tdd: you cannot hand back yet ({holds} of {MOST_HOLDS}).", *refusal_lines(error.heading, shown)]
    if call and _could_dispute(call.worktree, call.actor):
        lines.append("If a test is wrong, end your message with the line `DISPUTE: <file>: <test>: <why>`.")
    return Answer(refusal="\n".join(lines))


def _let_go_unverified(event: Event, local: Local, record: Record, reasons: Sequence[Refusal]) -> Answer:
    name = event.agent_type or UNNAMED
    message = f"the {name} agent returned UNVERIFIED: {listed((reason.message for reason in reasons), 3)}"
    unverified = Refusal("unverified", message, "Do not take its report as proof. Run `tdd status`, and go on from it.")
    record.save(state="unverified", to_undo=[])
    journal.record(local, "stop gate", [unverified, *reasons], agent=name)
    return _tell(event, local, f"tdd: {printable(message)} [{unverified.code}]\n  next: {unverified.hint}")


def _tell(event: Event, local: Local, text: str) -> Answer:
    """The user reads it now. The parent can only be reached through one of its own hooks, so there it waits."""
    conversation = Record(local, event.conversation)
    conversation.save(news=[*conversation.facts.get("news", []), text])
    return Answer(notice=text)
