"""A plain `git stash` leaves a slice's new files behind, and parks it all the same."""

import pytest
from support.branches import verified
from support.sandbox import CALC_WITH_MUL, NEW_TEST, OLD_TEST

IN_OLD_FILE = {"tests/test_old.py": OLD_TEST + NEW_TEST.removeprefix("import calc\n")}
IN_NEW_FILE = {"tests/test_new.py": NEW_TEST}
FIX_TEST = "import fix\n\n\ndef test_fix():\n    assert fix.DONE\n"


STARTS = {
    "older file": (IN_OLD_FILE, []),
    "new file": (IN_NEW_FILE, []),
    "after an uncommitted slice": (IN_NEW_FILE, ["red", "green"]),
    "after a committed RED": (IN_NEW_FILE, ["red --commit", "green"]),
    "after a committed GREEN": (IN_OLD_FILE, ["red --commit", "green --commit"]),
    "after an uncommitted close": (IN_OLD_FILE, ["red", "close"]),
}


@pytest.fixture(params=STARTS)
def stashed(project, request):
    tests, steps_before = STARTS[request.param]
    project.git("switch -qc work")
    if steps_before:
        project.write({"tests/test_one.py": "import calc\n\n\ndef test_one():\n    assert calc.ONE == 1\n"})
        project.tdd(steps_before[0])
        project.append("calc.py", "\n\nONE = 1\n")
        project.tdd(steps_before[1])
    project.write(tests)
    project.tdd("red")
    project.append("calc.py", "\n\ndef mul(a, b):\n    return 0\n")
    project.git("stash")
    return project


def finish(box):
    box.git("stash pop")
    assert box.phase == "red"
    box.write({"calc.py": box.read("calc.py").replace("return 0", "return a * b")})
    box.tdd("close --commit")
    verified(box)


def test_it_is_parked(stashed):
    answer = stashed.json("status")
    assert (answer["phase"], len(answer["parked"]), answer["violations"]) == ("none", 1, [])
    finish(stashed)


@pytest.mark.parametrize("branch", ["work", "main"])
def test_a_fix_with_a_slice_of_its_own(stashed, branch):
    stashed.git(f"switch -q {branch}")
    stashed.write({"tests/test_fix.py": FIX_TEST})
    assert [test["id"] for test in stashed.json("red --commit")["tests"]] == ["tests/test_fix.py"]
    stashed.write({"fix.py": "DONE = True\n"})
    stashed.tdd("close --commit")
    # On `work`, the parked slice's committed RED fails at the base.
    stashed.tdd("verify HEAD~2 --allow-failing")
    stashed.git("switch -q work")
    finish(stashed)


def test_a_fix_with_no_slice(stashed):
    stashed.write({"fix.py": "DONE = True\n", "tests/test_fix.py": FIX_TEST})
    stashed.git("add -A")
    hint = stashed.refused("git commit -qm fix", "slice-parked").err
    stashed.sh(hint.split("`")[1] + " && git commit -qm fix")
    finish(stashed)


def test_a_stash_of_the_code_does_not_unlock_a_committed_red(red):
    red.write({"calc.py": CALC_WITH_MUL})
    red.git("stash")
    assert red.phase == "red"


def test_an_older_stash_parks_nothing(project):
    project.write({"README.md": "later\n"})
    project.git("stash")
    project.write(IN_NEW_FILE)
    project.tdd("red")
    assert project.phase == "red"


def test_a_test_that_is_weakened_while_parked_is_still_caught(stashed):
    stashed.git("stash pop")
    stashed.sh("sed -i 's/== 6/>= 0/' tests/*.py")
    stashed.refused("green", "frozen-changed")
