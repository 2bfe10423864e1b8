"""Runs one command in the current worktree, and shows its result as text or as JSON."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from functools import partial

import click

from enforce.cli.progress import Progress
from enforce.rules.phases import phase_of
from enforce.rules.refusal import BadInput, CommandError, Refusal
from enforce.rules.result import CommandResult
from enforce.rules.wording import printable, refusal_lines
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.store import journal
from enforce.store.crash_log import expected_errors
from enforce.store.local import latest_output

type _Action = Callable[..., CommandResult]
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

_COLOURS = {"RED": "red", "GREEN": "green", "REFUSED": "red", "ERROR": "red", "NO VERDICT": "yellow"}


def command(
    name: str,
    example: str,
    exclusive: bool = True,
    group: click.Group | None = None,
    cls: type[click.Command] = click.Command,
) -> Callable[[_Action], click.Command]:
    """Makes a command, with `--json`, of a function that takes the `Invocation` and the command's options."""

    def decorate(action: _Action) -> click.Command:
        made = (group.command if group else click.command)(name, cls=cls, epilog=f"Example: {example}")(action)
        made.callback = lambda as_json, **options: respond(partial(action, **options), wants_json(as_json), exclusive)
        return json_option(made)

    return decorate


def wants_json(as_json: bool) -> bool:
    """The flag may also come before the command's name."""
    return as_json or bool(click.get_current_context().find_root().params["as_json"])


class Misuse(BadInput):
    """Options that do not go together. Like click's own errors, it is shown without the worktree's phase."""

    def __init__(self, message: str) -> None:
        super().__init__(Refusal("usage", message, f"See `{click.get_current_context().command_path} --help`."))


def respond(action: _Action, as_json: bool, exclusive: bool, interruptible: bool = False) -> int:
    """`exclusive` is for a command that may change the slice: it takes the mutex, and is journalled.

    With `interruptible`, Ctrl-C is the caller's to handle.
    """
    command = click.get_current_context().command_path.removeprefix("tdd ")
    call, progress = None, Progress()
    try:
        with expected_errors(None):
            call = Invocation(worktree := Worktree(os.getcwd(), os.environ), progress=progress)
        progress.detail = partial(latest_output, worktree.local)
        with worktree, expected_errors(worktree.local), progress, worktree.exclusive() if exclusive else nullcontext():
            result = action(call)
            if not result.exit_code:
                call.save_results()
    except CommandError as error:
        if interruptible and isinstance(error.__cause__, KeyboardInterrupt):
            raise error.__cause__ from None
        if call and exclusive and not isinstance(error, BadInput):
            _record(call, command, error.refusals)
        return show_error(error, None if isinstance(error, Misuse) else call, as_json)
    if exclusive:
        _record(call, command, (), slice=result.fields.get("id"))
    _show_result(result._replace(next=_for_caller(call, result.next)), call, as_json)
    return result.exit_code


def _record(call: Invocation, command: str, refusals: Iterable[Refusal], **facts: object) -> None:
    if call.worktree.local.in_use:
        seconds = round(sum(run.seconds for run in call.runs), 2)
        journal.record(call.worktree.local, command, refusals, **facts, runs=len(call.runs), seconds=seconds)


def _show_result(result: CommandResult, call: Invocation, as_json: bool) -> None:
    if as_json:
        shown = {"message": result.message, "notes": list(result.notes), "next": result.next, **result.fields}
        _print_json(not result.exit_code, call, [], shown)
    elif result.page:
        for line in result.page.replace("\r\n", "\n").rstrip("\n").split("\n"):
            click.echo("\t".join(map(printable, line.split("\t"))))
    else:
        lines = [printable(result.message), *(f"  {printable(note)}" for note in result.notes)]
        _echo([*lines, *([f"next: {printable(result.next)}"] if result.next else [])], to_stderr=False)


def show_error(error: CommandError, call: Invocation | None, as_json: bool) -> int:
    refusals = [refusal._replace(hint=_for_caller(call, refusal.hint)) for refusal in error.refusals]
    if as_json:
        _print_json(False, call, [refusal.as_json() for refusal in refusals], dict(error.fields))
    else:
        _echo(refusal_lines(error.heading, refusals), to_stderr=True)
    return error.exit_code


def _for_caller(call: Invocation | None, hint: str) -> str:
    return call.actor.fitted(hint) if call else hint


def _print_json(ok: bool, call: Invocation | None, refusals: list[dict[str, str]], fields: dict[str, object]) -> None:
    runs = {"runs": [run._asdict() for run in call.runs]} if call and call.runs else {}
    answer = {"ok": ok, "phase": call and _phase(call.worktree), "refusals": refusals, **fields, **runs}
    click.echo(json.dumps(answer, indent=2))


def _phase(worktree: Worktree) -> str | None:
    with suppress(CommandError), expected_errors(None):
        worktree.refresh()
        return None if worktree.current.damage and not worktree.current.lock else phase_of(worktree.current.lock)
    return None


def _echo(lines: list[str], to_stderr: bool) -> None:
    for line in lines:
        word, colon, rest = line.partition(":")
        if word.isupper() and word[0] != " " and colon and not os.environ.get("NO_COLOR"):
            line = click.style(word + colon, fg=_COLOURS.get(word), bold=True) + rest
        click.echo(line, err=to_stderr)
