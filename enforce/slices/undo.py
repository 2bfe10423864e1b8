"""Takes back all that a step has stored, for one that turns out not to stand."""

import os
from collections.abc import Callable

from enforce.rules.lock import lock_path, receipt_path
from enforce.slices.tool_settings import TOOL_SETTINGS
from enforce.slices.worktree import Worktree
from enforce.store.outer_records import outer_paths
from enforce.store.owned_slices import local_files_of
from enforce.system.files import undoer


def step_undoer(worktree: Worktree) -> Callable[[], None]:
    """Gives a function that puts the open records and the local state back as they are now."""
    slice_id = worktree.current.id
    records = [path(slice_id) for path in (lock_path, receipt_path)] if slice_id else []
    records += [path for outer in worktree.outer for path in outer_paths(outer["id"])]
    tracked = (os.path.join(worktree.root, path) for path in (*records, *TOOL_SETTINGS))
    put_back = undoer([*tracked, *map(worktree.local.path, local_files_of(slice_id))])

    def undo() -> None:
        put_back()
        worktree.refresh()

    return undo
