"""Runs a suite's tests in the probe's checkout: all of them once, and then a few for each mutant."""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.execution.executor import ExecutionContext, SuiteExecutor
from enforce.execution.selection import TestSelection
from enforce.rules.refusal import CommandError
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.runners.protocol import Suite

NO_MUTANT = -1
# A mutant may take this many times as long as its tests did without it, and these seconds more.
SLOWER, SLACK_SECONDS = 5, 3.0


class Place(NamedTuple):
    """One suite in the sandbox. `variables` say where the marks write."""

    context: ExecutionContext
    suite: Suite
    variables: dict[str, str]

    def run(self, targets: Sequence[str] | None, **variables: str) -> Report:
        """Each run has an executor of its own, since a mutant needs a new build."""
        environ = {**self.context.environ, **self.variables, **variables}
        executor = SuiteExecutor(self.context._replace(environ=environ, time_limits={}, on_progress=lambda text: None))
        if targets is None:
            return executor.run_tests(TestSelection(suite_names=[self.suite.name]))
        return executor.run_tests(TestSelection(targets, only_targets=True))


class Control(NamedTuple):
    """The run of every test with no mutant."""

    # In the order in which to try them.
    passing: list[str]
    failing: list[str]


class TrialResult(NamedTuple):
    """A run that hangs or crashes fails every test that it did not finish."""

    failed: list[str]
    skipped: list[str]


# A mutant may have removed the runner, the logs, the temporary directory or tddlock's own installation.
TRIAL_ERRORS = (CommandError, ImportError, OSError, ValueError)


class NewProcesses:
    """Starts the runner again for each trial. That suits every runner, and every line."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self.seconds = 0.0

    def control(self) -> Control:
        report = self._place.run(None)
        self.seconds = sum(run.seconds for run in report.runs)
        passing = [test for test, result in report.results.items() if result.status == PASSED]
        return Control(passing, sorted(report.with_status(FAILED)))

    def run_trial(self, tests: Sequence[str], mutant: int) -> TrialResult:
        limit = str(SLOWER * self.seconds + SLACK_SECONDS)
        # Many names would make too long a command.
        targets = tests if len(tests) <= 100 else sorted(set(map(file_of, tests)))
        try:
            report = self._place.run(targets, TDD_PROBE_MUTANT=str(mutant), TDD_TIMEOUT=limit)
        except TRIAL_ERRORS:
            return TrialResult(list(tests), [])
        broken = report.with_status(FAILED)
        failed = [test for test in tests if test in broken or file_of(test) in broken]
        settled = {*failed, *report.with_status(PASSED)}
        return TrialResult(failed, [test for test in tests if test not in settled])
