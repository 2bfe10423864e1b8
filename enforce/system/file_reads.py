"""Reports which of a set of files get opened, through Linux's inotify. Elsewhere it reports none."""

import os
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from enforce.system.linux_calls import call_libc

_IN_OPEN, _IN_DONT_FOLLOW, _IN_ONESHOT = 0x20, 0x2000000, 0x80000000
# The watch descriptor, the mask, a cookie, and the length of the name that follows if the watch is on a directory.
_EVENT = struct.Struct("iIII")
_MAX_EVENT_BYTES = _EVENT.size + 256
# The kernel's limit on watches is shared with the user's editor.
_MAX_WATCH_COUNT = 2000


@contextmanager
def record_opened_files(root: Path, paths: Collection[str]) -> Iterator[set[str]]:
    """Yield a set that, after the block, has those `paths` under `root` that any process opened during it."""
    opened_paths: set[str] = set()
    descriptor = None
    if paths and sys.platform == "linux":
        with suppress(OSError):
            descriptor = call_libc("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor is None:
        yield opened_paths
        return
    try:
        paths_by_watch = {}
        for path in islice(paths, _MAX_WATCH_COUNT):
            with suppress(OSError):
                mask = _IN_OPEN | _IN_DONT_FOLLOW | _IN_ONESHOT
                paths_by_watch[call_libc("inotify_add_watch", descriptor, str(root / path), mask)] = path
        yield opened_paths
        with suppress(BlockingIOError):
            # Each watch gives at most two events: the opening, and its own removal.
            events, offset = os.read(descriptor, 2 * _MAX_WATCH_COUNT * _MAX_EVENT_BYTES), 0
            while offset < len(events):
                watch, mask, _, name_length = _EVENT.unpack_from(events, offset)
                offset += _EVENT.size + name_length
                if mask & _IN_OPEN:
                    opened_paths.add(paths_by_watch[watch])
    finally:
        os.close(descriptor)
