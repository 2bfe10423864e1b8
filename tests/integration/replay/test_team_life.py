"""Reverts, renames, and slices that cross each other."""

import pytest
from support.branches import BOTH, configure_base, fresh_clone, on_main, verified
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

MUL_TEST = NEW_TEST.removeprefix("import calc\n")


@pytest.fixture
def merged_strictly(closed):
    configure_base(closed, require_slice=True)
    closed.git("branch -f main")
    return closed


@pytest.mark.parametrize("how", ["git revert --no-edit HEAD HEAD~", "git revert -n HEAD HEAD~ && git commit -m undo"])
def test_an_exact_revert_needs_no_slice(merged_strictly, how):
    merged_strictly.sh(how)
    merged_strictly.tdd("verify")


@pytest.mark.parametrize("path", ["calc.py", "other.py"])
def test_no_source_rides_on_a_revert(merged_strictly, path):
    box = merged_strictly
    box.git("revert --no-edit HEAD")
    box.commit({path: CALC + "UNPROVED = 1\n"})
    box.git("revert --no-edit main~")
    assert path in box.refused("verify", "slice-required").text


@pytest.fixture
def in_an_older_file(started):
    started.write({"tests/test_old.py": OLD_TEST + MUL_TEST})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("close --commit")
    return started


def test_a_test_is_followed_to_where_upstream_moved_its_file(in_an_older_file):
    box = in_an_older_file
    box.sh("git switch -q main && git mv tests/test_old.py tests/test_moved.py && git commit -qm move")
    box.sh("git switch -q work && git rebase -q main")
    assert verified(fresh_clone(box), "HEAD~2")[0] == [BOTH]


def test_a_locked_test_that_was_edited_to_settle_a_conflict_is_refused(in_an_older_file):
    box = in_an_older_file
    theirs = OLD_TEST + "\n\ndef test_zero():\n    assert calc.add(0, 0) == 0\n"
    on_main(box, {"tests/test_old.py": theirs})
    box.sh("git switch -q main && ! git merge -q --squash work")
    box.commit({"tests/test_old.py": theirs + WEAK_TEST.replace("assert calc", "calc.mul")})
    fresh_clone(box).refused("verify HEAD~", "receipt-mismatch")


def test_a_slice_is_not_bound_by_a_lock_that_it_inherited(at_red):
    at_red.git("worktree add -q -b second ../second")
    other = at_red.at("second")
    other.write({".tdd/local/state.json": "{}", "tests/test_one.py": "def test_one():\n    import one\n"})
    other.tdd("red --allow-failing --commit")
    other.write({"one.py": ""})
    other.tdd("close --commit")
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("close --commit")
    at_red.git("merge -q --no-edit second")
    assert verified(at_red)[0] == [BOTH, BOTH]
