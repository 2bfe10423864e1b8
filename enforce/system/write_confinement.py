"""Denies a process and its children all writes outside chosen directories, with Landlock or `sandbox-exec`."""

import json
import os
import struct
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from enforce.system.linux_calls import LANDLOCK_ADD_RULE, LANDLOCK_CREATE_RULESET, LANDLOCK_RESTRICT_SELF, call_libc

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
DEVICE_DIRECTORY = "/dev"
_SHARED_MEMORY_DIRECTORY = "/dev/shm"
_PR_SET_NO_NEW_PRIVS = 38
_LANDLOCK_RULE_PATH_BENEATH = 1
# Every right from WRITE_FILE to TRUNCATE except READ_FILE and READ_DIR. A kernel before 6.2 rejects TRUNCATE.
_WRITE_ACCESS = 0x7FF2
# WRITE_FILE and TRUNCATE, for terminals and the null device.
_DEVICE_ACCESS = 0x4002


def build_confining_wrapper(writable_directories: Sequence[str], network_rules: str = "") -> list[str]:
    """Return the command that starts a confined process on macOS. Elsewhere it is empty."""
    if sys.platform != "darwin" or not os.path.exists(_SANDBOX_EXEC):
        return []
    directories = [*writable_directories, DEVICE_DIRECTORY]
    allowed = " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in directories)
    profile = f"(version 1) (allow default) (deny file-write*) (allow file-write* {allowed}) {network_rules}"
    wrapper = [_SANDBOX_EXEC, "-p", profile.rstrip()]
    # It cannot start inside another sandbox, such as a coding agent's.
    is_usable = subprocess.run([*wrapper, "/usr/bin/true"], capture_output=True).returncode == 0
    return wrapper if is_usable else []


def confine_writes(writable_directories: Sequence[str], canary_file: str) -> bool:
    """Confine the calling process, which must have a single thread. Return whether `canary_file` is now protected."""
    if sys.platform == "linux":
        with suppress(OSError):
            _apply_landlock(writable_directories)
    with suppress(PermissionError):
        os.truncate(canary_file, 0)
        return False
    with suppress(PermissionError):
        os.unlink(canary_file)
        return False
    return True


def _apply_landlock(writable_directories: Sequence[str]) -> None:
    if sys.platform != "linux":
        raise OSError("this needs Linux")
    attributes = struct.pack("Q", _WRITE_ACCESS)
    ruleset = call_libc("syscall", LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)
    access_by_directory = dict.fromkeys([*writable_directories, _SHARED_MEMORY_DIRECTORY], _WRITE_ACCESS)
    access_by_directory[DEVICE_DIRECTORY] = _DEVICE_ACCESS
    for directory in filter(os.path.isdir, access_by_directory):
        rule = struct.pack("=Qi", access_by_directory[directory], os.open(directory, os.O_PATH))
        call_libc("syscall", LANDLOCK_ADD_RULE, ruleset, _LANDLOCK_RULE_PATH_BENEATH, rule, 0)
    call_libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call_libc("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
