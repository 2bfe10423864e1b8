"""An edit to a slice's own locked test, with no amendment on record, is judged by running the locked version."""

import pytest
from support.branches import BOTH, configure_base, follow, fresh_clone, on_main, verified
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

TIDY = NEW_TEST.replace("assert calc.mul(2, 3)", "product = calc.mul(2, 3)\n    assert product")
LOOSE = NEW_TEST.replace("== 6", "> 0")
BROKEN = CALC_WITH_MUL.replace("a * b", "a + b")


def close_then(box, files):
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("close")
    box.commit(files)


def squash(box):
    box.sh("git reset -q --soft main && git commit -qm squash")


def follow_the_refusal(box):
    follow(box, box.json("verify", expect=1)["refusals"][0]["hint"], "tdd amend")
    box.commit()


def second_slice(box, path="tests/test_one.py", older=""):
    box.write({path: older + "\n\ndef test_one():\n    import one\n"})
    box.tdd("red --commit")
    box.write({"one.py": ""})
    box.tdd("close --commit")


@pytest.mark.parametrize("edited", [TIDY, TIDY.replace("test_mul", "test_product")], ids=["tidied", "and renamed"])
def test_both_versions_pass(at_red, edited):
    close_then(at_red, {"tests/test_new.py": edited})
    answer = fresh_clone(at_red).json("verify")
    assert [notice["kind"] for notice in answer["notices"]] == ["squash", "test-rewritten"]
    assert "+    assert product == 6" in answer["notices"][1]["diff"]


@pytest.mark.parametrize(
    ("files", "codes"),
    [
        ({"tests/test_new.py": NEW_TEST.replace("6", "7")}, ["named-fails", "tip-fails"]),
        ({"tests/test_new.py": WEAK_TEST}, ["red-passes"]),
        ({"tests/test_new.py": TIDY, "calc.py": BROKEN}, ["frozen-changed", "named-fails", "tip-fails"]),
        ({"tests/test_new.py": LOOSE, "calc.py": BROKEN}, ["frozen-changed"]),
        (
            {
                "conftest.py": "import calc\ncalc.mul = getattr(calc, 'mul', 0) and (lambda a, b: 6)\n",
                "calc.py": BROKEN,
            },
            ["frozen-added"],
        ),
    ],
    ids=["the edited one fails", "it passes before", "both fail", "only the edited one passes", "by new support"],
)
def test_every_other_outcome_is_refused(at_red, files, codes):
    close_then(at_red, files)
    at_red.refused("verify", *codes)


def test_a_test_that_only_moved_or_got_a_neighbour_is_not_edited(closed):
    closed.git("mv tests/test_new.py tests/test_product.py")
    closed.commit({"tests/test_product.py": NEW_TEST.replace("test_mul", "test_product") + OLD_TEST})
    assert "squash" not in verified(closed)[1]
    squash(closed)
    assert verified(fresh_clone(closed))[0] == [BOTH]


def test_a_locked_version_that_a_squash_dropped_and_the_hint_that_mends_it(closed):
    closed.commit({"tests/test_new.py": TIDY})
    squash(closed)
    (refusal,) = fresh_clone(closed).json("verify", expect=1)["refusals"]
    assert refusal["code"] == "receipt-mismatch"
    follow(closed, refusal["hint"], "tdd amend")
    closed.commit()
    assert verified(closed) == ([BOTH], ["amendment"])
    squash(closed)
    assert verified(closed) == ([BOTH], ["amendment"])


@pytest.mark.parametrize("same_file", [False, True])
def test_every_receipt_of_a_squash_is_checked(closed, same_file):
    closed.commit({"tests/test_new.py": LOOSE, "calc.py": BROKEN})
    second_slice(closed, *(["tests/test_new.py", LOOSE] if same_file else []))
    closed.refused("verify", "test-loosened")
    squash(closed)
    fresh_clone(closed).refused("verify", "receipt-mismatch")
    closed.refused("amend tests/test_new.py --reason meant", "needs-force")
    closed.tdd("amend tests/test_new.py --force --reason meant")
    closed.commit()
    assert "override" in verified(closed)[1]


def test_support_in_a_squash_skips_a_test_of_a_file_that_was_the_red(started):
    second_slice(started)
    started.write({"tests/test_new.py": "from calc import mul\n" + NEW_TEST})
    started.tdd("red")
    hiding = (
        "import pytest\n\n\ndef pytest_runtest_setup(item):\n    if item.name == 'test_mul':\n        pytest.skip()\n"
    )
    close_then(started, {"calc.py": BROKEN, "conftest.py": hiding})
    squash(started)
    started.refused("verify", "named-not-passed")


def test_a_helper_that_a_named_test_uses_is_part_of_it(started):
    with_helper = NEW_TEST.replace("== 6", "== SIX") + "\n\nSIX = 6\n"
    started.write({"tests/test_new.py": with_helper})
    started.tdd("red")
    close_then(started, {"tests/test_new.py": with_helper.replace("= 6", "= 5"), "calc.py": BROKEN})
    started.refused("verify", "receipt-mismatch")


def test_a_later_slice_of_the_same_squash_changes_the_test_first(closed):
    closed.write({"tests/test_new.py": NEW_TEST.replace("6", "7")})
    closed.tdd("red --commit")
    closed.write({"calc.py": CALC_WITH_MUL.replace("a * b", "a * b + 1")})
    closed.tdd("close --commit")
    assert verified(closed) == ([BOTH, BOTH], ["expectation-changed"])
    squash(closed)
    (notice,) = fresh_clone(closed).json("verify")["notices"]
    assert notice["kind"] == "expectation-changed"
    assert "-    assert calc.mul(2, 3) == 6\n+    assert calc.mul(2, 3) == 7" in notice["diff"]


def test_a_later_slice_of_the_same_commit_weakens_the_test(started):
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("green")
    started.write({"tests/test_new.py": LOOSE + "\n\ndef test_one():\n    import one\n"})
    started.tdd("red")
    started.write({"one.py": ""})
    started.tdd("close --commit")
    assert verified(started) == ([BOTH, BOTH], ["test-rewritten"])
    started.commit({"calc.py": BROKEN})
    started.refused("verify", "test-loosened")
    squash(started)
    started.refused("verify", "test-loosened")
    follow_the_refusal(started)
    assert [notice["reason"] for notice in started.json("verify")["notices"] if "reason" in notice] == ["...", "..."]


def test_an_amendment_without_the_locked_version_says_so(closed):
    closed.commit({"tests/test_new.py": LOOSE, "calc.py": BROKEN})
    squash(closed)
    clone = fresh_clone(closed)
    clone.tdd("amend tests/test_new.py")
    clone.commit()
    (notice,) = clone.json("verify")["notices"]
    assert notice["kind"] == "edit-unjudged" and "+    assert calc.mul(2, 3) > 0" in notice["diff"]


def test_upstreams_clean_change_inside_the_named_test_is_no_edit(started):
    long = "import calc\n\n\ndef test_add():\n    one = 1\n    two = 2\n    three = 3\n    assert calc.add(one, two) == three\n"
    on_main(started, {"tests/test_old.py": long})
    started.git("rebase -q main")
    started.write({"tests/test_old.py": long + "    assert calc.add('1', 2) == 3\n"})
    started.tdd("red --commit")
    started.write({"calc.py": CALC.replace("a + b", "int(a) + b")})
    started.tdd("close --commit")
    on_main(started, {"tests/test_old.py": long.replace("one = 1", "one = 2 - 1")})
    started.git("rebase -q main")
    assert verified(fresh_clone(started)) == ([BOTH], [])


@pytest.mark.parametrize("is_merged", [False, True], ids=["on a branch", "on main"])
def test_support_that_the_closing_commit_adds_can_be_put_on_record(at_red, is_merged):
    at_red.git("tag start main")
    patch = "import calc\ncalc.mul = getattr(calc, 'mul', 0) and (lambda a, b: 6)\n"
    close_then(at_red, {"conftest.py": patch, "calc.py": BROKEN})
    if is_merged:
        at_red.sh("git switch -q main && git merge -q work")
    (refusal,) = at_red.json("verify start", expect=1)["refusals"]
    at_red.refused("amend conftest.py --reason why", "needs-force")
    follow(at_red, refusal["hint"], "tdd amend conftest.py")
    at_red.commit()
    assert "override" in verified(at_red, "start")[1]


def test_a_reason_answers_an_amendment_that_could_not_be_judged(started):
    configure_base(started, fail_on=["edit-unjudged"])
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red --commit")
    close_then(started, {"tests/test_new.py": TIDY})
    squash(started)
    clone = fresh_clone(started)
    follow_the_refusal(clone)
    clone.refused("verify", "edit-unjudged")
    follow_the_refusal(clone)
    assert "edit-unjudged" in verified(clone)[1]


def test_an_older_test_in_a_file_that_was_the_red_is_not_the_slices_own(started):
    new = "from calc import mul\n" + OLD_TEST + "\n\ndef test_mul():\n    assert mul(2, 3) == 6\n"
    started.write({"tests/test_old.py": new})
    started.tdd("red --commit")
    edited = new.replace("mul(2, 3) == 6", "6 == mul(2, 3)").replace("== 3", "== 4")
    close_then(started, {"tests/test_old.py": edited, "calc.py": CALC_WITH_MUL.replace("a + b", "a + b + 1")})
    assert "expectation-changed" in verified(started)[1]
