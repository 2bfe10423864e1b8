"""`tdd init` and `tdd uninstall`, beside other people's hooks and under the real hook managers."""

import json

import pytest
from support.sandbox import DEV_BIN, NEW_TEST, TOOLS, WEAK_TEST

from enforce.harnesses.table import HARNESSES
from enforce.store.policy.strict import made_strict

pytestmark = pytest.mark.real_processes

MANAGERS = TOOLS / "hook-managers/node_modules/.bin"
LOCAL_HOOK = """
    repos:
    - repo: local
      hooks:
      - {id: mine, name: mine, language: system, entry: touch ../managed, always_run: true, pass_filenames: false}
"""


def files_of(box):
    paths = [path for path in box.root.rglob("*") if ".git/objects" not in str(path) and ".tdd/local" not in str(path)]
    return {path: path.read_bytes() for path in paths if path.is_file() and path.name != "index"}


def assert_gate_runs(box):
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red")
    box.commit()
    box.write({"tests/test_new.py": WEAK_TEST})
    assert "[frozen-changed]" in box.git("commit -am weak", expect=1).text
    box.tdd("restore")


def test_init_is_idempotent_and_uninstall_undoes_it(plain):
    # As some frameworks do, this hook finds its work by its own name and beside itself.
    hook = '#!/bin/sh\n. "$(dirname "$0")/library.sh"\necho "$(basename "$0") $word" >>../ran\n'
    plain.write({".git/hooks/pre-commit": hook, ".git/hooks/library.sh": "word=ran\n"})
    plain.sh("chmod +x .git/hooks/pre-commit")
    before = files_of(plain)
    assert "your own pre-commit hook runs first" in plain.tdd("init --ci github").out
    assert "tdd verify" in plain.read(".github/workflows/tddlock.yml")
    installed = files_of(plain)
    plain.tdd("init --ci github")
    assert files_of(plain) == installed
    plain.git("hook run pre-commit")
    assert plain.read("../ran") == "pre-commit ran\n"
    plain.tdd("uninstall")
    assert files_of(plain) == before
    assert not plain.exists(".tdd")


def test_an_existing_hook_can_still_stop_a_commit(plain):
    plain.write({"scripts/check": "#!/bin/sh\necho mine >&2\nexit 1\n"})
    plain.sh("chmod +x scripts/check && mkdir -p .git/hooks && ln -s ../../scripts/check .git/hooks/pre-commit")
    plain.tdd("init")
    assert plain.git("commit --allow-empty -m x", expect=1).err == "mine\n"


def test_uninstall_keeps_what_is_the_users(green):
    green.refused("uninstall", "frozen-path", env={"CLAUDECODE": "1"})
    green.tdd("close")
    green.configure(timeout=5)
    assert "kept .tdd/" in green.tdd("uninstall").out
    assert green.exists(".tdd/config.json") and green.receipts and not green.exists(".git/hooks/pre-commit")


def test_strict_keeps_the_rest_of_a_config(plain):
    plain.configure(timeout=5)
    plain.tdd("init --strict")
    config = json.loads(plain.read(".tdd/config.json"))
    assert (config["timeout"], config["policy"]) == (5, "strict")
    assert config == made_strict({"timeout": 5})


def test_a_file_of_the_projects_cannot_stand_in_for_the_gate(red):
    red.write({"enforce.py": "", "tests/test_new.py": WEAK_TEST})
    red.refused("git commit -am weak", "frozen-changed", env={"PYTHONPATH": ".", "PATH": "/usr/bin:/bin"})


def test_a_hooks_path_in_the_worktree_gets_no_path_of_this_machine(plain):
    plain.git("config core.hooksPath .githooks")
    plain.write({".githooks/pre-commit": "#!/bin/sh\nexec touch ../own\n"})
    plain.sh("chmod +x .githooks/pre-commit")
    plain.tdd("init")
    assert (
        plain.read(".githooks/pre-commit")
        == '#!/bin/sh\ntdd hook pre-commit "$@" || exit $? # added by tddlock\nexec touch ../own\n'
    )
    assert_gate_runs(plain)
    assert plain.exists("../own")


def test_a_hooks_path_that_other_repositories_share_is_left_alone(plain):
    plain.git(f"config --global core.hooksPath {plain.base}/everyones")
    assert 'tdd hook pre-commit "$@"' in plain.tdd("init").out
    assert not plain.exists("../everyones")


@pytest.mark.parametrize("manager", ["pre-commit", "prek"])
@pytest.mark.parametrize("order", ["{0} install && tdd init", "tdd init && {0} install"])
def test_beside_pre_commit_and_prek(plain, manager, order):
    plain.lend(manager, DEV_BIN / manager)
    plain.commit({".pre-commit-config.yaml": LOCAL_HOOK})
    plain.sh(order.format(manager))
    plain.tdd("init")
    assert_gate_runs(plain)
    assert plain.exists("../managed")
    plain.tdd("uninstall")
    plain.write({"tests/test_new.py": WEAK_TEST})
    assert "mine" in plain.git("commit -am weak").text


def test_under_husky(plain):
    plain.run([MANAGERS / "husky"])
    plain.write({".husky/pre-commit": "touch ../own\n"})
    plain.tdd("init")
    plain.run([MANAGERS / "husky"])
    assert_gate_runs(plain)
    assert plain.exists("../own")
    plain.tdd("uninstall")
    assert (plain.read(".husky/pre-commit"), plain.exists(".husky/commit-msg")) == ("touch ../own\n", False)


def test_the_lines_printed_for_lefthook_work(plain):
    plain.lend("lefthook", MANAGERS / "lefthook")
    plain.write({"lefthook.yml": "colors: false\n"})
    notes = plain.json("init")["notes"]
    start = next(index for index, note in enumerate(notes) if note.startswith("in lefthook.yml"))
    plain.append("lefthook.yml", "".join(line[2:] + "\n" for line in notes[start + 1 :]))
    plain.sh("lefthook install")
    assert plain.json("init")["hooks_installed"]
    assert_gate_runs(plain)


def test_the_strict_policy_lets_all_that_init_wrote_be_committed(plain):
    plain.git("config core.hooksPath scripts/git-hooks")
    plain.tdd("init --strict --ci github " + " ".join(f"--agent {name}" for name in HARNESSES))
    plain.commit()
    assert plain.git("status --porcelain").out == "" and plain.exists("scripts/git-hooks/pre-commit")
    plain.write({"calc.py": "changed = 1\n"})
    plain.refused("git commit -am source", "slice-required")


def test_init_is_not_ready_without_the_runner(plain):
    answer = plain.json("init", env={"VIRTUAL_ENV": None, "PATH": str(plain.bin)})
    assert answer["message"] == "NOT READY: tddlock is set up, but cannot run pytest"


def test_init_says_that_it_found_no_tests(sandbox):
    sandbox.git("init -q")
    assert sandbox.json("init")["message"] == "SET UP: tddlock is installed, but it found no tests and so no runner"


def test_a_teammates_init_leaves_no_file_in_the_way_of_a_pull(project):
    project.git("rm -q .tdd/.gitattributes")
    project.commit()
    project.tdd("init")
    assert project.git("status --porcelain").out == ""
