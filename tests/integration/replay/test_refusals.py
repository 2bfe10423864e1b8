"""Histories that no hook saw, and records written by hand."""

import json

import pytest
from support.branches import MUL, as_receipt, blob, configure_base, follow, forge, masked, reseal
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

BROKEN_ADD = CALC_WITH_MUL.replace("a + b", "a - b")


def test_a_red_that_did_not_fail(started):
    started.commit({"calc.py": CALC_WITH_MUL})
    started.write({"tests/test_new.py": NEW_TEST})
    forge(started)
    started.commit()
    masked(started.tdd("verify", expect=1)).reads("""
        NOT VERIFIED: 1 slice in 2 commits (main..HEAD)
          commit   outcome  RED      GREEN   slice
          COMMIT_  green    refused  proved  forged
          phases and hashes: proved; the tip: proved; 2 suite runs, 1 run of single files
        NOTICE: COMMIT_: calc.py changed outside any slice [source-outside-slice]
        REFUSED: COMMIT_: "forged": tests/test_new.py::test_mul passes on the source before the slice [red-passes]
          next: To prove it afresh, run `git switch -c redo COMMIT_`, bring the tests over (`git checkout BRANCH -- FILE`) for `tdd red`, and then the code for `tdd green`.
    """)


def test_a_red_faked_by_broken_code_that_is_said_to_have_been_there(started):
    started.write({"calc.py": BROKEN_ADD})
    lock = forge(started, "tests/test_old.py::test_add", result=None, uncommitted={"calc.py": blob(started, "calc.py")})
    started.commit()
    reseal(started, as_receipt(lock))
    started.commit({"calc.py": CALC_WITH_MUL})
    started.refused("verify", "red-passes")


def test_a_red_that_fails_for_a_wrong_reason(started):
    started.write({"tests/test_new.py": "def test_mul():\n    assert nothing\n"})
    forge(started, result=None)
    started.commit()
    started.refused("verify --allow-open", "wrong-reason")


def test_a_squash_in_which_no_test_fails_before(started):
    started.write({"tests/test_new.py": WEAK_TEST, "calc.py": CALC_WITH_MUL})
    forge(started)
    forge(started, "tests/test_old.py::test_add", "second", opened="2031-01-01T00:00:00Z")
    started.commit()
    started.refused("verify", "red-passes")


def test_a_green_that_does_not_pass_though_a_later_commit_mends_it(at_red):
    reseal(at_red, as_receipt(at_red.lock))
    at_red.commit({"calc.py": CALC_WITH_MUL.replace("*", "+")})
    at_red.commit({"calc.py": CALC_WITH_MUL})
    at_red.refused("verify", "named-fails")


def test_a_named_test_that_does_not_exist(started):
    started.write({"tests/test_new.py": NEW_TEST, "calc.py": CALC_WITH_MUL})
    forge(started, "tests/test_new.py::test_other")
    started.commit()
    started.refused("verify", "named-missing", "no-tests")


@pytest.mark.parametrize(
    ("known", "code"), [([], "regression"), (["tests/test_old.py::test_add"], "known-failure-passed")]
)
def test_a_slice_that_breaks_an_older_test(at_red, known, code):
    reseal(at_red, as_receipt(at_red.lock, known_failures={"count": len(known), "digest": "0", "ids": known}))
    at_red.commit({"calc.py": BROKEN_ADD})
    at_red.refused("verify", code, "tip-fails")


def test_a_frozen_file_changed_and_the_hint_mends_it(at_red):
    at_red.commit({"tests/test_new.py": WEAK_TEST}, "--no-verify")
    at_red.commit({"calc.py": CALC_WITH_MUL.replace("*", "+")}, "--no-verify")
    (refusal,) = (r for r in at_red.json("verify --allow-open", expect=1)["refusals"] if r["code"] != "red-passes")
    assert (refusal["code"], refusal["commit"]) == ("frozen-changed", at_red.git("rev-parse HEAD^").out.strip())
    follow(at_red, refusal["hint"], "git rebase -i", "git restore", "git commit", "git rebase --continue")
    at_red.write({"calc.py": CALC_WITH_MUL})
    at_red.tdd("close --commit")
    at_red.tdd("verify")


def test_a_frozen_file_changed_together_with_its_hash(at_red):
    at_red.write({"tests/test_new.py": NEW_TEST.replace("== 6", "> 0"), "calc.py": CALC_WITH_MUL})
    hashes = {"tests/test_new.py": blob(at_red, "tests/test_new.py")}
    reseal(at_red, as_receipt(at_red.lock, hashes=hashes, shapes={}))
    at_red.commit()
    (refusal,) = at_red.json("verify", expect=1)["refusals"]
    assert (refusal["code"], refusal["message"][-17:]) == ("frozen-changed", "with no amendment")
    follow(at_red, refusal["hint"], "git log", "git switch")
    assert at_red.git("rev-parse redo").out == at_red.git("rev-parse main").out


@pytest.mark.parametrize("claim", [{"leftovers": ["tests/test_old.py"]}, {"only": ["tests/test_new.py"]}])
def test_a_claim_cannot_unfreeze_a_test(at_red, claim):
    reseal(at_red, as_receipt(at_red.lock, **claim))
    at_red.commit({"calc.py": BROKEN_ADD, "tests/test_old.py": OLD_TEST.replace("== 3", "")})
    at_red.refused("verify", "test-loosened")


def test_a_lock_that_vanished_and_the_hint_mends_it(at_red):
    at_red.lock_file.unlink()
    at_red.commit({"calc.py": CALC_WITH_MUL}, "--no-verify")
    (refusal,) = at_red.json("verify", expect=1)["refusals"]
    assert refusal["code"] == "lock-missing"
    steps = ("git rebase -i", "git restore", "git commit", "git rebase --continue", "tdd resume", "tdd close")
    follow(at_red, refusal["hint"], *steps)
    at_red.tdd("verify")


def test_a_lock_that_a_merge_threw_away(at_red):
    at_red.sh("git switch -q -c other main && git merge -q --no-ff --no-edit -s ours work")
    at_red.refused("verify", "lock-missing")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"hashes": {"tests/test_new.py": "1" * 40}}, "receipt-mismatch"),
        ({"hashes": {}}, "receipt-mismatch"),
        ({"tests": []}, "receipt-mismatch"),
        ({"tests": 7}, "lock-tampered"),
    ],
)
def test_a_receipt_that_does_not_match(started, fields, code):
    started.write({"tests/test_new.py": NEW_TEST, "calc.py": CALC_WITH_MUL})
    forge(started, **fields)
    started.commit()
    started.refused("verify", code)


def test_a_lock_edited_by_hand_or_sent_back_to_open(at_red):
    lock = at_red.lock
    reseal(at_red, lock | {"phase": "open"})
    at_red.commit()
    at_red.lock_file.write_text(json.dumps(lock | {"title": "other"}))
    at_red.commit()
    first, second = (r["message"] for r in at_red.json("verify", expect=1)["refusals"] if r["code"] == "lock-tampered")
    assert first.endswith("it goes back to phase open")
    assert second.endswith("it was edited by hand")


def test_a_slice_open_at_the_tip(at_red):
    answer = at_red.json("verify", expect=1)
    assert ([r["code"] for r in answer["refusals"]], answer["phase"]) == (["slice-open"], "red")
    assert answer["slices"][0]["tests"] == [MUL]


def test_source_outside_any_slice_under_the_policy_of_the_base(started):
    configure_base(started, require_slice=True)
    started.commit({".tdd/config.json": '{"paths": {"free": ["*.py"]}}'})
    started.commit({"calc.py": CALC_WITH_MUL}, "--no-verify")
    assert "[policy]" in started.refused("verify", "slice-required").out


def test_source_passed_off_as_lying_about_at_the_opening(started):
    configure_base(started, require_slice=True)
    before = blob(started, "calc.py")
    started.write({"calc.py": CALC_WITH_MUL})
    claims = {"uncommitted": {"calc.py": blob(started, "calc.py")}, "before": {"calc.py": before}}
    forge(started, "tests/test_old.py", result=None, phase="open", tests=[], hashes={}, **claims)
    started.commit()
    started.refused("verify --allow-open", "slice-required")


def test_source_slipped_into_a_merge(started):
    configure_base(started, require_slice=True)
    started.commit({"README.md": "# more\n"})
    started.sh("git switch -q --detach main && git merge -q --no-ff --no-commit work")
    started.commit({"calc.py": CALC + "EXTRA = 1\n"})
    started.refused("verify", "slice-required")


def test_a_runner_that_gives_nothing_is_no_verdict(closed):
    closed.commit({"tests/conftest.py": "import os\nos._exit(0)\n"})
    assert "log:" not in closed.refused("verify", "runner-crashed", expect=3).text
    assert list((closed.base / "tmp").iterdir()) == []
