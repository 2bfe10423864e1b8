"""Has the planner write items, after an audit if one was asked for."""

import os
from functools import partial
from typing import TypedDict, cast

from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.slices.worktree import Worktree
from enforce.store import journal
from enforce.store.board import read_items
from enforce.system.files import remove, text_of, write_bytes
from enforce.team.board.state import goal_of, tree_digest
from enforce.team.run.briefs import FINDINGS, Order
from enforce.team.run.context import RunContext
from enforce.team.run.intake import Request, new_drafts
from enforce.team.run.panel import sit
from enforce.team.run.plan_reply import is_none, plan_in, unwrapped
from enforce.team.run.replies import marked

ROUNDS = 3
_PLANNING = "run/planning.json"


class _Planning(TypedDict):
    """How far a run that stopped had come. `conflicts` has those of each round that ended in some."""

    subject: list[str]
    since: str
    conflicts: list[list[str]]


def write_plan(context: RunContext, order: Order, path: str, audited: Request | None) -> bool:
    """Gives whether there is one. A planner that is recalled may have nothing to add."""
    worktree, local = context.worktree, context.worktree.local
    state, subject = cast(_Planning | None, local.read(_PLANNING)), [path, tree_digest(worktree), str(bool(audited))]
    if not state or state["subject"] != subject:
        state = _Planning(subject=subject, since=journal.now(), conflicts=[])
    while len(state["conflicts"]) < (ROUNDS if audited else 1):
        local.write(_PLANNING, state)
        occasion = f"{state['since']} {len(state['conflicts'])}"
        if audited:
            _audit(context, occasion, audited, state["conflicts"][-1] if state["conflicts"] else [])
        (reply,) = sit(context, f"plan {occasion}", [order], partial(_require_plan, worktree, order.task))
        if not (conflicts := marked(unwrapped(reply), "CONFLICT")):
            if has_items := not _has_nothing_to_add(worktree, order.task, reply):
                write_bytes(os.path.join(worktree.root, path), f"{plan_in(reply)}\n".encode(), local.make())
            remove(local.path(_PLANNING))
            return has_items
        state["conflicts"].append(conflicts)
        for conflict in conflicts:
            context.tell(f"CONFLICT: {conflict}")
    remove(local.path(_PLANNING))
    goal = goal_of(local)
    aim = f'the goal "{goal["title"]}"' if goal else "the request"
    write = f"Read {FINDINGS}, write" if audited else "Write"
    hint = f"Which serves {aim}? {write} your answer into the request, and run this again."
    lead = f"after {ROUNDS} rounds the auditors differ" if audited else "the planner cannot choose"
    raise Refused(*(Refusal("audit-conflict", f"{lead}: {conflict}", hint) for conflict in state["conflicts"][-1]))


def _audit(context: RunContext, occasion: str, request: Request, conflicts: list[str]) -> None:
    """Leaves the findings in their file. After a conflict, the auditors read the last round's there."""
    file, heading = os.path.join(context.worktree.root, FINDINGS), f"<!-- {occasion} -->\n"
    if text_of(file).startswith(heading):
        return
    if not conflicts:
        remove(file)
    orders = context.briefs.for_auditors(request.path, conflicts)
    context.tell(f"AUDIT: {', '.join(order.lens for order in orders)}")
    replies = sit(context, f"audit {occasion}", orders, _require_findings)
    sections = (f"# {order.lens}\n\n{reply}\n" for order, reply in zip(orders, replies, strict=True))
    write_bytes(file, (heading + "\n".join(sections)).encode(errors="backslashreplace"))


def _require_findings(reply: str) -> None:
    if not reply:
        raise Refused(Refusal("agent-failed", "the auditor gave no reply", "Reply with your findings, or with `none`."))


def _has_nothing_to_add(worktree: Worktree, task: str, reply: str) -> bool:
    return task == "replan" and is_none(reply, [item["id"] for item in read_items(worktree.local)])


def _require_plan(worktree: Worktree, task: str, reply: str) -> None:
    if marked(unwrapped(reply), "CONFLICT") or _has_nothing_to_add(worktree, task, reply):
        return
    plan = Request(plan_in(reply), "")
    if not plan.text or not new_drafts(worktree, plan, is_reply=True):
        or_none = ", or reply NONE" if task == "replan" else ""
        hint = f"List each as `- B-1: title`, with an id that is free{or_none}."
        raise BadInput(Refusal("invalid-plan", "the reply has no new item", hint))
    # Reading the goal checks it.
    _ = goal_of(worktree.local) or plan.goal
