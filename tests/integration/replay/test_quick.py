"""`verify --quick` gives the verdict of the full mode on whatever is still broken at the tip."""

import pytest
from support.branches import BOTH, MUL, as_receipt, forge, on_main, reseal, verified
from support.forked import forked_json
from support.sandbox import CALC_WITH_MUL, NEW_TEST, OLD_TEST

ADD = "tests/test_old.py::test_add"
BREAK_ADD, BREAK_MUL = "add = max\n", "mul = max\n"
SKIP_MUL = "import pytest\nmul = lambda a, b: pytest.skip()\n"


def _slice(box, name, code="", known=(), test=""):
    """A slice with a test file of its own, whose GREEN is claimed and never run."""
    file = f"tests/test_{name}.py"
    box.write({file: f"import calc\n\n\ndef test_it():\n    assert calc.{name.upper()}\n{test}"})
    lock = forge(box, f"{file}::test_it", name, result=None)
    box.commit()
    box.append("calc.py", f"{name.upper()} = 1\n{code}")
    claims = {"known_failures": {"count": len(known), "digest": "0", "ids": list(known)}} if known else {}
    reseal(box, as_receipt(lock, **claims))
    box.commit()


def _in_base(box, files):
    on_main(box, files)
    box.git("rebase -q main")


def _as_in_full_mode(box, *flags):
    """The refusals, as codes and slices, once both modes have given the same answer."""
    full, quick = (forked_json(box, ["verify", *flags, *mode]) for mode in ([], ["--quick"]))
    for answer in (full, quick):
        answer["refusals"] = [(r["code"], r.get("slice"), r.get("test")) for r in answer["refusals"]]
    assert [quick[key] for key in ("refusals", "notices")] == [full[key] for key in ("refusals", "notices")]
    assert quick["suite_runs"] == 2
    return [refusal[:2] for refusal in quick["refusals"]]


@pytest.mark.parametrize(
    ("code", "known", "refusals"),
    [
        (BREAK_ADD, [], [("regression", "a"), ("tip-fails", None)]),
        (BREAK_MUL, [MUL], [("known-failure-passed", "a")]),
        (SKIP_MUL, [], [("regression", "a")]),
        (SKIP_MUL.replace("mul", "add"), [], [("regression", "a")]),
    ],
    ids=["an older test fails", "a named test is called known", "a named test is skipped", "an older test is skipped"],
)
def test_a_slice_in_the_middle_breaks_a_test_in_another_file(closed, code, known, refusals):
    _slice(closed, "a", code, known)
    _slice(closed, "b")
    assert _as_in_full_mode(closed) == refusals


@pytest.mark.parametrize(
    "hide",
    [
        "git rm -q tests/test_old.py",
        "sed -i.bak 's/ == 3//' tests/test_old.py && rm tests/*.bak",
        "sed -i.bak 's/== 3/== 2/' tests/test_old.py && rm tests/*.bak",
    ],
    ids=["deleted", "weakened", "made to expect the break"],
)
def test_the_broken_test_is_hidden_later(closed, hide):
    _slice(closed, "a", BREAK_ADD)
    closed.sh(hide)
    closed.commit()
    assert ("regression", "a") in _as_in_full_mode(closed)


def test_the_broken_test_is_kept_out_of_the_suite(closed):
    _slice(closed, "a", BREAK_ADD)
    closed.commit({"tests/conftest.py": "collect_ignore = ['test_old.py']\n"})
    assert "[test-gone]" in closed.refused("verify --quick", "test-loosened").out


def test_the_broken_test_moves_to_another_file(closed):
    _slice(closed, "a", SKIP_MUL.replace("mul", "add"))
    closed.git("mv tests/test_old.py tests/test_moved.py")
    closed.commit()
    assert _as_in_full_mode(closed) == [("regression", "a")]


def test_an_open_slice_names_the_broken_test_as_its_red(closed):
    _slice(closed, "a", BREAK_ADD)
    _slice(closed, "b")
    forge(closed, ADD, "open", result=None)
    closed.commit()
    assert _as_in_full_mode(closed, "--allow-open") == [("regression", "a")]


def test_a_failure_of_the_base_is_mended_and_broken_again(started):
    _in_base(started, {"tests/test_new.py": NEW_TEST})
    started.tdd(f"red {MUL} --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("close --commit")
    _slice(started, "a", BREAK_MUL)
    _slice(started, "b")
    assert _as_in_full_mode(started) == [("regression", "a"), ("fails-at-base", None)]


def test_a_named_test_is_skipped_only_when_the_whole_suite_runs(closed):
    _slice(closed, "a", test="\n\ncalc.mul = lambda a, b: __import__('pytest').skip()\n")
    closed.commit({"README.md": "# more\n"})
    assert _as_in_full_mode(closed) == [("regression", "a")]


def test_red_and_green_of_a_slice_in_the_middle_are_proved(at_red):
    reseal(at_red, as_receipt(at_red.lock))
    at_red.commit({"calc.py": CALC_WITH_MUL.replace("*", "+")})
    at_red.commit({"calc.py": CALC_WITH_MUL + "A = 1\n"})
    _slice(at_red, "a")
    _slice(at_red, "b")
    assert [code for code, _ in _as_in_full_mode(at_red)] == ["named-fails", "red-passes"]


def test_a_changed_fixture_costs_one_more_run_and_hides_nothing(started):
    fixture = "import pytest\n\n\n@pytest.fixture\ndef other():\n    return {}\n"
    test = "import calc\n\n\ndef test_add(other):\n    assert calc.add(1, other) == 1 + other\n"
    _in_base(started, {"tests/conftest.py": fixture.format(2), "tests/test_old.py": test})
    _slice(started, "a", BREAK_ADD)
    _slice(started, "b")
    started.commit({"tests/conftest.py": fixture.format(0)})
    answer = started.json("verify --quick", expect=1)
    assert ([r["code"] for r in answer["refusals"]], answer["suite_runs"]) == (["regression", "test-loosened"], 3)


def test_a_break_that_is_mended_before_the_tip_is_not_seen(closed):
    _slice(closed, "a", BREAK_ADD)
    _slice(closed, "b", "add = lambda a, b: a + b\n")
    closed.refused("verify", "regression")
    assert verified(closed, "--quick") == ([BOTH] * 3, [])


def test_a_named_test_that_needs_another_file_gets_a_whole_run(started):
    _in_base(started, {"tests/test_old.py": OLD_TEST + "\n\ncalc.READY = 1\n"})
    _slice(started, "a", test="    assert calc.READY\n")
    _slice(started, "b")
    assert started.json("verify --quick")["suite_runs"] == 3


def test_known_failures_are_not_refused(closed):
    _in_base(closed, {"tests/test_known.py": "def test_known():\n    assert False\n"})
    closed.commit({"calc.py": CALC_WITH_MUL + BREAK_MUL})
    _slice(closed, "a", known=[MUL, "tests/test_known.py::test_known"])
    _slice(closed, "b")
    assert _as_in_full_mode(closed) == []


def test_a_test_that_is_retired_with_its_feature_is_not_refused(closed):
    _slice(closed, "a")
    closed.git("rm -q tests/test_new.py")
    closed.commit({"calc.py": closed.read("calc.py").replace("def mul", "def times")})
    _slice(closed, "b")
    assert _as_in_full_mode(closed) == []


def test_a_file_that_the_suite_leaves_out_is_not_run(closed):
    _in_base(closed, {"pytest.ini": "[pytest]\ntestpaths = tests\n", "manual/test_by_hand.py": OLD_TEST})
    closed.write({"manual/test_by_hand.py": OLD_TEST + "    assert not hasattr(calc, 'A')\n"})
    _slice(closed, "a")
    _slice(closed, "b")
    assert _as_in_full_mode(closed) == []


def test_a_refactoring_before_the_tip_is_not_called_proved(closed):
    closed.tdd("open tidy --refactor")
    closed.write({"calc.py": CALC_WITH_MUL.replace("a + b", "b + a")})
    closed.tdd("close --commit")
    _slice(closed, "a")
    assert verified(closed, "--quick") == ([BOTH, ("none", "none"), BOTH], [])


def test_the_shard_that_has_the_slice_finds_its_break(closed):
    _slice(closed, "a", SKIP_MUL)
    _slice(closed, "b")
    closed.refused("verify --quick --shard 3/3", "regression")


def test_a_tip_that_gives_no_verdict(closed):
    closed.commit({"tests/conftest.py": "import os\nos._exit(0)\n"})
    answer = closed.json("verify --quick", expect=3)
    assert (answer["checks"]["tip"], answer["slices"][0]["green"], answer["suite_runs"]) == ("no-verdict", "proved", 2)


def test_every_format_says_so(closed):
    for options in ("--format text", "--format markdown", "--format github", "HEAD"):
        assert ", in quick mode" in closed.tdd(f"verify --quick {options}").out
    assert '<property name="mode" value="quick" />' in closed.tdd("verify --quick --format junit").out
    assert (closed.json("verify --quick")["quick"], closed.json("verify")["quick"]) == (True, False)
