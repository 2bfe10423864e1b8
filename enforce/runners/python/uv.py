"""Decides which environment `uv run` uses outside the user's own checkout, and syncs a sandbox's private one."""

import os
from pathlib import Path

from enforce.runners.manifests import at
from enforce.runners.protocol import Job, directories_from
from enforce.system import process
from enforce.system.files import toml_in
from enforce.system.programs import find_program

_BUILD_INPUTS = ("pyproject.toml", "setup.py", "setup.cfg", ".python-version")
_SYNCED_MARKER = "tddlock-synced"


def is_managed_by(tool: str, directory: Path) -> bool:
    settings = at(toml_in(directory / "pyproject.toml"), "tool", tool)
    # With `managed = false`, uv leaves the environment to the user.
    return at(settings, "managed") is not False and (settings is not None or (directory / f"{tool}.lock").exists())


def find_uv_environment(job: Job) -> Path | None:
    """Return the environment that `uv run` is to use, which may not exist yet. None if uv does not manage the suite."""
    managed = [path for path in directories_from(job.suite.root) if is_managed_by("uv", job.checkout / path)]
    if not managed:
        return None
    workspace = next((path for path in managed if (job.checkout / path / "uv.lock").exists()), managed[0])
    candidates = job.list_install_paths(os.path.join(workspace, job.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv"))
    return next(filter(Path.is_dir, candidates), candidates[0])


def get_borrowing_variables(job: Job) -> dict[str, str]:
    """Return the variables that keep `uv run` from changing an environment that belongs to another checkout."""
    environment = find_uv_environment(job) if job.checkout != job.home else None
    if not environment or environment.resolve().is_relative_to(job.checkout.resolve()):
        return {}
    return {"UV_PROJECT": str(job.home / job.suite.root), "UV_NO_SYNC": "1"}


def sync_private_environment(job: Job, is_configured: bool) -> bool:
    """Give a sandbox's environment the packages in the tree's own lock. Return whether `uv run` must then not sync.

    `uv run` would also rebuild the project's own packages, since their manifests have new times, and that can need the
    network. `is_configured` says that the command is the project's own, which may select other groups or extras.
    """
    uv = find_program("uv", job.environ)
    environment = find_uv_environment(job) if job.sandbox and uv else None
    if not (job.sandbox and uv and environment and environment.is_dir() and job.is_private(environment)):
        return False
    if get_borrowing_variables(job) or job.environ.get("UV_NO_SYNC", "").lower() in ("1", "true"):
        return False
    changed_names = {path.rpartition("/")[2] for path in job.sandbox.changed_paths}
    needs_rebuild = not changed_names.isdisjoint(_BUILD_INPUTS)
    if job.sandbox.is_overlay and (is_configured or not (needs_rebuild or job.sandbox.is_editable)):
        return False
    if (environment / _SYNCED_MARKER).exists():
        return True
    log = job.log.with_suffix(".uv.log")
    for options in ([], ["--no-install-local"]) if needs_rebuild else (["--no-install-local"],):
        command = [uv, "sync", "--inexact", *options]
        if process.execute(command, job.directory, job.environ, log, job.timeout).code == 0:
            (environment / _SYNCED_MARKER).touch()
            return True
    hint = "Run this again with access to the package index, or set UV_NO_SYNC=1 to use the packages installed now."
    raise process.no_verdict("setup-failed", "uv could not install the packages that the tree's lock needs", hint, log)
