"""Tries mutants in forks of one pytest process, which spares each the time that pytest takes to start and collect."""

import json
import os
import select
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.report import Report
from enforce.system.forking import new_named_pipe
from enforce.system.orphan_processes import kill_children
from enforce.testing.probe.trials import NO_MUTANT, SLACK_SECONDS, SLOWER, TRIAL_ERRORS, Control, Place, TrialResult

_FOREVER = "1000000"


class _Ended(Exception):
    """pytest has gone."""


class Forks:
    """`directory` is an empty one, for the pipes."""

    def __init__(self, place: Place, directory: Path) -> None:
        self._place, self._directory = place, directory
        self._pool, self._server = ThreadPoolExecutor(1), Future[Report]()
        self._server.set_result(Report({}))
        self._times: dict[str, float] = {}
        self._asked, self._answered = (new_named_pipe(directory / name) for name in ("asked", "answered"))

    @property
    def seconds(self) -> float:
        return sum(self._times.values())

    def control(self) -> Control:
        try:
            tests = self._start()
            ended = self._ask(
                tests,
                NO_MUTANT,
                self._place.suite.settings.get("timeout", self._place.context.kinds.policy["timeout"]),
                False,
            )
        except _Ended:
            report = self._server.result()
            return Control([], sorted(report.unloaded))
        if len(ended) < len(tests):
            message = f"pytest hung or ended in {tests[len(ended)]}, with no mutant"
            raise NoVerdict(Refusal("run-incomplete", message, "Mend that test, and run the command again."))
        self._times = {test: seconds for test, _, seconds in ended}
        passing = sorted((test for test, status, _ in ended if status == "passed"), key=self._times.__getitem__)
        return Control(passing, [test for test, status, _ in ended if status == "failed"])

    def run_trial(self, tests: Sequence[str], mutant: int) -> TrialResult:
        """The trial stops at the first test that fails, hangs or crashes."""
        try:
            if self._server.done():
                self._start()
            ended = self._ask(tests, mutant, SLOWER * sum(map(self._times.__getitem__, tests)) + SLACK_SECONDS, True)
        except (_Ended, *TRIAL_ERRORS):
            return TrialResult(list(tests[:1]), [])  # As when a mutant floods the output.
        failed = [test for test, status, _ in ended if status == "failed"] or list(tests[len(ended) :][:1])
        return TrialResult(failed, [test for test, status, _ in ended if status == "skipped"])

    def close(self, is_orderly: bool) -> None:
        """The run is never a whole one, so all that matters of its verdict is whether it loaded the right code."""
        if is_orderly:
            os.write(self._asked, b"null\n")
        else:
            kill_children()
        self._pool.shutdown()
        for pipe in (self._asked, self._answered):
            os.close(pipe)
        error = self._server.exception()
        if is_orderly and isinstance(error, NoVerdict) and error.refusals[0].code == "foreign-code":
            raise error

    def _start(self) -> list[str]:
        with suppress(BlockingIOError):
            while os.read(self._asked, 65536):
                pass  # A question that an earlier process never read.
        self._server = self._pool.submit(
            self._place.run, None, TDD_PROBE_SERVER=str(self._directory), TDD_TIMEOUT=_FOREVER
        )
        return list(self._answer()["tests"])

    def _ask(
        self, tests: Sequence[str], mutant: int, seconds: float, stops_early: bool
    ) -> list[tuple[str, str, float]]:
        question = json.dumps({"tests": list(tests), "mutant": mutant, "seconds": seconds, "stops_early": stops_early})
        left = question.encode() + b"\n"
        while left:
            self._wait(writing=True)
            left = left[os.write(self._asked, left) :]
        return list(self._answer()["ended"])

    def _answer(self) -> Any:
        received = b""
        while not received.endswith(b"\n"):
            self._wait(writing=False)
            received += os.read(self._answered, 65536)
        return json.loads(received)

    def _wait(self, writing: bool) -> None:
        pipes = ([], [self._asked]) if writing else ([self._answered], [])
        while not any(select.select(*pipes, [], 0.05)):
            if self._server.done():
                raise _Ended
