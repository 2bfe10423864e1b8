"""Locks and receipts as files."""

import os
from contextlib import suppress
from typing import Any, cast

from enforce.rules.lock import VERSION, Lock, checksum_matches, record_path
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.text import json_object
from enforce.store.local import Local
from enforce.store.packed_tables import packed, unpacked
from enforce.store.record_layout import compact_json
from enforce.system.files import names_in, read_bytes
lazy from enforce.store.documents import parse, violations

MOST_BYTES = 50_000_000


def require_known_version(path: str, document: object, newest: int) -> None:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > newest:
        message = f"{path} has version {version}, which a later tddlock wrote"
        raise NoVerdict(Refusal("newer-version", message, "Upgrade tddlock.", path=path))


def record_fields(content: bytes | None) -> dict[str, Any] | None:
    """Unchecked, to compare with a record that is known. None if they cannot be read."""
    with suppress(ValueError):
        return unpacked(json_object(content) or {}, MOST_BYTES) or None
    return None


def parse_record(path: str, content: bytes, trust_checksum: bool = True) -> Lock:
    """Raises ValueError with the cause. A sealed record skips the schema, which is slow to load."""
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is larger than {MOST_BYTES // 1_000_000} MB")
    record: Any = json_object(content)
    require_known_version(path, record, VERSION)
    record = record and unpacked(record, MOST_BYTES)
    if not (trust_checksum and record and record.get("version") == VERSION and checksum_matches(record)):
        record = record or parse(content)
        for problem in violations(record, "lock"):
            raise ValueError(problem.problem + problem.where)
    if record_path(record) != path:
        raise ValueError(f"its id and outcome belong to {record_path(record)}")
    return cast(Lock, record)


def readable_record(path: str, content: bytes | None, trust_checksum: bool = True) -> Lock | None:
    with suppress(ValueError):
        return parse_record(path, content, trust_checksum) if content else None
    return None


def genuine_record(path: str, content: bytes | None) -> Lock | None:
    """The record, if tdd wrote it."""
    record = readable_record(path, content)
    return record if record and checksum_matches(record) else None


def record_bytes(local: Local, path: str) -> bytes | None:
    return read_bytes(os.path.join(local.root, path), MOST_BYTES)


def has_record(local: Local, path: str) -> bool:
    return os.path.exists(os.path.join(local.root, path))


def record_ids(local: Local, directory: str) -> list[str]:
    names = names_in(os.path.join(local.root, directory))
    return [name.removesuffix(".json") for name in names if name.endswith(".json")]


def record_text(lock: Lock) -> bytes:
    # A name that is not UTF-8 becomes a JSON escape, and so comes back as it was.
    return compact_json(packed(lock)).encode(errors="backslashreplace")
