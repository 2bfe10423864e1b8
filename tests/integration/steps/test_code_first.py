"""`tdd red --code-first` proves RED on the committed source, and says so wherever the slice is shown."""

import json

import pytest
from support.branches import configure_base
from support.kits import KITS
from support.sandbox import CALC_WITH_MUL, NEW_TEST, WEAK_TEST

BOTH = {"calc.py": CALC_WITH_MUL, "tests/test_new.py": NEW_TEST}


def notices(box):
    return [notice["kind"] for notice in box.json("verify main")["notices"]]


@pytest.mark.parametrize("name", ["pytest", "jest", "vitest", "bash"])
def test_the_tree_is_left_alone_and_verify_tells(sandbox, name):
    kit = KITS[name]
    sandbox.git("init -q")
    kit.lay_out(sandbox)
    sandbox.tdd("init")
    sandbox.commit()
    sandbox.git("switch -qc work")
    sandbox.write({kit.source: kit.finished, kit.new_file: kit.new_test})
    assert "`tdd red --code-first`" in sandbox.refused("red", "red-passes").text
    sandbox.tdd("red --code-first --commit")
    assert sandbox.read(kit.source) == kit.finished
    assert sandbox.git("status --porcelain").out == f" M {kit.source}\n"
    sandbox.tdd("close --commit")
    assert sandbox.receipts[0]["code_first"] is True
    assert notices(sandbox) == (["code-first", "not-probed"] if name == "bash" else ["code-first"])


def test_a_test_that_passes_without_the_code_is_no_red(project):
    project.write(BOTH | {"tests/test_new.py": WEAK_TEST})
    assert "--code-first" not in project.refused("red --code-first", "red-passes").text
    assert project.phase == "none"


def test_a_new_source_file_is_left_out_of_the_run(project):
    project.write({"mul.py": CALC_WITH_MUL, "tests/test_new.py": NEW_TEST.replace("calc", "mul")})
    project.tdd("red --code-first --repeat 2")
    project.tdd("close --commit")
    assert project.git("status --porcelain").out == ""


def test_after_a_green_only_the_newer_code_is_left_out(at_red):
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("green --commit")
    at_red.append("calc.py", "\n\ndef six():\n    return mul(2, 3)\n")
    at_red.write({"tests/test_six.py": "import calc\n\n\ndef test_six():\n    assert calc.six() == 6\n"})
    assert "--code-first" in at_red.refused("red", "source-since-green").text
    at_red.tdd("red --code-first --commit")
    at_red.tdd("close --commit")
    assert sorted(bool(receipt.get("code_first")) for receipt in at_red.receipts) == [False, True]
    assert notices(at_red) == ["code-first"]


def test_with_no_code_it_is_a_plain_red(project):
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red --code-first")
    assert "code_first" not in project.lock


def test_strict_counts_it_as_an_override(started):
    configure_base(started, policy="strict")
    started.write(BOTH)
    started.refused("red --code-first", "override", env={"CLAUDECODE": "1"})
    started.tdd("red --code-first --commit")
    started.tdd("close --commit")
    assert "override" in json.dumps(started.json("verify main", expect=None))
