"""What it takes to talk to a runner that forks."""

import os
import sys

from enforce.system.paths import StrPath

# Windows cannot fork, and on macOS a fork crashes once the process has used one of the system's frameworks.
CAN_FORK = sys.platform not in ("win32", "darwin")


def new_named_pipe(path: StrPath) -> int:
    """Open for both ends, so that neither side waits for the other to come."""
    if sys.platform == "win32":
        raise OSError("Windows has no pipes among its files")
    os.mkfifo(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)
