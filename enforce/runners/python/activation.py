"""Gives a run the project's Python environment as if it were activated, so that tests find its programs."""

import os
from collections.abc import Mapping
from pathlib import Path

from enforce.runners.protocol import Job, directories_from
from enforce.runners.python.install_switch import switch_installs
from enforce.runners.python.installs import list_python_manifests
from enforce.system.programs import find_program, python_in

INJECTED = Path(__file__).with_name("injected")
STARTUP = str(INJECTED / "startup")


def activated(environ: Mapping[str, str], python: Path) -> dict[str, str]:
    programs = python.parent
    variables = {"VIRTUAL_ENV": str(programs.parent)} if (programs.parent / "pyvenv.cfg").exists() else {}
    return {**environ, **variables, "PATH": _before(environ, "PATH", str(programs))}


def import_from_tree(job: Job, python: Path | None, environ: Mapping[str, str]) -> dict[str, str]:
    """Return `environ` with what `python` needs to import the project from `job.checkout`, and not as installed."""
    variables = dict(environ)
    if redirect := switch_installs(job, python, environ):
        variables["TDD_REDIRECT"] = redirect.serialize()
    if needs_startup_path(variables):
        variables["PYTHONPATH"] = _before(environ, "PYTHONPATH", STARTUP)
    return variables


def needs_startup_path(environ: Mapping[str, str]) -> bool:
    """Whether child processes need `STARTUP` too: for the redirect, or for the module that the probe's marks call."""
    return "TDD_REDIRECT" in environ or "TDD_PROBE_HITS" in environ


def with_observer(environ: Mapping[str, str]) -> dict[str, str]:
    """Has whichever Python process runs the unittest suite report on it. That process must run all the tests."""
    variables = {"TDD_OBSERVE_UNITTEST": "1", "DJANGO_TEST_PROCESSES": "1"}
    return {**environ, **variables, "PYTHONPATH": _before(environ, "PYTHONPATH", STARTUP)}


def with_nearest_environment(job: Job) -> Mapping[str, str]:
    """For checks, builds and the tests of other runners, which may start the project's Python programs too."""
    environ = job.environ
    for directory in directories_from(job.suite.root):
        for name in (".venv", "venv"):
            for prefix in job.list_install_paths(os.path.join(directory, name)):
                if python := python_in(prefix):
                    return import_from_tree(job, Path(python), activated(environ, Path(python)))
    if list_python_manifests(job) or needs_startup_path(environ):
        return import_from_tree(job, find_python_on_path(environ), environ)
    return environ


def find_python_on_path(environ: Mapping[str, str]) -> Path | None:
    python = find_program("python3", environ) or find_program("python", environ)
    return Path(python) if python else None


def _before(environ: Mapping[str, str], name: str, entry: str) -> str:
    return os.pathsep.join(
        [entry, *(other for other in environ.get(name, "").split(os.pathsep) if other not in ("", entry))]
    )
