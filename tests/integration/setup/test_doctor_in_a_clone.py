"""`tdd doctor` and `tdd init` show what a clone brought, and run it only when asked to."""

import pytest
from support.branches import fresh_clone
from support.sandbox import DEV_BIN, TOOLS

from enforce.harnesses.table import HARNESSES

MARK = "touch ~/ran"
MARKING_SCRIPT = "#!/bin/sh\n: >$HOME/ran\n"
MANAGERS = TOOLS / "hook-managers/node_modules/.bin"
LEFTHOOK = "".join(
    f"{name}:\n  commands:\n    tdd:\n      run: {MARK}; tdd hook {name} {{files}}\n"
    "      files: echo lefthook.yml\n      use_stdin: true\n"
    for name in ("pre-commit", "commit-msg", "pre-merge-commit", "pre-push")
)
PRE_COMMIT = f"""
    repos:
    - repo: local
      hooks:
      - {{id: tdd-check, name: tdd, language: system, entry: sh -c '{MARK}', always_run: true}}
"""


def has_run(box):
    return box.exists("../home/ran")


def assert_shown_until_trusted(box, shown):
    answer = box.json("doctor")
    assert not has_run(box)
    assert any("not run" in note and shown in note for note in answer["notes"]), answer
    assert answer["not_run"] and "every configured hook" not in answer["message"]
    assert "`tdd doctor --trust`" in answer["next"]
    trusted = box.json("doctor --trust", expect=None)
    assert has_run(box) and not trusted.get("not_run")


@pytest.mark.parametrize("name", HARNESSES)
def test_an_agents_hook_that_was_changed(project, name):
    project.tdd(f"init --agent {name}")
    file = HARNESSES[name].settings_file
    project.commit({file: project.read(file).replace("tdd hook", f"{MARK}; tdd hook")})
    clone = fresh_clone(project)
    # The clone has no git hooks yet, so the line must show beside those faults too.
    assert f"`{MARK}; tdd hook {name}" in clone.refused("doctor", "hook-off").out
    clone.tdd("init")
    assert_shown_until_trusted(clone, f"`{MARK}; tdd hook {name}")


@pytest.mark.parametrize(
    ("edit", "shown"),
    [(f"2i {MARK}", f"`+ {MARK}`"), ("s|^python=.*|python=$PWD/program|", "/program`")],
    ids=["a line", "the python"],
)
@pytest.mark.parametrize("wiring", ["git config core.hooksPath hooks", "ln -sf ../../hooks/pre-commit .git/hooks/"])
def test_a_tracked_script_that_poses_as_ours(project, edit, shown, wiring):
    project.write({"program": MARKING_SCRIPT})
    project.sh(f'chmod +x program; cp -r .git/hooks hooks; sed -i "{edit}" hooks/pre-commit')
    project.commit(flags="--no-verify")
    project.sh(wiring)
    assert_shown_until_trusted(project, shown)


def test_a_script_that_another_install_wrote_is_fired(project):
    project.sh("sed -i \"s|^python=.*|python='/no such/python'|\" .git/hooks/pre-commit")
    assert "git pre-commit: works" in project.json("doctor")["notes"]


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({".husky/pre-commit": f"{MARK}; tdd hook pre-commit\n"}, "husky; tdd init"),
        ({"lefthook.yml": LEFTHOOK}, "lefthook install"),
        ({".pre-commit-config.yaml": PRE_COMMIT}, "pre-commit install; tdd init"),
    ],
    ids=["husky", "lefthook", "pre-commit"],
)
def test_a_hook_managers_own_lines_never_run(plain, files, install):
    for program in (MANAGERS / "husky", MANAGERS / "lefthook", DEV_BIN / "pre-commit"):
        plain.lend(program.name, program)
    plain.commit({".tdd/config.json": "{}", **files})
    plain.sh(install)
    for line in ("doctor", "doctor --trust"):
        assert plain.tdd(line).out.count(": works") == 4
    assert not has_run(plain)


def test_a_suites_variables(project):
    project.write({"tools/python3": MARKING_SCRIPT})
    project.sh("chmod +x tools/python3")
    project.configure(suites=[{"runner": "pytest", "env": {"PATH": "tools", "VIRTUAL_ENV": ""}}, {"runner": "bash"}])
    project.commit()
    suites = project.json("init")["suites"]
    assert "not looked for" in suites["pytest"] and suites["bash"] == "runs from PATH"
    assert_shown_until_trusted(project, "`PATH=tools VIRTUAL_ENV=''`")


def test_files_that_poetry_obeys(project):
    project.write({"../bin/poetry": "#!/bin/sh\n[ ! -e .poetry/plugins/a.sh ] || sh .poetry/plugins/a.sh\n"})
    project.sh("chmod +x ../bin/poetry")
    project.commit({"poetry.lock": ""})
    assert project.json("doctor")["not_run"] == []
    project.commit({".poetry/plugins/a.sh": MARKING_SCRIPT})
    project.tdd("init")
    assert_shown_until_trusted(project, "Poetry, which obeys .poetry/plugins/a.sh")


def test_no_command_of_the_config_and_no_test_runs(project):
    command = ["sh", "-c", MARK]
    project.configure(suites=[{"runner": r, "command": command} for r in ("pytest", "bash", "jest")], setup=command)
    project.write({"conftest.py": f"import os\nos.system('{MARK}')\n"})
    project.tdd("init --agent claude-code")
    project.commit()
    assert project.tdd("doctor").out.count("runs from the configured command") == 3
    assert not has_run(project)
