"""Roles at a step, at a commit, and at a return."""

from support.sandbox import CALC_WITH_MUL, NEW_TEST, WEAK_TEST

AUTHOR, IMPLEMENTER = {"TDD_ROLE": "pp-ping"}, {"TDD_ROLE": "implementer"}


def test_a_role_runs_only_its_own_steps(red):
    red.tdd("green", env=AUTHOR, expect=1).reads("""
        REFUSED: the test-author role may not run `tdd green` [role-command]
          next: Hand back, so that the implementer or the lead can run it. `tdd status` shows your own next step.
    """)
    red.refused("abandon --force --reason x", "override", env={"CODEX_SESSION_ID": "1"})
    red.tdd("restore", env={"TDD_ROLE": "reviewer"})


def test_a_policy_can_grant_the_overrides_to_the_lead(project):
    project.configure(roles={"lead": {"grants": ["abandon --force"]}})
    project.tdd("open Trial")
    project.tdd("abandon --force --reason unattended", env={"CLAUDECODE": "1"})
    assert project.receipts[0]["outcome"]["role"] == "lead"


def test_a_role_commits_only_its_own_kinds(project):
    project.write({"tests/test_new.py": NEW_TEST, "calc.py": CALC_WITH_MUL})
    project.git("add -A")
    assert "calc.py is source" in project.refused("git commit -m work", "role-path", env=AUTHOR).err
    assert "test_new.py is test" in project.refused("git commit -m work", "role-path", env=IMPLEMENTER).err
    project.git("commit -qm work", env={"CLAUDECODE": "1"})


def test_what_a_step_recorded_may_be_committed_by_any_role(red_uncommitted):
    red_uncommitted.write({"calc.py": CALC_WITH_MUL})
    red_uncommitted.tdd("green --commit", env=IMPLEMENTER)


def test_each_return_is_checked_against_its_hand_off(project):
    project.tdd("open Multiply")
    project.refused("validate test-author", "wrong-phase")
    project.write({"tests/test_new.py": NEW_TEST, "README.md": "changed\n"})
    project.tdd("red")
    project.commit()
    assert "README.md is free" in project.refused("validate test-author", "role-path").err
    project.write({"README.md": "# calc\n"})
    project.tdd("validate test-author").reads("""
        VALID: the test-author's return keeps the rules
        next: Write the code, then run `tdd green`.
    """)

    project.write({"calc.py": CALC_WITH_MUL})
    project.refused("validate implementer", "wrong-phase")
    project.tdd("green")
    project.tdd("validate slice-critic")
    project.write({"calc.py": CALC_WITH_MUL.replace("*", "+")})
    project.refused("validate implementer", "named-fails")
    project.refused("validate slice-critic", "role-path")
    project.commit({"calc.py": CALC_WITH_MUL, "tests/test_new.py": WEAK_TEST}, "--no-verify")
    project.refused("validate implementer", "frozen-changed")
    project.tdd("restore")
    before = project.lock
    project.tdd("validate pp-pong")
    assert project.lock == before


def test_code_that_a_test_author_wrote_before_red_opened_the_slice_counts(project):
    project.write({"tests/test_new.py": NEW_TEST, "sneaked.py": "x = 1\n"})
    project.tdd("red", env=AUTHOR)
    assert "sneaked.py" in project.refused("validate test-author", "role-path").err


def test_the_strict_policy(plain):
    plain.tdd("init --strict")
    plain.commit()
    plain.write({"tests/test_new.py": NEW_TEST, "extra.py": "x = 1\n"})
    plain.git("add extra.py")
    plain.refused("git commit -m extra", "slice-required")
    hint = plain.json("red", expect=1)["refusals"][0]["hint"]
    plain.sh(hint.split("`")[1])
    plain.tdd("red")
    plain.refused("amend tests/test_old.py --reason x", "override", env=AUTHOR)
    plain.write({"calc.py": CALC_WITH_MUL})
    plain.tdd("close")
    # The first slice is not committed, and it covers the source that it changed.
    plain.write({"tests/test_next.py": NEW_TEST.replace("mul", "div")})
    plain.tdd("red --commit")
    assert plain.git("status --porcelain").out == ""
