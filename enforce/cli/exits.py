"""The commands that change a test on the record, or get a slice out of trouble."""

import click

from enforce.cli.completion import offering, suggest_slices, suggest_targets
from enforce.cli.respond import Misuse, command
from enforce.cli.step_options import Commit, commit_options, run_step
from enforce.rules.result import CommandResult
from enforce.steps.abandon import abandon
from enforce.steps.amend import amend, cancel_amendment, kind_asked, widen_scope
from enforce.steps.dispute import dispute, resolve
from enforce.steps.invocation import Invocation
from enforce.steps.restore import restore
from enforce.steps.resume import resume

_WHY = "Why, for the reviewer."


@command("restore", "tdd restore")
@click.option("--source", is_flag=True, help="Also set aside the code that this slice has changed.")
def restore_command(call: Invocation, source: bool) -> CommandResult:
    """Put the lock and the frozen files back, keeping a copy."""
    return restore(call.worktree, source)


@command("amend", 'tdd amend --reason "the limit is now 10"')
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(readable=False))
@click.option("--reason", metavar="TEXT", help=f"{_WHY} Needed for older tests, and to ease the slice's own.")
@click.option("--force", is_flag=True, help="Ease the slice's own tests after GREEN, or change them in a dispute.")
@click.option("--scope", multiple=True, metavar="PATTERN", help="Widen the slice's scope, in one call. Needs --reason.")
@click.option("--cancel", is_flag=True, help="Put the files back, and return to the phase before.")
@commit_options
def amend_command(
    call: Invocation,
    files: tuple[str, ...],
    reason: str | None,
    force: bool,
    scope: tuple[str, ...],
    cancel: bool,
    commit: Commit,
) -> CommandResult:
    """Change frozen files, on the record.

    With no FILE, it takes what is already edited, proves the slice again and records the diff. With a FILE, it
    makes that file writable, and a second call finishes. Outside a slice, it records the reason for an edit, or an
    edit to the tests of a slice that has closed.
    """
    if scope and (files or cancel):
        raise Misuse("--scope takes no files, and cannot be cancelled.")
    if commit and (scope or cancel):
        raise Misuse("--commit is for an amendment of files, so it does not go with --scope or --cancel.")
    if scope:
        return widen_scope(call.worktree, call.actor, scope, reason)
    why = kind_asked(reason, force)
    if cancel:
        return cancel_amendment(call.worktree, call.actor, why[0])
    return run_step(call, "amend", commit, lambda: amend(*call.parts, files, why))


@command("dispute", 'tdd dispute test_discount --reason "the spec says 10%, not 15%"')
@click.argument("test", shell_complete=offering(suggest_targets))
@click.option("--reason", metavar="TEXT", required=True, help=_WHY)
def dispute_command(call: Invocation, test: str, reason: str) -> CommandResult:
    """Say that a test is wrong, and stop until a person decides."""
    return dispute(call.worktree, call.actor, test, reason)


@command("resolve", 'tdd resolve --reason "15% is right; the spec was old"')
@click.option("--reason", metavar="TEXT", required=True, help=_WHY)
def resolve_command(call: Invocation, reason: str) -> CommandResult:
    """Uphold a disputed test, and let the slice go on."""
    return resolve(call.worktree, call.actor, reason)


@command("resume", "tdd resume bulk-discount")
@click.argument("slice_id", required=False, metavar="[ID]", shell_complete=offering(suggest_slices))
def resume_command(call: Invocation, slice_id: str | None) -> CommandResult:
    """Take over a slice, or reopen one whose receipt is not committed.

    Any unique part of an ID will do.
    """
    return resume(call.worktree, call.actor, slice_id)


@command("abandon", 'tdd abandon --force --reason "wrong approach"')
@click.argument("slice_id", required=False, metavar="[ID]", shell_complete=offering(suggest_slices))
@click.option("--force", is_flag=True, help="End any slice, even a corrupt one. Needs --reason.")
@click.option("--reason", metavar="TEXT", help=_WHY)
def abandon_command(call: Invocation, slice_id: str | None, force: bool, reason: str | None) -> CommandResult:
    """End a slice that will not be finished. Your files stay.

    Without --force, the slice must be stale, its tests committed and passing, and the suite green.
    """
    return abandon(*call.parts, slice_id, force, reason)
