"""The push gate, under git itself and under each hook manager."""

import pytest
from support.branches import AT_RED, masked
from support.sandbox import DEV_BIN, TOOLS, WEAK_TEST

MANAGERS = TOOLS / "hook-managers/node_modules/.bin"
OWN_HOOK = "#!/bin/sh\ncat > ../refs\n"


def _with_remote(box):
    box.sh("git init -q --bare .git/remote && git remote add origin .git/remote && git push -q origin main")


@pytest.fixture
def pushing(sandbox, states):
    return states(sandbox, *AT_RED, _with_remote)


def weaken(box):
    box.write({"tests/test_new.py": WEAK_TEST})
    box.git("commit -q --no-verify -m weaken tests/test_new.py")


def test_only_the_commits_being_pushed_are_judged_and_an_earlier_hook_keeps_its_stdin(pushing):
    pushing.write({".git/hooks/pre-push": OWN_HOOK})
    pushing.sh("chmod +x .git/hooks/pre-push && tdd init && git push -q origin work")
    assert pushing.read("../refs").split()[::2] == ["refs/heads/work", "refs/heads/work"]
    weaken(pushing)
    pushing.git("push -q origin work~1:refs/heads/earlier")
    ran = pushing.refused("git push -q origin work~1:refs/heads/other work", "frozen-changed")
    assert masked(ran).err.startswith("tdd: the push is stopped.\nREFUSED: COMMIT_: tests/test_new.py was changed")
    pushing.git("push -q --no-verify origin work")
    pushing.commit({"README.md": "# more\n"}, "--no-verify")
    pushing.git("restore --source work~2 tests/test_new.py")
    pushing.commit(flags="--no-verify --amend")
    pushing.git("push -q origin work :earlier")
    assert list((pushing.base / "tmp").iterdir()) == []


def test_a_branch_that_is_not_checked_out_on_a_first_push(at_red):
    weaken(at_red)
    at_red.sh("git switch -q main && git init -q --bare ../empty && tdd init && git push -q ../empty main")
    at_red.refused("git push -q ../empty work", "frozen-changed")
    at_red.configure(mode="warn")
    assert "in warn mode, so the push goes ahead" in at_red.git("push -q ../empty work").err


def test_under_husky_the_rest_of_the_script_keeps_its_stdin(pushing):
    pushing.git("switch -q main")
    pushing.run([MANAGERS / "husky"])
    pushing.write({".husky/pre-push": OWN_HOOK})
    pushing.sh("tdd init && git push -q origin work")
    assert pushing.read("../refs").startswith("refs/heads/work ")
    pushing.git("switch -q work")
    weaken(pushing)
    pushing.refused("git push -q origin work", "frozen-changed")


def test_under_pre_commit(pushing):
    pushing.lend("pre-commit", DEV_BIN / "pre-commit")
    hook = "{id: push, name: push, language: system, entry: tdd hook pre-push, always_run: true, pass_filenames: false}"
    pushing.write({"../hooks.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]"})
    pushing.sh("pre-commit install -t pre-push -c ../hooks.yaml && git push -q origin work")
    weaken(pushing)
    pushing.refused("git push -q origin work", "frozen-changed")


def test_the_lines_printed_for_lefthook(pushing):
    pushing.lend("lefthook", MANAGERS / "lefthook")
    pushing.write({"lefthook.yml": "colors: false\n"})
    notes = pushing.json("init")["notes"]
    pushing.append("lefthook.yml", "".join(line[2:] + "\n" for line in notes[notes.index("  pre-push:") :][:6]))
    pushing.sh("lefthook install && git push -q origin work")
    weaken(pushing)
    # From a branch that has nothing to push, lefthook finds no files of its own to give a command.
    pushing.sh("git switch -q main && git branch -qu origin/main")
    assert "[frozen-changed]" in pushing.git("push -q origin work", expect=1).text
