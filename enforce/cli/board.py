"""`tdd board`. The board has a mutex of its own, so none of these takes the slice's."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import click

from enforce.cli.respond import Misuse, command
from enforce.rules.result import CommandResult
from enforce.rules.tally import MODES
from enforce.steps.invocation import Invocation
from enforce.store.board import Draft
from enforce.system.paths import with_slashes
from enforce.team.board import edit, show, steer, work
from enforce.team.board.rubric import read_rubric
from enforce.team.given import given_text
lazy from enforce.team.run.plans import is_planners

_TERMS = {
    "check": click.option("--check", metavar="CMD", help="A shell command that passes when the item is done."),
    "negative": click.option("--negative", metavar="CMD", help="A command that must fail, to show that a check can."),
    "after": click.option("--after", multiple=True, metavar="ID", help="An item that must be done first."),
    "scope": click.option("--scope", multiple=True, metavar="PATTERN", help="The source that its slice may change."),
    "cap": click.option("--cap", type=int, metavar="N", help="Failed attempts before it escalates; 3 by default."),
    "gate": click.option("--gate", metavar="pass@K|pass^K", help="One pass in K runs, or a pass in all K."),
    "invariant": click.option("--invariant", is_flag=True, help="It spans items, and must hold on the whole."),
    "review": click.option("--review", type=click.Choice(MODES), help="Its slice needs a review of this mode."),
    "rubric": click.option("--rubric", metavar="FILE", help="Its slice is scored by this list of criteria."),
    "tier": click.option("--tier", metavar="NAME", help="`tdd run` prefers the agents configured as KEY@NAME."),
    "replaces": click.option("--replaces", metavar="ID", help="A parked or stuck item from which it takes over."),
}
_item = click.argument("name", metavar="ID")
_reason = click.option("--reason", metavar="TEXT", required=True, help="Why, for the record.")


def _with_terms(command: Callable[..., CommandResult]) -> Callable[..., CommandResult]:
    for option in reversed(_TERMS.values()):
        command = option(command)
    return command


def _given(call: Invocation, options: dict[str, Any]) -> dict[str, Any]:
    terms = {key: list(value) if isinstance(value, tuple) else value for key, value in options.items()}
    terms = {key: value for key, value in terms.items() if value is not None and value is not False and value != []}
    if "rubric" in terms:
        terms["rubric"] = read_rubric(given_text(call.worktree.directory, options["rubric"]))
    return terms


@click.group("board", no_args_is_help=False, epilog="Example: tdd board import docs/spec.md")
def board_group() -> None:
    """Track a goal and its items, where done is computed."""


_command = partial(command, group=board_group, exclusive=False)


@_command("goal", "tdd board goal GOAL.md")
@click.argument("file")
@click.option("--force", is_flag=True, help="Replace the goal, and count cycles afresh. Needs --reason.")
@click.option("--reason", metavar="TEXT", help="Why, for the record.")
def goal_command(call: Invocation, file: str, force: bool, reason: str | None) -> CommandResult:
    """Record the goal.

    FILE has Specific, Measurable, Achievable, Relevant and Time-bound sections.
    """
    return edit.set_goal(call.worktree.local, call.actor, given_text(call.worktree.directory, file), force, reason)


@_command("add", 'tdd board add docs "The manual builds" --check "make docs" --after B-1')
@_item
@click.argument("title")
@_with_terms
def add_command(call: Invocation, name: str, title: str, **terms: Any) -> CommandResult:
    """Add an item."""
    draft = cast(Draft, {"id": name, "title": title, **_given(call, terms)})
    return edit.add_items(call.worktree, call.actor, [draft])


@_command("import", "tdd board import docs/spec.md")
@click.argument("file", required=False)
@click.option("--new", is_flag=True, help="Skip the entries that were imported before.")
@click.option("--candidates", is_flag=True, help="Take the last review's candidate tests, in place of a FILE.")
def import_command(call: Invocation, file: str | None, new: bool, candidates: bool) -> CommandResult:
    """Add a spec's B-1, B-2 entries, or a task list."""
    if (file is None) != candidates:
        raise Misuse("Give either a FILE or --candidates.")
    if file is None:
        return edit.import_candidates(call.worktree, call.actor)
    worktree = call.worktree
    path = with_slashes(os.path.realpath(os.path.join(worktree.directory, file)).removeprefix(worktree.root + os.sep))
    planners_file = path if is_planners(path) else ""
    return edit.import_plan(worktree, call.actor, given_text(worktree.directory, file), new, planners_file)


@_command("edit", 'tdd board edit B-2 --cap 5 --reason "it is close"')
@_item
@click.option("--title", metavar="TEXT", help="A new title.")
@_with_terms
@click.option("--drop", multiple=True, type=click.Choice(list(_TERMS)), help="Take this off the item.")
@_reason
def edit_command(call: Invocation, name: str, drop: tuple[str, ...], reason: str, **terms: Any) -> CommandResult:
    """Change an item, on the record. An override."""
    return edit.edit_item(call.worktree.local, call.actor, name, dict.fromkeys(drop) | _given(call, terms), reason)


@_command("remove", 'tdd board remove B-2 --reason "out of scope"')
@_item
@_reason
def remove_command(call: Invocation, name: str, reason: str) -> CommandResult:
    """Take an item off the board, on the record. An override."""
    return edit.remove_item(call.worktree.local, call.actor, name, reason)


@_command("answer", 'tdd board answer B-2 "round half up"')
@_item
@click.argument("text")
def answer_command(call: Invocation, name: str, text: str) -> CommandResult:
    """Answer the question that parked an item."""
    return edit.answer_item(call.worktree.local, call.actor, name, text)


@_command("check", "tdd board check docs")
@_item
def check_command(call: Invocation, name: str) -> CommandResult:
    """Run an item's check and its negative case."""
    return work.check_item(*call.parts, name)


@_command("next", "tdd board next --json")
def next_command(call: Invocation) -> CommandResult:
    """Give the next item whose dependencies are done."""
    return steer.next_item(call.worktree)


@_command("guard", "tdd board guard B-2")
@_item
def guard_command(call: Invocation, name: str) -> CommandResult:
    """Say CONTINUE (exit 0) or ESCALATE (exit 1) for an item."""
    return steer.guard(call.worktree, name)


@_command("converged", "tdd board converged")
def converged_command(call: Invocation) -> CommandResult:
    """Say DONE (exit 0), or OPEN or ESCALATE (exit 1).

    Once all else is done, this runs the invariants again.
    """
    return steer.converged(*call.parts)


@_command("show", "tdd board show")
def show_command(call: Invocation) -> CommandResult:
    """Show the board at a glance."""
    return show.show(call.worktree)


@_command("report", "tdd board report > ../report.md")
def report_command(call: Invocation) -> CommandResult:
    """Print the board as Markdown."""
    return show.report(call.worktree)
