"""Detects that a mutant has deleted or overwritten files of the sandbox on which later trials may depend."""

import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from enforce.execution.executor import ExecutionContext
from enforce.system.environment import home_in
from enforce.system.files import get_file_signature

# For each entry at the top of the checkout, and for the home directory. Tracked files are all watched.
_MAX_WATCHED_ENTRIES = 1000
# Every run may change the contents of these directories.
_VOLATILE_NAMES = frozenset((".git", ".tdd", "__pycache__", "tddlock"))


class DamageDetector:
    """Create this before the control run, and call `ignore_changes` after it."""

    def __init__(self, context: ExecutionContext) -> None:
        checkout = str(context.checkout)
        paths = {checkout, *(os.path.join(checkout, path) for path in context.paths)}
        for name in os.listdir(checkout):
            paths.update(_list_entries(os.path.join(checkout, name)))
        self._signatures = {path: _read_signature(path) for path in paths}
        # An overlay shows what the user's other programs write here, so only a deletion counts.
        home = home_in(context.environ)
        self._home_paths = set(_list_entries(str(home)) if home.name else ())

    def ignore_changes(self) -> None:
        """Stop watching the files that have changed by now, since tests and builds write them with no mutant."""
        self._signatures = {path: old for path, old in self._signatures.items() if _read_signature(path) == old}
        self._home_paths = set(filter(os.path.lexists, self._home_paths))

    def accept_file(self, file: Path) -> None:
        """Watch `file` in its present state."""
        self._signatures[str(file)] = _read_signature(str(file))

    def is_damaged(self) -> bool:
        if not all(map(os.path.lexists, self._home_paths)):
            return True
        return any(_read_signature(path) != old for path, old in self._signatures.items())


def _list_entries(top: str) -> Iterator[str]:
    """Yield `top` and the nearest entries below it, through links too."""
    pending, remaining_count = deque([top]), _MAX_WATCHED_ENTRIES
    while pending:
        yield (path := pending.popleft())
        if remaining_count and os.path.basename(path) not in _VOLATILE_NAMES:
            with suppress(OSError):
                names = sorted(os.listdir(path))[:remaining_count]
                remaining_count -= len(names)
                pending.extend(os.path.join(path, name) for name in names)


def _read_signature(path: str) -> object:
    """A directory has only its mode, since its times change with each cache file that a run adds."""
    signature = get_file_signature(path)
    if signature and stat.S_ISDIR(mode := signature[1]):
        return mode
    return signature
