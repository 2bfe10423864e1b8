"""`tdd run`: fills the board, works through its items in dependency order, and recalls the planner for more."""

from collections.abc import Callable
from itertools import count

from enforce.rules.commit_messages import Occasion
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted
from enforce.steps.invocation import Invocation
from enforce.team.board.state import progress
from enforce.team.board.steer import converged
from enforce.team.run.budget import set_budget
from enforce.team.run.context import RunContext, alone_in
from enforce.team.run.filling import fill_board, replan
from enforce.team.run.intake import Options, Request, require_clean
from enforce.team.run.report import final_report
from enforce.team.run.schedule import work_through
from enforce.team.run.turn import end_killed_turn


def run(starter: Invocation, request: Request | None, options: Options, say: Callable[[str], None]) -> CommandResult:
    starter.actor.permit("run")
    with alone_in(starter.worktree.local):
        context = RunContext(starter, say)
        end_killed_turn(context)
        require_clean(context)
        set_budget(context.keeper, options.max_turns)
        try:
            fill_board(context, request, options)
            return _until_nothing_is_left(context, request, options)
        except Refused as stop:
            if stop.refusals[0].code in ("plan-ready", "budget-spent", "not-converged"):
                stop.fields = {**final_report(context.worktree, set(), context.alerts).fields, **stop.fields}
                # All that is on the board may be done, and yet the run is not.
                if stop.fields["answer"] == "DONE":
                    stop.fields = {**stop.fields, "answer": "OPEN", "reason": str(stop)}
            raise


def _until_nothing_is_left(context: RunContext, request: Request | None, options: Options) -> CommandResult:
    recalls = count(1)
    while True:
        tried = work_through(context, options.jobs)
        if not context.notes["item"]:
            # One invariant's mending may have broken another.
            converged(context.worktree, context.actor, context.suites)
            context.commit(Occasion("board", "the invariants were run"))
        report = final_report(context.worktree, tried, context.alerts)
        if not _is_for_planner(context, options):
            return report
        if next(recalls) > options.replan:
            if not options.audit:
                return report
            message = (
                f"the planner was recalled {counted(options.replan, 'time')}, and has not yet said that nothing is left"
            )
            hint = "Run this again to audit once more. `tdd board report` shows what has been built."
            stop = Refused(Refusal("not-converged", message, hint))
            stop.fields = report.fields
            raise stop
        if not replan(context, request, options, report.page):
            context.commit(Occasion("board", "the planner has nothing to add"))
            return final_report(context.worktree, tried, context.alerts)


def _is_for_planner(context: RunContext, options: Options) -> bool:
    """No new item could be built while a slice keeps the worktree, or once the goal's bound is reached."""
    if not options.replan:
        return False
    board = progress(context.worktree)
    if context.notes["item"] or (board.overrun and len(board.done) < len(board.items)):
        why = f"the slice of {context.notes['item']} is still open here" if context.notes["item"] else board.overrun
        context.say(f"the planner is not recalled, since {why}")
        return False
    return options.audit or bool(board.with_status("parked") or board.with_status("stuck"))
