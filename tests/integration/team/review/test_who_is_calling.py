"""An agent is known by its conversation, so it cannot review its own work and is not taken for git's user."""

import json

import pytest
from support.agent_hooks import Claude, send
from support.pairing import Member
from support.toy_project import fixture_for

from enforce.rules.lock import checksum_of

PASS = "review submit --pass on-task a --pass correct b --pass right c --pass smart d"
# The same conversation as the one that `Claude` sends payloads for.
LEAD = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
OTHER = LEAD | {"CLAUDE_CODE_SESSION_ID": "s2"}


def prove(box, env):
    builder = Member(box, env)
    box.write({"tests/1.test.sh": fixture_for(1)})
    builder.tdd("red")
    box.write({"src/1": "ok\n"})
    builder.tdd("green")
    builder.tdd("review request")
    return builder


def signer(box, env, flags=""):
    return json.loads(Member(box, env).tdd(f"{PASS} {flags} --json").out)["review"]["verdicts"][0]["by"]


def guarded(box, conversation, command, env=None):
    fields = {"tool_name": "Bash", "tool_input": {"command": command}, "session_id": conversation}
    return Claude(box, env=env).event("PreToolUse", **fields).codes


@pytest.mark.parametrize(
    ("env", "name"),
    [
        ({}, "Tester"),
        (OTHER, "lead:s2"),
        (OTHER | {"TDD_ROLE": "slice-critic"}, "slice-critic:s2"),
        (LEAD | {"CODEX_SESSION_ID": "c1"}, "lead:c1+s1"),
    ],
    ids=["person", "conversation", "role", "started-by-the-lead"],
)
def test_anyone_else_may_review_what_a_lead_proved(toy, env, name):
    lead = prove(toy, LEAD)
    assert toy.lock["green"]["by"] == "lead:s1"
    assert lead.tdd(PASS, 1).codes == ["own-review"]
    assert signer(toy, env) == name


def test_the_guard_refuses_the_lead_under_any_name_and_lets_its_critic_through(toy):
    prove(toy, LEAD | {"TDD_ACTOR": "somebody"})
    lead, critic = Claude(toy), Claude(toy, "slice-critic")
    for command in (f"tdd {PASS} --as critic", f"TDD_ACTOR=critic tdd {PASS}", "cd src && uv run tdd review submit -"):
        assert lead.shell(command).codes == ["own-review"]
    assert Member(toy, LEAD).tdd(PASS, 1).codes == ["own-review"]
    assert critic.shell("tdd green").codes == ["role-command"]
    assert critic.shell(f"tdd {PASS} --as critic").codes == []
    assert guarded(toy, "s2", f"tdd green && tdd {PASS}") == ["own-review"]
    assert guarded(toy, "s2", f"tdd test && tdd {PASS}") == []

    # A later GREEN by someone else does not clear the conversation.
    Member(toy, OTHER).tdd("green")
    Member(toy, {}).tdd("green")
    assert guarded(toy, "s2", f"tdd {PASS} --as x") == ["own-review"]
    assert signer(toy, LEAD, "--as critic") == "critic"


def test_a_subagent_that_proved_it_is_refused_too(toy):
    prove(toy, LEAD)
    builder, fresh = Claude(toy, "general-purpose"), Claude(toy, "explorer")
    assert builder.shell("tdd green").codes == []
    assert [agent.shell(f"tdd {PASS} --as x").codes for agent in (builder, fresh)] == [["own-review"], []]


def test_a_subagent_whose_red_opened_the_slice_is_refused_for_that_slice_alone(toy):
    first, second = Claude(toy, "general-purpose"), Claude(toy, "explorer")
    submit = f"tdd {PASS} --as x"
    assert first.shell("tdd red").codes == []
    lead = prove(toy, LEAD)
    assert [agent.shell(submit).codes for agent in (first, second)] == [["own-review"], []]
    assert Claude(toy).shell("tdd green").codes == []
    assert [agent.shell(submit).codes for agent in (first, second)] == [["own-review"], []]

    toy.write({"tests/2.test.sh": fixture_for(2)})
    assert second.shell("tdd red").codes == []
    lead.tdd("red")
    assert [agent.shell(submit).codes for agent in (first, second)] == [[], ["own-review"]]


def test_an_agent_that_another_started_is_a_conversation_of_its_own(toy):
    prove(toy, LEAD | {"CODEX_SESSION_ID": "c1"})
    submit = f"tdd {PASS} --as x"
    assert [guarded(toy, talk, submit, LEAD) for talk in ("c1", "c2", "s1")] == [["own-review"], [], []]


def test_a_lead_does_not_overrule_an_objection_under_another_name(toy):
    lead = prove(toy, LEAD)
    lead.tdd("review request --mode consult --reviewer a --reviewer b")
    lead.tdd(f"{PASS} --as a")
    lead.tdd(f"{PASS.replace('--pass right', '--fail right')} --as b")
    assert lead.tdd("review decide pass --reason fine --as boss", 1).codes == ["own-review"]
    assert Member(toy, {}).tdd("review decide pass --reason fine").out.startswith("PASSED")


def test_the_guard_tells_a_shell_with_no_id_its_conversation(toy):
    def gemini(conversation, tool, **arguments):
        event = {"hook_event_name": "BeforeTool", "session_id": conversation, "cwd": str(toy.root)}
        return send(toy, "gemini", event | {"tool_name": tool, "tool_input": arguments}).codes

    def submit(conversation):
        return gemini(conversation, "run_shell_command", command=f"tdd {PASS} --as x")

    gemini("g1", "run_shell_command", command="tdd red")
    prove(toy, {"GEMINI_CLI": "1"})
    assert (toy.lock["green"]["by"], submit("g1")) == ("lead:g1", ["own-review"])
    for subagent in ("slice-critic", "explorer"):
        gemini("g1", "invoke_agent", agent_name=subagent)
        assert submit("g1") == []
    assert (submit("g2"), signer(toy, {"GEMINI_CLI": "1"})) == ([], "lead:g2")


def test_where_hooks_cannot_tell_a_subagent_the_guard_refuses_nobody(toy):
    prove(toy, LEAD)
    event = {"hook_event_name": "preToolUse", "conversation_id": "s1", "cwd": str(toy.root), "tool_name": "Shell"}
    assert send(toy, "cursor", event | {"tool_input": {"command": f"tdd {PASS} --as x"}}).json == {}


def test_a_lock_that_has_a_lead_as_gits_user_keeps_its_meaning(toy):
    prove(toy, {})
    lock = toy.lock
    lock["green"]["role"] = "lead"
    lock["revision"] += 1
    toy.lock_file.write_text(json.dumps(lock | {"seal": checksum_of(lock)}))
    assert [Member(toy, env).tdd(PASS, 1).codes for env in ({}, LEAD)] == [["own-review"]] * 2
    assert signer(toy, LEAD, "--as critic") == "critic"
