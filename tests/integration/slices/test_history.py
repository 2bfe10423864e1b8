"""What a rebase, a merge or a pull brings is not the slice's doing, and nothing else gets in with it."""

import re

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

STRONGER = OLD_TEST + "\n\ndef test_zero():\n    assert calc.add(0, 0) == 0\n"
UPSTREAM = {"tests/test_old.py": STRONGER, "other.py": "x = 1\n", "conftest.py": ""}


def upstream_gets(box, files, at="HEAD~"):
    """A commit on the branch `upstream`, made elsewhere."""
    box.git(f"worktree add -q -b upstream ../upstream {at}")
    box.at("upstream").commit(files, "--no-verify")


@pytest.mark.parametrize("how", ["rebase -q upstream", "merge -q upstream"])
def test_upstreams_tests_join_the_baseline_and_are_frozen(red, how):
    upstream_gets(red, UPSTREAM)
    red.git(how)
    red.write({"calc.py": CALC_WITH_MUL.replace("a + b", "a + b or 1")})
    assert "test_zero passed before the slice" in red.refused("green", "regression").err
    red.write({"calc.py": CALC_WITH_MUL, "tests/test_old.py": OLD_TEST})
    red.refused("git commit -am back", "frozen-changed")
    red.tdd("restore")
    red.tdd("close --commit")
    assert red.receipts[0]["amendments"] == []


def test_a_pull_with_nothing_committed(project):
    project.tdd("open Multiply")
    project.write({"tests/test_new.py": NEW_TEST})
    upstream_gets(project, UPSTREAM, "HEAD")
    project.sh("git merge -q --ff-only upstream && git worktree remove ../upstream && git branch -qD upstream")
    assert project.json("red")["passed"] == 2


@pytest.fixture
def shared_file(project):
    """The slice's test is at the end of an older file."""
    project.write({"tests/test_old.py": OLD_TEST + NEW_TEST.removeprefix("import calc\n")})
    project.tdd("red --commit")
    return project


@pytest.mark.parametrize("how", ["rebase -q upstream", "merge -q upstream"])
def test_a_change_to_the_named_file_has_red_proved_again(shared_file, how):
    upstream_gets(shared_file, {"tests/test_old.py": "import os\n" + OLD_TEST})
    shared_file.git(how)
    shared_file.commit({"calc.py": CALC_WITH_MUL})
    merged = shared_file.read("tests/test_old.py")
    shared_file.write({"tests/test_old.py": merged.replace("== 6", "")})
    shared_file.refused("green", "frozen-changed")
    shared_file.tdd("restore")
    assert shared_file.read("tests/test_old.py") == merged
    assert "upstream changed tests/test_old.py, so RED was proved again" in shared_file.tdd("green").out
    (amendment,) = shared_file.lock["amendments"]
    assert (amendment["kind"], "+import os" in amendment["diff"]) == ("upstream", True)
    shared_file.tdd("close --commit")


def test_a_conflict_may_be_resolved_but_not_into_a_test_that_proves_nothing(shared_file):
    upstream_gets(shared_file, {"tests/test_old.py": STRONGER})
    shared_file.git("merge upstream", expect=1)
    assert shared_file.json("status")["violations"] == []
    shared_file.commit({"tests/test_old.py": STRONGER + WEAK_TEST})
    shared_file.write({"calc.py": CALC_WITH_MUL})
    shared_file.refused("green", "red-lost")
    shared_file.tdd("amend tests/test_old.py --reason 'bad merge'")
    shared_file.write({"tests/test_old.py": STRONGER + NEW_TEST})
    shared_file.tdd("amend")
    assert shared_file.json("green")["passed"] == 3


def test_a_merge_cannot_smuggle_an_edit(red):
    upstream_gets(red, {"other.py": "x = 1\n"})
    red.git("merge -q --no-commit upstream")
    red.write({"tests/test_old.py": WEAK_TEST})
    red.refused("git commit -am merge", "frozen-changed")


def test_a_role_is_not_blamed_for_the_other_side_of_a_merge(red):
    upstream_gets(red, UPSTREAM)
    red.git("merge -q upstream", env={"TDD_ROLE": "slice-critic"})


def test_a_failure_that_upstream_brings_is_known_and_not_the_slices(red):
    upstream_gets(red, {"tests/test_bad.py": "import calc\ndef test_bad(): assert calc.add(1, 1) == 3\n"})
    red.git("rebase -q upstream")
    red.write({"calc.py": CALC_WITH_MUL})
    red.refused("close --commit", expect=0)
    assert red.receipts[0]["known_failures"]["ids"] == ["tests/test_bad.py::test_bad"]


def test_upstream_doing_the_work_loses_the_red(red):
    upstream_gets(red, {"calc.py": CALC_WITH_MUL})
    red.git("rebase -q upstream")
    red.refused("green", "red-lost")


def test_squashing_red_into_the_commit_before_it(project):
    project.commit({"tests/test_old.py": STRONGER, "calc.py": CALC + "x = 1\n"})
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    project.sh("git add -A && git commit -q --amend --no-edit")
    project.append("calc.py", CALC_WITH_MUL)
    project.tdd("close --commit")


def test_a_branch_of_finished_slices_can_be_squashed_onto_main(green):
    green.tdd("close --commit")
    green.sh(
        "git branch feature && git reset -q --hard HEAD~2 && git merge -q --squash feature && git commit -qm squash"
    )
    assert (green.phase, len(green.receipts)) == ("none", 1)


@pytest.fixture
def finished_on_a_branch(shared_file):
    """The branch `feature` has a closed slice, and `main` is checked out before it."""
    shared_file.write({"calc.py": CALC_WITH_MUL})
    shared_file.tdd("close --commit")
    shared_file.sh("git switch -q -c feature && git branch -qf main HEAD~2 && git switch -q main")
    return shared_file


def test_a_conflict_with_a_finished_slice_can_be_settled(finished_on_a_branch):
    box = finished_on_a_branch
    box.commit({"tests/test_old.py": STRONGER})
    box.git("merge feature", expect=1)
    box.commit({"tests/test_old.py": STRONGER + NEW_TEST})
    assert (box.phase, len(box.receipts)) == ("none", 1)


@pytest.mark.parametrize("how", ["merge -q --squash feature", "cherry-pick -n main..feature"])
def test_a_squash_is_not_blamed_for_what_was_committed_here_before_it(finished_on_a_branch, how):
    box = finished_on_a_branch
    box.commit({"tests/test_old.py": "import os\n" + OLD_TEST, "tests/test_other.py": OLD_TEST})
    box.git(how)
    box.git("commit -qm squash")
    assert (box.phase, len(box.receipts)) == ("none", 1)


def test_what_was_committed_while_the_slice_was_stashed_stays_outside_it(red_uncommitted):
    box = red_uncommitted
    box.git("stash -u")
    box.commit({"tests/test_old.py": STRONGER})
    box.git("stash pop")
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("green")
    box.tdd("close --commit")
    assert box.read("tests/test_old.py") == STRONGER


def test_a_refactoring_with_no_change_yet_still_runs_its_suite_after_a_pull(project):
    project.tdd("open --refactor Tidy")
    upstream_gets(project, UPSTREAM, "HEAD")
    project.git("merge -q --ff-only upstream")
    assert project.json("green")["passed"] == 2


def test_a_rebase_leaves_somebody_elses_lock_where_it_is(green):
    green.tdd("close --commit")
    upstream_gets(green, {".tdd/locks/theirs.json": "{}\n"}, "HEAD~2")
    green.git("rebase -q upstream")
    assert green.exists(".tdd/locks/theirs.json")


def test_the_code_can_be_written_again_after_its_close_was_reverted(green):
    green.tdd("close --commit")
    green.sh("git revert --no-edit HEAD && rm -r .tdd/local .git/logs")
    green.write({"calc.py": CALC_WITH_MUL.replace("a * b", "b * a")})
    green.tdd("close --commit")


def test_a_finished_slice_can_be_squashed_into_an_open_one(green):
    green.tdd("close --commit")
    green.sh("git switch -q -c other HEAD~2")
    green.write({"tests/test_sub.py": NEW_TEST.replace("mul", "sub")})
    green.tdd("red --commit")
    green.git("merge -q --squash main")
    green.git("commit -m squash")
    assert green.json("status")["violations"] == [] and len(green.receipts) == 1


def test_the_hint_that_stages_a_receipt_stages_its_new_source_too(red):
    red.write({"calc.py": CALC + "from times import mul\n", "times.py": "def mul(a, b):\n    return a * b\n"})
    red.tdd("close")
    assert "`git add -A .tdd times.py`" in red.refused("git commit -am done", "lock-not-staged").err


def test_a_lock_that_git_put_back_beside_its_receipt(green):
    lock = green.lock_file
    green.tdd("close")
    green.git(f"checkout HEAD -- {lock}")
    green.git("add -A")
    green.sh(re.search("`(.*)`", green.refused("git commit -m done", "lock-not-staged").err)[1])
    green.git("commit -m done")
