"""`tdd pair take` and `handoff`."""

from enforce.rules.lock import LOCKS
from enforce.rules.pair_moves import is_specific
from enforce.rules.pair_rights import agreement_refusal, turn_refusal
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.review import free_to_review
from enforce.rules.wording import listed, quoted, short
from enforce.team.pair.checkouts import checkout_at
from enforce.team.pair.context import PairContext, loose_files
from enforce.team.pair.reviews import open_locks


def take(context: PairContext, over: bool) -> CommandResult:
    pair = context.pair
    if over and pair.turn not in (None, context.name):
        return _take_over(context)
    if pair.unsettled:
        raise Refused(agreement_refusal(pair, context.name, "the turn waits for three agreements"))
    if pair.turn not in (None, context.name):
        raise Refused(turn_refusal(pair, "you cannot take it"))
    if pair.holder == context.name and pair.seats[context.name].worktree == context.worktree.root:
        return context.done(f"TAKEN: {context.name} holds the turn already")
    # A verdict goes into the lock, and needs no turn.
    context.require_clean("the turn is taken on a clean tree", but=(LOCKS,))
    context.record("take", head=context.here.head, worktree=context.worktree.root)
    ask = pair.ask
    notes = [f"{ask.by} asks: {ask.text}"] if ask else []
    return context.done(f"TAKEN: {context.name} holds the turn", notes, ask=ask and ask.text)


def _take_over(context: PairContext) -> CommandResult:
    """Needs no standing agreement: a holder who died after editing the plan must not keep the turn for that."""
    worktree, pair, partner = context.worktree, context.pair, context.partner
    quiet = context.require_stall()
    is_shared = pair.seats[partner].worktree == worktree.root
    if not is_shared:
        context.require_clean("the turn is taken on a clean tree")
    theirs = checkout_at(pair.seats[partner].worktree, worktree.git)
    left = loose_files(worktree.policy, pair, theirs) if theirs else []
    patch = theirs.save_uncommitted() if theirs and left else None
    commands = [f"git merge {short(theirs.head)}"] if theirs and not context.here.has(theirs.head) else []
    notes, follow_ups = [], []
    if patch:
        notes = [f"{partner} had not committed {listed(left)}", f"that is untouched, and copied to {patch}"]
        commands += [] if is_shared else [f"git apply {quoted(patch)}"]
        follow_ups = [f"Check that the work taken over from {partner} was kept or is not needed: {patch}"]
    facts = {"from": partner, "quiet_minutes": round(quiet, 1), "patch": patch, "follow_ups": follow_ups}
    context.record("take-over", head=context.here.head, worktree=worktree.root, **facts)
    hint = f"To go on from where {partner} stopped, run `{' && '.join(commands)}`." if commands else ""
    message = f"TAKEN: {context.name} takes the turn over from {partner}, on record"
    return context.done(message, notes, hint, patch=patch)


def handoff(context: PairContext, to: str, ask: str) -> CommandResult:
    pair = context.pair
    if context.seated(to) == context.name:
        raise BadInput(Refusal("usage", f"you are {to}", f"Hand off with `--to {context.partner}`."))
    if pair.turn == to:
        raise Refused(turn_refusal(pair, "you cannot hand it off"))
    if pair.turn is None:
        raise Refused(Refusal("turn-not-taken", "nobody holds the turn", "Run `tdd pair take` first."))
    require_specific(ask, "--ask")
    context.require_clean("the turn is given up on a clean tree")
    context.record("handoff", to=to, ask=ask.strip(), head=context.here.head)
    notes = [f"ask: {ask.strip()}"]
    for lock in open_locks(pair).values():
        if lock["phase"] in ("red", "refactor") and free_to_review(pair, lock) == [to]:
            notes.append(f'if {to} proves the GREEN of "{lock["title"]}", its review will be mutual')
    return context.done(f"HANDED OFF: to {to}, at {short(context.here.head)}", notes)


def require_specific(ask: str, flag: str) -> None:
    if not is_specific(ask):
        message = f'"{ask}" does not say what to do' if ask.strip() else "the ask is missing"
        hint = f'Say what to do, and to what: `{flag} "make test_discount pass in pricing.py"`.'
        raise Refused(Refusal("vague-ask", message, hint))
