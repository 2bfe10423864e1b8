"""Changing a locked test on the record: amendments and disputes."""

from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

CORRECTED = NEW_TEST.replace("(2, 3) == 6", "(2, 4) == 8")


def test_a_plain_amendment_takes_two_calls(red):
    red.tdd("amend tests/test_new.py").reads("""
        AMENDING: tests/test_new.py can be edited
        next: Finish the edit and run `tdd amend`, or put the files back with `tdd amend --cancel`.
    """)
    red.refused("green", "wrong-phase")
    red.write({"tests/test_new.py": CORRECTED, "tests/test_old.py": WEAK_TEST})
    red.refused("amend", "frozen-changed")
    red.tdd("restore")
    assert red.json("amend tests/test_new.py")["phase"] == "red"
    red.commit({"calc.py": CALC_WITH_MUL})
    red.tdd("green")


def test_cancel_puts_the_files_back_and_keeps_the_edit(green):
    green.tdd("amend tests/test_old.py tests/helper.py --reason trial")
    green.write({"tests/test_old.py": WEAK_TEST, "tests/helper.py": "x = 1\n"})
    assert green.json("amend --cancel")["phase"] == "green"
    assert (green.read("tests/test_old.py"), green.exists("tests/helper.py")) == (OLD_TEST, False)
    assert next(green.root.glob(".tdd/local/saved/*/tests/test_old.py")).read_text() == WEAK_TEST


def test_a_test_that_passes_only_once_corrected_needs_a_reason(red):
    partial = CALC_WITH_MUL.replace("a * b", "a * b if b == 4 else 0")
    red.write({"calc.py": partial})
    red.tdd("amend tests/test_new.py")
    red.write({"tests/test_new.py": CORRECTED})
    red.refused("amend", "needs-reason")
    red.tdd("amend --reason typo")
    (amendment,) = red.lock["amendments"]
    assert (amendment["kind"], amendment["reason"], amendment["code_existed"]) == ("reason", "typo", True)
    assert red.read("calc.py") == partial
    assert list((red.base / "tmp").iterdir()) == []
    red.tdd("green")


def test_an_outdated_test_is_retired_on_the_record(red):
    red.write({"calc.py": CALC_WITH_MUL.replace("def add", "def plus")})
    red.refused("green", "regression")
    red.refused("amend tests/test_old.py", "needs-reason")
    red.tdd("amend tests/test_old.py --reason 'add is gone'")
    red.git("rm -q tests/test_old.py")
    red.tdd("amend")
    assert red.lock["amendments"][0]["retired"]["ids"] == ["tests/test_old.py::test_add"]
    red.tdd("close --commit")


def test_force_is_a_persons_and_comes_with_a_reason(green):
    green.refused("amend tests/test_new.py --force", "usage", expect=2)
    green.refused("amend tests/test_new.py --force --reason better", "override", env={"CLAUDECODE": "1"})
    green.tdd("amend tests/test_new.py --force --reason better")
    green.write({"tests/test_new.py": CORRECTED})
    assert green.json("amend", env={"TDD_ROLE": "test-author"})["phase"] == "red"
    assert green.lock["amendments"][0]["kind"] == "force"
    green.tdd("validate test-author")


def test_the_config_is_amended_by_a_person_alone(red):
    red.refused("amend .tdd/config.json --reason slow", "control-path", env={"GEMINI_CLI": "1"})
    red.tdd("amend .tdd/config.json --reason slow")
    red.configure(timeout=5000)
    red.tdd("amend")
    red.commit()
    assert list(red.lock["amendments"][0]["files"]) == [".tdd/config.json"]


def test_an_editable_install_does_not_bring_new_code_into_the_older_tree(project):
    project.sh("mkdir -p src/pkg && git mv calc.py src/pkg/calc.py && touch src/pkg/__init__.py")
    project.commit({"tests/test_old.py": OLD_TEST.replace("import", "from pkg import"), ".gitignore": "_version.py\n"})
    project.write({"src/pkg/_version.py": ""})
    project.commit({"src/pkg/__init__.py": "from . import _version\n"})
    project.env["PYTHONPATH"] = str(project.root / "src")
    project.write({"tests/test_new.py": NEW_TEST.replace("import", "from pkg import")})
    project.tdd("red")
    project.write({"src/pkg/calc.py": CALC_WITH_MUL})
    project.tdd("amend tests/test_new.py --reason better")
    project.write({"tests/test_new.py": CORRECTED.replace("import", "from pkg import")})
    assert project.json("amend")["tests"][0]["kind"] == "missing-name"


def test_a_dispute_stops_the_slice_until_a_person_upholds_the_test(red):
    red.write({"calc.py": CALC + "x = 1\n"})
    red.tdd("dispute test_mul --reason 'six is wrong'", env={"TDD_ROLE": "implementer"}).reads("""
        DISPUTED: tests/test_new.py::test_mul
          six is wrong
        next: Stop here, and report the dispute. A person upholds the test with `tdd resolve --reason "..."`, or corrects it with `tdd amend tests/test_new.py --force --reason "..."`.
    """)
    red.commit()
    red.write({"calc.py": CALC_WITH_MUL})
    red.refused("git commit -am more", "source-paused")
    red.refused("green", "wrong-phase")
    red.refused("resolve --reason right", "override", env={"TDD_ROLE": "lead"})
    assert red.json("resolve --reason right")["phase"] == "red"
    assert red.lock["disputes"][0]["settled"] == "upheld"
    red.tdd("green")


def test_or_corrects_it(red):
    red.refused("dispute tests/test_new.py::test_nul --reason wrong", "no-such-test", expect=2)
    red.tdd("dispute tests/test_new.py::test_mul --reason wrong")
    red.refused("amend tests/test_new.py --reason agreed", "needs-force")
    red.tdd("amend tests/test_new.py --force --reason agreed")
    assert red.json("amend --cancel")["phase"] == "disputed"
    red.tdd("amend tests/test_new.py --force --reason agreed")
    red.write({"tests/test_new.py": CORRECTED})
    assert red.json("amend")["phase"] == "red"
    assert red.lock["disputes"][0]["settled"] == "corrected"
