"""Items at once, in worktrees of their own."""

from support.stage import builds, meets, pins, says, writes

TWO = "- B-1: One\n  scope: one.sh\n- B-2: Two\n  scope: two.sh\n"


def has_no_lanes(stage):
    return (
        stage.box.git("branch --list tdd/lane/*").out == ""
        and len(stage.box.git("worktree list").out.splitlines()) == 1
    )


def test_disjoint_items_run_at_once_and_the_merge_is_proved(stage):
    stage.box.tdd("init")
    stage.set(TWO + "- B-3: More\n  scope: one.sh\n  check: `true`\n")
    for item, name, other in (("B-1", "one", "two"), ("B-2", "two", "one")):
        stage.cast(item, "test-author", meets(name, other) + pins(name))
        stage.cast(item, "implementer", builds(name))
    stage.cast("B-3", "implementer", "test -e one.sh")
    answer = stage.run("--jobs 3")
    print(stage.said)
    assert len({str(stage.box.root), *((stage.scripts / name).read_text().strip() for name in ("one", "two"))}) == 3
    assert answer["cycles"] == 3 and "MERGED: the suites and the checks pass" in stage.said
    assert has_no_lanes(stage) and stage.verifies()
    assert len(list(stage.box.root.glob(".tdd/local/run/logs/*.out"))) == 5


def test_items_that_pass_apart_and_fail_together_are_done_again_in_turn(stage):
    alone = writes(
        "tests/alone.test.sh", "#!/bin/bash\n[ ! -e one.sh ] || [ ! -e two.sh ] || [ -e README.txt ] || exit 1\n"
    )
    stage.box.sh(alone)
    stage.set(TWO.replace(".sh\n", ".sh\n  check: `true`\n"))
    for item, name, other in (("B-1", "one", "two"), ("B-2", "two", "one")):
        stage.cast(item, "implementer", meets(name, other) + builds(name), builds(name) + writes("README.txt", "both"))
    stage.run("--jobs 2")
    (again,) = [brief for item in ("B-1", "B-2") for brief in stage.briefs(item, "implementer")[1:]]
    assert "[suite-red]" in again and len(stage.patches) == 1 and has_no_lanes(stage) and stage.is_clean()


def test_a_conflict_is_done_again_and_a_lane_can_be_parked(stage):
    stage.set(TWO.replace(".sh\n", ".sh\n  check: `true`\n") + "- B-3: Three\n  scope: three.sh\n")
    for item, name, other in (("B-1", "one", "two"), ("B-2", "two", "one")):
        stage.cast(item, "implementer", meets(name, other) + f"echo {name} >>README.md")
    stage.cast("B-3", "test-author", pins("three"))
    stage.cast("B-3", "implementer", says("DISPUTE: tests/three.test.sh: no"))
    (question,) = stage.run("--jobs 3", expect=1)["questions"]
    assert "[merge-failed]" in stage.said and sorted(stage.box.read("README.md").split()[2:]) == ["one", "two"]
    assert stage.box.git(f"ls-tree --name-only {question['branch']} tests/three.test.sh").out
    assert has_no_lanes(stage) and stage.is_clean()


def test_a_check_that_may_need_the_virtualenv_runs_where_that_is(stage):
    files = {".gitignore": ".venv/\n", ".venv/pyvenv.cfg": "", "pyproject.toml": ""}
    stage.set("- B-1: One\n  scope: one.sh\n  check: `test -d .venv`\n", files=files)
    stage.cast("B-1", "implementer", "true")
    assert stage.run("--jobs 2")["cycles"] == 1


def test_the_projects_checks_run_in_each_worktree_and_on_the_merge(stage):
    seen = stage.box.base / "seen"
    stage.set(TWO, checks=[{"name": "list", "command": ["sh", "-c", f"echo *.sh >>{seen}"]}])
    for item, name, other in (("B-1", "one", "two"), ("B-2", "two", "one")):
        stage.cast(item, "test-author", meets(name, other) + pins(name))
        stage.cast(item, "implementer", builds(name))
    stage.run("--jobs 2")
    assert {"old.sh one.sh", "old.sh two.sh", "old.sh one.sh two.sh"} <= set(seen.read_text().splitlines())
