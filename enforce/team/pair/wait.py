"""`tdd pair wait`."""

import math
import time
from collections.abc import Callable

from enforce.rules.refusal import Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.store.pair_log import PairLog
from enforce.team.pair.context import NO_PAIR, PairContext
from enforce.team.pair.finish import finished
from enforce.team.pair.reviews import open_locks

_POLL_SECONDS = 0.2
# A full look may start git, so it is taken when the log or a lock has changed, and otherwise only this often.
_LOOK_SECONDS = 2


def wait(
    worktree: Worktree, actor: Actor, progress: Callable[[str], None], timeout: float | None, name: str | None
) -> CommandResult:
    log = PairLog(worktree.root)
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    next_look, seen, waiting_for = 0.0, None, ""
    while pair := log.latest():
        if pair.is_finished:
            return finished(pair)
        now, state = time.monotonic(), (pair.log, pair.changed, open_locks(pair))
        if state != seen or now >= min(next_look, deadline):
            next_look, seen = now + _LOOK_SECONDS, state
            context = PairContext(worktree, actor, pair, name)
            step = context.step()
            if step.is_mine:
                ask = pair.ask.text if pair.ask and pair.ask.to == context.name else None
                return context.done(f"YOUR MOVE: {step.ask}", ask=ask)
            if (quiet := context.quiet_minutes()) is not None:
                raise Refused(_stalled(context, step.ask, quiet))
            if now >= deadline:
                message = f"it is not your move after {timeout:g} s: {step.ask}"
                raise Refused(Refusal("wait-timeout", message, "Run `tdd pair wait` again."))
            if step.ask != waiting_for:
                waiting_for = step.ask
                progress(f"waiting: {waiting_for}")
        time.sleep(_POLL_SECONDS)
    raise Refused(NO_PAIR)


def _stalled(context: PairContext, waiting_for: str, quiet: float) -> Refusal:
    pair, partner = context.pair, context.pair.partner_of(context.name)
    hint = f"Ask a person to bring {partner} back with `tdd pair join {partner} --resume`"
    hint = hint if partner else "Ask a person to start a partner with `tdd pair join NAME`"
    hint += ', or to end the pair with `tdd pair finish --force --reason "..."`.'
    if partner and pair.turn == partner:
        hint = "Run `tdd pair take --over`, which keeps their work and goes on record."
    elif partner in pair.lanes:
        hint = f"Run `tdd pair lane {partner} --done`, which keeps their work and goes on record."
    message = f"{partner or 'the pair'} is stalled, with no move for {counted(int(quiet), 'minute')}: {waiting_for}"
    return Refusal("partner-stalled", message, hint)
