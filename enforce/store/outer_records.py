"""The records of outer tests, as files. They belong to no worktree, so what is on disk is what binds."""

import os

from enforce.rules.lock import OUTER_HISTORY, OUTER_LOCKS, Lock, checksum_of, record_path
from enforce.store.journal import now
from enforce.store.local import Local
from enforce.store.records import genuine_record, record_bytes, record_ids, record_text
from enforce.system.files import remove, write_bytes


def outer_paths(outer_id: str) -> list[str]:
    """Where its record lies while it is open, and once it has ended."""
    return [f"{directory}{outer_id}.json" for directory in (OUTER_LOCKS, OUTER_HISTORY)]


def read_outer(local: Local, path: str) -> Lock | None:
    return genuine_record(path, record_bytes(local, path))


def open_outer(local: Local) -> list[Lock]:
    paths = (outer_paths(outer_id)[0] for outer_id in record_ids(local, OUTER_LOCKS))
    return list(filter(None, (read_outer(local, path) for path in paths)))


def save_outer(local: Local, record: Lock) -> None:
    record["updated"] = now()
    record["revision"] += 1
    record["seal"] = checksum_of(record)
    write_bytes(os.path.join(local.root, record_path(record)), record_text(record), local.make())
    for path in set(outer_paths(record["id"])) - {record_path(record)}:
        remove(os.path.join(local.root, path))
