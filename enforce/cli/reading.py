"""The commands that only read. Steps are imported where they are used, to keep `status` quick."""

import click

from enforce.cli.completion import offering, suggest_roles
from enforce.cli.respond import command
from enforce.rules.result import CommandResult
from enforce.steps.invocation import Invocation
from enforce.steps.status import status
from enforce.steps.why import why
lazy from enforce.steps.log import log, stats
lazy from enforce.steps.validate import validate


@command("status", "tdd status --json", exclusive=False)
def status_command(call: Invocation) -> CommandResult:
    """Show the phase, the tests, what is writable, and the next step."""
    return status(call.worktree, call.actor)


@command("why", "tdd why tests/conftest.py", exclusive=False)
@click.argument("path", type=click.Path(readable=False))
def why_command(call: Invocation, path: str) -> CommandResult:
    """Show a path's kind, the reason, and who may write it now."""
    return why(call.worktree, call.actor, path)


@command("log", "tdd log -n 5", exclusive=False)
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, show_default=True, help="How many of each.")
@click.option("--stats", "as_stats", is_flag=True, help="Show what the tool has cost and caught.")
def log_command(call: Invocation, limit: int, as_stats: bool) -> CommandResult:
    """List past slices and recent refusals."""
    return stats(call.worktree.local, call.worktree.policy) if as_stats else log(call.worktree.local, limit)


@command("validate", "tdd validate implementer")
@click.argument("role", shell_complete=offering(suggest_roles))
def validate_command(call: Invocation, role: str) -> CommandResult:
    """Check what a role hands back.

    The test-author must return phase red with only tests changed. The implementer must return phase green
    with nothing frozen changed, and GREEN is run again. The slice-critic must have changed nothing.
    """
    return validate(*call.parts, role)
