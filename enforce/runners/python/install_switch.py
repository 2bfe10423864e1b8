"""Makes an environment import the project from the tree under test, however the project was installed in it.

A non-editable install in an environment that is private to a sandbox is turned into an editable one, which reaches
every process. In any other environment `injected/startup/sitecustomize.py` redirects the imports, which reaches only
the processes that inherit its variables.
"""

import os
import subprocess
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import NamedTuple

from enforce.runners.protocol import Job, foreign_code
from enforce.runners.python.installs import (
    InstalledPackage,
    find_installed_packages,
    has_editable_install,
    is_outdated,
    list_generated_files,
)
from enforce.system import programs
from enforce.system.files import remove_path, text_of
from enforce.system.links import link
from enforce.system.paths import decoded

_PATH_FILE = "tddlock-tree.pth"
_UNREDIRECTED_LOG = "unredirected-commands"
_PRINT_SITE_DIRECTORIES = "import sys; print('\\n'.join(p for p in sys.path if p.endswith('-packages')))"


class Redirect(NamedTuple):
    """The value of TDD_REDIRECT, as fields."""

    home: str
    checkout: str
    # The file that records each Python child process that lacks the redirect, or "" if such a child is harmless.
    unredirected_log: str
    # The directory from which to import each installed package, by the package's absolute path.
    search_directories: Mapping[str, str]

    def serialize(self) -> str:
        pairs = [*pair for pair in self.search_directories.items()]
        return "\x1f".join([self.home, self.checkout, self.unredirected_log, *pairs])


def switch_installs(job: Job, python: Path | None, environ: Mapping[str, str]) -> Redirect | None:
    """Switch the installs in the environment of `python`. Return the redirect that is still needed, if any."""
    if not job.sandbox and job.checkout == job.home:
        return None
    site_directories = _list_site_directories(job, python, environ) if python else []
    search_directories, exposes_home = {}, False
    for site_directory in site_directories:
        exposes_home |= job.checkout != job.home and has_editable_install(job, site_directory)
        packages = list(find_installed_packages(job, site_directory))
        if not any(_needs_switch(job, package) for package in packages):
            continue
        for package in packages:
            source = _prepare_source(job, package)
            if job.is_private(site_directory):
                _replace_with_path_entry(package, source)
            else:
                search_directories[str(site_directory / package.path)] = str(source.parent) if source else ""
    is_self_contained = bool(site_directories) and all(path.is_relative_to(job.checkout) for path in site_directories)
    if not (search_directories or exposes_home) and (job.checkout == job.home or is_self_contained):
        return None
    is_exposed = job.sandbox and (search_directories or (exposes_home and job.sandbox.differs_from_home))
    log = str(job.temporary / _UNREDIRECTED_LOG) if is_exposed else ""
    return Redirect(str(job.home), str(job.checkout), log, search_directories)


def check_child_processes(job: Job) -> None:
    """Raise NoVerdict if a child process of `job` could import the installed project without the redirect."""
    if commands := text_of(job.temporary / _UNREDIRECTED_LOG).splitlines():
        message = f"`{commands[0]}` started with its own environment variables, so it may have imported the installed"
        hint = "Install the project in a `.venv` inside the repository, or pass `os.environ` on to the child process."
        raise foreign_code(f"{message} project instead of the tree under test", job.log, hint)


def check_loaded_installs(job: Job, site_directories: Collection[str]) -> None:
    """Raise NoVerdict if one of `site_directories`, which a run imported from, has an outdated copy of the project.

    This covers an environment that only a configured command knows, such as that of `conda run`.
    """
    for site_directory in sorted(site_directories) if job.sandbox else ():
        for package in find_installed_packages(job, Path(site_directory)):
            if is_outdated(job, package):
                message = (
                    f"the run could import {site_directory}/{package.path}, which differs from the tree under test"
                )
                raise foreign_code(message, job.log, "Activate that environment, or install the project as editable.")


def _list_site_directories(job: Job, python: Path, environ: Mapping[str, str]) -> Sequence[Path]:
    prefix = python.parent.parent
    settings = text_of(prefix / "pyvenv.cfg")
    if settings and "include-system-site-packages = true" not in settings:
        found = [*prefix.glob("lib/*/site-packages"), *prefix.glob("Lib/site-packages")]
        return list(dict.fromkeys(path.resolve() for path in found))
    with suppress(OSError, subprocess.SubprocessError):
        completed = programs.run([str(python), "-c", _PRINT_SITE_DIRECTORIES], job.temporary, environ, 60)
        return [Path(line).resolve() for line in decoded(completed.stdout).splitlines() if os.path.isabs(line)]
    return []


def _needs_switch(job: Job, package: InstalledPackage) -> bool:
    """An install that matches the tree stays, so that a test still sees what the build left out of it."""
    if not job.sandbox or job.sandbox.is_editable or is_outdated(job, package):
        return True
    return any(path.startswith(f"{package.source}/") for path in job.sandbox.changed_paths)


def _prepare_source(job: Job, package: InstalledPackage) -> Path | None:
    """Return a path that ends in `package.path`, from which the tree's version of `package` can be imported."""
    if package.source is None:
        return None
    source = job.checkout / package.source
    if job.sandbox:
        _copy_generated_files(job, package)
    if f"/{package.source}".endswith(f"/{package.path}"):
        return source
    # In a sandbox the link must outlast the job, and the default temporary directory is the sandbox's own.
    alias = Path(mkdtemp(dir=None if job.sandbox else job.temporary), package.path)
    alias.parent.mkdir(parents=True, exist_ok=True)
    link(source, alias)
    return alias


def _copy_generated_files(job: Job, package: InstalledPackage) -> None:
    for file in list_generated_files(job, package):
        destination = job.checkout / package.get_source_path(file)
        if not os.path.lexists(destination):
            with suppress(OSError):
                destination.parent.mkdir(parents=True, exist_ok=True)
                (package.site_directory / file).copy(destination, preserve_metadata=True)


def _replace_with_path_entry(package: InstalledPackage, source: Path | None) -> None:
    remove_path(package.site_directory / package.path)
    if source:
        import_root = source.parents[len(PurePosixPath(package.path).parts) - 1]
        with (package.site_directory / _PATH_FILE).open("a", encoding="utf-8", newline="\n") as stream:
            stream.write(f"{import_root}\n")
