"""Finds the project's own Python, and the runner in it."""

import os
import posixpath
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from enforce.rules.refusal import NoVerdict, Refusal
from enforce.runners.protocol import Job, directories_from
from enforce.runners.python.activation import activated
from enforce.runners.python.uv import find_uv_environment, get_borrowing_variables, is_managed_by
from enforce.system import programs
from enforce.system.files import text_of
from enforce.system.paths import decoded
from enforce.system.programs import find_program, python_in


class Command(NamedTuple):
    words: list[str]
    how: str
    # The Python of the project's environment, where nothing else activates that.
    python: Path | None = None
    # True for a `pytest` script that stands in for `python -m pytest`, which puts its directory on `sys.path`.
    needs_import_root: bool = False


def without_hook_environment(environ: Mapping[str, str]) -> dict[str, str]:
    """pre-commit puts the hook's own environment first, and that has none of the project's packages."""
    cleaned = dict(environ)
    if cleaned.get("PRE_COMMIT") == "1" and re.search(r"py_env-|[/\\]prek[/\\]", cleaned.get("VIRTUAL_ENV", "")):
        hook = cleaned.pop("VIRTUAL_ENV")
        kept = [entry for entry in cleaned.get("PATH", "").split(os.pathsep) if not entry.startswith(hook)]
        cleaned["PATH"] = os.pathsep.join(kept)
    return cleaned


def how_to_install(package: str) -> str:
    return f"Install it in the project's environment (`pip install {package}`, or `uv add --dev {package}`)"


def find_python(job: Job, runner: str) -> tuple[Command, Mapping[str, str]]:
    """The command that starts pytest, or else a Python that has the runner, with its environment activated."""
    environ = without_hook_environment(job.environ) | get_borrowing_variables(job)
    for command in _candidates(job, environ, runner):
        return command, activated(environ, command.python) if command.python else environ
    missing, hint = (runner, how_to_install(runner)) if runner != "unittest" else ("Python", "Put it on PATH")
    message = f"{missing} was not found in a .venv, a uv, Poetry or PDM project, the active environment, or PATH"
    raise NoVerdict(Refusal("runner-missing", message, f'{hint}, or give the suite a "command" in .tdd/config.json.'))


def programs_of(job: Job, runner: str) -> list[Path]:
    """What would start the runner now. The run itself tells which packages it loaded."""
    command, environ = find_python(job, runner)
    program = find_program(command.words[0], environ, job.directory) or command.words[0]
    return [job.directory / program]


def _starting(runner: str) -> list[str]:
    return ["-m", "pytest"] if runner == "pytest" else []


def _candidates(job: Job, environ: Mapping[str, str], runner: str) -> Iterator[Command]:
    if configured := job.suite.settings.get("command"):
        yield _create_configured_command(job, environ, configured)
    if (uv := find_program("uv", environ)) and (environment := find_uv_environment(job)):
        python = python_in(environment)
        yield Command([uv, "run", "python", *_starting(runner)], "uv run", Path(python) if python else None)
    for path in directories_from(job.suite.root):
        for name in (posixpath.join(path, ".venv"), posixpath.join(path, "venv")):
            for prefix in job.list_install_paths(name):
                yield from _in_environment(prefix, name, runner)
        directory = job.home / path
        if is_managed_by("poetry", directory):
            yield from _poetry(directory, environ, runner)
        if python := text_of(directory / ".pdm-python").strip():
            yield from _in_environment((directory / python).parent.parent, "the PDM environment", runner)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if environ.get(variable):
            yield from _in_environment(Path(environ[variable]), "the active environment", runner)
    if runner == "pytest" and (program_on_path := find_program("pytest", environ)):
        yield Command([program_on_path], "PATH", needs_import_root=True)
    for name in ("python3", "python"):
        python_on_path = find_program(name, environ)
        if python_on_path and _ask([python_on_path, "-I", "-c", f"import {runner}; print(1)"], job.home, environ):
            yield Command([python_on_path, *_starting(runner)], f"{name} on PATH")


def _create_configured_command(job: Job, environ: Mapping[str, str], words: list[str]) -> Command:
    if "/" not in words[0]:
        return Command(words, "the configured command")
    directories = job.list_install_paths(job.suite.root)
    directory = next((path for path in directories if find_program(words[0], environ, path)), job.directory)
    program = directory / words[0]
    python = python_in(program.parent.parent) if (program.parent.parent / "pyvenv.cfg").exists() else None
    words = words if directory == job.directory else [str(program), *words[1:]]
    return Command(words, "the configured command", Path(python) if python else None)


def _in_environment(prefix: Path, how: str, runner: str) -> Iterator[Command]:
    inherits = "include-system-site-packages = true" in text_of(prefix / "pyvenv.cfg")
    is_installed = any(prefix.glob(f"lib/*/site-packages/{runner}")) or (prefix / "Lib/site-packages" / runner).exists()
    if (python := python_in(prefix)) and (is_installed or inherits or runner == "unittest"):
        yield Command([python, *_starting(runner)], how, Path(python))


def _poetry(directory: Path, environ: Mapping[str, str], runner: str) -> Iterator[Command]:
    poetry = find_program("poetry", environ)
    if poetry and (prefix := _ask([poetry, "env", "info", "--path"], directory, environ)):
        yield from _in_environment(Path(prefix), "the Poetry environment", runner)


def _ask(command: list[str], directory: Path, environ: Mapping[str, str]) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        done = programs.run(command, directory, environ, 60)
        return "" if done.returncode else decoded(done.stdout).strip()
    return ""
