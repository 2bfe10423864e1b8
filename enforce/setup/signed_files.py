"""Files that `tdd init` writes whole. Each ends in a checksum, which shows whether the user has edited it."""

import os
from binascii import crc32
from pathlib import Path

from enforce.system.files import text_of

_SIGNATURE = "Written by tdd init, which updates or removes this file unless you edit it"
_COMMENTS = {".toml": "# {}", ".js": "// {}"}


def signed(text: str, file: Path) -> str:
    line = f"{_SIGNATURE} ({crc32(' '.join(text.split()).encode()):08x})."
    return f"{text}\n{_COMMENTS.get(file.suffix, '<!-- {} -->').format(line)}\n"


def is_signed(file: Path) -> bool:
    return _SIGNATURE in text_of(file)


def is_unedited(file: Path) -> bool:
    return holds(file, text_of(file).rstrip().rpartition("\n")[0])


def holds(file: Path, text: str) -> bool:
    """Whether the file is this text with its signature, whatever the line endings."""
    return signed(text, file).split() == text_of(file).split()


def is_the_users(file: Path) -> bool:
    return os.path.lexists(file) and not is_unedited(file)
