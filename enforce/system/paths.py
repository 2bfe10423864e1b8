"""Spells paths as git does, with slashes, on every system."""

import os
import sys

type StrPath = str | os.PathLike[str]


def with_slashes(path: StrPath) -> str:
    return os.fspath(path).replace(os.sep, "/")


def relative_path(path: StrPath, start: StrPath) -> str:
    """No relative path leads to another drive, so a path there stays absolute."""
    try:
        return with_slashes(os.path.relpath(path, start))
    except ValueError:
        return with_slashes(path)


def decoded(content: bytes) -> str:
    """For what git prints. Unlike `os.fsdecode`, this takes any bytes on Windows too."""
    return content.decode(sys.getfilesystemencoding(), "surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode(sys.getfilesystemencoding(), "surrogateescape")
