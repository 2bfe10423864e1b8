"""Finds the ignored files that a test run wrote, such as a kept test database. Older trees run without them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import filterfalse, islice
from pathlib import Path
lazy import sqlite3

from enforce.git.command import Git, split_paths
from enforce.rules.kinds import Kinds
from enforce.rules.syntax.languages import is_code
from enforce.store.local import Local
from enforce.system.files import read_bytes

_RECORD = "ignored-output.json"
_MAX_SCANNED_FILES = 20_000
# These mark a virtual environment, a tool's cache and a nested repository.
_FOREIGN_DIRECTORY_MARKERS = frozenset(("pyvenv.cfg", "CACHEDIR.TAG", ".git"))
_SQLITE_HEADER = b"SQLite format 3\0"
_SQLITE_PAGE_UNIT = 512
_SQLITE_SUFFIXES = ("", "-journal", "-shm", "-wal")


def list_ignored_files(git: Git, kinds: Kinds) -> list[str]:
    """Return the ignored files of the working tree, without installed packages and tools' caches."""
    listing = git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    files = (file for entry in split_paths(listing) for file in _walk_entry(git.root, entry, kinds))
    scanned = dict.fromkeys(islice(files, _MAX_SCANNED_FILES))
    return [file for file in scanned if not kinds.default_pattern("caches", file)]


def _walk_entry(root: str, entry: str, kinds: Kinds) -> Iterator[str]:
    """`entry` ends in a slash if it is a directory."""
    if entry.startswith(".tdd/"):
        return
    if not entry.endswith("/"):
        yield entry
        return
    if kinds.default_pattern("caches", entry):
        return
    with suppress(OSError):
        children = list(os.scandir(os.path.join(root, entry)))
        if _FOREIGN_DIRECTORY_MARKERS.isdisjoint(child.name for child in children):
            for child in children:
                suffix = "/" if child.is_dir(follow_symlinks=False) else ""
                yield from _walk_entry(root, entry + child.name + suffix, kinds)


def filter_written_files(root: str, files: Iterable[str], since_ns: int) -> set[str]:
    """Generated code is excluded, because a watcher or a package manager may write it during a run."""
    written = set()
    for file in filterfalse(is_code, files):
        with suppress(OSError):
            if os.lstat(os.path.join(root, file)).st_mtime_ns >= since_ns:
                written.add(file)
    return written


def find_django_databases(root: str, files: Iterable[str]) -> set[str]:
    """Return those `files` that belong to a SQLite database with Django's migrations.

    A run that reuses such a database rolls back what it writes, so the file's time does not show that it is state.
    """
    databases = set()
    for file in files:
        path = Path(root, file)
        with suppress(OSError):
            size = path.lstat().st_size
            if size and size % _SQLITE_PAGE_UNIT == 0 and _has_django_migrations(path):
                databases |= {file + suffix for suffix in _SQLITE_SUFFIXES}
    return databases


def _has_django_migrations(path: Path) -> bool:
    if not (read_bytes(str(path), len(_SQLITE_HEADER)) or b"").startswith(_SQLITE_HEADER):
        return False
    # With `immutable`, SQLite takes no lock and creates no file beside the database.
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        return connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'django_migrations'").fetchone() is not None
    return False


def read_ignored_output(root: str) -> set[str]:
    return set((Local(root).read(_RECORD) or {}).get("files", []))


def record_ignored_output(root: str, files: set[str]) -> None:
    """Add `files` to the record of the worktree at `root`, and drop those that no longer exist."""
    recorded = read_ignored_output(root)
    if not files <= recorded:
        present = [file for file in recorded | files if os.path.lexists(os.path.join(root, file))]
        Local(root).write(_RECORD, {"files": sorted(present)})
