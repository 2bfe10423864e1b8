"""Review, work judged by taste, and the audit."""

import json

from support.stage import builds, pins, says, verdict, writes

REVIEWED = "- B-1: One\n  review: solo\n  cap: 5\n"


def test_a_failed_review_goes_to_the_role_that_must_answer_for_it(stage):
    stage.box.tdd("init")
    stage.set(REVIEWED)
    stage.cast("B-1", "test-author", pins("one"), pins("one", 2))
    stage.cast("B-1", "implementer", builds("one"), writes("README.md", "tidy\n"), builds("one", 2))
    stage.cast(
        "B-1",
        "slice-critic",
        says("Looks good!"),
        builds("one", 3) + verdict(),
        verdict("right"),
        verdict("on-task"),
        verdict(),
    )
    stage.run()
    print(stage.said)
    critic = stage.briefs("B-1", "slice-critic")
    assert "[invalid-verdict]" in critic[1] and "[role-path]" in critic[2] and "sent again" not in critic[3]
    assert "right fail: seen right" in stage.briefs("B-1", "implementer")[1]
    assert "on-task fail: seen on-task" in stage.briefs("B-1", "test-author")[1]
    (receipt,) = stage.box.receipts
    assert len(receipt["reviews"]) == 3 and [a["kind"] for a in receipt["amendments"]] == ["force"]
    assert receipt["amendments"][0]["reason"] == "slice-critic: on-task fail: seen on-task"
    assert "B-1  the review failed on right" in stage.said
    page = stage.box.read(".tdd/local/run/review.md")
    assert "+2" in page and "review submit" not in page and stage.verifies()


def test_a_run_that_an_agent_started_has_no_override(stage):
    stage.set(REVIEWED)
    stage.honest("B-1", "one")
    stage.cast("B-1", "slice-critic", verdict("on-task"))
    (question,) = stage.run(expect=1, env={"CLAUDECODE": "1"})["questions"]
    assert "[override]" in question["state"] and len(stage.turns) == 3


def test_the_policy_gives_a_checked_item_a_slice_and_a_consult(stage):
    agent = {"command": stage.command}
    review = {"required": True, "mode": "consult", "reviewers": ["a-person", "bot"]}
    stage.set(
        "- B-1: One\n  check: `test -s one.sh`\n",
        agents={"default": agent, "bot": agent},
        review=review,
        require_slice=True,
    )
    stage.cast("B-1", "implementer", builds("one"), builds("one", 2))
    stage.cast("B-1", "bot", verdict("smart"), verdict())
    stage.cast("B-1", "slice-critic-1", verdict())
    stage.run()
    (receipt,) = stage.box.receipts
    assert receipt["refactor"] and [r["decision"]["verdict"] for r in receipt["reviews"]] == ["fail", "pass"]
    assert receipt["reviews"][1]["reviewers"] == ["bot", "slice-critic-1"] and stage.verifies()


def scores(look, feel):
    return says(json.dumps({"scores": {"look": look, "feel": feel}}))


def test_taste_is_widened_frozen_checked_and_polished_to_the_bar(stage):
    stage.set("- B-1: A page\n  rubric: look: one focus\n  check: `grep -q h1 page.html`\n  cap: 5\n")
    stage.cast(
        "B-1", "planner", says("no rubric"), says("# Page\nA bold title.\n## Rubric\n- look: anything\n- feel: quick")
    )
    page = "page.html"
    stage.cast(
        "B-1",
        "implementer",
        writes("docs/specs/B-1.md", "less"),
        writes(page, "p"),
        writes(page, "h1"),
        writes(page, "h1!"),
    )
    stage.cast("B-1", "slice-critic", scores(0.9, 0.2), scores(0.9, 0.8))
    (item,) = stage.run()["items"]
    assert item["rubric"] == {"look": "one focus", "feel": "quick"} and "A bold title." in stage.box.read(
        "docs/specs/B-1.md"
    )
    first, frozen, unchecked, polish = stage.briefs("B-1", "implementer")
    assert "docs/specs/B-1.md" in first and "docs/specs/B-1.md is spec" in frozen and "[check-failed]" in unchecked
    assert "Run the work" in stage.briefs("B-1", "slice-critic")[0]
    assert "weakest: feel 0.2" in polish and len(stage.briefs("B-1", "slice-critic")) == 2 and stage.verifies()


def test_taste_that_never_reaches_the_bar_is_parked(stage):
    stage.set(
        "- B-1: A page\n  rubric: look: one focus; feel: quick\n  cap: 2\n", files={"docs/specs/B-1.md": "Mine.\n"}
    )
    stage.honest("B-1", "one")
    stage.cast("B-1", "slice-critic", scores(0.9, 0.2))
    answer = stage.run(expect=1)
    assert answer["items"][0]["status"] == "stuck" and "its review failed on feel" in answer["questions"][0]["state"]


def test_an_audit_keeps_findings_apart_and_freezes_the_merged_plan(stage):
    stage.set("Make notes.\n")
    looks = "grep -rl FINDING- .tdd/local >>$stage/leaks; echo FINDING-$$\n"
    stage.cast("none", "auditor", builds("old", 2), looks)
    plan = says("Here it is.\n```markdown\n- B-1: Notes\n  check: `test -s NOTES.md`\n```")
    stage.cast(
        "none", "planner", "grep -c FINDING- .tdd/local/run/findings.md >$stage/merged\n" + says("Nothing."), plan
    )
    stage.cast("B-1", "implementer", "echo more >>$(ls .tdd/board/plan-*.md)", writes("NOTES.md", "n"))
    stage.run("--audit")
    lenses = [brief.split("Your lens is ")[1].partition(":")[0] for brief in stage.briefs("none", "auditor")]
    assert lenses[4:] == ["behaviour", "tests", "design", "security"] and stage.box.read("old.sh") == "1\n"
    assert [(stage.scripts / name).read_text() for name in ("leaks", "merged")] == ["", "4\n"]
    assert (
        "[invalid-plan]" in stage.briefs("none", "planner")[1]
        and "[control-path]" in stage.briefs("B-1", "implementer")[1]
    )
    turns = stage.turns
    stage.run("--audit")
    assert stage.turns == turns and stage.is_clean()


def test_code_in_an_audited_plan_stays_from_the_test_author(stage):
    stage.set("Make one.\n", files={".tdd/briefs/lenses.md": "- speed: is it quick\n"})
    stage.cast("none", "auditor", says("none"))
    stage.cast("none", "planner", says("- B-1: One\n```\nPLANNED_CODE\n```"))
    stage.cast("B-1", "test-author", "exit 1")
    stage.run("--audit", expect=3)
    assert "PLANNED_CODE" not in stage.briefs("B-1", "test-author")[0]


def test_a_conflict_that_outlasts_the_rounds_escalates(stage):
    stage.set("Make notes.\n", files={".tdd/briefs/lenses.md": "- speed: is it quick\n"})
    stage.cast("none", "auditor", says("none"))
    stage.cast("none", "planner", says("- B-1: Notes\nCONFLICT: tabs or spaces"))
    (refusal,) = stage.run("--audit", expect=1)["refusals"]
    assert refusal["code"] == "audit-conflict" and "tabs or spaces" in refusal["message"]
    assert ["tabs or spaces" in brief for brief in stage.briefs("none", "auditor")] == [False, True, True]
    assert ["run/findings.md" in brief for brief in stage.briefs("none", "auditor")] == [False, True, True]
    assert stage.subjects == [] and stage.is_clean()
