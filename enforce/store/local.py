"""`.tdd/local/`: the state of one worktree, which git ignores and which can be lost without harm."""

import json
import os
import time
from contextlib import AbstractContextManager, suppress
from typing import Any

from enforce.git.locate import common_directory
from enforce.system.files import DRAFT, append_line, names_in, read_json, remove_tree, write_bytes
lazy from enforce.system.mutex import exclusive, is_held

LOCAL = ".tdd/local"
PAIR_LOG = f"{LOCAL}/pair/log.jsonl"
# The blob of each file that the tests are known to write.
TEST_OUTPUT = "leftovers.json"


def baseline_file(slice_id: str) -> str:
    return f"baselines/{slice_id}.json"


def sealed_file(slice_id: str) -> str:
    return f"sealed/{slice_id}.json"


class Local:
    def __init__(self, root: str) -> None:
        self.root = root
        self.directory = os.path.join(root, ".tdd", "local")

    @property
    def in_use(self) -> bool:
        """Whether the repository uses tddlock at all."""
        return os.path.isdir(os.path.dirname(self.directory))

    def path(self, name: str) -> str:
        return os.path.join(self.directory, name)

    def make(self, name: str = "") -> str:
        """A directory in the local state, created if need be."""
        ignore = self.path(".gitignore")
        if not os.path.isfile(ignore) or not os.path.getsize(ignore):
            write_bytes(ignore, b"*\n")
        os.makedirs(self.path(name), exist_ok=True)
        return self.path(name)

    def exclusive(self, name: str = "mutex", holder: str = "") -> AbstractContextManager[None]:
        return exclusive(os.path.join(self.make(), name), holder, self.root)

    @property
    def is_busy(self) -> bool:
        """Whether a step is under way."""
        return is_held(self.path("mutex"))

    def read(self, name: str) -> dict[str, Any] | None:
        return read_json(self.path(name))

    def write(self, name: str, value: object) -> None:
        write_bytes(self.path(name), json.dumps(value).encode(), self.make())

    def log(self, name: str, older: str, value: object, most_bytes: int) -> None:
        """Adds a line to a log, which moves to `older` once it is full. No verdict may depend on that."""
        with suppress(OSError):
            path = os.path.join(self.make(), name)
            if os.path.exists(path) and os.path.getsize(path) > most_bytes:
                os.replace(path, self.path(older))
            append_line(path, value)

    def discard(self) -> bool:
        """Removes `.tdd/`, unless it holds a tracked file or something that `restore` saved."""
        top = os.path.dirname(self.directory)
        if set(names_in(top)) - {"local", "locks"} or names_in(f"{top}/locks") or names_in(self.path("saved")):
            return False
        remove_tree(top)
        return True

    def remove_old_drafts(self) -> None:
        """The remains of writes that were cut short. A newer one may be a hook's, and still in use."""
        for draft in (self.path(name) for name in names_in(self.directory) if name.startswith(DRAFT)):
            with suppress(OSError):
                if os.path.getmtime(draft) < time.time() - 60:
                    os.unlink(draft)

    def keep_newest(self, name: str, most: int) -> None:
        """Trims a directory of logs or caches."""
        # Another command may be trimming it too.
        with suppress(OSError):
            files = [os.path.join(self.path(name), file) for file in names_in(self.path(name))]
            for file in sorted(files, key=os.path.getmtime)[:-most]:
                os.unlink(file)


def latest_output(local: Local, since: float) -> str:
    """The last line of the newest runner log, if that was written after `since`."""
    with suppress(OSError, ValueError):
        newest = max((local.path(f"logs/{name}") for name in names_in(local.path("logs"))), key=os.path.getmtime)
        if os.path.getmtime(newest) >= since:
            with open(newest, "rb") as log:
                log.seek(max(0, os.path.getsize(newest) - 400))
                return log.read(400).decode(errors="replace").strip().rpartition("\n")[2]
    return ""


def pair_home(root: str) -> str:
    """The main worktree, since some sandboxes make `.git` read-only. Where there is none, the shared git directory."""
    if os.path.isdir(os.path.join(root, ".git")):
        return root
    common = common_directory(root)
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def has_pair(root: str) -> bool:
    return os.path.exists(os.path.join(pair_home(root), PAIR_LOG))
