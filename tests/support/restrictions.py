"""Runs a command as on a more restricted Linux system: `python restrictions.py RESTRICTION,... COMMAND...`."""

import ctypes
import errno
import os
import platform
import struct
import sys

UNPRIVILEGED_ID = 54321

# By architecture. The Landlock call has the same number on all of them.
UNSHARE_NUMBERS = {"x86_64": 272, "aarch64": 97}
LANDLOCK_CREATE_RULESET = 444
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
BPF_LOAD, BPF_JUMP_IF_EQUAL, BPF_RETURN = 0x20, 0x15, 0x06
SECCOMP_RET_ERRNO, SECCOMP_RET_ALLOW = 0x50000, 0x7FFF0000


def restrict(*restrictions):
    """Returns the words to put before a command. The restrictions are no-namespaces, no-landlock and unprivileged."""
    return [sys.executable, "-I", __file__, ",".join(restrictions)]


def deny_system_call(number, error):
    instructions = [(BPF_LOAD, 0, 0, 0), (BPF_JUMP_IF_EQUAL, 0, 1, number)]
    instructions += [(BPF_RETURN, 0, 0, SECCOMP_RET_ERRNO | error), (BPF_RETURN, 0, 0, SECCOMP_RET_ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    libc, zero = ctypes.CDLL(None), ctypes.c_long(0)
    assert libc.prctl(PR_SET_NO_NEW_PRIVS, ctypes.c_long(1), zero, zero, zero) == 0
    assert libc.prctl(PR_SET_SECCOMP, ctypes.c_long(SECCOMP_MODE_FILTER), program, zero, zero) == 0


if __name__ == "__main__":
    restrictions, command = sys.argv[1].split(","), sys.argv[2:]
    if "no-namespaces" in restrictions:
        deny_system_call(UNSHARE_NUMBERS[platform.machine()], errno.EPERM)
    if "no-landlock" in restrictions:
        deny_system_call(LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    if "unprivileged" in restrictions and os.geteuid() == 0:
        os.setgroups([])
        os.setgid(UNPRIVILEGED_ID)
        os.setuid(UNPRIVILEGED_ID)
    os.execvp(command[0], command)
