"""Stops the agent that built a slice from reviewing it under another name.

A subagent's shell is the same as its parent's, so `tdd` itself cannot tell them apart. A hook's payload can.
"""

import os

from enforce.gates.guard.builders import has_built
from enforce.gates.guard.shell.programs import Verdict
from enforce.harnesses.effects import UNKNOWN, ShellCommand
from enforce.harnesses.event import Event
from enforce.harnesses.table import conversations_in
from enforce.rules.conversations import hook_has_proved
from enforce.rules.lock import Lock
from enforce.rules.pair_rights import borrowed_refusal
from enforce.rules.refusal import Refusal
from enforce.rules.review import is_mutual
from enforce.rules.tally import among
from enforce.store.agent_records import Record
from enforce.store.local import Local
from enforce.store.pair_log import PairLog

_HINT = (
    "Give the brief to a fresh slice-critic agent, which submits its own verdict with `--as NAME`. "
    "Or stop, and ask a person or another conversation to review it."
)


def builder_refusal(
    local: Local, event: Event, lock: Lock | None, run: ShellCommand, proves_now: bool
) -> Refusal | None:
    """`proves_now` says that the same tool call first runs `tdd red` or `tdd green`."""
    assert isinstance(run, Verdict)
    if not _tells_agents_apart(local, event) or _is_left_to_the_pair(local, event, lock, run.name):
        return None
    if event.agent_id:
        is_builder = lock is not None and has_built(local, event.agent, lock["id"])
    else:
        is_builder = lock is not None and hook_has_proved(lock, event.conversation, conversations_in(os.environ))
    if not is_builder and not proves_now:
        return None
    who = "agent" if event.agent_id else "conversation"
    how = f"this {who} proved" if is_builder else "this command would first prove"
    hint = _HINT if is_builder else "A reviewer runs `tdd test` instead. A builder leaves the verdict to another."
    return Refusal("own-review", f"{how} the slice's RED or GREEN, and so cannot review it under any name", hint)


def _tells_agents_apart(local: Local, event: Event) -> bool:
    """Where tool calls are unsigned, one that comes while several subagents run could be any of theirs."""
    if event.is_unsigned and not event.agent_id:
        return not Record(local, event.conversation).facts.get("running")
    return event.signs_tools


def _is_left_to_the_pair(local: Local, event: Event, lock: Lock | None, name: str) -> bool:
    """In a mutual round builders do review, each under their own name. `tdd` itself knows when that is."""
    pair = PairLog(local.root).live()
    if pair and borrowed_refusal(pair, name, event.conversations):
        return False
    names = list(pair.seats) if pair else lock["reviews"][-1]["reviewers"] if lock and is_mutual(lock) else []
    # A conversation that began after the pair did has no seat, and is known only by the name in its proofs.
    proofs = (lock.get("red"), lock.get("green")) if lock else ()
    signed = [run["by"] for run in proofs if run and event.conversation in run.get("conversation", "").split("+")]
    names = [own for own in names if among(own, signed)] or names
    return bool(names) and (not name or UNKNOWN in name or among(name, names))
