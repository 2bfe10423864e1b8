"""Starts tmux, to look at a pane and to type into it."""

import os
import subprocess
import time
from collections.abc import Mapping
from typing import NamedTuple

from enforce.rules.refusal import NoVerdict, Refusal
from enforce.system.programs import find_program

_SECONDS = 5
# A person whose last key is this recent is still at the pane.
_ATTENTION_SECONDS = 10
_FACTS = (
    "#{pid} #{pane_id} #{pane_pid} #{pane_dead} #{cursor_y} "
    "#{pane_in_mode}#{pane_synchronized}#{pane_input_off}\n#{socket_path}\n#{pane_current_command}\n#{pane_title}"
)


class Address(NamedTuple):
    """With no `socket` it is the caller's own server. `server` is its pid, since a new one numbers panes afresh."""

    pane: str
    socket: str = ""
    server: str = ""


class Pane(NamedTuple):
    """`lines` are the screen with its colour codes. `is_held` is for copy mode and the like."""

    address: Address
    pid: int
    program: str
    title: str
    lines: list[str]
    cursor_line: int
    is_held: bool


def own_address(environ: Mapping[str, str]) -> Address | None:
    parts = environ.get("TMUX", "").rsplit(",", 2)
    return Address(environ["TMUX_PANE"], *parts[:2]) if len(parts) == 3 and environ.get("TMUX_PANE") else None


class Tmux:
    def __init__(self, environ: Mapping[str, str]) -> None:
        program = find_program("tmux", environ)
        if program is None:
            hint = "Install tmux and run the agents in it, or leave the question with `tdd pair handoff`."
            raise NoVerdict(Refusal("no-tmux", "`tdd ping` needs tmux, which is not on PATH", hint))
        self._program, self._environ = program, environ

    def look(self, address: Address) -> Pane | None:
        """None for a pane that is gone."""
        target = _exact(address.pane)
        # capture-pane fails for an unknown target, where display-message would describe some other pane.
        commands = ("capture-pane", "-p", "-e", "-t", target, ";", "display-message", "-p", "-t", target, _FACTS)
        said = self._run(address, *commands)
        if said is None:
            return None
        *lines, numbers, socket, program, title = said.removesuffix("\n").split("\n")
        server, pane, pid, dead, cursor_line, modes = numbers.split()
        if dead == "1" or address.server not in ("", server):
            return None
        return Pane(Address(pane, socket, server), int(pid), program, title, lines, int(cursor_line), "1" in modes)

    def is_attended(self, address: Address) -> bool:
        clients = self._run(address, "list-clients", "-F", "#{pane_id} #{client_activity}") or ""
        seen = [line.split() for line in clients.splitlines()]
        return any(pane == address.pane and time.time() - int(at) < _ATTENTION_SECONDS for pane, at in seen)

    def paste(self, address: Address, text: str) -> None:
        """The text goes in on stdin and out as a bracketed paste, so neither tmux nor the agent reads keys in it."""
        buffer = f"tdd-ping-{os.getpid()}"
        paste = ("paste-buffer", "-p", "-d", "-b", buffer, "-t", address.pane)
        if self._run(address, "load-buffer", "-b", buffer, "-", ";", *paste, stdin=text) is None:
            self._run(address, "delete-buffer", "-b", buffer)

    def press(self, address: Address, key: str) -> None:
        self._run(address, "send-keys", "-t", address.pane, key)

    def _run(self, address: Address, *words: str, stdin: str = "") -> str | None:
        command = [self._program, "-u", *(["-S", address.socket] if address.socket else []), *words]
        try:
            done = subprocess.run(
                command, env=self._environ, input=stdin.encode(), capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            message = f"tmux did not answer in {_SECONDS} s"
            raise NoVerdict(Refusal("tmux-failed", message, "See that its server is not suspended.")) from error
        said = done.stderr.decode(errors="replace")
        if any(denial in said.lower() for denial in ("not permitted", "permission denied", "version mismatch")):
            hint = "If a sandbox keeps you from its socket, leave the question with `tdd pair handoff`."
            raise NoVerdict(Refusal("tmux-failed", "tmux cannot be reached from here", hint, detail=said))
        return None if done.returncode else done.stdout.decode(errors="replace")


def _exact(target: str) -> str:
    """tmux would take `work` for the session `workshop`."""
    return target if target.startswith(("%", "@", "$", "=")) else f"={target}" + ("" if ":" in target else ":")
