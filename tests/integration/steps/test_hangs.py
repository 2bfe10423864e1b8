"""A new test that never ends on the old code is a RED under `--hangs-after`."""

import pytest
from support.kits import KITS
from support.sandbox import CALC_WITH_MUL, NEW_TEST

LOOPS = {
    "pytest": "\n\ndef mul(a, b):\n    while True:\n        pass\n",
    "jest": "exports.mul = () => { for (;;); };\n",
    "vitest": "export const mul = () => { for (;;); };\n",
    "bash": "mul() { while :; do sleep 1; done; }\n",
    **dict.fromkeys(("mocha", "node", "junit-node"), "exports.mul = () => { for (;;); };\n"),
    "unittest": "\n\ndef mul(a, b):\n    while True:\n        pass\n",
    "go": "\nfunc Mul(a, b int) int {\n\tfor {\n\t}\n}\n",
    "cargo": "\npub fn mul(_: i32, _: i32) -> i32 {\n    loop {}\n}\n",
}


def with_a_loop(box, name):
    kit = KITS[name]
    box.git("init -q")
    kit.lay_out(box)
    box.append(kit.source, LOOPS[name])
    box.commit()
    box.git("switch -qc work")
    box.write({kit.new_file: kit.new_test})
    return kit


@pytest.mark.parametrize("name", LOOPS)
def test_it_is_a_red_and_verify_replays_it(sandbox, name):
    kit = with_a_loop(sandbox, name)
    sandbox.tdd("red --hangs-after 4 --commit")
    assert [test["kind"] for test in sandbox.lock["tests"]] == ["hang"]
    sandbox.write({kit.source: kit.finished})
    sandbox.tdd("close --commit")
    answer = sandbox.json("verify main")
    assert [(row["red"], row["green"]) for row in answer["slices"]] == [("proved", "proved")]
    assert [notice["kind"] for notice in answer["notices"] if notice["kind"] != "not-probed"] == ["red-hangs"]


def test_the_time_out_names_the_flag_and_green_does_not_wait(sandbox):
    with_a_loop(sandbox, "pytest")
    assert "--hangs-after" in sandbox.refused("red", "runner-timeout", expect=3, env={"TDD_TIMEOUT": "2"}).text
    sandbox.tdd("red --hangs-after 1")
    sandbox.append("calc.py", "# no mend\n")
    assert "It hangs" in sandbox.refused("green", "named-fails").text


def test_a_test_that_ends_in_time_is_judged_as_usual(project):
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red --hangs-after 30")
    assert "hangs_after" not in project.lock
    project.write({"calc.py": CALC_WITH_MUL})
    project.tdd("green")


def test_a_test_that_is_merely_slow_cannot_reach_green(project):
    project.write({"tests/test_new.py": "import time\n\n\ndef test_slow():\n    time.sleep(20)\n"})
    project.tdd("red --hangs-after 1")
    project.write({"calc.py": CALC_WITH_MUL})
    project.refused("green", "named-fails")


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "soon"])
def test_a_limit_that_is_no_time(project, seconds):
    project.refused(f"red --hangs-after {seconds}", "usage", expect=2)
