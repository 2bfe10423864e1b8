"""Where the board stands, computed from receipts and from what checks were seen to do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Literal

from enforce.rules.lock import Lock, Stamp, provers_of
from enforce.rules.tally import standing, tally
from enforce.rules.wording import counted, listed
from enforce.store.board import DEFAULT_CAP, Attempt, Item, Override, check_digest, needs_test, open_question
from enforce.team.board.goal import GoalText

type ItemStatus = Literal["done", "split", "stuck", "parked", "active", "blocked", "ready"]


class Goal(GoalText, Stamp, total=False):
    overrides: list[Override]  # Each goal that this one replaced.


def wants_review(item: Item) -> bool:
    return "review" in item or "rubric" in item


def _has_empty_check(item: Item) -> bool:
    return "check" in item and needs_test(item)


def needs_more_than_check(item: Item) -> bool:
    return wants_review(item) or _has_empty_check(item)


class Progress:
    """`records` are locks and receipts. `tree` gives the working tree's digest, which only an invariant needs.

    `parked` has each item whose work lies on a branch of its own, with the lock that is there, if any.
    """

    def __init__(
        self,
        items: Sequence[Item],
        records: Iterable[Lock],
        goal: Goal | None,
        now: str,
        tree: Callable[[], str],
        parked: Mapping[str, Lock | None] = frozendict(),
    ) -> None:
        self.items = {item["id"]: item for item in items if not item.get("removed")}
        self.removed = [item for item in items if item.get("removed")]
        self.goal, self._now, self._tree = goal, now, tree
        self.parked = parked
        self._records: dict[str, list[Lock]] = {}
        for record in [*records, *filter(None, parked.values())]:
            self._records.setdefault(record.get("item", ""), []).append(record)
        self._replacements: dict[str, list[Item]] = {}
        for item in self.items.values():
            self._replacements.setdefault(item.get("replaces", ""), []).append(item)

    def slices(self, item: Item) -> list[Lock]:
        return self._records.get(item["id"], [])

    def open_here(self, item: Item) -> bool:
        return any("outcome" not in lock and lock is not self.parked.get(item["id"]) for lock in self.slices(item))

    def dispute(self, item: Item) -> Lock | None:
        """The item's slice, if that is disputed."""
        return next((lock for lock in self.slices(item) if "outcome" not in lock and lock["phase"] == "disputed"), None)

    def replacements(self, item: Item) -> list[Item]:
        return self._replacements.get(item["id"], [])

    def is_rebuilt(self, item: Item) -> bool:
        """Whether it was split, and all its replacements are done."""
        return bool(self.replacements(item)) and all(map(self.evidence, self.replacements(item)))

    def _check_since_split(self, item: Item) -> Attempt | None:
        run = self.last_check(item)
        return run if run and all(run["at"] >= other["added"]["at"] for other in self.replacements(item)) else None

    def last_check(self, item: Item) -> Attempt | None:
        return next((run for run in reversed(item["attempts"]) if run.get("check") == check_digest(item)), None)

    def evidence(self, item: Item) -> str:
        """What shows that the item is done, if anything does. A check that has failed since takes that away."""
        if self.replacements(item) and not self.is_rebuilt(item):
            return ""
        run = self._check_since_split(item)
        if item.get("invariant"):
            return "its check passed on this tree" if run and run["passed"] and run["tree"] == self._tree() else ""
        if self.replacements(item):
            if "check" not in item:
                return "its replacements are done"
            return "its replacements are done, and its check passed" if run and run["passed"] else ""
        # A check that passed before any work shows nothing, and so neither does a slice with no test.
        for record in (
            record for record in self.slices(item) if not (_has_empty_check(item) and record.get("refactor"))
        ):
            is_green = "outcome" in record and record["outcome"]["result"] == "green"
            is_undone = is_green and run and not run["passed"] and run["at"] > record["outcome"]["at"]
            if is_green and not is_undone and (not wants_review(item) or standing(record).result == "passed"):
                return f"{'refactoring' if record.get('refactor') else 'slice'} {record['id']} closed green"
        return "its check passed" if run and run["passed"] and not needs_more_than_check(item) else ""

    def _setbacks(self, item: Item) -> list[str]:
        """When each attempt failed: a check, a review, or a whole slice."""
        moments = [attempt["at"] for attempt in item["attempts"] if not attempt["passed"]]
        for record in self.slices(item):
            moments += [r["at"] for r in record.get("reviews", []) if tally(r, provers_of(record)).result == "failed"]
            if "outcome" in record and record["outcome"]["result"] == "abandoned":
                moments.append(record["outcome"]["at"])
        return moments

    def failures(self, item: Item) -> int:
        """The attempts that have failed since the item was last done."""
        passes = [] if needs_more_than_check(item) else [run["at"] for run in item["attempts"] if run["passed"]]
        return sum(moment > max(passes, default="") for moment in self._setbacks(item))

    @cached_property
    def done(self) -> set[str]:
        return {name for name, item in self.items.items() if self.evidence(item)}

    def waits_for(self, item: Item) -> list[str]:
        whole = [name for name, other in self.items.items() if item.get("invariant") and not other.get("invariant")]
        names = [*item.get("after", []), *whole, *(other["id"] for other in self.replacements(item))]
        return [name for name in dict.fromkeys(names) if name not in self.done]

    def is_answered(self, item: Item) -> bool:
        """Whether the last thing that stopped the item was a question, which now has its answer."""
        last = item["questions"][-1] if item.get("questions") else None
        return last is not None and "answer" in last and "parked_since" not in last and not self.dispute(item)

    def status(self, item: Item) -> ItemStatus:
        if item["id"] in self.done:
            return "done"
        if self.replacements(item):
            run = self._check_since_split(item)
            return "stuck" if self.is_rebuilt(item) and run and not run["passed"] else "split"
        if self.failures(item) >= item.get("cap", DEFAULT_CAP):
            return "stuck"
        if open_question(item) or (item["id"] in self.parked and not self.is_answered(item)):
            return "parked"
        if self.open_here(item):
            return "active"
        return "blocked" if self.waits_for(item) else "ready"

    def with_status(self, status: ItemStatus) -> list[Item]:
        return [item for item in self.items.values() if self.status(item) == status]

    @property
    def ready(self) -> list[Item]:
        return self.with_status("ready")

    @cached_property
    def cycles(self) -> int:
        """Since the goal was set: each failed attempt, and each item that was finished."""
        since = self.goal["at"] if self.goal else ""
        spent = 0
        for item in [*self.items.values(), *self.removed]:
            spent += sum(moment >= since for moment in self._setbacks(item))
            ends = [record["outcome"] for record in self.slices(item) if "outcome" in record]
            wins = [end["at"] for end in ends if end["result"] == "green"]
            wins += [attempt["at"] for attempt in item["attempts"] if attempt["passed"]]
            spent += bool(wins) and min(wins) >= since and not (item.get("invariant") or self.replacements(item))
        return spent

    @property
    def overrun(self) -> str:
        """How the goal's bound has been reached, if it has."""
        goal = self.goal
        if goal and "cycles" in goal and self.cycles >= goal["cycles"]:
            return f"the goal's cap of {counted(goal['cycles'], 'cycle')} is spent"
        if goal and "deadline" in goal and datetime.fromisoformat(self._now) > datetime.fromisoformat(goal["deadline"]):
            return f"the goal's deadline, {goal['deadline']}, has passed"
        return ""

    def escalation(self, item: Item) -> str:
        """Why no further attempt at the item should be made without a person, if that is so."""
        status = self.status(item)
        if status == "parked":
            why = "its test is disputed" if self.dispute(item) else "it has a question" if open_question(item) else ""
            return f"{item['id']} is parked" + (f": {why}" if why else "")
        if status == "stuck" and self.replacements(item):
            return f"the replacements of {item['id']} are done, and its check still fails"
        if status == "stuck":
            return f"{item['id']} has used its cap of {counted(item.get('cap', DEFAULT_CAP), 'attempt')}"
        return "" if status == "done" else self.overrun

    @property
    def convergence(self) -> tuple[str, str]:
        """DONE, OPEN or ESCALATE, and the reason."""
        left = [name for name in self.items if name not in self.done]
        if not self.items:
            return "OPEN", "the board has no items"
        if not left:
            return "DONE", f"{len(self.items)} of {counted(len(self.items), 'item')} done"
        reasons = dict.fromkeys(filter(None, (self.escalation(self.items[name]) for name in left)))
        if reasons:
            return "ESCALATE", "; ".join(reasons)
        return "OPEN", f"{len(left)} of {counted(len(self.items), 'item')} left: {listed(left)}"
