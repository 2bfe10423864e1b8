"""`tdd green --write-snapshots`: has the runner write what the named tests lack, and locks that as an amendment."""

from enforce.execution.selection import TestSelection, get_slice_tree
from enforce.execution.service import TestRunService
from enforce.git.objects import Change, blob_of
from enforce.rules.red import named_in
from enforce.rules.refusal import CommandError, Refusal, refuse_any
from enforce.rules.result import CommandResult
from enforce.rules.shape import shape_of
from enforce.rules.snapshots import is_snapshot_file, lacks_snapshot, only_gained_snapshots
from enforce.rules.syntax.languages import language_of
from enforce.rules.syntax.python_snapshots import only_filled_snapshots
from enforce.rules.wording import listed
from enforce.slices.actor import Actor
from enforce.slices.freeze import reveal
from enforce.slices.put_back import put_back
from enforce.slices.slice import Slice
from enforce.slices.undo import step_undoer
from enforce.slices.view import SliceView
from enforce.store.saved import new_saving_place
from enforce.testing.named_tests import run_named_tests
from enforce.testing.prove_green import GreenRequest, prepare_green, prove_green
from enforce.testing.red_again import AmendmentRequest, prove_red_again
lazy from enforce.rules.syntax.javascript.inline_snapshots import without_new_snapshots


def green_with_snapshots(current: Slice, actor: Actor, suites: TestRunService, request: GreenRequest) -> CommandResult:
    """Unless it ends in a GREEN, no snapshot is kept: one of code that is not right yet would have to change."""
    # A plain run of the runner may have written them already, from other code or for other tests.
    _take_out(current, [c for c in current.view().frozen_changes if _only_adds_snapshots(current.view(), c)])
    notes, undo = prepare_green(current, actor, suites), step_undoer(current.worktree)
    before, written = current.view(), list[Change]()
    try:
        _write(current, suites)
        written = current.view().frozen_changes
        refuse_any([_refusal(change.path) for change in written if not _only_adds_snapshots(before, change)])
        if not written:
            result = prove_green(current, actor, suites, request)
            return result._replace(notes=[*notes, "no named test lacked a snapshot", *result.notes])
        files = [change.path for change in written]
        passing = prove_red_again(current, actor, suites, AmendmentRequest("snapshot", files)).passing
        result = prove_green(current, actor, suites, request, passing)
    except CommandError, KeyboardInterrupt:
        written = written or current.view().frozen_changes
        undo()
        _take_out(current, written)
        raise
    notes.append(f"wrote the missing snapshots to {listed(files)}; read them, since they are now locked")
    return result._replace(notes=[*notes, *result.notes], fields={**result.fields, "snapshots": files})


def _write(current: Slice, suites: TestRunService) -> None:
    report = run_named_tests(current, suites)
    if lacking := [test for test in named_in(current.lock["tests"], report) if lacks_snapshot(report.results[test])]:
        reveal(
            current,
            suites.run(
                get_slice_tree(current), TestSelection(lacking, only_targets=True, writes_snapshots=True)
            ).support,
        )


def _take_out(current: Slice, changes: list[Change]) -> None:
    if changes:
        put_back(current, changes, new_saving_place(current.worktree.local))


def _only_adds_snapshots(view: SliceView, change: Change) -> bool:
    old, new = (view.objects.read(blob_of(side)) for side in (change.old, change.new))
    if old is None or new is None:
        return new is not None and (is_snapshot_file(change.path) or language_of(change.path) in ("text", "json"))
    if language_of(change.path) == "javascript":
        return shape_of(change.path, without_new_snapshots(change.path, old, new)) == shape_of(change.path, old)
    if language_of(change.path) == "python":
        return only_filled_snapshots(old, new)
    return is_snapshot_file(change.path) and only_gained_snapshots(old, new)


def _refusal(path: str) -> Refusal:
    message = f"writing the missing snapshots would also change what {path} already holds, so none was kept"
    hint = "Mend the code, so that the snapshots that exist still match. If one of those must change, "
    hint += 'update it with your runner and run `tdd amend --reason "..."`.'
    return Refusal("frozen-changed", message, hint, path=path)
