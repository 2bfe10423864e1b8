"""Repositories that keep their refs and reflogs in a reftable, which came with git 2.45."""

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, TOOLS

NEW_GIT = TOOLS / "new-git/bin/git"
ASKS_GIT = """
import subprocess


def test_git_knows_the_tree():
    assert b"calc.py" in subprocess.check_output(["git", "ls-files"])
    assert b"calc.py" in subprocess.check_output(["git", "ls-tree", "HEAD"])
"""

pytestmark = pytest.mark.skipif(not NEW_GIT.exists(), reason="there is no git 2.45 or later in .tools/new-git/")


@pytest.fixture
def reftable(sandbox):
    (sandbox.bin / "git").unlink()
    sandbox.lend("git", NEW_GIT)
    sandbox.env["GIT_DEFAULT_REF_FORMAT"] = "reftable"
    sandbox.git("init -q")
    assert sandbox.git("rev-parse --show-ref-format").out == "reftable\n"
    sandbox.tdd("init")
    sandbox.commit({"calc.py": CALC, "tests/test_old.py": OLD_TEST})
    sandbox.git("switch -q -c work")
    return sandbox


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_test_that_is_loosened_in_a_commit_without_the_lock_is_caught(reftable, is_linked):
    reftable.git("worktree add -q ../linked")
    box = reftable.at("linked") if is_linked else reftable
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red")
    box.write({"tests/test_old.py": OLD_TEST.replace("== 3", "!= 0")})
    box.git("commit -q --no-verify -m loosen tests/test_old.py")
    box.write({"calc.py": CALC_WITH_MUL.replace("a + b", "a - b")})
    box.refused("green", "frozen-changed")


def test_what_upstream_did_to_a_test_is_not_blamed_on_the_slice(reftable):
    reftable.git("switch -q main")
    reftable.commit({"tests/test_old.py": OLD_TEST.replace("(1, 2)", "(2, 1)")})
    reftable.git("switch -q work")
    reftable.write({"tests/test_new.py": NEW_TEST})
    reftable.tdd("red")
    reftable.git("merge -q main")
    reftable.write({"calc.py": CALC_WITH_MUL})
    assert reftable.json("green")["phase"] == "green"


def test_a_scratch_checkout_is_a_repository_that_tests_can_ask(reftable):
    reftable.write({"tests/test_new.py": NEW_TEST + ASKS_GIT})
    reftable.tdd("red --commit")
    reftable.write({"calc.py": CALC_WITH_MUL})
    reftable.tdd("close --commit")
    assert "VERIFIED: 1 slice" in reftable.tdd("verify main..HEAD").out


def test_doctor_fires_every_git_hook(reftable):
    assert reftable.tdd("doctor").out.count(": works") == 4
