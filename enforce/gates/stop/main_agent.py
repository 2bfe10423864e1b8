"""The main agent: told where things stand when it starts, and held at its stop only for tampering."""

import os
from contextlib import suppress

from enforce.gates.stop.subagent import MOST_HOLDS, is_warning
from enforce.git.objects import blob_of
from enforce.harnesses.event import Answer, Event
from enforce.rules.lock import Lock
from enforce.rules.refusal import CommandError, Refusal
from enforce.rules.wording import listed, printable, refusal_lines, refusal_text
from enforce.slices.actor import Actor
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.steps.status import status
from enforce.store import journal
from enforce.store.agent_records import Record
from enforce.store.crash_log import expected_errors
from enforce.store.local import Local

_MOST_STATUS_LINES = 8


def session_started(event: Event, local: Local) -> Answer:
    lines = ["This repository works test-first, and `tdd` enforces it. The tdd-loop skill explains the loop."]
    try:
        with expected_errors(local):
            worktree = Worktree(local.root, os.environ)
            result = status(worktree, actor := Actor(worktree, event.agent_type, event.conversations))
        notes = [f"  {note}" for note in result.notes[:_MOST_STATUS_LINES]]
        lines += map(printable, [result.message, *notes, f"next: {actor.fitted(result.next)}"])
    except CommandError as error:
        lines += refusal_lines(error.heading, error.refusals)
    # The event comes again in mid-turn, when a long conversation is compacted.
    if "since" not in Record(local, event.conversation).facts:
        turn_began(event, local)
    return Answer(context="\n".join(lines))


def turn_began(event: Event, local: Local) -> None:
    """What a person changed between turns is not the agent's to undo."""
    record = Record(local, event.conversation)
    # A subagent's report arrives as a prompt too.
    if record.facts.get("waiting"):
        return
    # So does a hold of ours, and a person may break in on one. Either way, what the agent was held for stays its own.
    held = record.facts.get("held", []) if record.facts.get("holds") else []
    if not held:
        record.save(since=journal.now(), found=[])
    with suppress(CommandError), expected_errors(local):
        worktree = Worktree(local.root, os.environ)
        signs = [] if worktree.current.damage else _tampering(worktree)
        record.save(found=[sign for sign in signs if sign not in held])


def stopping(event: Event, local: Local) -> Answer:
    record = Record(local, event.conversation)
    try:
        with expected_errors(local):
            worktree = Worktree(local.root, os.environ)
            tampering = _tampering(worktree)
    except CommandError as error:
        return Answer(notice=refusal_text("this turn was not checked.", error.heading, error.refusals))
    actor, found = Actor(worktree, event.agent_type, event.conversations), record.facts.get("found", [])
    refusals = [r._replace(hint=actor.fitted(r.hint)) for sign, r in tampering.items() if sign not in found]
    holds, warns = record.facts.get("holds", 0) + 1, is_warning(worktree)
    if refusals:
        journal.record(local, "stop gate", refusals, **({"warned": True} if warns else {}))
    if refusals and holds <= MOST_HOLDS and event.can_hold and not warns:
        record.save(holds=holds, held=[sign for sign in tampering if sign not in found])
        return Answer(refusal=refusal_text(f"you cannot stop yet ({holds} of {MOST_HOLDS}).", "REFUSED", refusals))
    since = record.facts.get("since", "")
    lines = [printable(line) for lock in _slices(worktree, record) for line in _news(lock, since)]
    if refusals:
        lines += ["tdd: the turn ends UNVERIFIED.", *refusal_lines("WARNING", refusals)]
    record.save(holds=0, since=journal.now(), found=list(tampering), waiting=event.is_waiting)
    return Answer(notice="\n".join(lines))


def _tampering(worktree: Worktree) -> dict[str, Refusal]:
    """Each refusal, under a sign that changes when the file changes again."""
    if worktree.current.damage:
        return {worktree.current.damage.message: worktree.current.damage}
    if worktree.current.lock is None:
        return {}
    view = Slice(worktree, worktree.current.lock).view()
    signs = [f"{change.path} {blob_of(change.new)}" for change in view.violations]
    return dict(zip(signs, view.refusals(view.violations), strict=True))


def _slices(worktree: Worktree, record: Record) -> list[Lock]:
    owned = worktree.slices.owned.values() if "since" in record.facts else ()
    ended = [one["receipt"] for one in owned if "receipt" in one]
    return [*ended, *([worktree.current.lock] if worktree.current.lock else [])]


def _news(lock: Lock, since: str) -> list[str]:
    new = [made for made in lock["amendments"] if made["at"] >= since]
    said = 'tdd: "{}" was amended in {}: {}'
    amended = [said.format(lock["title"], listed(made["files"]), made.get("reason") or made["kind"]) for made in new]
    disputes = [dispute for dispute in lock.get("disputes", []) if dispute["at"] >= since]
    return amended + [f"tdd: {dispute['test']} was disputed: {dispute['reason']}" for dispute in disputes]
