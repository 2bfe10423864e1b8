"""Who can be pinged, and what state each is in."""

import os
import re
from typing import NamedTuple

from enforce.harnesses.harness import Client
from enforce.harnesses.table import HARNESSES
from enforce.rules.codes import Code
from enforce.slices.worktree import Worktree
from enforce.system.other_processes import programs_below
from enforce.team.ping.screens import Screen
from enforce.team.ping.tmux import Address, Pane, Tmux

_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "ash", "nu", "pwsh", "xonsh", "elvish")


class Sighting(NamedTuple):
    """`refused` is None for an agent that is idle. `why` follows the agent's name in a sentence."""

    refused: Code | None
    why: str
    pane: Pane | None = None
    client: Client | None = None


def known_agents(worktree: Worktree) -> dict[str, Address]:
    listed = {name: _address(worktree.root, given) for name, given in worktree.policy["pair"]["panes"].items()}
    seats = worktree.pair.seats if worktree.pair else {}
    return listed | {name: Address(**seat.pane) for name, seat in seats.items() if seat.pane}


def _address(root: str, given: str | dict[str, str]) -> Address:
    if isinstance(given, str):
        return Address(given)
    return Address(given["pane"], os.path.join(root, os.path.expanduser(path)) if (path := given.get("socket")) else "")


def sight(tmux: Tmux, address: Address) -> Sighting:
    pane = tmux.look(address)
    if pane is None:
        return Sighting("agent-offline", f"is offline: the tmux pane {address.pane} is gone")
    programs = _programs_in(pane)
    known = filter(None, (harness.client for harness in HARNESSES.values()))
    clients = [client for client in known if any(re.fullmatch(client.program, name) for name in programs)]
    if not clients:
        what = "has fallen back to a shell" if _is_shell(pane.program) else f"runs {pane.program}, no known agent"
        return Sighting("agent-absent", f"is not there: the pane {what}", pane)
    if pane.is_held or tmux.is_attended(pane.address):
        return Sighting("agent-in-use", "is in use by a person", pane)
    for client in clients:
        screen = screen_of(client, pane)
        if screen.draft is None:
            continue
        if screen.is_busy:
            return Sighting("agent-busy", "is busy", pane)
        if screen.draft:
            return Sighting("agent-in-use", "is in use by a person: there is text at its prompt", pane)
        return Sighting(None, "is idle", pane, client)
    return Sighting("agent-busy", "is not at its prompt, and may be showing a dialog", pane)


def instead(name: str) -> str:
    return f'Try again later, or pass it on with the turn: `tdd pair handoff --to {name} --ask "..."`.'


def screen_of(client: Client, pane: Pane) -> Screen:
    return Screen(client, pane.lines, pane.cursor_line, pane.title)


def _is_shell(program: str) -> bool:
    return program.lstrip("-") in _SHELLS


def _programs_in(pane: Pane) -> list[str]:
    """tmux names the leader of the foreground group. For `sh -c 'claude; sh'` or a wrapper, that is a shell."""
    # A job that an interactive shell has put in the background leads a group of its own, and so is left out.
    return programs_below(pane.pid, pane.program) if _is_shell(pane.program) else [pane.program]
