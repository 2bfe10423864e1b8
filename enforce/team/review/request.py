"""`tdd review request`: opens a round of review on a green slice."""

from collections.abc import Sequence
from functools import partial

from enforce.rules.conversations import has_proved_unnamed
from enforce.rules.lock import Lock, Review, RoundMode, provers_of
from enforce.rules.phases import require_phase
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.review import REQUEST, shortfall
from enforce.rules.seating import seat
from enforce.rules.tally import among, standing, strength
from enforce.rules.wording import listed
from enforce.slices.actor import Actor
from enforce.slices.review_gate import demand_on, seen_by_review
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.store.board import records_with
from enforce.store.local import Local
from enforce.team.board.rubric import Rubric
from enforce.team.board.state import item_of
from enforce.team.review.show import show_brief

# What makes one round differ from another on the same tree.
_TERMS = ("mode", "reviewers", "veto", "rubric")


def request(
    worktree: Worktree, actor: Actor, mode: RoundMode | None, reviewers: Sequence[str], rubric: Rubric | None = None
) -> CommandResult:
    """Asked again in the same way, a round that still stands is kept, with its verdicts."""
    actor.permit("review request")
    lock = require_phase(worktree.lock(), "review request", "green")
    require_proved(worktree, lock)
    _count_seats_as_builders(worktree, lock)
    demand = demand_on(Slice(worktree, lock))
    last = lock["reviews"][-1] if lock.get("reviews") else None
    has_ended = standing(lock, demand.vetoers).result in ("lapsed", "failed")
    stands = last and not has_ended and not shortfall(demand, last)
    chosen, names = seat(demand, lock, worktree.pair, mode, reviewers, partial(_last_turn, worktree.local, lock))
    if mode == "mutual" and chosen != mode and demand.mode == "solo":
        message = f"a mutual review will not do here, since the policy asks for {listed(names)}"
        raise Refused(Refusal("review-too-weak", message, REQUEST))
    subject = {"tree": lock["green"]["tree"], **seen_by_review(Slice(worktree, lock).view())}
    review = actor.stamped(Review, mode=chosen, **subject, reviewers=names, **_form(worktree, lock, rubric))
    if veto := [name for name in names if among(name, demand.vetoers)]:
        review["veto"] = veto
    if not (stands and all(last and last.get(key) == review.get(key) for key in _TERMS)):
        _begin(worktree, lock, review)
    least, why = demand.least_mode()
    wanted = mode or (last["mode"] if last and not reviewers else "solo")
    return show_brief(worktree, why if chosen == least and strength(least) > strength(wanted) else "")


def _count_seats_as_builders(worktree: Worktree, lock: Lock) -> None:
    """An agent that proved the slice before it took a seat is on record under its conversation, and not its name."""
    seats = worktree.pair.seats if worktree.pair else {}
    seated = {name for name, taken in seats.items() if has_proved_unnamed(lock, taken.conversations)}
    if seated - provers_of(lock):
        lock["provers"] = sorted(seated | provers_of(lock))


def require_proved(worktree: Worktree, lock: Lock) -> None:
    if not (current := Slice(worktree, lock)).is_proved():
        changes = current.view().changed_since(green) if (green := current.snapshot("green")) else []
        where = f", in {listed(change.path for change in changes)}" if changes else ""
        hint = "Undo the change. If it is meant, run `tdd green`, then `tdd review request`."
        raise Refused(Refusal("review-lapsed", f"the tree has changed since GREEN{where}", hint))


def _last_turn(local: Local, lock: Lock) -> str | None:
    others = [record for record in records_with(local, "reviews") if record["id"] != lock["id"]]
    turns = [review for record in others for review in record["reviews"] if review["mode"] == "rotate"]
    return max(turns, key=lambda review: review["at"])["reviewers"][0] if turns else None


def _form(worktree: Worktree, lock: Lock, rubric: dict[str, str] | None) -> dict[str, object]:
    """An item's rubric is frozen with the item. Otherwise a slice keeps the one that it was last judged by."""
    settings = worktree.policy["review"]
    item = item_of(worktree.local, lock)
    if item and rubric and rubric != item.get("rubric", rubric):
        message = f"{item['id']} has a rubric of its own, which a request cannot replace"
        raise Refused(Refusal("invalid-rubric", message, "Run `tdd review request` without --rubric."))
    earlier = lock["reviews"][-1].get("rubric") if lock.get("reviews") else None
    rubric = (item.get("rubric") if item else None) or rubric or earlier
    advisory = [axis for axis in settings["advisory"] if axis not in settings["axes"]]
    asked = {"rubric": rubric, "bar": settings["bar"]} if rubric else {"axes": settings["axes"], "advisory": advisory}
    return {**asked, "concerns": len(lock.get("concerns", [])), "verdicts": []}


def _begin(worktree: Worktree, lock: Lock, review: Review) -> None:
    """A round that was answered stays on record. What it had sealed stays so until the new one is in."""
    answered = (other for other in lock.get("reviews", []) if other["verdicts"] or other.get("sealed"))
    lock["reviews"] = [*answered, review]
    for earlier in lock["reviews"][:-1]:
        earlier.pop("saw", None)
    Slice(worktree, lock).save()
