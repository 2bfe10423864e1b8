"""Watches the processes that work in a sandbox."""

import time
from contextlib import suppress
from pathlib import Path

import psutil


def working_in(directory):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if Path(process.cwd()).is_relative_to(directory):
                found.append(process.cmdline())
    return found


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def wait_until_none_in(directory):
    assert wait_for(lambda: not working_in(directory)), working_in(directory)
