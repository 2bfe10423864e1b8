"""What each agent is told. A project overrides a template with a file of the same name in `.tdd/briefs/`."""

import re
from collections.abc import Mapping, Sequence
from string import Template
from typing import Literal, NamedTuple

from enforce.rules.wording import listed
from enforce.slices.worktree import Worktree
from enforce.store.board import Draft, read_items
from enforce.store.local import LOCAL, Local
from enforce.system.shipped import shipped_text
from enforce.team.board.rubric import read_rubric
from enforce.team.board.state import goal_of
from enforce.team.given import project_text
from enforce.team.pages import fenced
from enforce.team.run.agents import AUDITOR, IMPLEMENTER, PLANNER, TEST_AUTHOR, Part, has_own_agent, tiers_in
from enforce.team.run.memory import recalled
lazy from enforce.team.run.intake import Request

REVIEW_PAGE = f"{LOCAL}/run/review.md"
FINDINGS = f"{LOCAL}/run/findings.md"
# A longer request is only named, for the planner to read.
_LONGEST_QUOTED = 20_000

type Task = Literal["test", "implement", "review", "audit", "plan", "replan", "widen"]


class Order(NamedTuple):
    """`scope` limits the source that may change where no slice does. `gap` is what it is sent again to mend."""

    part: Part
    task: Task
    template: str
    values: Mapping[str, str]
    scope: tuple[str, ...] = ()
    gap: str = ""

    @property
    def item(self) -> str:
        return self.values.get("item", "")

    @property
    def lens(self) -> str:
        return self.values.get("lens", "")

    @property
    def seat(self) -> str:
        """Tells a panel's members apart, of whom several may be the one `auditor`."""
        return f"{self.part.name} {self.lens}"


def spec_path(item: Draft) -> str:
    return f"docs/specs/{item['id']}.md"


class Writer(NamedTuple):
    """`home` holds the agents' memories. `goal` is the title of a goal that is not yet on the board."""

    worktree: Worktree
    home: Local
    plan: str = ""
    goal: str = ""

    def _own(self, name: str) -> str | None:
        return project_text(self.worktree.root, f".tdd/briefs/{name}.md")

    def _template(self, name: str) -> str:
        own = self._own(name)
        return shipped_text(f"hooks/briefs/{name}.md") if own is None else own

    def _filled(self, name: str, values: Mapping[str, str]) -> str:
        """A line is left out if one of its values is empty."""
        lines = [Template(line) for line in self._template(name).splitlines()]
        kept = [line for line in lines if all(values.get(key) != "" for key in line.get_identifiers())]
        return "\n".join(line.safe_substitute(values) for line in kept).strip()

    def text(self, order: Order) -> str:
        goal, memory = goal_of(self.worktree.local), recalled(self.home, order.part.name)
        values = {"goal": goal["title"] if goal else self.goal, "memory": memory, **order.values}
        again = f"\nYou are sent again. Mend this:\n\n{fenced(order.gap)}\n" if order.gap else ""
        return f"{self._filled(order.template, values)}\n{again}"

    def for_test_author(self, item: Draft, amending: list[str]) -> Order:
        """It is not told where the plan is, since that may hold the code."""
        return Order(TEST_AUTHOR.on(item), "test", "test-author", _about(item) | {"tests": listed(amending, 20)})

    def for_implementer(self, item: Draft, tests: list[str]) -> Order:
        scope = item.get("scope", [])
        terms = {"check": item.get("check", ""), "negative": item.get("negative", ""), "scope": listed(scope, 20)}
        values = _about(item) | terms | {"tests": listed(tests, 20), "plan": str(item.get("plan", self.plan))}
        return Order(IMPLEMENTER.on(item), "implement", "implementer", values, tuple(scope))

    def for_reviewer(self, item: Draft, name: str) -> Order:
        lenses = self._lenses()
        lens = {"lens": name if name in lenses else "", "focus": lenses.get(name, "")}
        values = _about(item) | lens | {"review": REVIEW_PAGE, "criteria": listed(item.get("rubric", {}), 50)}
        return Order(Part(name).on(item), "review", "review", values)

    def for_widening(self, item: Draft) -> Order:
        rubric = "\n".join(f"- {name}: {meaning}" for name, meaning in item["rubric"].items())
        return Order(PLANNER.on(item), "widen", "widen", _about(item) | {"rubric": rubric})

    def _lenses(self) -> dict[str, str]:
        return read_rubric(self._template("lenses"))

    def for_auditors(self, request: str, conflicts: Sequence[str]) -> list[Order]:
        values = {"request": request, "conflicts": "; ".join(conflicts), "findings": FINDINGS if conflicts else ""}
        orders = []
        for lens, focus in self._lenses().items():
            part = Part(lens) if has_own_agent(self.worktree.policy, Part(lens)) else AUDITOR
            orders.append(Order(part, "audit", "audit", values | {"lens": lens, "focus": focus}))
        return orders

    def for_planner(self, request: Request | None, is_audited: bool, report: str = "") -> Order:
        """With the board's `report`, it is recalled to add to the board."""
        numbered = filter(None, (re.match(r"(?i)B-(\d+)", item["id"]) for item in read_items(self.worktree.local)))
        values = {
            "first": f"B-{max((int(found[1]) for found in numbered), default=0) + 1}",
            "tiers": listed(tiers_in(self.worktree.policy), 20),
            "request": request.path if request else "",
            "text": fenced(request.text)
            if request and request.is_document and len(request.text) <= _LONGEST_QUOTED
            else "",
            "findings": FINDINGS if is_audited else "",
            "report": report,
        }
        has_goal = goal_of(self.worktree.local) or self.goal
        values |= {
            "settings": self._filled("settings", values),
            "new_goal": "" if has_goal else self._filled("goal", {}),
        }
        if report:
            return Order(PLANNER, "replan", "replan", values)
        # `merge.md` is the earlier name of this template under --audit.
        return Order(PLANNER, "plan", "merge" if is_audited and self._own("merge") is not None else "plan", values)


def _about(item: Draft) -> dict[str, str]:
    spec = spec_path(item) if "rubric" in item else ""
    return {"item": item["id"], "title": item["title"], "detail": item.get("detail", ""), "spec": spec}
