"""From a request in prose to items: the pause, a split, the recall of the planner, and the budget."""

import signal

import pytest
from support.processes import wait_for, wait_until_none_in
from support.stage import GOAL, builds, pins, says, verdict, writes

ONE_LENS = {".tdd/briefs/lenses.md": "- speed: is it quick\n"}
BOTH = "- B-1: Both\n  check: `test -s one.sh -a -s two.sh`\n  cap: 1\n  scope: *.sh\n  tier: deep\n- B-2: Later (after B-1)\n"
HALVES = "- B-3: One\n  replaces: B-1\n  scope: one.sh, README.txt\n- B-4: Two\n  replaces: B-1\n"


def statuses(answer):
    return [item["status"] for item in answer["items"]]


def test_a_pause_comes_before_the_board_and_any_check_and_the_file_is_built_as_it_then_reads(stage):
    box = stage.box
    box.tdd("init --strict")
    stage.set("Please make a one.\n")
    items = f"## Items\n- B-1: Wrong\n  review: panel\n- B-2: Bad\n  check: `touch {box.base}/ran`\nREMEMBER: be brief"
    stage.cast(
        "none",
        "planner",
        says(GOAL + items),
        says(f"Sure! Here it is.\n\n```md\n{GOAL}- Time-bound: 9 cycles\n{items}\n```\nIs that all?"),
    )
    stage.honest("B-1", "one")
    assert stage.run("--plan --dry-run")["turns"] == 1
    paused = stage.run("--plan --pause", expect=1)
    assert (paused["refusals"][0]["code"], paused["turns"], paused["items"]) == ("plan-ready", 6, [])
    first, second = stage.briefs("none", "planner")
    assert "Please make a one." in first and "Time-bound" in first and "[invalid-goal]" in second
    assert all(
        f"`{key}: " in first
        for key in [
            "check",
            "negative",
            "after",
            "scope",
            "cap",
            "gate",
            "invariant",
            "review",
            "rubric",
            "tier",
            "replaces",
        ]
    )
    assert "REMEMBER" not in box.read(paused["plan"]) and stage.run("--plan --dry-run")["turns"] == 6

    box.write({paused["plan"]: box.read(paused["plan"]).partition("- B-1")[0] + "- B-1: One\n"})
    answer = stage.run("--plan --pause")
    assert (answer["goal"]["title"], [item["title"] for item in answer["items"]]) == ("Ship it", ["One"])
    stage.run("--plan --pause")
    assert stage.tasks == ["plan", "plan", "test", "implement"] and not (box.base / "ran").exists() and stage.verifies()


def test_a_planners_check_that_passes_before_any_work_decides_nothing(stage):
    stage.set("Do it.\n")
    plan = "- B-1: Idle\n  check: true\n  cap: 1\n- B-2: Real\n  check: `test -s two.sh`\n"
    plan += "- B-3: Done by B-2\n  check: `test -s two.sh`\n- B-4: Holds\n  check: true\n  invariant: yes\n"
    stage.cast("none", "planner", says(plan))
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast("B-1", "implementer", "true")
    stage.cast("B-2", "implementer", builds("two"))
    stage.honest("B-3", "three")
    assert statuses(stage.run("--plan", expect=1)) == ["stuck", "done", "done", "blocked"]
    assert stage.tasks == ["plan", "test", "implement", "implement", "test", "implement"]
    assert "with a test" in stage.box.json("board check B-1")["next"]
    assert statuses(stage.box.json("board show"))[0] == "stuck"


def test_a_stuck_item_is_split_and_is_done_with_no_further_turn(stage):
    stage.box.tdd("init")
    stage.set(BOTH)
    stage.cast("B-1", "implementer", builds("half"))
    stage.cast("none", "planner", says(HALVES.replace("B-1", "B-2")), says(HALVES + "  after: B-2"), says(HALVES))
    for item, name in {"B-2": "later", "B-3": "one", "B-4": "two"}.items():
        stage.honest(item, name)
    assert statuses(stage.run(expect=1)) == ["stuck", "blocked"]
    paused = stage.run("--replan 1 --pause", expect=1)
    brief, not_stuck, cycle = stage.briefs("none", "planner")
    assert "the check of B-1 failed with exit 1" in brief and "tdd/parked/B-1" in brief
    assert "B-2 is blocked" in not_stuck and "[dependency-cycle]" in cycle and paused["turns"] == 6

    spent = stage.box.json("run --max-turns 2", expect=1)
    assert statuses(spent) == ["split", "blocked", "done", "active"] and spent["questions"] == []
    assert [(item["scope"], item["tier"]) for item in spent["items"][2:]] == [(["one.sh"], "deep"), (["*.sh"], "deep")]
    assert stage.run("--dry-run")["turns"] == 4
    answer = stage.run("--replan 1")
    assert [turn.split()[0] for turn in stage.turns[4:]] == ["B-3", "B-3", "B-4", "B-4", "B-2", "B-2"]
    assert answer["splits"] == {"B-1": ["B-3", "B-4"]} and "split into B-3, B-4" in answer["report"]
    assert stage.box.git("branch --list tdd/*").out == "" and stage.verifies()


def test_a_split_whose_own_check_still_fails_is_stuck_again(stage):
    stage.set(BOTH.partition("- B-2")[0])
    stage.cast("B-1", "implementer", "true")
    stage.cast("none", "planner", says("- B-2: One\n  replaces: B-1"), says("Only a person can help.\n\n**NONE**"))
    stage.honest("B-2", "one")
    stage.honest("B-3", "two")
    answer = stage.run("--replan 5", expect=1)
    (question,) = answer["questions"]
    assert statuses(answer) == ["stuck", "done"] and "its check still fails" in question["state"]
    assert stage.tasks.count("replan") == 2 and "tdd board add ID TITLE --replaces B-1" in question["next"]
    stage.box.tdd("board add B-3 Two --replaces B-1")
    stage.run()
    assert stage.verifies()


def test_a_disputed_item_is_not_replaced(stage):
    stage.set("- B-1: One\n")
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast("B-1", "implementer", says("DISPUTE: tests/one.test.sh: it is wrong"))
    stage.cast("none", "planner", says("- B-2: Easier\n  replaces: B-1"), says("NONE"))
    assert statuses(stage.run("--replan 1", expect=1)) == ["parked"]
    first, second = stage.briefs("none", "planner")
    assert "it is wrong" in first and "while its test is disputed" in second


def test_an_audit_converges_only_on_none(stage):
    stage.set("Make it.\n", files=ONE_LENS)
    stage.cast("none", "auditor", says("something"))
    stage.cast("none", "planner", says("- B-1: One\n  review: solo"), says("- B-2: Two"), says("NONE"))
    stage.honest("B-1", "one")
    stage.honest("B-2", "two")
    stage.cast("B-1", "slice-critic", verdict(candidate_tests=["one_of *zero*"]))
    answer = stage.run("--audit --replan 1", expect=1)
    assert answer["refusals"][0]["code"] == "not-converged" and statuses(answer) == ["done", "done"]
    assert answer["answer"] == "OPEN"
    assert "B-1: one_of *zero*" in stage.briefs("none", "planner")[1]
    stage.run("--audit --replan 1")
    asked = [task for task in stage.tasks if task not in ("test", "implement", "review")]
    assert asked == ["audit:speed", "plan", "audit:speed", "replan", "audit:speed", "replan"] and stage.verifies()


def test_items_at_once_share_the_budget_and_the_memory(stage):
    stage.set("- B-1: One\n  scope: one.sh\n- B-2: Two\n  scope: two.sh\n")
    for item, name in {"B-1": "one", "B-2": "two"}.items():
        stage.cast(item, "test-author", pins(name) + says(f"REMEMBER: {name}"))
        stage.cast(item, "implementer", builds(name))
    assert stage.stops("--jobs 2 --max-turns 3") == "budget-spent" and len(stage.turns) == 3
    assert stage.run("--dry-run")["turns"] == 1
    stage.run("--jobs 2 --max-turns 1")
    assert sorted(stage.box.read(".tdd/memory/test-author.md").split()) == ["one", "two"] and stage.verifies()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.real_processes
def test_a_run_that_is_killed_in_an_audit_a_plan_a_split_and_a_panel_goes_on(stage, number):
    waits = writes("junk.sh", "x") + 'touch "$stage/waiting"; sleep 300\n'
    stage.set("Make both.\n", files={".tdd/briefs/lenses.md": "- speed: quick\n- size: small\n"})
    stage.cast("none", "auditor", waits, says("something"))
    first = says("- B-1: Both\n  check: `test -s one.sh`\n  cap: 1\n  review: consult")
    stage.cast("none", "planner", waits, first, waits, says("- B-2: One\n  replaces: B-1"), says("NONE"))
    stage.cast("B-1", "implementer", "true")
    stage.honest("B-2", "one")
    stage.cast("B-2", "slice-critic-1", waits, verdict())
    stage.cast("B-2", "slice-critic-2", verdict())
    audits = []
    for _ in range(4):
        with stage.start("--audit --replan 2") as run:
            assert wait_for((stage.scripts / "waiting").exists)
            run.send_signal(number)
            run.communicate()
        wait_until_none_in(stage.box.base)
        (stage.scripts / "waiting").unlink()
        audits.append(len(stage.briefs("none", "auditor")))
    assert statuses(stage.run("--audit --replan 2")) == ["done", "done"]
    # An audit that was complete is not made again for a planner that was killed.
    assert [later - audits[1] for later in audits[1:]] == [0, 2, 2]
    assert len(stage.briefs("B-2", "implementer")) == 1 and not stage.box.exists("junk.sh") and stage.verifies()


def test_a_planners_invariant_is_no_way_round_a_required_review(stage):
    stage.set("Do it.\n", review={"required": True})
    stage.cast("none", "planner", says("- B-1: All of it\n  check: `test -s one.sh`\n  invariant: yes\n  cap: 2"))
    stage.cast("B-1", "implementer", builds("one"))
    assert statuses(stage.run("--plan", expect=1)) == ["stuck"]
    assert "[review-required]" in stage.said and not stage.box.exists("one.sh")


def test_a_paused_plan_that_no_longer_fits_is_named_and_a_check_in_a_tests_place_is_told(stage):
    stage.set("- B-1: One\n  cap: 1\n")
    stage.cast("B-1", "test-author", "true")
    stage.cast("none", "planner", says("- B-2: Notes\n  replaces: B-1\n  check: `test -s N.md`"))
    stage.cast("B-2", "implementer", writes("N.md", "n"))
    plan = stage.run("--replan 1 --pause", expect=1)["plan"]
    stage.box.tdd("board edit B-1 --cap 2 --reason more")
    assert stage.run(expect=2)["refusals"][0]["path"] == plan
    stage.box.write({plan: "NONE\n"})
    assert stage.run("--replan 1")["alerts"] == [
        "NOTICE: B-1 was to have a test, and its replacements have only checks"
    ]


def test_the_ways_out_of_a_spoilt_plan_and_of_a_removed_items_slice(stage):
    box = stage.box
    stage.set("Do it.\n")
    stage.cast("none", "planner", says("- B-1: One\n- B-2: Two"))
    stage.honest("B-1", "one")
    stage.honest("B-2", "two")
    plan = stage.run("--plan --pause", expect=1)["plan"]
    box.write({plan: ""})
    assert f"{plan}: edit it, or delete it" in stage.run("--plan", expect=2)["refusals"][0]["hint"]
    (box.root / plan).unlink()
    assert stage.stops("--plan --max-turns 2") == "budget-spent" and stage.tasks == ["plan", "plan", "test"]
    box.tdd("board remove B-1 --reason no")
    assert "`tdd abandon --force --reason" in stage.run("--plan", expect=1)["refusals"][0]["hint"]
    box.tdd("abandon --force --reason no")
    box.commit()
    assert statuses(stage.run("--plan")) == ["done"]


def test_the_hints_about_a_split_and_an_empty_check_lead_on_by_hand(stage):
    box = stage.box
    stage.set("Do it.\n")
    stage.cast("none", "planner", says("- B-1: Idle\n  check: true\n- B-2: Never\n  check: false\n  cap: 1"))
    assert stage.stops("--plan --max-turns 1") == "budget-spent" and box.phase == "open"
    box.refused("board check B-2", "check-failed")
    assert "`tdd abandon --force" in box.refused("board add B-3 More --replaces B-1", "invalid-item", expect=2).err
    box.tdd("abandon --force --reason no")
    box.commit()
    assert "`tdd open --item B-1`" in box.json("board check B-1")["next"]
    box.sh(f"tdd open --item B-1 && {pins('one')} tdd red && {builds('one')} tdd green && tdd close")
    box.tdd("board add B-3 More --replaces B-2")
    assert statuses(box.json("board show")) == ["done", "split", "ready"]
    assert "`tdd board edit B-3 --drop replaces" in box.refused("board remove B-2 --reason no", "item-needed").err
    box.tdd("board edit B-3 --drop replaces --reason no")
    box.tdd("board remove B-2 --reason no")
