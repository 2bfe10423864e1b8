"""The commands that start or reach agents. Their work is imported late, so that `tdd --help` does not pay for it."""

import sys
from typing import Any

import click

from enforce.cli.respond import Misuse, command
from enforce.rules.result import CommandResult
from enforce.rules.wording import printable
from enforce.steps.invocation import Invocation
lazy from enforce.team.ping.ask import ping
lazy from enforce.team.run.command import run
lazy from enforce.team.run.intake import Options, request_in, subject_of_planning
lazy from enforce.team.run.preview import preview


def _say(line: str) -> None:
    # To standard error, which leaves standard output to the report. click.echo would write past the live line.
    print(printable(line), file=sys.stderr, flush=True)


@command("run", "tdd run --plan REQUEST.md --pause --replan 2", exclusive=False)
@click.argument("file", required=False, metavar="[PLAN]")
@click.option("--plan", is_flag=True, help="PLAN is a request in prose: first have the planner write the plan.")
@click.option("--audit", is_flag=True, help="As --plan, with auditors before the planner.")
@click.option("--pause", is_flag=True, help="Stop whenever the planner has written items, so that you can read them.")
@click.option("--replan", type=click.IntRange(0), default=0, metavar="N", help="Recall the planner at most N times.")
@click.option("--max-turns", type=click.IntRange(0), metavar="N", help="Stop rather than start turn N+1.")
@click.option("--jobs", type=click.IntRange(1), default=1, metavar="N", help="Items with disjoint scopes at once.")
@click.option("--dry-run", is_flag=True, help="Show the order and the briefs, and do nothing.")
def run_command(call: Invocation, file: str | None, dry_run: bool, **given: Any) -> CommandResult:
    """Drive a request, a plan or the board to green with your own agents.

    The agents are commands under "agents" in .tdd/config.json. Run it again to go on after any stop.
    """
    options = Options(**given | {"plan": given["plan"] or given["audit"]})
    request = None if file is None else request_in(call.worktree, file)
    if options.plan:
        request = subject_of_planning(call.worktree.local, request)
    return preview(call.worktree, request, options) if dry_run else run(call, request, options, _say)


@command("ping", 'tdd ping codex "is the cache per user or global?"', exclusive=False)
@click.argument("words", nargs=-1, metavar="[NAME] QUESTION")
@click.option(
    "--timeout", type=click.FloatRange(0, 3600, min_open=True), default=30, metavar="S", help="Seconds to wait: 30."
)
@click.option("--as", "name", metavar="NAME", help="Who is asking.")
def ping_command(call: Invocation, words: tuple[str, ...], timeout: float, name: str | None) -> CommandResult:
    """Ask a live agent a one-line question, through its tmux pane.

    Any unique start of a NAME will do. With none, the question goes to the one idle agent. No record is kept.
    """
    if len(words) not in (1, 2):
        raise Misuse("Give the question as one argument, in quotes, after the name if there is one.")
    wanted = words[0] if len(words) == 2 else None
    return ping(call.worktree, call.actor, wanted, words[-1], timeout, name)
