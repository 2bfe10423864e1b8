"""What a step need not run again, and that no saving hides a break."""

import random
from pathlib import Path

import pytest
from support import planted
from support.kits import KITS
from support.planted import BREAKS, a_test
from support.run_log import create_run_log
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, TOOLS

COUNT = """
import os

def pytest_runtest_call(item):
    with open(os.environ["RUNS"], "a") as file:
        file.write(item.path.stem + "\\n")
"""
FILES = {**planted.FILES, "calc.py": CALC, "conftest.py": COUNT, "tests/test_old.py": OLD_TEST}
SUB_TEST = a_test("import calc", "calc.sub(3, 1) == 2")
SUB = "\n\ndef sub(a, b):\n    return a - b\n"


def ran(box):
    """The test files that ran since this was last asked."""
    log = Path(box.env["RUNS"])
    names = log.read_text().split()
    log.write_text("")
    return sorted(names)


@pytest.fixture
def first(sandbox):
    """The first slice, at RED."""
    sandbox.env["RUNS"] = str(create_run_log(sandbox))
    sandbox.git("init -q")
    sandbox.commit({**FILES, ".gitignore": "made.py\n"})
    sandbox.git("switch -qc work")
    sandbox.write({"tests/test_new.py": NEW_TEST})
    sandbox.tdd("red --commit")
    assert "test_apart" in ran(sandbox)
    return sandbox


@pytest.fixture
def second(first):
    """The first slice is closed, and the test of the second is written."""
    first.write({"calc.py": CALC_WITH_MUL})
    first.tdd("close --commit")
    first.write({"tests/test_sub.py": SUB_TEST})
    ran(first)
    return first


def test_a_later_slice_costs_one_run_and_a_failing_green_none(second):
    assert "kept the last results of 16 test files" in second.tdd("red").text
    assert ran(second) == ["test_sub"]
    second.append("calc.py", SUB.replace("-", "+"))
    assert "tdd green --all" in second.refused("green", "named-fails").text
    assert ran(second) == ["test_sub"]
    second.write({"calc.py": CALC_WITH_MUL + SUB})
    answer = second.json("green")
    assert (answer["ran"], answer["passed"], ran(second).count("test_apart")) == ("all", 17, 1)


def test_affected_runs_what_the_change_reaches_and_verify_runs_all(first):
    first.write({"calc.py": CALC_WITH_MUL})
    assert first.json("green --affected")["ran"] == "affected"
    assert set(ran(first)) == {"test_new", "test_old", "test_process"}
    first.tdd("close --commit")
    first.configure(green="affected")
    first.commit()
    for name, test, code in (("sub", SUB_TEST, SUB), ("two", a_test("import calc", "calc.TWO"), "TWO = 2\n")):
        ran(first)
        first.write({f"tests/test_{name}.py": test})
        first.tdd("red --commit")
        first.append("calc.py", code)
        first.tdd("close --commit")
    assert "test_apart" not in ran(first)
    assert [receipt["green"]["ran"] for receipt in first.receipts] == ["affected"] * 3
    first.tdd("verify main")
    assert "test_apart" in ran(first)


def test_each_kind_of_break_is_seen(first):
    for broken, files in BREAKS.items():
        first.write({"calc.py": CALC_WITH_MUL, **files})
        refusals = first.json("green --affected", expect=1)["refusals"]
        assert any(f"{broken}.py" in refusal["test"] for refusal in refusals), broken
        assert ("test_apart" in ran(first)) == (broken == "test_absent"), broken
        first.sh("git checkout -q . && git clean -fdq")
        first.write({"calc.py": CALC_WITH_MUL})
        first.tdd("green --affected --commit")
        ran(first)


@pytest.mark.parametrize("seed", range(2))
def test_the_affected_run_fails_whenever_the_whole_run_does(sandbox, seed):
    chance = random.Random(seed)
    ways = ["import {0}\nget = lambda: {0}.get()", "from {0} import get as g\nV = g()\nget = lambda: V"]
    ways += ["import importlib, functools\nget = functools.cache(lambda: importlib.import_module('{0}').get())"]
    ways += ["def get():\n    import {0}\n    return {0}.get()", "import runpy\nget = runpy.run_path('{0}.py')['get']"]
    files, leaves = {"calc.py": CALC}, []
    for number in range(12):
        if number < 4:
            leaves.append(chance.choice([f"m{number}.py", f"m{number}.txt"]))
            files |= {f"m{number}.py": f"V = int(open('m{number}.txt').read())\nget = lambda: V"}
            files |= {leaves[-1]: "1" if leaves[-1].endswith("txt") else "get = lambda: 1"}
        else:
            files[f"m{number}.py"] = chance.choice(ways).format(f"m{chance.randrange(number)}")
    for number in range(10):
        head = chance.choice(ways).format(f"m{chance.randrange(12)}")
        files[f"tests/test_{number}.py"] = a_test(head, chance.choice(["get() == 1", "get()"]))
    sandbox.git("init -q")
    sandbox.commit(files)
    sandbox.write({"tests/test_new.py": NEW_TEST})
    sandbox.tdd("red")
    outcomes = []
    for leaf in leaves:
        sandbox.write({**files, "calc.py": CALC_WITH_MUL, leaf: files[leaf].replace("1", "2")})
        answer = sandbox.json("green --affected", expect=None)
        whole = sandbox.run([TOOLS / "pytest9/bin/python", "-B", "-m", "pytest", "-q", "--tb=no"], expect=None).out
        failing = {line.split()[1] for line in whole.splitlines() if line.startswith("FAILED")}
        assert {refusal["test"] for refusal in answer["refusals"]} == failing
        outcomes.append(bool(failing))
    assert any(outcomes)


def test_red_runs_everything_again_after_any_change_that_could_matter(first):
    packages = first.base / "packages"
    packages.mkdir()
    first.env["PYTHONPATH"] = str(packages)
    first.write({"calc.py": CALC_WITH_MUL + "\nimport made\n", "made.py": "A = 1\n"})
    first.tdd("close --commit")
    changes = [
        ("seed.py changed", lambda: first.commit({"seed.py": FILES["seed.py"] + "OTHER = 2\n"})),
        ("conftest.py changed", lambda: first.commit({"conftest.py": COUNT + "OTHER = 2\n"})),
        ("requirements.txt changed", lambda: first.commit({"requirements.txt": "pytest\n"})),
        ("a package", lambda: (packages / "extra.py").write_text("")),
        ("an ignored file", lambda: first.write({"made.py": "A = 22\n"})),
        ("an environment variable", lambda: first.env.update(MODE="strict")),
        ("config.json changed", lambda: (first.configure(suites=[{"runner": "pytest"}]), first.commit())),
        ("is damaged", lambda: first.write({".tdd/local/runs/pytest.json": '{"results": 1}'})),
    ]
    for reason, change in changes:
        change()
        first.write({"tests/test_sub.py": SUB_TEST})
        ran(first)
        assert reason in first.tdd("red").text or reason == "is damaged"
        assert "test_apart" in ran(first), reason
        first.tdd("abandon --force --reason again")
        first.sh("rm -f tests/test_sub.py")
        first.commit()


def test_a_test_that_went_bad_since_the_last_run_is_not_blamed_on_the_slice(first):
    flag = first.base / "server-is-down"
    first.write({"calc.py": CALC_WITH_MUL})
    first.tdd("close --commit")
    first.commit({"tests/test_server.py": a_test("import os", f"not os.path.exists({str(flag)!r})")})
    first.tdd("open --refactor tidy")
    first.tdd("close --commit")
    flag.touch()
    first.write({"tests/test_sub.py": SUB_TEST})
    assert "kept the last results" in first.tdd("red").text
    first.append("calc.py", SUB)
    assert first.json("green")["failing"] == ["tests/test_server.py::test_it"]


def test_a_test_that_needs_an_earlier_one_has_a_way_to_green(project):
    first = "import calc\n\n\ndef test_first():\n    calc.SEEN = 1\n\n\n"
    project.write({"tests/test_new.py": first + "def test_mul():\n    assert calc.mul(2, 3) == 5 + calc.SEEN\n"})
    project.tdd("red tests/test_new.py::test_mul")
    project.write({"calc.py": CALC_WITH_MUL})
    assert "tdd green --all" in project.refused("green", "named-fails").text
    project.tdd("green --all")


def test_unittest_tells_what_its_tests_reach(sandbox):
    sandbox.env["VIRTUAL_ENV"] = str(TOOLS / "django")
    case = "import unittest, {}\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert {}\n"
    files = {"calc.py": CALC, "limits.py": "MOST = 1\n", "tests/__init__.py": ""}
    sandbox.git("init -q")
    sandbox.commit(files | {"tests/test_limit.py": case.format("limits", "limits.MOST == 1")})
    sandbox.write({"tests/test_new.py": case.format("calc", "calc.mul(2, 3) == 6")})
    sandbox.tdd("red")
    sandbox.write({"calc.py": CALC_WITH_MUL})
    assert sandbox.json("green --affected")["ran"] == "affected"
    sandbox.write({"limits.py": "MOST = 2\n"})
    sandbox.refused("green --affected", "regression")


def test_a_build_that_fails_is_refused_each_time(sandbox):
    kit = KITS["go"]
    sandbox.git("init -q")
    kit.lay_out(sandbox)
    other = 'package other\n\nimport "testing"\n\nfunc TestOther(t *testing.T) {}\n'
    sandbox.commit({"tool/tool.go": "package tool\n", "other/other_test.go": other})
    sandbox.write({kit.new_file: kit.new_test})
    sandbox.tdd("red")
    sandbox.write({kit.source: kit.finished})
    assert sandbox.json("green --affected")["ran"] == "affected"
    sandbox.write({"tool/tool.go": "package tool\n\nvar broken int = missing\n"})
    for _ in range(2):
        sandbox.refused("green --affected", "build-failed")


def test_a_file_that_gains_its_first_test_runs(project):
    making = "import cases\n\nfor name in cases.NAMES:\n    globals()['test_' + name] = lambda: 1 / 0\n"
    project.commit({"cases.py": "NAMES = []\n", "tests/test_made.py": making, "tests/test_apart.py": a_test("", "id")})
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL, "cases.py": "NAMES = ['one']\n"})
    project.refused("green --affected", "new-failure")


def test_the_workers_of_xdist_tell_what_their_tests_reach(sandbox):
    sandbox.env |= {"RUNS": str(create_run_log(sandbox)), "VIRTUAL_ENV": str(TOOLS / "plugins")}
    sandbox.git("init -q")
    sandbox.commit({**FILES, "pytest.ini": "[pytest]\naddopts = -n 2\n"})
    sandbox.write({"tests/test_new.py": NEW_TEST})
    sandbox.tdd("red")
    ran(sandbox)
    sandbox.write({"calc.py": CALC_WITH_MUL, **BREAKS["test_data"]})
    assert "test_data.py" in sandbox.refused("green --affected", "regression").text
    assert "test_apart" not in ran(sandbox)


def test_django_counts_a_template_for_every_test(sandbox):
    kit = KITS["django"]
    sandbox.git("init -q")
    kit.lay_out(sandbox)
    case = "from django.template import Engine, Context\nfrom django.test import SimpleTestCase\n\n\n"
    case += "class Page(SimpleTestCase):\n    def test_it(self):\n"
    case += "        assert Engine(['pages']).get_template('one' + '.html').render(Context()) == 'one'\n"
    sandbox.commit({"pages/one.html": "one", "shop/test_page.py": case})
    sandbox.write({kit.new_file: kit.new_test})
    sandbox.tdd("red")
    sandbox.write({kit.source: kit.finished})
    sandbox.tdd("green --affected")
    sandbox.write({"pages/one.html": "two"})
    sandbox.refused("green --affected", "regression")


def test_an_older_test_that_needs_an_unreached_file_has_a_way_to_green(project):
    needs = a_test("import builtins, calc", "builtins.READY")
    project.commit({"tests/test_a.py": a_test("import builtins\nbuiltins.READY = 1", "id"), "tests/test_b.py": needs})
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL})
    assert "tdd green --all" in project.refused("green --affected", "regression").text
    project.tdd("green --all")
