"""What the installed hooks let into a commit."""

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, WEAK_TEST


@pytest.mark.parametrize(
    "script, code",
    [
        ("git add -A && git commit -m x", "frozen-changed"),
        ("git commit -m x tests/test_new.py", "frozen-changed"),
        ("git commit -a --amend --no-edit", "frozen-changed"),
        (
            "git add -A && git checkout HEAD -- calc.py && git show HEAD:tests/test_new.py >tests/test_new.py && git commit -m x",
            "frozen-changed",
        ),
        ("git checkout -q . && git mv tests/test_old.py old.py && git commit -m x", "frozen-deleted"),
        ("git commit -qam x --no-verify && git commit --allow-empty -m y", "frozen-changed"),
    ],
    ids=["staged", "by-path", "amend", "index-alone", "renamed", "after-no-verify"],
)
def test_every_way_to_commit_is_judged_and_restore_clears_it(red, script, code):
    red.write({"tests/test_new.py": WEAK_TEST})
    assert red.sh(script, expect=1).codes == [code]
    red.tdd("restore")
    red.git("commit --allow-empty -qm mended")
    assert red.git("show HEAD:tests/test_new.py").out == NEW_TEST


def test_an_unstaged_edit_is_not_the_commits(red):
    red.write({"tests/test_new.py": WEAK_TEST, "calc.py": CALC + "unfinished = 1\n"})
    red.git("commit -qm work calc.py")


def test_a_slices_files_go_with_its_lock(red_uncommitted):
    box = red_uncommitted
    box.write({"README.md": "more\n"})
    box.git("commit -qam docs")
    box.git("add tests")
    box.git("commit -m red", expect=1).reads("""
        tdd: the commit is stopped.
        REFUSED: this commit has files of "mul", but not the current .tdd/locks/DATE-mul-ID.json [lock-not-staged]
          next: Run `git add -A .tdd`, and commit again.
    """)
    box.sh("git reset -q && git add .tdd")
    assert "git add tests/test_new.py" in box.refused("git commit -m red", "test-not-staged").err
    box.sh("git add tests && git commit -qm red")


def test_an_older_lock_in_the_commit_is_named_as_the_cause(project):
    project.tdd("open Multiply")
    project.commit()
    project.write({"calc.py": CALC_WITH_MUL})
    project.refused("git commit -am early", "source-before-red")
    project.write({"calc.py": CALC, "tests/test_new.py": NEW_TEST})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL})
    project.refused("git commit -m code calc.py", "lock-not-staged")
    project.commit()


def test_a_scratch_test_file_need_not_be_committed(project):
    project.write({"tests/test_new.py": NEW_TEST, "tests/test_scratch.py": "def test_mine(): pass\n"})
    project.tdd("red")
    project.sh("git add .tdd tests/test_new.py && git commit -qm red && git clone -q . ../clone")
    assert project.at("clone").json("status")["violations"] == []


def test_an_older_test_weakened_past_the_hooks_with_no_red_commit_is_still_seen(red_uncommitted):
    red_uncommitted.write({"tests/test_old.py": WEAK_TEST, "calc.py": CALC_WITH_MUL})
    red_uncommitted.git("commit -qam weak --no-verify")
    red_uncommitted.refused("green", "frozen-changed")


def test_a_lock_cannot_be_committed_back_to_an_earlier_phase(green):
    green.commit()
    green.sh("git checkout -q HEAD~ -- .tdd/locks")
    green.refused("git commit -m back", "lock-not-staged")


def test_warn_mode_reports_once_and_cannot_be_switched_on_in_a_slice(red):
    red.configure(mode="warn")
    red.refused("git commit -am off", "frozen-changed")
    red.tdd("amend .tdd/config.json --reason trial")
    red.tdd("amend")
    red.commit()
    red.write({"tests/test_new.py": WEAK_TEST})
    assert red.git("commit -qam weak").codes == ["frozen-changed"]
    assert red.json("log")["refused"][-1]["warned"]


def test_hooks_are_silent_without_a_tdd_directory(plain):
    assert plain.tdd("hook pre-commit").text == ""
    assert not plain.exists(".tdd")


def test_commit_takes_the_steps_own_files_and_no_others(project):
    project.write({"tests/test_new.py": NEW_TEST, "notes.md": "mine\n", "wip.py": "x = 1\n"})
    project.git("add notes.md")
    assert "committed HASH: RED: mul" in project.tdd("red --commit").text
    project.write({"calc.py": CALC_WITH_MUL, "README.md": "mul\n"})
    project.tdd("green --commit")
    project.tdd("close --commit")
    assert project.git("status --porcelain").out == "A  notes.md\n?? wip.py\n"
    assert project.git("log -3 --format=%s").out == "CLOSE: mul\nGREEN: mul\nRED: mul\n"


def test_a_commit_that_fails_takes_the_step_back(green):
    green.write({".git/hooks/prepare-commit-msg": "#!/bin/sh\necho not today >&2\nexit 1\n"})
    green.sh("chmod +x .git/hooks/prepare-commit-msg")
    green.write({"tests/test_next.py": NEW_TEST.replace("mul", "div")})
    before = green.git("status --porcelain").out
    assert "| not today" in green.refused("red --commit", "commit-failed").err
    assert (green.phase, green.git("status --porcelain").out) == ("green", before)
