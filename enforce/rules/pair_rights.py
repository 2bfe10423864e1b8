"""Which of a pair's two the caller is, and what that lets them do. Guard, steps and commit gate all ask here."""

from collections.abc import Mapping, Sequence

from enforce.rules.kinds import Kind
from enforce.rules.pair import Pair, owners_of
from enforce.rules.pair_moves import agreement_step
from enforce.rules.refusal import Refusal
from enforce.rules.wording import quoted

# What changes a slice or the branch, as a policy names it. The overrides are ways out, and wait for no turn.
_EDITING = ("git commit", "open", "red", "green", "close", "amend", "amend --reason", "abandon")


def name_of(pair: Pair, declared: str | None, conversations: Sequence[str], is_agent: bool) -> str | None:
    """The declared name, unless the conversation shows that it is the partner's. Else the only seat that fits."""
    if declared and not borrowed_refusal(pair, declared, conversations):
        return declared
    if joined := _joined_from(pair, conversations):
        # The nearest: not an agent that this one started, nor a process that it gave a name.
        distance = {name: (len(pair.seats[name].conversations), not pair.seats[name].sort) for name in joined}
        names = [name for name in joined if distance[name] == min(distance.values())]
    else:
        sort = "agent" if is_agent or conversations else "person"
        alike = {name: seat for name, seat in pair.seats.items() if seat.sort == sort}
        names = [name for name, seat in alike.items() if not (conversations and seat.conversations)]
    return names[0] if len(names) == 1 else None


def borrowed_refusal(pair: Pair, declared: str, conversations: Sequence[str]) -> Refusal | None:
    """For a conversation that has one seat and gives the name of the other."""
    own = _joined_from(pair, conversations)
    claimed = next((name for name in pair.seats if name.casefold() == declared.strip().casefold()), None)
    if not own or claimed is None or claimed in own:
        return None
    message = f"this conversation is {own[0]}, and cannot speak for {claimed}"
    return Refusal("not-your-seat", message, f"Leave that to {claimed}, and run `tdd pair wait`.")


def _joined_from(pair: Pair, conversations: Sequence[str]) -> list[str]:
    return [name for name, seat in pair.seats.items() if conversations and {*conversations} <= {*seat.conversations}]


class Rights:
    """Those of the caller `name`, who is None if nothing tells who they are."""

    def __init__(self, pair: Pair, name: str | None, fold_case: bool = False) -> None:
        self._pair, self._name, self._fold_case = pair, name, fold_case

    def write_refusal(self, path: str, kind: Kind) -> Refusal | None:
        pair, name = self._pair, self._name
        if kind == "control":
            return None
        is_source = kind == "source" and all(path != proposal.path for proposal in pair.proposals.values())
        owners = owners_of(pair, path, self._fold_case)
        if name not in pair.seats:
            return stranger_refusal(pair, name, path) if is_source or owners or pair.turn else None
        if len(owners) > 1:
            hint = f"Narrow one of them: `tdd pair lane {name} PATTERN...`."
            return Refusal("lane-overlap", f"{path} is in the lanes of both {' and '.join(owners)}", hint, path=path)
        if owners and owners != [name]:
            hint = f"Leave it to {owners[0]}, who frees it with `tdd pair lane {owners[0]} --done`."
            return Refusal("other-lane", f"{path} is in {owners[0]}'s lane", hint, path=path)
        if not owners and pair.turn not in (None, name):
            return turn_refusal(pair, f"{path} cannot change")._replace(path=path)
        if is_source and pair.unsettled:
            return agreement_refusal(pair, name, f"{path} is source")._replace(path=path)
        if is_source and not owners and pair.holder != name:
            message = f"{path} is source, which needs the turn or a lane"
            return Refusal("turn-not-taken", message, "Run `tdd pair take`.", path=path)
        return None

    def command_refusal(self, command: str) -> Refusal | None:
        """A stranger may yet be named on the command line, and is left to the commit gate."""
        pair, name = self._pair, self._name
        is_shut_out = name in pair.seats and pair.turn not in (None, name) and name not in pair.lanes
        if not is_shut_out or command not in _EDITING:
            return None
        shown = command if command.startswith("git ") else f"tdd {command}"
        return turn_refusal(pair, f"`{shown}` must wait")

    def sweep_refusal(self, command: str, worktree: str) -> Refusal | None:
        """For a git command that could take another's uncommitted work, which no later gate could bring back."""
        pair = self._pair
        others = [name for name, seat in pair.seats.items() if name != self._name and seat.worktree == worktree]
        if pair.holder in others:
            return turn_refusal(pair, f"`{command}` would change the whole worktree")
        if owner := next((name for name in others if name in pair.lanes), None):
            message = f"`{command}` would change the whole worktree, in which {owner} has a lane"
            return Refusal("other-lane", message, "Name only paths of your own, or wait until that lane has ended.")
        return None

    def step_refusal(self, command: str, worktree: str) -> Refusal | None:
        """For tdd itself, which must know who proves a slice to know who may review it."""
        pair, name = self._pair, self._name
        if name not in pair.seats and command in _EDITING:
            return stranger_refusal(pair, name)
        partner = pair.partner_of(name)
        if command in ("open", "red") and partner in pair.lanes and pair.seats[partner].worktree == worktree:
            message = f"a slice freezes the whole worktree, and {partner} has a lane in this one"
            hint = f"Run `git worktree add ../{name}`, move your uncommitted files there, "
            hint += f"and in it run `tdd pair join {name} --resume`."
            return Refusal("shared-worktree", message, hint)
        return self.command_refusal(command)

    def commit_refusals(self, kinds: Mapping[str, Kind], is_merge: bool) -> list[Refusal]:
        """`kinds` has the kind of each path that the commit itself changes."""
        pair, name = self._pair, self._name
        if is_merge and not kinds:
            return []
        if whole := self.command_refusal("git commit"):
            return [whole]
        found = [refusal for path, kind in kinds.items() if (refusal := self.write_refusal(path, kind))]
        if name not in pair.seats:
            hint = f"Say who you are: `TDD_ACTOR=NAME git commit`, where NAME is {' or '.join(pair.seats) or 'yours'}."
            found = found or ([stranger_refusal(pair, name)] if pair.turn else [])
            return [refusal._replace(hint=hint) if pair.seats else refusal for refusal in found[:1]]
        swept = [r.path for r in found if r.path and r.code in ("other-lane", "not-your-turn")]
        unstage = f"Run `git restore --staged -- {quoted(*swept)}`, and commit again without -a."
        untaken = [r.path for r in found if r.path and r.code == "turn-not-taken"]
        take = f"Run `git stash push -u -- {quoted(*untaken)}`, `tdd pair take` and `git stash pop`; then commit."
        return [r._replace(hint=unstage if r.path in swept else take if r.path in untaken else r.hint) for r in found]


def turn_refusal(pair: Pair, what: str) -> Refusal:
    whose = f"{pair.turn} holds the turn" if pair.is_taken else f"the turn was handed to {pair.turn}"
    return Refusal("not-your-turn", f"{what}: {whose}", "Run `tdd pair wait`, which returns when it is your move.")


def agreement_refusal(pair: Pair, name: str, what: str) -> Refusal:
    step = agreement_step(pair, name)
    assert step
    return Refusal("not-agreed", f"{what}, and {step.ask}", step.hint)


def stranger_refusal(pair: Pair, name: str | None, path: str | None = None) -> Refusal:
    who = f"{name} has no seat in it" if name else "tdd cannot tell which of them you are"
    seated = f" ({' and '.join(pair.seats)})" if pair.seats else ""
    message = f"a pair{seated} is at work in this repository, and {who}"
    hint = "If one of them is you, set TDD_ACTOR or run `tdd pair join NAME --resume`. Otherwise leave them to it."
    if len(pair.seats) < 2:
        hint = "Take a seat with `tdd pair join NAME`. If you had one, add `--resume`."
    return Refusal("not-in-pair", f"{path} cannot change: {message}" if path else message, hint, path=path)
