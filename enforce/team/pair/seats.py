"""`tdd pair start` and `join`."""

import re

from enforce.rules.pair import VERSION, Pair, Seat
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import did_you_mean
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.store.agent_records import take_joining
from enforce.store.local import Local
from enforce.store.pair_log import PairLog
from enforce.store.policy.files import read_on_disk
from enforce.team.pair.agreements import proposal_facts
from enforce.team.pair.context import PairContext, live_pair
from enforce.team.ping.tmux import own_address


def start(worktree: Worktree, actor: Actor, file: str, given: str | None, harden: bool = False) -> CommandResult:
    """With no name the caller takes no seat, as when a person sets two agents to work."""
    actor.permit("pair start")
    name = given or worktree.environ.get("TDD_ACTOR", "")
    problem = proposal_facts(worktree, "problem", file)
    seat = {"seat": _seat(worktree, actor, name)._asdict()} if name else {}
    log, pair = PairLog(worktree.root), Pair(())
    with log.exclusive():
        if log.live():
            hint = "See it with `tdd pair status`. Take a seat with `tdd pair join NAME`, or end it: `tdd pair finish`."
            raise Refused(Refusal("pair-exists", "a pair is already at work in this repository", hint))
        log.put_away()
        log.append(pair, "start", name, version=VERSION, **problem, **seat, **({"harden": True} if harden else {}))
    message = f"STARTED: the problem is in {problem['path'] or problem['file']}"
    if not name:
        following = "Have each of the two run `tdd pair join NAME`."
        return CommandResult(message, _set_up_notes(worktree.local), {"name": None}, following)
    return _seated(worktree, actor, pair, name, message)


def _seated(worktree: Worktree, actor: Actor, pair: Pair, name: str, message: str) -> CommandResult:
    notes = [_known_by(actor, pair, name), *_set_up_notes(worktree.local)]
    return PairContext(worktree, actor, pair, name).done(message, notes)


def join(worktree: Worktree, actor: Actor, name: str, resume: bool) -> CommandResult:
    actor.permit("pair join")
    log = PairLog(worktree.root)
    live_pair(log)
    if (declared := worktree.environ.get("TDD_ACTOR", name)) not in (name, ""):
        message = f"TDD_ACTOR is {declared}, so your writes and commits would not count as {name}'s"
        raise BadInput(Refusal("usage", message, "Join under that name, or unset TDD_ACTOR."))
    seat = _seat(worktree, actor, name)
    with log.exclusive():
        pair = live_pair(log)
        _require_seat(pair, name, resume)
        _require_own_conversation(pair, name, seat)
        log.append(pair, "resume" if resume else "join", name, seat=seat._asdict())
    partner = pair.partner_of(name)
    return _seated(worktree, actor, pair, name, f"JOINED: {name}" + (f", with {partner}" if partner else ""))


def _require_seat(pair: Pair, name: str, resume: bool) -> None:
    if resume and name not in pair.seats:
        hint = did_you_mean(name, pair.seats) if len(pair.seats) == 2 else f"Run `tdd pair join {name}`."
        raise BadInput(Refusal("unknown-name", f"{name} has no seat to resume", hint))
    if resume:
        return
    if same := next((seated for seated in pair.seats if seated.lower() == name.lower()), None):
        hint = f"Choose another name. If you are {same}, back after a restart, run `tdd pair join {same} --resume`."
        raise Refused(Refusal("name-in-use", f"the name {same} is in use", hint))
    if len(pair.seats) == 2:
        hint = "To stand in for one of them, run `tdd pair join NAME --resume` with their name."
        raise Refused(Refusal("pair-full", f"both seats are taken, by {' and '.join(pair.seats)}", hint))


def _require_own_conversation(pair: Pair, name: str, seat: Seat) -> None:
    """The guard could not tell two seats of one conversation apart, unless one goes by TDD_ACTOR."""
    partner = pair.partner_of(name)
    if partner and seat.sort and seat.conversations and seat.conversations == pair.seats[partner].conversations:
        message = f"this conversation is {partner} already, and a subagent counts as part of it"
        raise Refused(Refusal("not-your-seat", message, f"Have {name} join from a conversation of their own."))


def _seat(worktree: Worktree, actor: Actor, name: str) -> Seat:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        hint = "Use up to 40 letters, digits, dots, hyphens and underscores, with a letter or a digit first."
        raise BadInput(Refusal("usage", f"`{name}` cannot be a name", hint))
    seen_by_guard = take_joining(worktree.local, name)
    is_agent = actor.caller.roles or actor.conversations
    sort = "" if worktree.environ.get("TDD_ACTOR") else "agent" if is_agent else "person"
    worktree.local.make()  # Hooks are silent in a worktree that has no .tdd/.
    address = own_address(worktree.environ)
    return Seat(worktree.root, actor.conversations or seen_by_guard, sort, address._asdict() if address else {})


def _known_by(actor: Actor, pair: Pair, name: str) -> str:
    if actor.name_in(pair) != name:
        return f"your shell looks like your partner's: each of you must set TDD_ACTOR, as in `export TDD_ACTOR={name}`"
    return f"this conversation is {name} from now on" if pair.seats[name].conversations else f"you are {name}"


def _set_up_notes(local: Local) -> list[str]:
    is_set_up = read_on_disk(local) is not None
    return [] if is_set_up else ["writes and commits are checked by the hooks, which `tdd init` installs"]
