"""A bytecode cache that cannot go stale.

Python trusts a `.pyc` whose source has the same size and the same second, so a quick edit can run the old
code. A run therefore loads its tests with bytecode that is kept outside the project. A project's `.pyc` there
survives only while its source has the inode and change time that it had before the run that compiled it.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from enforce.runners.python.tree_bytecode import get_source_name
from enforce.system.environment import cache_directory
from enforce.system.files import changed_at_ns, read_json, remove_tree

_SIGNATURES = "tdd-signatures.json"
_SWEEP_SECONDS = 24 * 3600
# File times lag the clock by a tick, and by a second or two on some file systems.
_CLOCK_SLACK_NS = 2_000_000_000


@contextmanager
def safe_bytecode(checkout: Path, fallback: Path, keep: bool) -> Iterator[Path]:
    """Gives the value for PYTHONPYCACHEPREFIX. With `keep` off, the checkout's part goes afterwards."""
    prefix = _shared_prefix() or fallback
    mirror = prefix / checkout.relative_to(checkout.anchor)
    signatures = read_json(str(mirror / _SIGNATURES)) or {}
    for compiled, source in _compiled_files(mirror, checkout):
        if signatures.get(source) != _signature(source):
            with suppress(FileNotFoundError):
                os.unlink(compiled)
    # Gone first, so that a run that is killed vouches for nothing.
    (mirror / _SIGNATURES).unlink(missing_ok=True)
    settled = time.time_ns() - _CLOCK_SLACK_NS
    try:
        yield prefix
    finally:
        if keep:
            found = {source: _signature(source) for _, source in _compiled_files(mirror, checkout)}
            with suppress(OSError):
                kept = {source: mark for source, mark in found.items() if mark and mark[0] < settled}
                (mirror / _SIGNATURES).write_text(json.dumps(kept))
        else:
            remove_tree(mirror)
        _sweep(prefix)


def _shared_prefix() -> Path | None:
    """One for all of a user's projects, so that the standard library is compiled once."""
    with suppress(OSError, RuntimeError):
        if (prefix := cache_directory() / "bytecode").is_absolute():
            prefix.mkdir(parents=True, exist_ok=True)
            return prefix if os.access(prefix, os.W_OK) else None
    return None


def _compiled_files(mirror: Path, checkout: Path) -> Iterator[tuple[str, str]]:
    for directory, below, files in os.walk(mirror):
        if "site-packages" in below:
            below.remove("site-packages")
        source_directory = str(checkout) + directory[len(str(mirror)) :]
        for name in files:
            if name.endswith(".pyc"):
                yield os.path.join(directory, name), os.path.join(source_directory, get_source_name(name))


def _signature(source: str) -> list[int]:
    try:
        status = os.stat(source)
    except OSError:
        return []
    return [max(changed_at_ns(status), status.st_mtime_ns), status.st_ino, status.st_size]


def _sweep(prefix: Path) -> None:
    """Once a day, drops the bytecode of directories that no longer exist."""
    stamp = prefix / "tdd-swept"
    with suppress(OSError):
        if stamp.exists() and time.time() - stamp.stat().st_mtime < _SWEEP_SECONDS:
            return
        stamp.touch()
        for directory, below, _ in os.walk(prefix):
            for name in list(below):
                if not os.path.isdir(os.path.join(directory[len(str(prefix)) :] or os.sep, name)):
                    below.remove(name)
                    remove_tree(os.path.join(directory, name))
