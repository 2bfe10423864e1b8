"""For the probe: pytest collects once, and then runs each set of tests that it is asked for in a fork of itself."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Generator
from typing import Any

import pytest
from tddlock_events import note_foreign_code
from tddlock_marks import STATE, now_in

# Nothing loads this file on Windows, and this line tells mypy so.
assert sys.platform != "win32"


class Server:
    """`directory` has the two pipes, `asked` and `answered`, on which each line is one message in JSON."""

    def __init__(self, directory: str, id_of: Callable[[Any], str]) -> None:
        self._directory, self._id_of = directory, id_of
        self._statuses: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        items = {self._id_of(item): item for item in session.items}
        with (
            open(f"{self._directory}/answered", "w", buffering=1) as answers,
            open(f"{self._directory}/asked") as asked,
        ):
            print(json.dumps({"tests": list(items)}), file=answers)
            for request in iter(lambda: json.loads(asked.readline() or "null"), None):
                print(json.dumps(self._answer([items[test] for test in request["tests"]], request)), file=answers)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        test = STATE.test
        now_in(test if fixturedef.scope == "function" else "")
        yield
        now_in(test)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._statuses.append(report.outcome)

    def _answer(self, items: list[Any], request: dict[str, Any]) -> dict[str, Any]:
        """The outcome and the seconds of each test that ended. The run was cut short if one is missing."""
        reading, writing = os.pipe()
        child = os.fork()
        if not child:
            try:
                os.setpgid(0, 0)
                self._run(items, request, os.fdopen(writing, "wb", buffering=0))
            finally:
                os._exit(0)
        os.close(writing)
        received, deadline = b"", time.monotonic() + request["seconds"]
        while (
            not received.endswith(b"\n\n") and select.select([reading], [], [], max(0, deadline - time.monotonic()))[0]
        ):
            if not (more := os.read(reading, 65536)):
                break
            received += more
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(OSError):
                kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(reading)
        return {"ended": [json.loads(line) for line in received.split(b"\n")[:-1] if line]}

    def _run(self, items: list[Any], request: dict[str, Any], results: Any) -> None:
        STATE.mutant, os.environ["TDD_PROBE_MUTANT"] = request["mutant"], str(request["mutant"])
        clock, encode = time.perf_counter, json.JSONEncoder().encode
        for item, following in zip(items, [*items[1:], None]):
            self._statuses, started = [], clock()
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            status = next((one for one in ("failed", "skipped") if one in self._statuses), "passed")
            if status == "failed" and request["stops_early"]:
                # Shared fixtures may hold a database or a directory.
                with contextlib.suppress(Exception):
                    item.session._setupstate.teardown_exact(None)
            results.write(f"{encode([self._id_of(item), status, clock() - started])}\n".encode())
            if status == "failed" and request["stops_early"]:
                break
        if request["mutant"] < 0:
            note_foreign_code()
        results.write(b"\n")
