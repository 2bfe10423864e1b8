"""Temporary directories that do not pile up when their commands are killed.

Each is locked for as long as it is in use. The system drops that lock with its process, so the next command
can tell what was abandoned, even across the process namespaces of agent sandboxes.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
lazy from tempfile import gettempdir

from enforce.system.files import remove_tree

_NAME = re.compile("tddlock-[0-9a-f]{16}")


@contextmanager
def temporary_directory(parent: str | None = None) -> Iterator[str]:
    """In `parent`, or in the system's place for them. Those that were abandoned there go first."""
    if parent is None:
        parent = gettempdir()
    with suppress(OSError):
        for name in {found[0] for found in map(_NAME.match, os.listdir(parent)) if found}:
            with suppress(OSError):
                _remove_if_abandoned(os.path.join(parent, name))
    while True:
        path = os.path.join(parent, f"tddlock-{os.urandom(8).hex()}")
        with ExitStack() as held:
            _make_locked(path, held)
            # Another command may have removed it in the moment before it was locked.
            if os.path.isdir(path):
                yield path
                return


if sys.platform == "win32":
    # A directory cannot be locked here. A file beside it is kept open instead, and an open file cannot be deleted.

    def _make_locked(directory: str, held: ExitStack) -> None:
        held.callback(_remove_lock, directory)
        held.callback(os.close, os.open(f"{directory}.lock", os.O_CREAT | os.O_WRONLY))
        os.mkdir(directory, 0o700)
        held.callback(remove_tree, directory)

    def _remove_lock(directory: str) -> None:
        with suppress(OSError):
            os.unlink(f"{directory}.lock")

    def _remove_if_abandoned(directory: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{directory}.lock")
        remove_tree(directory)

else:

    def _make_locked(directory: str, held: ExitStack) -> None:
        os.mkdir(directory, 0o700)
        held.callback(remove_tree, directory)
        # Where nothing can be locked, nothing is taken for abandoned either.
        with suppress(OSError):
            held.enter_context(_locked(directory, wait=True))

    def _remove_if_abandoned(directory: str) -> None:
        with _locked(directory, wait=False):
            if os.lstat(directory).st_uid == os.getuid():
                remove_tree(directory)

    @contextmanager
    def _locked(directory: str, wait: bool) -> Iterator[None]:
        import fcntl

        handle = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield
        finally:
            os.close(handle)
