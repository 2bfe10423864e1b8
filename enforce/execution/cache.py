"""The results of earlier runs, by tree, selection and environment."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from enforce.rules.report import Report
from enforce.store.local import Local
from enforce.store.reports import deserialize_report, serialize_report
from enforce.system.files import remove

_DIRECTORY = "runs/trees"
_MAX_STORED_ENTRIES = 50
# The date and outside services are in no key, so a stored result expires.
_MAX_AGE_SECONDS = 3600

type Stamps = Mapping[str, list[int] | None]


class CacheEntry(NamedTuple):
    report: Report
    # The modification time and size of each file outside the tree that the run depends on. None if they are unknown.
    stamps: Stamps | None
    created_seconds: float


def read_stamps(files: Iterable[str]) -> Stamps:
    stamps: dict[str, list[int] | None] = dict.fromkeys(sorted(files))
    for file in stamps:
        with suppress(OSError, ValueError):
            status = os.stat(file)
            stamps[file] = [status.st_mtime_ns, status.st_size]
    return stamps


class ResultCache:
    """Entries last for one command. With `local`, `save` hands them on to the next.

    Reading a stored entry deletes it until `save`, which only a command that succeeds calls. So a command that was
    refused runs everything again when it is repeated.
    """

    def __init__(self, local: Local | None) -> None:
        self._local = local
        self._entries: dict[str, CacheEntry] = {}

    @property
    def is_persistent(self) -> bool:
        return self._local is not None

    def get(self, key: str) -> Report | None:
        entry = self._entries.get(key) or self._take_stored(key)
        if entry is None:
            return None
        is_expired = self.is_persistent and time.time() - entry.created_seconds > _MAX_AGE_SECONDS
        if is_expired or (entry.stamps and read_stamps(entry.stamps) != entry.stamps):
            self._entries.pop(key, None)
            return None
        self._entries[key] = entry
        return entry.report

    def put(self, key: str, report: Report, dependencies: Iterable[str] | None, started_ns: int) -> None:
        """`dependencies` are the files outside the tree that decide `report`. With None it is never stored on disk.

        Nothing is kept if one of them was modified after `started_ns`, since the run may have seen either version.
        """
        stamps = None if dependencies is None else read_stamps(dependencies)
        if not any(stamp and stamp[0] >= started_ns for stamp in (stamps or {}).values()):
            self._entries[key] = CacheEntry(report, stamps, time.time())

    def save(self) -> None:
        if not self._local or not self._local.in_use:
            return
        with suppress(OSError):
            for key, (report, stamps, created_seconds) in self._entries.items():
                if stamps is not None:
                    stored = {"report": serialize_report(report), "stamps": stamps, "created": created_seconds}
                    self._local.write(f"{_DIRECTORY}/{key}.json", stored)
            self._local.keep_newest(_DIRECTORY, _MAX_STORED_ENTRIES)

    def _take_stored(self, key: str) -> CacheEntry | None:
        name = f"{_DIRECTORY}/{key}.json"
        if not self._local or not (stored := self._local.read(name)):
            return None
        with suppress(OSError, KeyError, TypeError, ValueError):
            remove(self._local.path(name))
            if report := deserialize_report(stored["report"]):
                return CacheEntry(report, dict(stored["stamps"]), float(stored["created"]))
        return None
