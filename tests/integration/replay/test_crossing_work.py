"""Honest work that others move, merge, pick and prune under a slice. No step refuses it, and neither does `verify`."""

import pytest
from support.branches import BOTH, configure_base, fresh_clone, on_main, verified
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST

MUL_TEST = NEW_TEST.removeprefix("import calc\n")
NEG_TEST = "\n\ndef test_neg():\n    assert calc.add(-1, 1) == 0\n"
CATCH_UP = pytest.mark.parametrize("how", ["rebase -q main", "merge -q --no-edit main"])


def red_in_the_older_file(box):
    box.write({"tests/test_old.py": OLD_TEST + MUL_TEST})
    box.tdd("red --commit")


def finish(box, path="calc.py"):
    box.write({path: CALC_WITH_MUL})
    box.tdd("green")
    box.tdd("close --commit")


def move_on_main(box, old, new):
    box.sh(f"git switch -q main && mkdir -p $(dirname {new}) && git mv {old} {new} && git commit -qm move")
    box.git("switch -q work")


def prune_on_main(box):
    box.sh("git switch -q main && git rm -q .tdd/history/*.json && git commit -qm prune")


@CATCH_UP
def test_upstream_moves_the_locked_file(started, how):
    red_in_the_older_file(started)
    move_on_main(started, "tests/test_old.py", "tests/test_calc.py")
    started.git(how)
    assert started.json("test", expect=1)["refusals"][0]["test"] == "tests/test_calc.py::test_mul"
    finish(started)
    assert verified(fresh_clone(started)) == ([BOTH], [])


@CATCH_UP
def test_upstream_moves_the_directory_of_a_new_locked_file(at_red, how):
    move_on_main(at_red, "tests", "test")
    at_red.git(f"-c merge.directoryRenames=true {how}")
    finish(at_red)
    assert verified(fresh_clone(at_red)) == ([BOTH], [])


@CATCH_UP
def test_upstream_moves_the_code_after_green(at_red, how):
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("green --commit")
    move_on_main(at_red, "calc.py", "calc/__init__.py")
    at_red.git(how)
    at_red.tdd("close --commit")
    assert verified(fresh_clone(at_red)) == ([BOTH], [])


def test_two_branches_share_a_file_and_are_squashed_past_the_hooks(started):
    red_in_the_older_file(started)
    finish(started)
    started.git("switch -q -c other main")
    one = "import one\n\n\ndef test_one():\n    assert one.ONE\n\n\n"
    started.write({"tests/test_old.py": one + OLD_TEST})
    started.tdd("red --commit")
    started.write({"one.py": "ONE = 1\n"})
    started.tdd("close --commit")
    started.sh("git merge -q --no-edit work && git switch -q main && git merge -q --squash other && tdd init")
    started.sh("git commit -qm squash && git branch -qD work other")
    assert verified(fresh_clone(started), "HEAD~") == ([BOTH, BOTH], [])


def test_a_module_from_before_the_slice_is_committed_after_it(started):
    started.write({"units.py": "SIX = 6\n", "tests/test_new.py": "import units\n" + NEW_TEST.replace("6", "units.SIX")})
    started.tdd("red --commit")
    finish(started)
    started.commit()
    assert verified(fresh_clone(started))[0] == [BOTH]


def test_a_conflict_is_merged_and_then_rebased_in_the_other_order(started):
    red_in_the_older_file(started)
    on_main(started, {"tests/test_old.py": OLD_TEST + NEG_TEST})
    started.git("merge main", expect=1)
    started.commit({"tests/test_old.py": OLD_TEST + MUL_TEST + NEG_TEST})
    finish(started)
    on_main(started, {"README.md": "# more\n"})
    started.git("rebase main", expect=1)
    started.write({"tests/test_old.py": OLD_TEST + NEG_TEST + MUL_TEST})
    started.sh("git add -A && git rebase --continue")
    assert verified(fresh_clone(started))[0] == [BOTH]
    started.sh("tdd init && git init -q --bare ../remote && git push -q ../remote work")


@CATCH_UP
def test_a_stacked_branch_after_the_lower_one_was_squashed_and_pruned(closed, how):
    closed.sh("git branch lower && git switch -q main && git merge -q --squash lower && git commit -qm squash")
    prune_on_main(closed)
    closed.git("switch -q work")
    closed.write({"tests/test_one.py": "def test_one():\n    import one\n"})
    closed.tdd("red --commit")
    closed.write({"one.py": ""})
    closed.tdd("close --commit")
    closed.git(how)
    assert set(verified(fresh_clone(closed))[0]) == {BOTH}


def test_a_pruning_is_reverted_and_covers_no_new_source(closed):
    configure_base(closed, require_slice=True)
    closed.git("branch -f main")
    prune_on_main(closed)
    closed.sh("git switch -q -c again && git revert --no-edit main")
    assert verified(closed) == ([], [])
    closed.commit({"other.py": "x = 1\n"}, "--amend")
    closed.refused("verify", "slice-required")


def test_a_pruned_squash_is_reverted_and_can_land_again(closed):
    configure_base(closed, require_slice=True)
    closed.sh("git switch -q main && git merge -q --squash work && git commit -qm squash && git branch -qD work")
    prune_on_main(closed)
    closed.sh("git switch -q -c undo && git revert --no-edit main~")
    closed.tdd("verify")
    closed.commit({"calc.py": CALC + "UNPROVED = 1\n"}, "--amend")
    closed.refused("verify", "slice-required")


def test_a_reverted_slice_that_lands_again_is_proved_again(closed):
    closed.sh("git switch -q main && git merge -q --squash work && git commit -qm squash && git revert --no-edit HEAD")
    closed.sh("git switch -q -c again && git revert --no-edit main")
    assert verified(closed)[0] == [BOTH]


@pytest.mark.parametrize("how", ["cherry-pick main", "merge -q --squash main && git commit -qm take"])
@pytest.mark.parametrize("commit", ["--commit", ""])
def test_a_cherry_pick_or_a_squash_in_mid_slice_is_upstreams(started, how, commit):
    on_main(
        started, {"one.py": "ONE = 1\n", "tests/test_one.py": "import one\n\n\ndef test_one():\n    assert one.ONE\n"}
    )
    started.sh("tdd init && git add -A && git commit -qm init && tdd open mul --scope calc.py")
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd(f"red {commit}")
    started.sh(f"git {how}")
    finish(started)
    assert verified(fresh_clone(started))[0] == [BOTH]


@pytest.mark.parametrize("when", ["before the code", "after the close"])
def test_someone_without_tdd_changes_a_behaviour_on_top_of_the_red(at_red, when):
    more = CALC.replace("a + b", "a + b + 1")
    at_red.git("clone -q . ../partner")
    at_red.at("partner").commit({"calc.py": more, "tests/test_old.py": OLD_TEST.replace("3", "4")})
    if when == "before the code":
        at_red.git("pull -q ../partner work")
    at_red.write({"calc.py": "def mul(a, b):\n    return a * b\n\n\n" + at_red.read("calc.py")})
    at_red.tdd("close --commit")
    at_red.git("pull -q --rebase ../partner work")
    (changed,) = (n for n in fresh_clone(at_red).json("verify")["notices"] if n["kind"] == "expectation-changed")
    assert "-    assert calc.add(1, 2) == 3\n+    assert calc.add(1, 2) == 4" in changed["diff"]


def test_the_slices_code_is_moved_in_settling_a_conflict_with_earlier_work(started):
    def function(name):
        return f"def {name}(a, b):\n    return a * b  # {name}\n\n\n"

    mul, ours, theirs = map(function, ("mul", "ours", "theirs"))
    started.commit({"calc.py": CALC + ours})
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red --commit")
    started.commit({"calc.py": mul + CALC + ours})
    on_main(started, {"calc.py": CALC + theirs})
    started.git("merge main", expect=1)
    started.commit({"calc.py": CALC + theirs + mul + ours})
    started.tdd("close --commit")


def test_a_squashed_branch_that_changed_the_same_lines_twice_is_upstreams(at_red):
    for more in (1, 2):
        test = OLD_TEST.replace("3", str(3 + more))
        on_main(at_red, {"calc.py": CALC.replace("a + b", f"a + b + {more}"), "tests/test_old.py": test})
    at_red.sh("git merge -q --squash main && git commit -qm take")
    assert at_red.json("status")["violations"] == []


def test_a_partners_code_that_is_pulled_is_the_slices_own(at_red):
    at_red.git("clone -q . ../partner")
    at_red.at("partner").commit({"calc.py": CALC_WITH_MUL})
    at_red.git("pull -q ../partner work")
    at_red.tdd("close --commit")
    assert verified(at_red) == ([BOTH], [])


def test_a_rebase_drops_an_earlier_commit_to_the_locked_file(started):
    on_main(started, {"tests/test_old.py": "import os\n" + OLD_TEST + NEG_TEST})
    started.git("rebase -q main")
    started.commit({"tests/test_old.py": OLD_TEST})
    red_in_the_older_file(started)
    started.git("rebase -q --onto main HEAD~", expect=1)
    started.write({"tests/test_old.py": "import os\n" + OLD_TEST + NEG_TEST + MUL_TEST})
    started.sh("git add -A && git rebase --continue")
    finish(started)
    assert verified(fresh_clone(started))[0] == [BOTH]
