"""Which frozen files may be amended with no reason: the slice's own tests, and new fixtures and helpers."""

from collections.abc import Sequence

from enforce.execution.working_tree import suites_in
from enforce.git.objects import Change, blob_of
from enforce.rules.phases import is_own_test
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.snapshots import is_snapshot_file
from enforce.rules.syntax.files import outline_of
from enforce.rules.wording import quoted
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView


def require_plain(current: Slice, files: Sequence[str], newly_named: Sequence[str] = ()) -> None:
    view, found, refusals = current.view(), suites_in(current.worktree), []
    edits = {change.path: change for change in view.frozen_changes}

    def is_plain(path: str) -> bool:
        if is_own_test(view.lock, path) or path in newly_named:
            return True
        edit = edits.get(path)
        return edit is not None and (edit.old is None if found.is_test_file(path) else _only_adds_support(view, edit))

    for path in (path for path in files if not view.kinds.holds_tests(path) or not is_plain(path)):
        if path in edits and view.lock["phase"] != "amending":
            hint = 'Run `tdd amend --reason "..."`. To undo the edit instead, run `tdd restore`.'
        else:
            hint = f'Run `tdd amend {quoted(path)} --reason "..."`.'
        message = f"{path} is frozen and is not one of this slice's own tests, so changing it needs a reason"
        refusals.append(Refusal("needs-reason", message, hint, path=path))
    refuse_any(refusals)


def _only_adds_support(view: SliceView, edit: Change) -> bool:
    """Such as a fixture, a helper or a data file. None of those acts on a test that does not ask for it."""
    path, name = edit.path, edit.path.rpartition("/")[2]
    if edit.new is None or is_snapshot_file(path) or "__mocks__/" in path or ".config." in name:
        return False
    old, new = (outline_of(path, view.objects.read(blob_of(side))) for side in (edit.old, edit.new))
    if new.is_opaque:
        return edit.old is None and not view.kinds.default_pattern("test_support", path)
    return new.only_gained(old)
