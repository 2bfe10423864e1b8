"""An outer test stays locked over several slices, and ends with the first that makes it pass."""

import pytest
from support.branches import fresh_clone, verified
from support.kits import KITS
from support.sandbox import CALC_WITH_MUL, NEW_TEST

OUTER = "import calc\n\n\ndef test_area():\n    assert calc.half(calc.mul(2, 3)) == 3\n"
HALF_TEST = "import calc\n\n\ndef test_half():\n    assert calc.half(8) == 4\n"
ALL_CODE = CALC_WITH_MUL + "\n\ndef half(a):\n    return a / 2\n"


@pytest.fixture
def outer(started):
    started.tdd("init")
    started.commit()
    started.write({"tests/test_area.py": OUTER})
    assert started.json("red --outer --commit tests/test_area.py::test_area")["phase"] == "none"
    return started


def first_slice(box):
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit")
    box.write({"calc.py": CALC_WITH_MUL})
    return box.json("green --commit")


def second_slice(box):
    box.write({"tests/test_half.py": HALF_TEST})
    box.tdd("red --commit")
    box.write({"calc.py": ALL_CODE})
    return box.json("close --commit")


def test_two_slices_take_it_to_green(outer):
    assert [one["passes"] for one in first_slice(outer)["outer"]] == [False]
    assert any("the outer test passes now" in note for note in second_slice(outer)["notes"])
    assert outer.json("status")["outer"] == []
    assert outer.git("status --porcelain").out == ""
    rows = fresh_clone(outer).json("verify origin/main")["slices"]
    assert [(row["red"], row["green"]) for row in rows] == [("proved", "proved")] * 3


def test_verify_counts_it_as_open_until_then(outer):
    first_slice(outer)
    outer.tdd("close --commit")
    outer.refused("verify main", "slice-open")
    assert [notice["kind"] for notice in outer.json("verify main --allow-open")["notices"]] == ["open"]


def test_it_cannot_be_weakened_between_slices(outer):
    outer.write({"tests/test_area.py": OUTER.replace("calc.half(calc.mul(2, 3)) == 3", "calc")})
    outer.refused("git commit -qam weaken", "frozen-changed")
    outer.refused("amend", "needs-reason")
    outer.git("commit -qam weaken --no-verify")
    assert "frozen-changed" in outer.tdd("verify main --allow-open", expect=1).codes
    outer.tdd("restore")
    assert outer.read("tests/test_area.py") == OUTER


def test_an_edit_that_still_fails_takes_no_reason(outer):
    outer.write({"tests/test_area.py": OUTER.replace("(2, 3)) == 3", "(4, 3)) == 6")})
    outer.tdd("amend")
    outer.commit()
    first_slice(outer)
    second_slice(outer)
    assert [notice["kind"] for notice in outer.json("verify main")["notices"]] == ["amendment"]


def test_a_slice_may_add_its_test_to_the_same_file(outer):
    outer.append("tests/test_area.py", NEW_TEST.removeprefix("import calc\n"))
    assert outer.json("red --commit")["tests"][0]["id"] == "tests/test_area.py::test_mul"
    outer.write({"calc.py": ALL_CODE})
    outer.tdd("close --commit")
    verified(outer)


def test_the_last_slice_may_be_the_outer_test_itself(outer):
    first_slice(outer)
    outer.tdd("close --commit")
    assert "tdd red tests/test_area.py::test_area" in outer.refused("red", "no-tests").text
    outer.tdd("red tests/test_area.py::test_area --commit")
    outer.write({"calc.py": ALL_CODE})
    outer.tdd("close --commit")
    verified(outer)


def test_giving_up_takes_force_and_is_shown(outer):
    outer.refused("abandon", "needs-force")
    outer.tdd("abandon --force --reason cancelled")
    outer.sh("rm tests/test_area.py")
    outer.commit()
    assert "abandoned" in [notice["kind"] for notice in outer.json("verify main")["notices"]]


def test_deleting_its_record_is_refused(outer):
    outer.sh("git rm -qr .tdd/locks/outer tests/test_area.py && git commit -qm drop --no-verify")
    outer.refused("verify main", "lock-missing")


def test_it_survives_a_squash(outer):
    first_slice(outer)
    second_slice(outer)
    outer.sh("git reset -q --soft main && git commit -qm squash")
    verified(outer)


def test_one_that_passes_already_is_refused(project):
    project.refused("red --outer tests/test_old.py::test_add", "red-passes")


@pytest.mark.parametrize("name", ["jest", "vitest", "bash"])
def test_with_other_runners(sandbox, name):
    kit = KITS[name]
    sandbox.git("init -q")
    kit.lay_out(sandbox)
    sandbox.commit()
    sandbox.git("switch -qc work")
    sandbox.write({kit.new_file.replace("new", "outer"): kit.new_test})
    sandbox.tdd("red --outer --commit")
    sandbox.write({kit.new_file: kit.new_test})
    assert [test["id"] for test in sandbox.json("red --commit")["tests"]] == [kit.new_id]
    sandbox.write({kit.source: kit.finished})
    sandbox.tdd("close --commit")
    assert len(sandbox.json("verify main")["slices"]) == 2
