"""The commands that run tests and prove nothing."""

import os
import time
from contextlib import suppress

import click

from enforce.cli.completion import offering, suggest_targets
from enforce.cli.respond import command, respond, show_error, wants_json
from enforce.rules.refusal import CommandError
from enforce.rules.result import CommandResult
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.steps.status import status
from enforce.steps.test import test, test_by_hand, test_given
from enforce.steps.watch import changes, has_tests_to_run
from enforce.store.crash_log import expected_errors


class _WithRunnerArguments(click.Command):
    """click drops the `--`, and with it the difference between a target and an argument for the runner."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["for_runner"] = args[end + 1 :] if "--" in args else None
        return super().parse_args(ctx, args[:end])


@command("test", "tdd test tests/test_cart.py -- --pdb", exclusive=False, cls=_WithRunnerArguments)
@click.argument("targets", nargs=-1, metavar="[TARGET]... [-- ARGS]", shell_complete=offering(suggest_targets))
def test_command(call: Invocation, targets: tuple[str, ...]) -> CommandResult:
    """Run the named tests alone, or the tests given. It proves nothing.

    After `--`, the runner gets ARGS and the terminal, so that a debugger works.
    """
    context = click.get_current_context()
    if (arguments := context.meta["for_runner"]) is not None:
        return test_by_hand(call.worktree, call.suites, targets, arguments, wants_json(context.params["as_json"]))
    return test_given(call.worktree, call.suites, targets) if targets else test(call.worktree, call.suites)


@click.command("watch", epilog="Example: tdd watch")
def watch_command() -> int:
    """Run the named tests on each save, until Ctrl-C.

    It says when `tdd green` is worth running, and proves and changes nothing.
    """
    try:
        with expected_errors(None), suppress(KeyboardInterrupt):
            for _ in changes(Worktree(os.getcwd(), os.environ)):
                click.echo(f"\n--- {time.strftime('%H:%M:%S')} ---")
                respond(_look, as_json=False, exclusive=False, interruptible=True)
    except CommandError as error:
        return show_error(error, None, as_json=False)
    return 0


def _look(call: Invocation) -> CommandResult:
    if has_tests_to_run(call.worktree):
        return test(call.worktree, call.suites, again="save it")
    return status(call.worktree, call.actor)
