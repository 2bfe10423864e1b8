"""A digest of a file that only line endings and Python's layout leave alone, and that loads no other parser.

The guard uses it for its speed. Local state stores it, so its values must never change.
"""

import json
from hashlib import sha256

from enforce.rules.manifest import test_sections
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.syntax.python_nodes import parse_python, serialize_node
from enforce.rules.text import decode

UNPARSED = (ValueError, SyntaxError, RecursionError, MemoryError)


def plain_shape_of(path: str, content: bytes | None, is_manifest: bool = False) -> str:
    """`content` is None for an absent file. Of a manifest, only the test sections count."""
    return _hashed(_meaning(path, content, is_manifest))


def form_digest(form: object) -> str:
    return _hashed(_canonical(form))


def text_digest(content: bytes) -> str:
    return _hashed(_text(content))


def _hashed(meaning: bytes) -> str:
    return sha256(meaning).hexdigest()[:32]


def _meaning(path: str, content: bytes | None, is_manifest: bool) -> bytes:
    try:
        if is_manifest:
            return _canonical(test_sections(path, decode(content or b"")))
        if content is not None and path == CONFIG_PATH:
            return _canonical(json.loads(decode(content)))
        if content is not None and path.endswith((".py", ".pyi")):
            return _canonical(serialize_node(parse_python(content)))
    except UNPARSED:
        pass  # What does not parse has no meaning beyond its text.
    return b"absent" if content is None else _text(content)


def _text(content: bytes) -> bytes:
    return b"text:" + (content if b"\0" in content else content.replace(b"\r\n", b"\n"))


def _canonical(value: object) -> bytes:
    return b"data:" + json.dumps(value, sort_keys=True, default=str).encode()
