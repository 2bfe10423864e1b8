"""Ends whatever a test run leaves running, even if tdd itself is killed.

Every process of a run carries a token in its environment, and runs in other threads have other tokens.
This file also runs as a script, the watcher, which ends those processes if tdd dies.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

lazy import psutil

# Lazy, because the watcher runs as a script and may not find its package.
lazy from enforce.system.programs import start_apart

_TOKEN = "TDD_RUN_TOKEN"
_WATCHER = "tdd-watch"
# The pipe closes without a line only if tdd has died. Until then a shell, where there is one, waits in Python's place.
_WAITING_SHELL = ("/bin/sh", "-c", 'read -r _ || exec "$@"', "sh")


@contextmanager
def contained(environ: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
    """No process that is started with the environment that this gives outlives the block."""
    if environ.get(_TOKEN, "").startswith(f"{os.getpid()}-"):
        yield environ
        return
    token = f"{os.getpid()}-{os.urandom(8).hex()}"
    watcher = _start_watcher(token)
    try:
        yield {**environ, _TOKEN: token}
    finally:
        kill_marked(token)
        watcher.communicate(b"\n")


def _start_watcher(token: str) -> subprocess.Popen[bytes]:
    # If a test runs tdd, the outer run's end must leave this one to do its work.
    environ = {name: value for name, value in os.environ.items() if name != _TOKEN}
    shell = _WAITING_SHELL if sys.platform != "win32" and os.path.exists(_WAITING_SHELL[0]) else ()
    command, quiet = [*shell, sys.executable, "-P", __file__, _WATCHER, token], subprocess.DEVNULL
    return start_apart(command, os.sep, environ, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)


def is_watcher(process: psutil.Process) -> bool:
    with suppress(psutil.Error, OSError):
        return _WATCHER in process.cmdline()
    return False


def kill_group(leader: int) -> None:
    """Windows has no way to kill a group."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def kill_marked(token: str) -> None:
    killed: set[int] = set()
    # Again after each find, since that process may have forked in the meantime.
    while True:
        before = len(killed)
        # Not `process_iter`, whose cache all threads share.
        for pid in set(psutil.pids()) - killed:
            with suppress(psutil.Error, OSError):
                if (process := psutil.Process(pid)).environ().get(_TOKEN) == token:
                    killed.add(pid)
                    # Its group may hold children that it gave an empty environment.
                    kill_group(pid)
                    process.kill()
        if len(killed) == before:
            return


def kill_children() -> None:
    """Those of every thread, so this is only for a command that is ending."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            child.kill()


if __name__ == "__main__" and not sys.stdin.readline():
    kill_marked(sys.argv[-1])
