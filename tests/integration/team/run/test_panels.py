"""Auditors, reviewers and judges sit at once, and none reads another's reply."""

import pytest
from support.stage import builds, meets, pins, says, verdict, writes

PLAN = says("- B-1: Notes\n  check: `test -s NOTES.md`")
TWO_LENSES = {".tdd/briefs/lenses.md": "- speed: is it quick\n- security: is it safe\n"}
# The pattern does not match itself, since the briefs and these scripts are searched too.
SEARCHES = 'grep -rl "SECRE[T]-[0-9]" "$stage/.." "$TMPDIR" >>"$stage/leaks" || true\n'
TELLS = 'echo "SECRET-$$"; echo "SECRET-$$" >&2; echo "REMEMBER: SECRET-$$"\n'


def with_agents(stage, *names):
    return {name: {"command": stage.command} for name in ("default", *names)}


def test_auditors_sit_at_once_and_an_agent_named_after_a_lens_has_it(stage):
    stage.set("Make notes.\n", files=TWO_LENSES, agents=with_agents(stage, "security"))
    stage.cast("none", "auditor", TELLS + meets("speed", "security"))
    stage.cast("none", "security", meets("security", "speed") + "sleep 1\n" + SEARCHES, SEARCHES + TELLS)
    stage.cast("none", "planner", "grep -c SECRET- .tdd/local/run/findings.md >$stage/merged\n" + PLAN)
    stage.cast("B-1", "implementer", writes("NOTES.md", "n"))
    stage.run("--audit")
    assert [(stage.scripts / name).read_text() for name in ("leaks", "merged")] == ["", "2\n"]
    assert sorted(stage.tasks[:2]) == ["audit:security", "audit:speed"]
    assert stage.tasks[2:] == ["audit:security", "plan", "implement"]
    assert "gave no reply" in stage.briefs("none", "security")[1] and stage.box.exists(".tdd/memory/security.md")
    logs = [log.read_text() for log in stage.box.root.glob(".tdd/local/run/logs/*.err")]
    assert sum("SECRET-" in log for log in logs) == 2 and stage.is_clean()


def test_a_panel_that_the_budget_cuts_short_goes_on_and_stays_sealed(stage):
    stage.set("Make notes.\n", files=TWO_LENSES)
    stage.cast("none", "auditor", SEARCHES + TELLS)
    stage.cast("none", "planner", PLAN)
    stage.cast("B-1", "implementer", writes("NOTES.md", "n"))
    for turns in (1, 2, 3):
        assert stage.stops("--audit --max-turns 1") == "budget-spent" and len(stage.turns) == turns
    stage.run("--audit --max-turns 1")
    assert stage.tasks == ["audit:speed", "audit:security", "plan", "implement"]
    assert (stage.scripts / "leaks").read_text() == ""


def test_if_the_tree_changed_all_are_sent_again_singly_and_only_the_culprit_costs_an_attempt(stage):
    stage.set("- B-1: One\n  review: consult\n  cap: 2\n")
    stage.honest("B-1", "one")
    stage.cast("B-1", "slice-critic-1", verdict("right"), SEARCHES + verdict())
    stage.cast("B-1", "slice-critic-2", *['echo "SECRET-$$" >one.sh\n' + verdict()] * 2, verdict())
    (item,) = stage.run()["items"]
    assert [turn.split()[1][-1] for turn in stage.turns[4:]] == ["1", "2", "2"]
    assert (stage.scripts / "leaks").read_text() == "" and ["SECRET-" in p.read_text() for p in stage.patches] == [
        True
    ] * 2
    assert len(item["attempts"]) == 1 and "[role-path]" in stage.briefs("B-1", "slice-critic-2")[2]
    assert len(stage.box.receipts[0]["reviews"]) == 1 and stage.verifies()


def test_a_veto_stands_against_the_majority_and_its_holder_has_the_lens(stage):
    review = {"reviewers": ["a", "b"], "veto": ["security"]}
    counts = [{"name": "count", "command": ["sh", "-c", f"echo ran >>{stage.box.base}/greens"]}]
    agents = with_agents(stage, "a", "b", "security")
    stage.set("- B-1: One\n  review: panel\n", agents=agents, review=review, checks=counts)
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast("B-1", "implementer", builds("one"), writes("README.md", "mended\n"))
    stage.cast("B-1", "a", meets("a", "security") + verdict())
    stage.cast("B-1", "b", verdict())
    stage.cast("B-1", "security", meets("security", "a") + verdict("correct"), verdict())
    stage.run()
    # Two GREENs, and each again for its round, but not for each verdict.
    assert (stage.box.base / "greens").read_text().count("ran") == 4
    assert "the review failed on correct, by the veto of security" in stage.said
    assert "Your lens is security: " in stage.briefs("B-1", "security")[0] and "lens" not in stage.briefs("B-1", "a")[0]
    assert sorted(stage.tasks[2:5]) == ["review", "review", "review:security"]
    assert len(stage.box.receipts[0]["reviews"]) == 2 and stage.verifies()


def test_a_veto_that_a_person_holds_waits_for_that_person(stage):
    stage.set("- B-1: One\n  review: consult\n", review={"veto": ["owner"]})
    stage.honest("B-1", "one")
    stage.cast("B-1", "slice-critic-1", verdict())
    (question,) = stage.run(expect=1)["questions"]
    assert question["state"] == "its review waits for owner"
    stage.box.git(f"merge {question['branch']}")
    (question,) = stage.run(expect=1)["questions"]
    assert "tdd review submit --as owner" in question["next"]
    stage.box.tdd("review submit --as owner -", stdin=stage.box.sh(verdict()).out.partition("\n")[2])
    stage.run()
    assert stage.verifies()


@pytest.mark.parametrize("check", ["", "  check: `test -s auth/a.sh`\n"], ids=["test", "check"])
@pytest.mark.parametrize("required", [False, True], ids=["asked", "required"])
def test_a_risky_path_gets_its_review_or_a_notice(stage, required, check):
    rule = {"paths": ["auth"], "mode": "consult", **({"required": True, "reviewers": ["x", "y"]} if required else {})}
    stage.set(
        f"- B-1: One\n{check}", agents=with_agents(stage, "x", "y", "z"), review={"promote": [rule], "reviewers": ["z"]}
    )
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast("B-1", "implementer", builds("one") + builds("auth/a"))
    for name in "xy":
        stage.cast("B-1", name, verdict())
    alerts = [alert for alert in stage.run()["alerts"] if not alert.endswith("[not-probed]")]
    rounds = [(r["mode"], r["reviewers"]) for receipt in stage.box.receipts for r in receipt.get("reviews", [])]
    assert rounds == ([("consult", ["x", "y"])] if required else []) and stage.verifies()
    assert ["auth/a.sh" in alert and "consult review" in alert for alert in alerts] == ([] if required else [True])


def test_a_judge_that_cannot_work_has_its_fallback_in_the_same_turn(stage):
    agents = with_agents(stage, "a") | {"b": {"command": "no-such-agent", "fallback": stage.command}}
    plan = "- B-1: A page\n  rubric: look: one focus\n  review: panel\n"
    stage.set(plan, files={"docs/specs/B-1.md": "Mine.\n"}, agents=agents, review={"reviewers": ["a", "b"]})
    stage.honest("B-1", "one")
    stage.cast("B-1", "a", says('{"scores": {"look": 0.7}}'))
    stage.cast("B-1", "b", says('{"scores": {"look": 1}}'))
    stage.run("--max-turns 4")
    (receipt,) = stage.box.receipts
    assert [fallback["instead_of"] for fallback in receipt["fallbacks"]] == ["no-such-agent"]
    assert [given["by"] for given in receipt["reviews"][0]["verdicts"]] == ["a", "b"] and stage.verifies()
