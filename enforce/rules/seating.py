"""Which mode a new round of review has, and who is asked."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from enforce.rules.demand import Demand
from enforce.rules.lock import Lock, RoundMode
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.review import built_together, choose_reviewers, free_to_review
from enforce.rules.tally import SEVERAL, distinct, standing, strength
lazy from enforce.rules.pair import Pair

# Gives who reviewed the last slice in rotation. It is called only for a rotation, since it reads every receipt.
type LastTurn = Callable[[], str | None]


class Seating(NamedTuple):
    """No `reviewers` at all means anybody who did not build the slice."""

    mode: RoundMode
    reviewers: list[str]


def seat(
    demand: Demand, lock: Lock, pair: Pair | None, mode: RoundMode | None, named: Sequence[str], last_turn: LastTurn
) -> Seating:
    """`mode` and `named` are from the request."""
    last = lock["reviews"][-1] if lock.get("reviews") and not named else None
    wanted = mode or (last["mode"] if last else "panel" if len(named) > 1 and demand.mode == "solo" else demand.mode)
    chosen: RoundMode = max(demand.mode, wanted, key=strength)
    # Those who saw the slice before are the ones to judge its mending.
    is_open_to_all = last and not last["reviewers"] and standing(lock).result not in ("lapsed", "failed")
    if last and last["mode"] == chosen and mode != "mutual" and (last["reviewers"] or is_open_to_all):
        with suppress(Refused):
            return _complete(demand, lock, chosen, last["reviewers"], [], last_turn)
    both = built_together(pair, lock)
    if both and chosen == "solo" and mode != "solo" and not named and not demand.missing("mutual", both):
        return Seating("mutual", both)
    if mode == "mutual" and chosen == "solo" and (named or not both):
        message = "a mutual review is by the two of a pair, where both built the slice"
        raise Refused(Refusal("too-few-reviewers", message, "Run `tdd review request` without --mode."))
    partner = free_to_review(pair, lock)[:1]
    default = [] if chosen in SEVERAL else partner
    return _complete(demand, lock, chosen, named or default, partner, last_turn)


def _complete(
    demand: Demand, lock: Lock, mode: RoundMode, named: Sequence[str], partner: list[str], last_turn: LastTurn
) -> Seating:
    """Adds those whom the policy does not let a request leave out. Where that makes several, they are a panel."""
    pool = [*partner, *demand.pool]
    if mode in SEVERAL:
        pool += demand.vetoers
        named = named and [*named, *demand.missing(mode, named)]
    names = choose_reviewers(lock, mode, named, pool, last_turn() if mode == "rotate" else None)
    names += demand.missing(mode, names)
    if len(names) > 1 and mode not in SEVERAL:
        mode, names = "panel", distinct([*names, *demand.vetoers])
    if crowding := demand.crowding(names):
        raise Refused(Refusal("review-too-weak", crowding, "Name fewer others, or run `tdd review request` alone."))
    return Seating(mode, names)
