"""Sets up the git directory that a run in a sandbox sees, since tests and build tools ask git about their tree."""

import os
from collections.abc import Mapping
from pathlib import Path

from enforce.git.command import Git, start
from enforce.git.objects import INDEX_SETTINGS, Objects
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.wording import quoted, short
from enforce.system.files import read_bytes, remove, write_bytes
from enforce.system.paths import decoded, encoded


def create_borrowing_repository(objects: Objects, checkout: Path) -> None:
    """Give `checkout` a repository with the refs, config and history of the user's, which it only reads."""
    git, git_directory = objects.git, checkout / ".git"
    object_format = git.text("rev-parse", "--show-object-format")
    environ = git.environ_for_tests | {"GIT_DEFAULT_REF_FORMAT": "files"}
    _run_git(checkout, environ, "init", "-q", "--template=", f"--object-format={object_format}")
    _run_git(checkout, environ, "config", "include.path", git.path("config"))
    head = git.ask("symbolic-ref", "-q", "HEAD")
    contents = {
        "objects/info/alternates": encoded(f"{git.path('objects')}\n"),
        "packed-refs": git.run("for-each-ref", "--format=%(objectname) %(refname)"),
        "HEAD": encoded(f"ref: {head}\n" if head else git.text("rev-parse", "HEAD") + "\n"),
        "shallow": read_bytes(git.path("shallow")),
        "info/exclude": read_bytes(git.path("info/exclude")),
    }
    for name, content in contents.items():
        if content:
            write_bytes(str(git_directory / name), content)


def point_repository(
    checkout: Path,
    git_directories: tuple[Path, Path],
    environ: Mapping[str, str],
    object_directory: str,
    index_file: Path,
    commit: str | None,
) -> None:
    """Install `index_file` in a private repository, and detach its HEAD at `commit` unless that is None.

    `git_directories` are the worktree's own and the common one. `object_directory` holds tddlock's objects.
    """
    own_directory, common_directory = git_directories
    alternates = str(common_directory / "objects/info/alternates")
    write_bytes(alternates, (read_bytes(alternates) or b"") + encoded(f"\n{object_directory}\n"))
    write_bytes(str(own_directory / "index"), index_file.read_bytes())
    # git holds these while it runs a hook.
    for name in ("index.lock", "HEAD.lock"):
        remove(own_directory / name)
    if commit:
        _run_git(
            checkout, environ, f"--git-dir={own_directory}", *INDEX_SETTINGS, "update-ref", "--no-deref", "HEAD", commit
        )


def check_out_submodule(directory: Path, environ: Mapping[str, str], commit: str) -> None:
    """For a submodule whose repository is private to the sandbox."""
    _run_git(directory, environ, *INDEX_SETTINGS, "checkout", "-q", "--force", "--detach", commit)


def has_submodule_commit(git: Git, path: str, commit: str) -> bool:
    """Return False if the submodule at `path` is not checked out. Raise NoVerdict if it is, but lacks `commit`."""
    directory = os.path.join(git.root, path)
    if not os.path.lexists(os.path.join(directory, ".git")):
        return False
    if start(["cat-file", "-e", commit], directory, git.environ_for_tests).returncode:
        message = f"the submodule {path} lacks the commit {short(commit)}, which a tree under test needs"
        hint = f"Run `git -C {quoted(path)} fetch origin {commit}`, then run this again."
        raise NoVerdict(Refusal("git-failed", message, hint, path=path))
    return True


def export_submodule(git: Git, path: str, commit: str, destination: Path, index_file: Path) -> None:
    """Write the files of `commit` into `destination`, without touching the submodule at `path`."""
    directory, environ = Path(git.root, path), git.environ_for_tests | {"GIT_INDEX_FILE": str(index_file)}
    _run_git(directory, environ, *INDEX_SETTINGS, "read-tree", commit)
    _run_git(directory, environ, *INDEX_SETTINGS, "checkout-index", "-a", "-f", f"--prefix={destination}/")


def _run_git(directory: Path, environ: Mapping[str, str], *arguments: str) -> None:
    completed = start(arguments, str(directory), environ)
    if completed.returncode:
        message, hint = "git failed in the sandbox", "Fix what git reports, then run the command again."
        raise NoVerdict(Refusal("git-failed", message, hint, detail=decoded(completed.stderr)))
