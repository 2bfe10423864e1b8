"""The commands that open a slice and close it."""

import math
from typing import Any

import click

from enforce.cli.completion import offering, suggest_targets
from enforce.cli.respond import Misuse, command
from enforce.cli.step_options import Commit, commit_options, repeat_option, run_step
from enforce.rules.result import CommandResult
from enforce.steps.close import close
from enforce.steps.invocation import Invocation
from enforce.steps.open import Opening, open_slice
from enforce.steps.red import red
lazy from enforce.team.board.work import open_item

_allow_failing = click.option("--allow-failing", is_flag=True, help="Record what else fails as known failures.")


@command("red", "tdd red tests/test_cart.py::test_discount")
@click.argument("targets", nargs=-1, metavar="[TARGET]...", shell_complete=offering(suggest_targets))
@click.option("--code-first", is_flag=True, help="The code is already written: prove RED without it.")
@click.option("--outer", is_flag=True, help="Lock an acceptance test that several slices will work towards.")
@click.option(
    "--hangs-after",
    type=click.FloatRange(0, 86400, min_open=True),
    metavar="SECONDS",
    help="Stop a new test after this long, and take that as its RED.",
)
@_allow_failing
@repeat_option
@commit_options
def red_command(call: Invocation, targets: tuple[str, ...], commit: Commit, **options: Any) -> CommandResult:
    """Prove that the new tests fail, and lock them.

    A TARGET is a file, file::test, file::Class or file::test[param]. With none, the RED is whatever fails in
    the test files that changed. After a GREEN, this closes that slice and opens the next.
    """
    if options["outer"] and options["code_first"]:
        raise Misuse("An outer test comes before its code, so --outer does not go with --code-first.")
    if (seconds := options["hangs_after"]) and math.isnan(seconds):
        raise Misuse("--hangs-after takes a number of seconds.")
    return run_step(call, "red", commit, lambda: red(*call.parts, targets, **options))


@command("close", "tdd close --commit")
@commit_options
def close_command(call: Invocation, commit: Commit) -> CommandResult:
    """End the slice, and write its receipt.

    The tests run again only if the tree changed since GREEN.
    """
    return run_step(call, "close", commit, lambda: close(*call.parts, bool(commit)))


@command("open", 'tdd open "Bulk discount" --spec docs/pricing.md --scope shop/')
@click.argument("title", required=False)
@click.option("--item", metavar="ID", help="Tie the slice to a board item, whose title will do.")
@click.option("--spec", "specs", multiple=True, metavar="PATH", help="A specification to freeze with the tests.")
@click.option(
    "--lock", "locked", multiple=True, metavar="PATH", help="Freeze this too; with --refactor, only these test files."
)
@click.option("--scope", multiple=True, metavar="PATTERN", help="Limit the source that the slice may change.")
@click.option("--refactor", is_flag=True, help="Change no behaviour: the green suite is the contract.")
@_allow_failing
def open_command(call: Invocation, title: str | None, item: str | None, **options: Any) -> CommandResult:
    """Start a slice with a title, or start a refactoring.

    Optional before `tdd red`, which opens a slice by itself.
    """
    opening = Opening(title or "", **options)
    if item is not None:
        return open_item(*call.parts, item, opening)
    if title is None:
        raise Misuse("Missing argument 'TITLE'.")
    return open_slice(*call.parts, opening)
