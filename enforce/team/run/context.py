"""Where a run works: one worktree, the steps taken in it, and the notes that outlive a killed run."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TypedDict, cast

from enforce.git.objects import Change
from enforce.rules.commit_messages import Occasion
from enforce.rules.lock import BOARD, Fallback
from enforce.rules.phases import FROZEN, phase_of
from enforce.rules.refusal import CommandError
from enforce.rules.result import CommandResult
from enforce.slices.actor import Actor
from enforce.slices.hooked_commit import MessageRejected, commit_paths, messages_for, setting_for
from enforce.slices.step_commit import with_commit
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.store import journal
from enforce.store.local import Local
from enforce.system.files import remove
from enforce.system.paths import with_slashes
from enforce.team.run.agents import Part
from enforce.team.run.briefs import Writer
from enforce.team.run.memory import MEMORY

LEAD = Part("tdd run", "lead")
_NOTES = "run/item.json"


class Parking(TypedDict):
    """What is left to take back, once an item's work is safe on its branch."""

    base: str
    slice: str
    paths: list[str]


class Notes(TypedDict):
    """What the lock does not say of the item in hand.

    `paths` were changed by returns that kept the rules. `returned` names an agent whose return awaits its step.
    `concerns` pairs a builder with a doubt that is not yet on the lock. `is_warned` is set by a `fitted` finding.
    For parked work that has come back, `before` is the commit that it grew from, and `merged_onto` is the one into
    which the run merged it, unless a person did.
    """

    item: str
    paths: list[str]
    returned: str
    gaps: dict[str, str]
    fallbacks: list[Fallback]
    concerns: list[tuple[str, str]]
    is_warned: bool
    before: str
    merged_onto: str
    parking: Parking | None


class RunContext:
    """`starter` has the rights of whoever started the run. `plan` is the plan's path, if there is one."""

    def __init__(self, starter: Invocation, say: Callable[[str], None], plan: str = "") -> None:
        self.starter, self.say = starter, say
        self.worktree, self.actor, self.suites = self._invocation(LEAD.name, LEAD.role).parts
        # Logs, patches and memories are kept where the user is, since a worker's worktree does not last.
        self.keeper = Local(starter.home)
        self.briefs = Writer(self.worktree, self.keeper, plan)
        self.alerts: list[str] = []
        self.notes = cast(Notes, {**_blank(""), **(self.worktree.local.read(_NOTES) or {})})

    def _invocation(self, name: str, role: str | None) -> Invocation:
        environ = {k: v for k, v in self.starter.worktree.environ.items() if k != "TDD_ROLE" or role is None}
        # A slice takes each `commit` in the reflog for its own, and a parked one must not take the other items'.
        worktree = Worktree(self.starter.worktree.root, environ | {"TDD_ACTOR": name, "GIT_REFLOG_ACTION": LEAD.name})
        return Invocation(worktree, Actor(worktree, role), self.starter.progress, self.starter.home)

    def step(
        self, name: str, action: Callable[[Invocation], CommandResult], by: Part | None = LEAD, commit: bool = False
    ) -> CommandResult:
        """Takes a step as the command would. With `by` None it has the starter's own rights, for an override."""
        call = self._invocation(by.name, by.role) if by else self._invocation(LEAD.name, None)
        try:
            with call.worktree as worktree, worktree.exclusive():
                result = with_commit(worktree, name, partial(action, call)) if commit else action(call)
        except CommandError as error:
            journal.record(self.worktree.local, name, error.refusals)
            if isinstance(error, MessageRejected):
                raise _with_way_on(error, call.worktree, Occasion(name, "")) from error
            raise
        finally:
            self.worktree.refresh()
        journal.record(self.worktree.local, name, slice=result.fields.get("id"))
        if result.message:
            self.tell(result.message)
        return result

    def alert(self, line: str) -> None:
        self.alerts.append(line)
        self.say(line)

    def give_notice(self, notices: Sequence[str]) -> None:
        for notice in notices:
            self.alert(f"NOTICE: {self.notes['item']}: {notice}")

    def tell(self, news: str) -> None:
        self.say(f"{self.notes['item']}  {news}" if self.notes["item"] else news)

    @property
    def base(self) -> str:
        """A commit that has none of the item's unproved work."""
        return self.notes["before"] or "HEAD"

    def shown(self, file: str | os.PathLike[str]) -> str:
        return with_slashes(os.fspath(file).removeprefix(self.keeper.root + os.sep))

    def take_up(self, item: str) -> None:
        """An empty name puts the item down."""
        if self.notes["item"] != item:
            self.notes = _blank(item)
            self.note()

    def note(self, **changes: object) -> None:
        self.notes = cast(Notes, self.notes | changes)
        if self.notes["item"]:
            self.worktree.local.write(_NOTES, self.notes)
        else:
            remove(self.worktree.local.path(_NOTES))

    def uncommitted(self) -> list[Change]:
        self.worktree.refresh()
        return self.worktree.uncommitted()

    def commit(self, occasion: Occasion, paths: Sequence[str] = (), body: Sequence[str] = ()) -> None:
        """The changes to the board, to memories and in these paths, if there are any, through the user's hooks."""
        changed = [c.path for c in self.uncommitted() if c.path.startswith((BOARD, MEMORY)) or c.path in paths]
        if not changed:
            return
        try:
            commit_paths(self.worktree, changed, messages_for(self.worktree, occasion, *body))
        except MessageRejected as rejected:
            raise _with_way_on(rejected, self.worktree, occasion) from rejected


def _with_way_on(rejected: MessageRejected, worktree: Worktree, occasion: Occasion) -> MessageRejected:
    """`tdd run` has no -m, and the config cannot change while a slice has frozen it."""
    hint = f"For a message that the hook accepts, {setting_for(occasion)}, and commit that file. Then run this again."
    if phase_of(worktree.current.lock) in FROZEN:
        by_hand = f'`tdd {occasion.step} --commit -m "..."`' if occasion.step in ("green", "close") else "`git commit`"
        hint = f"Make this commit yourself with {by_hand}, then run this again. "
        hint += f"Once this slice is closed, {setting_for(occasion)}."
    return MessageRejected(rejected.refusals[0]._replace(hint=hint))


def alone_in(local: Local) -> AbstractContextManager[None]:
    return local.exclusive("run-mutex", holder="`tdd run`")


def _blank(item: str) -> Notes:
    return Notes(
        item=item,
        paths=[],
        returned="",
        gaps={},
        fallbacks=[],
        concerns=[],
        is_warned=False,
        before="",
        merged_onto="",
        parking=None,
    )
