"""Holds one round of review, with an agent for each reviewer."""

import os
import re
from functools import partial
from typing import Any

from enforce.rules.demand import Demand
from enforce.rules.lock import Lock, ReviewMode
from enforce.rules.policy import Policy
from enforce.rules.result import CommandResult
from enforce.rules.tally import fewest, standing
from enforce.rules.wording import listed
from enforce.slices.review_gate import demand_on
from enforce.slices.slice import Slice
from enforce.steps.invocation import Invocation
from enforce.store.board import Draft, Item
from enforce.system.files import write_bytes
from enforce.team.review.brief import brief
from enforce.team.review.request import request
from enforce.team.review.show import present_standing, show
from enforce.team.review.submit import checked_verdict, decide, parse_verdict, submit
from enforce.team.run.agents import CRITIC, Part, has_own_agent
from enforce.team.run.attempts import NeedsAPerson, put_on_lock
from enforce.team.run.briefs import REVIEW_PAGE
from enforce.team.run.context import RunContext
from enforce.team.run.panel import sit


def reviewers_for(policy: Policy, demand: Demand, mode: ReviewMode, item: Draft) -> list[str]:
    """Those who have agents, those whom the policy insists on, and critics for the seats that are left."""
    names = [name for name in demand.pool if is_agent(policy, name, item)][: 1 if mode == "solo" else None]
    # Three critics cannot tie, but must not outnumber those whom a rule names.
    seats = 3 if mode == "panel" and len(names) < 2 and demand.pool is policy["review"]["reviewers"] else fewest(mode)
    names += demand.missing(mode, names)
    return names + [f"{CRITIC}-{number}" if seats > 1 else CRITIC for number in range(1, seats - len(names) + 1)]


def is_agent(policy: Policy, name: str, item: Draft) -> bool:
    """A reviewer with no agent of their own may be a person, in whose name no agent should sign."""
    return has_own_agent(policy, Part(name).on(item)) or bool(re.fullmatch(rf"{CRITIC}(-\d+)?", name))


def hold_round(context: RunContext, item: Item, lock: Lock) -> None:
    """A round that an earlier run had begun goes on with those who have not answered."""
    worktree, demand = context.worktree, demand_on(Slice(context.worktree, lock))
    reviewers = reviewers_for(worktree.policy, demand, demand.mode, item)
    context.step("review request", lambda call: request(call.worktree, call.actor, demand.mode, reviewers))
    lock = worktree.lock() or lock
    page, review = brief(worktree, lock, by_reply=True), lock["reviews"][-1]
    write_bytes(os.path.join(worktree.root, REVIEW_PAGE), page.encode(errors="backslashreplace"))
    names = [name for name in present_standing(worktree, lock).waiting if is_agent(worktree.policy, name, item)]
    orders = [context.briefs.for_reviewer(item, name) for name in names]
    replies = sit(
        context, f"review {review['at']}", orders, lambda reply: checked_verdict(lock, review, _verdict_in(reply))
    )
    put_on_lock(context)
    for name, reply in zip(names, replies, strict=True):
        context.step("review submit", partial(_submit, reply, name == names[0]), Part(name))
    if (advice := standing(worktree.lock() or lock)).result == "undecided":
        verdict, reason = ("fail", "a reviewer objected") if advice.failed else ("pass", "no reviewer objected")
        context.step("review decide", lambda call: decide(call.worktree, call.actor, verdict, reason))
    if (outcome := standing(worktree.lock() or lock)).result == "failed":
        veto = f", by the veto of {listed(outcome.vetoed_by)}" if outcome.vetoed_by else ""
        context.tell(f"the review failed on {listed(outcome.failed)}{veto}")
    elif outcome.result == "waiting":
        raise NeedsAPerson


def _submit(reply: str, runs_green: bool, call: Invocation) -> CommandResult:
    return submit(call.worktree, call.actor, call.suites if runs_green else None, _verdict_in(reply))


def _verdict_in(reply: str) -> dict[str, Any]:
    """A reply may have prose around its verdict. The verdict is the last object that starts a line."""
    starts = [found.start() for found in re.finditer(r"(?m)^\{", reply)] or [max(reply.find("{"), 0)]
    return parse_verdict(reply[starts[-1] : reply.rfind("}") + 1].encode())


def objections(context: RunContext) -> str:
    result = show(context.worktree)
    return "\n".join([result.message, *result.notes])


def failed_findings(lock: Lock) -> str:
    """Short enough to be an amendment's reason."""
    failed, verdicts = standing(lock).failed, lock["reviews"][-1]["verdicts"]
    judged = (
        (v["by"], axis, finding) for v in verdicts for axis, finding in v.get("axes", {}).items() if axis in failed
    )
    findings = [f"{by}: {axis} fail: {f['evidence']}" for by, axis, f in judged if f["verdict"] == "fail"]
    return "; ".join(findings) or "the review failed"
