"""`tdd ping`: checks the question, and chooses an agent that may be asked it."""

import os
import tempfile
import time
from binascii import crc32
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from enforce.harnesses.harness import Client
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import printable
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.team.ping.agents import Sighting, instead, known_agents, sight
from enforce.team.ping.exchange import Exchange
from enforce.team.ping.tmux import Address, Tmux, own_address

# Clients fold a much longer paste into a placeholder, which could not be checked before it is submitted.
MOST_CHARACTERS = 500


def ping(
    worktree: Worktree, actor: Actor, wanted: str | None, question: str, timeout: float, given: str | None
) -> CommandResult:
    actor.permit("ping")
    question = _one_line(question)
    tmux, agents = Tmux(worktree.environ), known_agents(worktree)
    me = actor.name_in(worktree.pair, given) if worktree.pair else given or worktree.environ.get("TDD_ACTOR")
    if not agents:
        hint = "Have the agent run `tdd pair join NAME` in its tmux pane, or list it under pair.panes in the config."
        raise Refused(Refusal("no-agents", "no agent is known to be in a tmux pane", hint))
    if wanted is None and question in agents:
        hint = "Give it after the name, in quotes."
        raise BadInput(Refusal("usage", f"the question for {question} is missing", hint))
    name = _named(agents, wanted) if wanted is not None else _only_idle(worktree, tmux, agents, me)
    seen = sight(tmux, agents[name])
    if _is_caller(worktree, name, seen, me):
        raise Refused(Refusal("ping-self", f"{name} is you", "Name another agent, or leave the name out."))
    with _alone(name, _require_idle(name, seen)[0]):
        # Another ping may have come and gone since the first look.
        address, client = _require_idle(name, sight(tmux, agents[name]))
        began = time.monotonic()
        answer = Exchange(tmux, name, address, client).ask(question, me, timeout)
    lines = [*(["[the start of the answer is off the screen]"] if answer.is_partial else []), answer.text]
    seconds = round(time.monotonic() - began, 2)
    fields = {"agent": name, "answer": answer.text, "partial": answer.is_partial, "seconds": seconds}
    return CommandResult(f"{name} answered", (), fields, page="\n".join(lines))


def _one_line(question: str) -> str:
    line = " ".join(question.split())
    if not line or len(line) > MOST_CHARACTERS or printable(line) != line:
        fault = "is empty" if not line else "is too long" if printable(line) == line else "holds a control character"
        hint = f"Ask in up to {MOST_CHARACTERS} characters of plain text. For more, use `tdd pair handoff`."
        raise BadInput(Refusal("usage", f"the question {fault}", hint))
    return line


def _named(agents: dict[str, Address], wanted: str) -> str:
    names = [name for name in agents if name == wanted] or [n for n in agents if n.lower().startswith(wanted.lower())]
    if len(names) == 1 and wanted:
        return names[0]
    hint = f"Use one of: {', '.join(sorted(names or agents))}."
    if names:
        raise BadInput(Refusal("ambiguous-agent", f"`{wanted}` does not single out an agent", hint))
    raise BadInput(Refusal("unknown-agent", f"there is no agent `{wanted}`", hint))


def _only_idle(worktree: Worktree, tmux: Tmux, agents: dict[str, Address], me: str | None) -> str:
    seen = {name: sight(tmux, address) for name, address in sorted(agents.items())}
    others = {name: one for name, one in seen.items() if not _is_caller(worktree, name, one, me)}
    # One pane may have a name from the config and another from the pair.
    idle = list({one.pane.address: name for name, one in others.items() if one.pane and not one.refused}.values())
    if len(idle) > 1:
        raise BadInput(Refusal("ambiguous-agent", "more than one agent is idle", f"Name one of: {', '.join(idle)}."))
    if not idle:
        states = "; ".join(f"{name} {one.why}" for name, one in others.items()) or "you are the only one"
        raise Refused(Refusal("no-idle-agent", f"no agent is idle: {states}", instead("NAME")))
    return idle[0]


def _is_caller(worktree: Worktree, name: str, seen: Sighting, me: str | None) -> bool:
    own = own_address(worktree.environ)
    if name == me or own is None or seen.pane is None:
        return name == me
    return (own.pane, own.server) == (seen.pane.address.pane, seen.pane.address.server)


def _require_idle(name: str, seen: Sighting) -> tuple[Address, Client]:
    if seen.refused:
        raise Refused(Refusal(seen.refused, f"{name} {seen.why}", instead(name)))
    assert seen.pane and seen.client
    return seen.pane.address, seen.client


@contextmanager
def _alone(name: str, address: Address) -> Iterator[None]:

    mutex = FileLock(os.path.join(tempfile.gettempdir(), f"tdd-ping-{crc32(repr(address).encode()):08x}"), timeout=0)
    try:
        with mutex:
            yield
    except Timeout as error:
        raise Refused(Refusal("agent-busy", f"{name} is busy with another ping", instead(name))) from error
