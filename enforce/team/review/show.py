"""`tdd review show`: where the review stands. Sealed verdicts show as names alone."""

from enforce.rules.lock import Lock, Review, ReviewVerdict, provers_of
from enforce.rules.phases import FROZEN, next_step, require_phase
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.review import PROVE_AND_REQUEST, next_in_review, unpassed_refusal
from enforce.rules.tally import Standing, among, standing, tally
from enforce.rules.wording import counted, listed
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.store import sealed_verdicts
from enforce.store.board import records_with
from enforce.team.review.brief import brief


def reviewed_slice(worktree: Worktree, typed: str | None = None) -> Lock:
    """The slice with this in its id; or else the open one, or else the last that was reviewed."""
    if typed is None and (lock := worktree.lock()):
        return lock
    records = [record for record in records_with(worktree.local, "reviews") if (typed or "") in record["id"]]
    if typed is not None and len(records) != 1:
        hint = f"Give more of one: {listed(record['id'] for record in records)}." if records else "See `tdd log`."
        raise BadInput(Refusal("usage", f"`{typed}` is in the id of {counted(len(records), 'reviewed slice')}", hint))
    return require_phase(records[-1] if records else None, "review show", "open", *FROZEN)


def present_standing(worktree: Worktree, lock: Lock) -> Standing:
    """The lock's own standing, put right by the working tree and by the verdicts that are held here."""
    found = standing(lock)
    if found.result in ("none", "lapsed") or "outcome" in lock or lock["id"] != worktree.current.id:
        return found
    if not Slice(worktree, lock).is_proved():
        return Standing("lapsed")
    given = [verdict["by"] for verdict in sealed_verdicts.held(worktree.local, lock, lock["reviews"][-1])]
    return found._replace(waiting=[name for name in found.waiting if not among(name, given)])


def show(worktree: Worktree, slice_id: str | None = None) -> CommandResult:
    lock = reviewed_slice(worktree, slice_id)
    found = present_standing(worktree, lock)
    review = lock["reviews"][-1] if lock.get("reviews") else None
    notes = _round_notes(review, found) if review else []
    for other in lock.get("reviews", [])[:-1]:
        then = tally(other, provers_of(lock))
        names = listed([*(verdict["by"] for verdict in other["verdicts"]), *other.get("sealed", {})])
        outcome = then.result if then.result in ("passed", "failed") else "was not finished"
        notes.append(f"earlier: a round by {names} {outcome}" + (f" on {listed(then.failed)}" if then.failed else ""))
    following = next_in_review(found)
    if "outcome" in lock or lock["phase"] != "green":
        following = "" if "outcome" in lock else next_step(lock)
    elif found.result in ("none", "lapsed") and not Slice(worktree, lock).is_proved():
        following = PROVE_AND_REQUEST
    word = "NOT REVIEWED" if found.result == "none" else found.result.upper()
    message = f"{word}: {lock['title']}" + (f" ({review['mode']} review)" if review else "")
    return CommandResult(message, notes, _fields(lock, found), following)


def show_brief(worktree: Worktree, promoted: str = "") -> CommandResult:
    lock = require_phase(worktree.lock(), "review show --brief", "green")
    if (found := present_standing(worktree, lock)).result in ("none", "lapsed"):
        raise Refused(unpassed_refusal(lock, found))
    page = brief(worktree, lock, promoted)
    fields = {**_fields(lock, found), "brief": page}
    return CommandResult(f"REVIEW: {lock['title']}", [], fields, next_in_review(found), page)


def _fields(lock: Lock, found: Standing) -> dict[str, object]:
    return {
        "id": lock["id"],
        "result": found.result,
        "waiting": list(found.waiting),
        "failed": list(found.failed),
        "routes": found.routes,
        "vetoed_by": list(found.vetoed_by),
        "dissent": [{"axis": axis, "by": name} for axis, name in found.dissent],
        "mean": found.mean,
        "means": dict(found.means),
        "weakest": found.weakest,
        "review": lock["reviews"][-1] if lock.get("reviews") else None,
    }


def _round_notes(review: Review, found: Standing) -> list[str]:
    given = [name for name in review.get("sealed", {}) if not among(name, found.waiting)]
    notes = [f"sealed until all are in: {listed(given, 20)}"] if given else []
    if found.result == "waiting":
        notes.append(f"waiting for: {listed(found.waiting, 20) or 'anyone who did not build it'}")
    for verdict in review["verdicts"]:
        notes += _verdict_notes(review, verdict, found)
    if found.means:
        weakest = listed(f"{name} {found.means[name]:.3g}" for name in found.weakest)
        notes.append(f"mean {found.mean:g} against a bar of {review['bar']:g}; weakest: {weakest}")
    if found.vetoed_by:
        notes.append(f"vetoed by {listed(found.vetoed_by)}, whom nobody can overrule")
    if decision := review.get("decision"):
        notes.append(f"{decision['by']} decided {decision['verdict']}: {decision['reason']}")
    return notes + [f"for the {role}: {listed(names) or 'see the decision'}" for role, names in found.routes.items()]


def _verdict_notes(review: Review, verdict: ReviewVerdict, found: Standing) -> list[str]:
    by, notes = verdict["by"], []
    for axis, finding in verdict.get("axes", {}).items():
        aside = " (dissent)" if (axis, by) in found.dissent else "" if axis in review["axes"] else " (advice)"
        notes.append(f"{by}: {axis} {finding['verdict']}{aside}: {finding['evidence']}")
    for name, finding in verdict.get("scores", {}).items():
        notes.append(f"{by}: {name} {finding['score']:g}: {finding.get('evidence', '')}".removesuffix(": "))
    notes += [f"{by}: on {concern}: {answer}" for concern, answer in verdict.get("concerns", {}).items()]
    return notes + [f"{by}: candidate test: {test}" for test in verdict.get("candidate_tests", [])]
