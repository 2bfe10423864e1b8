"""`tdd init` and `tdd doctor` do not take a line that a hook manager skips or removes for a working hook."""

import json

import pytest
from support.sandbox import DEV_BIN, NEW_TEST, TOOLS, WEAK_TEST

pytestmark = pytest.mark.real_processes

MANAGERS = TOOLS / "hook-managers/node_modules/.bin"
COMMIT_HOOKS = "".join(
    f"{name}:\n  commands:\n    tdd:\n      run: tdd hook {name}\n"
    for name in ("pre-commit", "commit-msg", "pre-merge-commit")
)


@pytest.fixture
def box(plain):
    for program in (*(MANAGERS / name for name in ("lefthook", "husky", "simple-git-hooks")), DEV_BIN / "pre-commit"):
        plain.lend(program.name, program)
    plain.commit({".tdd/config.json": "{}"})
    return plain


def lines_to_add(box):
    notes = box.json("init")["notes"]
    return "".join(note[2:] + "\n" for note in notes if note.startswith("  "))


def faults(box):
    return [refusal["message"] for refusal in box.json("doctor", expect=1)["refusals"]]


def test_the_push_entry_that_an_earlier_release_gave_for_lefthook(box):
    older = "pre-push:\n  commands:\n    tdd:\n      run: tdd hook pre-push {1}\n      use_stdin: true\n"
    box.write({"lefthook.yml": COMMIT_HOOKS + older})
    box.sh("lefthook install")
    assert faults(box) == ["lefthook skips tdd when you push a branch that is not checked out"]
    box.write({"lefthook.yml": COMMIT_HOOKS + lines_to_add(box)})
    assert box.tdd("doctor").out.count(": works") == 4
    assert "lefthook.yml still runs tdd" in box.tdd("uninstall").out


@pytest.mark.parametrize(
    ("config", "form"), [("lefthook.toml", "{}"), (".config/lefthook.json", '{{{} "colors": false}}')]
)
def test_lefthook_in_another_format(box, config, form):
    box.write({config: form.format("")})
    box.write({config: form.format(lines_to_add(box))})
    assert "so run `lefthook install`" in box.tdd("init").out
    box.sh("lefthook validate && lefthook install")
    assert box.tdd("doctor").out.count(": works") == 4


def test_simple_git_hooks_removes_every_hook_that_its_config_lacks(box):
    box.tdd("init")
    box.commit({"package.json": json.dumps({"simple-git-hooks": {"pre-commit": "touch ../own"}})})
    assert faults(box)[0] == "simple-git-hooks will remove tdd's pre-commit hook the next time that it installs its own"
    box.write({"package.json": f'{{"simple-git-hooks": {{{lines_to_add(box)} "preserveUnused": false}}}}'})
    box.sh("simple-git-hooks")
    assert box.tdd("doctor").out.count(": works") == 4
    box.write({"tests/test_new.py": NEW_TEST})
    box.commit()
    assert box.exists("../own")
    box.tdd("red tests/test_new.py --commit")
    box.write({"tests/test_new.py": WEAK_TEST})
    box.refused("git commit -am weak", "frozen-changed")


def test_a_line_that_is_commented_out_under_husky(box):
    box.write({".husky/pre-commit": "# tdd hook pre-commit\n"})
    box.sh("husky && tdd init")
    assert box.tdd("doctor").out.count(": works") == 4
    box.sh("rm -r .husky/_")
    assert "run `npx husky`" in box.tdd("init").out


def test_pre_commit_with_only_the_commit_gate(box):
    box.write({".pre-commit-config.yaml": "repos:\n- {repo: ., rev: v0, hooks: [{id: tdd-commit}]}\n# id: tdd-push\n"})
    box.sh("pre-commit install -t pre-commit -t pre-merge-commit -t commit-msg -t pre-push")
    assert faults(box) == ["git's commit-msg hook does not run tdd", "git's pre-push hook does not run tdd"]
