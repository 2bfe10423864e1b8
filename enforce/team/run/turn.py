"""The turns of one or more agents in one worktree: a fallback for any that cannot work, and a check of the return."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from enforce.rules.codes import Code
from enforce.rules.lock import Lock, Stamp
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import CommandError, NoVerdict, Refusal, Refused
from enforce.rules.wording import refusal_lines
from enforce.slices.hooked_commit import MessageRejected
from enforce.store import journal
from enforce.system.files import remove
from enforce.team.run.agents import agent_for, program_of
from enforce.team.run.briefs import Order
from enforce.team.run.context import RunContext
from enforce.team.run.discard import discard_since, withhold_patch
from enforce.team.run.handover import Handover, accept_return, hand_over, has_moved, take_back
from enforce.team.run.sending import Outage, Withheld, send

_TURN = "run/turn.json"
# No agent can mend these, so they stop the run and cost the item nothing.
_STOPS_THE_RUN: set[Code] = {"agent-unavailable", "no-agent", "runner-missing", "setup-failed", "git-failed", "busy"}
_STOPS_THE_RUN |= {"invalid-config", "newer-version", "board-tampered", "budget-spent", "sandbox-unavailable"}


class Returned(NamedTuple):
    """`lock` is as the agent's own steps left it, before they were taken back."""

    reply: str
    paths: list[str]
    lock: Lock | None


def gap_in(error: CommandError) -> str:
    """What an agent is told of a failure. Raises the `CommandError` if it is not an agent's to mend."""
    if isinstance(error, MessageRejected) or any(refusal.code in _STOPS_THE_RUN for refusal in error.refusals):
        raise error
    return "\n".join(refusal_lines(error.heading, error.refusals))


def take_turns(
    context: RunContext, orders: Sequence[Order], withheld: Withheld | None = None
) -> list[Returned | CommandError]:
    """Several go at once, and must only read. If a rule was broken, this raises, and the worktree is as it was."""
    agents = [agent_for(context.worktree.policy, order.part) for order in orders]
    first = _guarded(
        context, [(order, agent["command"]) for order, agent in zip(orders, agents, strict=True)], withheld
    )
    tries = [[outcome] for outcome in first]
    again = [n for n, outcome in enumerate(first) if isinstance(outcome, Outage) and "fallback" in agents[n]]
    second = _guarded(context, [(orders[n], agents[n]["fallback"]) for n in again], withheld) if again else []
    for n, outcome in zip(again, second, strict=True):
        tries[n].append(outcome)
        if isinstance(outcome, Returned) and isinstance(outage := first[n], Outage):
            stamp = Stamp(at=journal.now(), by=program_of(agents[n]["fallback"]), role=orders[n].part.role)
            fallback = {**stamp, "instead_of": outage.program, "reason": outage.reason}
            context.note(fallbacks=[*context.notes["fallbacks"], fallback])
    return [_last_of(order, outcomes) for order, outcomes in zip(orders, tries, strict=True)]


def _last_of(order: Order, outcomes: list[Returned | Outage | CommandError]) -> Returned | CommandError:
    if not isinstance(last := outcomes[-1], Outage):
        return last
    return NoVerdict(*(_unavailable(order, outcome) for outcome in outcomes if isinstance(outcome, Outage)))


def _unavailable(order: Order, outage: Outage) -> Refusal:
    hint = f'Mend that, or give it a "fallback" in {CONFIG_PATH}. `tdd run` then goes on from here.'
    message = f"the {order.part.name} ({outage.program}) is {outage.reason}"
    return Refusal("agent-unavailable", message, hint, detail=outage.last_words)


def _guarded(
    context: RunContext, sent: Sequence[tuple[Order, list[str]]], withheld: Withheld | None
) -> list[Returned | Outage | CommandError]:
    worktree, order = context.worktree, sent[0][0]
    lock, whose = worktree.lock(), f"the {order.part.name if len(sent) == 1 else 'panel'}'s"
    before = hand_over(worktree.objects, worktree.local, lock["id"] if lock else None)
    worktree.local.write(_TURN, before)
    paths, left = list[str](), lock
    try:
        outcomes = send(context, sent, before["tree"], withheld)
        if any(isinstance(outcome, str) for outcome in outcomes):
            paths, left = accept_return(context, order, before, lock)
        else:
            _discard(context, before, whose, withheld)
    except BaseException:
        _discard(context, before, whose, withheld)
        raise
    context.note(paths=sorted({*context.notes["paths"], *paths}))
    remove(worktree.local.path(_TURN))
    for (each, _), outcome in zip(sent, outcomes, strict=True):
        if isinstance(outcome, Outage):
            context.tell(_unavailable(each, outcome).message)
    return [Returned(outcome, paths, left) if isinstance(outcome, str) else outcome for outcome in outcomes]


def _discard(context: RunContext, before: Handover, whose: str, withheld: Withheld | None = None) -> None:
    worktree = context.worktree
    take_back(context, before)
    patch = discard_since(context, worktree.objects, before["tree"], f"{whose} changes to")
    # A member of a panel may have written its findings in a file.
    if patch and withheld is not None:
        withheld[patch] = withhold_patch(patch)
    remove(worktree.local.path(_TURN))
    worktree.refresh()


def end_killed_turn(context: RunContext) -> None:
    """Nobody checked what an agent had done when its run was killed, so that is discarded."""
    worktree = context.worktree
    before = cast(Handover | None, worktree.local.read(_TURN))
    if before is None or not worktree.objects.is_whole(before["tree"], before["head"]):
        return remove(worktree.local.path(_TURN))
    # In the user's own worktree, the commits may be the user's.
    if has_moved(worktree.objects, before) and worktree.root == context.starter.home:
        branch = f"git switch {before['ref'].removeprefix('refs/heads/')} && " if before["ref"] else ""
        hint = f"If the agent moved it, run `{branch}git reset --soft {before['head'][:12]}`. "
        hint += f"If you did, delete {context.shown(worktree.local.path(_TURN))}. Then run this again."
        raise Refused(Refusal("head-moved", "HEAD has moved since a run was killed in an agent's turn", hint))
    return _discard(context, before, "the killed turn's")
