"""What `verify` and `prove` say about a failure that may not be the change's."""

import pytest
from support.branches import as_receipt, configure_base, forge, on_main, reseal, verified
from support.run_log import create_run_log
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST

COPY = {"TDD_SANDBOX": "copy"}
# It fails in the first run after the file $FAIL_ONCE was filled.
FLAKY_TEST = """
    import os, pathlib
    import calc

    def test_flaky():
        trigger = pathlib.Path(os.environ["FAIL_ONCE"])
        must_fail = trigger.read_text()
        trigger.write_text("")
        assert not must_fail
"""


def add_to_base(box, files):
    on_main(box, files)
    box.git("rebase -q main")


def commit_slice(box, test_source):
    box.write({"tests/test_new.py": test_source})
    lock = forge(box, result=None)
    box.commit()
    reseal(box, as_receipt(lock))
    box.commit({"calc.py": CALC_WITH_MUL})


def test_a_dependency_upgrade_that_breaks_a_test_is_not_verified(started):
    test = "import library\n\n\ndef test_version():\n    assert library.VERSION == 1\n"
    add_to_base(started, {"tests/test_library.py": test, "requirements.txt": "library==1\n"})
    started.write({"../packages/library.py": "VERSION = 2\n"})
    started.env["PYTHONPATH"] = str(started.base / "packages")
    started.commit({"requirements.txt": "library==2\n"})
    (refusal,) = started.json("verify", expect=3)["refusals"]
    assert (refusal["code"], refusal["test"]) == ("fails-at-base", "tests/test_library.py::test_version")
    assert "requirements.txt" in refusal["message"] and "`--allow-failing`" in refusal["hint"]
    assert "known-failure" in verified(started, "--allow-failing")[1]


def test_a_run_in_which_no_test_passes_is_never_a_pass(started):
    fixture = "import os, pytest\n\n\n@pytest.fixture(autouse=True)\ndef database():\n    os.environ['DATABASE_URL']\n"
    add_to_base(started, {"tests/conftest.py": fixture})
    started.commit({"calc.py": CALC.replace("+", "-")})
    assert "--allow-failing" not in started.refused("verify", "fails-at-base", expect=3).text
    started.refused("verify --allow-failing", "no-test-passes", expect=3)
    started.commit({"calc.py": CALC})
    commit_slice(started, NEW_TEST)
    started.refused("verify --allow-failing", "sandbox-differs", expect=3)
    started.refused("prove", "sandbox-differs", expect=3)


def test_a_base_that_gives_no_verdict_excuses_nothing(started):
    add_to_base(started, {"tests/conftest.py": "import os\nos._exit(0)\n", "tests/test_new.py": NEW_TEST})
    started.commit({"tests/conftest.py": ""})
    assert "[base-unknown]" in started.refused("verify --allow-failing", "tip-fails").text


def test_an_open_slice_excuses_only_its_red(started):
    started.tdd("open Multiply")
    started.commit({"tests/test_new.py": NEW_TEST})
    started.refused("verify --allow-open", "tip-fails")


def test_prove_gives_no_verdict_on_a_test_that_fails_at_both_ends(started):
    failing_test = "\n\ndef test_broken():\n    assert calc.add(1, 1) == 3\n"
    add_to_base(started, {"tests/test_old.py": OLD_TEST + failing_test})
    started.commit({"calc.py": CALC_WITH_MUL, "tests/test_old.py": OLD_TEST + failing_test + NEW_TEST})
    started.refused("prove", "fails-at-base", expect=3)
    assert started.json("prove --allow-failing")["known_failures"] == ["tests/test_old.py::test_broken"]


def test_a_test_that_cannot_pass_in_a_copy_is_inconclusive(started):
    started.env["ROOT_HEX"] = str(started.root.resolve()).encode().hex()
    path_check = "    import os\n    assert os.getcwd().encode().hex() == os.environ['ROOT_HEX'], 'moved'\n    assert"
    commit_slice(started, NEW_TEST.replace("    assert", path_check))
    for command in ("verify", "prove"):
        assert "in the copy sandbox" in started.refused(command, "sandbox-differs", expect=3, env=COPY).text


def test_a_write_that_the_sandbox_denies_is_inconclusive(started):
    output_file = started.base / "output.txt"
    commit_slice(started, NEW_TEST + f"    open({str(output_file)!r}, 'w').close()\n")
    answer = started.json("verify", expect=None, env=COPY)
    if not answer["sandbox"]["confined"]:
        pytest.skip("this system cannot confine writes")
    assert [refusal["code"] for refusal in answer["refusals"]] == ["sandbox-differs"]
    assert "denied a write" in started.refused("prove", "sandbox-differs", expect=3, env=COPY).text


@pytest.mark.parametrize(
    ("files", "fail_on", "exit_code"),
    [
        ({"calc.py": f"# A comment.\n{CALC}"}, [], 0),
        ({"other.py": "X = 2\n"}, [], 0),
        ({"calc.py": CALC_WITH_MUL}, [], 3),
        ({"README.md": "# more\n"}, ["flaky-test"], 1),
    ],
    ids=["a comment", "code that it does not reach", "code that it reaches", "fail_on"],
)
def test_a_test_that_passes_its_retry(started, files, fail_on, exit_code):
    on_main(started, {"tests/test_flaky.py": FLAKY_TEST, "other.py": "X = 1\n"})
    configure_base(started, fail_on=fail_on)
    started.commit(files)
    trigger = create_run_log(started)
    trigger.write_text("fail")
    answer = started.json("verify", expect=exit_code, env={"FAIL_ONCE": str(trigger)})
    assert [refusal["code"] for refusal in answer["refusals"]] == ["flaky-test"] * bool(exit_code)
    assert ("flaky-test" in [notice["kind"] for notice in answer["notices"]]) == (not fail_on)
    assert answer["retry_runs"] == 1


def test_a_test_that_fails_only_after_another_is_not_flaky(started):
    add_to_base(
        started, {"tests/test_state.py": "import os\n\n\ndef test_clean():\n    assert 'LEAK' not in os.environ\n"}
    )
    started.commit({"calc.py": "import os\n\n\ndef add(a, b):\n    os.environ['LEAK'] = '1'\n    return a + b\n"})
    started.refused("verify", "tip-fails")
