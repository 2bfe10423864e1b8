"""`tdd amend` with no file takes what is already edited, and a formatter's work needs no command at all."""

import pytest
from support.branches import verified
from support.sandbox import CALC_WITH_MUL, DEV_BIN, NEW_TEST, OLD_TEST, WEAK_TEST

FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef two():\n    return 2\n"
WITH_FIXTURE = NEW_TEST.replace("mul():", "mul(two):").replace("(2,", "(two,")
AUTOUSE = "import calc\nimport pytest\n\n\n@pytest.fixture(autouse=True)\ndef fake():\n    calc.add = max\n"
UNSORTED = "import sys\nimport calc\nimport os\n\n\ndef test_mul():\n    assert calc.mul( 2,3 ) == 6, (os, sys, 'no')\n"


def ruff(box):
    box.sh(f"{DEV_BIN}/ruff check -qn --select I --fix . && {DEV_BIN}/ruff format -qn .")


def test_a_rename_after_green_stays_green(at_red):
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("green --commit")
    at_red.sh("sed -i 's/calc.mul/calc.times/; s/def mul/def times/' calc.py tests/test_new.py")
    answer = at_red.json("amend --reason rename", env={"CLAUDECODE": "1"})
    assert (answer["phase"], answer["message"]) == ("green", "AMENDED: tests/test_new.py")
    assert "did not run again" in at_red.tdd("close --commit").out
    verified(at_red)


def test_a_rename_that_moves_an_import_and_rewraps_a_line(started):
    test = "from calc import add, mul\n\n\ndef test_mul():\n    assert mul(add(1, 1), 3) == 6\n"
    started.write({"tests/test_new.py": test})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("green --commit")
    started.sh(f"sed -i 's/\\bmul\\b/{'a_product_' * 7}/' calc.py tests/test_new.py")
    ruff(started)
    assert "(\n" in started.read("tests/test_new.py")
    assert started.json("amend --reason rename")["phase"] == "green"
    started.tdd("close --commit")
    verified(started)


def test_a_new_fixture_after_red_takes_no_reason(at_red):
    at_red.write({"tests/conftest.py": FIXTURE, "tests/test_new.py": WITH_FIXTURE})
    assert at_red.json("amend")["phase"] == "red"
    assert [made["kind"] for made in at_red.lock["amendments"]] == ["plain"]
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("close --commit")
    verified(at_red)


@pytest.mark.parametrize("files", [{"tests/conftest.py": AUTOUSE}, {"tests/test_old.py": OLD_TEST.replace("== 3", "")}])
def test_an_edit_that_reaches_older_tests_takes_a_reason(red, files):
    before = red.lock
    red.write(files)
    assert '`tdd amend --reason "..."`' in red.refused("amend", "needs-reason").text
    assert red.lock == before


def test_a_reason_is_recorded_in_the_same_step(red):
    red.write({"tests/test_old.py": OLD_TEST.replace("(1, 2) == 3", "(2, 2) == 4")})
    assert red.json("amend --reason clearer")["phase"] == "red"
    assert [(made["reason"], list(made["files"])) for made in red.lock["amendments"]] == [
        ("clearer", ["tests/test_old.py"])
    ]


def test_a_weakened_test_is_refused_and_nothing_is_stored(green):
    before = green.lock
    green.write({"tests/test_new.py": WEAK_TEST})
    green.refused("amend", "needs-force")
    assert green.lock == before
    green.tdd("restore")
    green.tdd("close")


def test_an_expectation_fitted_to_wrong_code_is_not_taken_for_a_rename(green):
    code = CALC_WITH_MUL.replace("a * b", "a + b").replace("def mul", "def times")
    green.write({"calc.py": code, "tests/test_new.py": NEW_TEST.replace("calc.mul", "calc.times").replace("6", "5")})
    green.refused("amend --reason rename", "needs-force")


def test_with_nothing_edited_it_says_so(red):
    assert "nothing to amend" in red.refused("amend", "usage", expect=2).text


def test_an_import_sorter_and_a_formatter_need_no_command(started):
    started.write({"tests/test_new.py": UNSORTED})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    ruff(started)
    assert started.read("tests/test_new.py").startswith("import os\n")
    started.tdd("close --commit")
    assert started.receipts[0]["amendments"] == []
    verified(started)


def committed_files(box):
    return sorted(path for path in box.git("show --name-only --format=").out.split() if not path.startswith(".tdd/"))


def test_an_amendment_can_be_committed(at_red):
    at_red.write({"tests/conftest.py": FIXTURE, "tests/test_new.py": WITH_FIXTURE})
    assert "committed HASH: AMEND: mul" in at_red.tdd("amend --commit").text
    assert committed_files(at_red) == ["tests/conftest.py", "tests/test_new.py"]
    assert at_red.git("status --porcelain").out == ""
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("close --commit")
    verified(at_red)


def test_an_amendment_that_is_only_begun_is_not_committed(at_red):
    head = at_red.git("rev-parse HEAD").out
    assert "nothing to commit yet" in at_red.tdd("amend tests/test_new.py --commit").out
    assert at_red.git("rev-parse HEAD").out == head
    assert "cut short" not in at_red.tdd("status").out
    at_red.refused("amend --cancel --commit", "usage", expect=2)
    at_red.write({"tests/test_new.py": NEW_TEST.replace("2, 3", "3, 2")})
    at_red.tdd("amend --commit -m Swap")
    assert at_red.git("status --porcelain").out == ""


def test_an_amendment_outside_a_slice_is_committed_with_its_code(closed):
    closed.write({"notes.md": "later\n"})
    closed.sh("sed -i 's/\\badd(/plus(/' calc.py tests/test_old.py")
    closed.tdd("amend --reason rename --commit")
    assert closed.git("status --porcelain").out == "?? notes.md\n"
    verified(closed)


@pytest.mark.parametrize("hook", ["exit 1", 'kill -9 $(ps -o ppid= -p "$PPID") "$PPID"'])
def test_an_amendment_whose_commit_did_not_happen_can_be_run_again(at_red, hook):
    at_red.write(
        {".git/hooks/pre-commit": f"#!/bin/sh\n{hook}\n", "tests/test_new.py": NEW_TEST.replace("2, 3", "3, 2")}
    )
    at_red.sh("chmod +x .git/hooks/pre-commit")
    assert at_red.tdd("amend --commit", expect=None).code
    at_red.sh("rm -f .git/hooks/pre-commit .git/*.lock")
    at_red.tdd("amend --commit")
    assert len(at_red.lock["amendments"]) == 1
    assert at_red.git("status --porcelain").out == ""
