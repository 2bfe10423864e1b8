"""The pair as one of its two sees it, for the length of one command."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property

from enforce.rules.pair import MoveKind, Pair, owners_of
from enforce.rules.pair_moves import NextMove, agreement_step, next_step_of
from enforce.rules.pair_rights import stranger_refusal
from enforce.rules.policy import Policy
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import did_you_mean, listed, quoted
from enforce.slices.actor import Actor
from enforce.slices.tool_settings import TOOL_SETTINGS
from enforce.slices.worktree import Worktree
from enforce.store.pair_log import PairLog
from enforce.team.pair.checkouts import Checkout, catching_up, checkout_at
from enforce.team.pair.hardening import check_hardening
from enforce.team.pair.reviews import open_locks, open_slices

_HOW_TO_START = "Write the problem down, and run `tdd pair start PROBLEM_FILE --as NAME`."
NO_PAIR = Refusal("no-pair", "no pair is at work in this repository", _HOW_TO_START)


def live_pair(log: PairLog) -> Pair:
    pair = log.live()
    if pair is None:
        raise Refused(NO_PAIR)
    return pair


class PairContext:
    def __init__(self, worktree: Worktree, actor: Actor, pair: Pair, given: str | None) -> None:
        name = actor.name_in(pair, given)
        if name is None or name not in pair.seats:
            refusal = stranger_refusal(pair, name)
            hint = f"Say who you are, with {' or '.join(f'`--as {seated}`' for seated in pair.seats)}."
            raise Refused(refusal._replace(hint=hint) if len(pair.seats) == 2 else refusal)
        self.worktree, self.pair, self.name = worktree, pair, name
        self.log = PairLog(worktree.root)
        check_hardening(worktree, pair)

    @cached_property
    def here(self) -> Checkout:
        return Checkout(self.worktree.root, self.worktree.git)

    @property
    def partner(self) -> str:
        partner = self.pair.partner_of(self.name)
        if partner is None:
            step = agreement_step(self.pair, self.name)
            assert step
            raise Refused(Refusal("no-partner", step.ask, step.hint))
        return partner

    def seated(self, name: str) -> str:
        if name not in (self.name, self.partner):
            raise BadInput(Refusal("unknown-name", f"{name} is not in the pair", did_you_mean(name, self.pair.seats)))
        return name

    def record(self, move: MoveKind, **facts: object) -> None:
        self.log.append(self.pair, move, self.name, **facts)

    def step(self) -> NextMove:
        behind = catching_up(self.pair, self.name, self.worktree.git) if self.pair.holder == self.name else None
        return next_step_of(self.pair, self.name, open_slices(self.pair, self.worktree.environ), behind)

    def done(self, message: str, notes: Sequence[str] = (), hint: str = "", **fields: object) -> CommandResult:
        step = self.step()
        shown = {"name": self.name, "turn": self.pair.turn, "holder": self.pair.holder, "your_move": step.is_mine}
        return CommandResult(message, notes, shown | fields, hint or step.hint)

    def require_clean(self, rule: str, but: tuple[str, ...] = ()) -> None:
        """`but` has the directories that do not count."""
        loose = loose_files(self.worktree.policy, self.pair, self.here, self.pair.partner_of(self.name))
        if paths := [path for path in loose if not path.startswith(but)]:
            hint = f"Commit that, or set it aside with `git stash push -u -- {quoted(*paths)}`. Then run this again."
            raise Refused(Refusal("dirty-tree", f"{rule}; not committed: {listed(paths)}", hint, path=paths[0]))

    def quiet_minutes(self) -> float | None:
        """How long nobody has moved, once that is long enough to count as a stall."""
        # One's own note shows nothing of the partner.
        moved = next(move for move in reversed(self.pair.log) if (move["move"], move["by"]) != ("note", self.name))
        times = [moved["at"], *(lock["updated"] for lock in open_locks(self.pair).values())]
        last = max(datetime.fromisoformat(at).timestamp() for at in times)
        limit = self.worktree.policy["pair"]["stall_minutes"] * 60
        partner, editors = self.pair.partner_of(self.name), {self.pair.holder, *self.pair.lanes}
        # A partner who commits is at work. In a shared worktree, the caller's own commits would pass for theirs.
        if time.time() - last >= limit and partner and partner in editors:
            worktree = self.pair.seats[partner].worktree
            theirs = checkout_at(worktree, self.worktree.git)
            if theirs and not (worktree == self.worktree.root and self.name in editors):
                committed = theirs.committed_at
                last = max(last, committed) if committed <= time.time() else last
        quiet = time.time() - last
        return quiet / 60 if quiet >= limit else None

    def require_stall(self) -> float:
        quiet = self.quiet_minutes()
        if quiet is None:
            limit = self.worktree.policy["pair"]["stall_minutes"]
            message = f"{self.partner} is not stalled: the last move was less than {limit:g} minutes ago"
            raise Refused(Refusal("not-stalled", message, "Run `tdd pair wait`, which reports a stall."))
        return quiet


def loose_files(policy: Policy, pair: Pair, checkout: Checkout, *lanes_of: str | None) -> list[str]:
    """What is not committed, apart from the proposals, which their digests hold, and from these owners' lanes."""
    proposed = {proposal.path for proposal in pair.proposals.values()}
    paths = [path for path in checkout.uncommitted() if path not in proposed and path not in TOOL_SETTINGS]
    return [path for path in paths if set(lanes_of).isdisjoint(owners_of(pair, path, policy["fold_case"]))]


@contextmanager
def moving(worktree: Worktree, actor: Actor, command: str, given: str | None) -> Iterator[PairContext]:
    """One move at a time, in all the worktrees."""
    actor.permit(f"pair {command}")
    log = PairLog(worktree.root)
    live_pair(log)  # Before the mutex, which would leave a file in a repository that has no pair.
    with log.exclusive():
        yield PairContext(worktree, actor, live_pair(log), given)
