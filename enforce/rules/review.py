"""Which review a slice needs, who may give it, and whether the one that it has will do."""

from collections.abc import Iterable, Sequence

from enforce.rules.codes import Code
from enforce.rules.demand import Demand
from enforce.rules.lock import Lock, Review, RoundMode, provers_of
from enforce.rules.refusal import BadInput, Refusal, Refused, refuse_any
from enforce.rules.tally import SEVERAL, Standing, among, distinct, fewest, identity, standing, strength
from enforce.rules.wording import listed, quoted
lazy from enforce.rules.pair import Pair

REQUEST = "Run `tdd review request`."
PROVE_AND_REQUEST = "Run `tdd green`, then `tdd review request`."
CLOSE = "Run `tdd close`."


def shortfall(demand: Demand, review: Review) -> str:
    """How the round asks less than the policy does, if it does."""
    mode, why = demand.least_mode()
    if strength(review["mode"]) < strength(mode):
        return f"its mode is {review['mode']}, and the slice needs {mode} because {why}"
    names = review["reviewers"] or [verdict["by"] for verdict in review["verdicts"]]
    if absent := demand.missing(review["mode"], names):
        return "it leaves out " + listed(f"{name}, who {reason}" for name, reason in absent.items())
    if crowding := demand.crowding(names):
        return crowding
    if "rubric" in review:
        bar = demand.settings["bar"]
        return f"its bar is {review['bar']:g}, and the policy's is {bar:g}" if review["bar"] < bar else ""
    missing = [axis for axis in demand.settings["axes"] if axis not in review["axes"]]
    return f"it does not judge {listed(missing)}" if missing else ""


def is_met(demand: Demand, lock: Lock) -> bool:
    return standing(lock, demand.vetoers).result == "passed" and not shortfall(demand, lock["reviews"][-1])


def demand_refusals(demand: Demand, lock: Lock) -> list[Refusal]:
    """Why a green slice may not close on the review that it has."""
    if not demand.is_required:
        return []
    found, title = standing(lock, demand.vetoers), lock["title"]
    sealed = lock["reviews"][-1].get("sealed", {}) if found.waiting else {}
    found = found._replace(waiting=[name for name in found.waiting if not among(name, sealed)] or found.waiting)
    if found.result == "passed":
        flaw = shortfall(demand, lock["reviews"][-1])
        return [Refusal("review-too-weak", f'the review of "{title}" will not do: {flaw}', REQUEST)] if flaw else []
    if found.result == "none" and not demand.is_general:
        message = f'"{title}" touches {listed(demand.required_by)} and so needs a {demand.mode} review'
        return [Refusal("review-required", f"{message}, and none was requested", REQUEST)]
    return [unpassed_refusal(lock, found)]


def unreviewed_notice(demand: Demand, lock: Lock) -> str:
    """For a slice that closes without the review that a rule asks for but does not require. Empty for any other."""
    if demand.is_required or not demand.promoted or is_met(demand, lock):
        return ""
    paths = listed(dict.fromkeys(path for path, _ in demand.promoted))
    return (
        f'"{lock["title"]}" touches {paths}, and closed without the {demand.mode} review that the policy asks for '
        'there; "required": true in that promote rule would demand it'
    )


def unpassed_refusal(lock: Lock, found: Standing) -> Refusal:
    subject = f'the review of "{lock["title"]}"'
    why = f" on {listed(found.failed)}" if found.failed else ""
    why += f", by the veto of {listed(found.vetoed_by)}" if found.vetoed_by else ""
    said: dict[str, tuple[Code, str]] = {
        "none": ("review-required", f'"{lock["title"]}" needs a review, and none was requested'),
        "lapsed": ("review-lapsed", f"{subject} has lapsed: the tree, the concerns or the builders have changed"),
        "waiting": ("review-pending", f"{subject} waits for {listed(found.waiting) or 'a reviewer'}"),
        "undecided": ("review-pending", f"{subject} waits for the lead's decision"),
        "failed": ("review-failed", f"{subject} failed{why}"),
    }
    return Refusal(*said[found.result], next_in_review(found))


def next_in_review(found: Standing) -> str:
    if found.result == "waiting":
        name = quoted(found.waiting[0]) if found.waiting else "NAME"
        return f"A reviewer reads `tdd review show --brief`, and runs `tdd review submit --as {name} FILE`."
    if found.result == "undecided":
        decide = '`tdd review decide pass --reason "..."`'
        return f"The lead reads `tdd review show`, and runs {decide}, or the same with fail."
    if found.result != "failed":
        return CLOSE if found.result == "passed" else REQUEST
    mend = "The implementer mends the code"
    if "test-author" in found.routes:
        mend = 'The test author corrects the tests, once a person has run `tdd amend FILE --force --reason "..."`'
    return f"{mend}. The lead then runs `tdd green` and `tdd review request`."


def own_review_refusal(name: str) -> Refusal:
    hint = "Ask someone else. A reviewer gives their own name with `--as NAME` or TDD_ACTOR."
    return Refusal("own-review", f"{name} proved this slice's RED or GREEN, and so cannot review it", hint)


def own_review_refusals(lock: Lock, names: Iterable[str]) -> list[Refusal]:
    return [own_review_refusal(name) for name in names if among(name, provers_of(lock))]


def choose_reviewers(
    lock: Lock, mode: RoundMode, named: Sequence[str], pool: Sequence[str], last: str | None
) -> list[str]:
    """`pool` stands in where nobody is `named`, and `last` had the previous turn. Nobody at all means anybody."""
    if not all(map(identity, named)):
        raise BadInput(Refusal("usage", "a reviewer's name is empty", "Give `--reviewer NAME`."))
    names = distinct(named if named or mode == "solo" else pool)
    if mode == "rotate":
        turn = next((index + 1 for index, name in enumerate(names) if last and among(name, [last])), 0)
        names = [*names[turn:], *names[:turn]]
    else:
        refuse_any(own_review_refusals(lock, named))
    names = [name for name in names if not among(name, provers_of(lock))]
    if mode == "solo" and len(names) > 1:
        hint = "Name one, or give `--mode rotate`, `--mode consult` or `--mode panel`."
        raise BadInput(Refusal("usage", "a solo review has one reviewer", hint))
    least = fewest(mode)
    if mode != "solo" and len(names) < least:
        message = f"a {mode} review needs at least {least} who did not build the slice, and has {len(names)}"
        asked = "".join(f" --reviewer {quoted(name)}" for name in [*names, *["NAME"] * (least - len(names))])
        hint = f'Run `tdd review request --mode {mode}{asked}`. For later slices, list "reviewers" in the config.'
        raise Refused(Refusal("too-few-reviewers", message, hint))
    return names[:1] if mode == "rotate" else names


def free_to_review(pair: Pair | None, lock: Lock) -> list[str]:
    """Whichever of a pair did not build the slice."""
    return [name for name in (pair.seats if pair else ()) if not among(name, provers_of(lock))]


def built_together(pair: Pair | None, lock: Lock) -> list[str]:
    """The two of a pair, if each proved the slice's RED or its GREEN."""
    return list(pair.seats) if pair and len(pair.seats) == 2 and not free_to_review(pair, lock) else []


def is_mutual(lock: Lock) -> bool:
    return bool(lock.get("reviews")) and lock["reviews"][-1]["mode"] == "mutual"


def judges_in(pair: Pair, lock: Lock) -> list[str]:
    """Those of a pair whose verdict counts in the slice's last round."""
    return list(pair.seats) if is_mutual(lock) else free_to_review(pair, lock)


def has_partners_verdict(pair: Pair, lock: Lock) -> bool:
    verdicts = lock["reviews"][-1]["verdicts"] if lock.get("reviews") else []
    return any(among(verdict["by"], judges_in(pair, lock)) for verdict in verdicts)


def partner_refusals(pair: Pair | None, lock: Lock) -> list[Refusal]:
    """For a slice whose review has passed."""
    partners = free_to_review(pair, lock)
    if pair is None or not partners or has_partners_verdict(pair, lock):
        return []
    review = lock["reviews"][-1]
    names = [partners[0], *(review["reviewers"] if review["mode"] in SEVERAL else ())]
    asked = "".join(f" --reviewer {quoted(name)}" for name in names)
    message = f'"{lock["title"]}" needs the review of your partner, {partners[0]}'
    return [Refusal("partner-review", message, f"Run `tdd review request --mode {review['mode']}{asked}`.")]
