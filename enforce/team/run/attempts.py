"""Sends a builder until its work is accepted, or the item has no attempts left."""

from collections.abc import Callable
from functools import partial

from enforce.rules.phases import FROZEN, WORKING
from enforce.rules.refusal import CommandError
from enforce.rules.result import CommandResult
from enforce.slices.concerns import add_concerns
from enforce.slices.disputes import dispute_readings, record_dispute_line
from enforce.slices.slice import current_slice
from enforce.steps.invocation import Invocation
from enforce.store import journal
from enforce.store.board import DEFAULT_CAP, Question
from enforce.team.board.state import progress
from enforce.team.board.work import changing, record_failure
from enforce.team.run.agents import IMPLEMENTER, TEST_AUTHOR, Part
from enforce.team.run.briefs import Order
from enforce.team.run.budget import spend
from enforce.team.run.context import LEAD, RunContext
from enforce.team.run.memory import remember
from enforce.team.run.replies import marked
from enforce.team.run.turn import Returned, gap_in, take_turns


class NeedsAPerson(Exception):
    """The board or the lock says why."""


class SentBack(Exception):
    """Its text is a doubt and no refusal, so it costs no attempt."""


def insist(context: RunContext, order: Order, accept: Callable[[], object], gap: str = "") -> None:
    """`accept` raises to have the agent sent again. `gap` is what it is sent for."""
    part = order.part
    while True:
        returned = None
        try:
            if context.notes["returned"] != part.name:
                require_attempts(context)
                spend(context.keeper)
                gaps = filter(None, [gap, context.notes["gaps"].get(part.name)])
                (outcome,) = take_turns(context, [order._replace(gap="\n".join(gaps))])
                if isinstance(outcome, CommandError):
                    raise outcome
                _heed(context, part, returned := outcome)
                # A builder's work is in the tree, so a run that is killed now need not ask for it again.
                context.note(returned=part.name if returned.paths else "")
            accept()
        except SentBack as doubt:
            context.note(returned="", gaps=context.notes["gaps"] | {part.name: str(doubt)}, is_warned=True)
        except CommandError as error:
            is_unwritten = returned and not context.notes["paths"]
            remark = " (the agent wrote nothing: may its client edit files?)" if is_unwritten else ""
            setback(context, error, part, remark)
        else:
            return context.note(returned="", gaps={k: v for k, v in context.notes["gaps"].items() if k != part.name})


def setback(context: RunContext, error: CommandError, part: Part | None = None, remark: str = "") -> None:
    """Counts a failed attempt, and keeps what went wrong for the one who must mend it."""
    gap, (first, *others) = gap_in(error), error.refusals
    said = f"{first.message}{f', and {len(others)} more' if others else ''} [{first.code}]{remark}"
    context.tell(f"{error.heading}: {said}")
    context.note(returned="", gaps=context.notes["gaps"] | ({part.name: gap} if part else {}))
    record_failure(context.worktree.local, context.actor, context.notes["item"], said)
    context.worktree.refresh()


def require_attempts(context: RunContext) -> None:
    board = progress(context.worktree)
    item = board.items[context.notes["item"]]
    # An item whose check has passed counts as done even while its slice is open, and so is never stuck.
    if board.escalation(item) or board.failures(item) >= item.get("cap", DEFAULT_CAP):
        raise NeedsAPerson


def _heed(context: RunContext, part: Part, returned: Returned) -> None:
    """Acts on the marked lines of a reply, and on a concern that the agent gave to its own `tdd green`."""
    remember(context.keeper, part.name, marked(returned.reply, "REMEMBER"))
    raised = [concern["text"] for concern in returned.lock.get("concerns", [])] if returned.lock else []
    concerns = [(part.name, text) for text in [*raised, *marked(returned.reply, "CONCERN")]]
    context.note(concerns=[*context.notes["concerns"], *concerns])
    put_on_lock(context)
    if questions := marked(returned.reply, "QUESTION"):
        question = Question(at=journal.now(), by=part.name, role=part.role, text=" ".join(questions))
        with changing(context.worktree.local, context.notes["item"]) as item:
            item.setdefault("questions", []).append(question)
        context.tell(f"QUESTION: {question['text']}")
    _stop_on_dispute(context, part, returned)
    if questions:
        raise NeedsAPerson


def put_on_lock(context: RunContext) -> None:
    """The fallbacks and concerns in the notes. With no slice they stay there, for the commit's message."""

    def record(by: Part, call: Invocation) -> CommandResult:
        current = current_slice(call.worktree, "run", "open", *FROZEN)
        add_concerns(current.lock, call.actor, [text for name, text in context.notes["concerns"] if name == by.name])
        if context.notes["fallbacks"]:
            current.lock.setdefault("fallbacks", []).extend(context.notes["fallbacks"])
        current.save()
        context.note(fallbacks=[])
        return CommandResult("")

    if context.worktree.lock():
        builders = [part for part in (TEST_AUTHOR, IMPLEMENTER) if part.name in dict(context.notes["concerns"])]
        for by in builders or ([LEAD] if context.notes["fallbacks"] else []):
            context.step("run", partial(record, by), by)
        context.note(concerns=[])


def _stop_on_dispute(context: RunContext, part: Part, returned: Returned) -> None:
    """The implementer may have run `tdd dispute`, or ended its reply with the line for it."""
    lock, left = context.worktree.lock(), returned.lock
    readings = dispute_readings(returned.reply)
    if left and left["phase"] == "disputed":
        readings = [(left["disputes"][-1]["test"], left["disputes"][-1]["reason"])]
    if readings is not None and part.role == IMPLEMENTER.role and lock and lock["phase"] in WORKING:
        context.step("dispute", lambda call: record_dispute_line(call.worktree, call.actor, readings), part)
        raise NeedsAPerson


def concern_line(by: str, text: str) -> str:
    return f"The {by} has a concern: {text}"
