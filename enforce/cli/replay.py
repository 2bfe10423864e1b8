"""The commands that prove a range of commits."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click
lazy from rich.console import Console
lazy from rich.progress import BarColumn, TaskProgressColumn, TimeElapsedColumn
lazy from rich.progress import Progress as Bar

from enforce.cli.proofs import proofs_json, proofs_text
from enforce.cli.respond import json_option, show_error, wants_json
from enforce.cli.verify_report import render
from enforce.git.command import Git
from enforce.replay.findings import exit_code
from enforce.replay.prove import prove
from enforce.replay.tip import Allowances
from enforce.replay.verify import Progress, Shard, verify
from enforce.rules.refusal import CommandError
from enforce.store.crash_log import expected_errors

_range_argument = click.argument("typed", required=False, metavar="[RANGE]")
_jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Run this many checkouts at once."
)
_allow_failing_option = click.option("--allow-failing", is_flag=True, help="Accept what fails at the base too.")


def _shard(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write it as I/N, from 1/N to N/N")
    return int(found[1]), int(found[2])


@click.command("verify", epilog="Example: tdd verify origin/main..HEAD --format markdown")
@_range_argument
@click.option("--allow-open", is_flag=True, help="Accept a slice that is still open at the tip, as in a draft.")
@_allow_failing_option
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "junit", "github"]),
    default="text",
    help="github is text with annotations, and a job summary.",
)
@click.option("--probe", "probes", is_flag=True, help="Also look for changed lines that no test runs or pins.")
@click.option("--quick", is_flag=True, help="Run the whole suite only at the base and the tip.")
@_jobs_option
@click.option("--shard", default="1/1", callback=_shard, metavar="I/N", help="Do one part of N. All must pass.")
@json_option
def verify_command(
    typed: str | None,
    allow_open: bool,
    allow_failing: bool,
    style: str,
    probes: bool,
    quick: bool,
    jobs: int,
    shard: tuple[int, int],
    as_json: bool,
) -> int:
    """Run each slice's RED and GREEN again, and check every commit.

    RANGE is BASE..TIP, or BASE for BASE..HEAD. By default it starts where the branch left the default branch.
    """

    as_json = wants_json(as_json)
    if as_json and style != "text":
        raise click.UsageError("--json and --format cannot be used together", click.get_current_context())
    try:
        with expected_errors(None):
            with _progress_bar() as progress:
                git = Git(os.getcwd(), os.environ)
                verdict = verify(
                    git, typed, Allowances(allow_open, allow_failing), jobs, Shard(*shard), progress, probes, quick
                )
            click.echo(render(verdict, "json" if as_json else style))
    except CommandError as error:
        return show_error(error, None, as_json)
    return exit_code(verdict.faults)


@click.command("prove", epilog="Example: tdd prove main..HEAD --each")
@_range_argument
@click.option("--each", is_flag=True, help="Judge commit by commit.")
@_allow_failing_option
@_jobs_option
@json_option
def prove_command(typed: str | None, each: bool, allow_failing: bool, jobs: int, as_json: bool) -> int:
    """Show that a branch's tests fail without its code. Needs no set-up.

    RANGE is BASE..TIP, or BASE for BASE..HEAD. By default it starts where the branch left the default branch.
    """

    as_json = wants_json(as_json)
    try:
        with expected_errors(None), _progress_bar():
            commit_range, proofs = prove(Git(os.getcwd(), os.environ), typed, each, jobs, allow_failing)
    except CommandError as error:
        return show_error(error, None, as_json)
    click.echo(proofs_json(commit_range, proofs) if as_json else proofs_text(commit_range, proofs, each))
    return exit_code([fault for proof in proofs for fault in proof.faults])


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda done, total: None
        return
    columns = ("replaying", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Bar(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
