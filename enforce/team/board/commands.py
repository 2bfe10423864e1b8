"""Runs an item's check or negative case: a person's in the working tree, and the planner's in a sandbox."""

from collections.abc import Collection
from functools import partial

from enforce.execution.executor import ShellResult, SuiteExecutor
from enforce.execution.selection import TestTree
from enforce.execution.service import TestRunService
from enforce.rules.kinds import Kinds
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.wording import quoted
from enforce.slices.worktree import Worktree
from enforce.store.board import CommandKey, Item, get_planner_commands
from enforce.store.local import Local
from enforce.system.environment import ALLOW_UNCONFINED_HINT, allows_unconfined
lazy from enforce.execution.sandbox.protocol import SandboxStatus

# Local state, since an approval holds only on the machine that cannot confine the commands.
_APPROVALS = "run/approved-commands.json"


def read_approved_commands(local: Local) -> set[str]:
    return set((local.read(_APPROVALS) or {}).get("commands", []))


def approve_commands(local: Local, commands: Collection[str]) -> None:
    local.write(_APPROVALS, {"commands": sorted({*read_approved_commands(local), *commands})})


def get_sandboxed_commands(suites: TestRunService, item: Item) -> dict[CommandKey, str]:
    """Return the planner's commands of `item` that no person has approved."""
    approved = read_approved_commands(Local(suites.home))
    return {key: command for key, command in get_planner_commands(item).items() if command not in approved}


def describe_missing_confinement(status: SandboxStatus) -> str | None:
    if not status.confines_writes:
        return "this system cannot confine a command's writes"
    if not status.isolates_network:
        return "this system cannot deny a command the network"
    return None


def run_item_command(worktree: Worktree, suites: TestRunService, item: Item, key: CommandKey) -> ShellResult:
    worktree.refresh("tree")
    tree = TestTree(worktree.tree, Kinds(worktree.policy))
    if key not in get_sandboxed_commands(suites, item):
        return suites.create_executor(tree).run_shell_command(item[key])
    return suites.call_in_sandbox(tree, partial(_run_if_confined, item, key), isolates_network=True)


def build_approval_command(item: Item, key: CommandKey) -> str:
    return f'tdd board edit {item["id"]} --{key} {quoted(item[key])} --reason "..."'


def _run_if_confined(item: Item, key: CommandKey, executor: SuiteExecutor) -> ShellResult:
    """Runs in the sandbox's worker."""
    context = executor.context
    assert context.sandbox
    if (problem := describe_missing_confinement(context.sandbox)) and not allows_unconfined(context.environ):
        message = f"the planner wrote the `{key}` command of {item['id']}, and {problem}"
        hint = f"A person reads it, and approves it with `{build_approval_command(item, key)}`. {ALLOW_UNCONFINED_HINT}"
        raise NoVerdict(Refusal("sandbox-unavailable", message, hint, detail=item[key]))
    return executor.run_shell_command(item[key])
