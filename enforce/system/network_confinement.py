"""Restricts a process and its children to loopback, on systems that give it no network namespace.

On Linux a seccomp filter passes each request for a TCP socket to a supervisor thread, which creates that socket bound
to the loopback device. Landlock is no alternative, since its rules match ports and not addresses.
"""

import errno
import os
import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import NamedTuple
lazy import ctypes
lazy import fcntl
lazy import platform
lazy import socket

from enforce.system.linux_calls import call_libc


class _Architecture(NamedTuple):
    """The AUDIT_ARCH value, and the numbers of three system calls."""

    audit_value: int
    seccomp: int
    socket: int
    setsockopt: int


_ARCHITECTURES = {"x86_64": _Architecture(0xC000003E, 317, 41, 54), "aarch64": _Architecture(0xC00000B7, 277, 198, 208)}
_IO_URING_SETUP = 425
_FIRST_X32_CALL = 0x40000000
_LOOPBACK_DEVICE = b"lo\0"
_SO_BINDTOIFINDEX = 62
_SOCKET_TYPE_MASK = 0xF
_PR_SET_NO_NEW_PRIVS = 38

_BPF_LOAD, _BPF_AND, _BPF_JUMP_IF_EQUAL, _BPF_JUMP_IF_AT_LEAST, _BPF_RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
# Offsets in struct seccomp_data. Both architectures are little-endian.
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENT_OFFSETS = 0, 4, (16, 24, 32)
_RETURN_ALLOW, _RETURN_NOTIFY, _RETURN_ERRNO = 0x7FFF0000, 0x7FC00000, 0x50000
_SECCOMP_SET_MODE_FILTER, _SECCOMP_FILTER_FLAG_NEW_LISTENER = 1, 8
_IOCTL_RECEIVE, _IOCTL_SEND, _IOCTL_ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
# SECCOMP_ADDFD_FLAG_SEND, from Linux 5.14: the new descriptor becomes the result of the call.
_RETURNS_DESCRIPTOR = 2
# struct seccomp_notif, of which the id and the first two arguments are read.
_NOTIFICATION = struct.Struct("Q24xi4xi4x32x")


@contextmanager
def open_network_canary() -> Iterator[int | None]:
    """On macOS, yield the port of a loopback listener that `build_network_rules` denies. Elsewhere yield None."""
    if sys.platform == "darwin":
        with socket.create_server(("127.0.0.1", 0)) as listener:
            yield listener.getsockname()[1]
    else:
        yield None


def build_network_rules(canary_port: int) -> str:
    """Return the part of a `sandbox-exec` profile that allows only loopback and Unix sockets."""
    return (
        '(deny network*) (allow network-inbound (local ip "localhost:*")) (allow network* (remote ip "localhost:*")) '
        "(allow network* (local unix-socket)) (allow network* (remote unix-socket)) "
        f'(deny network-outbound (remote ip "localhost:{canary_port}"))'
    )


def confine_network(canary_port: int | None) -> bool:
    """Confine the calling thread, and the threads and processes that it starts. Return whether that took effect."""
    if canary_port is not None:
        with socket.socket() as handle:
            return handle.connect_ex(("127.0.0.1", canary_port)) in (errno.EPERM, errno.EACCES)
    if sys.platform != "linux" or sys.maxsize < 2**32 or platform.machine() not in _ARCHITECTURES:
        return False
    listeners: SimpleQueue[int] = SimpleQueue()
    # Started first, so that the filter does not apply to it.
    threading.Thread(target=_supervise_sockets, args=(listeners,), daemon=True).start()
    try:
        listeners.put(_install_filter(_ARCHITECTURES[platform.machine()]))
        with socket.socket() as handle:
            return handle.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == _LOOPBACK_DEVICE
    except OSError:
        return False


def _install_filter(architecture: _Architecture) -> int:
    """Return the descriptor on which the filter's notifications arrive."""
    program = _build_filter(architecture)
    buffer = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    call_libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    return call_libc(
        "syscall", architecture.seccomp, _SECCOMP_SET_MODE_FILTER, _SECCOMP_FILTER_FLAG_NEW_LISTENER, header
    )


def _build_filter(architecture: _Architecture) -> bytes:
    """UDP is denied, since IP_PKTINFO overrides a socket's device. So is io_uring, whose sockets bypass seccomp."""
    if sys.platform != "linux":
        raise OSError("only Linux has seccomp")
    # A string is a label. An instruction is an opcode, an operand, and the labels to jump to if true and if false.
    lines: list[str | tuple[int, int, str, str]] = [
        (_BPF_LOAD, _ARCHITECTURE_OFFSET, "", ""),
        (_BPF_JUMP_IF_EQUAL, architecture.audit_value, "", "deny"),
        (_BPF_LOAD, _NUMBER_OFFSET, "", ""),
        (_BPF_JUMP_IF_AT_LEAST, _FIRST_X32_CALL, "deny", ""),
        (_BPF_JUMP_IF_EQUAL, _IO_URING_SETUP, "deny", ""),
        (_BPF_JUMP_IF_EQUAL, architecture.socket, "socket", ""),
        (_BPF_JUMP_IF_EQUAL, architecture.setsockopt, "", "allow"),
        (_BPF_LOAD, _ARGUMENT_OFFSETS[1], "", ""),
        (_BPF_JUMP_IF_EQUAL, socket.SOL_SOCKET, "", "allow"),
        (_BPF_LOAD, _ARGUMENT_OFFSETS[2], "", ""),
        (_BPF_JUMP_IF_EQUAL, socket.SO_BINDTODEVICE, "deny", ""),
        (_BPF_JUMP_IF_EQUAL, _SO_BINDTOIFINDEX, "deny", "allow"),
        "socket",
        (_BPF_LOAD, _ARGUMENT_OFFSETS[0], "", ""),
        (_BPF_JUMP_IF_EQUAL, socket.AF_UNIX, "allow", ""),
        (_BPF_JUMP_IF_EQUAL, socket.AF_NETLINK, "allow", ""),
        (_BPF_JUMP_IF_EQUAL, socket.AF_INET, "internet", ""),
        (_BPF_JUMP_IF_EQUAL, socket.AF_INET6, "", "deny"),
        "internet",
        (_BPF_LOAD, _ARGUMENT_OFFSETS[1], "", ""),
        (_BPF_AND, _SOCKET_TYPE_MASK, "", ""),
        (_BPF_JUMP_IF_EQUAL, socket.SOCK_STREAM, "", "deny"),
        (_BPF_LOAD, _ARGUMENT_OFFSETS[2], "", ""),
        (_BPF_JUMP_IF_EQUAL, socket.IPPROTO_IP, "notify", ""),
        (_BPF_JUMP_IF_EQUAL, socket.IPPROTO_TCP, "notify", "deny"),
        "notify",
        (_BPF_RETURN, _RETURN_NOTIFY, "", ""),
        "allow",
        (_BPF_RETURN, _RETURN_ALLOW, "", ""),
        "deny",
        (_BPF_RETURN, _RETURN_ERRNO | errno.EACCES, "", ""),
    ]
    instructions, index_by_label = list[tuple[int, int, str, str]](), dict[str, int]()
    for line in lines:
        if isinstance(line, str):
            index_by_label[line] = len(instructions)
        else:
            instructions.append(line)
    program = b""
    for next_index, (opcode, operand, *labels) in enumerate(instructions, 1):
        jumps = [index_by_label[label] - next_index if label else 0 for label in labels]
        program += struct.pack("HBBI", opcode, *jumps, operand)
    return program


def _supervise_sockets(listeners: SimpleQueue[int]) -> None:
    if sys.platform != "linux":
        raise OSError("only Linux has seccomp")
    listener = listeners.get()
    while True:
        notification = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(listener, _IOCTL_RECEIVE, notification)
        except FileNotFoundError, InterruptedError:
            # The caller was killed, or one of the two threads received a signal.
            continue
        except OSError:
            # With no listener, each later request fails instead of blocking.
            os.close(listener)
            return
        request_id, family, socket_type = _NOTIFICATION.unpack(notification)
        try:
            _send_loopback_socket(listener, request_id, family, socket_type)
        except OSError as error:
            with suppress(OSError):
                fcntl.ioctl(listener, _IOCTL_SEND, struct.pack("QqiI", request_id, 0, -(error.errno or errno.EIO), 0))


def _send_loopback_socket(listener: int, request_id: int, family: int, socket_type: int) -> None:
    if sys.platform != "linux":
        raise OSError("only Linux has seccomp")
    with socket.socket(family, socket.SOCK_STREAM) as handle:
        handle.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, _LOOPBACK_DEVICE)
        handle.setblocking(not socket_type & socket.SOCK_NONBLOCK)
        descriptor_flags = os.O_CLOEXEC if socket_type & socket.SOCK_CLOEXEC else 0
        request = struct.pack("QIIII", request_id, _RETURNS_DESCRIPTOR, handle.fileno(), 0, descriptor_flags)
        fcntl.ioctl(listener, _IOCTL_ADD_DESCRIPTOR, request)
