"""The stop gate, for subagents and for the main agent."""

import time

from support import toy_project
from support.agent_hooks import Claude, send
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, WEAK_TEST

BROKEN = CALC.replace("+", "-")


def runs(box):
    return len(list((box.root / ".tdd/local/logs").glob("*")))


def test_a_whole_slice_with_both_gates_costs_no_run_but_those_of_its_steps(project):
    author = Claude(project, "test-author").start()
    assert author.stop().codes == ["wrong-phase"]
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    assert author.stop().json == {}
    project.commit()
    implementer = Claude(project, "implementer").start()
    assert implementer.stop().refusal == (
        "tdd: you cannot hand back yet (1 of 3).\n"
        "REFUSED: the implementer hands back phase green, and the slice is in phase red [wrong-phase]\n"
        "  next: Write the code, then run `tdd green`.\n"
        "If a test is wrong, end your message with the line `DISPUTE: <file>: <test>: <why>`."
    )
    project.write({"calc.py": CALC_WITH_MUL})
    project.tdd("green")
    assert implementer.stop().json == Claude(project).hears_from(implementer).json == {}
    project.commit()
    project.tdd("close")
    # One for RED, and for GREEN the named test and then the suite.
    assert Claude(project).stop().json == {} and runs(project) == 3


def test_three_holds_then_parent_and_user_are_told(red):
    implementer = Claude(red, "implementer").start()
    answers = [implementer.tool("SubagentHandback", message="Done."), implementer.stop(), implementer.stop()]
    assert [said.codes for said in answers] == [["wrong-phase"]] * 3
    last = implementer.stop()
    assert list(last.json) == ["systemMessage"] and "the implementer agent returned UNVERIFIED" in last.notice
    assert implementer.stop().json == {}
    assert Claude(red).hears_from(implementer).context == last.notice
    assert "unverified" in red.tdd("log").out
    assert implementer.start().stop().codes == ["wrong-phase"]


def test_a_return_that_passed_no_gate_is_reported(red):
    said = Claude(red).hears_from(Claude(red, "implementer").start())
    assert "UNVERIFIED: the implementer hands back phase green" in said.context and said.notice == said.context
    assert Claude(red).hears_from(Claude(red, "Explore").start()).json == {}


def test_code_broken_after_green_is_held(green):
    implementer = Claude(green, "implementer").start()
    green.write({"calc.py": CALC})
    assert implementer.stop().codes == ["named-fails"]


def test_a_dispute_is_recorded_and_shown(red):
    lead, implementer = Claude(red), Claude(red, "implementer").start()
    lead.event("UserPromptSubmit")
    assert implementer.stop("DISPUTE: it is wrong").codes == ["bad-dispute"]
    assert implementer.stop("DISPUTE: tests/test_new.py: test_other: no").codes == ["no-such-test"]
    said = implementer.stop("I stopped.\nDISPUTE: tests/test_new.py: test_mul: the spec says: 5")
    assert not said.refusal and red.lock["phase"] == "disputed"
    assert [(d["reason"], d["role"]) for d in red.lock["disputes"]] == [("the spec says: 5", "implementer")]
    assert "tdd resolve" in lead.event("UserPromptSubmit").context


def test_any_agent_that_changed_source_needs_a_green_suite(project):
    helper = Claude(project, "general-purpose").start()
    project.write({"README.md": "more"})
    assert helper.stop().json == {} and runs(project) == 0
    helper.start()
    project.commit({"calc.py": BROKEN})
    assert helper.stop().codes == ["suite-red"]
    project.write({"calc.py": CALC_WITH_MUL})
    assert helper.stop().json == helper.stop().json == {} and runs(project) == 2


def test_an_agent_answers_only_for_its_own_writes(red):
    critic, reader, implementer = (Claude(red, name).start() for name in ("reviewer", "Explore", "implementer"))
    assert implementer.write("calc.py").json == {}
    red.write({"calc.py": BROKEN})
    assert reader.stop().json == {}
    red.write({"made_by_a_script.py": ""})
    assert critic.shell("rm made_by_a_script.py").codes == ["role-path"]
    held = critic.stop()
    assert held.codes == ["role-path"] and "calc.py" not in held.refusal
    assert critic.shell("rm made_by_a_script.py").json == {}
    red.sh("rm made_by_a_script.py")
    assert critic.stop().json == {}


def test_the_run_ends_before_the_hook_does(project):
    helper = Claude(project, "general-purpose", env={"TDD_GATE_TIMEOUT": "1"}).start()
    project.write({"calc.py": "import time\n\ntime.sleep(100)\n"})
    began = time.monotonic()
    assert helper.stop().codes == ["gate-timeout"]
    assert "UNVERIFIED" in helper.stop().notice and time.monotonic() - began < 60


def test_the_main_agent_is_held_only_for_its_own_tampering(red):
    lead = Claude(red)
    assert "phase red: mul\n" in lead.event("SessionStart").context
    assert lead.stop().json == {}
    red.write({"tests/test_old.py": "# a person's edit between turns\n"})
    lead.event("UserPromptSubmit")
    assert lead.stop().json == {}
    red.write({"tests/test_new.py": WEAK_TEST})
    answers = [lead.stop() for _ in range(4)]
    assert [said.codes for said in answers] == [*[["frozen-changed"]] * 3, []]
    assert "test_old" not in answers[0].refusal and "UNVERIFIED" in answers[3].notice


def test_a_person_who_breaks_in_on_a_hold_is_not_blamed_on_the_agent(red):
    lead = Claude(red)
    red.write({"tests/test_new.py": WEAK_TEST})
    assert "(1 of 3)" in lead.stop().refusal
    red.write({"tests/test_old.py": "# a person's edit, after they stopped the agent\n"})
    lead.event("UserPromptSubmit")
    refusal = lead.stop().refusal
    assert "(2 of 3)" in refusal and "test_new" in refusal and "test_old" not in refusal


def test_the_user_sees_the_amendments_and_disputes_of_the_turn(red):
    lead = Claude(red)
    lead.event("UserPromptSubmit")
    red.write({"tests/test_new.py": NEW_TEST.replace("2, 3", "3, 2")})
    red.tdd("red")
    red.tdd("dispute test_mul --reason 'too strict'")
    assert lead.stop().notice == (
        'tdd: "mul" was amended in tests/test_new.py: plain\ntdd: tests/test_new.py::test_mul was disputed: too strict'
    )
    assert lead.stop().json == {}


def test_gemini_lends_a_role_for_the_length_of_a_call(red):
    def tool(name, event="BeforeTool", **arguments):
        payload = {"cwd": str(red.root), "session_id": "g", "hook_event_name": event, "tool_name": name}
        return send(red, "gemini", payload | {"tool_input": arguments})

    assert tool("invoke_agent", agent_name="implementer").json == {}
    assert tool("run_shell_command", command="tdd close").codes == ["role-command"]
    assert tool("complete_task", result="Done.").json["decision"] == "deny"
    assert "UNVERIFIED" in tool("invoke_agent", "AfterTool", agent_name="implementer").context
    assert tool("run_shell_command", command="tdd close").json == {}

    # With two at work, neither role applies, and a red suite is still not handed back.
    tool("invoke_agent", agent_name="reviewer"), tool("invoke_agent", agent_name="implementer")
    assert tool("write_file", file_path="calc.py").json == {}
    red.write({"calc.py": BROKEN})
    assert tool("complete_task", result="Done.").codes == ["named-fails", "regression"]


def test_cursor_and_copilot_hold_a_return(red):
    cursor = {"workspace_roots": [str(red.root)], "hook_event_name": "subagentStop", "subagent_type": "implementer"}
    assert list(send(red, "cursor", cursor | {"status": "completed"}).json) == ["followup_message"]
    assert send(red, "cursor", cursor | {"status": "aborted"}).json == {}
    copilot = {"cwd": str(red.root), "sessionId": "c", "agentName": "implementer"}
    assert send(red, "copilot subagentStop", copilot).json["decision"] == "block"


def test_what_a_pull_brings_is_not_the_agents_but_its_own_commit_is(project):
    project.configure(require_slice=True)
    project.commit()
    project.git("worktree add -q -b upstream ../upstream")
    project.at("upstream").commit({"other.py": "x = 1\n"}, "--no-verify")
    reviewer = Claude(project, "reviewer").start()
    project.git("switch -q --detach upstream")
    assert reviewer.stop().json == {}
    project.git("switch -q main")
    agent = Claude(project, "general-purpose").start()
    project.commit({"calc.py": BROKEN}, "--no-verify")
    project.git("rebase -q upstream")
    held = agent.stop()
    assert held.codes == ["slice-required"] and "calc.py" in held.refusal and "other.py" not in held.refusal


def test_the_parent_hears_of_an_agent_that_edits_the_test_it_was_held_for(project):
    agent = Claude(project, "general-purpose").start()
    project.write({"calc.py": BROKEN})
    assert agent.stop().codes == ["suite-red"]
    project.write({"tests/test_old.py": "import pytest\n\n\n@pytest.mark.skip\ndef test_add():\n    pass\n"})
    assert "held for tests/test_old.py::test_add, and changed" in agent.stop().notice


def test_source_outside_every_suites_directory_is_held_to_them_all(sandbox, states):
    box = states(sandbox, toy_project.start)
    agent = Claude(box, "general-purpose").start()
    box.write({"src/0": "broken\n"})
    assert agent.stop().codes == ["suite-red"]
