"""`tdd red`: proves that the new tests fail for a right reason, and locks them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from enforce.execution.selection import (
    TestSelection,
    get_slice_tree,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import affected_suites, suites_in
from enforce.git.objects import Change
from enforce.rules.green import Baseline, vanished
from enforce.rules.lock import Lock, Outcome, Phase, id_list
from enforce.rules.phases import next_step
from enforce.rules.recorded_failures import record_allowed_failures
from enforce.rules.red import failing_in, is_flaky, judge_red, lock_entries, tests_named_by
from enforce.rules.refusal import Refusal, Refused, refuse_any
from enforce.rules.report import FAILED, PASSED, Report, file_of, function_of
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed
from enforce.runners.table import RUNNERS
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.amendments import retired_notes
from enforce.slices.arguments import test_targets
from enforce.slices.freeze import changed_by_run, freeze, reveal, run_record, set_or_drop
from enforce.slices.inline_tests import with_code
from enforce.slices.opening import (
    new_slice,
    record_uncommitted,
    set_code_apart,
    uncommitted_notes,
    uncovered_refusals,
    uncovered_source,
)
from enforce.slices.outer import ids_of, outer_refusals
from enforce.slices.review_gate import require_review_before_next, unreviewed_notes
from enforce.slices.slice import Slice, current_slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.baselines import read_baseline
from enforce.store.outer_records import save_outer
from enforce.store.stashed import untracked_files
from enforce.testing.baseline import store_baseline
from enforce.testing.hangs import limit_new_tests, record_hangs
from enforce.testing.named_tests import require_steady
from enforce.testing.outer_tests import end_outer_tests, lock_outer
from enforce.testing.plain_amendments import require_plain
from enforce.testing.red_again import AmendmentRequest, prove_red_again
from enforce.testing.red_refusals import (
    IF_CODE_FIRST,
    doctest_refusals,
    nothing_fails,
    nothing_to_prove,
    require_only_tests_since_green,
    source_refusals,
)
from enforce.testing.red_summary import red_result
from enforce.testing.unfrozen_inputs import readers_of


class RedRequest(NamedTuple):
    """The options of `tdd red`."""

    allow_failing: bool = False
    repeat: int = 1
    code_first: bool = False
    outer: bool = False
    hangs_after: float | None = None


def red(
    worktree: Worktree, actor: Actor, suites: TestRunService, typed: Sequence[str] = (), **options: Any
) -> CommandResult:
    request = RedRequest(**options)
    actor.permit("red --code-first" if request.code_first else "red")
    targets, lock = test_targets(worktree, typed), worktree.lock()
    refuse_any(outer_refusals(worktree.objects, worktree.outer, worktree.tree))
    if lock and lock.get("refactor"):
        message = f'"{lock["title"]}" is a refactoring, which adds no behaviour'
        raise Refused(Refusal("refactor-open", message, "Run `tdd close`, then `tdd red` again."))
    is_stashed = any(file_of(t) in untracked_files(stashed) for stashed in worktree.slices.stashed for t in targets)
    phases: list[Phase] = ["open", "green"] if request.outer else ["open", "red", "green"]
    current = (
        current_slice(worktree, "red --outer" if request.outer else "red", *phases) if lock or is_stashed else None
    )
    if current and current.lock["phase"] == "red":
        files = [change.path for change in current.view().frozen_changes]
        require_plain(current, files, [file_of(target) for target in targets])
        again = AmendmentRequest(
            "plain", files, None, targets, request.allow_failing, request.repeat, request.hangs_after
        )
        return prove_red_again(current, actor, suites, again).result
    earlier = current if current and current.lock["phase"] == "green" else None
    if earlier:
        require_only_tests_since_green(earlier, request.code_first)
        require_review_before_next(earlier)
    if current is None or earlier or request.outer:
        record_uncommitted(current := new_slice(worktree))
    code = set_code_apart(current, earlier) if request.code_first else []
    return _prove(current, actor, suites, targets, request, earlier, code)


def _prove(
    current: Slice,
    actor: Actor,
    suites: TestRunService,
    targets: list[str],
    request: RedRequest,
    earlier: Slice | None,
    code: list[Change],
) -> CommandResult:
    """`earlier` is the green slice that this one follows, which closes only if this RED stands.

    `code` is the slice's own source, where that was written first.
    """
    lock, flaky = current.lock, current.worktree.policy["flaky"]
    report, named, names = _run(current, suites, targets, request, is_following=earlier is not None)
    lock["tests"] = lock_entries(report, named, targets)
    record_hangs(lock, suites, report)
    require_steady(current, suites, report, request.repeat, current.view().older_tree() if code else None)
    if not lock["title"]:
        _give_title(current, (targets or named)[0], code or ([] if earlier else uncovered_source(current)))
    if request.outer:
        return _keep_as_outer(current, actor, suites, report, named, earlier)
    freeze(current, earlier.lock if earlier else current.worktree.uncommitted_receipt())
    known = frozenset(test for test in report.with_status(FAILED).difference(named) if not is_flaky(flaky, test))
    unconfirmed = known if code else frozenset()
    store_baseline(current, Baseline(report.with_status(PASSED), known, bool(report.reused), unconfirmed), names)
    record_allowed_failures(lock, known)
    phase_changes.to_frozen(lock, run_record(current.view(), actor, report, request.repeat))
    notes = _close_earlier(earlier, actor, lock, report) if earlier else uncommitted_notes(lock)
    current.keep_snapshot("red", current.view().older_tree() if code else None)
    current.save()
    notes += (
        [f"the code came first, so this ran without your changes to {listed(c.path for c in code)}"] if code else []
    )
    result = red_result(lock, report, named, notes, suites.notes(report))
    fields = {**result.fields, "closed": earlier.lock["id"] if earlier else None}
    return result._replace(fields=fields, next="Run `tdd green`." if code else result.next)


def _run(
    current: Slice, suites: TestRunService, targets: list[str], request: RedRequest, is_following: bool
) -> tuple[Report, list[str], set[str]]:
    """Gives a report that is a RED, its named tests, and the suites that ran."""
    view, flaky = current.view(), current.worktree.policy["flaky"]
    changed = [c.path for c in view.changes.values() if c.new and c.new != c.old and view.kinds.of(c.path) != "free"]
    if not targets and not changed:
        raise Refused(nothing_to_prove(current.worktree))
    found, tests = suites_in(current.worktree), [path for path in changed if _has_test_change(view, path)]
    # Changed test files are handed over as targets, so that a new one outside the suite's usual paths runs too.
    to_run, names = targets or list(filter(found.is_test_file, tests)), affected_suites(found, view, targets)
    if request.hangs_after:
        limit_new_tests(suites, view, to_run, request.hangs_after)
    if "code_first" in view.lock:
        report = suites.run(get_slice_tree(current, view.older_tree()), select_files(to_run, names))
    else:
        report = suites.run(get_slice_tree(current), TestSelection(to_run, names, extent="changed"))
    loaded = {*tests, *report.support.intersection(changed)}
    named = tests_named_by(report, targets) if targets else failing_in(report, loaded, flaky)
    # A new scenario or a new expected output fails in the test file that reads it, which need not have changed.
    named = named or failing_in(report, readers_of(view, tests, set(map(file_of, report.with_status(FAILED)))), flaky)
    for target in (target for target in targets if file_of(target) in report.unloaded):
        RUNNERS[found.require_owner(file_of(target)).runner].require_written(Path(current.worktree.root), target)
    doctests = {file for file in report.unnameable if view.kinds.of(file) == "source"}
    reveal(current, report.support, set(map(file_of, named)) - doctests)
    after = current.view()
    verdict = judge_red(report, named, lambda test: request.allow_failing or request.outer or is_flaky(flaky, test))
    refusals = [*source_refusals(after), *([] if is_following or request.code_first else uncovered_refusals(current))]
    refusals += [*changed_by_run(view, after), *doctest_refusals(after, named), *verdict.refusals]
    refusals += [] if named else [nothing_fails(current, found, tests, report)]
    if after.lock.get("uncommitted") and not request.code_first and not request.outer:
        refusals = [r._replace(hint=f"{r.hint} {IF_CODE_FIRST}") if r.code == "red-passes" else r for r in refusals]
    refuse_any(refusals)
    return report, named, names


def _has_test_change(view: SliceView, path: str) -> bool:
    return view.kinds.holds_tests(path) and view.comparer.changes_tests(view.changes[path])


def _keep_as_outer(
    current: Slice, actor: Actor, suites: TestRunService, report: Report, named: list[str], earlier: Slice | None
) -> CommandResult:
    """The draft becomes the record of an outer test, which is no slice of this worktree's."""
    worktree, outer, view = current.worktree, current.lock, current.view()
    if locked := [test for test in named if is_flaky(ids_of(worktree.outer), test)]:
        raise Refused(Refusal("slice-open", f"{locked[0]} is an outer test already", next_step(None), test=locked[0]))
    worktree.slices.owned.pop(outer["id"], None)
    outer["outer"] = True
    tests = (path for path, change in view.changes.items() if change.new and view.kinds.of(path) == "test")
    lock_outer(outer, view, [path for path in tests if not suites_in(worktree).is_test_file(path)])
    phase_changes.to_frozen(outer, run_record(view, actor, report))
    set_or_drop(outer, uncommitted=None, before=None)
    notes = _close_earlier(earlier, actor, outer, report) if earlier else []
    save_outer(worktree.local, outer)
    worktree.refresh("outer", "policy")
    result = red_result(outer, report, named, notes, suites.notes(report))
    following = "Write the first slice's failing test, then run `tdd red`."
    return result._replace(fields={**result.fields, "closed": earlier.lock["id"] if earlier else None}, next=following)


def _give_title(current: Slice, target: str, uncovered: list[Change]) -> None:
    """Names a slice that `red` opened after its first test."""
    worktree, (file, _, name) = current.worktree, function_of(target).partition("::")
    words = re.sub(r"^test_?|[._]test$", "", name.rpartition("::")[2] or Path(file).stem, flags=re.IGNORECASE)
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", words).lower() if file.endswith(".go") else words
    named = new_slice(worktree, words.replace("_", " ").strip() or target).lock
    current.lock["id"], current.lock["title"] = named["id"], named["title"]
    # Nobody saw this turn begin, so code that no earlier slice accounts for counts as written in it.
    older = {change.path: change.old for change in uncovered}
    current.keep_snapshot("open", with_code(worktree.objects, current.view().kinds, worktree.tree, older))


def _close_earlier(earlier: Slice, actor: Actor, lock: Lock, report: Report) -> list[str]:
    stored = read_baseline(earlier.worktree.local, earlier.lock)
    before = {test["id"] for test in earlier.lock["tests"] if "::" in test["id"] and "cases" not in test}
    changed = set(lock.get("changed_tests", [])) - report.unloaded
    lost = vanished(frozenset(before.union(stored["passing"] if stored else [])), report)
    gone = {test for test in lost if file_of(test) in changed}
    set_or_drop(lock, retired=gone and id_list(gone))
    green = earlier.snapshot("green")
    notes = [*unreviewed_notes(earlier, green["tree"] if green else None), *end_outer_tests(earlier, actor)]
    phase_changes.end(earlier.lock, actor.stamped(Outcome, result="green"))
    earlier.save()
    return [f'closed "{earlier.lock["title"]}" on its GREEN', *notes, *retired_notes(gone)]
