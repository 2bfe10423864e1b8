"""Puts plans on the board: a person's own, and the planner's, which a person may first want to read."""

from collections.abc import Sequence

from enforce.rules.commit_messages import Occasion
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.wording import counted
from enforce.slices.worktree import Worktree
from enforce.store.board import COMMAND_KEYS, Draft
from enforce.store.local import Local
from enforce.team.board.edit import import_plan, set_goal
from enforce.team.board.goal import GoalText
from enforce.team.board.state import goal_of, progress
from enforce.team.run import intake, plans
from enforce.team.run.agents import PLANNER, agent_for
from enforce.team.run.approval import cancel_approval_request, request_approval, require_board_approval
from enforce.team.run.checks import try_planners_check
from enforce.team.run.context import RunContext
from enforce.team.run.intake import Options, Request
from enforce.team.run.planner import write_plan
from enforce.team.run.preview import turns_needed


def fill_board(context: RunContext, request: Request | None, options: Options) -> None:
    """Nothing is written until the plan is sound and each part has an agent."""
    worktree = context.worktree
    auditors = [order.part for order in context.briefs.for_auditors("", [])] if options.audit else []
    for part in [*auditors, *([PLANNER] if options.plan or options.replan else [])]:
        agent_for(worktree.policy, part)
    if request and options.plan:
        _set_goal(context, request)
        if not plans.kept(worktree, path := plans.first_plan(request)):
            _plan(context, request, options, path)
    for plan in plans.to_build(worktree, request, options.plan):
        _build(context, plan, request, options)
    intake.require_items(worktree.local)
    _require_agents(worktree, [])
    require_board_approval(context)
    _commit(context)


def replan(context: RunContext, request: Request | None, options: Options, report: str) -> bool:
    """Gives whether the planner had more to add."""
    path = plans.later_plan(context.worktree, request)
    _plan(context, request, options, path, report)
    if plan := plans.kept(context.worktree, path):
        _build(context, plan, request, options)
        _commit(context)
    return plan is not None


def _plan(context: RunContext, request: Request | None, options: Options, path: str, report: str = "") -> None:
    plans.set_pending(context.worktree.local, path, request)
    cancel_approval_request(context.keeper)
    order = context.briefs.for_planner(request, options.audit, report)
    has_items = write_plan(context, order, path, request if options.audit else None)
    context.tell(
        f"{'AUDITED' if options.audit else 'PLANNED'}: " + (f"the plan is {path}" if has_items else "nothing to add")
    )


def _build(context: RunContext, plan: Request, request: Request | None, options: Options) -> None:
    worktree, drafts = context.worktree, intake.new_drafts(context.worktree, plan)
    left = plans.pending(worktree.local)
    is_pending = left is not None and left["path"] == plan.path
    is_shown = left is not None and is_pending and left["is_shown"]
    if drafts and plans.is_planners(plan.path):
        commands = [draft[key] for draft in drafts for key in COMMAND_KEYS if key in draft]
        unconfined = request_approval(context, commands, plan.path)
        if unconfined or (options.pause and not is_shown):
            plans.set_pending(worktree.local, plan.path, request, is_shown=True)
            raise _paused(worktree, plan, drafts, options, unconfined)
    _require_agents(worktree, drafts)
    context.briefs = context.briefs._replace(plan=context.briefs.plan or plan.path)
    if not plans.is_planners(plan.path):
        _set_goal(context, plan)
    _import(context, plan, drafts)
    if is_pending:
        plans.clear_pending(worktree.local)


def _import(context: RunContext, plan: Request, drafts: Sequence[Draft]) -> None:
    local, origin = context.worktree.local, plan.path if plans.is_planners(plan.path) else ""
    for warning in intake.unheeded_edits(local, plan):
        context.say(warning)
    if not drafts:
        return
    if origin and not goal_of(local):
        _set_goal(context, plan)
        if not goal_of(local):
            context.say("WARNING: the plan has no goal, so no cap on cycles bounds this work")
    context.step("board import", lambda call: import_plan(call.worktree, call.actor, plan.text, True, origin))
    for draft in drafts if origin else []:
        try_planners_check(context, draft["id"])


def _paused(
    worktree: Worktree, plan: Request, drafts: Sequence[Draft], options: Options, unconfined: Refusal | None
) -> Refused:
    turns = turns_needed(worktree, drafts, options)
    message = f"the planner wrote {counted(len(drafts), 'item')} in {plan.path}"
    message += f", and the run needs at least {counted(turns, 'more turn')}"
    lines = []
    for draft in drafts:
        commands = "".join(f" ({key}: {draft[key]})" for key in COMMAND_KEYS if key in draft)
        lines.append(f"{draft['id']}: {draft['title']}{commands}")
    hint = "Read the file, and edit it as you like: its checks are shell commands. Then run this again to build it."
    if unconfined:
        message += f"; {unconfined.message}"
        hint = f"Read the file: its checks are shell commands. {unconfined.hint}"
    stop = Refused(Refusal("plan-ready", message, hint, path=plan.path, detail="\n".join(lines)))
    stop.fields = {"plan": plan.path, "turns": turns}
    return stop


def _set_goal(context: RunContext, document: Request) -> None:
    if (wanted := document.goal) and not _is_replaced(context.worktree.local, wanted):
        set_goal(context.worktree.local, context.actor, document.text)


def _is_replaced(local: Local, text: GoalText) -> bool:
    """Whether a person has since put another goal in the place of the plan's, as to give it more cycles."""
    goal = goal_of(local)
    return goal is not None and any(o["was"]["sections"] == text["sections"] for o in goal.get("overrides", []))


def _require_agents(worktree: Worktree, drafts: Sequence[Draft]) -> None:
    board = progress(worktree)
    left = (item for item in board.items.values() if board.status(item) not in ("done", "split"))
    for item in [*left, *drafts]:
        for part in intake.parts_for(worktree.policy, item):
            agent_for(worktree.policy, part)


def _commit(context: RunContext) -> None:
    """In the middle of an item, the board's changes go with that item's next commit."""
    if not context.notes["item"] and not context.worktree.lock():
        goal = goal_of(context.worktree.local)
        context.commit(Occasion("board", goal["title"] if goal else "the items to do"))
