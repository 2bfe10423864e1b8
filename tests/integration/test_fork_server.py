"""A fork from the test suite's fork server behaves as a new interpreter does, or the request gets a new interpreter."""

import json
import os
import shutil
import signal
import subprocess

import psutil
import pytest
from support.fork_server.environments import is_fork_server_supported, serve_environment
from support.processes import wait_for
from support.sandbox import REAL_ENVIRONMENTS

pytestmark = pytest.mark.skipif(not is_fork_server_supported(), reason="the fork server needs Linux and `cc`")

# The server of `tdd` accepts `-c` if the code names a module of enforce.
PRELUDE = "import json, os, sys, time; is_fork = 'enforce.entry' in sys.modules\n"
PRINT_STATE = """
state = [sys.argv, sys.executable, sys.path, os.getcwd(), dict(os.environ), os.umask(0), sys.stdin.read()]
print(json.dumps([is_fork, state]))
sys.exit("message")
"""
SLEEP = "print(json.dumps([is_fork, os.getpid()]), flush=True); time.sleep(600)"


def build_command(prefix, code):
    return [prefix / "bin/python", "-c", PRELUDE + code]


def start_sleeping_fork(box, prefix):
    client = subprocess.Popen(build_command(prefix, SLEEP), cwd=box.root, env=box.env, stdout=subprocess.PIPE)
    is_fork, pid = json.loads(client.stdout.readline())
    assert is_fork
    return client, psutil.Process(pid)


def test_a_fork_has_the_state_of_a_new_interpreter(sandbox):
    def run_python(limit_command):
        shell = ["sh", "-c", f'umask 027; {limit_command}; exec "$@"', "sh"]
        command = [*shell, *build_command(sandbox.environments.tdd, PRINT_STATE), "two words", ""]
        result = sandbox.run(command, env={"PYTHONPATH": "src", "VALUE": "a=b\n"}, stdin="input", expect=1)
        assert result.err == "message\n"
        return json.loads(result.out)

    is_fork, state = run_python("true")
    assert is_fork
    assert run_python("ulimit -n 99") == [False, state]


@pytest.mark.parametrize(("env", "files"), [({"PYTHONOPTIMIZE": "1"}, {}), ({}, {"click.py": ""})])
def test_a_start_up_variable_or_a_shadowed_module_gets_a_new_interpreter(sandbox, env, files):
    sandbox.write(files)
    assert sandbox.run(build_command(sandbox.environments.tdd, "print(is_fork)"), env=env).out == "False\n"


def test_the_pytest_that_tdd_starts_is_a_fork(project):
    project.write(
        {"tests/test_fork.py": "import sys\ndef test_it(): assert 'server.py' in open('/proc/self/cmdline').read()"}
    )
    project.tdd("test tests/test_fork.py")


def test_a_fork_joins_the_mount_namespace_of_its_client(sandbox):
    if not shutil.which("unshare") or sandbox.run(["unshare", "-rm", "true"], expect=None).code:
        pytest.skip("cannot create a mount namespace, which takes `unshare` and user namespaces")
    sandbox.write({"data/outside": ""})
    script = 'mount -t tmpfs tmpfs data && touch data/inside && exec "$@"'
    command = build_command(sandbox.environments.tdd, "print(is_fork, os.listdir('data'))")
    assert sandbox.run(["unshare", "-rm", "sh", "-c", script, "sh", *command]).out == "True ['inside']\n"


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_client_terminates_the_fork(sandbox, signal_number):
    client, fork = start_sleeping_fork(sandbox, sandbox.environments.tdd)
    with client:
        os.kill(client.pid, signal_number)
    assert client.returncode == -signal_number
    assert wait_for(lambda: not fork.is_running())


def test_no_fork_outlives_the_server(sandbox):
    with serve_environment("tdd", REAL_ENVIRONMENTS.tdd, sandbox.base / "environment") as prefix:
        client, fork = start_sleeping_fork(sandbox, prefix)
        server = fork.parent()
        assert server.num_threads() == 1
    with client:
        assert client.wait() == 125
    assert not fork.is_running() and not server.is_running()
