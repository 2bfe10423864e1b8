"""`tdd pair finish`: each signs off, and the second sign-off on one commit ends the pair."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from enforce.rules.pair import Pair
from enforce.rules.pair_moves import hardening_refusal
from enforce.rules.pair_rights import turn_refusal
from enforce.rules.refusal import CommandError, Refusal, refuse_any, require_reason
from enforce.rules.result import CommandResult
from enforce.rules.wording import short
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.store.pair_log import PairLog
from enforce.team.pair.checkouts import checkout_at
from enforce.team.pair.context import PairContext, live_pair
from enforce.team.pair.hardening import check_hardening
from enforce.team.pair.reviews import open_locks, unreviewed
from enforce.team.pair.turn import require_specific


def sign_off(context: PairContext, follow_ups: Sequence[str]) -> CommandResult:
    pair, partner, head = context.pair, context.partner, context.here.head
    waits = [turn_refusal(pair, "you cannot sign off yet")] if pair.turn == partner else []
    refuse_any([*_unfinished(pair), *_unanswered(context)] or waits)
    refuse_any([hardening_refusal(pair, context.name)] if pair.needs_hardening else [])
    context.require_clean("a sign-off is for a commit")
    is_signed = partner in pair.sign_offs
    theirs = pair.sign_offs.get(partner)
    if is_signed and theirs == head:
        _require_unmoved(context)
        left = [*_texts(follow_ups), *unreviewed(pair, context.worktree.local), *_lapsed(pair)]
        context.record("finish", head=head, follow_ups=left)
        context.log.put_away()
        return finished(pair)
    # In a shared worktree, a signed commit that is gone was amended, and is nothing to merge.
    if is_signed and pair.seats[partner].worktree != context.worktree.root and not context.here.has(theirs):
        message = f"{partner} signed off on {short(theirs)}, which this worktree lacks"
        refuse_any([Refusal("heads-differ", message, f"Run `git merge {short(theirs)}`, then `tdd pair finish`.")])
    context.record("sign-off", head=head, follow_ups=_texts(follow_ups))
    notes = [f"{partner} signed off on {short(theirs)}, and must sign again"] if is_signed else []
    return context.done(f"SIGNED OFF: {context.name}, on {short(head)}", notes, finished=False, head=head)


def _require_unmoved(context: PairContext) -> None:
    """A partner who has committed since signing no longer stands on the signed commit."""
    theirs = checkout_at(context.pair.seats[context.partner].worktree, context.worktree.git)
    if theirs and theirs.head != context.here.head and theirs.has(context.here.head):
        message = f"{context.partner} has gone on to {short(theirs.head)} since signing off"
        refuse_any([Refusal("heads-differ", message, f"Run `git merge {short(theirs.head)}`, then `tdd pair finish`.")])


def request_change(context: PairContext, ask: str) -> CommandResult:
    require_specific(ask, "--request-change")
    if context.pair.holder == context.name:
        context.require_clean("the turn is given up on a clean tree")
    # The request is about the signed commit, even from a worktree that has yet to merge it.
    signed = context.pair.sign_offs.get(context.partner)
    is_apart = context.pair.seats[context.partner].worktree != context.worktree.root
    head = signed if is_apart and not context.here.has(signed) else context.here.head
    context.record("request-change", to=context.partner, ask=ask.strip(), head=head)
    return context.done(f"CHANGE REQUESTED: the turn goes to {context.partner}", [f"ask: {ask.strip()}"])


def force_finish(
    worktree: Worktree, actor: Actor, reason: str | None, follow_ups: Sequence[str], name: str | None
) -> CommandResult:
    """The way out when a partner is gone for good. It needs no seat."""
    actor.permit("pair finish --force")
    reason, log = require_reason(reason), PairLog(worktree.root)
    live_pair(log)
    with log.exclusive():
        pair = live_pair(log)
        left = [*_texts(follow_ups), *(r.message for r in _unfinished(pair)), *unreviewed(pair, worktree.local)]
        left += [f"{ask.by} requested a change: {ask.text}" for ask in filter(None, [pair.change_request])]
        with suppress(CommandError):  # This way out must stay open, whatever state the worktrees are in.
            check_hardening(worktree, pair)
        left += ["the work has no agreed hardening"] if pair.needs_hardening else []
        by = actor.name_in(pair, name) or actor.name
        log.append(pair, "finish", by, head=worktree.head, reason=reason, follow_ups=left)
        log.put_away()
    return finished(pair)


def finished(pair: Pair) -> CommandResult:
    last = pair.log[-1]
    message = f"FINISHED: {' and '.join(pair.seats)} signed off on {short(last['head'])}"
    if "reason" in last:
        message = f"FINISHED: {last['by']} ended the pair by force: {last['reason']}"
    notes = [decision.shown for decision in pair.decisions]
    notes += [f"follow-up: {text}" for text in pair.follow_ups] or ["no follow-ups are left for a person"]
    decisions = [decision.as_json() for decision in pair.decisions]
    fields = {"finished": True, "head": last["head"], "follow_ups": pair.follow_ups, "decisions": decisions}
    return CommandResult(message, notes, fields, "`tdd pair status --format markdown` gives the record as a page.")


def _unfinished(pair: Pair) -> Iterator[Refusal]:
    for owner, lane in pair.lanes.items():
        hint = f"{owner} ends it with `tdd pair lane {owner} --done`."
        yield Refusal("lane-in-progress", f"{owner}'s lane ({lane.shown}) is in progress", hint)
    hint = "Close it there first. `tdd pair status` says whose move that is."
    for worktree, lock in open_locks(pair).items():
        yield Refusal("slice-open", f'"{lock["title"]}" is still open in {worktree}, in phase {lock["phase"]}', hint)


def _unanswered(context: PairContext) -> list[Refusal]:
    """A request is answered by a new commit, and withdrawn by its author's sign-off."""
    ask = context.pair.change_request
    if ask is None or ask.by == context.name or ask.head != context.here.head:
        return []
    hint = f'Run `tdd pair take` and commit the change, or say why not: `tdd pair handoff --to {ask.by} --ask "..."`.'
    return [Refusal("change-requested", f"{ask.by} requested a change: {ask.text}", hint)]


def _lapsed(pair: Pair) -> list[str]:
    """A paper that was cleared away is no news."""
    changed = {stage: p for stage, p in pair.proposals.items() if stage in pair.changed and os.path.exists(p.file)}
    return [f"{paper.path or paper.file} is not the {stage} that was agreed" for stage, paper in changed.items()]


def _texts(follow_ups: Sequence[str]) -> list[str]:
    return [text.strip() for text in follow_ups if text.strip()]
