"""What an amendment to a slice's own test takes depends on what its locked and edited versions do."""

import pytest
from support.sandbox import CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

TIDY = NEW_TEST.replace("assert calc.mul(2, 3)", "product = calc.mul(2, 3)\n    assert product")
SEVEN = NEW_TEST.replace("6", "7")
FIVE = NEW_TEST.replace("6", "5")
WRONG = CALC_WITH_MUL.replace("a * b", "a + b")
AGENT = {"CLAUDECODE": "1"}


def edit(box, test, code=CALC_WITH_MUL):
    box.write({"calc.py": code})
    box.tdd("amend tests/test_new.py")
    box.write({"tests/test_new.py": test})


def push(box):
    box.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -q --no-verify origin main")


def test_a_tidy_up_after_green_and_a_push_takes_nothing_and_stays_green(green):
    push(green)
    edit(green, TIDY)
    assert green.json("amend", env=AGENT)["phase"] == "green"
    assert green.lock["amendments"][0]["kind"] == "plain"
    green.tdd("close --commit")


def test_strict_takes_it_for_an_amendment_with_a_reason(project):
    project.commit({".tdd/config.json": '{"policy": "strict"}'})
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    edit(project, TIDY)
    project.refused("amend", "needs-reason")
    project.refused("amend --reason tidy", "override", env=AGENT)
    project.tdd("amend --reason tidy")


@pytest.mark.parametrize("code", [CALC_WITH_MUL, WRONG], ids=["the locked one passes", "the locked one fails"])
def test_an_edit_that_fails_goes_back_to_red(green, code):
    push(green)
    edit(green, SEVEN, code)
    assert green.json("amend", env={"TDD_ROLE": "test-author"})["phase"] == "red"


@pytest.mark.parametrize(("test", "code"), [(WEAK_TEST, CALC_WITH_MUL), (FIVE, WRONG)], ids=["proves nothing", "eased"])
@pytest.mark.parametrize("phase", ["red", "green"])
def test_an_edit_that_asks_less_takes_a_reason_and_after_green_force(request, phase, test, code):
    box = request.getfixturevalue(phase)
    edit(box, test, code)
    box.refused("amend", "needs-reason" if phase == "red" else "needs-force")
    if phase == "green":
        box.refused("amend --reason meant", "needs-force")
        box.refused("amend --force --reason meant", "override", env=AGENT)
    box.tdd(f"amend --reason meant {'--force' * (phase == 'green')}")
    box.tdd("close --commit")
    kinds = [notice["kind"] for notice in box.json("verify HEAD~2")["notices"]]
    assert kinds == ["amendment" if phase == "red" else "override", *["red-unsure"] * (test == WEAK_TEST)]


def test_a_test_that_proves_nothing_is_no_red_while_the_locked_one_fails(red):
    edit(red, WEAK_TEST, WRONG)
    assert "even without this slice's code" in red.refused("amend --reason typo", "red-passes").err


def test_a_rename_that_the_source_made_too_takes_no_force(green):
    edit(green, NEW_TEST.replace("mul", "times"), CALC_WITH_MUL.replace("mul", "times"))
    green.refused("amend", "needs-reason")
    green.tdd("amend --reason 'a better name'", env=AGENT)
    green.tdd("close --commit")


def test_calling_another_function_is_no_rename(green):
    edit(green, NEW_TEST.replace("calc.mul", "calc.six"), WRONG + "\n\ndef six(a, b):\n    return 6\n")
    green.refused("amend --reason 'a better name'", "needs-force")


def test_an_edit_after_the_close_goes_on_record_and_past_the_hooks(green):
    green.tdd("close")
    green.write({"tests/test_new.py": TIDY})
    green.git("add -A")
    assert "`tdd amend tests/test_new.py`" in green.refused("git commit -m done", "frozen-changed").err
    green.tdd("amend tests/test_new.py", env=AGENT)
    green.commit()
    green.sh("git init -q --bare ../remote && git push -q ../remote main")
    assert [notice["kind"] for notice in green.json("verify HEAD~2")["notices"]] == ["amendment"]


def test_after_the_close_an_older_test_of_the_same_file_may_have_changed_with_the_code(project):
    both = "from calc import mul\n" + OLD_TEST + NEW_TEST
    project.write({"tests/test_old.py": both})
    project.tdd("red --commit")
    project.write({"calc.py": CALC_WITH_MUL})
    project.tdd("close")
    tidied = both.replace(NEW_TEST, TIDY).replace("== 3", "== 4")
    project.write({"tests/test_old.py": tidied, "calc.py": CALC_WITH_MUL.replace("a + b", "a + b + 1")})
    project.tdd("amend tests/test_old.py")


def test_outside_a_slice_there_is_only_a_reason_to_record(project):
    project.refused("amend tests/test_old.py", "no-slice")
    project.refused("amend calc.py --reason why", "not-frozen", expect=2)
    project.refused("amend tests/test_odl.py --reason why", "no-such-path", expect=2)
    project.refused("amend tests/test_old.py --reason why", "role-command", env={"TDD_ROLE": "implementer"})
    project.write({"tests/test_old.py": OLD_TEST.replace("== 3", "> 0")})
    project.tdd("amend tests/test_old.py --reason why").reads("""
        AMENDED: the change to tests/test_old.py is on record
          receipt: .tdd/history/DATE-amend-tests-test-old-py-ID.json
        next: Commit it, together with the edit or after it: `git add -A && git commit`.
    """)
    project.commit()
    assert (project.phase, project.receipts[0]["amendments"][0]["reason"]) == ("none", "why")


@pytest.mark.parametrize("when", ["before RED", "after RED"])
def test_no_text_of_an_ignored_file_is_recorded(project, when):
    project.write({"conftest.py": "TOKEN = 'dummy-secret'\n", "tests/test_new.py": NEW_TEST})
    ignore = {".git/info/exclude": "conftest.py\n"}
    project.write(ignore if when == "before RED" else {})
    project.tdd("red")
    project.write(ignore)
    project.tdd("amend conftest.py --reason more")
    project.append("conftest.py", "OTHER = 'dummy-secret-too'\n")
    project.tdd("amend")
    project.write({"calc.py": CALC_WITH_MUL})
    project.tdd("close --commit")
    history = project.git("log -p").out
    assert "is ignored by git" in history
    assert "dummy-secret" not in history and "TOKEN" not in history and "OTHER" not in history


def test_a_keep_file_is_no_receipt(plain):
    plain.commit({".tdd/config.json": '{"require_slice": true}'})
    plain.tdd("init")
    plain.write({"units.py": "x = 1\n", "tests/test_new.py": NEW_TEST})
    plain.refused("red", "slice-required")
