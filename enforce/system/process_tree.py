"""Keeps track of one child and of all that descends from it."""

import time
from contextlib import suppress

lazy import psutil

from enforce.system.orphan_processes import is_watcher, kill_group

_SECONDS_BETWEEN_LOOKS = 1.0


class ProcessTree:
    """A process that was seen once stays a member, even after its parent has ended or it has left the group.

    This finds what the token in the environment cannot: macOS hides the environment of the system's own programs.
    """

    def __init__(self) -> None:
        self._cpu_seconds: dict[psutil.Process, float] = {}
        self._ended_seconds = 0.0
        self._looked_at = time.monotonic()

    def follow(self, pid: int) -> None:
        with suppress(psutil.Error):
            self._cpu_seconds[psutil.Process(pid)] = 0.0

    def look_if_due(self) -> None:
        """A look reads the system's whole list of processes, so it is not taken at every poll."""
        if time.monotonic() - self._looked_at >= _SECONDS_BETWEEN_LOOKS:
            self._look()

    def cpu_seconds(self) -> float:
        """Never falls, not even when a member ends."""
        self._look()
        for member in self._cpu_seconds:
            with suppress(psutil.Error):
                times = member.cpu_times()
                self._cpu_seconds[member] = times.user + times.system + times.children_user + times.children_system
        return self._ended_seconds + sum(self._cpu_seconds.values())

    def kill(self) -> None:
        self._look()
        for member in self._cpu_seconds:
            with suppress(psutil.Error):
                # The watcher of a tdd that a test started must stay, to end what that tdd leaves.
                if not is_watcher(member):
                    kill_group(member.pid)
                    member.kill()

    def _look(self) -> None:
        self._looked_at = time.monotonic()
        found: set[psutil.Process] = set()
        for member in list(self._cpu_seconds):
            if not member.is_running():
                self._ended_seconds += self._cpu_seconds.pop(member)
            elif member not in found:
                with suppress(psutil.Error):
                    found.update(member.children(recursive=True))
        for process in found:
            self._cpu_seconds.setdefault(process, 0.0)
