"""`unexecuted` and `survivor`, on real runners."""

import os
import signal
import subprocess
import time

import pytest
from support.kits import KITS, install, package
from support.run_log import create_run_log
from support.sandbox import CALC, TOOLS

SHIPPING = """
def shipping(weight, express):
    if weight >= 10:
        return weight * 2
    if express:
        return weight + 20
    return weight + 5
"""
SHIPPING_TEST = "import calc\n\n\ndef test_shipping():\n    assert calc.shipping(30, False) == 60\n    assert calc.shipping(3, False) == 8\n"
SHIPPING_JS = """
EXPORT function shipping(weight TYPE, express) {
  if (weight >= 10)
    return weight * 2;
  if (express) {
    return weight + 20;
  }
  return weight + 5;
}
"""
SHIPPING_JS_TEST = """
describe('calc', () => {
  test('shipping', () => { expect([shipping(30, false), shipping(3, false)]).toEqual([60, 8]); });
});
"""
LOOP = "def count(n):\n    done = 0\n    while done != n:\n        done = done + 1\n    return done\n"
LOOP_TEST = "import calc\n\n\ndef test_count():\n    assert calc.count(3) == 3\n"


def branch(box, files):
    box.git("checkout -q -b work")
    box.commit(files)


def found(answer):
    return [(finding["code"], finding["path"], finding["line"]) for finding in answer["findings"]]


@pytest.mark.parametrize("python", ["pytest9", "pytest7", "django"])
def test_python(sandbox, python):
    sandbox.env["VIRTUAL_ENV"] = str(TOOLS / python)
    sandbox.git("init -q")
    sandbox.commit({"calc.py": "", "tests/__init__.py": ""})
    test = "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    def test_it(self):\n"
    test += "        self.assertEqual([calc.shipping(30, False), calc.shipping(3, False)], [60, 8])\n"
    branch(sandbox, {"calc.py": SHIPPING, "tests/test_new.py": test})
    answer = sandbox.json("probe")
    assert (found(answer), answer["mutants"]) == ([("survivor", "calc.py", 2), ("unexecuted", "calc.py", 5)], 4)
    assert not sandbox.exists(".tdd")


@pytest.mark.parametrize("tool", ["jest29", "jest30", "vitest1", "vitest3", "vitest4", "vitest5"])
def test_javascript_and_typescript(sandbox, tool):
    install(sandbox, tool)
    sandbox.git("init -q")
    sandbox.commit({".gitignore": "node_modules\n", "package.json": package(tool.rstrip("0123456789"))})
    if tool.startswith("jest"):
        path, head = "calc.js", "const { shipping } = require('./calc');"
        source = SHIPPING_JS.replace("EXPORT", "exports.shipping =").replace(" TYPE", "")
    else:
        path, head = "calc.ts", "import { describe, expect, test } from 'vitest';\nimport { shipping } from './calc';"
        source = SHIPPING_JS.replace("EXPORT", "export").replace(" TYPE", ": number")
    branch(sandbox, {path: source, "calc.test.js": head + SHIPPING_JS_TEST})
    answer = sandbox.json("probe")
    assert (found(answer), answer["mutants"]) == ([("survivor", path, 2), ("unexecuted", path, 5)], 4)


def test_javascript_marks_call_no_function_that_a_test_spies_on(sandbox):
    install(sandbox, "jest30")
    sandbox.git("init -q")
    sandbox.commit({".gitignore": "node_modules\n", "package.json": package("jest")})
    test = """
        const fs = require('node:fs');
        const { double } = require('./calc');
        test('doubles "é"', () => {
          const spies = [jest.spyOn(fs, 'appendFileSync'), jest.spyOn(fs, 'writeFileSync'), jest.spyOn(JSON, 'stringify')];
          const doubled = double(3);
          expect([doubled, ...spies.map((spy) => spy.mock.calls.length)]).toEqual([6, 0, 0, 0]);
        });
    """
    branch(sandbox, {"calc.js": "exports.double = (n) => {\n  return n * 2;\n};\n", "calc.test.js": test})
    answer = sandbox.json("probe")
    assert found(answer) == []
    assert answer["mutants"] > 0


def test_what_the_user_reads_and_the_exit_codes(plain):
    branch(plain, {"calc.py": CALC + SHIPPING, "tests/test_new.py": SHIPPING_TEST})
    plain.tdd("probe").reads(
        """
        PROBED: 2 findings in 6 changed lines, with 4 mutants tried (main..HEAD)
          calc.py:5: no test fails when `if weight >= 10:` becomes `if weight > 10:` [survivor]
          calc.py:8: no test runs `return weight + 20` [unexecuted]
        next: Mend the code, or add a test. If the line is right as it is, end it with a comment such as `tdd: accept REASON`.
        """
    )
    assert [one["code"] for one in plain.json("probe --fail-on survivor", expect=1)["refusals"]] == ["survivor"]
    assert found(plain.json("probe --only unexecuted --fail-on fitted")) == [("unexecuted", "calc.py", 8)]
    assert "no proof that the code is honest" in plain.tdd("probe --only fitted").text
    late = plain.json("probe --budget 0")
    assert (late["mutants"], found(late)) == (0, [("unexecuted", "calc.py", 8)])
    assert "calc.py:5" in late["not_probed"][0]


def test_with_no_range_uncommitted_files_count(plain):
    plain.write({"calc.py": CALC + SHIPPING, "tests/test_new.py": SHIPPING_TEST})
    before = plain.git("status --porcelain").out
    answer = plain.json("probe")
    assert found(answer) == [("survivor", "calc.py", 5), ("unexecuted", "calc.py", 8)]
    assert "with uncommitted changes" in answer["message"]
    assert plain.git("status --porcelain").out == before
    assert plain.json("probe main..HEAD")["lines"] == 0


def test_only_the_tests_that_reach_a_line_run_for_it(plain):
    runs = create_run_log(plain)
    counts = f"def test_other():\n    with open({str(runs)!r}, 'a') as file:\n        file.write('x')\n"
    branch(plain, {"calc.py": CALC + SHIPPING, "tests/test_new.py": SHIPPING_TEST, "tests/test_a.py": counts})
    assert plain.json("probe")["mutants"] == 4
    assert runs.read_text() == "x"


def test_a_line_that_runs_at_import_is_tried_with_every_test(plain):
    test = "import calc\n\n\ndef test_limit():\n    assert calc.LIMIT == 7\n"
    plain.commit({"tests/test_limit.py": test})
    branch(plain, {"calc.py": CALC + "LIMIT = 7\nOTHER = 9\n"})
    assert found(plain.json("probe")) == [("survivor", "calc.py", 4)]


def test_a_test_that_fails_anyway_or_when_alone_kills_no_mutant(plain):
    tests = "import calc\n\nSEEN = []\n\n\ndef test_first():\n    SEEN.append(1)\n\n\n"
    tests += "def test_needs_the_first():\n    calc.double(4)\n    assert SEEN\n\n\n"
    tests += "def test_broken():\n    assert calc.double(4) == 0\n\n\ndef test_weak():\n    assert calc.double(4)\n"
    branch(plain, {"calc.py": CALC + "def double(n):\n    return n * 2\n", "tests/test_new.py": tests})
    answer = plain.json("probe")
    assert found(answer) == [("survivor", "calc.py", 4)]
    assert "test_broken" in answer["not_probed"][0]


def test_with_no_passing_test_there_is_no_verdict(plain):
    branch(plain, {"calc.py": CALC.replace("+", "-")})
    plain.refused("probe", "suite-red", expect=3)


def test_the_copy_is_what_the_tests_load_though_the_project_is_installed(plain):
    plain.commit({"src/shop/__init__.py": "", "pyproject.toml": '[project]\nname = "shop"\n'})
    branch(plain, {"src/shop/__init__.py": SHIPPING, "tests/test_new.py": SHIPPING_TEST.replace("calc", "shop")})
    answer = plain.json("probe", env={"PYTHONPATH": str(plain.root / "src")})
    assert [code for code, _, _ in found(answer)] == ["survivor", "unexecuted"]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.real_processes
def test_a_mutant_that_loops_is_stopped_with_its_children(plain):
    pids = create_run_log(plain)
    test = LOOP_TEST.replace("import calc", "import subprocess\nimport calc").replace(
        "    assert calc.count(3) == 3",
        f"    child = subprocess.Popen(['sleep', '600'])\n    print(child.pid, file=open({str(pids)!r}, 'a'), flush=True)\n"
        "    assert calc.count(3) == 3\n    child.kill()",
    )
    branch(plain, {"calc.py": CALC + LOOP, "tests/test_new.py": test})
    answer = plain.json("probe")
    assert (found(answer), answer["mutants"]) == ([("survivor", "calc.py", 4)], 4)
    assert pids.read_text() and not any(map(is_alive, pids.read_text().split()))


@pytest.mark.real_processes
def test_a_kill_leaves_the_tree_and_the_index_as_they_were(plain):
    plain.write({"tests/test_new.py": LOOP_TEST})
    plain.tdd("red")
    flag = create_run_log(plain)
    flag.unlink()
    loops = LOOP.replace("    return", f"        done < 0 and open({str(flag)!r}, 'w')  # pragma: no cover\n    return")
    plain.write({"calc.py": CALC + loops})
    before = [plain.git("status --porcelain").out, plain.read("calc.py"), (plain.root / ".git/index").read_bytes()]
    probe = subprocess.Popen([plain.bin / "tdd", "probe"], cwd=plain.root, env=plain.env, start_new_session=True)
    while not flag.exists() and probe.poll() is None:
        time.sleep(0.05)
    os.killpg(probe.pid, signal.SIGKILL)
    assert probe.wait() == -signal.SIGKILL
    index = (plain.root / ".git/index").read_bytes()
    assert [plain.git("status --porcelain").out, plain.read("calc.py"), index] == before
    plain.tdd("green")


def test_marks_keep_a_lazy_import_lazy(sandbox):
    sandbox.env["VIRTUAL_ENV"] = str(TOOLS / "pytest9")
    sandbox.git("init -q")
    sandbox.commit({"calc.py": "", "tests/__init__.py": ""})
    header = "from __future__ import annotations\nlazy import not_installed\ntype Row[T = int] = list[T]\n"
    branch(sandbox, {"calc.py": header + SHIPPING, "tests/test_new.py": "lazy " + SHIPPING_TEST})
    answer = sandbox.json("probe")
    assert (found(answer), answer["not_probed"]) == ([("survivor", "calc.py", 6), ("unexecuted", "calc.py", 9)], [])


def test_typescript_that_the_grammar_lacks_is_marked_and_mutated(sandbox):
    install(sandbox, "vitest5")
    sandbox.git("init -q")
    sandbox.commit({".gitignore": "node_modules\n", "package.json": package("vitest")})
    header = (
        "export type * from './types';\ninterface Box<in out T> { value: T }\ndeclare module 'a' { global { var a } }\n"
    )
    source = header + SHIPPING_JS.replace("EXPORT", "export").replace(" TYPE", ": number")
    test_header = "import { describe, expect, test, vi } from 'vitest';\nimport { shipping } from './calc';\n"
    test_header += "vi.mock('./calc', async (load) => ({ ...(await load<typeof import('./calc')>()) }));"
    branch(sandbox, {"calc.ts": source, "calc.test.ts": test_header + SHIPPING_JS_TEST})
    answer = sandbox.json("probe")
    assert found(answer) == [("survivor", "calc.ts", 6), ("unexecuted", "calc.ts", 9)]
    assert answer["not_probed"] == ["calc.ts:3: the JavaScript and TypeScript grammar cannot parse this syntax"]


@pytest.mark.parametrize("name", ["go", "node"])
def test_another_runner_is_not_probed(sandbox, name):
    kit = KITS[name]
    kit.lay_out(sandbox)
    sandbox.git("init -q")
    sandbox.commit()
    branch(sandbox, {kit.source: kit.finished})
    assert f"not probed: {kit.source}: the tests of {name}, whose runner cannot be probed" in sandbox.tdd("probe").text
