"""Tells a slice's own tests from the older ones that share their file."""

from enforce.rules.lock import Lock
from enforce.rules.report import file_of
from enforce.rules.syntax.outline import Outline


def is_older_test(lock: Lock, outline: Outline, test: str) -> bool:
    """A file that was the RED stands for all its tests, but the older ones in it may change with the code.

    A test that the file's outline does not show counts as the slice's own.
    """
    parts, key = lock.get("parts", {}).get(file_of(test)), outline.key_of(test)
    return parts is not None and key is not None and key not in parts
