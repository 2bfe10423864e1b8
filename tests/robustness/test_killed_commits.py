"""A step that is killed while `--commit` waits for a hook has happened, and lacks its commit."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager

import pytest
from support import toy_project
from support.processes import wait_for, wait_until_none_in
from support.toy_project import fixture_for

pytestmark = pytest.mark.real_processes

SLOW_HOOK = "#!/bin/sh\nif rm $HOME/slow 2>/dev/null; then touch $HOME/started; sleep 100; fi\n"
STEPS = ["red", "green", "close"]


def _test(box):
    box.write({".git/hooks.before-tdd/pre-commit": SLOW_HOOK, "tests/1.test.sh": fixture_for(1)})
    box.sh("chmod +x .git/hooks.before-tdd/pre-commit; git switch -q -c work")


def _code(box):
    box.tdd("red --commit")
    box.write({"src/1": "ok\n"})


@pytest.fixture
def before(sandbox, states):
    return lambda step: states(sandbox, toy_project.start, _test, *([] if step == "red" else [_code]))


@contextmanager
def in_the_hook(box, step, number=signal.SIGKILL):
    box.write({"../home/slow": ""})
    with subprocess.Popen(["tdd", step, "--commit"], cwd=box.root, env=box.env, start_new_session=True) as tdd:
        try:
            assert wait_for((box.base / "home/started").exists)
            yield
        finally:
            os.killpg(tdd.pid, number)
    wait_until_none_in(box.base)


def killed(box, step, number=signal.SIGKILL):
    with in_the_hook(box, step, number):
        return box


def follow_status(box, cwd=""):
    for command in re.findall("`([^`]+)`", box.json("status", cwd=cwd)["next"]):
        box.sh(command, cwd=cwd)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("step", STEPS)
def test_status_says_so_and_its_next_step_makes_the_commit(before, step, number):
    box = killed(before(step), step, number)
    assert number == signal.SIGINT or box.exists(".git/index.lock")
    status = box.json("status")
    assert status["missing_commit"] == step
    assert f'problem: `tdd {step} --commit` was cut short, so its commit of "1" is missing' in status["notes"]
    follow_status(box, cwd="src")
    assert box.git("log -1 --format=%s").out == f"{step.upper()}: 1\n"
    assert box.git("status --porcelain").out == ""
    assert [record["amendments"] for record in box.records("locks") + box.receipts] == [[]]
    assert "missing" not in box.tdd("status").out
    assert "VERIFIED: 1 slice" in box.tdd("verify main..HEAD --allow-open").out


@pytest.mark.parametrize("step", STEPS)
def test_a_commit_by_hand_will_do(before, step):
    box = killed(before(step), step)
    box.sh("rm .git/index.lock")
    box.commit()
    assert box.json("status")["missing_commit"] is None


@pytest.mark.parametrize("step", STEPS)
def test_a_second_try_that_git_refuses_changes_nothing(before, step):
    box = killed(before(step), step)
    assert "index.lock" in box.refused(f"{step} --commit", "commit-failed").err
    assert box.json("status")["missing_commit"] == step
    follow_status(box)
    assert box.git("status --porcelain").out == ""


def test_code_that_was_written_meanwhile_stays_out_of_a_red_commit(before):
    box = killed(before("red"), "red")
    box.write({"src/1": "ok\n"})
    follow_status(box)
    assert box.git("log --format=%s main..").out == "GREEN: 1\n"
    assert box.json("status")["missing_commit"] is None


def test_code_that_changed_since_the_close_does_not_slip_into_its_commit(before):
    box = killed(before("close"), "close")
    box.sh("rm .git/index.lock; echo untested >>src/1")
    assert "src/1 changed since the close" in box.refused("close --commit", "source-since-green").err
    box.write({"src/1": "ok\n"})
    assert box.json("close --commit")["outcome"] == "green"


def test_a_commit_that_is_under_way_is_not_missing(before):
    box = before("close")
    with in_the_hook(box, "close"):
        assert box.json("status")["missing_commit"] is None


def test_a_step_that_was_to_make_no_commit_misses_none(before):
    box = before("close")
    box.write({".git/index.lock": ""})
    box.refused("close --commit", "commit-failed")
    assert box.json("status")["missing_commit"] is None
    box.tdd("close")
    assert box.json("status")["missing_commit"] is None
    box.refused("close --commit", "no-slice")


def test_a_role_that_may_not_close_cannot_finish_a_close(before):
    box = killed(before("close"), "close")
    box.sh("rm .git/index.lock")
    box.refused("close --commit", "role-command", env={"TDD_ROLE": "implementer"})
