"""The suite's own two rules: a skip fails CI, and a unit test starts no process."""

import sys

import pytest
from support.sandbox import CHECKOUT

SKIPS = {
    "mark": "@pytest.mark.skipif(True, reason='no tmux')\ndef test_it(): pass",
    "body": "def test_it(): pytest.skip('no tmux')",
    "fixture": "@pytest.fixture\ndef tool(): pytest.skip('no tmux')\ndef test_it(tool): pass",
    "module": "pytest.skip('no tmux', allow_module_level=True)",
}
STARTS = {
    "subprocess": "def test_it(): subprocess.run(['touch', 'started'])",
    "system": "def test_it(): os.system('touch started')",
    "posix_spawn": "def test_it(): os.posix_spawnp('touch', ['touch', 'started'], os.environ)",
    "fork": "def test_it(): os.fork() or os._exit(0)",
    "multiprocessing": "def test_it(): multiprocessing.get_context('spawn').Process(target=print).start()",
    "caught": "def test_it():\n    try: os.system('touch started')\n    except Exception: pass",
    "import": "os.system('touch started')",
    "set_up": "@pytest.fixture(scope='session')\ndef tool(): os.system('touch started')\ndef test_it(tool): pass",
    "tear_down": "@pytest.fixture\ndef tool():\n    yield\n    os.system('touch started')\ndef test_it(tool): pass",
}


def run_pytest(box, directory, sources, *options, expect):
    """Runs the sources as test files, under this repository's own pytest settings."""
    for path in ("pyproject.toml", "tests/support/skips.py", "tests/unit/conftest.py"):
        box.write({path: (CHECKOUT / path).read_bytes()})
    for name, source in sources.items():
        box.write({f"{directory}/test_{name}.py": f"import multiprocessing, os, subprocess, pytest\n{source}\n"})
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors", *options]
    return box.run(command, env={"COLUMNS": "200"}, expect=expect).out.splitlines()


def failures_that_say(text, lines):
    return [line for line in lines if line.startswith(("FAILED", "ERROR")) and text in line]


def test_a_skip_is_listed_with_its_reason(sandbox):
    lines = run_pytest(sandbox, "tests", SKIPS, expect=0)
    assert "THESE TESTS DID NOT RUN" in lines[-6]
    assert sorted(lines[-5:-1]) == [
        "tests/test_body.py::test_it: no tmux",
        "tests/test_fixture.py::test_it: no tmux",
        "tests/test_mark.py::test_it: no tmux",
        "tests/test_module.py: no tmux",
    ]


@pytest.mark.parametrize("workers", ["0", "1"])
def test_in_ci_every_skip_fails_with_its_reason(sandbox, workers):
    lines = run_pytest(sandbox, "tests", SKIPS, "--fail-on-skip", "-n", workers, expect=1)
    assert len(failures_that_say("No test may skip here: no tmux", lines)) == len(SKIPS), lines


def test_a_unit_test_cannot_start_a_process_and_a_later_test_can(sandbox):
    sandbox.write({"tests/zone/test_other.py": "import os\ndef test_it(): os.system('touch allowed')\n"})
    lines = run_pytest(sandbox, "tests/unit", STARTS, expect=1)
    assert len(failures_that_say("A unit test may not start a process", lines)) == len(STARTS), lines
    assert sandbox.exists("allowed") and not sandbox.exists("started")
