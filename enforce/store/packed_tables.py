"""Compresses a record's list of uncommitted source where it is far too long to read."""

import json
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from typing import Any
lazy import zlib

from enforce.rules.lock import MOST_LISTED

_TABLES = ("uncommitted", "before")


def packed(record: Mapping[str, Any]) -> Mapping[str, Any]:
    long = {name: record[name] for name in _TABLES if len(record.get(name) or ()) > MOST_LISTED}
    if not long:
        return record
    # Paths compress better when no ids stand between them.
    columns = {name: [list(table), list(table.values())] for name, table in long.items()}
    content = zlib.compress(json.dumps(columns, separators=(",", ":")).encode())
    rest = {name: value for name, value in record.items() if name not in long}
    return rest | {"packed": b2a_base64(content, newline=False).decode()}


def unpacked(record: dict[str, Any], most_bytes: int) -> dict[str, Any]:
    """Raises ValueError."""
    if "packed" not in record:
        return record
    try:
        columns = json.loads(zlib.decompressobj().decompress(a2b_base64(record["packed"]), most_bytes))
        tables = {name: dict(zip(*columns[name], strict=True)) for name in _TABLES if name in columns}
    except (ValueError, TypeError, RecursionError, zlib.error) as error:
        raise ValueError("its field `packed` cannot be read") from error
    return {name: value for name, value in record.items() if name != "packed"} | tables
