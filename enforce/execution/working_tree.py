"""The suites of the working tree, and what a run there leaves behind."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from enforce.rules.kinds import Kinds
from enforce.rules.report import file_of
from enforce.runners.not_run import files_with_no_suite, not_run_notes, steps_left_out
from enforce.runners.suites import Suites
from enforce.slices.slice import Slice
from enforce.slices.test_output import note_test_output
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree

_LEFT_OUT = "not-run.json"


@contextmanager
def observe_working_tree(current: Slice) -> Iterator[SliceView]:
    """Yield the view before a run. The working tree is read again afterwards, since the run can write files."""
    worktree, view, started_ns = current.worktree, current.view(), time.time_ns()
    try:
        yield view
    finally:
        worktree.refresh("tree")
        note_test_output(worktree.local, view, worktree.tree, started_ns)


def _read_left_out(worktree: Worktree) -> list[str]:
    return list((worktree.local.read(_LEFT_OUT) or {}).get("files", []))


def record_left_out(worktree: Worktree, files: frozenset[str]) -> None:
    if files != set(_read_left_out(worktree)):
        worktree.local.write(_LEFT_OUT, {"files": sorted(files)})


def not_run_in(worktree: Worktree) -> list[str]:
    """What the tree shows that no suite runs, and what the last run here left out."""
    found, kinds = suites_in(worktree), Kinds(worktree.policy)
    earlier = [file for file in _read_left_out(worktree) if os.path.exists(os.path.join(worktree.root, file))]
    steps = [step for suite in found.all() for step in steps_left_out(found, kinds, suite)]
    return not_run_notes({*earlier, *files_with_no_suite(found, kinds)}, steps)


def suites_in(worktree: Worktree) -> Suites:
    return Suites(worktree.policy, Path(worktree.root), worktree.objects.paths(worktree.tree))


def affected_suites(found: Suites, view: SliceView, targets: Sequence[str] = ()) -> set[str]:
    """The names of the suites that own a named test or a file that the slice changed."""
    changed = [c.path for c in view.changes.values() if c.old != c.new]
    code = [path for path in changed if view.kinds.of(path) not in ("free", "control", "wiring")]
    return {suite.name for suite in found.affected_by([file_of(target) for target in targets], code)}
