"""On a system that cannot confine the planner's commands, a person reads them before `tdd run` executes any."""

from collections.abc import Collection

from enforce.rules.digest import digest
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.roles import command_refusal
from enforce.store.local import Local
from enforce.system.environment import ALLOW_UNCONFINED_HINT, allows_unconfined
from enforce.system.files import remove
from enforce.team.board.commands import (
    approve_commands,
    describe_missing_confinement,
    get_sandboxed_commands,
    read_approved_commands,
)
from enforce.team.board.state import progress
from enforce.team.run.context import RunContext

_REQUEST = "run/approval-request.json"


def request_approval(context: RunContext, commands: Collection[str], subject: str) -> Refusal | None:
    """Return why the run must pause before it executes `commands`, if it must.

    A person approves them by running again after a pause for the same `subject`.
    """
    if set(commands) <= read_approved_commands(context.keeper) or allows_unconfined(context.suites.environ):
        return None
    policy = context.worktree.policy
    if not (problem := describe_missing_confinement(context.suites.get_sandbox_status(policy, isolates_network=True))):
        return None
    if command_refusal(policy, context.starter.actor.caller, "board edit"):
        hint = "Stop, and ask a person to run this command in their own terminal, and to read the checks."
        return Refusal("plan-ready", problem, hint)
    if context.keeper.read(_REQUEST) != {"subject": subject}:
        context.keeper.write(_REQUEST, {"subject": subject})
        hint = f"Running this again approves the checks, which then run in your working tree. {ALLOW_UNCONFINED_HINT}"
        return Refusal("plan-ready", problem, hint)
    approve_commands(context.keeper, commands)
    cancel_approval_request(context.keeper)
    return None


def cancel_approval_request(local: Local) -> None:
    remove(local.path(_REQUEST))


def require_board_approval(context: RunContext) -> None:
    """The board may have been filled on another system, or by an earlier release."""
    board, commands_by_label = progress(context.worktree), {}
    for name, item in board.items.items():
        if name not in board.done or item.get("invariant") or not board.last_check(item):
            for key, command in get_sandboxed_commands(context.suites, item).items():
                commands_by_label[f"{name} {key}"] = command
    if pause := request_approval(context, list(commands_by_label.values()), digest(commands_by_label)):
        message = f"the board has checks that the planner wrote, and {pause.message}"
        detail = "\n".join(f"{label}: {command}" for label, command in commands_by_label.items())
        raise Refused(pause._replace(message=message, detail=detail))
