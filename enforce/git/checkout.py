"""The few things that tdd does to the user's own files and index."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from enforce.git.command import Git, batches, joined_paths, split_paths, start
from enforce.git.objects import INDEX_SETTINGS, SUBMODULE_MODE, Entry, Objects
from enforce.system.files import remove
from enforce.system.paths import decoded

_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def put_files(objects: Objects, entries: Mapping[str, Entry | None]) -> None:
    """Writes each file as a checkout would, with the project's line endings, or deletes it."""
    git = objects.git
    for path, entry in entries.items():
        if entry is None:
            remove(os.path.join(git.root, path))
            with suppress(OSError):
                os.removedirs(os.path.dirname(os.path.join(git.root, path)))
    files = {path: entry for path, entry in entries.items() if entry and entry.mode != SUBMODULE_MODE}
    if files:
        with objects.scratch_index() as env:
            git.run(*INDEX_SETTINGS, "read-tree", objects.overlay(objects.empty_tree, files), env=env)
            git.run(*INDEX_SETTINGS, "checkout-index", "-a", "-f", env=env)


def stage(git: Git, paths: Iterable[str]) -> None:
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=joined_paths(paths))


def is_ignored(git: Git, path: str) -> bool:
    return git.ask("check-ignore", "-q", "--", path, env={"GIT_LITERAL_PATHSPECS": "0"}) is not None


def ignored_among(git: Git, paths: Sequence[str]) -> set[str]:
    """Those that are on disk, and that `git add` would refuse."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--")
    return {path for batch in batches(paths) for path in split_paths(git.run(*listing, *batch))}


class CommitFailure(NamedTuple):
    said: str
    # Whether it was a hook that had been shown the message.
    at_message: bool = False


def commit_only(git: Git, paths: Sequence[str], message: str) -> CommitFailure | None:
    """Commits these paths and no others, through the user's hooks."""
    tracked = set(split_paths(git.run("ls-files", "-z")))
    in_head = set((git.ask("ls-tree", "-r", "-z", "--name-only", "HEAD") or "").split("\0"))
    new = [path for path in paths if path not in tracked and os.path.lexists(os.path.join(git.root, path))]
    known = [path for path in paths if path in tracked or path in in_head or path in new]
    if new:
        added = start(["add", "--force", "--intent-to-add", *_FROM_STDIN], git.root, git.environ, joined_paths(new))
        if added.returncode:
            return CommitFailure(decoded(added.stderr))
    # Marked one by one, since GIT_LITERAL_PATHSPECS would reach the user's hooks.
    literal = joined_paths(f":(literal){path}" for path in known)
    earlier = _message_written_ns(git)
    done = start(["commit", "--only", *_FROM_STDIN, "-m", message], git.root, git.users_environ, literal)
    if done.returncode and new:
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=joined_paths(new))
    if not done.returncode:
        _match_index_to_head(git, known)
        return None
    # git writes the message once pre-commit has passed. It exits 1 for a hook, whose words go to stderr,
    # and for nothing to commit, which it says on stdout.
    at_message = done.returncode == 1 and not done.stdout and _message_written_ns(git) != earlier
    return CommitFailure(decoded(done.stdout + done.stderr), at_message)


def _match_index_to_head(git: Git, paths: Sequence[str]) -> None:
    """Under `--only` a hook stages into a temporary index, so the real one still has what the hook replaced."""
    committed = git.ask("diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", "HEAD") or ""
    staged = git.ask("diff-index", "-z", "--cached", "--name-only", "HEAD") or ""
    if stale := (set(staged.split("\0")) & {*paths, *committed.split("\0")}) - {""}:
        start(["reset", "-q", *_FROM_STDIN], git.root, git.environ, joined_paths(stale))


def _message_written_ns(git: Git) -> int | None:
    with suppress(OSError):
        return os.stat(git.path("COMMIT_EDITMSG")).st_mtime_ns
    return None
