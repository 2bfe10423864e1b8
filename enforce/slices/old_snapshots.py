"""Keeps `.tdd/local/objects/` from growing with each slice."""

import os
import re
from contextlib import suppress
from datetime import datetime
from functools import cache

from enforce.git.sweep import sweep
from enforce.rules.lock import LOCKS, SHORT_ID
from enforce.rules.refusal import NoVerdict
from enforce.slices.worktree import Worktree
from enforce.system.files import read_bytes, write_bytes

# A command that takes no mutex may be using a snapshot that no file names, so all that is this new stays.
_KEPT_SLICES = 3
_DAY = 24 * 3600
_NO_STATE = ("objects", "saved", "logs")


def forget_old_snapshots(worktree: Worktree, now: datetime) -> None:
    """Looks once in three slices, or once a day where there are fewer."""
    opened = sorted(datetime.fromisoformat(owned["lock"]["opened"]) for owned in worktree.slices.owned.values())
    before = min([now, *opened[-_KEPT_SLICES:]]).timestamp() - (_DAY if len(opened) < _KEPT_SLICES else 0)
    stamp = os.path.join(worktree.objects.directory, "swept")
    if os.path.exists(stamp) and os.path.getmtime(stamp) >= before:
        return
    write_bytes(stamp, b"")
    named = cache(lambda: _named_ids(worktree))
    # No step depends on this. With a damaged object or a full disk, nothing is deleted.
    with suppress(NoVerdict, OSError):
        sweep(worktree.objects, before, worktree.head, lambda object_id: object_id[:SHORT_ID] in named())


def _named_ids(worktree: Worktree) -> set[str]:
    """The start of each id in the local state and the open locks. Reading them as text leaves no kind of record out."""
    found: set[bytes] = set()
    for top in (worktree.local.directory, os.path.join(worktree.root, LOCKS)):
        for directory, below, files in os.walk(top):
            below[:] = [name for name in below if name not in _NO_STATE]
            for file in (os.path.join(directory, name) for name in files if name.endswith(".json")):
                found.update(re.findall(rb'"([0-9a-f]{%d})[0-9a-f]*"' % SHORT_ID, read_bytes(file) or b""))
    return {start.decode() for start in found}
