"""Runs one of the project's own commands that is judged by its exit code alone: a build or a check."""

from collections.abc import Sequence

from enforce.runners.node.env import with_project_programs
from enforce.runners.protocol import Job
from enforce.runners.python.uv import get_borrowing_variables, sync_private_environment
from enforce.system import process
from enforce.system.programs import find_program


def failure_of(job: Job, words: Sequence[str], what: str) -> str | None:
    """Return its output if it fails, and otherwise None."""
    environ = with_project_programs(job) | get_borrowing_variables(job)
    if sync_private_environment(job, is_configured=True):
        environ["UV_NO_SYNC"] = "1"
    # A worktree of `tdd run` has no environment of its own.
    is_installed = "/" in words[0] and not (
        (job.directory / words[0]).exists() or find_program(words[0], environ, job.directory)
    )
    program = str(job.home / job.suite.root / words[0]) if is_installed else words[0]
    job.log.touch()
    ended, text = process.output_of([program, *words[1:]], job.directory, environ, job.log, job.timeout)
    if ended.code is None:
        hint = "Mend the hang, or raise its `timeout` in .tdd/config.json."
        raise process.no_verdict("runner-timeout", f"{what} was stopped after {job.timeout:g} seconds", hint, job.log)
    if ended.code in process.NOT_STARTED:
        hint = "Install what it runs, or correct the command in .tdd/config.json."
        raise process.no_verdict("runner-missing", f"{what} could not start a program", hint, job.log)
    lines = [line[:300] for line in job.shown(process.without_colours(text)).splitlines() if line.strip()]
    return ("\n".join(lines) or f"exit code {ended.code}") if ended.code else None
