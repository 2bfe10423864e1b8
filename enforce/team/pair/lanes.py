"""`tdd pair lane`, and `tdd pair agree lane`."""

from collections.abc import Sequence

from enforce.rules.pair import shared_path
from enforce.rules.patterns import first_match, typed_pattern
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed
from enforce.team.pair.checkouts import checkout_at
from enforce.team.pair.context import PairContext


def propose_lane(context: PairContext, owner: str, written: Sequence[str]) -> CommandResult:
    pair, patterns = context.pair, [typed_pattern(text) for text in written]
    other = pair.partner_of(context.seated(owner)) or ""
    for lane in filter(None, (pair.lanes.get(other), pair.proposed_lanes.get(other))):
        if path := shared_path(patterns, lane.patterns, context.here.files(), context.worktree.policy["fold_case"]):
            message = f"{path} would be in both this lane and {other}'s ({lane.shown})"
            hint = f"Run `tdd pair lane {owner} PATTERN...` with patterns that leave it out."
            raise Refused(Refusal("lane-overlap", message, hint, path=path))
    context.record("lane", owner=owner, patterns=patterns)
    message = f"PROPOSED: the lane {pair.proposed_lanes[owner].shown} for {owner}"
    return context.done(message, [f"it binds once {context.partner} runs `tdd pair agree lane`"])


def agree_lanes(context: PairContext) -> CommandResult:
    pair, partner = context.pair, context.partner
    owners = [owner for owner, lane in pair.proposed_lanes.items() if lane.proposer == partner]
    if not owners and pair.proposed_lanes:
        message = f"you proposed that lane, so it needs {partner}'s word"
        raise Refused(Refusal("own-proposal", message, "Run `tdd pair wait`."))
    if not owners:
        raise Refused(Refusal("not-proposed", "no lane is proposed", f"Run `tdd pair lane {context.name} PATTERN...`."))
    for owner in owners:
        context.record("agree-lane", owner=owner)
    return context.done("AGREED: " + "; ".join(f"{owner} owns {pair.lanes[owner].shown}" for owner in owners))


def end_lane(context: PairContext, owner: str) -> CommandResult:
    """Either may drop a proposal. A lane in progress is its owner's to end, unless they have stalled."""
    pair = context.pair
    if context.seated(owner) in pair.proposed_lanes:
        context.record("end-lane", owner=owner)
        return context.done(f"ENDED: the lane that was proposed for {owner}")
    if owner not in pair.lanes:
        raise Refused(Refusal("no-lane", f"{owner} has no lane", "`tdd pair status` lists the lanes."))
    if owner != context.name:
        context.require_stall()
    theirs = checkout_at(
        context.worktree.root if owner == context.name else pair.seats[owner].worktree, context.worktree.git
    )
    uncommitted, lane = theirs.uncommitted() if theirs else [], pair.lanes[owner].patterns
    left = [path for path in uncommitted if first_match(lane, path, context.worktree.policy["fold_case"])]
    if left and owner == context.name:
        message = f"a lane ends with its files committed; not committed: {listed(left)}"
        raise Refused(Refusal("dirty-tree", message, "Commit that, then run this again.", path=left[0]))
    notes = [f"{owner} left {listed(left)} uncommitted in {pair.seats[owner].worktree}"] if left else []
    context.record("end-lane", owner=owner, head=theirs and theirs.head, follow_ups=notes)
    return context.done(f"ENDED: {owner}'s lane" + ("" if owner == context.name else ", on record"), notes)
