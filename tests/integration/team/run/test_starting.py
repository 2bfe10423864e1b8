"""What a run refuses to start on, the dry run, and starting again after an interruption."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest
from support.processes import wait_for, wait_until_none_in
from support.stage import builds, pins

WAITS = 'touch "$stage/waiting"; sleep 300\n'


def test_bad_starts_change_nothing(stage):
    box = stage.box
    stage.set("- B-1: One\n", agents={})
    box.refused("run PLAN.md", "no-agent", expect=2)
    stage.set("- B-1: One\n")
    box.refused("run", "usage", expect=2)
    box.refused("run --audit", "usage", expect=2)
    assert "`tdd run --plan README.md`" in box.refused("run README.md", "invalid-plan", expect=2).err
    box.refused(
        "run -", "invalid-goal", expect=2, stdin="Specific: a\nMeasurable: b\nRelevant: c\n# Items\n- B-1: One\n"
    )
    box.refused("run PLAN.md", "role-command", env={"TDD_ROLE": "implementer"})
    box.write({"draft.sh": "mine\n"})
    assert "draft.sh" in box.refused("run PLAN.md", "dirty-tree").err
    box.tdd("open Mine")
    box.refused("run PLAN.md", "slice-open")
    assert stage.turns == [] and stage.subjects == [] and not box.exists(".tdd/board")


def test_a_plan_that_changes_and_a_second_plan_with_the_same_ids(stage):
    box = stage.box
    stage.set("- B-1: One\n")
    stage.cast("B-1", "test-author", pins("one"), pins("two"))
    stage.cast("B-1", "implementer", builds("one"), builds("two"))
    stage.run()
    assert "WARNING" not in stage.said
    box.commit({"PLAN.md": "- B-1: One\n  check: `false`\n"})
    stage.run()
    assert "the plan has changed the check of B-1" in stage.said
    box.commit({"PLAN.md": "- B-1: Two\n"})
    box.sh(box.refused("run PLAN.md", "duplicate-item", expect=2).err.split("`")[1])
    assert stage.run()["cycles"] == 1 and box.exists("two.sh")


def test_a_dry_run_shows_the_order_and_the_projects_own_briefs(stage):
    plan = "- B-1: Last (after B-2)\n  check: `true`\n- B-2: First for $5\n  review: panel\n"
    stage.set(plan, files={".tdd/briefs/test-author.md": "Test $title in $plan\nNo $detail\n"})
    answer = stage.run("--dry-run")
    assert answer["order"] == ["B-2", "B-1"] and answer["briefs"][0]["brief"] == "Test First for $5 in $plan\n"
    agents = ["test-author", "implementer", "slice-critic-1", "slice-critic-2", "slice-critic-3", "implementer"]
    assert [brief["agent"] for brief in answer["briefs"]] == agents
    assert stage.box.tdd("run PLAN.md --dry-run --audit").out.count("## Audit: ") == 5
    assert stage.turns == [] and stage.is_clean()


def interrupt(stage, number, flags="", meanwhile=lambda: None):
    with stage.start(flags) as run:
        assert wait_for((stage.scripts / "waiting").exists)
        meanwhile()
        run.send_signal(number)
        said = run.communicate()[1]
    wait_until_none_in(stage.box.base)
    wait_until_none_in(stage.box.env["XDG_CACHE_HOME"] + "/tddlock/worktrees") if flags else None
    return run.returncode, said


@pytest.mark.parametrize(("number", "flags"), [(signal.SIGINT, ""), (signal.SIGKILL, ""), (signal.SIGKILL, "--jobs 2")])
@pytest.mark.real_processes
def test_an_interrupted_run_goes_on_where_it_was(stage, tmp_path, number, flags):
    stage.box.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    stage.set("- B-1: One\n  scope: one.sh\n")
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast("B-1", "implementer", builds("one", 2), pins("one", 2) + WAITS, "sed -i s/2/1/ one.sh")
    code, said = interrupt(stage, number, flags)
    assert (code, "[interrupted]" in said) == ((3, True) if number == signal.SIGINT else (-9, False))
    (item,) = stage.run()["items"]
    assert len(item["attempts"]) == len(stage.patches) == len(stage.briefs("B-1", "test-author")) == 1
    assert "[named-fails]" in stage.briefs("B-1", "implementer")[2] and stage.verifies()


@pytest.mark.real_processes
def test_one_run_at_a_time_and_commits_after_a_kill_are_not_taken_away(stage):
    stage.set("- B-1: One\n  check: `test -s one.sh`\n")
    stage.cast("B-1", "implementer", WAITS, builds("one"))
    interrupt(stage, signal.SIGKILL, meanwhile=lambda: stage.box.refused("run", "busy", expect=3))
    stage.box.commit({"README.md": "mine\n"})
    assert ".tdd/local/run/turn.json" in stage.box.refused("run", "head-moved").err
    stage.box.sh("rm .tdd/local/run/turn.json")
    stage.run()
    assert stage.box.read("README.md") == "mine\n"


@pytest.mark.real_processes
def test_a_kill_at_each_commit_loses_no_work(stage):
    stage.set("- B-1: One\n- B-2: Two\n  check: `test -s two.sh`\n- B-3: Never\n  check: `false`\n  cap: 1\n")
    stage.honest("B-1", "one")
    stage.cast("B-2", "implementer", builds("two"))
    stage.cast("B-3", "implementer", builds("three"))
    # Kills the tdd that started git, on every other commit.
    hook = "#!/bin/sh\nif [ -e .git/spared ]; then rm .git/spared; exit; fi\ntouch .git/spared\nkill -9 $(cut -d' ' -f4 /proc/$PPID/stat)\nexit 1\n"
    stage.box.write({".git/hooks/pre-commit": hook})
    stage.box.sh("chmod +x .git/hooks/pre-commit")
    codes = [stage.box.tdd("run PLAN.md", expect=None).code for _ in range(7)]
    assert codes == [-9] * 6 + [1] and len(stage.turns) == 4 and stage.is_clean()
    assert [subject.partition(":")[0] for subject in stage.subjects] == [
        "BOARD",
        "RED",
        "GREEN",
        "CLOSE",
        "DONE",
        "BOARD",
    ]
    assert stage.box.sh("git show $(git branch --list 'tdd/parked/*'):three.sh").out == "1\n"


@pytest.mark.real_processes
def test_a_terminal_shows_who_is_at_work(stage):
    stage.set("- B-1: One\n  check: `true`\n")
    stage.cast("B-1", "implementer", "sleep 1")
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen(
        ["tdd", "run", "PLAN.md"],
        cwd=stage.box.root,
        env=stage.box.env | {"TERM": "xterm"},
        stdout=theirs,
        stderr=theirs,
    ):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"waiting for the implementer (sh) on B-1, " in shown and b"CHECKED: B-1" in shown and b"**DONE**" in shown


def test_it_does_not_start_beside_a_pair(stage):
    stage.set("- B-1: One\n")
    stage.box.tdd("pair start PLAN.md --as ann")
    stage.box.refused("run PLAN.md", "pair-exists")
    assert stage.is_clean() and stage.subjects == []
