"""A child process that calls functions for its parent, so that the child alone can be confined."""

import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, cast

lazy import psutil

from enforce.rules.refusal import CommandError, NoVerdict, Refusal
from enforce.system.forking import CAN_FORK
from enforce.system.interrupts import interrupt_main_thread, treat_as_ctrl_c
from enforce.system.programs import start_apart

_ENTRY_POINT = f"import {__name__} as worker; worker.serve_standard_streams()"

# Set only in a worker process.
_replies: IO[bytes] | None = None
_reply_lock = threading.Lock()


class WorkerError(Exception):
    """An unexpected exception in the worker. The message is its traceback."""


class WorkerProcess:
    """Functions, arguments and results are pickled. The first call runs while the worker has a single thread.

    `wrapper` is a command, such as `sandbox-exec -p PROFILE`, that executes the worker.
    """

    def __init__(self, on_progress: Callable[[str], None], wrapper: Sequence[str] = ()) -> None:
        self._on_progress = on_progress
        self._child: subprocess.Popen[bytes] | None = None
        self._pid = 0
        # A fork saves the interpreter's start-up, but would inherit the locks that other threads hold.
        if CAN_FORK and not wrapper and psutil.Process().num_threads() == 1:
            self._pid, self._requests, self._replies = _fork_worker()
            return
        command = [*wrapper, sys.executable, "-P", "-c", _ENTRY_POINT]
        self._child = start_apart(command, os.sep, os.environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._child.stdin and self._child.stdout
        self._requests, self._replies = self._child.stdin, self._child.stdout

    def call[Result](self, function: Callable[[], Result]) -> Result:
        """Return the result of `function` in the worker, or raise its exception."""
        request = pickle.dumps(function)
        try:
            self._requests.write(request)
            self._requests.flush()
            kind, value = pickle.load(self._replies)
            while kind == "progress":
                self._on_progress(value)
                kind, value = pickle.load(self._replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            message = "the process that runs the tests in the sandbox was killed"
            hint = "Run the command again. If a test kills its parent process, run that test in a child process."
            raise NoVerdict(Refusal("runner-crashed", message, hint)) from error
        if kind == "error":
            raise value
        return cast(Result, value)

    def interrupt(self) -> None:
        """Make the worker stop its child processes and exit. Any thread may call this."""
        with suppress(OSError):
            self._requests.close()

    def close(self) -> None:
        self.interrupt()
        self._replies.close()
        if self._child:
            self._child.wait()
        else:
            os.waitpid(self._pid, 0)


def send_progress(text: str) -> None:
    """Pass `text` from the worker to its parent's `on_progress`."""
    _send_reply("progress", text)


def _send_reply(kind: str, value: object) -> None:
    assert _replies
    content = pickle.dumps((kind, value))
    with _reply_lock:
        _replies.write(content)
        _replies.flush()


def _fork_worker() -> tuple[int, IO[bytes], IO[bytes]]:
    """Return the worker's pid, and the parent's ends of the request and reply pipes."""
    if sys.platform == "win32":
        raise OSError("Windows cannot fork")
    request_reader, request_writer = os.pipe()
    reply_reader, reply_writer = os.pipe()
    if pid := os.fork():
        os.close(request_reader)
        os.close(reply_writer)
        return pid, open(request_writer, "wb"), open(reply_reader, "rb")
    try:
        # The parent's garbage must not be finalized here too.
        gc.freeze()
        os.setsid()
        os.close(request_writer)
        os.close(reply_reader)
        _serve_requests(open(request_reader, "rb"), open(reply_writer, "wb"))  # noqa: SIM115
    finally:
        os._exit(0)


def serve_standard_streams() -> None:
    """The entry point of a worker that is not a fork."""
    try:
        _serve_requests(sys.stdin.buffer, sys.stdout.buffer)
    finally:
        os._exit(0)


def _serve_requests(requests: IO[bytes], replies: IO[bytes]) -> None:
    global _replies
    _replies = replies
    treat_as_ctrl_c("SIGINT", even_if_ignored=True)
    _answer_request(pickle.load(requests))
    pending: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
    threading.Thread(target=_read_requests, args=(requests, pending), daemon=True).start()
    while function := pending.get():
        _answer_request(function)


def _read_requests(requests: IO[bytes], pending: SimpleQueue[Callable[[], Any] | None]) -> None:
    """The pipe also closes when the parent is killed, so no test run outlives the parent."""
    try:
        while True:
            pending.put(pickle.load(requests))
    except Exception:
        pending.put(None)
        interrupt_main_thread()


def _answer_request(function: Callable[[], Any]) -> None:
    try:
        result = function()
    except Exception as error:
        is_expected = isinstance(error, CommandError | OSError)
        _send_reply("error", error if is_expected else WorkerError(traceback.format_exc()))
    else:
        _send_reply("result", result)
