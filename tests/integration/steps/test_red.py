"""`tdd red`: targets, what it refuses, and what it records."""

from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

CASES = """
    import calc, pytest

    def test_old(): assert calc.add(1, 1) == 2

    class TestMul:
        def test_one(self): assert calc.mul(1, 1) == 1
        def test_two(self): assert calc.mul(1, 2) == 2

    @pytest.mark.parametrize("word", ["é日", "a::b [c]"])
    def test_words(word): assert calc.mul(word, 1) == word

    @pytest.mark.parametrize("number", range(40))
    def test_many(number): assert calc.mul(number, 1) == number
"""


def ids(answer):
    return [test["id"].partition("::")[2] for test in answer["tests"]]


def test_every_form_of_target_from_a_subdirectory(project):
    project.write({"tests/test_new.py": CASES})
    targets = (
        r"./test_new.py::TestMul '..\tests\test_new.py::test_words[é日]' 'tests/test_new.py::test_words[a::b [c]]'"
    )
    answer = project.json(f"red {targets} test_new.py::test_many", cwd="tests")
    assert ids(answer) == [
        "TestMul::test_one",
        "TestMul::test_two",
        r"test_words[\xe9\u65e5]",
        "test_words[a::b [c]]",
        "test_many",
    ]
    assert answer["tests"][-1]["cases"] == 40
    project.write({"calc.py": CALC_WITH_MUL})
    assert project.json("green", cwd="tests")["passed"] == 46


def test_with_no_target_the_red_is_what_fails_in_the_changed_files(project):
    project.write({"tests/test_old.py": OLD_TEST + NEW_TEST + "\n\ndef test_pin():\n    assert calc.add(0, 0) == 0\n"})
    answer = project.json("red")
    assert (ids(answer), answer["passed"], answer["changed_tests"]) == (["test_mul"], 2, ["tests/test_old.py"])


def test_all_that_is_wrong_is_said_at_once(project):
    project.tdd("open Multiply").reads("""
        OPEN: Multiply
        next: Write a failing test, then run `tdd red`.
    """)
    tests = """
        import pytest
        def test_passes(): pass
        @pytest.mark.skip(reason="later")
        def test_skipped(): pass
        def test_todo():
            assert False
    """
    project.write({"tests/test_new.py": tests, "tests/test_empty.py": "", "calc.py": CALC.replace("+", "-")})
    project.write(
        {"tests/test_old.py": "import calc\ndef test_add():\n    total = calc.add(1, 2)\n    assert total == 3\n"}
    )
    project.tdd("red tests/test_new.py tests/test_empty.py", expect=1).reads("""
        REFUSED: calc.py is source, and changed before RED [source-before-red]
          next: Run `tdd restore --source`, which sets the code aside and says how to get it back, then `tdd red`. To leave the code where it is, run `tdd red --code-first`.
        REFUSED: tests/test_new.py::test_passes passes, so it proves nothing new [red-passes]
          next: Name only tests that fail; with no target, `tdd red` finds them. To keep a test of existing behaviour, run `tdd open "TITLE"` and `tdd close`.
        REFUSED: tests/test_new.py::test_skipped is skipped, which is not a failure [red-skipped]
            | Skipped: later
          next: Make it a plain test that runs and fails, then run `tdd red`.
        REFUSED: tests/test_new.py::test_todo fails for a wrong reason: it fails whatever the code does [wrong-reason]
            |     def test_todo():
            | >       assert False
            | E       assert False
            | tests/test_new.py:6: AssertionError
          next: Assert on what the code should do, then run `tdd red`.
        REFUSED: no test was collected from tests/test_empty.py [no-tests]
          next: Write a test there that the runner collects, then run `tdd red`.
        REFUSED: tests/test_old.py::test_add fails too, and only the named tests may fail [other-failure]
            |     def test_add():
            |         total = calc.add(1, 2)
            | >       assert total == 3
            | E       assert -1 == 3
            | tests/test_old.py:4: AssertionError
          next: Mend it, name it as a target too, or record it as a known failure with `--allow-failing`.
    """)
    assert project.phase == "open"


def test_code_written_too_early_is_set_aside_and_comes_back(project):
    project.tdd("open Multiply")
    project.write({"tests/test_new.py": NEW_TEST, "calc.py": CALC_WITH_MUL, "extra.py": "x = 1\n"})
    project.refused("red", "source-before-red", "red-passes")
    way_back = project.tdd("restore --source").out.partition("to get it back: ")[2].splitlines()[0]
    assert not project.exists("extra.py")
    project.tdd("red")
    project.sh(way_back)
    project.tdd("green")


def test_uncommitted_source_is_listed_and_is_not_the_slices(project):
    project.write({"tests/test_new.py": NEW_TEST, "notes.py": "x = 1\n"})
    assert "since it changed before the slice opened: notes.py" in project.tdd("red").out
    assert list(project.lock["uncommitted"]) == ["notes.py"]
    project.commit()


def test_known_failures_may_keep_failing_but_no_others(project):
    project.commit({"tests/test_bad.py": "import calc\ndef test_bad(): assert calc.add(1, 1) == 3\n"})
    project.write({"tests/test_new.py": NEW_TEST})
    project.refused("red", "other-failure")
    assert project.json("red --allow-failing")["known_failures"] == ["tests/test_bad.py::test_bad"]
    project.write({"calc.py": CALC_WITH_MUL})
    assert project.json("green")["failing"] == ["tests/test_bad.py::test_bad"]


def test_a_file_that_cannot_load_is_red_as_a_whole(project):
    skipped = "\n\n@pytest.mark.skip\ndef test_elsewhere():\n    pass\n"
    project.commit({"tests/test_old.py": "import pytest\n" + OLD_TEST + skipped})
    new = "\n\ndef test_mul():\n    assert mul(2, 3) == 6\n"
    project.write({"tests/test_old.py": "from calc import mul\n" + project.read("tests/test_old.py") + new})
    assert "test_mul" in project.refused("red tests/test_old.py::test_mull", "no-such-test", expect=2).err
    assert project.json("red tests/test_old.py::test_mul")["tests"][0]["unloaded"]

    project.write({"calc.py": CALC + "def mul(a, b):\n    import pytest\n    pytest.skip()\n"})
    assert "test_mul is skipped" in project.refused("green", "named-not-passed").err
    project.write({"calc.py": CALC_WITH_MUL})
    assert project.json("green")["passed"] == 2


def test_a_doctest_in_source_joins_the_baseline_and_cannot_be_named(project):
    documented = 'def half(x):\n    """\n    >>> half(4)\n    2\n    """\n    return x // 2\n'
    project.commit({"pytest.ini": "[pytest]\naddopts = --doctest-modules\n", "half.py": documented})
    project.write({"tests/test_new.py": NEW_TEST})
    project.refused("red half.py::half.half tests/test_new.py", "test-in-source", "red-passes")
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL, "half.py": "def half(x):\n    return x // 2\n"})
    project.refused("green", "test-vanished")
    project.tdd("amend half.py --reason 'the example moved to the manual'")
    assert "retired: half.py::half.half" in project.tdd("amend").out
    project.tdd("green")


def test_red_after_green_closes_the_slice_and_opens_the_next(green):
    green.append("tests/test_new.py", "\n\ndef test_neg():\n    assert calc.add(1, 0) == 1\n")
    green.refused("red", "red-passes")
    assert green.phase == "green"
    green.write({"tests/test_new.py": NEW_TEST + "\n\ndef test_neg():\n    assert calc.neg(1) == -1\n"})
    green.tdd("red").reads("""
        RED: tests/test_new.py::test_neg fails
          a name of the project's is missing (AttributeError: module 'calc' has no attribute 'neg')
          closed "mul" on its GREEN
          2 other tests passed, and must go on passing
          locked: tests/test_new.py, and every other test file
          kept the last results of 1 test file of pytest, since nothing that they use has changed
          ran pytest (the active environment) in 0.0 s
        next: Write the code, then run `tdd green`.
    """)
    green.append("calc.py", "\n\ndef neg(a):\n    return -a\n")
    green.tdd("green")
    green.tdd("close")
    green.commit()
    assert [receipt["title"] for receipt in green.receipts] == ["mul", "neg"]


def test_red_after_green_needs_the_source_that_was_proved(green):
    green.write({"calc.py": CALC_WITH_MUL + "x = 1\n", "tests/test_next.py": NEW_TEST.replace("mul", "div")})
    green.refused("red", "source-since-green")
    way_back = green.tdd("restore").out.partition("to get it back: ")[2].splitlines()[0]
    green.tdd("green")
    green.sh(way_back)
    green.tdd("red")


def test_a_test_dropped_between_slices_is_on_the_record(green):
    green.write({"tests/test_new.py": NEW_TEST.replace("mul", "div")})
    assert "retired: tests/test_new.py::test_mul" in green.tdd("red").out
    assert green.lock["retired"]["ids"] == ["tests/test_new.py::test_mul"]


def test_red_in_red_is_a_plain_amendment(red):
    red.tdd("red")
    assert red.lock["amendments"] == []
    red.write({"tests/test_new.py": WEAK_TEST})
    red.refused("red", "red-passes")
    red.write({"tests/test_new.py": NEW_TEST.replace("2, 3", "3, 2"), "tests/test_more.py": NEW_TEST})
    assert ids(red.json("red")) == ["test_mul", "test_mul"]
    (amendment,) = red.lock["amendments"]
    assert (amendment["kind"], amendment["code_existed"]) == ("plain", False)
    assert "+    assert calc.mul(3, 2) == 6" in amendment["diff"]
    red.commit()


def test_repeats_must_agree(project):
    counting = """
        import os, pathlib
        def next_number():
            file = pathlib.Path(os.environ["TMPDIR"], "count")
            file.write_text((file.read_text() if file.exists() else "") + "x")
            return len(file.read_text())
    """
    project.commit({"dice.py": counting})
    project.write(
        {"tests/test_new.py": "import dice\ndef test_roll(): assert dice.next_number() in (2, 5, 6, 8, 9, 10)\n"}
    )
    assert "another result in run 2 of 3" in project.refused("red --repeat 3", "unsteady").err
    project.tdd("red --repeat 2")
    project.append("dice.py", "x = 1\n")
    project.refused("green --repeat 2", "unsteady")
    project.tdd("green --repeat 2")
    assert (project.lock["red"]["repeat"], project.lock["green"]["repeat"]) == (2, 2)
