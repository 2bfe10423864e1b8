"""`tdd green`: proves that the locked tests pass, and that nothing else broke."""

from collections.abc import Sequence

from enforce.execution.service import TestRunService
from enforce.rules.lock import Lock
from enforce.rules.phases import WORKING, require_phase
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.snapshots import WRITE_SNAPSHOTS
from enforce.rules.wording import listed, quoted
from enforce.slices.actor import Actor
from enforce.slices.amendments import end_with_reason_alone
from enforce.slices.concerns import add_concerns
from enforce.slices.review_gate import unmet_review
from enforce.slices.slice import current_slice
from enforce.slices.worktree import Worktree
from enforce.testing.prove_green import GreenRequest, prove_green
from enforce.testing.write_snapshots import green_with_snapshots

_DISPUTE = 'If a test is wrong, do not fit the code to it: run `tdd dispute TEST --reason "..."`.'
_PLAIN = GreenRequest(repeat=1)


def green(
    worktree: Worktree,
    actor: Actor,
    suites: TestRunService,
    request: GreenRequest = _PLAIN,
    concerns: Sequence[str] = (),
    write_snapshots: bool = False,
) -> CommandResult:
    actor.permit(WRITE_SNAPSHOTS if write_snapshots else "green")
    if worktree.lock() is None and not worktree.slices.stashed and (inert := worktree.slices.lock_ids()):
        message = f"no slice is open in this worktree, and {listed(inert)} came from another"
        raise Refused(Refusal("no-slice", message, f"To work on that, run `tdd resume {quoted(inert[0])}`."))
    current = current_slice(worktree, "green", *WORKING, "amending")
    end_with_reason_alone(current, actor)
    require_phase(current.lock, "green", *WORKING)
    add_concerns(current.lock, actor, concerns)
    try:
        if write_snapshots:
            result = green_with_snapshots(current, actor, suites, request)
        else:
            result = prove_green(current, actor, suites, request)
    except Refused as refused:
        raise Refused(*_with_the_honest_way_out(current.lock, refused.refusals)) from refused
    current.save()
    if refusals := unmet_review(current):
        result = result._replace(next=refusals[0].hint)
    return result


def _with_the_honest_way_out(lock: Lock, refusals: Sequence[Refusal]) -> list[Refusal]:
    """An agent that knows it may object to a test is far less likely to cheat on it."""
    if not lock["tests"] or any("tdd dispute" in refusal.hint for refusal in refusals):
        return list(refusals)
    last = refusals[-1].hint
    return [r._replace(hint=f"{last} {_DISPUTE}") if r.hint == last else r for r in refusals]
