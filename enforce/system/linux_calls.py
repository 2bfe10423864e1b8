"""The Linux system calls that the standard library does not wrap."""

import ctypes
import os
from functools import cache

# These numbers are the same on every architecture.
MOUNT_SETATTR = 442
LANDLOCK_CREATE_RULESET = 444
LANDLOCK_ADD_RULE = 445
LANDLOCK_RESTRICT_SELF = 446


@cache
def _load_libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def call_libc(name: str, *arguments: int | str | bytes | None) -> int:
    """Return the result of the C function `name`. Raise OSError if it is negative."""
    converted: list[object] = []
    for argument in arguments:
        if isinstance(argument, int):
            converted.append(ctypes.c_long(argument))
        else:
            converted.append(None if argument is None else os.fsencode(argument))
    result = int(getattr(_load_libc(), name)(*converted))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result
