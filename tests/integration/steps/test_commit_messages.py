"""What `--commit` writes passes the repository's own hooks, and adds little to a pull request."""

import pytest
from support.branches import verified
from support.kits import KITS, install
from support.sandbox import CALC_WITH_MUL, DEV_BIN, NEW_TEST

COMMITLINT = "node node_modules/@commitlint/cli/cli.js"


def hook(box, name, script):
    box.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    box.sh(f"chmod +x .git/hooks/{name}")


def subjects(box):
    return box.git("log --reverse --format=%s main..").out.splitlines()


def one_slice(box, red="", close=""):
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd(f"red --commit {red}")
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd(f"close --commit {close}")


def test_a_given_message_stays_as_typed(started):
    one_slice(started, "-m '$(touch x) {title}' -m Why.", "--message=-dash")
    assert started.git("log --format=%B main..").out == "-dash\n\n$(touch x) {title}\n\nWhy.\n\n"


@pytest.mark.parametrize("line", ["red -m text", "red --commit -m ' '"])
def test_a_message_that_cannot_be_used(project, line):
    project.refused(line, "usage", expect=2)


def test_templates(started):
    started.configure(commit_messages={"red": "[SHOP] test {title}", "close": "{type}(shop): {subject}"})
    started.sh("git commit -qam config && git branch -f main")
    one_slice(started)
    assert subjects(started) == ["[SHOP] test mul", "feat(shop): mul"]


@pytest.mark.parametrize("template", ["{nope}", "{title", "{0}", "{title.__class__}"])
def test_a_wrong_template_is_named(project, template):
    project.configure(commit_messages={"red": template})
    assert "commit_messages" in project.refused("status", "invalid-config", expect=2).text


@pytest.mark.parametrize(
    "title", ["Multiply.", "HTTP retries", "ALL CAPS HERE", "A very long title " * 9, "fix(x): Y z"]
)
def test_the_default_passes_commitlint(started, title):
    install(started, "linters")
    started.commit(
        {".gitignore": "node_modules\n", ".commitlintrc.json": '{"extends": ["@commitlint/config-conventional"]}'}
    )
    started.git("branch -f main")
    hook(started, "commit-msg", f'exec {COMMITLINT} --edit "$1"')
    started.tdd(f"open '{title}'")
    started.write({"tests/test_new.py": NEW_TEST})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("green --commit")
    started.tdd("close --commit")
    kinds = [subject.partition(":")[0].partition("(")[0] for subject in subjects(started)]
    assert kinds == ["test", "fix" if title.startswith("fix") else "feat", "chore"]


def test_a_rejected_message_takes_the_step_back_and_names_the_ways_on(started):
    hook(started, "commit-msg", 'grep -q SHOP- "$1"')
    started.write({"tests/test_new.py": NEW_TEST})
    text = started.refused("red --commit", "commit-failed").text
    assert "-m" in text and "commit_messages" in text
    assert started.phase == "none"
    started.tdd("red --commit -m 'SHOP-1 multiply'")


def test_a_hook_that_formats_and_fails_costs_no_second_command(started):
    hook(started, "pre-commit", f"{DEV_BIN}/ruff format -qn --exit-non-zero-on-format .")
    started.write({"tests/test_new.py": NEW_TEST.replace("2, 3", "2,3")})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL.replace("a * b", "a*b")})
    started.tdd("close --commit")
    assert started.git("status --porcelain -uno").out == ""
    verified(started)


def test_prettier_over_everything_leaves_a_slice_whole(sandbox):
    kit, prettier = KITS["vitest"], "node node_modules/prettier/bin/prettier.cjs"
    sandbox.git("init -q")
    kit.lay_out(sandbox)
    install(sandbox, "linters")
    sandbox.write({".prettierrc": '{"useTabs": true, "semi": false}'})
    sandbox.tdd("init")
    sandbox.commit()
    sandbox.git("switch -qc work")
    sandbox.write({kit.new_file: kit.new_test})
    sandbox.tdd("red --commit")
    sandbox.write({kit.source: kit.finished})
    sandbox.sh(f"{prettier} --write .")
    sandbox.tdd("close --commit")
    sandbox.sh(f"{prettier} --check .")
    sandbox.commit()
    verified(sandbox)


def test_a_receipt_is_short_and_marked_as_generated(closed):
    (receipt,) = closed.root.glob(".tdd/history/*.json")
    assert len(receipt.read_text().splitlines()) < 25
    marks = closed.git(f"check-attr --cached linguist-generated gitlab-generated -- {receipt}").out.splitlines()
    assert [mark.rpartition(": ")[2] in ("set", "true") for mark in marks] == [True, True]


def test_a_commit_brings_along_every_slice_that_was_never_committed(started):
    for n in range(6):
        started.write({f"tests/test_{n}.py": f"import m{n}\n\n\ndef test_{n}():\n    assert m{n}.X\n"})
        started.tdd("red")
        started.write({f"m{n}.py": "X = 1\n"})
        started.tdd("green")
    started.tdd("close --commit")
    assert started.git("status --porcelain").out == ""
    started.tdd("verify")
