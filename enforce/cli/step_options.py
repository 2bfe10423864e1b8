"""The options that `red`, `green`, `amend` and `close` share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import click

from enforce.cli.respond import Misuse
from enforce.rules.result import CommandResult
from enforce.slices.step_commit import with_commit
from enforce.steps.invocation import Invocation

type _Action = Callable[..., CommandResult]


class Commit(NamedTuple):
    """True if the step is to be committed. With no `message`, tdd writes one."""

    wanted: bool
    message: str = ""

    def __bool__(self) -> bool:
        return self.wanted


repeat_option = click.option(
    "--repeat", type=click.IntRange(min=1), default=1, metavar="N", help="Demand the same result N times."
)


def commit_options(action: _Action) -> _Action:
    """Gives the command `--commit` and `-m`, as the one parameter `commit`."""

    @click.option("--commit", is_flag=True, help="Commit this step's own files, through your hooks.")
    @click.option("-m", "--message", multiple=True, metavar="TEXT", help="The commit's message, as for `git commit`.")
    @wraps(action)
    def with_one_parameter(call: Invocation, commit: bool, message: tuple[str, ...], **options: Any) -> CommandResult:
        text = "\n\n".join(paragraph for paragraph in message if paragraph.strip())
        if message and not commit:
            raise Misuse("-m gives the message of a commit, so it needs --commit.")
        if message and not text:
            raise Misuse("The message after -m is empty.")
        return action(call, commit=Commit(commit, text), **options)

    return with_one_parameter


def run_step(call: Invocation, name: str, commit: Commit, step: Callable[[], CommandResult]) -> CommandResult:
    return with_commit(call.worktree, name, step, commit.message) if commit else step()
