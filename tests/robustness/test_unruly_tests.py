"""Tests that hang, fork, flood or talk to the terminal, and a user who gives up on them."""

import os
import signal
import subprocess
import time

import pytest
from support import toy_project
from support.processes import wait_for, wait_until_none_in
from support.toy_project import fixture_for, follow_hints

from enforce.system.process import KEPT_LOG_BYTES, LINGER_SECONDS

pytestmark = pytest.mark.real_processes

# One child stays in the group but drops its environment, and one keeps that but leaves the group.
FORKS = "env -i sleep 600 &\nsetsid sleep 600 &\n"
HANGS = FORKS + 'touch "$HOME/started"\nsleep 600\n'


@pytest.fixture
def toy(sandbox, states):
    return states(sandbox, toy_project.start)


def goes_on(box):
    wait_until_none_in(box.base)
    assert box.phase == "none"
    box.write({"tests/1.test.sh": fixture_for(1)})
    box.tdd("red")
    assert not list(box.base.glob("tmp/*"))
    follow_hints(box)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_runner_outlives_tdd(toy, number):
    toy.write({"tests/1.test.sh": HANGS})
    tdd = subprocess.Popen(
        ["tdd", "red"],
        cwd=toy.root,
        env=toy.env,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell that put pytest in the background has left these ignored.
        preexec_fn=lambda: [signal.signal(ignored, signal.SIG_DFL) for ignored in (signal.SIGINT, signal.SIGHUP)],
    )
    assert wait_for((toy.base / "home/started").exists)
    sent = time.monotonic()
    os.killpg(tdd.pid, number)
    said = tdd.communicate(timeout=60)[1]
    assert time.monotonic() - sent < LINGER_SECONDS
    if number != signal.SIGKILL:
        assert (tdd.returncode, said) == (3, "NO VERDICT: interrupted [interrupted]\n  next: Run the command again.\n")
    goes_on(toy)


def test_a_test_that_hangs(toy):
    toy.write({"tests/1.test.sh": HANGS})
    toy.refused("red tests/1.test.sh", "runner-timeout", expect=3, env={"TDD_TIMEOUT": "1"})
    goes_on(toy)


def test_a_test_that_forks_and_ends(toy):
    toy.write({"tests/1.test.sh": FORKS + fixture_for(1)})
    toy.tdd("red")
    wait_until_none_in(toy.base)


@pytest.mark.parametrize(
    ("test", "text"),
    [
        ("tests/1.test.sh", "yes | head -c 1000000000\n"),
        ("tests/test_a.py::test_a", "def test_a():\n    for _ in range(10_000):\n        print('x' * 100_000)\n"),
    ],
    ids=["bash", "pytest"],
)
def test_a_test_that_prints_a_gigabyte(toy, test, text):
    file = test.partition("::")[0]
    toy.write({file: text})
    refused = toy.refused("red", "output-too-large", expect=3)
    assert f"passed 100 MB, in {test} " in refused.err and len(refused.err) < 10_000
    assert sum(path.stat().st_size for path in toy.root.glob(".tdd/local/logs/*")) <= KEPT_LOG_BYTES
    (toy.root / file).unlink()
    goes_on(toy)


def test_logs_keep_their_ends_and_only_the_newest_stay(toy):
    toy.write({f".tdd/local/logs/{number}.log": "old" for number in range(30)})
    toy.write({"tests/1.test.sh": "echo first; seq 1000000; echo last\n" + fixture_for(1)})
    (run,) = toy.json("red")["runs"]
    log = toy.read(run["log"])
    assert len(log) == KEPT_LOG_BYTES and "first\n" in log and log.endswith("last\n") and "left out the middle" in log
    assert len(list(toy.root.glob(".tdd/local/logs/*"))) == 20


def test_terminal_escapes_are_shown_and_not_obeyed(toy):
    name = "\x1b]0;title\x07"
    toy.write({f"tests/{name}.test.sh": "printf '\\033c\\302\\233wiped\\r'\n" + fixture_for(1)})
    said = [toy.tdd("red").text, toy.tdd("status").text, toy.refused("green", "named-fails").text, toy.tdd("log").text]
    for text in said:
        assert r"\x1b]0;title\x07" in text and text.replace("\n", "").isprintable()
    assert r"\x1bc\x9bwiped" in said[2]
