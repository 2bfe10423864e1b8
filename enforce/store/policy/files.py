"""The policy's files in a worktree: as they are on disk, and as an open slice froze them."""

import os
from contextlib import suppress

from enforce.rules.lock import Lock
from enforce.rules.phases import FROZEN, being_amended
from enforce.rules.policy import CONFIG_PATH
from enforce.store.local import Local
from enforce.store.policy.load import Texts
from enforce.system.files import MOST_CONFIG_BYTES, read_bytes, remove, write_bytes
from enforce.system.paths import with_slashes

_FROZEN_COPY = "frozen-policy.json"


def read_on_disk(local: Local, path: str = CONFIG_PATH) -> bytes | None:
    """A `role_policy` file may lie outside the repository."""
    return read_bytes(os.path.join(local.root, os.path.expanduser(path)), MOST_CONFIG_BYTES)


def write_config(local: Local, content: bytes | None) -> None:
    """None removes it."""
    if content is None:
        remove(os.path.join(local.root, CONFIG_PATH))
    else:
        write_bytes(os.path.join(local.root, CONFIG_PATH), content, local.make())


def is_held(lock: Lock, path: str) -> bool:
    """Whether the frozen version of this policy file rules, so that editing it switches nothing off."""
    return lock["phase"] in FROZEN and not being_amended(lock, tree_path(path))


def tree_path(path: str) -> str:
    """As git spells it."""
    return with_slashes(os.path.normpath(path))


def keep_frozen_copy(local: Local, lock: Lock, texts: Texts) -> None:
    """For the guard, which starts no git and so cannot look the frozen versions up."""
    if local.read(_FROZEN_COPY) != (frozen := {"slice": lock["id"], "files": texts}):
        with suppress(OSError):
            local.write(_FROZEN_COPY, frozen)


def read_frozen_copy(local: Local, lock: Lock | None, path: str) -> bytes | None:
    frozen = local.read(_FROZEN_COPY) if lock and is_held(lock, path) else None
    if not lock or not frozen or frozen["slice"] != lock["id"] or path not in frozen["files"]:
        return read_on_disk(local, path)
    return None if frozen["files"][path] is None else str(frozen["files"][path]).encode("latin-1")
