"""The command that proves GREEN."""

import click

from enforce.cli.respond import command
from enforce.cli.step_options import Commit, commit_options, repeat_option, run_step
from enforce.execution.selection import Extent
from enforce.rules.result import CommandResult
from enforce.steps.green import green
from enforce.steps.invocation import Invocation
from enforce.testing.prove_green import GreenRequest


@command("green", "tdd green --commit")
@click.option("--concern", "concerns", multiple=True, metavar="TEXT", help="A doubt that a reviewer must answer.")
@click.option("--write-snapshots", is_flag=True, help="First write the snapshots that the named tests lack.")
@click.option("--probe", "probes", is_flag=True, help="Also look for changed lines that no test runs or pins.")
@click.option(
    "--affected/--all",
    default=None,
    help="Run only the test files that the change can reach, or else every test in one run.",
)
@repeat_option
@commit_options
def green_command(
    call: Invocation,
    concerns: tuple[str, ...],
    write_snapshots: bool,
    probes: bool,
    affected: bool | None,
    repeat: int,
    commit: Commit,
) -> CommandResult:
    """Prove that the locked tests pass, and nothing else broke."""
    extent: Extent | None = None if affected is None else "affected" if affected else "all"
    request = GreenRequest(repeat, probes, extent, named_first=extent != "all")
    return run_step(call, "green", commit, lambda: green(*call.parts, request, concerns, write_snapshots))
