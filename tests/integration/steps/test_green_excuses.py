"""Which failures `green` excuses, and which tests it runs again."""

import shutil

import pytest
from support.run_log import create_run_log
from support.sandbox import CALC_WITH_MUL, NEW_TEST

# It fails in the first run after the file $FAIL_ONCE was filled.
FLAKY_TEST = """
def test_flaky():
    import os, pathlib
    trigger = pathlib.Path(os.environ["FAIL_ONCE"])
    must_fail = trigger.read_text()
    trigger.write_text("")
    assert not must_fail
"""
# It cannot pass in a copy.
PATH_DEPENDENT_TEST = """
    import os
    import calc

    def test_sum():
        if os.getcwd().encode().hex() != os.environ["ROOT_HEX"]:
            raise RuntimeError("not the project's path")
        assert calc.add(2, 2) == int(os.environ["EXPECTED_SUM"])
"""


def prove_red(box, files, options=""):
    box.commit(files)
    box.git("switch -q -c work")
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd(f"red --commit {options}")


def drop_baseline(box):
    shutil.rmtree(box.root / ".tdd/local/baselines")


def use_copy_sandbox(box, expected_sum):
    root_hex = str(box.root.resolve()).encode().hex()
    box.env |= {"TDD_SANDBOX": "copy", "ROOT_HEX": root_hex, "EXPECTED_SUM": str(expected_sum)}


def test_a_test_that_cannot_pass_in_the_sandbox_is_no_known_failure(plain):
    use_copy_sandbox(plain, 4)
    prove_red(plain, {"tests/test_sum.py": PATH_DEPENDENT_TEST})
    drop_baseline(plain)
    plain.write({"calc.py": CALC_WITH_MUL.replace("a + b", "3")})
    assert "the copy sandbox" in plain.refused("green", "sandbox-differs", expect=3).text
    plain.write({"calc.py": CALC_WITH_MUL})
    plain.tdd("close")
    assert "known_failures" not in plain.receipts[0]


def test_the_hint_makes_green_observe_a_failure_that_the_sandbox_cannot_reproduce(plain):
    use_copy_sandbox(plain, 5)
    prove_red(plain, {"tests/test_sum.py": PATH_DEPENDENT_TEST}, "--allow-failing")
    drop_baseline(plain)
    plain.write({"calc.py": CALC_WITH_MUL})
    hint = plain.refused("green", "sandbox-differs", expect=3).text
    assert "`tdd restore --source`" in hint and "`tdd green --all`" in hint
    plain.tdd("restore --source")
    plain.refused("green --all", "named-fails")
    plain.write({"calc.py": CALC_WITH_MUL})
    assert plain.json("green")["failing"] == ["tests/test_sum.py::test_sum"]


def test_a_failure_from_upstream_is_excused_only_if_it_is_the_same_and_is_not_on_record(plain):
    prove_red(plain, {})
    plain.git("switch -q main")
    plain.commit({"tests/test_sum.py": "import calc\n\n\ndef test_sum():\n    assert calc.add(2, 2) == 5\n"})
    plain.sh("git switch -q work && git rebase -q main")
    plain.write({"calc.py": CALC_WITH_MUL.replace("a + b", "3")})
    plain.refused("green", "new-failure")
    plain.write({"calc.py": CALC_WITH_MUL})
    assert "still failing" in plain.tdd("close --commit").text
    assert [plain.receipts[0][key]["count"] for key in ("known_failures", "allowed_failures")] == [1, 0]
    plain.refused("verify", "fails-at-base", expect=3)


@pytest.mark.parametrize(("imports", "exit_code"), [("", 0), ("import calc\n", 3)])
def test_a_test_that_passes_its_retry(plain, imports, exit_code):
    trigger = create_run_log(plain)
    plain.env["FAIL_ONCE"] = str(trigger)
    prove_red(plain, {"tests/test_flaky.py": imports + FLAKY_TEST})
    plain.write({"calc.py": CALC_WITH_MUL})
    trigger.write_text("fail")
    assert "[flaky-test]" in plain.tdd("green --all", expect=exit_code).text


def test_a_named_test_gets_no_retry(plain):
    trigger = create_run_log(plain)
    plain.env["FAIL_ONCE"] = str(trigger)
    plain.write({"tests/test_flaky.py": FLAKY_TEST})
    trigger.write_text("fail")
    plain.tdd("red")
    plain.write({"calc.py": CALC_WITH_MUL})
    trigger.write_text("fail")
    plain.refused("green --all", "named-fails")


def test_a_test_that_fails_only_after_another_is_not_flaky(plain):
    prove_red(plain, {"tests/test_state.py": "import os\n\n\ndef test_clean():\n    assert 'LEAK' not in os.environ\n"})
    plain.write({"calc.py": CALC_WITH_MUL.replace("return a * b", "__import__('os').environ['LEAK'] = '1'; return 6")})
    plain.refused("green --all", "regression")
