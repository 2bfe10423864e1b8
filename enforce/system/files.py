"""Reads and writes whole files, so that no reader ever sees half of one."""

import errno
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
lazy import tomllib
lazy from shutil import rmtree

from enforce.rules.text import json_object
from enforce.system.links import is_link
from enforce.system.paths import StrPath

DRAFT = ".draft-"
MOST_CONFIG_BYTES = 5_000_000
# Windows refuses to replace or delete a file that a hook, an editor or a virus scanner has open, if only for a moment.
_PATIENCE_SECONDS = 2.0 if sys.platform == "win32" else 0.0


def read_bytes(path: str, limit: int | None = None) -> bytes | None:
    """Of a file past the `limit` this gives one byte more than that, which is enough to refuse it by."""
    try:
        with _patiently(lambda: open(path, "rb"), path) as stream:
            return stream.read(-1 if limit is None else limit + 1)
    except OSError as error:
        # Windows gives EINVAL for a name that no file can have, and denies access to a directory.
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EINVAL) or os.path.isdir(path):
            return None
        raise


def _patiently[Result](action: Callable[[], Result], path: StrPath, changes_it: bool = False) -> Result:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() >= deadline or os.path.isdir(path):
                raise
        if changes_it:
            _make_writable(path)
        time.sleep(0.01)


def _make_writable(path: StrPath) -> None:
    """Windows deletes no read-only file, and git's objects are all such. Other systems ask only the directory."""
    with suppress(OSError):
        if not is_link(path) and (sys.platform == "win32" or os.path.isdir(path)):
            os.chmod(path, 0o700)


def changed_at_ns(status: os.stat_result) -> int:
    """When the file was last written or put in its place. On Windows `st_ctime` is only when it was created."""
    return max(status.st_ctime_ns, status.st_mtime_ns) if sys.platform == "win32" else status.st_ctime_ns


def text_of(file: StrPath) -> str:
    """For a look at a project's file. It is empty if the file cannot be read."""
    with suppress(OSError), open(file, encoding="utf-8", errors="replace") as stream:
        return stream.read()
    return ""


def toml_in(file: StrPath) -> dict[str, Any]:
    """For a look at a project's manifest. It is empty if the file cannot be read."""
    with suppress(ValueError):
        return tomllib.loads(text_of(file).lstrip("\ufeff"))
    return {}


def read_json(path: str) -> dict[str, Any] | None:
    """None for a file that is absent or damaged. For local state, which can always be made again."""
    return json_object(read_bytes(path))


def append_line(path: str, value: object) -> None:
    with open(path, "ab") as stream:
        # The newline comes first, so that a line cut short does not spoil the next one.
        stream.write(b"\n" + json.dumps(value).encode())


def read_lines(*paths: str) -> Iterator[Any]:
    """What `append_line` wrote. A writer that was killed leaves half a line, which is left out."""
    for line in (line for path in paths for line in (read_bytes(path) or b"").splitlines()):
        with suppress(ValueError, RecursionError):
            yield json.loads(line)


def write_bytes(path: str, content: bytes, staging: str | None = None) -> None:
    """`staging` is where a write that is cut short may leave its remains."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = os.path.join(staging or os.path.dirname(path), f"{DRAFT}{os.urandom(6).hex()}")
    try:
        with open(draft, "wb") as stream:
            stream.write(content)
        replace(draft, path)
    finally:
        remove(draft)


def replace(source: StrPath, path: StrPath) -> None:
    _patiently(lambda: os.replace(source, path), path, changes_it=True)


def replace_with_equal(source: StrPath, path: StrPath) -> None:
    """For a file that is named after its content. One that Windows will not replace only gets a new time."""
    try:
        os.replace(source, path)
    except PermissionError:
        os.utime(path)


def remove(path: StrPath) -> None:
    if os.path.lexists(path):
        _patiently(lambda: os.unlink(path), path, changes_it=True)


def remove_tree(directory: StrPath) -> None:
    """Removes all that can be removed, read-only or not, and follows no link."""
    if is_link(directory):
        return
    # Most hold one index, and the commit gate is quicker for not loading shutil.
    with suppress(OSError):
        for name in os.listdir(directory):
            os.unlink(os.path.join(directory, name))
        os.rmdir(directory)
        return
    rmtree(directory, ignore_errors=True)
    for above, below, files in os.walk(directory):
        below[:] = [name for name in below if not is_link(os.path.join(above, name))]
        for name in (*below, *files):
            _make_writable(os.path.join(above, name))
    rmtree(directory, ignore_errors=True)


def remove_path(path: StrPath) -> None:
    """Remove the file, link or directory at `path`, if there is one."""
    if os.path.isdir(path) and not is_link(path):
        remove_tree(path)
    else:
        remove(path)


def get_file_signature(path: StrPath) -> tuple[int, ...] | None:
    """Return values of which one changes whenever the file does, or None if there is no file. No link is followed."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    # A program can set the modification time back, but not the time of the last change.
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, changed_at_ns(status)


def names_in(directory: str) -> list[str]:
    try:
        return sorted(os.listdir(directory))
    except FileNotFoundError, NotADirectoryError:
        return []


def undoer(paths: list[str]) -> Callable[[], None]:
    """Gives a function that puts these files back as they are now, with their times."""
    earlier = {path: (read_bytes(path), os.stat(path)) for path in paths if os.path.isfile(path)}

    def undo() -> None:
        for path in paths:
            content, status = earlier.get(path, (None, None))
            if content is None or status is None:
                remove(path)
            else:
                write_bytes(path, content)
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    return undo
