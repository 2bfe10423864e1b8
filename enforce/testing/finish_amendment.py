"""Ends an amendment: proves the slice again as far as it had come, and says what is on record."""

from contextlib import suppress

from enforce.execution.selection import (
    TestSelection,
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import affected_suites, suites_in
from enforce.rules.phases import next_step
from enforce.rules.refusal import Refused, refuse_any, require_verdict
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.rules.result import CommandResult
from enforce.rules.roles import command_refusal
from enforce.rules.wording import listed
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.amendments import record_amendment, retired_notes, retiring
from enforce.slices.freeze import changed_by_run, freeze, reveal, run_record
from enforce.slices.slice import Slice
from enforce.testing.baseline import Stored, baseline_for, store_baseline
from enforce.testing.other_tests import judge_other_tests
from enforce.testing.own_edit import was_green
from enforce.testing.prove_green import prove_green
from enforce.testing.red_again import AmendmentRequest, prove_red_again


def finish_amendment(current: Slice, actor: Actor, suites: TestRunService, is_one_step: bool = False) -> CommandResult:
    lock, pause = current.lock, current.lock["pause"]
    if pause["phase"] == "disputed":
        lock["disputes"][-1].update({"settled": "corrected", "answer": pause["reason"], "settled_by": actor.name})
    request = AmendmentRequest(pause["kind"], pause["files"], pause.get("reason"), is_one_step=is_one_step)
    heading = f"AMENDED: {listed(request.files)}"
    if lock.get("refactor"):
        notes = _finish_refactoring(current, actor, suites, request)
        return CommandResult(heading, notes, {"id": lock["id"]}, next_step(lock))
    keeps_green = was_green(lock) and (is_one_step or request.kind == "plain")
    red, passing = prove_red_again(current, actor, suites, request)
    if keeps_green and passing and (green := _green_again(current, actor, suites, passing)):
        notes = ["the amended tests still fail without the slice's code", green.message, *green.notes]
        return CommandResult(heading, notes, red.fields, green.next)
    proof = red.message + (" without the slice's code" if current.view().source_changes else "")
    return red._replace(message=heading, notes=[proof, *red.notes])


def _green_again(current: Slice, actor: Actor, suites: TestRunService, report: Report) -> CommandResult | None:
    """One who may not prove GREEN hands back a RED. So does a run that is no GREEN, and `tdd green` then says why."""
    if not command_refusal(current.worktree.policy, actor.caller, "green"):
        with suppress(Refused):
            result = prove_green(current, actor, suites, report=report)
            current.save()
            return result
    return None


def _finish_refactoring(current: Slice, actor: Actor, suites: TestRunService, request: AmendmentRequest) -> list[str]:
    lock, view, notes = current.lock, current.view(), list[str]()
    refuse_any(view.refusals(view.violations))
    old, names = baseline_for(current, suites, affected_suites(suites_in(current.worktree), view), notes)
    selection = TestSelection(suite_names=names)
    report = suites.run(get_slice_tree(current), selection)
    running = report.with_status(PASSED) | report.with_status(FAILED)
    retired = {test for test in old.passing - running if file_of(test) not in report.unloaded}
    kept = Stored(old._replace(passing=old.passing - retired), names)
    report, refusals, inconclusive = judge_other_tests(
        current, suites, kept, selection, report, notes, command="tdd amend"
    )
    back = "tdd restore" if request.is_one_step else "tdd amend --cancel"
    hint = f"In a refactoring the amended tests must pass. Mend it and run this again, or run `{back}`."
    refuse_any([*(refusal._replace(hint=hint) for refusal in refusals), *changed_by_run(view, current.view())])
    require_verdict(inconclusive)
    edits = [*view.frozen_changes, *view.upstream_changes]
    amendment = record_amendment(view, actor, request.kind, edits, request.reason, request.files)
    lock["amendments"].append(retiring(amendment, retired))
    reveal(current, report.support)
    freeze(current)
    store_baseline(current, old._replace(passing=report.with_status(PASSED)), names)
    phase_changes.to_frozen(lock, run_record(current.view(), actor, report))
    current.keep_snapshot("amended")
    current.save()
    return [*notes, "the amended tests pass", *retired_notes(retired), *suites.notes(report)]
