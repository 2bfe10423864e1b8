"""Honest branches verify, however they were committed and whatever git did to them afterwards."""

import pytest
from support.branches import BOTH, CLOSED, configure_base, follow, fresh_clone, masked, on_main, verified
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST

SUB_TEST = "from calc import sub\n" + NEW_TEST + "\n\ndef test_sub():\n    assert sub(3, 1) == 2\n"
CALC_WITH_SUB = CALC_WITH_MUL + "\n\ndef sub(a, b):\n    return a - b\n"


def test_a_fresh_clone_is_verified_and_left_as_it_was(closed):
    clone = fresh_clone(closed)
    clone.write({"calc.py": "stashed"})
    clone.git("stash -q")
    clone.write({"calc.py": "broken(", "tests/test_mine.py": "broken("})
    clone.git("add calc.py")

    def everything():
        return {path: path.is_file() and path.read_bytes() for path in clone.root.rglob("*")}

    before = everything()
    masked(clone.tdd("verify")).reads("""
        VERIFIED: 1 slice in 2 commits (origin/main..HEAD)
          commit   outcome  RED     GREEN   slice
          COMMIT_  green    proved  proved  mul
          phases and hashes: proved; the tip: proved; 2 suite runs, 1 run of single files
    """)
    assert everything() == before
    assert list((closed.base / "tmp").iterdir()) == []


def _second_slice(box):
    box.write({"tests/test_new.py": SUB_TEST})
    box.tdd("red --commit")
    box.write({"calc.py": CALC_WITH_SUB})
    box.tdd("close --commit")


@pytest.mark.parametrize(
    "rewrite",
    [
        "git rebase -q main",
        "git merge -q --no-edit main",
        "git switch -q --detach main && git merge -q --no-ff --no-edit work",
        "git switch -q -c one main && git merge -q --squash work && git commit -qm all && git branch -qD work",
    ],
    ids=["rebase", "merge", "the merge commit of a CI service", "squash"],
)
def test_two_slices_survive_an_upstream_change_to_the_same_file(sandbox, states, rewrite):
    box = states(sandbox, *CLOSED, _second_slice)
    on_main(
        box,
        {
            "calc.py": "ZERO = 0\n\n\n" + CALC,
            "tests/test_old.py": OLD_TEST + "\n\ndef test_zero():\n    assert calc.ZERO == 0\n",
        },
    )
    on_main(box, {".tdd/config.json": '{"require_slice": true}'})
    box.sh(rewrite)
    assert verified(fresh_clone(box)) == ([BOTH, BOTH], [])


def test_upstream_is_merged_in_the_middle_of_a_slice(at_red):
    on_main(at_red, {"tests/test_old.py": OLD_TEST.replace("1, 2", "2, 1")})
    at_red.git("merge -q --no-edit main")
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("close --commit")
    assert verified(fresh_clone(at_red)) == ([BOTH], [])


def test_red_closes_one_slice_in_the_commit_that_opens_the_next(at_red):
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("green")
    at_red.write({"tests/test_new.py": SUB_TEST})
    at_red.tdd("red --commit")
    assert verified(at_red, "--allow-open") == ([BOTH, ("proved", "none")], ["open"])
    at_red.write({"calc.py": CALC_WITH_SUB})
    at_red.tdd("close --commit")
    assert verified(fresh_clone(at_red)) == ([BOTH, BOTH], [])


def test_the_next_red_overwrites_a_test_that_was_never_committed(started):
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("green")
    started.write({"tests/test_new.py": SUB_TEST})
    started.tdd("red")
    started.commit()
    assert verified(started, "--allow-open")[1] == ["open", "green-hidden"]
    started.write({"calc.py": CALC_WITH_SUB})
    started.tdd("close --commit")
    assert verified(fresh_clone(started)) == ([BOTH, BOTH], ["joined"])


def test_slices_committed_at_the_end_replay_together(started):
    """The second test passes on the base's code, and failed only on the first slice's."""
    configure_base(started, require_slice=True)
    started.write({"tests/test_text.py": "import calc\n\n\ndef test_text():\n    assert calc.add('1', 2) == 3\n"})
    started.tdd("red")
    started.write({"calc.py": CALC.replace("a + b", "int(a) + b")})
    started.tdd("green")
    started.append("tests/test_text.py", "\n\ndef test_half():\n    assert calc.add(0.5, 1) == 1.5\n")
    started.tdd("red")
    started.write({"calc.py": CALC.replace("a + b", "float(a) + b")})
    started.tdd("close")
    started.commit()
    assert verified(fresh_clone(started)) == ([BOTH, ("shared", "proved")], ["red-shared"])


def test_older_work_that_an_amend_folded_into_the_red_commit(started):
    started.commit({"tests/test_old.py": OLD_TEST.replace("1, 2", "2, 1")})
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red")
    started.commit(flags="--amend")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("close --commit")
    assert verified(fresh_clone(started)) == ([BOTH], ["test-outside-slice", "test-rewritten"])


def test_a_refactoring_and_a_slice_of_tests_only(started):
    configure_base(started, require_slice=True)
    started.tdd("open pin")
    started.append("tests/test_old.py", "\n\ndef test_zero():\n    assert calc.add(0, 0) == 0\n")
    started.tdd("close --commit")
    started.tdd("open --refactor swap")
    started.write({"calc.py": CALC.replace("a + b", "b + a")})
    started.tdd("close --commit")
    assert verified(started) == ([("none", "proved")] * 2, [])


def test_a_failure_that_the_base_has_too(started):
    on_main(started, {"tests/test_bad.py": "import calc\n\n\ndef test_bad():\n    assert calc.add(1, 1) == 3\n"})
    started.git("rebase -q main")
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red --allow-failing")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("close --commit")
    assert verified(started) == ([BOTH], ["known-failure"])


def test_a_conftest_that_imports_code_which_lay_uncommitted_at_the_opening(started):
    started.write({"shop.py": "PRICE = 0\n", "tests/conftest.py": "import shop\n"})
    started.write({"tests/test_shop.py": "import shop\n\n\ndef test_price():\n    assert shop.PRICE == 5\n"})
    started.tdd("red")
    started.write({"shop.py": "PRICE = 5\n"})
    started.tdd("close --commit")
    assert verified(started) == ([("shared", "proved")], ["red-unsure"])


def test_a_slice_whose_fix_is_a_free_file(started):
    started.write({"tests/test_docs.py": "def test_usage():\n    assert 'Usage' in open('README.md').read()\n"})
    started.tdd("red --commit")
    started.append("README.md", "Usage\n")
    started.tdd("close --commit")
    assert verified(started) == ([BOTH], ["data-changed", "red-unsure"])


def test_a_lock_left_open_on_the_base_binds_nothing(at_red):
    at_red.git("branch -f main")
    at_red.commit({"tests/test_more.py": OLD_TEST})
    at_red.refused("verify", "fails-at-base", expect=3)
    assert verified(at_red, "--allow-open") == ([], ["test-outside-slice", "open", "known-failure"])


def test_a_finished_slice_can_be_reverted_commit_by_commit(closed):
    closed.sh("git branch -f main && git revert --no-edit HEAD HEAD~")
    assert verified(closed) == ([], ["reverted", "test-outside-slice", "feature-removed", "test-gone"])


def test_a_reverted_red_is_given_up_without_rewriting_history(at_red):
    at_red.git("revert --no-edit HEAD")
    (refusal,) = at_red.json("verify", expect=1)["refusals"]
    follow(at_red, refusal["hint"], "git checkout", "tdd abandon", "git add")
    at_red.git("commit -qm end")
    assert "abandoned" in verified(at_red)[1]


def test_a_test_edited_after_the_close_is_warned_of_before_a_squash(closed):
    closed.commit({"tests/test_new.py": NEW_TEST + "    assert calc.mul(0, 1) == 0\n"})
    (warning,) = [notice for notice in closed.json("verify")["notices"] if notice["kind"] == "squash"]
    follow(closed, warning["message"], "tdd amend")
    closed.commit()
    assert "squash" not in verified(closed)[1]
    closed.sh("git reset -q --soft main && git commit -qm squash")
    assert verified(fresh_clone(closed), "HEAD~")[0][0] == BOTH
