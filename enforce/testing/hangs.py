"""`--hangs-after`: which tests get a time limit, and what a lock keeps of that."""

from collections.abc import Sequence

from enforce.execution.service import TestRunService
from enforce.rules.lock import Lock
from enforce.rules.report import Report, file_of, names
from enforce.slices.freeze import set_or_drop
from enforce.slices.locked_parts import outline_at
from enforce.slices.view import SliceView


def limit_new_tests(suites: TestRunService, view: SliceView, targets: Sequence[str], seconds: float) -> None:
    """A file or a group stands for the tests that the slice wrote in it, or for all of them if it wrote none."""
    for target in targets:
        file = file_of(target)
        old, new = (outline_at(view.objects, tree, file) for tree in (view.base.tree, view.tree))
        inside = [key for key, part in new.tests.items() if names(target, file + key) and not part.pattern]
        written = [key for key in inside if new.shape_at(key) != old.shape_at(key)]
        is_shown = new.is_opaque or target == file or new.key_of(target)
        tests = [file + key for key in written or inside] or ([target] if is_shown else [])
        suites.time_limits |= dict.fromkeys(tests, seconds)


def record_hangs(lock: Lock, suites: TestRunService, report: Report) -> None:
    hung = [test for test, result in report.results.items() if result.kind == "hang"]
    set_or_drop(lock, hangs_after={test: suites.time_limits[test] for test in hung})
