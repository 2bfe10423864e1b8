"""The real `tdd`, while Python imitates what Windows and macOS are documented to do."""

import subprocess

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

pytestmark = pytest.mark.real_processes

LIKE_WINDOWS = """
import os, sys

def refuse(event, arguments):
    if event == "open" and isinstance(arguments[0], str) and arguments[1] and os.path.isdir(arguments[0]):
        raise PermissionError(13, "Permission denied", arguments[0])
    if event == "os.symlink":
        raise OSError(22, "A required privilege is not held by the client")

sys.addaudithook(refuse)
"""
WITHOUT_PROC = """
import pathlib
from enforce.system import other_processes

other_processes._PROCESSES = pathlib.Path("/no-proc")
"""


def imitate(sandbox, code):
    """In `tdd` alone, and not in the runners that it starts."""
    indented = code.replace("\n", "\n    ")
    sandbox.write({"../imitation/sitecustomize.py": f"import sys\nif sys.orig_argv[1].endswith('/tdd'):{indented}"})
    sandbox.env["PYTHONPATH"] = str(sandbox.base / "imitation")


def test_a_slice_where_directories_deny_access_and_nothing_can_be_linked(sandbox):
    sandbox.git("init -q")
    reading = OLD_TEST + "    assert open('node_modules/data/three').read() == '3'\n"
    sandbox.commit({"calc.py": CALC, "tests/test_old.py": reading, ".gitignore": "node_modules\n"})
    sandbox.write({"node_modules/data/three": "3", ".git/hooks/words": "mine"})
    sandbox.write({".git/hooks/commit-msg": '#!/bin/sh\ngrep -q mine "$(dirname "$0")/words"\n'})
    (sandbox.root / ".git/hooks/commit-msg").chmod(0o755)
    imitate(sandbox, LIKE_WINDOWS)

    sandbox.tdd("init")
    assert not (sandbox.root / ".git/hooks.before-tdd/words").is_symlink()
    sandbox.commit()
    sandbox.git("switch -qc work")
    sandbox.write({"tests/test_new.py": NEW_TEST})
    sandbox.tdd("red --commit")
    payload = '{"hook_event_name": "PreToolUse", "cwd": ".", "tool_name": "Write", "tool_input": {"file_path": "%s"}}'
    assert sandbox.tdd("hook claude-code", stdin=payload % "calc.py").out == ""
    assert '"deny"' in sandbox.tdd("hook claude-code", stdin=payload % "tests/test_new.py").out
    sandbox.write({"tests/test_new.py": WEAK_TEST, "calc.py": CALC_WITH_MUL})
    sandbox.git("add tests")
    sandbox.tdd("hook pre-commit", expect=1)
    sandbox.git("checkout -q HEAD -- tests")
    sandbox.tdd("green")
    sandbox.tdd("close --commit")
    sandbox.tdd("verify main..HEAD")
    sandbox.tdd("uninstall")
    assert not sandbox.exists(".git/hooks.before-tdd")


def test_without_proc_a_pipeline_is_no_other_worker_but_a_neighbour_is(red):
    red.commit({"calc.py": CALC_WITH_MUL})
    imitate(red, WITHOUT_PROC)
    stale = {"CLAUDE_TDD_STALE_HOURS": "0"}
    with subprocess.Popen(["sleep", "60"], cwd=red.root, start_new_session=True) as neighbour:
        said = red.sh("tdd abandon 2>&1 | cat", env=stale).out
        neighbour.kill()
    assert f"other processes are working here: sleep (pid {neighbour.pid}) [tree-in-use]" in said
    red.sh("tdd abandon | cat", env=stale)
    assert red.receipts[0]["outcome"]["forced"] is False
