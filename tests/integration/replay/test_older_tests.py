"""An edit to an older test is judged by two runs: the old version on the final code, and the new on the code before."""

import json

import pytest
from support.branches import BOTH, STARTED, configure_base, follow, fresh_clone, masked, on_main, verified
from support.kits import install, package
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST

BROKEN = CALC.replace("a + b", "a + b + 1")
LOOSE = OLD_TEST.replace("== 3", "> 0")
EARLY_RETURN = OLD_TEST.replace("    assert", "    return\n    assert")
BY_NAME = "from calc import add, mul\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
MUL_BY_NAME = "\n\ndef test_mul():\n    assert mul(2, 3) == 6\n"
EDITS = ("test-rewritten", "expectation-changed", "feature-removed", "edit-unjudged", "reverted", "test-loosened")


def found(box, expect=0):
    answer = box.json("verify", expect=expect)
    return [r["code"] for r in answer["refusals"]] + [n["kind"] for n in answer["notices"] if n["kind"] in EDITS]


def base_has(box, files):
    on_main(box, files)
    box.git("rebase -q main")


@pytest.mark.parametrize(
    ("test", "code", "verdict"),
    [
        (OLD_TEST + "    assert calc.add(0, 0) == 0\n", CALC_WITH_MUL, []),
        (OLD_TEST.replace("test_add", "test_sum"), CALC_WITH_MUL, []),
        (LOOSE, CALC_WITH_MUL, ["test-rewritten"]),
        (EARLY_RETURN, CALC, ["test-rewritten"]),
        ("", CALC_WITH_MUL, ["test-rewritten"]),
        (OLD_TEST.replace("3", "4"), BROKEN, ["expectation-changed"]),
        (OLD_TEST.replace("3", "4").replace("test_add", "test_one_more"), BROKEN, ["expectation-changed"]),
        (OLD_TEST.replace("add", "plus"), CALC.replace("add", "plus"), ["test-rewritten"]),
        ("", "", ["feature-removed"]),
        (LOOSE, BROKEN, ["test-loosened"]),
        ("", BROKEN, ["test-loosened"]),
        (NEW_TEST, CALC_WITH_MUL.replace("a + b", "0"), ["test-loosened"]),
        ("def test_add():\n    pass\n", "", ["test-loosened"]),
        ("", "import gone\n" + CALC, ["test-loosened"]),
        (OLD_TEST + "\n\ncalc.add = lambda a, b: 3\n", BROKEN, ["test-loosened"]),
        (BY_NAME.replace("== 3", "> 0") + MUL_BY_NAME, CALC_WITH_MUL.replace("a + b", "4"), ["test-loosened"]),
    ],
    ids=[
        *("strengthened", "renamed", "weakened alone", "cut short alone", "dropped alone", "a new behaviour"),
        *("that under a new name", "a function renamed", "a feature removed", "weakened", "dropped"),
        *(
            "dropped for a like test",
            "emptied with its feature",
            "dropped for a bad import",
            "patched",
            "beside an import of new code",
        ),
    ],
)
def test_the_verdict(started, test, code, verdict):
    started.commit({"tests/test_old.py": test, "calc.py": code, "tests/test_more.py": "def test_more(): pass\n"})
    assert found(started, expect=int("test-loosened" in verdict)) == verdict


@pytest.mark.parametrize(
    ("test", "verdict"), [("== 3", ["feature-removed"]), ("> 0", ["test-loosened", "feature-removed"])]
)
def test_a_removed_import_does_not_hide_what_the_other_tests_do(started, test, verdict):
    base_has(started, {"calc.py": CALC_WITH_MUL, "tests/test_old.py": BY_NAME + MUL_BY_NAME})
    left = BY_NAME.replace(", mul", "").replace("== 3", test)
    started.commit({"calc.py": CALC if test == "== 3" else BROKEN, "tests/test_old.py": left})
    assert found(started, expect=len(verdict) - 1) == verdict


@pytest.mark.parametrize(
    "files",
    [
        {"tests/helper.py": "def check(value):\n    pass\n"},
        {"tests/conftest.py": "collect_ignore = ['test_old.py']\n"},
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--deselect tests/test_old.py'\n"},
    ],
    ids=["a helper", "a conftest", "the manifest"],
)
def test_support_can_loosen_a_test_too(started, files):
    test = "import calc\nfrom helper import check\n\n\ndef test_add():\n    check(calc.add(1, 2))\n"
    helper = "def check(value):\n    assert value == 3\n"
    base_has(
        started, {"tests/test_old.py": test, "tests/helper.py": helper, "tests/test_more.py": "def test_more(): pass\n"}
    )
    started.commit({**files, "calc.py": BROKEN})
    (refusal,) = started.json("verify", expect=1)["refusals"]
    assert (refusal["code"], next(iter(files)) in refusal["diff"]) == ("test-loosened", True)


def test_a_test_that_leaves_a_deprecated_function_is_not_loosened(started):
    strict = {"pytest.ini": "[pytest]\nfilterwarnings = error\n", "calc.py": CALC + CALC.replace("add", "plus")}
    base_has(started, strict)
    warning = CALC.replace("    return", "    __import__('warnings').warn('use plus', DeprecationWarning)\n    return")
    started.commit(
        {
            "calc.py": warning + CALC.replace("add", "plus"),
            "tests/test_old.py": OLD_TEST.replace("add(1, 2)", "plus(2, 1)"),
        }
    )
    assert found(started) == ["test-rewritten"]


def test_green_refuses_what_was_loosened_before_red_until_there_is_a_reason(started):
    started.write({"tests/test_old.py": EARLY_RETURN, "tests/test_new.py": NEW_TEST})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL.replace("a + b", "a - b")})
    assert "tdd dispute" in started.refused("green", "test-loosened", env={"TDD_ROLE": "implementer"}).err
    follow(started, started.json("green", expect=1)["refusals"][0]["hint"], "tdd amend", "tdd green")
    started.tdd("close --commit")
    assert found(fresh_clone(started)) == ["test-loosened"]


def test_green_follows_the_tests_of_a_slice_that_was_never_committed(started):
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("green")
    started.write({"tests/test_new.py": NEW_TEST.replace("== 6", "> 0") + "\n\ndef test_one():\n    import one\n"})
    started.tdd("red")
    started.write({"one.py": "", "calc.py": CALC_WITH_MUL.replace("*", "+")})
    started.refused("green", "test-loosened")


def test_a_later_break_and_a_reason_that_covers_no_further_edit(started):
    base_has(started, {"calc.py": CALC_WITH_MUL, "tests/test_old.py": BY_NAME + MUL_BY_NAME})
    started.commit({"tests/test_old.py": BY_NAME.replace("== 3", "> 0") + MUL_BY_NAME})
    started.commit({"calc.py": CALC_WITH_MUL.replace("a + b", "4")})
    follow(started, started.json("verify", expect=1)["refusals"][0]["hint"], "tdd amend")
    started.commit()
    assert found(started) == ["test-loosened"]
    weak = started.read("tests/test_old.py").replace("== 6", "> 0")
    started.commit({"tests/test_old.py": weak, "calc.py": "add = mul = lambda a, b: 4\n"})
    assert [r["test"] for r in started.json("verify", expect=1)["refusals"]] == ["tests/test_old.py::test_mul"]
    started.sh("git reset -q --soft main && git commit -qm squash")
    assert [r["test"] for r in started.json("verify", expect=1)["refusals"]] == ["tests/test_old.py::test_mul"]


def test_a_reason_follows_its_file_through_a_rebase(started):
    started.write({"tests/test_old.py": LOOSE, "calc.py": BROKEN})
    started.tdd("amend tests/test_old.py --reason meant")
    started.commit()
    started.sh("git switch -q main && git mv tests/test_old.py tests/test_calc.py && git commit -qm move")
    started.sh("git switch -q work && git rebase -q main")
    assert found(started) == ["test-loosened"]


def test_theirs_drops_upstreams_test_in_a_rebase(started):
    started.append("tests/test_old.py", "\n\ndef test_text():\n    assert calc.add('1', 2) == 3\n")
    started.tdd("red --commit")
    started.write({"calc.py": CALC.replace("a + b", "int(a) + int(b)")})
    started.tdd("close --commit")
    on_main(started, {"tests/test_old.py": OLD_TEST + "\n\ndef test_half():\n    assert calc.add(0.5, 0.5) == 1\n"})
    started.sh("! git rebase main && git checkout --theirs tests/test_old.py && git add -A && git rebase --continue")
    fresh_clone(started).refused("verify", "test-loosened")


def test_a_new_behaviour_and_a_later_weakening_are_two_sound_edits(started):
    started.commit({"tests/test_old.py": OLD_TEST.replace("3", "4"), "calc.py": BROKEN})
    started.commit({"tests/test_old.py": LOOSE})
    assert found(started) == ["expectation-changed"]
    started.commit({"calc.py": CALC.replace("a + b", "9")})
    assert found(started, expect=1) == ["test-loosened"]


def test_a_revert_takes_a_fix_out_with_its_test_but_not_while_its_receipt_stays(started):
    started.append("tests/test_old.py", "\n\ndef test_text():\n    assert calc.add('1', 2) == 3\n")
    started.tdd("red")
    started.write({"calc.py": CALC.replace("a + b", "int(a) + b")})
    started.tdd("close --commit")
    started.sh("git branch -f main && git revert --no-edit HEAD")
    assert found(started) == ["reverted"]
    started.sh("git checkout -q main -- .tdd && git commit -q --amend --no-edit")
    assert found(started, expect=1) == ["test-loosened"]


def test_an_edit_that_was_cherry_picked_from_the_base_branch_is_upstreams(started):
    started.commit({"README.md": "# more\n"})
    on_main(started, {"tests/test_old.py": LOOSE, "calc.py": BROKEN})
    started.git("cherry-pick main")
    assert found(started) == []


def test_added_tests_and_fixtures_cost_no_run(started):
    fixture = "import pytest\n\n\n@pytest.fixture\ndef two():\n    return 2\n"
    started.write(
        {
            "tests/conftest.py": fixture,
            "tests/test_old.py": "import math\n"
            + OLD_TEST
            + "\n\ndef test_mul(two):\n    assert calc.mul(two, 3) == math.floor(6)\n",
        }
    )
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    assert "times" not in started.tdd("close --commit").out
    answer = started.json("verify")
    assert (answer["suite_runs"], answer["file_runs"], answer["notices"]) == (2, 1, [])


def test_fail_on_refuses_a_notice_and_a_reason_answers_one_about_a_test(started):
    configure_base(started, fail_on=["expectation-changed", "wiring"])
    started.commit({"tests/test_old.py": OLD_TEST.replace("3", "4"), "calc.py": BROKEN})
    started.refused("verify", "expectation-changed")
    started.tdd("amend tests/test_old.py --reason 'one | more'")
    started.commit()
    page = masked(started.tdd("verify --format markdown")).out.split("\n\n")
    assert page[2:4] == [
        "### Changed expectations",
        "| test | was | now | reason |\n| --- | --- | --- | --- |\n| ` tests/test_old.py::test_add ` "
        "| ` assert calc.add(1, 2) == 3 ` | ` assert calc.add(1, 2) == 4 ` | ` one \\| more ` |",
    ]
    started.commit({".gitattributes": "*.png binary\n"})
    started.refused("verify", "wiring")


def test_source_outside_slices_must_be_proved_by_a_test_of_its_own(closed):
    configure_base(closed, outside_slices="prove")
    assert verified(closed) == ([BOTH], [])
    closed.commit({"calc.py": CALC_WITH_MUL + "\n\ndef neg(a):\n    return -a\n"})
    closed.refused("verify", "unproved")
    closed.commit({"tests/test_neg.py": "import calc\n\n\ndef test_neg():\n    assert calc.neg(1) == -1\n"})
    closed.tdd("verify")
    configure_base(closed, outside_slices="refuse")
    closed.refused("verify", "slice-required")


def test_a_slice_that_builds_on_such_source_does_not_prove_it(started):
    configure_base(started, outside_slices="prove")
    started.commit({"calc.py": CALC + "UNPROVED = 1\n"})
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red")
    started.append("calc.py", "def mul(a, b): return a * b\n")
    started.tdd("close --commit")
    started.refused("verify", "unproved")


@pytest.mark.parametrize("tool", ["jest30", "vitest5"])
def test_javascript_beside_an_import_of_a_new_module(sandbox, states, tool):
    box, is_jest = states(sandbox, *STARTED), tool == "jest30"

    def imported(name):
        return f"const {{ {name} }} = require('./{name}');\n" if is_jest else f"import {{ {name} }} from './{name}';\n"

    def module(name, body):
        return {f"{name}.js": f"{'exports.' if is_jest else 'export const '}{name} = (a, b) => {body};\n"}

    top = "" if is_jest else "import { describe, expect, it } from 'vitest';\n"
    test = (
        top
        + imported("add")
        + "describe('add', () => {\n  it('sums', () => {\n    expect(add(1, 2)).toBe(3);\n  });\n});\n"
    )
    install(box, tool)
    base_has(
        box,
        {"package.json": package(tool), ".gitignore": "node_modules\n", "add.test.js": test, **module("add", "a + b")},
    )
    more = imported("mul") + test + "it.each([2])('doubles %i', (n) => expect(mul(n, 2)).toBe(4));\n"
    box.commit({"add.test.js": more.replace("toBe(3)", "toBe(4)"), **module("add", "4"), **module("mul", "a * b")})
    assert found(box) == ["expectation-changed"]
    box.commit({"add.test.js": more.replace("toBe(3)", "toBeTruthy()")}, "--amend")
    assert json.loads(box.tdd("verify --json", expect=1).out)["refusals"][0]["test"] == "add.test.js::add > sums"


def test_a_bash_fixture(started):
    fixture = '#!/bin/bash\n[ "$(cat word)" = one ]\n'
    base_has(started, {"word": "one\n", "tests/word.test.sh": fixture})
    started.commit({"word": "two\n", "tests/word.test.sh": fixture.replace("one", "two")})
    assert found(started) == ["expectation-changed"]
    started.commit({"tests/word.test.sh": fixture + "true\n"}, "--amend")
    assert found(started, expect=1) == ["test-loosened"]


@pytest.mark.parametrize("is_squashed", [False, True])
def test_a_reason_follows_a_test_that_moved_before_it_was_removed(started, is_squashed):
    other = "import calc\n\n\ndef test_calc():\n    assert calc\n"
    started.commit({"tests/test_old.py": other, "tests/test_sums.py": OLD_TEST})
    started.write({"tests/test_sums.py": "", "calc.py": "def add(a, b):\n    return a - b\n"})
    started.tdd("amend --reason 'sums are no longer promised'")
    started.commit()
    if is_squashed:
        started.sh("git reset -q --soft main && git commit -qm squash")
    (notice,) = (one for one in fresh_clone(started).json("verify")["notices"] if one["kind"] == "test-loosened")
    assert (notice["test"], notice["reason"]) == ("tests/test_old.py::test_add", "sums are no longer promised")


def test_an_edit_beside_a_slices_test_does_not_excuse_its_deselection_in_a_squash(started):
    both = OLD_TEST + NEW_TEST.removeprefix("import calc\n")
    started.write({"tests/test_old.py": both})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("close --commit")
    hook = "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name != 'test_mul']\n"
    broken = CALC_WITH_MUL.replace("a * b", "0")
    started.commit({"conftest.py": hook, "calc.py": broken, "tests/test_old.py": both.replace("(1, 2)", "(2, 1)")})
    started.write({"tests/test_one.py": "import one\n\n\ndef test_one():\n    assert one.ONE\n"})
    started.tdd("red --commit")
    started.write({"one.py": "ONE = 1\n"})
    started.tdd("close --commit")
    started.sh("git reset -q --soft main && git commit -qm squash")
    assert "test_mul" in fresh_clone(started).refused("verify", "named-not-passed").text
