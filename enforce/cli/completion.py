"""Shell completion: the script to source, and the callbacks that it reaches."""

import os
from collections.abc import Callable
from contextlib import suppress

from enforce.rules.kinds import Kinds
from enforce.rules.refusal import CommandError
from enforce.rules.report import file_of, function_of
from enforce.slices.arguments import repository_path
from enforce.slices.worktree import Worktree
from enforce.store.crash_log import expected_errors
from enforce.system.files import text_of
from enforce.system.paths import relative_path
lazy from enforce.runners.table import RUNNERS


def offering(source: Callable[[Worktree, str], list[str]]) -> Callable[[object, object, str], list[str]]:
    """A click callback that offers the source's words. Where it cannot, it offers nothing."""

    def complete(context: object, parameter: object, typed: str) -> list[str]:
        with suppress(CommandError), expected_errors(None):
            worktree = Worktree(os.getcwd(), os.environ)
            was_in_use, words = worktree.local.in_use, source(worktree, typed)
            if not was_in_use:
                worktree.local.discard()
            return [word for word in words if word.startswith(typed) and word.isprintable()]
        return []

    return complete


def suggest_targets(worktree: Worktree, typed: str) -> list[str]:
    """Test files, spelled from the current directory; after `::`, the tests in that file."""
    file, separator, _ = typed.partition("::")
    if not separator:
        kinds = Kinds(worktree.policy)
        files = (path for path in worktree.objects.paths(worktree.tree) if kinds.default_pattern("test_files", path))
        return [relative_path(os.path.join(worktree.root, path), worktree.directory) for path in files]
    path = repository_path(worktree, file)
    lock = worktree.current.lock
    locked = [test["id"] for test in lock["tests"]] if lock else []
    known = [function_of(test).partition("::")[2] for test in locked if file_of(test) == path and test != path]
    text = text_of(os.path.join(worktree.root, path))
    # From the text, because the test that one is about to name has never run.
    written = [name for runner in RUNNERS.values() for name in runner.names_in(text)]
    return [f"{file}::{name}" for name in dict.fromkeys([*written, *known])]


def suggest_roles(worktree: Worktree, typed: str) -> list[str]:
    return list(worktree.policy["roles"])


def suggest_slices(worktree: Worktree, typed: str) -> list[str]:
    return [*worktree.slices.lock_ids(), *(lock["id"] for lock in worktree.slices.parked())]
