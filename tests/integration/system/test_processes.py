"""Starting and ending real processes, from one thread and from several."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from enforce.setup.doctor import decoy
from enforce.system.process import execute
from enforce.system.programs import shell_command
from enforce.team.run.launch import Launch, launch

ENVIRON = {"PATH": os.environ["PATH"]}


def agent(command, log, idle=60, is_cancelled=lambda: False):
    log.with_suffix(".brief").write_bytes("größe $HOME".encode())
    return launch(Launch(command, str(log.parent), {**ENVIRON, "PWD": "/"}, log, False, idle, 60), is_cancelled)


def has_ended(pid_file):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        try:
            if psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_an_agent_reads_its_brief_and_its_two_outputs_stay_apart(tmp_path):
    script = "import os; os.write(1, os.read(0, 99)); os.write(2, os.environb[b'PWD'])"
    ended = agent([sys.executable, "-c", script], tmp_path / "log")
    assert (ended.code, ended.reply, ended.err) == (0, "größe $HOME", str(tmp_path))


@pytest.mark.parametrize(("mode", "code"), [(None, 127), (0o644, 126), (0o755, 7)])
def test_an_agent_that_is_missing_or_is_a_bare_script_ends_as_in_a_shell(tmp_path, mode, code):
    if mode:
        (tmp_path / "agent").write_text('exit "$1"\n')
        (tmp_path / "agent").chmod(mode)
    ended = agent(["./agent", "7"], tmp_path / "log")
    assert (ended.code, "cannot start ./agent" in ended.last_words) == (code, code != 7)


def test_a_call_that_ends_kills_its_own_leftovers_and_not_those_of_another_thread(tmp_path):
    def run(name, wait_for):
        script = f"(setsid sleep 60 & echo $! >{name}.new; mv {name}.new {name}); until [ -e {wait_for} ]; do sleep 0.05; done"
        return execute(shell_command(script), tmp_path, ENVIRON, tmp_path / f"{name}.log", 60).code

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(run, "slow", "go")
        assert pool.submit(run, "quick", "slow").result() == 0
        assert has_ended(tmp_path / "quick")
        assert psutil.Process(int((tmp_path / "slow").read_text())).status() != psutil.STATUS_ZOMBIE
        (tmp_path / "go").touch()
        assert slow.result() == 0
    assert has_ended(tmp_path / "slow")


def test_a_busy_agent_does_not_hide_an_idle_one_beside_it(tmp_path):
    busy = shell_command("sh -c 'until [ -e stop ]; do :; done'; exit 0")
    with ThreadPoolExecutor() as pool:
        working = pool.submit(agent, busy, tmp_path / "busy", 2)
        idle = agent(["sleep", "60"], tmp_path / "idle", 3)
        (tmp_path / "stop").touch()
        assert (idle[:2], working.result()[:2]) == ((None, True), (0, False))


def test_an_agent_can_be_cancelled(tmp_path):
    command = shell_command("echo $$ >new; mv new pid; sleep 60")
    assert agent(command, tmp_path / "log", is_cancelled=(tmp_path / "pid").exists)[:2] == (None, False)
    assert has_ended(tmp_path / "pid")


def test_a_hook_that_hangs_under_doctor_leaves_nothing_running(tmp_path, monkeypatch):
    monkeypatch.setattr(decoy, "_SECONDS", 2)
    failure = decoy.failure_of("the hook", "sleep 60 & echo $! >pid; wait", tmp_path, ENVIRON)
    assert failure.message == "the hook did not end in 2 seconds"
    assert has_ended(tmp_path / "pid")


def test_a_leftover_whose_environment_cannot_be_seen_is_killed_too(tmp_path):
    """macOS hides the environment of the system's programs. An empty one has the same effect."""
    script = "env -i setsid sleep 60 & echo $! >pid; sleep 2.5"
    assert execute(shell_command(script), tmp_path, ENVIRON, tmp_path / "log", 60).code == 0
    assert has_ended(tmp_path / "pid")
