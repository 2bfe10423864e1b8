"""An amendment with no slice to hold it: a reason for a change to an older test, or an edit after a slice's close.

It is stored as a receipt of its own, because one that is committed never changes.
"""

import os
from collections.abc import Sequence

from enforce.execution.selection import (
    TestTree,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.git.objects import blob_of
from enforce.rules.lock import (
    AmendmentKind,
    Outcome,
    checksum_of,
    named_files,
    receipt_path,
)
from enforce.rules.red import named_in
from enforce.rules.refusal import BadInput, Refusal, Refused, refuse_any
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.rules.result import CommandResult
from enforce.rules.roles import role_refusal
from enforce.rules.wording import listed, quoted
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.amendments import record_amendment
from enforce.slices.arguments import missing_path
from enforce.slices.ended import EndedSlice, edited_parts, fork_tree, locked_version, slices_edited
from enforce.slices.freeze import set_or_drop
from enforce.slices.locked_parts import outline_at
from enforce.slices.older import is_older_test
from enforce.slices.opening import new_slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.records import record_text
from enforce.system.files import write_bytes
from enforce.testing.changed_tests import ChangedTests
from enforce.testing.mixed_trees import MixedTree
from enforce.testing.own_edit import compare_runs, is_rename, run_locked, strength_refusals


def amend_outside(
    worktree: Worktree, actor: Actor, suites: TestRunService, files: list[str], kind: AmendmentKind, reason: str | None
) -> CommandResult:
    draft = new_slice(worktree, f"amend {listed(files, 3)}")
    view, ended = draft.view(), slices_edited(worktree, files)
    locked = {change.path: change for one in ended for change in one.edits}
    refuse_any([refusal for path in files if (refusal := _path_refusal(worktree, actor, view, path, path in locked))])
    if not ended and not reason:
        hint = f'Just edit it. To give a reviewer the reason, run `tdd amend {quoted(*files)} --reason "..."`.'
        raise Refused(Refusal("no-slice", f"no slice is open, so {listed(files)} is not frozen", hint))
    for one in ended:
        suites.time_limits |= one.view.lock.get("hangs_after", {})
        if kind != "force" and (not reason or one.is_in_its_commit):
            refuse_any(ended_slice_refusals(suites, one, kind))

    receipt, uncommitted = draft.lock, [change for change in view.changes.values() if change.path in files]
    found = [(one.view, c._replace(old=locked_version(one.view, c))) for one in ended for c in one.edits]
    lost = {c.path: at.changes[c.path] for at, c in found if c.old and not at.objects.resolve(c.old.id)}
    # In place of a lost version, the reviewer is shown all that the slice and the edit did to the file.
    edits = list(({change.path: change for _, change in found} | lost).values()) or uncommitted
    amendment = record_amendment(view, actor, kind, edits, reason, files) | {"code_existed": True}
    if not edits and view.objects.entries(fork_tree(worktree), files) == view.objects.entries(view.tree, files):
        # The edit is yet to come, so the reason is for the files as they will be committed with it.
        amendment.pop("saw", None)
    receipt["amendments"] = [amendment | {"unjudged": True} if lost else amendment]
    receipt["amends"] = [one.view.lock["id"] for one in ended]
    receipt["hashes"] = {path: blob_of(change.new) for path, change in locked.items()}
    shapes = {path: view.comparer.shape(path, blob) for path, blob in receipt["hashes"].items() if blob}
    set_or_drop(receipt, shapes=shapes, parts=edited_parts(ended))
    phase_changes.end(receipt, actor.stamped(Outcome, result="tests-only"))
    receipt["revision"] = 1
    receipt["seal"] = checksum_of(receipt)
    path = receipt_path(receipt["id"])
    write_bytes(os.path.join(worktree.root, path), record_text(receipt), worktree.local.make())
    notes = [*(f'it covers the tests that "{one.view.lock["title"]}" locked' for one in ended), f"receipt: {path}"]
    following = "Commit it, together with the edit or after it: `git add -A && git commit`."
    fields = {"id": receipt["id"], "files": files, "receipt": path}
    return CommandResult(f"AMENDED: the change to {listed(files)} is on record", notes, fields, following)


def edited_tests(worktree: Worktree) -> list[str]:
    """The tests, and their support, whose edits are not committed yet."""
    view = new_slice(worktree).view()
    edits = (change for change in view.changes.values() if change.old and view.comparer.is_real(change))
    return [change.path for change in edits if view.comparer.changes_tests(change)]


def _path_refusal(worktree: Worktree, actor: Actor, view: SliceView, path: str, is_locked: bool) -> Refusal | None:
    file = os.path.join(worktree.root, path)
    if not os.path.lexists(file) and not worktree.git.ask("rev-list", "-1", "HEAD", "--", path):
        raise BadInput(missing_path(worktree, path, "file"))
    kind = view.kinds.of(path + "/" if os.path.isdir(file) else path)
    if kind not in ("test", "manifest") and not is_locked and not view.kinds.has_inline_tests(path):
        raise BadInput(Refusal("not-frozen", f"{path} is {kind}, and not a test", "Just edit it.", path=path))
    return role_refusal(view.policy, actor.caller, path, "test")


def ended_slice_refusals(trees: TestRunService, ended: EndedSlice, kind: AmendmentKind) -> list[Refusal]:
    view, entries, paths = ended.view, ended.view.lock["tests"], [change.path for change in ended.edits]
    files = sorted({*named_files(view.lock), *paths})
    now = trees.run(TestTree(view.tree, view.kinds), select_files(files))
    if failing := sorted(test for test in now.with_status(FAILED).intersection(named_in(entries, now))):
        hint = "Make it pass. For a new expectation, run `tdd red` to start a slice from it."
        return [Refusal("named-fails", f"{t} fails", hint, test=t, detail=now.results[t].output) for t in failing]
    edits = [change._replace(old=locked_version(view, change)) for change in ended.edits]
    is_at_hand = all(change.old is None or view.objects.resolve(change.old.id) for change in edits)
    # With the locked version lost, the edit is only recorded, and the reviewer is told.
    locked = run_locked(trees, view, edits, files) if is_at_hand else now
    locked, now = _without_older_tests(view, locked, now)
    named = [test for test in now.results if test in named_in(entries, now) or test not in locked.results]
    unproved = _passing_before(
        trees, view, [test for entry in entries if "unloaded" not in entry for test in named_in([entry], now)]
    )
    source = view.objects.diff(view.objects.tree_of(ended.end), view.tree) if ended.end else []
    renames = is_rename(view.objects, edits, [change for change in source if view.kinds.of(change.path) == "source"])
    runs = compare_runs(entries if is_at_hand else [], locked, named, now, unproved)._replace(is_rename=renames)
    return strength_refusals(view.policy, runs, ended.is_in_its_commit, kind, unproved, paths)


def _without_older_tests(view: SliceView, locked: Report, now: Report) -> tuple[Report, Report]:
    both = locked.results.keys() & now.results
    outlines = {file: outline_at(view.objects, view.tree, file) for file in set(map(file_of, both))}
    older = {test for test in both if is_older_test(view.lock, outlines[file_of(test)], test)}
    first, second = (r._replace(results={t: r.results[t] for t in r.results if t not in older}) for r in (locked, now))
    return first, second


def _passing_before(trees: TestRunService, view: SliceView, named: Sequence[str]) -> list[str]:
    changes = ChangedTests(view.objects, view.kinds, view.base.tree, view.tree).changes
    before = MixedTree(trees, view.kinds, view.base.tree, {path: change.new for path, change in changes.items()})
    report = before.run(sorted(set(map(file_of, named)))).report if named else Report({})
    return sorted(report.with_status(PASSED).intersection(named))
