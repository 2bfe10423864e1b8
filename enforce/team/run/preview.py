"""`--dry-run`: the order of the items, and what each agent would be told. It starts nothing and records nothing."""

import os
from collections.abc import Sequence

from enforce.git.branches import branches_below
from enforce.rules.result import CommandResult
from enforce.rules.tally import among, standing
from enforce.rules.wording import counted, listed, quoted
from enforce.slices.worktree import Worktree
from enforce.store.board import Draft, needs_test
from enforce.team.board.parked import branch_of, parked_lock
from enforce.team.board.progress import Progress
from enforce.team.board.state import progress
from enforce.team.pages import fenced, inline
from enforce.team.run import plans
from enforce.team.run.agents import IMPLEMENTER, PLANNER, TEST_AUTHOR, Part, configured, with_preset
from enforce.team.run.briefs import Order, Writer, spec_path
from enforce.team.run.intake import Options, Request, new_drafts, parts_for, require_items
from enforce.team.run.workers import WORKER_BRANCHES


def preview(worktree: Worktree, request: Request | None, options: Options) -> CommandResult:
    goal, found = request.goal if request else None, plans.to_build(worktree, request, options.plan)
    writer = Writer(worktree, worktree.local, found[0].path if found else "", goal["title"] if goal else "")
    drafts = [draft for plan in found for draft in new_drafts(worktree, plan)]
    items, orders = _in_order(progress(worktree), drafts), []
    message = f"DRY RUN: {counted(len(items), 'item')}"
    if request and options.plan and not plans.kept(worktree, plans.first_plan(request)):
        orders = [
            *(writer.for_auditors(request.path, []) if options.audit else []),
            writer.for_planner(request, options.audit),
        ]
        message = f"DRY RUN: {'an audit' if options.audit else 'the planner'}, whose plan decides the items"
    elif not drafts:
        require_items(worktree.local)
    turns = len(orders) + turns_needed(worktree, drafts, options)
    lines = []
    for number, item in enumerate(items, 1):
        parts = parts_for(worktree.policy, item)
        orders += [_order(writer, item, part) for part in parts]
        agents = listed((part.name for part in parts), 9)
        lines.append(f"{number}. {inline(item['id'])}: {inline(item['title'])} ({inline(agents)})")
    page, briefs = [f"# {message}", "\n".join(lines), f"It will take at least {counted(turns, 'turn')}."], []
    for order in orders:
        agent, part, brief = configured(worktree.policy, order.part), order.part, writer.text(order)
        command = with_preset(agent["command"]) if agent else None
        briefs.append(
            {
                "item": order.item or None,
                "agent": part.name,
                "role": part.role,
                "task": order.task,
                "command": command,
                "brief": brief,
            }
        )
        how = fenced(quoted(*command), "sh") if command else "No agent is configured for this."
        page += [
            f"## {inline(order.item or ('Audit' if options.audit else 'Plan'))}: {inline(part.name)}",
            how,
            fenced(brief),
        ]
    fields = {"order": [item["id"] for item in items], "briefs": briefs, "turns": turns}
    return CommandResult(message, [], fields, page="\n\n".join(filter(None, page)) + "\n")


def turns_needed(worktree: Worktree, drafts: Sequence[Draft], options: Options) -> int:
    """If every agent were right the first time."""
    board = progress(worktree)
    turns = sum(_turns_for(worktree, board, item) for item in _in_order(board, drafts))
    if options.audit and options.replan:
        turns += len(Writer(worktree, worktree.local).for_auditors("", [])) + 1
    return turns


def _turns_for(worktree: Worktree, board: Progress, item: Draft) -> int:
    """An invariant may hold as things are."""
    if item.get("invariant"):
        return 0
    slices = board.slices(board.items[item["id"]]) if item["id"] in board.items else []
    lock = next((record for record in slices if "outcome" not in record), None)
    if item["id"] in board.items and branches_below(worktree.git, branch_of(board.items[item["id"]], WORKER_BRANCHES)):
        lock = parked_lock(worktree.objects, board.items[item["id"]], WORKER_BRANCHES)
    had = [PLANNER.name] if os.path.exists(os.path.join(worktree.root, spec_path(item))) else []
    if lock and lock["phase"] not in ("open", "amending"):
        had.append(TEST_AUTHOR.name)
    if lock and lock["phase"] == "green" and (review := standing(lock)).result != "failed":
        had.append(IMPLEMENTER.name)
        if review.result in ("passed", "undecided"):
            return 0
        had += lock["reviews"][-1].get("sealed", {}) if review.result == "waiting" else []
    return sum(not among(part.name, had) for part in parts_for(worktree.policy, item))


def _in_order(board: Progress, drafts: Sequence[Draft]) -> list[Draft]:
    """As one job would take them if all went well. What waits for a person is left out, with all that follows it."""
    left: list[Draft] = [*(item for name, item in board.items.items() if name not in board.done), *drafts]
    split = {item["replaces"] for item in [*board.items.values(), *drafts] if "replaces" in item}
    held = {name for name, item in board.items.items() if board.escalation(item) and name not in split}

    def is_ready(item: Draft) -> bool:
        waits_for_all = item.get("invariant") and any(not other.get("invariant") for other in left)
        waits = any(other["id"] in item.get("after", []) or other.get("replaces") == item["id"] for other in left)
        return not waits and not waits_for_all and item["id"] not in held

    ordered = []
    while item := next(filter(is_ready, left), None):
        ordered.append(item)
        left.remove(item)
    return [item for item in ordered if item["id"] not in split]


def _order(writer: Writer, item: Draft, part: Part) -> Order:
    if part == PLANNER.on(item):
        return writer.for_widening(item)
    if part == TEST_AUTHOR.on(item):
        return writer.for_test_author(item, [])
    if part == IMPLEMENTER.on(item):
        return writer.for_implementer(item, ["<the test author's files>"] if needs_test(item) else [])
    return writer.for_reviewer(item, part.name)
