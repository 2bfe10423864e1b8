"""What tdd stores and starts beside the tests, in bytes and counts."""

import json
import shutil

import pytest
from support.branches import BOTH, fresh_clone, verified
from support.sandbox import CALC_WITH_MUL, NEW_TEST

from enforce.store.records import record_fields


def make_slices(box, numbers):
    for number in numbers:
        box.write({f"tests/test_{number}.py": f"import calc\n\n\ndef test_it():\n    assert calc.N{number}\n"})
        box.tdd(f"red tests/test_{number}.py --commit")
        box.append("calc.py", f"N{number} = 1\n")
        box.tdd("close --commit")


def object_files(box):
    return {file for file in (box.root / ".tdd/local/objects").rglob("*") if file.is_file()}


def test_old_snapshots_go_and_all_that_a_parked_slice_needs_stays(started):
    box = started
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red")
    box.write({"tests/test_new.py": "mine\n"})
    box.tdd("restore")
    # Outside git, so that only tdd's own objects hold the locked test.
    lock, content = box.lock_file, box.lock_file.read_bytes()
    box.sh(f"rm tests/test_new.py {lock}")
    make_slices(box, range(1))
    first = object_files(box) - {box.root / ".tdd/local/objects/swept"}
    # A record's times are whole seconds, so the slice that sweeps these depends on the machine's speed.
    for number in range(1, 25):
        if first & object_files(box):
            make_slices(box, [number])
    assert first and not first & object_files(box)
    box.git("gc -q --prune=now")
    lock.write_bytes(content)
    box.tdd("restore")
    assert box.read("tests/test_new.py") == NEW_TEST
    assert [file.read_text() for file in box.root.glob(".tdd/local/saved/*/tests/test_new.py")] == ["mine\n"]


def test_slices_that_are_not_yet_committed_keep_their_snapshots(started):
    for number in range(6):
        started.write({f"tests/test_{number}.py": f"import calc\n\n\ndef test_it():\n    assert calc.N{number}\n"})
        started.tdd(f"red tests/test_{number}.py")
        started.append("calc.py", f"N{number} = 1\n")
        started.tdd("close")
    slices = json.loads(started.read(".tdd/local/state.json"))["slices"].values()
    trees = [mark["tree"] for owned in slices for mark in owned["marks"].values()]
    ours = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(started.root / ".tdd/local/objects")}
    assert len(slices) == 6
    started.git(f"rev-list --objects {' '.join(trees)}", env=ours)


@pytest.fixture
def crowded(started):
    """At RED, with 1,000 files that were never committed, and a scope that leaves them out."""
    started.write({f"src/part{n // 50}/module{n}.py": f"NUMBER = {n}\n" for n in range(1000)})
    started.tdd("open multiply --scope calc.py")
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red")
    return started


def test_a_lock_takes_under_20_bytes_for_each_of_many_uncommitted_files(crowded):
    assert crowded.lock_file.stat().st_size < 20_000
    assert "packed" in crowded.lock and len(record_fields(crowded.lock_file.read_bytes())["uncommitted"]) == 1000


def test_a_packed_lock_tells_which_file_changed_and_a_clone_can_verify_it(crowded):
    crowded.commit()
    crowded.write({"calc.py": CALC_WITH_MUL, "src/part0/module7.py": "NUMBER = 0\n"})
    assert "module7.py" in crowded.refused("green", "outside-scope").text
    crowded.write({"src/part0/module7.py": "NUMBER  =  7\n"})
    crowded.tdd("close")
    crowded.commit()
    assert verified(fresh_clone(crowded), "origin/main")[0] == [BOTH]


def test_a_clone_refuses_a_change_to_a_packed_file_whose_first_version_it_lacks(crowded):
    crowded.commit({"calc.py": CALC_WITH_MUL, "src/part0/module7.py": "NUMBER = 0\n"})
    answer = fresh_clone(crowded).json("verify origin/main", expect=1)
    assert [r["path"] for r in answer["refusals"] if r["code"] == "outside-scope"] == ["src/part0/module7.py"]


def test_a_damaged_packed_lock_is_refused_and_restored(crowded):
    whole = crowded.lock_file.read_text()
    crowded.lock_file.write_text(whole.replace('"packed": "', '"packed": "AAAA'))
    crowded.refused("green", "lock-tampered")
    crowded.tdd("restore")
    assert crowded.lock_file.read_text() == whole


@pytest.mark.parametrize("command, most", [("green", 11), ("green --all", 9)])
def test_how_often_green_starts_git(red, command, most):
    red.write({"calc.py": CALC_WITH_MUL})
    log, wrapper = red.base / "starts", red.bin / "git"
    wrapper.unlink()
    wrapper.write_text(f'#!/bin/sh\necho "$*" >> {log}\nexec {shutil.which("git")} "$@"\n')
    wrapper.chmod(0o755)
    red.tdd(command)
    assert len(log.read_text().splitlines()) <= most, log.read_text()
