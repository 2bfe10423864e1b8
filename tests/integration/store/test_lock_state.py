"""A lock that is edited, deleted, stashed, cloned or left behind."""

import json
import subprocess

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, WEAK_TEST

from enforce.rules.lock import checksum_of


def edit_lock(box, **fields):
    box.lock_file.write_text(json.dumps(json.loads(box.lock_file.read_text()) | fields))


@pytest.mark.parametrize(
    "damage, code",
    [
        (lambda box: edit_lock(box, phase="open"), "lock-tampered"),
        (lambda box: box.lock_file.write_text(box.lock_file.read_text()[:90]), "lock-tampered"),
        (lambda box: box.lock_file.unlink(), "lock-missing"),
    ],
    ids=["edited", "truncated", "deleted"],
)
def test_a_damaged_lock_is_refused_everywhere_until_restored(red, damage, code):
    original = red.lock
    damage(red)
    red.write({"calc.py": CALC_WITH_MUL})
    for line in ("status", "green", "open Other", "git commit -am work"):
        red.refused(line, code)
    red.git("add -A")
    red.tdd("restore")
    assert red.lock == original
    red.git("commit -qm work")


def test_an_uncommitted_lock_cannot_be_deleted_to_weaken_the_test(red_uncommitted):
    red_uncommitted.lock_file.unlink()
    red_uncommitted.write({"tests/test_new.py": WEAK_TEST})
    red_uncommitted.git("add -A")
    red_uncommitted.refused("git commit -m weak", "lock-missing")
    red_uncommitted.tdd("restore")
    assert red_uncommitted.read("tests/test_new.py") == NEW_TEST


def test_a_receipt_written_by_hand_ends_nothing(red):
    receipt = red.lock | {"outcome": {"result": "green", "at": red.lock["opened"], "by": "me", "role": "person"}}
    red.write({f".tdd/history/{receipt['id']}.json": json.dumps(receipt)})
    red.lock_file.unlink()
    red.git("add -A")
    red.refused("git commit -m done", "lock-missing")
    red.tdd("restore")
    assert (red.phase, red.receipts) == ("red", [])


def test_a_json_formatter_is_no_tampering(red):
    red.lock_file.write_text(json.dumps(red.lock, sort_keys=True, indent=8))
    red.commit({".tdd/config.json": json.dumps(json.loads(red.read(".tdd/config.json")), sort_keys=True)})
    assert red.json("status")["violations"] == []


def test_unknown_fields_are_kept_and_a_newer_version_is_no_verdict(red):
    later = red.lock | {"revision": 5, "novelty": {"a": 1}}
    red.lock_file.write_text(json.dumps(later | {"seal": checksum_of(later)}))
    red.write({"calc.py": CALC_WITH_MUL})
    red.tdd("green")
    assert red.lock["novelty"] == {"a": 1}
    edit_lock(red, version=2)
    red.refused("status", "newer-version", expect=3)


def test_a_stash_that_rewinds_the_lock_leaves_the_newest_version_standing(green):
    green.git("stash -q")
    assert green.phase == "green"
    green.refused("close", "named-fails")
    green.git("stash pop -q")
    green.tdd("close")


def test_a_slice_that_is_stashed_whole_is_parked(red_uncommitted):
    box = red_uncommitted
    box.git("stash -q -u")
    assert (box.phase, len(box.json("status")["parked"])) == ("none", 1)
    box.commit({"tests/test_hotfix.py": "def test_hotfix(): pass\n"})
    box.refused("resume", "slice-parked")
    box.git("stash pop -q")
    box.write({"calc.py": CALC_WITH_MUL})
    assert box.json("green")["passed"] == 3


def test_on_another_branch_a_second_slice_can_run(red):
    red.git("switch -q -c other HEAD~")
    red.tdd("open Other")
    red.commit()
    red.git("switch -q main")
    assert red.json("status")["title"] == "mul"


def test_a_fresh_clone_adopts_a_sole_lock_and_takes_the_baseline_again(red):
    red.git("clone -q . ../clone")
    clone = red.at("clone")
    clone.write({"calc.py": CALC_WITH_MUL.replace("+", "-")})
    clone.refused("green", "regression")
    clone.write({"calc.py": CALC_WITH_MUL})
    clone.tdd("close")


def test_losing_local_state_loses_nothing(red_uncommitted):
    red_uncommitted.git("clean -qfdX")
    red_uncommitted.write({"calc.py": CALC_WITH_MUL})
    assert "took the baseline again" in red_uncommitted.tdd("green").out


def test_somebody_elses_lock_is_inert_until_resumed(red):
    red.git("worktree add -q -b side ../side HEAD~")
    side = red.at("side")
    side.tdd("open Own")
    side.tdd("close --commit")
    side.git("merge -q main")
    assert side.json("status")["inert"] == [red.lock["id"]]
    side.commit({"tests/test_free.py": "def test_free(): pass\n"})
    side.git("reset -q --hard HEAD~")
    assert side.json("resume mul")["phase"] == "red"
    side.write({"tests/test_new.py": WEAK_TEST})
    side.refused("git commit -am weak", "frozen-changed")


def test_an_uncommitted_locked_test_survives_gc(project):
    project.write({"tests/test_new.py": NEW_TEST})
    project.git("add -A")
    project.tdd("red")
    project.sh("git reset -q && git gc -q --prune=now")
    project.write({"tests/test_new.py": WEAK_TEST})
    project.tdd("restore")
    assert project.read("tests/test_new.py") == NEW_TEST


def test_a_closed_slice_can_be_reopened_until_its_receipt_is_committed(green):
    green.tdd("close")
    green.write({"tests/test_new.py": WEAK_TEST})
    green.git("add -A")
    green.refused("git commit -m done", "frozen-changed")
    assert green.json("resume")["phase"] == "green"
    green.tdd("restore")
    green.tdd("close")
    green.commit()
    green.refused("resume", "no-slice")


def test_restore_serves_a_closed_slice_until_then_too(green):
    green.tdd("close")
    green.write({"tests/test_new.py": WEAK_TEST})
    green.git("add -A")
    assert green.json("restore")["restored"] == ["tests/test_new.py"]
    green.git("commit -qm done")


def test_abandon_lists_what_is_missing(red_uncommitted):
    with subprocess.Popen(["sleep", "60"], cwd=red_uncommitted.root) as neighbour:
        red_uncommitted.refused("abandon", "not-stale", "tree-in-use", "not-committed", "named-fails")
        neighbour.kill()


@pytest.mark.real_processes
def test_abandon_ends_a_stale_slice_whose_work_is_done(red):
    red.commit({"calc.py": CALC_WITH_MUL})
    red.sh("tdd abandon | cat", env={"CLAUDE_TDD_STALE_HOURS": "0", "CLAUDECODE": "1"})
    assert red.receipts[0]["outcome"]["forced"] is False
    red.commit()


def test_force_ends_even_a_slice_with_no_good_lock(red_uncommitted):
    box = red_uncommitted
    box.git("clean -qfdX")
    box.lock_file.write_text("{")
    box.write({"calc.py": CALC + "x = 1\n"})
    assert "tdd abandon --force" in box.refused("restore", "lock-tampered").err
    box.tdd("abandon --force --reason corrupt").reads("""
        ABANDONED: a slice whose lock could not be read
          the damaged lock is kept under .tdd/local/saved/STAMP/
          your files are as they were
          receipt: .tdd/history/DATE-mul-ID.json
        next: Commit the receipt: `git add .tdd && git commit`.
    """)
    box.commit()
    assert (box.read("calc.py"), box.receipts[0]["outcome"]["reason"]) == (CALC + "x = 1\n", "corrupt")
