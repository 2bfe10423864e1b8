"""`tdd restore`: puts the lock and the frozen files back, after saving what it replaces."""

import os

from enforce.git.checkout import stage
from enforce.git.objects import FILE_MODE, Change, Entry
from enforce.git.snapshot import staged_tree
from enforce.rules.lock import Lock, checksum_matches, lock_path, receipt_path, record_path
from enforce.rules.phases import next_step
from enforce.rules.refusal import NoVerdict, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed
from enforce.slices.opening import new_slice
from enforce.slices.outer import edited_outer_files
from enforce.slices.put_back import put_back, saving_notes
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.store.records import genuine_record, has_record, record_bytes
from enforce.store.saved import copy_of, new_saving_place, save_copy


def restore(worktree: Worktree, source: bool = False) -> CommandResult:
    """With `source`, also the code that the slice has changed."""
    _, lock, damage = worktree.current
    if damage and not lock:
        message = f"{damage.message}, and no good version of it is left"
        raise Refused(damage._replace(message=message, hint='Run `tdd abandon --force --reason "..."`.'))
    if source and not lock:
        hint = "To prove RED for code that is already written, run `tdd red --code-first`."
        raise Refused(Refusal("no-slice", "`tdd restore --source` needs a slice, and none is open", hint))
    place, mended, files, staged = new_saving_place(worktree.local), list[str](), list[str](), list[str]()
    if record := lock or worktree.uncommitted_receipt():
        current, mended = Slice(worktree, record), _mend_record(worktree, record, place)
        view = current.view()
        files = put_back(current, view.violations, place, view.source_changes if source else [])
        staged = _mend_index(current, place)
    for outer in worktree.outer:
        files += put_back(new_slice(worktree), _outer_edits(worktree, outer), place)
    notes = saving_notes(worktree, place, files)
    fields = {"restored": mended + files, "saved": place if notes else None, "staged": staged}
    notes += [f"staged again: {listed(staged)}"] if staged else []
    what = listed(mended + files, 3) or ("the index" if staged else "nothing had changed")
    return CommandResult(f"RESTORED: {what}", notes, fields, next_step(worktree.lock()))


def _outer_edits(worktree: Worktree, outer: Lock) -> list[Change]:
    """Each from the last version that has the outer test as it was locked, since slices may have added to its file."""
    objects, edits = worktree.objects, []
    for path in edited_outer_files(objects, outer, worktree.tree):
        is_in_head = worktree.head and path not in edited_outer_files(objects, outer, worktree.head)
        blob = objects.resolve(f"HEAD:{path}") if is_in_head else outer["hashes"][path]
        present = objects.entries(worktree.tree, [path]).get(path)
        edits.append(Change(path, Entry(present.mode if present else FILE_MODE, blob or ""), present))
    return edits


def _mend_record(worktree: Worktree, record: Lock, place: str) -> list[str]:
    local, path = worktree.local, record_path(record)
    stray = receipt_path(record["id"]) if path == lock_path(record["id"]) else lock_path(record["id"])
    if genuine_record(path, record_bytes(local, path)) == record and not has_record(local, stray):
        return []
    for file in (path, stray):
        save_copy(local, place, file)
    # A version that is committed with no valid checksum stands. Giving it one lets a hook with no git see that.
    (worktree.slices.write if checksum_matches(record) else worktree.slices.save)(record)
    worktree.refresh()
    return [path]


def _mend_index(current: Slice, place: str) -> list[str]:
    """A bad version that was staged would have the next commit refused again."""
    worktree, objects, slice_id = current.worktree, current.worktree.objects, current.lock["id"]
    staged = staged_tree(objects)
    if staged is None:
        return []
    differing = {change.path: change for change in objects.diff(staged, worktree.tree)}
    in_commit = {change.path for change in objects.diff(objects.tree_of(worktree.head), staged)}
    paths = [path for path in (lock_path(slice_id), receipt_path(slice_id)) if path in in_commit]
    view = current.view(staged)
    paths += [c.path for c in view.violations if c.path in in_commit or view.base.first or paths]
    paths = [path for path in paths if path in differing]
    for path in paths:
        was = differing[path].old
        if was and path in in_commit and not os.path.lexists(os.path.join(worktree.root, copy_of(place, path))):
            save_copy(worktree.local, f"{place}/staged", path, objects.read(was.id))
    try:
        if paths:
            stage(worktree.git, paths)
    except NoVerdict:
        return []  # `.git` may be read-only, and the files themselves are already back.
    return paths
