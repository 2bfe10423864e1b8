"""Proves RED again after frozen files changed, and records the amendment."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from enforce.execution.selection import (
    TestSelection,
    get_slice_tree,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import affected_suites, suites_in
from enforce.git.objects import Change
from enforce.rules.green import Baseline
from enforce.rules.lock import Amendment, AmendmentKind, Lock, NamedTest, unproved_tests
from enforce.rules.patterns import covers
from enforce.rules.recorded_failures import record_allowed_failures
from enforce.rules.red import (
    Red,
    RedCommand,
    failing_in,
    is_flaky,
    judge_red,
    lock_entries,
    named_in,
    tests_named_by,
    tests_of,
)
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.rules.result import CommandResult
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.amendments import amendment_notes, record_amendment, retired_notes, retiring
from enforce.slices.freeze import changed_by_run, freeze, note_hidden_support, reveal, run_record
from enforce.slices.locked_parts import is_intact
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.testing.baseline import red_lost, store_baseline, stored_baseline
from enforce.testing.hangs import limit_new_tests, record_hangs
from enforce.testing.named_tests import require_steady
from enforce.testing.own_edit import (
    judge_with_the_code,
)
from enforce.testing.red_summary import red_result


class AmendmentRequest(NamedTuple):
    """What an amendment asks for: the frozen `files` that it changes, and the `targets` that it newly names."""

    kind: AmendmentKind
    files: Sequence[str] = ()
    reason: str | None = None
    targets: Sequence[str] = ()
    allow_failing: bool = False
    repeat: int = 1
    hangs_after: float | None = None
    is_one_step: bool = False


class _Runs(NamedTuple):
    """Today's tests on the code as the slice found it (`then`), and on the code as it is (`now`).

    They are one report if the slice has no code yet.
    """

    then: Report
    now: Report
    suites: set[str]
    old: Baseline | None
    amended: set[str]
    # The edits that somebody made, as opposed to those that git merged.
    own_edits: list[Change]
    # Whether `then` ran in a sandbox.
    is_sandboxed: bool


class _Proof(NamedTuple):
    named: list[str]
    entries: list[NamedTest]
    other_failures: frozenset[str]
    # The named tests that now pass without the slice's code.
    unproved: list[str]
    refusals: list[Refusal]


class RedAgain(NamedTuple):
    result: CommandResult
    # The run on the slice's code, if the named tests pass in it.
    passing: Report | None


def prove_red_again(current: Slice, actor: Actor, suites: TestRunService, request: AmendmentRequest) -> RedAgain:
    """The named tests must fail on the code as the slice found it. This saves the lock."""
    before, is_amending = current.view(), current.lock["phase"] == "amending"
    refuse_any(before.refusals(change for change in before.frozen_changes if not covers(request.files, change.path)))
    runs = _run(current, suites, request)
    proof = _prove(current, before, suites, request, runs)

    note_hidden_support(current, runs.now)
    after = current.view()
    edits = [c for c in after.frozen_changes if covers([*request.files, *map(file_of, request.targets)], c.path)]
    hidden = [change for change in after.frozen_changes if change not in edits and change.old is None]
    refuse_any([*proof.refusals, *after.refusals(hidden), *changed_by_run(before, after)])

    retired = _retired(current.lock, runs, request.kind)
    made = _amendments(before, actor, request, proof, edits, retired)
    current.lock["amendments"] += made
    current.lock["tests"] = proof.entries
    record_hangs(current.lock, suites, runs.then)
    require_steady(current, suites, runs.now, request.repeat)
    _lock_again(current, actor, request, runs, proof, retired)

    # `tdd amend` names its own files in its heading.
    notes = amendment_notes(one for one in made if one["kind"] == "upstream" or not is_amending)
    notes += retired_notes(retired)
    result = red_result(current.lock, runs.then, proof.named, notes, suites.notes(runs.then))
    if runs.now is runs.then or not runs.now.with_status(FAILED).isdisjoint(named_in(proof.entries, runs.now)):
        return RedAgain(result, None)
    return RedAgain(result._replace(next="Run `tdd green`."), runs.now)


def _run(current: Slice, suites: TestRunService, request: AmendmentRequest) -> _Runs:
    view, stored, found = current.view(), stored_baseline(current), suites_in(current.worktree)
    amended = {*request.files, *(change.path for change in [*view.frozen_changes, *view.upstream_changes])}
    # What was typed to settle a conflict in the slice's own tests is an edit like any other.
    own = [*view.frozen_changes, *(c for c in view.upstream_changes if _was_edited_in_merging(view, c.path))]
    to_run = _to_run(view, request.targets, filter(found.is_test_file, sorted(amended)))
    names = affected_suites(found, view, to_run) | (stored.suites if stored else set())
    # A test that hung may have a new name now.
    if seconds := request.hangs_after or max(view.lock.get("hangs_after", {}).values(), default=None):
        limit_new_tests(suites, view, [*request.targets, *filter(found.is_test_file, map(file_of, to_run))], seconds)
    older_tree = get_slice_tree(current, view.older_tree(current.snapshot("red")))
    then = suites.run(older_tree, select_files(to_run, names))
    must_run_code = view.source_changes and (own or request.kind != "upstream")
    now = suites.run(get_slice_tree(current), TestSelection(to_run, names)) if must_run_code else then
    return _Runs(then, now, names, stored.baseline if stored else None, amended, own, not older_tree.is_working_tree)


def _prove(current: Slice, view: SliceView, suites: TestRunService, request: AmendmentRequest, runs: _Runs) -> _Proof:
    then, now, kind = runs.then, runs.now, request.kind
    named = _named(view, then, request.targets, set() if kind == "upstream" else runs.amended, runs.old)
    verdict = _judge(view, request, then, named, runs.old)
    targets = [*request.targets, *(target for test in current.lock["tests"] for target in test.get("targets", []))]
    entries = lock_entries(then, named, targets)
    refusals, unproved = verdict.refusals, list[str]()
    # A test whose snapshot was missing failed as it was locked, so that version has nothing to say.
    if now is not then and kind != "snapshot":
        refusals, unproved = judge_with_the_code(current, suites, kind, runs.own_edits, entries, now, refusals)
        refusals += [] if runs.amended else _passing_now(named_in(entries, now), now)
    return _Proof(named, entries, verdict.other_failures, unproved, refusals)


def _amendments(
    view: SliceView, actor: Actor, request: AmendmentRequest, proof: _Proof, edits: list[Change], retired: set[str]
) -> list[Amendment]:
    made = [record_amendment(view, actor, "upstream", view.upstream_changes)] if view.upstream_changes else []
    if request.kind != "upstream" and (edits or retired or request.reason or proof.entries != view.lock["tests"]):
        own = retiring(record_amendment(view, actor, request.kind, edits, request.reason, request.files), retired)
        made.append(own | {"unproved": proof.unproved} if proof.unproved else own)
    return made


def _lock_again(
    current: Slice, actor: Actor, request: AmendmentRequest, runs: _Runs, proof: _Proof, retired: set[str]
) -> None:
    then, old = runs.then, runs.old
    reveal(current, runs.now.support | then.support, proof.named)
    freeze(current)
    passing = then.with_status(PASSED) | (old.passing - set(proof.named) if old else set())
    if old and not request.allow_failing:
        known, unconfirmed = old.known_failures, old.unconfirmed_failures
    else:
        known = proof.other_failures
        unconfirmed = frozenset(
            test for test in known if runs.is_sandboxed and not (old and old.has_confirmed_failure(test))
        )
    store_baseline(current, Baseline(passing - retired, known, bool(old and old.is_reused), unconfirmed), runs.suites)
    if request.allow_failing:
        record_allowed_failures(current.lock, known)
    if request.kind != "upstream":
        phase_changes.to_frozen(current.lock, run_record(current.view(), actor, then, request.repeat))
    current.keep_snapshot("red", current.view().older_tree(current.snapshot("red")))
    current.keep_snapshot("amended")
    current.save()


def _was_edited_in_merging(view: SliceView, path: str) -> bool:
    return path in view.lock.get("parts", {}) and not is_intact(view, path, view.tree)


def _to_run(view: SliceView, targets: Sequence[str], amended: Iterable[str]) -> list[str]:
    wanted = [*(test["id"] for test in view.lock["tests"]), *targets, *amended]
    present = view.objects.entries(view.tree, map(file_of, wanted)).keys() | view.lock.get("ignored", {}).keys()
    return [target for target in wanted if file_of(target) in present or target in targets]


def _judge(view: SliceView, request: AmendmentRequest, then: Report, named: list[str], old: Baseline | None) -> Red:
    again: RedCommand = "tdd amend" if view.lock["phase"] == "amending" else "tdd red"

    def tolerated(test: str) -> bool:
        is_old_news = old is None or old.knows_failure(test) or is_flaky(view.policy["flaky"], test)
        return is_old_news or request.allow_failing or request.kind != "plain"

    verdict = judge_red(then, named, tolerated, again)
    standing = (refusal for refusal in verdict.refusals if refusal.test not in unproved_tests(view.lock))
    refusals = [_reworded(refusal, request, again, bool(view.source_changes)) for refusal in standing]
    if not named:
        hint = f"Write a failing test and run `{again}`, or go back with `tdd restore`."
        refusals.append(Refusal("no-tests", "none of the slice's tests is left, and no new one fails", hint))
    return verdict._replace(refusals=refusals)


def _named(view: SliceView, then: Report, targets: Sequence[str], amended: set[str], old: Baseline | None) -> list[str]:
    """The slice's tests that are left, those newly named, and whatever newly fails in the amended files."""
    named = []
    for entry in view.lock["tests"]:
        tests = tests_of(entry, then)
        failing = [test for test in tests if then.results[test].status == FAILED]
        # A file that did not load stood for all its tests. Now that it does, its older tests pass.
        named += (failing or tests[:1]) if entry.get("unloaded") else tests
    fresh = failing_in(then, amended, view.policy["flaky"])
    fresh = [test for test in fresh if not (old and old.knows_failure(test))]
    return list(dict.fromkeys([*named, *tests_named_by(then, targets), *fresh]))


def _reworded(refusal: Refusal, request: AmendmentRequest, again: RedCommand, code_existed: bool) -> Refusal:
    if refusal.code != "red-passes" or refusal.test is None:
        return refusal
    if request.kind == "upstream":
        return red_lost(refusal.test)
    where = " even without this slice's code" if code_existed else ""
    back = "tdd restore" if again == "tdd red" or request.is_one_step else "tdd amend --cancel"
    hint = f"Make it fail and run `{again}`. To go back to the locked version, run `{back}`."
    return refusal._replace(message=f"{refusal.test} passes{where}, so it proves nothing", hint=hint)


def _passing_now(named: list[str], now: Report) -> list[Refusal]:
    is_green = now.with_status(PASSED).issuperset(named)
    return [Refusal("red-passes", f"{test} passes now", "Run `tdd green`.", test=test) for test in named if is_green]


def _retired(lock: Lock, runs: _Runs, kind: AmendmentKind) -> set[str]:
    def is_run(test: str, report: Report) -> bool:
        result = report.results.get(test)
        return file_of(test) in report.unloaded or (result is not None and result.status in (PASSED, FAILED))

    gone = {entry["id"] for entry in lock["tests"] if not tests_of(entry, runs.then)}
    for test in runs.old.passing if runs.old else ():
        by_support = kind not in ("plain", "snapshot") and not is_run(test, runs.then)
        if not is_run(test, runs.now) and (file_of(test) in runs.amended or by_support):
            gone.add(test)
    return gone
