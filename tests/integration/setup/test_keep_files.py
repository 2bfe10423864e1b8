"""The empty files that stop git from taking a directory of records for renamed."""

from support.sandbox import CALC_WITH_MUL

KEEP_FILES = "?? .tdd/history/.keep\n?? .tdd/locks/.keep\n"


def finish_a_slice(box, name):
    box.write({f"tests/{name}.test.sh": f"#!/bin/bash\ntest -e {name}.sh\n"})
    box.tdd("red --commit")
    box.write({f"{name}.sh": "true\n"})
    box.tdd("close --commit")


def test_reverting_the_first_close_leaves_a_later_receipt_where_it_is(project):
    finish_a_slice(project, "one")
    finish_a_slice(project, "two")
    project.git("revert --no-edit HEAD~2")
    assert (project.lock["title"], [receipt["title"] for receipt in project.receipts]) == ("one", ["two"])


def test_a_config_that_was_written_by_hand_gets_them_until_uninstall(plain):
    plain.commit({".tdd/config.json": '{"timeout": 5}'})
    assert "added .tdd/locks/.keep, .tdd/history/.keep" in plain.tdd("init").out
    assert plain.git("status --porcelain -uall").out == KEEP_FILES
    assert "added" not in plain.tdd("init").out
    plain.tdd("uninstall")
    assert plain.git("status --porcelain -uall").out == ""
    assert not plain.exists(".tdd/locks") and not plain.exists(".tdd/history")


def test_a_project_that_has_only_one_gets_the_other(project):
    project.git("rm -q .tdd/history/.keep")
    project.commit()
    project.tdd("init")
    assert project.git("status --porcelain -uall").out == "?? .tdd/history/.keep\n"


def test_adding_them_in_mid_slice_causes_no_refusal(at_red):
    at_red.tdd("init")
    assert at_red.git("status --porcelain -uall").out == KEEP_FILES
    at_red.commit()
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("close --commit")
    assert "VERIFIED: 1 slice" in at_red.tdd("verify main..HEAD").out
