"""Undoes the ways in which Windows lets one file go by several names."""

import os
import sys

_ON_WINDOWS = sys.platform == "win32"


def is_spelled_plainly(path: str) -> bool:
    """Whether `plain_spelling` must leave it alone. On Windows even a file that exists may have a plainer name."""
    return not _ON_WINDOWS and os.path.lexists(path)


def with_drive(path: str, on_windows: bool = _ON_WINDOWS) -> str:
    """Git Bash writes `C:/x` as `/c/x`."""
    is_from_bash = on_windows and path[:1] == "/" and path[1:2].isalpha() and path[2:3] == "/"
    return f"{path[1]}:{path[2:]}" if is_from_bash else path


def plain_spelling(path: str, on_windows: bool = _ON_WINDOWS) -> str:
    path = path.replace("\\", "/")
    for prefix, plain in (("//?/UNC/", "//"), ("//?/", ""), ("//./", "")):
        if path.startswith(prefix):
            path = plain + path.removeprefix(prefix)
    if not on_windows:
        return path
    path = with_drive(path, on_windows)
    drive, rest = (path[:2], path[2:]) if path[1:2] == ":" else ("", path)
    # A colon starts the name of a stream, and dots and spaces at the end of a name are dropped.
    names = (name if name in (".", "..") else name.partition(":")[0].rstrip(". ") for name in rest.split("/"))
    return drive + "/".join(names)
