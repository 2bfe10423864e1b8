"""Whose move it is in a pair, and what that move is."""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.rules.lock import Lock, provers_of
from enforce.rules.pair import HARDENING, STAGES, Pair
from enforce.rules.refusal import Refusal
from enforce.rules.review import PROVE_AND_REQUEST, free_to_review, judges_in, next_in_review, unpassed_refusal
from enforce.rules.tally import Standing, among
from enforce.rules.wording import quoted, short

_WAIT = "Run `tdd pair wait`."
_HARDEN = (
    "Attack the finished work: races, who owns what, and recovery. Mend what breaks, write down what you tried, "
    "and run `tdd pair propose hardening FILE`."
)


class NextMove(NamedTuple):
    """What the pair needs next, as one of them sees it."""

    is_mine: bool
    ask: str
    hint: str = _WAIT


class OpenSlice(NamedTuple):
    worktree: str
    lock: Lock
    review: Standing


def reviewers_due(pair: Pair, open_slice: OpenSlice) -> list[str]:
    """Those of the two whose verdict the slice waits for. A round that names nobody is open to them."""
    review, judges = open_slice.review, judges_in(pair, open_slice.lock)
    asked = [name for name in judges if not review.waiting or among(name, review.waiting)]
    return asked if review.result == "waiting" else []


def next_step_of(pair: Pair, name: str, slices: Sequence[OpenSlice], behind: NextMove | None) -> NextMove:
    """`behind` is what the caller's worktree must first take from the partner's."""
    return (
        # Whoever finishes may have cleared the papers away.
        (None if pair.sign_offs else agreement_step(pair, name))
        or _answer_owed(pair, name, slices)
        or _hardening_step(pair, name)
        or _sign_off_step(pair, name)
        or behind
        or next(filter(None, (_review_step(pair, name, one) for one in slices)), None)
        or _work_step(pair, name)
    )


def agreement_step(pair: Pair, name: str) -> NextMove | None:
    stage, partner = pair.unsettled, pair.partner_of(name)
    if stage is None:
        return None
    if partner is None:
        return NextMove(False, "no partner has joined", "Have your partner run `tdd pair join NAME`. " + _WAIT)
    proposal = pair.proposals.get(stage)
    if proposal is None:
        # Either may propose. It is the move of one alone, so that the two do not both write a draft.
        author = pair.proposals[STAGES[STAGES.index(stage) - 1]].backers[0]
        hint = f"Write it in Markdown, and run `tdd pair propose {stage} FILE`."
        return NextMove(author == name, f"no {stage} is proposed yet", hint if author == name else _WAIT)
    return proposal_step(pair, name, stage)


def proposal_step(pair: Pair, name: str, stage: str) -> NextMove:
    """For a proposal that does not stand."""
    proposal, partner = pair.proposals[stage], pair.partner_of(name)
    file = quoted(proposal.file)
    if rejection := proposal.rejection:
        # A problem that a person set has no proposer among the two.
        is_mine = (*proposal.backers, rejection.by)[0] == name
        hint = f"Answer that in {file}, and run `tdd pair propose {stage} {file}`."
        hint += " A file outside the repository needs no turn." if pair.turn == partner else ""
        return NextMove(is_mine, rejection.shown, hint if is_mine else _WAIT)
    if stage in pair.changed:
        # While one has the turn, the other could not put the file back.
        author = pair.turn or (*proposal.backers, name)[0]
        ask = f"{proposal.path or proposal.file} has changed since it was proposed as the {stage}"
        return NextMove(author == name, ask, f"Put it back as it was, or run `tdd pair propose {stage} {file}`.")
    if name in proposal.backers:
        return NextMove(False, f"the {stage} waits for {partner} to agree")
    hint = f"Read {file}. Then run `tdd pair agree {stage}`, or `tdd pair propose {stage} FILE` with your own."
    hint += f' To turn it down, run `tdd pair reject {stage} --reason "..."`.'
    return NextMove(True, f"the {stage} waits for you to agree", hint)


def hardening_refusal(pair: Pair, name: str) -> Refusal:
    if HARDENING in pair.proposals and not pair.is_hardening_outdated:
        step = proposal_step(pair, name, HARDENING)
        return Refusal("not-hardened", step.ask, step.hint)
    why = "source has changed since the hardening was proposed" if pair.is_hardening_outdated else "none is proposed"
    return Refusal("not-hardened", f"this pair finishes only on an agreed hardening, and {why}", _HARDEN)


def _hardening_step(pair: Pair, name: str) -> NextMove | None:
    """One that has lapsed is due again only when the work is done, which the two alone can tell."""
    proposal = pair.proposals.get(HARDENING)
    if proposal is None or not pair.needs_hardening or pair.is_hardening_outdated:
        return None
    step = proposal_step(pair, name, HARDENING)
    if proposal.rejection is None:
        return step
    # A rejection may call for more work, so it holds nobody up once that has been handed on.
    passings = ("reject", "handoff", "request-change", "agree-lane")
    is_new = next(move["move"] for move in reversed(pair.log) if move["move"] in passings) == "reject"
    return step if is_new and (step.is_mine or pair.turn != name) else None


def _answer_owed(pair: Pair, name: str, slices: Sequence[OpenSlice]) -> NextMove | None:
    for owner, lane in pair.proposed_lanes.items():
        if lane.proposer != name:
            hint = f"Run `tdd pair agree lane`, or decline with `tdd pair lane {owner} --done`."
            return NextMove(True, f"{lane.proposer} proposes the lane {lane.shown} for {owner}", hint)
    for one in slices:
        if name in reviewers_due(pair, one):
            hint = f"{_where(pair, name, one)}Read `tdd review show --brief`, and answer with `tdd review submit`."
            is_asked = pair.ask and pair.ask.to == name and not pair.is_taken
            asked = f"; {pair.ask.by} asks: {pair.ask.text}" if pair.ask and is_asked else ""
            return NextMove(True, f'"{one.lock["title"]}" waits for your review{asked}', hint)
    return None


def _sign_off_step(pair: Pair, name: str) -> NextMove | None:
    if not pair.sign_offs:
        return None
    signer, head = list(pair.sign_offs.items())[-1]
    if signer == name:
        return NextMove(False, f"{pair.partner_of(name)} has yet to sign off on {short(head)}")
    hint = 'Check it. Then run `tdd pair finish` on that commit, or `tdd pair finish --request-change "..."`.'
    return NextMove(True, f"{signer} has signed off on {short(head)}", hint)


def _review_step(pair: Pair, name: str, one: OpenSlice) -> NextMove | None:
    """For whoever has to bring a green slice to its close: its builder in a lane, or else the holder of the turn."""
    lock, review, builders = one.lock, one.review, provers_of(one.lock)
    closer = next((owner for owner in pair.lanes if among(owner, builders)), pair.holder)
    if name != closer or lock["phase"] != "green" or "needs_review" not in lock:
        return None
    if due := reviewers_due(pair, one):
        return NextMove(False, f'"{lock["title"]}" waits for {due[0]} to review it')
    where = _where(pair, name, one)
    if review.result == "passed":
        return NextMove(True, f'"{lock["title"]}" has passed its review', f"{where}Run `tdd close --commit`.")
    ask, hint = unpassed_refusal(lock, review).message, next_in_review(review)
    if review.result == "failed" and not among(name, builders):
        hint = f'Commit the lock, and give it back: `tdd pair handoff --to {pair.partner_of(name)} --ask "..."`.'
    elif review.result == "failed":
        hint = f"Read `tdd review show`. {hint}"
    elif review.result == "lapsed":
        hint = PROVE_AND_REQUEST
    elif review.result == "waiting" and not free_to_review(pair, lock):
        ask += "; you both built it, and this round is for a third, such as a person"
        hint = "Stop, and ask a person to read `tdd review show --brief` and run `tdd review submit --as NAME FILE`."
        if lock["reviews"][-1]["mode"] == "solo":
            hint += (
                " Or, if the policy names no reviewer, review each other's half: `tdd review request --mode mutual`."
            )
    return NextMove(True, ask, where + hint)


def _where(pair: Pair, name: str, one: OpenSlice) -> str:
    return "" if one.worktree == pair.seats[name].worktree else f"Go to {quoted(one.worktree)}. "


def _work_step(pair: Pair, name: str) -> NextMove:
    partner = pair.partner_of(name)
    finish = f"`tdd pair propose {HARDENING} FILE`" if pair.needs_hardening else "`tdd pair finish`"
    if pair.turn == name:
        ask = f"{pair.ask.by} asks: {pair.ask.text}" if pair.ask else "you hold the turn"
        work = f'Do the work and commit it. Then run `tdd pair handoff --to {partner} --ask "..."`'
        return NextMove(True, ask, f"{work}, or {finish}." if pair.is_taken else "Run `tdd pair take`.")
    if name in pair.lanes:
        hint = f"Do its work and commit it. Then run `tdd pair lane {name} --done`."
        return NextMove(True, f"your lane is {pair.lanes[name].shown}", hint)
    if pair.turn:
        return NextMove(False, f"{partner} holds the turn" if pair.is_taken else f"{partner} has yet to take the turn")
    if pair.proposed_lanes:
        return NextMove(False, f"a lane waits for {partner} to agree")
    if pair.lanes:
        return NextMove(False, f"{partner}'s lane is in progress")
    return NextMove(True, "the turn is free", f"Run `tdd pair take`. If the work is done, run {finish}.")


def is_specific(ask: str) -> bool:
    """No rule can tell a good ask. This one stops the empty ones: it wants a phrase that is more than courtesy."""
    words = ["".join(filter(str.isalnum, word)) for word in ask.lower().split()]
    telling = [word for word in words if word and word not in _COURTESY]
    # Some scripts put no spaces between words.
    return bool(telling and len(words) > 1) or any(len(word) > 3 and not word.isascii() for word in telling)


_COURTESY = frozenset(
    (  # noqa: SIM905
        "a ahead all am and any back can carry check continue could do done finish fix for from go going have here i "
        "im is it its keep look me move my next now ok okay on over please pls proceed ptal rest review take tbd "
        "thank thanks the this thoughts to todo turn up work you your yours"
    ).split()
)
