"""`tdd close`: turns the lock into a receipt."""

from enforce.execution.selection import TestSelection, get_slice_tree
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import affected_suites, suites_in
from enforce.rules.codes import Code
from enforce.rules.environment_failures import check_some_test_passes
from enforce.rules.green import failure_refusals
from enforce.rules.lock import Ending, Outcome, receipt_path
from enforce.rules.phases import WORKING
from enforce.rules.refusal import Refusal, Refused, refuse_any, require_verdict
from enforce.rules.result import CommandResult
from enforce.rules.review import PROVE_AND_REQUEST
from enforce.rules.tally import overruled, standing
from enforce.rules.wording import listed
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.freeze import freeze, reveal, run_record
from enforce.slices.outer import outer_refusals
from enforce.slices.review_gate import demand_on, unmet_review, unreviewed_notes
from enforce.slices.slice import Slice, current_slice
from enforce.slices.worktree import Worktree
from enforce.testing.checks import check_slice
from enforce.testing.outer_tests import end_outer_tests
from enforce.testing.prove_green import prove_green


def close(worktree: Worktree, actor: Actor, suites: TestRunService, will_commit: bool = False) -> CommandResult:
    actor.permit("close")
    current = current_slice(worktree, "close", "open", *WORKING)
    lock, path = current.lock, receipt_path(current.lock["id"])
    refuse_any(outer_refusals(worktree.objects, worktree.outer, worktree.tree))
    ending: Ending = "tests-only" if lock["phase"] == "open" else "green"
    notes = (_prove_tests_only if ending == "tests-only" else _require_green)(current, actor, suites)
    notes += unreviewed_notes(current) if ending == "green" else []
    if lock.get("reviews") and (review := standing(lock).result) != "passed":
        notes.append(f"its review, which was not required, did not pass: it is recorded as {review}")
    if lock.get("reviews") and (names := overruled(lock)):
        notes.append(f"on record: {listed(names)} objected to this same tree in an earlier round")
    notes += end_outer_tests(current, actor)
    current.keep_snapshot("end")
    phase_changes.end(lock, actor.stamped(Outcome, result=ending))
    current.save()
    notes += [] if will_commit else [f"receipt: {path}"]
    following = "Commit the work with its receipt: `git add -A && git commit`."
    fields = {"id": lock["id"], "outcome": ending, "receipt": path}
    return CommandResult(f"CLOSED: {lock['title']}", notes, fields, following)


def _require_green(current: Slice, actor: Actor, suites: TestRunService) -> list[str]:
    lock = current.lock
    if current.is_proved():
        refuse_any(unmet_review(current))
        return ["the last GREEN still stands, so the tests did not run again"]
    if demand_on(current).is_required or current.worktree.pair:
        message = f'"{lock["title"]}" needs a review of the tree as it is now, which has no GREEN yet'
        code: Code = "review-lapsed" if lock.get("reviews") else "review-required"
        raise Refused(Refusal(code, message, PROVE_AND_REQUEST))
    result = prove_green(current, actor, suites)
    return [result.message, *result.notes]


def _prove_tests_only(current: Slice, actor: Actor, suites: TestRunService) -> list[str]:
    """A slice with no RED may only pin what the code already does."""
    view, report = current.view(), None
    if any(view.comparer.kind_of(c) in ("test", "source") and view.comparer.is_real(c) for c in view.changes.values()):
        report = suites.run(
            get_slice_tree(current), TestSelection(suite_names=affected_suites(suites_in(current.worktree), view))
        )
        reveal(current, report.support)
    hint = "Run `tdd restore --source`, which sets the code aside and says how to get it back. Then go on."
    source = [change.path for change in current.view().source_changes]
    refusals = [Refusal("source-before-red", f"{p} is source, and changed with no RED", hint, path=p) for p in source]
    if report:
        mend = "Make it pass, or run `tdd red` to make it this slice's RED."
        refusals += failure_refusals(report, view.policy["flaky"], "a slice with no RED closes on a green suite", mend)
    refuse_any([*refusals, *(report.failed_builds if report else ())])
    require_verdict(check_some_test_passes(report, "here") if report and report.results else [])
    refusals, notes = check_slice(current, suites, "tdd close") if report else ([], [])
    refuse_any(refusals)
    freeze(current)
    if report:
        current.lock["green"] = run_record(current.view(), actor, report)
    return [*notes, *suites.notes(report)] if report else []
