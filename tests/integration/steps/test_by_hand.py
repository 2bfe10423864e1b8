"""`tdd test` with targets and with arguments for the runner, and what a run of the runner finds around it."""

import pytest
from support.kits import KITS
from support.sandbox import CALC, TOOLS


def test_a_debugger_gets_the_terminal(red):
    before = red.lock
    ran = red.tdd("test -- --pdb", stdin="p 6 * 7\nc\n", expect=1)
    assert "(Pdb) 42" in ran.out
    assert red.lock == before


def test_json_keeps_stdout_for_itself(red):
    ran = red.tdd("test tests/test_old.py --json -- -s")
    assert '"runner_exit_code": 0' in ran.out and "1 passed" in ran.err


def test_a_target_needs_no_slice(project):
    assert project.json("test tests/test_old.py")["tests"] == ["tests/test_old.py::test_add"]
    project.write({"calc.py": CALC.replace("+", "-")})
    project.refused("test tests/test_old.py", "named-fails")


# The compiler checks a whole project at once.
@pytest.mark.parametrize("name", [name for name in KITS if name != "tsc"])
def test_only_the_named_tests_run(sandbox, name):
    kit = KITS[name]
    sandbox.git("init -q")
    kit.lay_out(sandbox)
    sandbox.commit()
    sandbox.write({kit.new_file: kit.new_test})
    sandbox.tdd("red")
    sandbox.tdd("test --", expect=1)
    sandbox.write({kit.source: kit.finished.replace("+", "-")})
    sandbox.tdd("test --")


@pytest.mark.parametrize("name", ["pytest", "bash"])
def test_the_programs_of_the_projects_environment_are_on_the_path(started, name):
    started.sh(f"cp -a {TOOLS}/pytest9/. .venv && echo .venv > .gitignore && git add -A && git commit -qm ignore")
    started.write({".venv/bin/three": "#!/bin/sh\necho 3\n"})
    started.sh("chmod +x .venv/bin/three")
    python = (
        "import subprocess\n\n\ndef test_file():\n    assert subprocess.getoutput('three') == open('n.py').read()\n"
    )
    tests = {
        "pytest": {"tests/test_file.py": python},
        "bash": {"tests/file.test.sh": '[ "$(three)" = "$(cat n.py)" ]\n'},
    }
    started.commit({"n.py": "2"})
    started.write(tests[name])
    started.env.pop("VIRTUAL_ENV")
    started.tdd("red --commit")
    started.write({"n.py": "3"})
    started.tdd("close --commit")
    started.tdd("verify main")


PLAIN_RUNS = {
    "pytest": f"{TOOLS}/pytest9/bin/python -m pytest -o norecursedirs=x",
    "jest": "node node_modules/jest/bin/jest.js",
    "vitest": "node node_modules/vitest/vitest.mjs run --no-cache",
}


@pytest.mark.parametrize("name", PLAIN_RUNS)
def test_a_plain_run_does_not_collect_what_restore_saved(sandbox, name):
    kit = KITS[name]
    sandbox.git("init -q")
    kit.lay_out(sandbox)
    sandbox.commit()
    sandbox.write({kit.new_file: kit.new_test})
    sandbox.tdd("red")
    edited = kit.new_test.replace("6", "7")
    sandbox.write({kit.new_file: edited, kit.source: kit.finished})
    notes = sandbox.json("restore")["notes"]
    sandbox.sh(PLAIN_RUNS[name])
    sandbox.sh(notes[-1].removeprefix("to get it back: "))
    assert sandbox.read(kit.new_file) == edited
