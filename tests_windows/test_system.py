"""`enforce.system` against the answers that Windows gives."""

import json
import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

from enforce.system import files, programs
from enforce.system.links import link
from enforce.system.process import execute
from enforce.system.temporary import temporary_directory

ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"
SLEEP = "import os, pathlib, time; (new := pathlib.Path('new')).write_text(str(os.getpid())); "
SLEEP += "new.rename('pid'); time.sleep(300)"
WORDS = ["two words", "", "a&b|c>d", "^(x)$", 'say "hi"', "it's", "*.py", "a\\\\b", "end \\", "größe"]


def soon(is_so):
    deadline = time.monotonic() + 30
    while not is_so() and time.monotonic() < deadline:
        time.sleep(0.1)
    return is_so()


def test_a_directory_and_an_impossible_name_hold_no_bytes(tmp_path):
    assert [files.read_bytes(str(tmp_path / name)) for name in (".", "a?b")] == [None, None]


def test_a_write_waits_for_a_reader_and_replaces_a_read_only_file(tmp_path):
    (file := tmp_path / "lock").write_text("old")
    file.chmod(0o444)
    threading.Timer(0.5, file.open().close).start()
    files.write_bytes(str(file), b"new")
    assert (os.listdir(tmp_path), file.read_text()) == (["lock"], "new")


def test_an_abandoned_directory_goes_and_one_in_use_stays(tmp_path):
    (old := tmp_path / "tddlock-0123456789abcdef/objects").mkdir(parents=True)
    (old / "blob").touch(0o444)
    (tmp_path / "tddlock-0123456789abcdef.lock").touch()
    with temporary_directory(str(tmp_path)) as first, temporary_directory(str(tmp_path)):
        assert os.path.isdir(first) and not old.exists()
    assert os.listdir(tmp_path) == []


def test_a_directory_can_be_linked_and_removing_the_link_spares_it(tmp_path):
    files.write_bytes(str(tmp_path / "packages/a"), b"a")
    (tmp_path / "scratch").mkdir()
    link(tmp_path / "packages", tmp_path / "scratch/packages")
    assert (tmp_path / "scratch/packages/a").read_bytes() == b"a"
    files.remove_tree(tmp_path / "scratch")
    assert (os.listdir(tmp_path), os.listdir(tmp_path / "packages")) == (["packages"], ["a"])


@pytest.mark.parametrize("word", WORDS)
def test_a_batch_file_on_the_childs_path_gets_each_word_whole(tmp_path, word):
    files.write_bytes(str(tmp_path / "my tools/npx"), b"#!/bin/sh\n")
    (tmp_path / "my tools/npx.cmd").write_text(f'@"{sys.executable}" -c "{ECHO}" %*\n')
    done = programs.run(["npx", word, "last"], tmp_path, {**os.environ, "PATH": str(tmp_path / "my tools")}, 60)
    assert json.loads(done.stdout) == [word, "last"]


def test_gits_shell_is_found_and_gets_each_word_whole(tmp_path):
    script = programs.shell_command('printf "%s\\n" "$@"')
    done = programs.run([*script, "sh", *WORDS], tmp_path, {**os.environ, "LC_ALL": "C.UTF-8"}, 60)
    assert done.stdout.decode().splitlines()[-len(WORDS) :] == WORDS


def test_a_run_that_times_out_leaves_no_process(tmp_path):
    command = [sys.executable, "-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {SLEEP!r}])"]
    ended = execute(command, tmp_path, os.environ, tmp_path / "log", 60, is_cancelled=(tmp_path / "pid").exists)
    assert ended.code is None
    assert soon(lambda: int((tmp_path / "pid").read_text()) not in psutil.pids())


def test_a_run_ends_when_tdd_is_killed(tmp_path):
    command = [sys.executable, "-c", SLEEP]
    script = "import os, pathlib; from enforce.system.process import execute; print(os.getpid(), flush=True); "
    script += f"execute({command!r}, pathlib.Path(), os.environ, pathlib.Path('log'), 300)"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as tdd:
        pid = int(tdd.stdout.readline())
        assert soon((tmp_path / "pid").exists)
        psutil.Process(pid).kill()
    assert soon(lambda: int((tmp_path / "pid").read_text()) not in psutil.pids())
