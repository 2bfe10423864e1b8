"""Harnesses that run each other's hooks, and what each tells the gates of a turn."""

import json

import pytest
from support.agent_hooks import Claude, send
from support.sandbox import NEW_TEST, WEAK_TEST

from enforce.harnesses.table import HARNESSES

EDIT = {"tool_name": "replace_string_in_file", "tool_input": {"filePath": "tests/test_new.py"}}


def vs_code(box, hook, event, **fields):
    common = {"timestamp": "2026-01-01T00:00:00.000Z", "session_id": "v", "cwd": str(box.root)}
    return send(box, hook, {**common, "hook_event_name": event, **fields})


def wire(box, name, leaving_out=""):
    hooks = {event: groups for event, groups in HARNESSES[name].wiring["hooks"].items() if event != leaving_out}
    box.write({HARNESSES[name].settings_file: json.dumps({"hooks": hooks})})


@pytest.mark.parametrize("hook", ["copilot", "claude-code"])
def test_vs_code_is_guarded_and_held_under_either_wiring(red, hook):
    assert "phase red" in vs_code(red, hook, "SessionStart").context
    assert vs_code(red, hook, "PreToolUse", **EDIT).json["hookSpecificOutput"]["permissionDecision"] == "deny"
    agent = {"agent_id": "a1", "agent_type": "implementer"}
    assert vs_code(red, hook, "SubagentStart", **agent).json == {}
    assert vs_code(red, hook, "SubagentStop", **agent).json["decision"] == "block"
    red.write({"tests/test_new.py": WEAK_TEST})
    held = vs_code(red, hook, "Stop").json["hookSpecificOutput"]
    assert (held["hookEventName"], held["decision"]) == ("Stop", "block") and "cannot stop yet" in held["reason"]


def test_claude_codes_hooks_leave_to_a_guest_only_what_its_own_settings_cover(red):
    wire(red, "copilot")
    wire(red, "cursor")
    cursor = {"cwd": str(red.root), "cursor_version": "1", "hook_event_name": "preToolUse", "tool_name": "Write"}
    cursor["tool_input"] = {"file_path": "tests/test_new.py"}
    assert vs_code(red, "claude-code", "PreToolUse", **EDIT).json == send(red, "claude-code", cursor).json == {}
    assert Claude(red).write("tests/test_new.py").codes == ["frozen-path"]
    wire(red, "copilot", leaving_out="preToolUse")
    red.write({".cursor/hooks.json": "not json: tdd hook cursor"})
    assert vs_code(red, "claude-code", "PreToolUse", **EDIT).codes == ["frozen-path"]
    assert send(red, "claude-code", cursor).codes == ["frozen-path"]


def test_the_plugin_answers_what_the_projects_settings_do_not(red):
    def plugin(started_in=""):
        return Claude(red, env={"CLAUDE_PROJECT_DIR": str(red.root / started_in)}, harness="claude-code --plugin")

    remove = "rm tests/test_new.py"
    assert plugin().shell(remove).codes == ["frozen-path"]
    wire(red, "claude-code")
    assert plugin().shell(remove).json == plugin().tool("Monitor", command=remove).json == {}
    assert plugin("tests").shell(remove).codes == ["frozen-path"]
    red.write({".claude/settings.json": red.read(".claude/settings.json").replace("|Monitor", "")})
    assert plugin().tool("Monitor", command=remove).codes == ["frozen-path"]


@pytest.mark.parametrize(
    ("harness", "prompt", "stop", "subagent_stop", "after_tool"),
    [
        ("cursor", "beforeSubmitPrompt", "stop", "subagentStop", "postToolUse"),
        ("copilot", "userPromptSubmitted", "agentStop", "subagentStop", "postToolUse"),
    ],
)
def test_a_persons_edit_is_not_blamed_and_news_outlasts_a_prompt(red, harness, prompt, stop, subagent_stop, after_tool):
    def event(name, **fields):
        assert name in HARNESSES[harness].wiring["hooks"]
        return send(red, f"{harness} {name}", {"cwd": str(red.root), "session_id": "s", **fields})

    dispute = "DISPUTE: tests/test_new.py: test_mul: it should be 5"
    event(subagent_stop, subagent_type="implementer", agentName="implementer", summary=dispute, response=dispute)
    red.write({"tests/test_new.py": WEAK_TEST})
    assert event(prompt).json == {} and not event(stop).refusal
    assert "is disputed" in json.dumps(event(after_tool).json)
    event(prompt)
    red.write({"tests/test_new.py": NEW_TEST.replace("6", "7")})
    assert "cannot stop yet" in event(stop).refusal


def test_qwen_names_a_subagents_role_only_at_its_start(red):
    Claude(red, "test-author", harness="qwen").start()
    call = {"agent_id": "id-test-author", "tool_name": "write_file", "tool_input": {"file_path": "calc.py"}}
    assert Claude(red, harness="qwen").event("PreToolUse", **call).codes == ["role-path"]


def test_opencodes_user_is_told_of_tampering(red):
    red.write({"tests/test_new.py": WEAK_TEST})
    said = Claude(red, harness="opencode").stop().json
    assert list(said) == ["notice"] and "the turn ends UNVERIFIED" in said["notice"]


@pytest.mark.parametrize("marker", ["CURSOR_AGENT", "COPILOT_CLI", "COPILOT_AGENT"])
def test_an_override_is_for_a_terminal_outside_the_editor(red, marker):
    assert "outside the editor" in red.refused("abandon --force --reason x", "override", env={marker: "1"}).text
