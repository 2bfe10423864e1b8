"""Turns the bytes of a user's file into text."""

import io
import json
from typing import Any


def json_object(content: bytes | str | None) -> dict[str, Any] | None:
    """None for anything but a JSON object."""
    try:
        value = json.loads(content or b"")
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


def decode(content: bytes) -> str:
    """A file as editors and shells save it, with `\\n` for its line ends. Raises UnicodeDecodeError."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
