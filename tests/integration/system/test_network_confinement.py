"""The seccomp filter, in a new network namespace whose only other device is a TUN device that the test reads."""

import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import fcntl, json, os, select, socket, struct, subprocess, sys
from enforce.system.namespaces import enter_namespaces
from enforce.system.network_confinement import confine_network

TUNSETIFF, SIOCSIFADDR, SIOCSIFNETMASK, SIOCSIFFLAGS = 0x400454CA, 0x8916, 0x891C, 0x8914
PEER = ("192.0.2.2", 9)
enter_namespaces(isolates_network=True)
device = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", b"peer", 0x1001))
with socket.socket() as handle:
    for request, address in ((SIOCSIFADDR, "192.0.2.1"), (SIOCSIFNETMASK, "255.255.255.0")):
        fcntl.ioctl(handle, request, struct.pack("16sH2x4s16x", b"peer", socket.AF_INET, socket.inet_aton(address)))
    fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"peer", 1))
if sys.argv[1] == "confined":
    assert confine_network(None)

ACTIONS = {
    "tcp": f"s = socket.socket(); s.setblocking(False); s.connect_ex({PEER})",
    "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {PEER})",
    "rebound": "s = socket.socket(); s.setblocking(False); s.setsockopt(1, socket.SO_BINDTODEVICE, b'peer'); "
    f"s.connect_ex({PEER})",
}
leaks = []
for name, action in ACTIONS.items():
    subprocess.run([sys.executable, "-IS", "-c", f"import socket; {action}"], capture_output=True)
    while select.select([device], [], [], 0.2)[0]:
        if os.read(device, 2000)[16:20] == socket.inet_aton(PEER[0]):
            leaks.append(name)
with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
    client.sendall(b"loopback")
    print(json.dumps([sorted(set(leaks)), server.accept()[0].recv(8).decode()]))
"""


@pytest.mark.skipif(not os.access("/dev/net/tun", os.W_OK), reason="needs /dev/net/tun")
@pytest.mark.parametrize(("mode", "expected_leaks"), [("unconfined", ["rebound", "tcp", "udp"]), ("confined", [])])
def test_only_loopback_is_reachable(mode, expected_leaks):
    completed = subprocess.run([sys.executable, "-c", SCRIPT, mode], capture_output=True, text=True, timeout=120)
    assert completed.returncode == 0, completed.stderr
    assert json.loads(completed.stdout) == [expected_leaks, "loopback"]
