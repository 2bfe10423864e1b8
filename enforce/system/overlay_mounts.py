"""Makes a mount namespace read-only, apart from chosen directories that become copy-on-write or stay writable."""

import os
import re
import stat
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple
lazy import shutil

from enforce.system.linux_calls import MOUNT_SETATTR, call_libc

TEMPORARY_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm")
KERNEL_DIRECTORIES = ("/proc/", "/sys/", "/dev/")

_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_AT_EMPTY_PATH, _AT_RECURSIVE = 0x1000, 0x8000
_MOUNT_ATTR_RDONLY = 1
# A larger file beside a mount point is bound read-only instead of being copied.
_MAX_COPIED_FILE_BYTES = 1_000_000


class Mount(NamedTuple):
    """`path` is an existing directory with no symbolic link in it. Writes under a `shared` one reach the original."""

    path: str
    mode: Literal["copy-on-write", "shared"]


def mount_overlays(mounts: Sequence[Mount], layer_directory: str, uses_user_xattr: bool, shares_sockets: bool) -> None:
    """Apply `mounts`, and make everything else read-only. The upper layers go into the empty `layer_directory`.

    Call this only in a new mount namespace. A directory that cannot be overlaid stays read-only.
    """
    call_libc("mount", "none", "/", None, _MS_REC | _MS_PRIVATE, None)
    builder = _MountBuilder(layer_directory, uses_user_xattr)
    # Opened first, since each mount hides the originals below it.
    sources = {mount: _open_source(mount.path) for mount in mounts}
    socket_sources = _open_listening_sockets(mounts) if shares_sockets else {}
    for mount in sorted(sources, key=lambda mount: len(mount.path)):
        if mount.mode == "shared":
            _bind(sources[mount], mount.path)
            builder.keep_writable(mount.path)
        else:
            builder.cover_directory(sources[mount], mount.path)
    # An overlay shows a socket of its lower layer, but refuses connections to it.
    for path, source in socket_sources.items():
        with suppress(OSError):
            _bind(source, path)
    # A program that walks the temporary directory would get ELOOP from the upper layers.
    call_libc("mount", "tmpfs", layer_directory, "tmpfs", 0, None)
    # A test can create a user namespace of its own only if it can write its uid_map.
    builder.keep_writable("/proc")
    _set_read_only(_open_path("/"), True, _AT_RECURSIVE)
    for descriptor in builder.writable_mounts:
        with suppress(PermissionError):
            _set_read_only(descriptor, False)


class _MountBuilder:
    def __init__(self, layer_directory: str, uses_user_xattr: bool) -> None:
        # Descriptors and not paths, since a later mount of the original at the same path must stay read-only.
        self.writable_mounts: list[int] = []
        self._mount_points = _list_mount_points()
        self._layer_numbers = count()
        # Without redirects, renaming a lower directory fails with EXDEV. The kernel allows them only to real root.
        self._options = "userxattr" if uses_user_xattr else "redirect_dir=on"
        self._layer_root = _open_source(layer_directory)
        if not self._supports_upper_layers():
            call_libc("mount", "tmpfs", layer_directory, "tmpfs", 0, None)
            self._layer_root = _open_source(layer_directory)

    def _supports_upper_layers(self) -> bool:
        """An upper layer needs whiteouts and extended attributes, which NFS and another overlay lack."""
        if sys.platform != "linux":
            raise OSError("this needs Linux")
        try:
            os.mknod(f"{self._layer_root}/whiteout", stat.S_IFCHR, 0)
            os.setxattr(self._layer_root, "user.tddlock", b"y")
        except OSError:
            return False
        return True

    def _create_layer(self, mode: int) -> str:
        layer = f"{self._layer_root}/{next(self._layer_numbers)}"
        os.mkdir(layer)
        os.chmod(layer, stat.S_IMODE(mode))
        return layer

    def cover_directory(self, source: str, path: str) -> None:
        """Mount a copy-on-write view of `source` at `path`."""
        nested = [point for point in self._mount_points if point.startswith(f"{path}/")]
        upper, work = self._create_layer(os.stat(source).st_mode | stat.S_IRWXU), self._create_layer(0o700)
        # Without `volatile`, unmounting would sync the whole file system of the upper layer.
        options = f"lowerdir={source},upperdir={upper},workdir={work},volatile,{self._options}"
        try:
            call_libc("mount", "overlay", path, "overlay", 0, options)
        except OSError:
            if not nested:
                _bind(source, path)
                return
            self._rebuild_directory(source, path)
        else:
            for point in nested:
                if not any(point.startswith(f"{other}/") for other in nested):
                    with suppress(OSError):
                        self._cover_entry(source + point.removeprefix(path), point)
        self.keep_writable(path)

    def keep_writable(self, path: str) -> None:
        self.writable_mounts.append(_open_path(path))

    def _cover_entry(self, source: str, path: str) -> None:
        if os.path.isdir(source):
            self.cover_directory(source, path)
        else:
            _bind(source, path)

    def _rebuild_directory(self, source: str, path: str) -> None:
        """In a user namespace a lower layer may contain no mount point, so each entry is covered separately."""
        _bind(self._create_layer(os.stat(source).st_mode | stat.S_IRWXU), path)
        for entry in os.scandir(source):
            target = os.path.join(path, entry.name)
            with suppress(OSError):
                if entry.is_symlink() or (entry.is_file() and entry.stat().st_size <= _MAX_COPIED_FILE_BYTES):
                    shutil.copy2(entry.path, target, follow_symlinks=False)
                    continue
                if entry.is_dir():
                    os.mkdir(target)
                else:
                    Path(target).touch()
                self._cover_entry(_open_source(entry.path), target)


def _open_path(path: str) -> int:
    if sys.platform != "linux":
        raise OSError("this needs Linux")
    return os.open(path, os.O_PATH)


def _open_source(path: str) -> str:
    """Return a name for `path` that needs no escaping in mount options, and that later mounts do not hide."""
    return f"/proc/self/fd/{_open_path(path)}"


def _bind(source: str, path: str) -> None:
    call_libc("mount", source, path, None, _MS_BIND | _MS_REC, None)


def _set_read_only(descriptor: int, is_read_only: bool, flags: int = 0) -> None:
    to_set, to_clear = (_MOUNT_ATTR_RDONLY, 0) if is_read_only else (0, _MOUNT_ATTR_RDONLY)
    attributes = struct.pack("4Q", to_set, to_clear, 0, 0)
    call_libc("syscall", MOUNT_SETATTR, descriptor, "", _AT_EMPTY_PATH | flags, attributes, len(attributes))


def _list_mount_points() -> set[str]:
    points = set()
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        unescaped = re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), line.split(b" ")[4])
        points.add(os.fsdecode(unescaped))
    return points


def _open_listening_sockets(mounts: Sequence[Mount]) -> dict[str, str]:
    """Return the source of each Unix socket under `mounts`, such as a database server's, by its path."""
    prefixes = tuple(f"{mount.path}/" for mount in mounts)
    sources = {}
    for name in set(re.findall(rb"(?m)^(?:\S+ +){7}(/.*)$", Path("/proc/net/unix").read_bytes())):
        with suppress(OSError):
            path = os.path.realpath(os.fsdecode(name))
            if path.startswith(prefixes) and stat.S_ISSOCK(os.stat(path).st_mode):
                sources[path] = _open_source(path)
    return sources
