"""What `tdd watch` waits for, and whether it then has tests to run."""

import os
from collections.abc import Iterator

lazy from watchfiles import DefaultFilter, watch

from enforce.rules.kinds import Kinds
from enforce.rules.refusal import refuse_any
from enforce.slices.slice import Slice
from enforce.slices.view import outside_records
from enforce.slices.worktree import Worktree


def changes(worktree: Worktree) -> Iterator[None]:
    """Yields at once, and then whenever the slice or a file that git sees has changed."""
    seen: tuple[str, object] | None = None
    others = DefaultFilter(ignore_paths=[worktree.local.directory + os.sep])
    # The timeout gives a first look as soon as the watch has begun.
    for saved in watch(
        worktree.root, watch_filter=others, yield_on_timeout=True, rust_timeout=200, ignore_permission_denied=True
    ):
        if seen and not saved:
            continue
        worktree.refresh()
        _, lock, damage = worktree.current
        kinds = Slice(worktree, lock).view().kinds if lock else Kinds(worktree.policy)
        slice_now = (lock and (lock["id"], lock["revision"]), damage)
        edits = outside_records(worktree.objects.diff(seen[0], worktree.tree)) if seen and lock else []
        # What the tests themselves write must not start them again.
        if seen is None or seen[1] != slice_now or any(not kinds.is_test_output(edit.path) for edit in edits):
            seen = (worktree.tree, slice_now)
            yield


def has_tests_to_run(worktree: Worktree) -> bool:
    """Refuses a frozen file that has changed, since a pass would then mean nothing."""
    lock = worktree.lock()
    if lock is None or not lock["tests"]:
        return False
    view = Slice(worktree, lock).view()
    refuse_any(view.refusals(view.violations))
    return True
