"""What a worktree remembers of coding agents: when hooks fired, who wrote what, and each agent's record."""

import os
import time
from binascii import crc32
from contextlib import suppress
from typing import Any

from enforce.store.local import Local
from enforce.system.files import names_in, read_lines

_WRITES = "writes.jsonl"
_MOST_BYTES = 500_000
_KEPT_RECORDS = 200
# A permission prompt may stand between the guard and the command.
_NOTE_SECONDS = 600


def note_firing(local: Local, harness: str, event: str) -> None:
    if event.isalnum():
        with suppress(OSError), open(os.path.join(local.make("fired"), f"{harness}.{event}"), "wb"):
            pass  # The file's time is all that is kept.


def last_firings(local: Local, harness: str) -> dict[str, float]:
    names = [name for name in names_in(local.path("fired")) if name.startswith(f"{harness}.")]
    return {name.partition(".")[2]: os.path.getmtime(local.path(f"fired/{name}")) for name in names}


def note_writes(local: Local, agent: str, paths: list[str]) -> None:
    """Agents that share a worktree are told apart by this, since a snapshot cannot say who changed a file."""
    local.log(_WRITES, f"{_WRITES}.1", [time.time(), agent, paths], _MOST_BYTES)


def writers_since(local: Local, moment: float) -> dict[str, set[str]]:
    writers: dict[str, set[str]] = {}
    for line in read_lines(local.path(f"{_WRITES}.1"), local.path(_WRITES)):
        with suppress(ValueError, TypeError):
            at, agent, paths = line
            for path in paths if at >= moment else ():
                writers.setdefault(path, set()).add(agent)
    return writers


def note_joining(local: Local, seat: str, conversation: str) -> None:
    """Most harnesses name the conversation to their hooks alone, so the guard leaves it for `tdd pair join`."""
    Record(local, f"seat {seat}").save(conversation=conversation, at=time.time())


def take_joining(local: Local, seat: str) -> list[str]:
    record = Record(local, f"seat {seat}")
    conversation = record.facts.get("conversation")
    if conversation:
        record.save(conversation="")
    return [conversation] if conversation and time.time() - record.facts["at"] < _NOTE_SECONDS else []


def note_calling(local: Local, conversation: str) -> None:
    """The guard leaves the conversation for any other command of `tdd` too, which may have to sign a record."""
    with suppress(OSError):
        Record(local, "caller").save(conversation=conversation, at=time.time())


def last_calling(local: Local) -> list[str]:
    facts = Record(local, "caller").facts
    return [facts["conversation"]] if facts.get("conversation") and time.time() - facts["at"] < _NOTE_SECONDS else []


class Record:
    """The facts kept under one key: a conversation, or an agent in one."""

    def __init__(self, local: Local, key: str) -> None:
        self._local = local
        self._name = f"agents/{crc32(key.encode(errors='replace')):08x}.json"
        stored = local.read(self._name) or {}
        self.facts: dict[str, Any] = stored if stored.get("key") == key else {"key": key}

    def save(self, **facts: object) -> None:
        self.facts |= facts
        self._local.write(self._name, self.facts)
        self._local.keep_newest("agents", _KEPT_RECORDS)
