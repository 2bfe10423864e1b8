"""What `--commit` leaves out, and what it says of that."""

import pytest
from support import toy_project
from support.toy_project import fixture_for

TEST = "tests/1.test.sh"


@pytest.fixture
def toy(sandbox, states):
    box = states(sandbox, toy_project.start)
    box.git("switch -q -c work")
    box.write({TEST: fixture_for(1)})
    return box


@pytest.mark.parametrize("step", ["green", "close"])
@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_locked_file_that_is_ignored_after_red_stays_out(toy, step, rules):
    toy.write({"tests/token.env": "dummy-secret\n"})
    toy.tdd("red")
    assert "tests/token.env" in toy.lock["hashes"]
    toy.write({rules: "*.env\n", "src/1": "ok\n"})
    assert "not committed, since git ignores it: tests/token.env" in toy.json(f"{step} --commit")["notes"]
    assert "dummy-secret" not in toy.git("log -p").out
    assert toy.git("ls-files tests").out.split() == ["tests/0.test.sh", TEST]


def test_a_named_test_that_is_ignored_stops_the_commit(toy):
    toy.tdd("red")
    toy.write({".git/info/exclude": f"{TEST}\n", "src/1": "ok\n"})
    assert TEST in toy.refused("close --commit", "commit-failed").err
    assert toy.phase == "red" and TEST not in toy.git("ls-files").out


def test_records_and_tracked_files_are_committed_though_a_pattern_matches_them(toy):
    toy.write({".git/info/exclude": "*.json\nsrc/0\n"})
    toy.tdd("red --commit")
    toy.write({"src/0": "ok\nmore\n", "src/1": "ok\n"})
    toy.tdd("close --commit")
    assert toy.git("status --porcelain").out == ""
    assert "VERIFIED: 1 slice" in toy.tdd("verify main..HEAD").out


@pytest.mark.parametrize("step", ["green", "close"])
def test_source_from_before_the_slice_is_named_and_left_alone(toy, step):
    toy.write({"src/0": "ok\nmore\n", "src/units": "new\n", "src/edited": "a\n", "src/taken": "a\n"})
    toy.tdd("red --commit")
    toy.sh("git add src/taken && git commit -qm taken")
    toy.write({"src/1": "ok\n", "src/edited": "b\n"})
    assert toy.json(f"{step} --commit")["notes"][-1] == (
        "not committed, since it changed before the slice opened: src/0, src/units. Commit it if the slice needs it"
    )
    assert toy.git("status --porcelain").out == " M src/0\n?? src/units\n"


def test_the_work_of_an_earlier_slice_comes_along_with_no_such_note(toy):
    toy.tdd("red")
    toy.write({"src/1": "ok\n"})
    toy.tdd("close")
    toy.write({"tests/2.test.sh": fixture_for(2)})
    toy.tdd("red")
    toy.write({"src/2": "ok\n"})
    assert "not committed" not in toy.tdd("close --commit").out
    assert toy.git("status --porcelain").out == ""
