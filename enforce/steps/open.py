"""`tdd open`: starts a slice, or a refactoring."""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.execution.selection import (
    TestSelection,
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import suites_in
from enforce.rules.green import Baseline, failure_refusals
from enforce.rules.patterns import typed_pattern
from enforce.rules.phases import next_step
from enforce.rules.recorded_failures import record_allowed_failures
from enforce.rules.refusal import BadInput, Refusal, Refused, refuse_any
from enforce.rules.report import FAILED, PASSED, file_of
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted, listed
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.arguments import existing_path
from enforce.slices.freeze import changed_by_run, freeze, reveal, run_record, set_or_drop
from enforce.slices.opening import new_slice, record_uncommitted, uncommitted_notes, uncovered_refusals
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.testing.baseline import store_baseline


class Opening(NamedTuple):
    """What `tdd open` was given."""

    title: str = ""
    specs: Sequence[str] = ()
    locked: Sequence[str] = ()
    scope: Sequence[str] = ()
    refactor: bool = False
    allow_failing: bool = False


def open_slice(
    worktree: Worktree, actor: Actor, suites: TestRunService, opening: Opening, **ties: object
) -> CommandResult:
    """`ties` are further fields for the lock, such as its board item."""
    actor.permit("open")
    if not opening.title.strip():
        raise BadInput(Refusal("usage", "the title is empty", 'Say what the slice is for: `tdd open "TITLE"`.'))
    if opening.allow_failing and not opening.refactor:
        hint = "Give it to `tdd red` instead."
        raise BadInput(Refusal("usage", "`tdd open` takes --allow-failing only with --refactor", hint))
    specs = [existing_path(worktree, path, "spec") for path in opening.specs]
    locked = [existing_path(worktree, path, "locked path") for path in opening.locked]
    scope = list(map(typed_pattern, opening.scope))
    if other := worktree.lock():
        message = f'"{other["title"]}" is still open, in phase {other["phase"]}'
        raise Refused(Refusal("slice-open", message, next_step(other)))
    current = new_slice(worktree, opening.title.strip())
    lock, only = current.lock, list(worktree.objects.entries(worktree.tree, locked)) if opening.refactor else []
    set_or_drop(lock, spec=specs if opening.refactor else specs + locked, only=only, scope=scope, **ties)
    record_uncommitted(current)
    refuse_any(uncovered_refusals(current))
    current.keep_snapshot("open")
    if opening.refactor:
        return _begin_refactoring(current, actor, suites, opening.allow_failing)
    current.save()
    return CommandResult(f"OPEN: {lock['title']}", uncommitted_notes(lock), {"id": lock["id"]}, next_step(lock))


def _begin_refactoring(current: Slice, actor: Actor, suites: TestRunService, allow_failing: bool) -> CommandResult:
    lock, found, only = current.lock, suites_in(current.worktree), current.lock.get("only", [])
    lock["refactor"] = True
    before, names = current.view(), {suite.name for suite in (found.affected_by([], only) if only else found.all())}
    report = suites.run(get_slice_tree(current), TestSelection(suite_names=names))
    reveal(current, report.support)
    refusals = changed_by_run(before, current.view())
    if not allow_failing:
        hint = "Mend it first, or record it as a known failure with `--allow-failing`."
        refusals += failure_refusals(report, before.policy["flaky"], "a refactoring starts from a green suite", hint)
    contract = [test for test in report.with_status(PASSED) if not only or file_of(test) in only]
    if not contract and not refusals:
        hint = 'Pin the behaviour first: `tdd open "TITLE"`, write tests that pass, `tdd close`.'
        refusals.append(Refusal("no-tests", "no test passes, so nothing would show that the refactoring is safe", hint))
    refuse_any(refusals)
    freeze(current)
    known = report.with_status(FAILED) if allow_failing else frozenset()
    store_baseline(current, Baseline(report.with_status(PASSED), known), names)
    record_allowed_failures(lock, known)
    phase_changes.to_frozen(lock, run_record(current.view(), actor, report))
    current.keep_snapshot("red")
    current.save()
    notes = [f"the contract: {counted(len(contract), 'passing test')}", *uncommitted_notes(lock)]
    notes += [f"known failures: {listed(sorted(known))}"] if known else []
    fields = {"id": lock["id"], "passed": len(contract), "known_failures": sorted(known)}
    return CommandResult(f"REFACTOR: {lock['title']}", notes + suites.notes(report), fields, next_step(lock))
