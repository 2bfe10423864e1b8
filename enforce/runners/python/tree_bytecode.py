"""Keeps the `__pycache__` directories of a checkout from giving a run stale code, or keeping what the run wrote.

Tests and their child processes run without `PYTHONPYCACHEPREFIX`, so what they import uses these directories.
"""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from enforce.system.files import changed_at_ns
from enforce.system.links import is_link

_CACHE_DIRECTORY = "__pycache__"
_SKIPPED_DIRECTORIES = frozenset((".git", ".tdd", "node_modules", "site-packages"))
# Files and directories that mark an environment or another tool's cache.
_SKIP_MARKERS = frozenset(("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))
# The magic number, the flags, and the modification time and size of the source.
_HEADER = struct.Struct("<4sIII")


@contextmanager
def manage_tree_bytecode(checkout: Path) -> Iterator[None]:
    """Remove stale bytecode under `checkout` on entry, and newly written bytecode on exit."""
    existing = dict(_find_cache_directories(checkout))
    for directory, names in existing.items():
        for name in names:
            with suppress(OSError, struct.error):
                if _may_be_stale(directory, name):
                    os.unlink(os.path.join(directory, name))
    try:
        yield
    finally:
        for directory, names in _find_cache_directories(checkout):
            for name in names - existing.get(directory, set()):
                with suppress(OSError):
                    os.unlink(os.path.join(directory, name))
            if directory not in existing:
                with suppress(OSError):
                    os.rmdir(directory)


def get_source_name(compiled_name: str) -> str:
    """Return `calc.py` for `calc.cpython-315.pyc`."""
    stem = compiled_name.removesuffix(".pyc").rpartition(".cpython-")[0] or compiled_name.partition(".")[0]
    return stem + ".py"


def _find_cache_directories(checkout: Path) -> Iterator[tuple[str, set[str]]]:
    """Yield each `__pycache__` of the project's, with the names of its `.pyc` files."""
    for directory, subdirectories, files in os.walk(checkout):
        if os.path.basename(directory) == _CACHE_DIRECTORY:
            yield directory, {name for name in files if name.endswith(".pyc")}
        is_marked = not _SKIP_MARKERS.isdisjoint(files) or not _SKIP_MARKERS.isdisjoint(subdirectories)
        if is_marked and directory != str(checkout):
            subdirectories.clear()
        kept = (name for name in subdirectories if name not in _SKIPPED_DIRECTORIES)
        subdirectories[:] = [name for name in kept if not is_link(os.path.join(directory, name))]


def _may_be_stale(directory: str, name: str) -> bool:
    """Whether Python would accept the file although its source changed after it was written."""
    compiled = os.path.join(directory, name)
    source = os.stat(os.path.join(os.path.dirname(directory), get_source_name(name)))
    if changed_at_ns(source) < os.stat(compiled).st_mtime_ns:
        return False
    with open(compiled, "rb") as stream:
        _, flags, modified_seconds, size = _HEADER.unpack(stream.read(_HEADER.size))
    return bool(flags == 0 and modified_seconds == int(source.st_mtime) & 0xFFFFFFFF and size == source.st_size)
