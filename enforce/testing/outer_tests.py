"""An outer test spans several slices. This locks it, amends it, and ends it with the first slice that passes it."""

from collections.abc import Sequence

from enforce.execution.selection import (
    TestSelection,
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.git.objects import FILE_MODE, Change, Entry
from enforce.rules.green import named_refusals
from enforce.rules.lock import AmendmentKind, Lock, Outcome, Parts, named_files
from enforce.rules.phases import next_step
from enforce.rules.red import is_flaky, judge_red, lock_entries
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.rules.result import CommandResult
from enforce.rules.roles import role_refusal
from enforce.rules.wording import listed
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.amendments import record_amendment
from enforce.slices.freeze import set_or_drop
from enforce.slices.locked_parts import get_locked_parts, outline_at
from enforce.slices.opening import new_slice
from enforce.slices.outer import edited_outer_files, give_up, outer_tests_in, own_results
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.outer_records import save_outer


def lock_outer(outer: Lock, view: SliceView, support: Sequence[str]) -> None:
    """Locks its tests with all that they use in their files, and what is new in the `support` files."""
    objects, files = view.objects, named_files(outer)
    outer["hashes"] = {path: entry.id for path, entry in objects.entries(view.tree, [*files, *support]).items()}
    parts = {path: _parts_of(outer, view, path) for path in outer["hashes"]}
    shapes = {path: view.comparer.shape(path, blob) for path, blob in outer["hashes"].items()}
    set_or_drop(outer, shapes=shapes, parts={path: locked for path, locked in parts.items() if locked})


def _parts_of(outer: Lock, view: SliceView, path: str) -> Parts:
    old, new = (outline_at(view.objects, tree, path) for tree in (view.base.tree, view.tree))
    written = {key for key, part in new.parts.items() if part.shape != old.shape_at(key)}
    locked = get_locked_parts(view.objects, outer, path, view.tree) or {}
    keys = written | (locked.keys() & new.parts)
    if ids := [t for entry in outer["tests"] for t in entry.get("targets", [entry["id"]]) if file_of(t) == path]:
        # A whole file stands for the tests that were just written in it.
        tests = (keys & new.tests.keys() or set(new.tests)) if path in ids else set()
        tests |= {key for key in new.tests if is_flaky([t for t in ids if t != path], path + key)}
        tests |= set(filter(None, map(new.key_of, ids)))
        keys = {used for test in tests for used in new.reach(test)}
    return {} if new.is_opaque else {key: new.shape_at(key) for key in sorted(keys)}


def _refusals(outer: Lock, report: Report) -> list[Refusal]:
    """Why it does not pass yet."""
    return named_refusals(outer["tests"], own_results(outer, report), lambda test: False)


def outer_regressions(current: Slice, report: Report) -> list[Refusal]:
    """An outer test that one of this slice's GREENs has passed must go on passing."""
    passed = (outer for outer in current.worktree.outer if outer["id"] in current.lock.get("finishes", []))
    hint = "It passed at this slice's last GREEN. Mend the code and run `tdd green`."
    return [r._replace(code="regression", hint=hint) for outer in passed for r in _refusals(outer, report)]


def note_outer_results(current: Slice, report: Report) -> list[str]:
    notes, passing = [], []
    for outer in current.worktree.outer:
        if refusals := _refusals(outer, report):
            notes.append(f"the outer test does not pass yet: {listed((r.message for r in refusals), 3)}")
        else:
            notes.append(f"the outer test passes now: {listed(outer_tests_in(outer, report))}")
            passing.append(outer["id"])
    set_or_drop(current.lock, finishes=passing)
    return notes


def end_outer_tests(closing: Slice, actor: Actor) -> list[str]:
    worktree, lock = closing.worktree, closing.lock
    ended = [outer for outer in worktree.outer if outer["id"] in lock.get("finishes", [])]
    for outer in ended:
        phase_changes.to_green(outer, lock["green"])
        phase_changes.end(outer, actor.stamped(Outcome, result="green"))
        save_outer(worktree.local, outer)
        worktree.refresh("outer", "policy")
    return [f'the outer test "{outer["title"]}" is done, and is no longer locked' for outer in ended]


def amend_outer_tests(
    worktree: Worktree, actor: Actor, suites: TestRunService, kind: AmendmentKind, reason: str | None
) -> CommandResult | None:
    """None if no outer test has been edited. One that still fails takes no reason."""
    amended, notes, last = list[str](), list[str](), ""
    for outer in worktree.outer:
        if not (files := edited_outer_files(worktree.objects, outer, worktree.tree)):
            continue
        refuse_any([r for path in files if (r := role_refusal(worktree.policy, actor.caller, path, "test"))])
        draft = new_slice(worktree)
        view, present = draft.view(), worktree.objects.entries(worktree.tree, outer["hashes"])
        report = suites.run(
            get_slice_tree(draft), TestSelection([file for file in named_files(outer) if file in present])
        )
        named = _named_again(outer, report, reason)
        edits = [Change(p, Entry(FILE_MODE, outer["hashes"][p] or ""), present.get(p)) for p in files]
        outer["amendments"].append(record_amendment(view, actor, kind, edits, reason))
        targets = [target for entry in outer["tests"] for target in entry.get("targets", [])]
        outer["tests"] = lock_entries(report, named, targets)
        lock_outer(outer, view, list(present))
        save_outer(worktree.local, outer)
        amended, last = [*amended, *files], outer["id"]
        does = "passes now" if report.with_status(FAILED).isdisjoint(named) else "still fails"
        notes += [f'the outer test "{outer["title"]}" {does}', *suites.notes(report)]
    if not amended:
        return None
    worktree.refresh("outer", "policy", "tree")
    fields = {"id": last, "files": amended}
    return CommandResult(f"AMENDED: {listed(amended)}", notes, fields, next_step(worktree.lock()))


def _named_again(outer: Lock, report: Report, reason: str | None) -> list[str]:
    named = outer_tests_in(outer, report)
    if gone := [r for r in _refusals(outer, report) if r.code == "named-missing"]:
        refuse_any([r._replace(hint=f"Put it back under its name. {give_up(outer)}") for r in gone])
    failing = [test for test in named if report.results[test].status != PASSED]
    refuse_any(judge_red(report, failing, lambda test: True, "tdd amend").refusals)
    if not failing and not reason:
        message = f"changing {listed(named)} needs a reason: it is an outer test, and the edited version passes"
        refuse_any([Refusal("needs-reason", message, 'Run `tdd amend --reason "..."`.', test=named[0])])
    return named
