"""One suite's part in a probe: which of its tests reach each mark, and whether they notice a mutant."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from enforce.rules.report import file_of, select
from enforce.system.files import read_lines
from enforce.system.forking import CAN_FORK
from enforce.system.paths import relative_path
from enforce.testing.probe.forks import Forks
from enforce.testing.probe.trials import NO_MUTANT, NewProcesses, Place

# With `untried`, no test that reaches it passes without it.
type Fate = Literal["killed", "survived", "untried"]
# Puts the mutant in place for the length of a block, where its number alone does not turn it on.
type Applied = Callable[[], AbstractContextManager[None]]


class Stage(NamedTuple):
    """One set of tests to run against a mutant."""

    trials: Forks | NewProcesses
    tests: list[str]


class SuiteProbe:
    def __init__(self, place: Place, hits: Path, first_files: Sequence[str], forks: Forks | None) -> None:
        """The tests in `first_files` are tried first, since they were written with the change."""
        self._place, self._forks, self._processes = place, forks, NewProcesses(place)
        hits.write_bytes(b"")
        self.control = (forks or self._processes).control()
        self._processes.seconds = self._processes.seconds or (forks.seconds + 5 if forks else 0)
        self._passing = sorted(self.control.passing, key=lambda test: file_of(test) not in first_files)
        self._first_files = first_files
        # By mark: the tests that reach it. The empty name stands for a time when no single test is running.
        self.reached: dict[int, set[str]] = {}
        known = [*self.control.passing, *self.control.failing]
        for number, test, *file in (line for line in read_lines(str(hits)) if isinstance(line, list)):
            self.reached.setdefault(number, set()).update(self._ids(test, file[0], known) if file else [test])

    def _ids(self, title: str, file: str, known: Sequence[str]) -> list[str]:
        """A JavaScript runner tells a mark the test's title and its file. Outside any test, the whole file counts."""
        path = Path(relative_path(file, self._place.context.checkout)).as_posix() if file else ""
        return (title and select(f"{path}::{title}", known)) or select(path, known) or [""]

    def list_stages(self, mutant: int) -> list[Stage]:
        """Return the stages in the order in which to run them, until one kills `mutant`."""
        reaching = self.reached.get(mutant, set())
        stages = [Stage(self._forks or self._processes, [test for test in self._passing if test in reaching])]
        if "" in reaching:
            # It ran at an import or in a shared fixture, so any test may depend on it, and a fork comes too late.
            first = [test for test in self._passing if file_of(test) in self._first_files or test in reaching]
            first_set = set(first)
            others = [test for test in self._passing if test not in first_set]
            stages += [Stage(self._processes, first), Stage(self._processes, others)]
        return stages


def run_stage(stage: Stage, mutant: int, applied: Applied, unreliable_tests: Collection[str]) -> Fate | None:
    """Run `mutant`, and then a control if a test did not pass. Return None if a mutant may have broken the control.

    `unreliable_tests` are known to fail without a mutant in some selections, even in a fresh sandbox.
    """
    trials, tests = stage
    while tests:
        with applied():
            result = trials.run_trial(tests, mutant)
        if not (result.failed or result.skipped):
            return "survived"
        stops_early = isinstance(trials, Forks) and result.failed
        control = trials.run_trial(tests[: tests.index(result.failed[0]) + 1] if stops_early else tests, NO_MUTANT)
        not_passing = {*control.failed, *control.skipped}
        if not not_passing.issubset(unreliable_tests):
            return None
        if not not_passing:
            return "killed" if result.failed else "survived"
        if not stops_early and set(result.failed) - not_passing:
            return "killed"
        tests = [test for test in tests if test not in not_passing]
    return "untried"


def run_stage_in_fresh_sandbox(stage: Stage, mutant: int, applied: Applied) -> tuple[Fate, set[str], bool]:
    """Run the control before `mutant`, so that what the mutant destroys cannot affect it.

    Return the fate, the tests that do not pass with no mutant, and whether the control still passes afterwards.
    """
    trials, tests = stage
    unreliable_tests = set[str]()
    while tests and any(control := trials.run_trial(tests, NO_MUTANT)):
        unreliable_tests.update(control.failed, control.skipped)
        tests = [test for test in tests if test not in unreliable_tests]
    if not tests:
        return "untried", unreliable_tests, True
    with applied():
        result = trials.run_trial(tests, mutant)
    is_intact = not any(trials.run_trial(tests, NO_MUTANT))
    return "killed" if result.failed else "survived", unreliable_tests, is_intact


@contextmanager
def suite_probe(place: Place, hits: Path, first_files: Sequence[str], directory: Path) -> Iterator[SuiteProbe]:
    """`directory` is an empty one for its own use."""
    forks = Forks(place, directory) if place.suite.runner == "pytest" and CAN_FORK else None
    is_orderly = False
    try:
        yield SuiteProbe(place, hits, first_files, forks)
        is_orderly = True
    finally:
        if forks:
            forks.close(is_orderly)
