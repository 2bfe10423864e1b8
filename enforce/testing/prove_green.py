"""Proves that the locked tests pass, and that nothing else broke."""

import os
from functools import partial
from typing import NamedTuple

from enforce.execution.selection import (
    Extent,
    TestSelection,
    TestTree,
    get_slice_tree,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import affected_suites, suites_in
from enforce.git.objects import Change, blob_of
from enforce.rules.green import named_refusals, skipped_subtests
from enforce.rules.lock import named_files
from enforce.rules.phases import next_step, source_refusal
from enforce.rules.probe.findings import codes_to_probe
from enforce.rules.recorded_failures import record_excused_failures
from enforce.rules.red import is_flaky, named_in
from enforce.rules.refusal import Refusal, refuse_any, require_verdict
from enforce.rules.report import FAILED, PASSED, Report
from enforce.rules.result import CommandResult
from enforce.rules.syntax.languages import is_code
from enforce.rules.wording import counted, listed
from enforce.runners.table import RUNNERS
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.amendments import record_amendment
from enforce.slices.freeze import changed_by_run, freeze, note_hidden_support, run_record, set_or_drop
from enforce.slices.outer import outer_refusals, outer_tests_in
from enforce.slices.slice import Slice
from enforce.slices.test_output import could_be_test_output, present_test_output
from enforce.slices.view import SliceView, outside_records
from enforce.store.findings import keep_findings
from enforce.testing.baseline import baseline_for
from enforce.testing.checks import check_slice
from enforce.testing.edits_before_red import require_sound_edits
from enforce.testing.named_tests import require_steady, run_named_tests
from enforce.testing.other_tests import judge_other_tests
from enforce.testing.outer_tests import note_outer_results, outer_regressions
from enforce.testing.probe.probe import Probed, probe, source_of_slice
from enforce.testing.red_again import AmendmentRequest, prove_red_again
from enforce.testing.unfrozen_inputs import changed_embedded_tests, changed_inputs

_RUN_ALL = "If it needs other tests to run before it, use `tdd green --all`."


class GreenRequest(NamedTuple):
    """The options of `tdd green`."""

    repeat: int | None = None
    probes: bool = False
    # With None, the config decides.
    extent: Extent | None = None
    named_first: bool = False


def prove_green(
    current: Slice,
    actor: Actor,
    suites: TestRunService,
    request: GreenRequest | None = None,
    report: Report | None = None,
) -> CommandResult:
    """Makes the draft green if the rules agree, for the caller to save. `report` is a run of the tree as it is."""
    lock, notes, request = current.lock, prepare_green(current, actor, suites), request or GreenRequest()
    before = current.view()
    if request.named_first and report is None:
        _require_named_tests(current, suites, before)
    targets, found = (
        [test["id"] for tested in [lock, *current.worktree.outer] for test in tested["tests"]],
        suites_in(current.worktree),
    )
    stored = baseline_for(current, suites, affected_suites(found, before, targets), notes)
    names = stored.suites
    if others := [suite.name for suite in found.all() if suite.name not in names]:
        notes.append(f"not run, as the slice changed nothing there: {listed(others, 3)}")

    selection = TestSelection(targets, names, extent=request.extent or before.policy["green"])
    if report is None or not names <= {run.suite for run in report.runs}:
        report = suites.run(get_slice_tree(current), selection)
    note_hidden_support(current, report)
    named_failures = named_refusals(lock["tests"], report, partial(_was_skipped_before, suites, before))
    report, broken, inconclusive = judge_other_tests(
        current, suites, stored, selection, report, notes, command="tdd green", may_retry=not named_failures
    )
    after = current.view()  # Tests can write files, so look again.
    refusals = [
        *_file_refusals(before, after),
        *named_failures,
        *(_with_the_whole_run(r) if report.reused else r for r in broken),
        *outer_regressions(current, report),
    ]
    refuse_any(refusals or _unchanged_refusals(current, after) or _build_refusals(current, report))
    require_verdict(inconclusive)
    notes += require_sound_edits(current, suites, report)
    notes += _unfrozen_notes(current, after, report)
    refusals, checked = check_slice(current, suites, "tdd green")
    if after.policy["checks"]:
        after = current.view()
        refuse_any(refusals or _file_refusals(before, after))
    probed = _probed(suites, after, request.probes)
    notes += [*checked, *probed.notes]
    # A GREEN that is run again is held to the standard of the one that it replaces.
    repeat = request.repeat or (lock["green"].get("repeat", 1) if "green" in lock else 1)
    require_steady(current, suites, report, repeat)

    # If code was saved during the run, the proof is for the tree that the run began with.
    during = after.objects.diff(before.tree, after.tree)
    proved = before if any(map(after.comparer.changes_code, during)) else after
    phase_changes.to_green(lock, run_record(proved, actor, report, repeat))
    excused = [test for test in report.with_status(FAILED) if not is_flaky(before.policy["flaky"], test)]
    record_excused_failures(lock, excused, stored.baseline.known_failures)
    lock["green"]["ran"] = "affected" if report.reused else "all"
    set_or_drop(lock, leftovers=present_test_output(after))
    notes += note_outer_results(current, report)
    current.keep_snapshot("green", proved.tree)
    if output := sorted({*present_test_output(after)} - {*present_test_output(before)}):
        notes.append(f"taken for test output, since it was written while the tests ran: {listed(output, 10)}")
    keep_findings(current.worktree.local, lock["green"]["tree"], probed.findings)
    result = _summary(current, report, notes, suites.notes(report))
    findings = [finding.as_json() for finding in probed.findings if not finding.reason]
    return result._replace(fields={**result.fields, "findings": findings, "not_probed": list(probed.left_out)})


def _require_named_tests(current: Slice, suites: TestRunService, before: SliceView) -> None:
    """Most GREENs that fail do so on these, and need not wait for the suite."""
    lock, found = current.lock, suites_in(current.worktree)
    owners = [found.require_owner(file) for file in named_files(lock)]
    if not lock["tests"] or not all(RUNNERS[suite.runner].installed for suite in owners):
        return
    report = run_named_tests(current, suites)
    if failing := [r for r in named_refusals(lock["tests"], report, lambda test: True) if r.code == "named-fails"]:
        note_hidden_support(current, report)
        refuse_any([*_file_refusals(before, current.view()), *map(_with_the_whole_run, failing)])


def _with_the_whole_run(refusal: Refusal) -> Refusal:
    return refusal._replace(hint=f"{refusal.hint} {_RUN_ALL}")


def _probed(suites: TestRunService, view: SliceView, runs: bool) -> Probed:
    codes = codes_to_probe(view.policy["fail_on"], runs)
    probed = probe(suites, view.kinds, source_of_slice(view), codes)
    refuse_any(probed.refusals(view.policy["fail_on"]))
    return probed


def prepare_green(current: Slice, actor: Actor, suites: TestRunService) -> list[str]:
    """Refuses what needs no run, and locks the slice's files again as a rebase or a merge left them."""
    view = current.view()
    refuse_any(outer_refusals(view.objects, current.worktree.outer, view.tree))
    # A new data file may be one that the tests write themselves. The run will show.
    doubtful = [c for c in view.changes.values() if c.old is None and could_be_test_output(view.kinds, c.path)]
    is_certain = any(change not in doubtful for change in view.violations)
    source = [change for change in view.source_changes if change not in doubtful]
    refuse_any([*view.refusals(view.violations if is_certain else []), *_scope_refusals(view, source)])
    paths = [change.path for change in view.upstream_changes]
    if view.violations or not paths:
        return []
    if set(paths) & set(named_files(view.lock)):
        prove_red_again(current, actor, suites, AmendmentRequest("upstream"))
        return [f"upstream changed {listed(paths)}, so RED was proved again"]
    current.lock["amendments"].append(record_amendment(view, actor, "upstream", view.upstream_changes))
    freeze(current)
    current.save()
    return [f"upstream changed {listed(paths)}, which is recorded"]


def _file_refusals(before: SliceView, after: SliceView) -> list[Refusal]:
    by_run = [r._replace(hint=f"Run `tdd restore`. {r.hint}") for r in changed_by_run(before, after)]
    tampered = [change for change in after.violations if change.path not in {refusal.path for refusal in by_run}]
    return [*by_run, *after.refusals(tampered), *_scope_refusals(after, after.source_changes)]


def _build_refusals(current: Slice, report: Report) -> list[Refusal]:
    """An outer test may keep a build failing until its last slice."""
    outer = [os.path.basename(path) for record in current.worktree.outer for path in named_files(record)]
    return [refusal for refusal in dict.fromkeys(report.failed_builds) if not any(n in refusal.detail for n in outer)]


def _unfrozen_notes(current: Slice, view: SliceView, report: Report) -> list[str]:
    own = [change for change in view.changes.values() if change.old != change.new]
    is_any = any(not is_code(change.path) or change.path in report.suppliers for change in own)
    since_red = view.changed_since(red) if is_any and (red := current.snapshot("red")) else own
    inputs = changed_inputs(view.objects, view.kinds, since_red, view.tree, named_files(view.lock), report)
    return [
        f"{one.message} [{one.kind}]"
        for one in (*inputs, *changed_embedded_tests(view.objects, view.kinds, own, report))
    ]


def _scope_refusals(view: SliceView, source: list[Change]) -> list[Refusal]:
    return list(filter(None, (source_refusal(view.policy, view.lock, change.path) for change in source)))


def _was_skipped_before(suites: TestRunService, view: SliceView, test: str) -> bool:
    return suites.run(TestTree(view.base.tree, view.kinds), select_files(named_files(view.lock))).leaves_out(test)


def _unchanged_refusals(current: Slice, view: SliceView) -> list[Refusal]:
    # Another order of imports can be the whole fix, as for a circular import.
    plain = view.comparer.plain_shape
    is_edited = (plain(path, blob_of(old)) != plain(path, blob_of(new)) for path, old, new in view.source_edits)
    if view.lock.get("refactor") or view.source_changes or any(is_edited):
        return []
    since = view.changed_since(red) if (red := current.snapshot("red")) else outside_records(view.changes.values())
    if any(view.comparer.kind_of(change) == "free" and not view.kinds.is_test_output(change.path) for change in since):
        return []
    hint = "Write the code. If the test passes by chance or by its environment, correct it and run `tdd amend`."
    return [Refusal("nothing-changed", "the tests pass, but nothing has changed since RED", hint)]


def _summary(current: Slice, report: Report, notes: list[str], last_notes: list[str]) -> CommandResult:
    lock, outer, passed = current.lock, current.worktree.outer, report.with_status(PASSED)
    named = [test for test in named_in(lock["tests"], report) if test in passed]
    others = len(passed) - len(named)
    if not named:
        message = f"GREEN: {counted(len(passed), 'test')} still {'passes' if len(passed) == 1 else 'pass'}"
    else:
        subject = f"{named[0]} passes" if len(named) == 1 else f"{len(named)} named tests pass"
        message = f"GREEN: {subject}" + (f", with {counted(others, 'other')}" if others else "")
    failing = sorted(report.with_status(FAILED).difference(*(outer_tests_in(one, report) for one in outer)))
    notes += [f"still failing, as known or flaky: {listed(failing)}"] if failing else []
    notes += [f"skipped inside a named test: {listed(off)}"] if (off := skipped_subtests(lock["tests"], report)) else []
    fields = {"id": lock["id"], "tests": named, "passed": len(passed), "failing": failing, "ran": lock["green"]["ran"]}
    fields |= {"not_run": sorted(report.left_out)} if report.left_out else {}
    if outer:
        fields["outer"] = [{"id": one["id"], "passes": one["id"] in lock.get("finishes", [])} for one in outer]
    return CommandResult(message, notes + last_notes, fields, next_step(lock))
