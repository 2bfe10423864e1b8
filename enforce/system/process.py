"""Starts a runner, bounds its time and its output, and leaves nothing of it running."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO, NamedTuple

from enforce.rules.codes import Code
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.system.orphan_processes import contained, kill_group
from enforce.system.process_tree import ProcessTree
from enforce.system.programs import start, start_apart

TAIL_LINES = 25
# How long a runner that has reported everything may take to exit, as with a thread that never ends.
LINGER_SECONDS = 5.0
MOST_OUTPUT_BYTES = 100_000_000
KEPT_LOG_BYTES = 1_000_000
_POLL_SECONDS = 0.1
# A shell's own exit codes for a command that it could not start.
NOT_STARTED = (126, 127)

type Streams = tuple[IO[bytes], IO[bytes], IO[bytes]]


class Exit(NamedTuple):
    """`code` is None if the runner had to be stopped: it timed out, was cancelled, or lingered after its report."""

    code: int | None
    timed_out: bool
    seconds: float


def execute(
    command: Sequence[str],
    directory: Path,
    environ: Mapping[str, str],
    log: Path,
    timeout: float,
    has_reported: Callable[[], bool] = lambda: False,
    is_cancelled: Callable[[], bool] = lambda: False,
    outputs: Callable[[], Iterable[Path]] = tuple,
    *,
    streams: Streams | None = None,
    tree: ProcessTree | None = None,
) -> Exit:
    """Several threads may call this at once, and each call ends only the processes that it started.

    `outputs` gives other files that grow with what the tests print.
    `streams` are open files for the child's stdin, stdout and stderr. With them, nothing is written to the log.
    `tree` is for a caller that wants to watch the processes while they run.
    """
    tree = tree or ProcessTree()
    started = time.monotonic()
    deadline = started + timeout
    with contained(environ) as marked:
        child = _start(command, directory, marked, log, streams)
        try:
            tree.follow(child.pid)
            while child.returncode is None and (left := deadline - time.monotonic()) > 0 and not is_cancelled():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(min(left, _POLL_SECONDS))
                require_small([log, *outputs()], log)
                if streams and max(os.fstat(stream.fileno()).st_size for stream in streams[1:]) > MOST_OUTPUT_BYTES:
                    raise TooMuchOutput(log)
                tree.look_if_due()
                if has_reported():
                    deadline = min(deadline, time.monotonic() + LINGER_SECONDS)
            code = child.returncode
        finally:
            tree.kill()
            kill_group(child.pid)
            child.kill()
            child.wait()
    return Exit(code, code is None and not has_reported(), time.monotonic() - started)


def output_of(
    command: Sequence[str],
    directory: Path,
    environ: Mapping[str, str],
    log: Path,
    timeout: float,
    readable: Callable[[str], Iterable[str]] = str.splitlines,
) -> tuple[Exit, str]:
    """For a runner that prints its report. The log keeps the lines that `readable` gives."""
    offset = log.stat().st_size
    ended = execute(command, directory, environ, log, timeout)
    with log.open("r+b") as stream:
        stream.seek(offset)
        text = stream.read().decode(errors="replace").replace("\r\n", "\n")
        stream.truncate(stream.seek(offset))
        stream.write("".join(f"{line}\n" for line in readable(text)).encode())
    return ended, text


def _start(
    command: Sequence[str], directory: Path, environ: Mapping[str, str], log: Path, streams: Streams | None
) -> subprocess.Popen[bytes]:
    # A pipe would stay open for as long as any leftover child held it; a file does not make us wait.
    with nullcontext() if streams else log.open("ab") as output:
        stdin, stdout, stderr = streams or (subprocess.DEVNULL, output, output)
        try:
            return start_apart(command, directory, environ, stdin=stdin, stdout=stdout, stderr=stderr)
        except OSError as error:
            raise NotStarted(command, error) from error


class NotStarted(NoVerdict):
    def __init__(self, command: Sequence[str], error: OSError) -> None:
        hint = "Install it, or correct the command in .tdd/config.json."
        super().__init__(Refusal("runner-missing", f"cannot start {command[0]}: {error.strerror}", hint))
        # What a shell would have exited with.
        self.shell_code = 127 if isinstance(error, FileNotFoundError) else 126


def run_on_terminal(command: Sequence[str], directory: Path, environ: Mapping[str, str], keeps_stdout: bool) -> int:
    """With no time limit, and with Ctrl-C left to the command, since a debugger goes on after one.

    With `keeps_stdout`, all that the command prints goes to stderr.
    """
    earlier = signal.signal(signal.SIGINT, lambda number, frame: None)
    try:
        return start(command, directory, environ, stdout=sys.stderr if keeps_stdout else None).wait()
    except OSError as error:
        raise NotStarted(command, error) from error
    finally:
        signal.signal(signal.SIGINT, earlier)


class TooMuchOutput(NoVerdict):
    def __init__(self, log: Path, during: str | None = None) -> None:
        where = f", in {during}" if during else ""
        message = f"the run's output or report passed {MOST_OUTPUT_BYTES // 1_000_000} MB{where}"
        hint = "Make the tests print less, or print to a file of their own, and run the command again."
        super().__init__(*no_verdict("output-too-large", message, hint, log).refusals)


def require_small(files: Iterable[Path], log: Path) -> None:
    for file in files:
        with suppress(OSError):
            if file.stat().st_size > MOST_OUTPUT_BYTES:
                raise TooMuchOutput(log)


def shorten_log(log: Path) -> None:
    """Keeps its start and its end. In place, since the disk may be full."""
    half = KEPT_LOG_BYTES // 2
    with suppress(OSError), log.open("r+b") as stream:
        if (size := stream.seek(0, os.SEEK_END)) > KEPT_LOG_BYTES:
            gap = f"\n[tdd left out the middle of these {size:,} bytes]\n".encode()
            stream.seek(size - half)
            end = stream.read(half)
            stream.seek(half - len(gap))
            stream.write(gap + end)
            stream.truncate()


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text)


def log_tail(log: Path) -> str:
    if not log.exists():
        return ""
    with log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - 8000))
        lines = without_colours(stream.read().decode(errors="replace")).strip().splitlines()
    return "\n".join(line[:300] for line in lines[-TAIL_LINES:])


def no_verdict(code: Code, message: str, hint: str, log: Path) -> NoVerdict:
    """With the end of the runner's output, and where the rest is."""
    return NoVerdict(Refusal(code, message, hint, detail=log_tail(log), log=str(log)))
