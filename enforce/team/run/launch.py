"""Runs one agent's process: its brief on stdin, its output in files, and an end to it if it hangs."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from enforce.rules.text import json_object
from enforce.system import process
from enforce.system.process_tree import ProcessTree

# A client that waits for nothing still runs its timers.
_BUSY_SHARE = 0.02
_LOOKS_PER_LIMIT = 10
_LAST_LINES = 5


class Launch(NamedTuple):
    """`log` lacks the endings of its three files. If it `is_sealed`, its output goes to files that have no name."""

    command: list[str]
    root: str
    environ: Mapping[str, str]
    log: Path
    is_sealed: bool
    idle: float
    timeout: float


class Ended(NamedTuple):
    """`code` is None if the agent had to be stopped."""

    code: int | None
    was_idle: bool
    seconds: float
    out: str
    err: str

    @property
    def reply(self) -> str:
        """Standard output, or the result that ends a stream of JSON events."""
        text = self.out.replace("\r\n", "\n").strip()
        last = json_object(text.rpartition("\n")[2]) or {}
        return str(last["result"]) if last.get("type") == "result" and "result" in last else text

    @property
    def last_words(self) -> str:
        tails = (process.without_colours(text).strip().splitlines()[-_LAST_LINES:] for text in (self.err, self.reply))
        return "\n".join(line[:300] for tail in tails for line in tail)


def launch(job: Launch, is_cancelled: Callable[[], bool]) -> Ended:
    with job.log.with_suffix(".brief").open("rb") as brief, _output(job, ".out") as out, _output(job, ".err") as err:
        watch = _Watch((out, err), job.idle)
        try:
            code, _, seconds = process.execute(
                job.command,
                Path(job.root),
                # Some clients take their project's directory from this variable, which only a shell would correct.
                {**job.environ, "PWD": job.root},
                job.log.with_suffix(".brief" if job.is_sealed else ".err"),
                job.timeout,
                is_cancelled=lambda: is_cancelled() or watch.is_idle(),
                streams=(brief, out, err),
                tree=watch.tree,
            )
        except process.NotStarted as error:
            err.write(error.refusals[0].message.encode(errors="backslashreplace"))
            code, seconds = error.shell_code, 0
        return Ended(code, watch.found_idle, seconds, _text_in(out), _text_in(err))


def _output(job: Launch, ending: str) -> IO[bytes]:
    return TemporaryFile() if job.is_sealed else job.log.with_suffix(ending).open("a+b")


def _text_in(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="replace")


class _Watch:
    """Counts the work of this agent's processes alone, since other agents may be running beside it."""

    def __init__(self, outputs: tuple[IO[bytes], ...], limit: float) -> None:
        self._outputs, self._limit = outputs, limit
        self._active_at = self._looked_at = time.monotonic()
        self._printed, self._worked = 0, 0.0
        self.tree = ProcessTree()
        self.found_idle = False

    def is_idle(self) -> bool:
        now = time.monotonic()
        if now - self._looked_at >= self._limit / _LOOKS_PER_LIMIT:
            printed = sum(os.fstat(stream.fileno()).st_size for stream in self._outputs)
            worked = self.tree.cpu_seconds()
            if printed != self._printed or worked - self._worked > _BUSY_SHARE * (now - self._looked_at):
                self._active_at = now
            self._looked_at, self._printed, self._worked = now, printed, worked
            self.found_idle = now - self._active_at > self._limit
        return self.found_idle
