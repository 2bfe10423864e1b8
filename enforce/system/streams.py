"""Makes the standard streams behave alike on every system."""

import io
import os
import sys


def prepare_streams() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        # git, agents and shells expect UTF-8 and bare newlines on a pipe, where Windows would use its code page.
        if sys.platform == "win32" and not stream.isatty() and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n" if stream.writable() else None)
        if stream is not sys.stdin:
            stream.reconfigure(errors="backslashreplace")
