"""Undoes changes to the working tree, after saving what that replaces."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from enforce.git.checkout import put_files
from enforce.git.objects import SUBMODULE_MODE, Change, Entry, blob_of
from enforce.rules.kinds import MANIFEST
from enforce.rules.lock import Lock
from enforce.rules.manifest import with_test_sections
from enforce.rules.phases import amend_hint
from enforce.rules.refusal import Refusal, Refused, refuse_any
from enforce.rules.text import decode
from enforce.rules.wording import quoted
from enforce.slices.inline_tests import joined
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.saved import copy_of, save_copy
from enforce.system.paths import relative_path


def put_back(current: Slice, changes: list[Change], place: str, code: Sequence[Change] = ()) -> list[str]:
    """Each change goes from the wanted version to the present one. `place` is where the present ones are saved.

    `changes` are to frozen files, and `code` to source. A file with inline tests may be in both.
    """
    frozen, changes = changes, [*changes, *code]
    worktree, view = current.worktree, current.view()
    for path in (c.path for c in changes if os.path.isabs(c.path) or {"..", ".git"} & set(c.path.split("/"))):
        hint = 'End the slice with `tdd abandon --force --reason "..."`.'
        raise Refused(Refusal("lock-tampered", f"the lock names {path}, outside the project", hint))
    lost = [path for path, old, _ in changes if old and old.mode != SUBMODULE_MODE and not view.objects.resolve(old.id)]
    refuse_any([_lost_refusal(view.lock, path) for path in lost])
    for change in changes:
        save_copy(worktree.local, place, change.path)
    wanted = {change.path: _wanted(view, change) for change in frozen}
    for path, old, new in code:
        wanted[path] = joined(view.objects, old, wanted.get(path, new)) if view.kinds.has_inline_tests(path) else old
    put_files(view.objects, wanted)
    worktree.refresh("tree", "policy")
    return list(wanted)


def _lost_refusal(lock: Lock, path: str) -> Refusal:
    message = f"the locked version of {path} was never committed, and this worktree has no copy"
    hint = f"Lock it as it is now: `{amend_hint(lock, path)}`, then `tdd amend`."
    return Refusal("version-lost", message, hint, path=path)


def _wanted(view: SliceView, change: Change) -> Entry | None:
    """Of a manifest only the test sections go back, so that a new dependency stays. So does the code beside tests."""
    if view.kinds.has_inline_tests(change.path) and change.new:
        return joined(view.objects, change.new, change.old)
    if view.kinds.of(change.path) != MANIFEST or change.new is None:
        return change.old
    with suppress(UnicodeDecodeError):
        locked, present = (decode(view.objects.read(blob_of(side)) or b"") for side in (change.old, change.new))
        mended = with_test_sections(change.path, present, locked)
        if mended and mended.split() != locked.split():
            return Entry(change.new.mode, view.objects.write(mended.encode()))
    return change.old


def saving_notes(worktree: Worktree, place: str, files: list[str]) -> list[str]:
    saved = os.path.join(worktree.root, place)
    if not os.path.isdir(saved):
        return []
    notes = [f"what was there is kept under {place}/"]
    kept = (path for path in files if os.path.lexists(os.path.join(worktree.root, copy_of(place, path))))
    commands = [c for path in kept if not path.startswith(".tdd/") for c in _copying_back(worktree, place, path)]
    return [*notes, f"to get it back: {' && '.join(dict.fromkeys(commands))}"] if commands else notes


def _copying_back(worktree: Worktree, place: str, path: str) -> Iterator[str]:
    copy, file = (os.path.join(worktree.root, one) for one in (copy_of(place, path), path))
    origin, target = (relative_path(one, worktree.directory) for one in (copy, file))
    target = f"./{target}" if target.startswith("-") else target
    if not os.path.isdir(os.path.dirname(file)):
        yield f"mkdir -p {quoted(os.path.dirname(target))}"
    # With -R, a link is copied as a link.
    yield f"cp -R {quoted(origin + ('/.' if os.path.isdir(copy) and not os.path.islink(copy) else ''), target)}"
