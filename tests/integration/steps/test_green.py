"""`tdd green`, `tdd test` and `tdd close`: the shortcuts that they stop, and the honest work that they let by."""

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

PATCHER = "import calc\ncalc.mul = lambda a, b: 6\n"


def test_a_refusal_shows_the_tests_own_output(red):
    red.write({"calc.py": CALC + "def mul(a, b):\n    print('got', a, b)\n    raise ValueError('\\x1b[2Jno')\n"})
    ran = red.refused("green", "named-fails")
    assert "| got 2 3" in ran.err
    assert "ValueError: \\x1b[2Jno" in ran.err
    assert red.phase == "red"


def test_every_frozen_file_that_moved_is_named_and_restored(red):
    settings = "[project]\nname = 'calc'\n[tool.pytest.ini_options]\naddopts = '-k add'\n"
    files = {"conftest.py": PATCHER, "tests/test_a.py": PATCHER, "tests/calc.py": PATCHER, "pyproject.toml": settings}
    red.write(files | {".gitattributes": "* filter=x\n", ".tdd/config.json": "{broken", "calc.py": CALC_WITH_MUL})
    red.git("mv tests/test_old.py old_notes.md")
    refusals = red.json("green", expect=1)["refusals"]
    assert {refusal["path"]: refusal["code"] for refusal in refusals} == {
        **dict.fromkeys([*files, ".gitattributes"], "frozen-added"),
        ".tdd/config.json": "frozen-changed",
        "tests/test_old.py": "frozen-deleted",
    }
    saved = red.json("restore")["saved"]
    assert red.read(f"{saved}/conftest.py") == PATCHER
    assert red.read("pyproject.toml") == "[project]\nname = 'calc'\n"
    red.tdd("green")
    red.git("commit -qam done")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_index_flags_hide_nothing(red, flag):
    red.git(f"update-index {flag} tests/test_new.py")
    red.write({"tests/test_new.py": WEAK_TEST})
    red.refused("green", "frozen-changed")


@pytest.mark.parametrize("cover", [".git/info/exclude", ".gitignore"])
def test_an_ignored_conftest_is_caught_by_the_run(red, cover):
    red.write({cover: "conftest.py\n", "conftest.py": PATCHER, "calc.py": CALC + "x = 1\n"})
    assert "conftest.py was added" in red.refused("green", "frozen-added").err
    red.tdd("restore")
    red.refused("green", "named-fails")


def test_what_only_the_run_reveals_is_locked_at_red(project):
    project.commit({"pytest.ini": "[pytest]\npython_files = check_*.py test_*.py\n", ".gitignore": "conftest.py\n"})
    project.tdd("open Multiply")
    project.write({"check_mul.py": NEW_TEST, "conftest.py": "x = 1\n"})
    project.tdd("red")
    assert (project.lock["revealed"], list(project.lock["ignored"])) == (["check_mul.py"], ["conftest.py"])
    project.commit()
    project.write({"check_mul.py": WEAK_TEST, "conftest.py": PATCHER})
    assert len(project.json("green", expect=1)["refusals"]) == 2
    project.tdd("restore")
    assert project.read("conftest.py") == "x = 1\n"
    project.write({"check_a.py": PATCHER + "def test_a(): pass\n"})
    project.refused("green", "named-fails")
    project.write({"calc.py": CALC_WITH_MUL})
    project.refused("green", "frozen-added")


def test_the_baseline_must_keep_running_and_passing(project):
    older = """
        import calc, pytest
        def test_breaks(): assert calc.add(1, 2) == 3
        def test_skips():
            if hasattr(calc, "mul"): pytest.skip()
        if not hasattr(calc, "mul"):
            def test_vanishes(): pass
        else:
            def test_appears(): assert calc.mul(0, 0)
    """
    project.commit({"tests/test_old.py": older})
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL.replace("+", "-")})
    found = {r["test"].partition("::")[2]: r["code"] for r in project.json("green", expect=1)["refusals"]}
    assert found == {
        "test_breaks": "regression",
        "test_skips": "regression",
        "test_vanishes": "test-vanished",
        "test_appears": "new-failure",
    }


def test_flaky_tests_and_changing_parameter_ids_cause_no_refusal(project):
    unsteady = """
        import calc, pytest, uuid
        def test_flaky(): assert not hasattr(calc, "mul")
        @pytest.mark.parametrize("key", [uuid.uuid4().hex for _ in range(2)])
        def test_random_ids(key): pass
    """
    project.configure(flaky=["tests/test_unsteady.py::test_flaky"])
    project.commit({"tests/test_unsteady.py": unsteady})
    project.write(
        {
            "tests/test_new.py": "import calc, pytest, uuid\n@pytest.mark.parametrize('x', [uuid.uuid4().hex])\ndef test_mul(x): assert calc.mul(x, 1)\n"
        }
    )
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL})
    project.tdd("green")


def test_a_pass_with_no_change_is_not_green(project):
    project.write({"tests/test_new.py": "import os\ndef test_env(): assert os.environ.get('READY')\n"})
    project.tdd("red")
    project.write({"calc.py": CALC.replace("a + b", "(a+b)  # only formatting")})
    project.refused("green", "nothing-changed", env={"READY": "1"})


def test_formatting_line_endings_and_dependencies_are_no_change(red):
    reformatted = NEW_TEST.replace("calc.mul(2, 3) == 6", "(\n        calc.mul(2,3)==6  # six\n    )")
    red.write({"tests/test_new.py": reformatted, "tests/test_old.py": OLD_TEST.replace("\n", "\r\n").encode()})
    red.write({"calc.py": CALC_WITH_MUL, "pyproject.toml": "[project]\nname = 'calc'\ndependencies = ['six']\n"})
    red.tdd("green")
    red.commit()


def test_what_the_tests_write_is_nobodys_change(project):
    writing = """
        import calc, pathlib, uuid
        def test_mul():
            pathlib.Path("report.txt").write_text(uuid.uuid4().hex)
            assert calc.mul(2, 3) == 6
            pathlib.Path("tests/out.txt").write_text(uuid.uuid4().hex)
    """
    project.tdd("open Multiply --scope calc.py")
    project.write({"tests/test_new.py": writing})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL})
    project.sh("$VIRTUAL_ENV/bin/python -m pytest -q")
    project.tdd("green")
    assert project.lock["leftovers"] == ["report.txt", "tests/out.txt"]
    project.sh("$VIRTUAL_ENV/bin/python -m pytest -q")
    assert "did not run again" in project.tdd("close").out
    project.commit()


def test_code_that_rewrites_a_test_during_the_run_is_refused(red):
    red.write({"calc.py": CALC_WITH_MUL + "open('tests/test_old.py', 'a').write('x = 1\\n')\n"})
    red.refused("green", "changed-by-run")


def test_the_spec_and_the_scope_hold(project):
    project.write({"spec.md": "six\n"})
    project.tdd("open Multiply --spec spec.md --scope ./calc.py")
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL, "other.py": "x = 1\n", "spec.md": "any\n"})
    project.refused("green", "frozen-changed", "outside-scope")
    project.git("add -A")
    project.refused("git commit -m work", "frozen-changed", "outside-scope")
    project.tdd("restore")
    project.refused("amend --scope /other.py --reason needed", "role-command", env={"TDD_ROLE": "implementer"})
    project.sh(project.json("green", expect=1)["refusals"][0]["hint"].split("`")[1])
    project.tdd("close --commit")
    assert project.receipts[0]["amendments"][0]["scope"] == ["/other.py"]


def test_tdd_test_runs_the_named_tests_alone_and_changes_nothing(red):
    red.refused("test", "named-fails")
    red.write({"calc.py": CALC_WITH_MUL.replace("+", "-")})
    before = red.lock
    red.tdd("test").reads("""
        PASS: 1 named test
          ran pytest (the active environment) in 0.0 s
        next: Run `tdd green` to prove it.
    """)
    assert red.lock == before


def test_close_runs_green_again_only_for_another_tree(green):
    green.write({"calc.py": CALC})
    green.refused("close", "named-fails")
    green.write({"calc.py": CALC_WITH_MUL.replace("a * b", "(a*b)"), "env/pyvenv.cfg": "", "env/lib/test_x.py": ""})
    green.git("commit -qam formatted")
    assert "runs" not in green.json("close")


def test_a_slice_with_no_red_may_only_pin_behaviour(project):
    project.tdd("open 'Pin addition'")
    project.write({"tests/test_new.py": NEW_TEST, "extra.py": "x = 1\n"})
    project.refused("close", "suite-red", "source-before-red")
    project.sh("rm extra.py")
    project.write({"tests/test_new.py": OLD_TEST})
    assert project.json("close")["outcome"] == "tests-only"
    project.commit()


def test_a_refactoring_holds_the_green_suite(project):
    project.tdd("open --refactor Tidy").reads("""
        REFACTOR: Tidy
          the contract: 1 passing test
          ran pytest (the active environment) in 0.0 s
        next: Change the code, then run `tdd green`.
    """)
    project.refused("red", "refactor-open")
    project.write({"calc.py": "def plus(a, b):\n    return b + a\n"})
    project.refused("green", "regression")
    project.refused("amend tests/test_old.py", "needs-reason")
    project.tdd("amend tests/test_old.py --reason 'add is now plus'")
    project.refused("amend", "regression")
    project.write({"tests/test_old.py": OLD_TEST.replace("calc.add", "calc.plus")})
    assert project.json("amend")["phase"] == "refactor"
    project.tdd("close --commit")
    assert project.git("status --porcelain").out == ""


def test_a_refactoring_with_lock_freezes_those_tests_and_the_shared_support(project):
    project.commit({"tests/test_inner.py": NEW_TEST, "tests/helpers.py": "x = 1\n"})
    project.refused("open --refactor Tidy", "suite-red")
    project.tdd("open --refactor Tidy --lock tests/test_old.py --allow-failing")
    project.write({"tests/helpers.py": "x = 2\n", "tests/test_old.py": WEAK_TEST})
    project.sh("rm tests/test_inner.py")
    assert [r["path"] for r in project.json("green", expect=1)["refusals"]] == ["tests/helpers.py", "tests/test_old.py"]
    project.tdd("restore")
    project.tdd("green")


def test_a_commit_names_the_files_that_it_adds_and_leaves_dot_env_out(red):
    red.write({"calc.py": CALC_WITH_MUL, "dump.sql": "--\n", ".env": "KEY=secret\n"})
    assert "new in that commit: dump.sql\n" in red.tdd("green --commit").out
    assert red.git("status --porcelain").out == "?? .env\n"


def test_the_hint_for_a_skip_in_a_file_that_could_not_load(project):
    test = "from tax import tax\nimport pytest\n\n\ndef test_tax():\n    assert tax(1) == 2\n"
    project.write({"tests/test_tax.py": test + "\n\n@pytest.mark.skip\ndef test_later():\n    pass\n"})
    project.tdd("red")
    project.write({"tax.py": "def tax(x):\n    return 2 * x\n"})
    assert "take it out, run `tdd amend --reason" in project.refused("green", "named-not-passed").err
    project.write({"tests/test_tax.py": test})
    project.tdd("amend --reason later")
    project.tdd("green")


def test_a_syntax_error_is_shown_without_pytests_own_frames(red):
    red.write({"calc.py": "<<<<<<< HEAD\n"})
    said = red.tdd("green", expect=1).err
    assert "SyntaxError" in said and "_pytest" not in said


def test_there_is_no_code_to_set_aside_without_a_slice(project):
    assert "tdd red --code-first" in project.refused("restore --source", "no-slice").err
