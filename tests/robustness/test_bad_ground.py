"""A full disk, a read-only `.git`, no HOME, and files that are cut short or far too large."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from support import toy_project
from support.agent_hooks import Claude
from support.forked import forked_json, forked_tdd
from support.sandbox import CALC_WITH_MUL, NEW_TEST
from support.toy_project import fixture_for, follow_hints

PAGE = 4096


@pytest.fixture
def toy(sandbox, states):
    return states(sandbox, toy_project.start)


@pytest.fixture
def on_a_small_disk(sandbox, states):
    mount = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", sandbox.root]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs, which takes root and `mount`")
    try:
        yield states(sandbox, toy_project.start)
    finally:
        subprocess.run(["umount", "--lazy", sandbox.root], check=True)


def fill(box, free_pages):
    with (box.root / ".git/filler").open("wb", buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(PAGE))
        filler.truncate(max(0, filler.tell() - free_pages * PAGE))


def test_a_full_disk_stops_a_step_and_changes_nothing(on_a_small_disk):
    box = on_a_small_disk
    steps = [("red", {"tests/1.test.sh": fixture_for(1)}, "none"), ("green", {"src/1": "ok\n"}, "red")]
    for step, files, phase in [*steps, ("close", {}, "green")]:
        box.write(files)
        # Each try has one page more, so that each write of the step is the one to fail in turn.
        for free_pages in range(50):
            fill(box, free_pages)
            ran = forked_tdd(box, [step])
            (box.root / ".git/filler").unlink()
            if ran.code == 0:
                break
            assert ran.code == 3 and re.search("No space left on device|Out of diskspace", ran.err), ran.text
            status = forked_json(box, ["status"])
            assert (status["ok"], status["phase"], status["violations"]) == (True, phase, [])
        assert free_pages > 0 and ran.code == 0
    follow_hints(box)
    assert box.read("tests/1.test.sh") == fixture_for(1) and len(box.receipts) == 1


def test_a_full_disk_opens_no_gate_and_loses_no_edit(on_a_small_disk):
    box = on_a_small_disk
    box.write({"tests/1.test.sh": fixture_for(1)})
    box.tdd("red --commit")
    box.write({"tests/1.test.sh": "true # mine\n"})
    box.git("add -A")
    for free_pages in range(50):
        fill(box, free_pages)
        assert forked_tdd(box, ["hook", "pre-commit"]).code != 0
        assert free_pages or Claude(box).write("tests/1.test.sh").refusal
        restored = forked_tdd(box, ["restore"])
        (box.root / ".git/filler").unlink()
        copies = [box.root / "tests/1.test.sh", *box.root.glob(".tdd/local/saved/*/tests/1.test.sh")]
        assert "true # mine\n" in [copy.read_text() for copy in copies if copy.exists()]
        if restored.code == 0:
            break
    assert box.read("tests/1.test.sh") == fixture_for(1)


def test_a_whole_slice_with_a_read_only_dot_git(toy):
    read_only = "mount --bind .git .git && mount -o remount,bind,ro .git && ! touch .git/x 2>/dev/null"
    if not shutil.which("unshare") or toy.run(["unshare", "-rm", "sh", "-c", read_only], expect=None).code:
        pytest.skip("cannot make a read-only mount, which takes `unshare` and user namespaces")

    def tdd(line, expect=0):
        return toy.run(["unshare", "-rm", "sh", "-c", f"{read_only} && tdd {line}"], expect=expect)

    toy.write({"tests/1.test.sh": fixture_for(1)})
    refused = tdd("red --commit", expect=None)
    assert refused.codes == ["commit-failed"] and "Read-only file system" in refused.err and toy.phase == "none"
    tdd("red")
    toy.write({"src/1": "ok\n", "tests/1.test.sh": "true\n"})
    tdd("restore")
    tdd("amend tests/1.test.sh --reason why")
    toy.append("tests/1.test.sh", "# more\n")
    tdd("amend")
    tdd("close")
    follow_hints(toy)


@pytest.mark.parametrize("home", [None, "/dev/null"])
def test_a_whole_slice_with_no_home(project, home):
    env = {"HOME": home, "XDG_CACHE_HOME": None}
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red", env=env)
    assert Claude(project, env=env).shell("rm tests/test_new.py ~/x").refusal
    project.write({"calc.py": CALC_WITH_MUL})
    project.tdd("close", env=env)
    assert project.receipts[0]["outcome"]["by"] == "unknown"


def test_any_file_of_tdds_may_be_cut_short(toy):
    toy.write({"tests/1.test.sh": fixture_for(1)})
    toy.tdd("red --commit")
    toy.write({"src/1": "ok\n"})
    Claude(toy, "implementer").start()
    local = [path for path in toy.root.glob(".tdd/local/**/*") if path.is_file() and "logs" not in path.parts]
    for number, path in enumerate([toy.lock_file, *sorted(local)]):
        box = toy.at(f"cut{number}")
        shutil.copytree(toy.root, box.root)
        cut = box.root / path.relative_to(toy.root)
        cut.chmod(0o644)
        os.truncate(cut, path.stat().st_size // 2)
        if number == 0:
            assert forked_tdd(box, ["green"]).codes == ["lock-tampered"]
            assert forked_tdd(box, ["restore"]).code == 0
        closed = forked_tdd(box, ["close"])
        if "objects" in path.parts and "Delete .tdd/local/objects/" in closed.err:
            shutil.rmtree(box.root / ".tdd/local/objects")
            closed = forked_tdd(box, ["close"])
        assert closed.code == 0, f"{path}: {closed.text}"
        assert forked_tdd(box, ["log"]).out.startswith("1 past slice")


def grow(path):
    """To a size that no reader could take in, with no disk behind it."""
    os.truncate(path, 100_000_000_000)


def test_a_huge_config_is_refused_unread(toy):
    grow(toy.root / ".tdd/config.json")
    assert "it is larger than 5 MB" in toy.refused("status", "invalid-config", expect=2).err


def test_a_huge_lock_is_refused_unread(toy):
    toy.tdd("open Title")
    grow(toy.lock_file)
    assert "it is larger than 50 MB" in toy.refused("status", "lock-tampered").err


def test_a_huge_report_is_refused_unread(toy):
    command = ["truncate", "-s", "100G", "{report}"]
    toy.configure(suites=[{"runner": "junit", "files": ["*.check"], "command": command}])
    toy.write({"tests/a.check": "x"})
    toy.refused("red tests/a.check", "output-too-large", expect=3)


def test_a_huge_payload_is_turned_away_unread(toy):
    (toy.base / "payload").write_text(json.dumps({"hook_event_name": "PreToolUse"}))
    grow(toy.base / "payload")
    assert "it is larger than 50 MB" in toy.sh("tdd hook claude-code < ../payload").err
