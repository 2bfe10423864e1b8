"""`tdd pair`. Its moves have a mutex and a log of their own, which all the worktrees share."""

from functools import partial

import click

from enforce.cli.respond import Misuse, command
from enforce.rules.pair import HARDENING, STAGES
from enforce.rules.result import CommandResult
from enforce.steps.invocation import Invocation
from enforce.team.pair import agreements, finish, lanes, seats, status, turn, wait
from enforce.team.pair.context import moving

_as_option = click.option("--as", "name", metavar="NAME", help="Who you are. Else TDD_ACTOR, or this conversation.")


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("pair", cls=_InOrder, invoke_without_command=True, epilog="Example: tdd pair start PROBLEM.md --as ann")
@click.pass_context
def pair(ctx: click.Context) -> None:
    """Share the repository with a partner: agree, then take turns."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


_command = partial(command, group=pair, exclusive=False)


@_command("start", "tdd pair start PROBLEM.md --as ann")
@click.argument("problem_file")
@click.option("--harden", is_flag=True, help="Finish only once both agree on how the work was attacked.")
@_as_option
def start_command(call: Invocation, problem_file: str, harden: bool, name: str | None) -> CommandResult:
    """Start a pair on the problem that a file describes.

    With a name, you take the first seat and propose the problem. With none, two others join.
    """
    return seats.start(call.worktree, call.actor, problem_file, name, harden)


@_command("join", "tdd pair join bob")
@click.argument("name")
@click.option("--resume", is_flag=True, help="Take your seat again, from a new conversation, pane or worktree.")
def join_command(call: Invocation, name: str, resume: bool) -> CommandResult:
    """Take one of the two seats."""
    return seats.join(call.worktree, call.actor, name, resume)


@_command("propose", "tdd pair propose plan PLAN.md")
@click.argument("stage", type=click.Choice([*STAGES, HARDENING]))
@click.argument("file")
@_as_option
def propose_command(call: Invocation, stage: str, file: str, name: str | None) -> CommandResult:
    """Propose the problem, the solution, the plan or the hardening."""
    with moving(call.worktree, call.actor, "propose", name) as context:
        return agreements.propose(context, stage, file)


@_command("agree", "tdd pair agree plan")
@click.argument("stage", type=click.Choice([*STAGES, HARDENING, "lane"]))
@_as_option
def agree_command(call: Invocation, stage: str, name: str | None) -> CommandResult:
    """Agree to your partner's proposal, as it reads now."""
    with moving(call.worktree, call.actor, "agree", name) as context:
        return lanes.agree_lanes(context) if stage == "lane" else agreements.agree(context, stage)


@_command("reject", 'tdd pair reject plan --reason "step 2 needs a migration first"')
@click.argument("stage", type=click.Choice([*STAGES, HARDENING]))
@click.option("--reason", metavar="TEXT", required=True, help="What is wrong with it.")
@_as_option
def reject_command(call: Invocation, stage: str, reason: str, name: str | None) -> CommandResult:
    """Turn your partner's proposal down."""
    with moving(call.worktree, call.actor, "reject", name) as context:
        return agreements.reject(context, stage, reason)


@_command("note", 'tdd pair note "prices are integer cents, since floats drift"')
@click.argument("text")
@_as_option
def note_command(call: Invocation, text: str, name: str | None) -> CommandResult:
    """Put a choice on record. It needs no turn."""
    with moving(call.worktree, call.actor, "note", name) as context:
        return agreements.note(context, text)


@_command("take", "tdd pair take")
@click.option("--over", is_flag=True, help="Take it from a stalled partner, on record. Their work is kept.")
@_as_option
def take_command(call: Invocation, over: bool, name: str | None) -> CommandResult:
    """Take the turn to edit, on a clean tree."""
    with moving(call.worktree, call.actor, "take", name) as context:
        return turn.take(context, over)


@_command("handoff", 'tdd pair handoff --to bob --ask "make test_discount pass"')
@click.option("--to", required=True, metavar="NAME", help="Your partner.")
@click.option("--ask", default="", metavar="TEXT", help="What they should do, and to what. Required.")
@_as_option
def handoff_command(call: Invocation, to: str, ask: str, name: str | None) -> CommandResult:
    """Give the turn to your partner, with an ask."""
    with moving(call.worktree, call.actor, "handoff", name) as context:
        return turn.handoff(context, to, ask)


@_command("lane", "tdd pair lane bob 'web/**' tests/web/")
@click.argument("owner", metavar="NAME")
@click.argument("patterns", nargs=-1, metavar="[PATTERN]...")
@click.option("--done", is_flag=True, help="End NAME's lane, or drop the one proposed for them.")
@_as_option
def lane_command(
    call: Invocation, owner: str, patterns: tuple[str, ...], done: bool, name: str | None
) -> CommandResult:
    """Propose the files that NAME alone edits, with no turn.

    Patterns are written as in .gitignore, from the top of the repository.
    """
    if done == bool(patterns):
        raise Misuse("Give either patterns or --done.")
    with moving(call.worktree, call.actor, "lane", name) as context:
        return lanes.end_lane(context, owner) if done else lanes.propose_lane(context, owner, patterns)


@_command("wait", "tdd pair wait --timeout 100")
@click.option("--timeout", type=click.FloatRange(min=0), metavar="S", help="Give up after this many seconds.")
@_as_option
def wait_command(call: Invocation, timeout: float | None, name: str | None) -> CommandResult:
    """Block until it is your move, then print the ask."""
    return wait.wait(call.worktree, call.actor, call.progress, timeout, name)


@_command("status", "tdd pair status --format markdown")
@click.option("--format", "form", type=click.Choice(["text", "markdown"]), default="text", help="Markdown has the log.")
@_as_option
def status_command(call: Invocation, form: str, name: str | None) -> CommandResult:
    """Show the pair's state, and where git disagrees."""
    return status.status(call.worktree, call.actor, form == "markdown", name)


@_command("finish", 'tdd pair finish --follow-up "rotate the staging key"')
@click.option("--follow-up", "follow_ups", multiple=True, metavar="TEXT", help="Something left for a person.")
@click.option("--request-change", "change", metavar="TEXT", help="Do not sign: give your partner the turn for this.")
@click.option("--force", is_flag=True, help="End the pair without the sign-offs. Needs --reason.")
@click.option("--reason", metavar="TEXT", help="Why, for the record.")
@_as_option
def finish_command(
    call: Invocation, follow_ups: tuple[str, ...], change: str | None, force: bool, reason: str | None, name: str | None
) -> CommandResult:
    """Sign off on HEAD. The second sign-off ends the pair."""
    if (change is not None and (force or follow_ups)) or (reason is not None and not force):
        raise Misuse("--request-change goes with no other option, and --reason only with --force.")
    if force:
        return finish.force_finish(call.worktree, call.actor, reason, follow_ups, name)
    with moving(call.worktree, call.actor, "finish", name) as context:
        return finish.sign_off(context, follow_ups) if change is None else finish.request_change(context, change)
