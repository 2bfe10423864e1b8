"""Moves the calling process into Linux namespaces of its own. The process must have a single thread."""

import os
import struct
import sys
from pathlib import Path
lazy import fcntl
lazy import socket

_INITIAL_UID_MAP = ["0", "0", "4294967295"]
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1


def enter_namespaces(isolates_network: bool) -> bool:
    """Enter a new mount namespace, and with `isolates_network` a network namespace that has only loopback.

    Return whether the process is now in a user namespace. Raise OSError if the system denies any of this.
    """
    if sys.platform != "linux":
        raise OSError("only Linux has mount namespaces")
    flags = os.CLONE_NEWNS | (os.CLONE_NEWNET if isolates_network else 0)
    try:
        # In a user namespace root would lose its access to the files of other users.
        os.unshare(flags)
    except PermissionError:
        _enter_user_namespace(flags)
    if isolates_network:
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    return Path("/proc/self/uid_map").read_text("ascii").split() != _INITIAL_UID_MAP


def _enter_user_namespace(flags: int) -> None:
    """The process keeps its own uid and gid, so that the tests do not run as root."""
    if sys.platform != "linux":
        raise OSError("this needs Linux")
    uid, gid = os.geteuid(), os.getegid()
    os.unshare(os.CLONE_NEWUSER | flags)
    for name, content in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1")):
        Path("/proc/self", name).write_bytes(content.encode())
