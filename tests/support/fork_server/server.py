"""Imports `tdd` or pytest once, then forks for each request of client.c. Usage: server.py PROGRAM LISTENER_FD

The server has one thread, so forking is safe. It exits, and kills its forks, when its stdin is closed.
It runs in the environment of PROGRAM, so it imports only the standard library and the modules beside it.
"""

import gc
import os
import select
import signal
import socket
import struct
import sys
from contextlib import suppress

import child
import programs


def get_peer_credentials(connection):
    pid, uid, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return pid, uid


def kill_fork(pid):
    # The fork has no process group of its own until it accepts the request.
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)


def reap_forks(connections):
    """Sends the wait status of each fork that has exited to its client, and removes it from `connections`."""
    for pid in list(connections):
        exited_pid, wait_status = os.waitpid(pid, os.WNOHANG)
        if exited_pid:
            with connections.pop(pid) as connection, suppress(OSError):
                connection.send(struct.pack("i", wait_status))


def serve_requests(listener, program):
    connections = {}  # by the pid of the fork
    wakeup_reader, wakeup_writer = socket.socketpair()
    wakeup_writer.setblocking(False)
    signal.set_wakeup_fd(wakeup_writer.fileno())
    signal.signal(signal.SIGCHLD, lambda number, frame: None)
    while True:
        poller = select.poll()
        for descriptor in (sys.stdin, listener, wakeup_reader):
            poller.register(descriptor, select.POLLIN)
        for connection in connections.values():
            poller.register(connection, select.POLLHUP)
        ready = {descriptor for descriptor, _ in poller.poll()}

        is_stopping = sys.stdin.fileno() in ready
        for pid, connection in list(connections.items()):
            if is_stopping or connection.fileno() in ready:
                kill_fork(pid)
                os.waitpid(pid, 0)
                connections.pop(pid).close()
        if is_stopping:
            return

        if wakeup_reader.fileno() in ready:
            wakeup_reader.recv(4096)
            reap_forks(connections)

        if listener.fileno() in ready:
            connection, _ = listener.accept()
            client_pid, client_uid = get_peer_credentials(connection)
            # An abstract socket has no file permissions.
            if client_uid != os.getuid():
                connection.close()
                continue
            pid = os.fork()
            if pid == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for inherited in (listener, wakeup_reader, wakeup_writer, *connections.values()):
                    inherited.close()
                child.handle_request(connection, client_pid, program)
            connections[pid] = connection


if __name__ == "__main__":
    program = programs.PROGRAMS[sys.argv[1]]
    # The code that a fork runs must not find these modules, whose names a project may use too.
    del sys.path[0], sys.modules["child"], sys.modules["programs"]
    program.preload()
    # A garbage collection in a fork would otherwise copy every page of the preloaded objects.
    gc.collect()
    gc.freeze()
    serve_requests(socket.socket(fileno=int(sys.argv[2])), program)
