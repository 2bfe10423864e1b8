"""`tdd review`."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import click

from enforce.cli.respond import Misuse, command
from enforce.rules.lock import RoundMode
from enforce.rules.result import CommandResult
from enforce.rules.tally import MODES
from enforce.steps.invocation import Invocation
from enforce.team.board.rubric import read_rubric
from enforce.team.given import given_bytes, given_text
from enforce.team.review.request import request
from enforce.team.review.show import show, show_brief
from enforce.team.review.submit import decide, parse_verdict, submit

_as = click.option(
    "--as", "name", metavar="NAME", help="Who you are. Else TDD_ACTOR, this conversation, or git's user."
)


@click.group("review", no_args_is_help=False, epilog="Example: tdd review request")
def review_group() -> None:
    """Have a green slice judged by someone who did not build it."""


_command = partial(command, group=review_group)


@_command("request", "tdd review request --mode panel --reviewer a --reviewer b")
@click.option("--mode", type=click.Choice([*MODES, "mutual"]), help="The policy may promote it to a stronger one.")
@click.option("--reviewer", "reviewers", multiple=True, metavar="NAME", help="Who is asked.")
@click.option("--rubric", metavar="FILE", help="A list of criteria to score, in place of the axes.")
def request_command(
    call: Invocation, mode: RoundMode | None, reviewers: tuple[str, ...], rubric: str | None
) -> CommandResult:
    """Open a round of review, and print the reviewer's brief."""
    criteria = read_rubric(given_text(call.worktree.directory, rubric)) if rubric else None
    return request(call.worktree, call.actor, mode, reviewers, criteria)


@_command("submit", "tdd review submit --as critic - < ../verdict.json")
@click.argument("file", required=False)
@_as
@click.option("--pass", nargs=2, multiple=True, metavar="AXIS EVIDENCE", help="Pass an axis.")
@click.option("--fail", nargs=2, multiple=True, metavar="AXIS EVIDENCE", help="Fail an axis.")
@click.option("--score", type=(str, float), multiple=True, metavar="CRITERION N", help="Score from 0 to 1.")
@click.option("--answer", nargs=2, multiple=True, metavar="CONCERN TEXT", help="Answer a concern.")
@click.option("--candidate", multiple=True, metavar="TEXT", help="Name a test worth writing.")
def submit_command(call: Invocation, file: str | None, name: str | None, **given: Any) -> CommandResult:
    """Give a verdict, as a JSON FILE (- for standard input) or by flags. GREEN is run again."""
    judged = [(axis, {"verdict": word, "evidence": text}) for word in ("pass", "fail") for axis, text in given[word]]
    flags = {"axes": _once(judged), "scores": _once(given["score"]), "concerns": _once(given["answer"])}
    answer = {**flags, "candidate_tests": list(given["candidate"])}
    if (file is None) != any(answer.values()):
        raise Misuse("Give either a FILE or flags such as --pass.")
    answer = answer if file is None else parse_verdict(given_bytes(call.worktree.directory, file))
    return submit(*call.parts, answer, name)


def _once(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise Misuse(f"`{key}` is given twice.")
        found[key] = value
    return found


@_command("decide", 'tdd review decide pass --reason "the objection is a later slice"')
@click.argument("verdict", type=click.Choice(["pass", "fail"]))
@click.option("--reason", metavar="TEXT", required=True, help="Why, for the record.")
@_as
def decide_command(call: Invocation, verdict: str, reason: str, name: str | None) -> CommandResult:
    """Record the lead's decision on a consult."""
    return decide(call.worktree, call.actor, verdict, reason, name)


@_command("show", "tdd review show --brief", exclusive=False)
@click.argument("slice_id", required=False, metavar="[ID]")
@click.option("--brief", is_flag=True, help="Print the open round's brief again.")
def show_command(call: Invocation, slice_id: str | None, brief: bool) -> CommandResult:
    """Show where a review stands. Any unique part of a slice's ID will do."""
    if brief and slice_id:
        raise Misuse("--brief is for the open slice, and takes no ID.")
    return show_brief(call.worktree) if brief else show(call.worktree, slice_id)
