"""`tdd review submit` and `decide`: take in a reviewer's verdict, and the lead's decision on advice."""

import copy
import re
from collections.abc import Mapping
from typing import Any

from enforce.execution.service import TestRunService
from enforce.rules.digest import digest
from enforce.rules.lock import Decision, Lock, Review, ReviewVerdict
from enforce.rules.phases import require_phase
from enforce.rules.refusal import BadInput, Refusal, Refused, refuse_any, require_reason
from enforce.rules.result import CommandResult
from enforce.rules.review import next_in_review, own_review_refusal, own_review_refusals, unpassed_refusal
from enforce.rules.tally import among, standing
from enforce.rules.wording import listed
from enforce.slices.actor import Actor
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.store import sealed_verdicts
from enforce.store.documents import Unreadable, parse, violations
from enforce.team.review.request import require_proved
from enforce.team.review.show import show
from enforce.team.review.verdict_form import form_refusals, tidied
from enforce.testing.prove_green import prove_green

_FORM = "`tdd review show --brief` ends with the form to fill in."


def parse_verdict(content: bytes) -> dict[str, Any]:
    # An agent often wraps its answer in a code block. The newline stays, so that line numbers hold.
    fenced = re.fullmatch(rb"(?s)\s*```\w*(\r?\n.*)```\s*", content)
    try:
        answer = parse(fenced[1] if fenced else content)
    except Unreadable as error:
        raise BadInput(_invalid(error)) from error
    if not isinstance(answer, dict):
        raise BadInput(Refusal("invalid-verdict", "the verdict is not a JSON object", _FORM))
    return answer


def _invalid(error: Unreadable) -> Refusal:
    return Refusal("invalid-verdict", error.in_file("the verdict"), error.remedy)


def submit(
    worktree: Worktree, actor: Actor, suites: TestRunService | None, answer: Mapping[str, Any], name: str | None = None
) -> CommandResult:
    """A verdict that fails the slice is still taken in: `fields["result"]` has the outcome.

    With no `suites`, GREEN is not run again. That is for a caller who has just done so for another verdict.
    """
    actor.permit("review submit")
    lock, review = _round(worktree, "review submit")
    is_unnamed_builder = name is None and actor.is_unnamed_builder(lock)
    name = _name(worktree, actor, name)
    held = sealed_verdicts.held(worktree.local, lock, review)
    if review["mode"] != "mutual":
        refuse_any([own_review_refusal(name)] if is_unnamed_builder else own_review_refusals(lock, [name]))
    refuse_any(_turn_refusals(review, held, name))
    verdict = actor.stamped(ReviewVerdict, **checked_verdict(lock, review, answer))
    verdict["by"] = name
    # On a copy, so that the reviewer does not become one who proved it.
    proved = suites and prove_green(Slice(worktree, copy.deepcopy(lock)), actor, suites)
    require_proved(worktree, lock)
    verdicts = [*held, verdict]
    if len(verdicts) < len(review["reviewers"]):
        sealed_verdicts.hold(worktree.local, lock, verdict)
        review["sealed"] = {given["by"]: digest(given) for given in verdicts}
        Slice(worktree, lock).save()
    else:
        review.pop("sealed", None)
        review["verdicts"] = verdicts
        for unfinished in lock["reviews"]:
            if kept := sealed_verdicts.held(worktree.local, lock, unfinished):
                unfinished["verdicts"] = kept
                del unfinished["sealed"]
        Slice(worktree, lock).save()
        sealed_verdicts.release(worktree.local, lock)
    result = show(worktree)
    return result._replace(notes=[*result.notes, f"run again: {proved.message}"]) if proved else result


def decide(worktree: Worktree, actor: Actor, verdict: str, reason: str, name: str | None = None) -> CommandResult:
    actor.permit("review decide")
    reason = require_reason(reason)
    lock, review = _round(worktree, "review decide")
    if (found := standing(lock)).result != "undecided":
        message = f"only a consult with all its verdicts in takes a decision, and this {review['mode']} review"
        message += " still waits" if found.result == "waiting" else f" has {found.result}"
        raise Refused(Refusal("no-decision-due", message, next_in_review(found)))
    review["decision"] = actor.stamped(Decision, verdict=verdict, reason=reason)
    review["decision"]["by"] = _name(worktree, actor, name)
    is_builder = actor.is_in_proving_conversation(lock) or (name is None and actor.is_unnamed_builder(lock))
    if standing(lock).result == "undecided" or (is_builder and verdict == "pass" and found.failed):
        who = "this conversation" if is_builder else review["decision"]["by"]
        message = f"{who} proved this slice's RED or GREEN, and so cannot overrule an objection"
        hint = 'Have someone else decide, or run `tdd review decide fail --reason "..."` and mend it.'
        raise Refused(Refusal("own-review", message, hint))
    Slice(worktree, lock).save()
    return show(worktree)


def _name(worktree: Worktree, actor: Actor, name: str | None) -> str:
    if name is not None and not name.strip():
        raise BadInput(Refusal("usage", "the name is empty", "Give `--as NAME`."))
    return ((worktree.pair and actor.name_in(worktree.pair, name)) or name or actor.name).strip()


def _round(worktree: Worktree, command: str) -> tuple[Lock, Review]:
    lock = require_phase(worktree.lock(), command, "green")
    if (found := standing(lock)).result in ("none", "lapsed"):
        raise Refused(unpassed_refusal(lock, found))
    require_proved(worktree, lock)
    return lock, lock["reviews"][-1]


def _turn_refusals(review: Review, held: list[ReviewVerdict], name: str) -> list[Refusal]:
    if review["reviewers"] and not among(name, review["reviewers"]):
        message = f"{name} was not asked; this round's reviewers are {listed(review['reviewers'], 20)}"
        hint = "Give one of those with `--as NAME`, or request a new round."
        if review["mode"] == "mutual":
            hint = "Leave it to them. Or have the one with the turn run `tdd review request --reviewer NAME`."
        return [Refusal("not-a-reviewer", message, hint)]
    if given := review["verdicts"] or [verdict for verdict in held if among(name, [verdict["by"]])]:
        message = f"the verdict of {listed(verdict['by'] for verdict in given)} is already in, and stands"
        return [Refusal("already-reviewed", message, "`tdd review show` says what comes next.")]
    return []


def checked_verdict(lock: Lock, review: Review, typed: Mapping[str, Any]) -> dict[str, Any]:
    if overall := [key for key in typed if key.lower() in ("verdict", "overall", "result", "score", "approved")]:
        message = f"`{overall[0]}` is one overall verdict, and a review judges each point by itself"
        raise BadInput(Refusal("overall-verdict", message, _FORM))
    concerns = lock.get("concerns", [])
    answer = tidied(typed, review, concerns)
    problems = [_invalid(problem) for problem in violations(answer, "verdict")]
    if problems := problems or form_refusals(review, concerns, answer):
        raise BadInput(*problems)
    return answer
