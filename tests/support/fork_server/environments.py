"""Virtual environments whose `python` forks `tdd` and pytest from a server, since start-up is most of their cost.

Each mirrors a real environment, with client.c as bin/python, so git hooks, shell scripts and `tdd` itself get forks
with no change. A fork has the client's arguments, environment, working directory, standard streams and user and
mount namespaces. It differs from a real process in three ways: its parent is the server, /proc shows the server's
command line and environment, and the server's modules are already imported. A test that depends on one of those is
marked `real_processes`.
"""

import os
import shutil
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

from support.sandbox import REAL_ENVIRONMENTS, Environments

SOURCE_DIRECTORY = Path(__file__).parent


def is_fork_server_supported():
    return sys.platform == "linux" and shutil.which("cc") is not None


def mirror_environment(real_prefix, prefix, socket_name):
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(real_prefix / "pyvenv.cfg", prefix)
    (prefix / "lib").symlink_to(real_prefix / "lib")
    interpreter = (real_prefix / "bin/python").resolve()
    definitions = [f'-DSOCKET_NAME="{socket_name}"', f'-DINTERPRETER="{interpreter}"']
    subprocess.run(["cc", *definitions, "-o", prefix / "bin/python", SOURCE_DIRECTORY / "client.c"], check=True)
    for real_file in (real_prefix / "bin").iterdir():
        file = prefix / "bin" / real_file.name
        if real_file.name == "tdd":
            script_body = real_file.read_text().partition("\n")[2]
            file.write_text(f"#!{prefix}/bin/python\n{script_body}")
            file.chmod(0o755)
        elif real_file.name != "python":
            file.symlink_to("python" if real_file.resolve() == interpreter else real_file)


@contextmanager
def serve_environment(program, real_prefix, prefix):
    """Creates a mirror of `real_prefix` at `prefix`, and runs the server of `program` until the block exits."""
    # An abstract socket stays reachable from a mount namespace in which an overlay covers the temporary directory.
    socket_name = f"tddlock-tests-{uuid.uuid4().hex}"
    mirror_environment(real_prefix, prefix, socket_name)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"\0{socket_name}")
        listener.listen(128)
        server = subprocess.Popen(
            [prefix / "bin/python", SOURCE_DIRECTORY / "server.py", program, str(listener.fileno())],
            # With the client as the executable, the server would wait for its own reply.
            executable=(real_prefix / "bin/python").resolve(),
            cwd=os.sep,
            env={"LANG": "C.UTF-8", "HOME": str(prefix)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    with server:
        yield prefix


@contextmanager
def run_fork_servers(directory):
    """Yields the `Environments` that are created in `directory`, or the real ones without Linux or a C compiler."""
    if not is_fork_server_supported():
        yield REAL_ENVIRONMENTS
        return
    with (
        serve_environment("tdd", REAL_ENVIRONMENTS.tdd, directory / "dev") as tdd_prefix,
        serve_environment("pytest", REAL_ENVIRONMENTS.pytest, directory / "pytest9") as pytest_prefix,
    ):
        yield Environments(tdd_prefix, pytest_prefix)
