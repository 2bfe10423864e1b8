"""Asks agents that only read and reply: auditors, reviewers, judges, and the planner as a panel of one."""

from collections.abc import Callable, Sequence
from typing import TypedDict, cast

from enforce.rules.refusal import CommandError, Refused
from enforce.store.board import DEFAULT_CAP
from enforce.system.files import remove, write_bytes
from enforce.team.run.attempts import NeedsAPerson, require_attempts, setback
from enforce.team.run.briefs import Order
from enforce.team.run.budget import spend
from enforce.team.run.context import RunContext
from enforce.team.run.discard import WITHHELD_SUFFIX
from enforce.team.run.memory import remember
from enforce.team.run.replies import marked, without_memories
from enforce.team.run.sending import Withheld
from enforce.team.run.turn import Returned, gap_in, take_turns

_SITTING = "run/panel.json"


class _Sitting(TypedDict):
    """It is on disk only while no member is running, so that a run which stops can go on and no member can read it."""

    occasion: str
    singly: bool
    replies: dict[str, str]
    gaps: dict[str, list[str]]
    memories: list[tuple[str, list[str]]]
    logs: Withheld


def sit(context: RunContext, occasion: str, orders: Sequence[Order], check: Callable[[str], object]) -> list[str]:
    """Gives the replies once all are in. `check` raises to have a member sent again.

    Nobody is asked twice for one `occasion`.
    """
    local = context.worktree.local
    sitting = cast(_Sitting | None, local.read(_SITTING))
    if not sitting or sitting["occasion"] != occasion:
        sitting = _Sitting(occasion=occasion, singly=False, replies={}, gaps={}, memories=[], logs={})
    remove(local.path(_SITTING))
    try:
        while waiting := [order for order in orders if order.seat not in sitting["replies"]]:
            _require_attempts(context, sitting, waiting[0])
            members = waiting[: spend(context.keeper, 1 if sitting["singly"] else len(waiting))]
            _hear(context, sitting, members, check, sitting["logs"] if len(orders) > 1 else None)
        _unseal(context, sitting)
    finally:
        local.write(_SITTING, sitting)
    return [sitting["replies"][order.seat] for order in orders]


def _hear(
    context: RunContext, sitting: _Sitting, members: list[Order], check: Callable[[str], object], logs: Withheld | None
) -> None:
    orders = [order._replace(gap=sitting["gaps"].get(order.seat, [""])[-1]) for order in members]
    outcomes: Sequence[Returned | CommandError]
    try:
        outcomes = take_turns(context, orders, logs)
    except Refused as broken:
        if len(orders) > 1 and gap_in(broken):
            context.tell(f"one of the panel broke a rule, so they are sent again singly: {broken}")
            sitting["singly"] = True
            return
        outcomes = [broken]
    failures = []
    for order, outcome in zip(orders, outcomes, strict=True):
        try:
            if isinstance(outcome, CommandError):
                raise outcome
            sitting["memories"].append((order.part.name, marked(outcome.reply, "REMEMBER")))
            check(reply := without_memories(outcome.reply))
            sitting["replies"][order.seat] = reply
        except CommandError as error:
            failures.append((order, error))
    for order, failure in failures:
        gap = gap_in(failure)
        sitting["gaps"].setdefault(order.seat, []).append(gap)
        if not order.item:
            context.tell(gap.partition("\n")[0])
        if not order.item and len(sitting["gaps"][order.seat]) >= DEFAULT_CAP:
            _give_up(context, sitting)
            hint = f"The {order.part.name} failed {DEFAULT_CAP} times. Read its logs, then run this again."
            raise Refused(*(refusal._replace(hint=hint) for refusal in failure.refusals)) from failure
    if logs is None:
        _unseal(context, sitting)
    # However many members failed together, the item loses one attempt.
    if failures and orders[0].item:
        setback(context, failures[0][1])


def _require_attempts(context: RunContext, sitting: _Sitting, order: Order) -> None:
    try:
        if order.item:
            require_attempts(context)
    except NeedsAPerson:
        _give_up(context, sitting)
        raise


def _give_up(context: RunContext, sitting: _Sitting) -> None:
    """The replies can now be read in the logs, so a later panel starts afresh."""
    _unseal(context, sitting)
    sitting["occasion"] = ""


def _unseal(context: RunContext, sitting: _Sitting) -> None:
    for file, text in sitting["logs"].items():
        write_bytes(file, text.encode(errors="surrogateescape"))
        remove(file + WITHHELD_SUFFIX)
    for actor, texts in sitting["memories"]:
        remember(context.keeper, actor, texts)
    sitting["logs"].clear()
    sitting["memories"].clear()
