"""Looks at processes that tdd did not start itself."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

lazy import psutil

# Only Linux has this.
_PROCESSES = Path("/proc")


def others_working_in(root: str) -> list[str]:
    """Each as `name (pid N)`. This command's own shell, callers and pipeline do not count."""
    me = psutil.Process()
    ours = {me.pid, *(parent.pid for parent in me.parents())}
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid in ours or not Path(process.cwd()).is_relative_to(root):
                continue
            if process.ppid() != me.pid and not _reads_our_output(process.pid):
                found.append(f"{process.name()} (pid {process.pid})")
    return found


def _reads_our_output(pid: int) -> bool:
    """As the `tail` does in `tdd abandon | tail`."""
    with suppress(OSError):
        if not stat.S_ISFIFO((output := os.fstat(1)).st_mode):
            return False
        if _PROCESSES.is_dir():
            return os.path.samestat(os.stat(_PROCESSES / str(pid) / "fd/0"), output)
        # A shell puts the commands of a pipeline into one group.
        return (leader := _group_of(pid)) is not None and leader == _group_of(os.getpid())
    return False


def _group_of(pid: int) -> int | None:
    if sys.platform == "win32":
        return None
    return os.getpgid(pid)


def programs_below(ancestor: int, leader_name: str) -> list[str]:
    """The programs of those of its descendants whose process group has a leader of this name."""
    found = []
    with suppress(psutil.Error):
        for child in psutil.Process(ancestor).children(recursive=True):
            with suppress(psutil.Error, OSError):
                if psutil.Process(_group_of(child.pid) or child.pid).name() == leader_name:
                    found += [os.path.basename(word) for word in child.cmdline()[:1]]
    return found


def output_files_of(pid: str) -> list[Path]:
    """Where its stdout and stderr go now, even if those files have no name. These paths exist only on Linux."""
    return [_PROCESSES / pid / "fd" / stream for stream in "12"]
