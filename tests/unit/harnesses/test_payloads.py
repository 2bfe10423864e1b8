"""What each harness's payloads mean, and the form of the answers to them."""

import json
import re

import pytest

from enforce.harnesses.event import Answer
from enforce.harnesses.table import HARNESSES, conversations_in, is_agent_shell
from enforce.harnesses.wiring import our_entries
from enforce.system.shipped import shipped_text

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n*** Delete File: b.py\n*** End Patch"


def read(harness, event, named="", **fields):
    return HARNESSES[harness].read({"cwd": "/repo", "session_id": "s", "hook_event_name": event, **fields}, named)


def is_hooked(harness, tool):
    return any(e.event.lower() == "pretooluse" and e.selects(tool) for e in our_entries(HARNESSES[harness].wiring))


@pytest.mark.parametrize(
    ("harness", "tool", "arguments", "paths"),
    [
        ("copilot", "create_file", {"filePath": "a.py"}, ["a.py"]),
        ("copilot", "replace_string_in_file", {"filePath": "a.py"}, ["a.py"]),
        ("copilot", "insert_edit_into_file", {"filePath": "a.py"}, ["a.py"]),
        ("copilot", "edit_notebook_file", {"filePath": "a.ipynb"}, ["a.ipynb"]),
        ("copilot", "multi_replace_string_in_file", {"replacements": [{"filePath": "a"}, 1, {"filePath": "b"}]}, ["a", "b"]),
        ("copilot", "apply_patch", {"input": PATCH}, ["a.py", "b.py"]),
        ("copilot", "read_file", {"filePath": "a.py"}, []),
        ("copilot", "Write", {"path": "a.py"}, ["a.py"]),
        ("copilot", "Edit", PATCH, ["a.py", "b.py"]),
        ("copilot", "Edit", {"command": "view", "path": "a.py"}, []),
        ("qwen", "write_file", {"file_path": "a.py"}, ["a.py"]),
        ("qwen", "edit", {"file_path": "a.py"}, ["a.py"]),
        ("qwen", "notebook_edit", {"notebook_path": "a.ipynb"}, ["a.ipynb"]),
        ("opencode", "write", {"filePath": "a.py"}, ["a.py"]),
        ("opencode", "edit", {"filePath": "a.py"}, ["a.py"]),
        ("opencode", "apply_patch", {"patchText": PATCH}, ["a.py", "b.py"]),
    ],
)  # fmt: skip
def test_the_files_that_a_tool_writes(harness, tool, arguments, paths):
    event = read(harness, "PreToolUse", tool_name=tool, tool_input=arguments)
    assert (event.kind, [write.path for write in event.effects]) == ("tool", paths) and is_hooked(harness, tool)


@pytest.mark.parametrize(
    ("harness", "tool", "arguments", "script", "directory"),
    [
        ("claude-code", "Monitor", {"command": "rm a"}, "rm a", ""),
        ("claude-code", "Monitor", {"ws": {"url": "ws://localhost"}}, "", ""),
        ("copilot", "run_in_terminal", {"command": "rm a"}, "rm a", ""),
        ("copilot", "send_to_terminal", {"command": "rm a"}, "rm a", ""),
        ("copilot", "create_and_run_task", {"task": {"command": "rm", "args": ["a", "b c"]}}, 'rm a "b c"', ""),
        ("copilot", "Bash", {"command": "rm a"}, "rm a", ""),
        ("qwen", "run_shell_command", {"command": "rm a", "directory": "/repo/tests"}, "rm a", "tests"),
        ("qwen", "monitor", {"command": "rm a"}, "rm a", ""),
        ("opencode", "bash", {"command": "rm a", "workdir": "tests"}, "rm a", "tests"),
    ],
)
def test_the_command_that_a_tool_runs(harness, tool, arguments, script, directory):
    event = read(harness, "PreToolUse", tool_name=tool, tool_input=arguments)
    assert (event.script, event.directory.removeprefix("/repo").strip("/")) == (script, directory)
    assert is_hooked(harness, tool)


def test_opencodes_plugin_sends_the_tools_that_doctor_says_it_does():
    harness = HARNESSES["opencode"]
    guarded = re.search(r"const GUARDED = (.*);", shipped_text(harness.script))[1]
    assert json.loads(guarded) == our_entries(harness.wiring)[0].tools()


@pytest.mark.parametrize(
    ("fields", "kind"),
    [({"prompt": "Go on."}, "prompt"), ({"prompt": "", "submitted_prompt": "@a.png"}, "prompt"), ({"prompt": ""}, "agent end")],
)  # fmt: skip
def test_a_tools_result_begins_no_turn_in_qwen(fields, kind):
    assert read("qwen", "UserPromptSubmit", **fields).kind == kind


def test_qwens_timeouts_are_in_milliseconds():
    timeouts = {entry.event: entry.timeout for entry in our_entries(HARNESSES["qwen"].wiring)}
    assert (timeouts["PreToolUse"], timeouts["SubagentStop"]) == (30_000, 600_000)


def test_a_subagent_of_copilots_cli_is_one_agent_in_its_parents_conversation():
    own = {"agentId": "a1", "agentType": "implementer", "parentAgentId": "main"}
    sessions = {"subagentStart": "main", "preToolUse": "a1", "agentStop": "a1", "userPromptSubmitted": "a1"}
    events = [HARNESSES["copilot"].read({"sessionId": session, **own}, name) for name, session in sessions.items()]
    assert {(event.agent, event.agent_type) for event in events} == {("main/a1", "implementer")}
    assert [event.kind for event in events] == ["agent start", "tool", "", ""]


def test_older_releases_of_copilots_cli_give_an_id_only_at_the_stop():
    start = HARNESSES["copilot"].read({"sessionId": "s", "agentName": "implementer"}, "subagentStart")
    stop = HARNESSES["copilot"].read({"sessionId": "s", "agentName": "implementer", "agentId": "a1"}, "subagentStop")
    assert start.agent == stop.agent == "s/implementer" and not stop.signs_tools


@pytest.mark.parametrize(
    ("event", "said"),
    [
        ("PreToolUse", {"permissionDecision": "deny", "permissionDecisionReason": "no"}),
        ("Stop", {"decision": "block", "reason": "no"}),
        ("SubagentStop", {"decision": "block", "reason": "no"}),
    ],
)
def test_vs_code_finds_a_refusal_at_either_level(event, said):
    reply = HARNESSES["copilot"].reply(read("copilot", event), Answer(refusal="no"))
    assert reply == {**said, "hookSpecificOutput": {"hookEventName": event, **said}}
    assert HARNESSES["copilot"].reply(read("copilot", event), Answer()) == {}


@pytest.mark.parametrize(
    "marker",
    ["CLAUDECODE", "CODEX_SESSION_ID", "GEMINI_CLI", "CURSOR_AGENT", "COPILOT_CLI", "COPILOT_AGENT", "QWEN_CODE", "OPENCODE"],
)  # fmt: skip
def test_the_marks_of_an_agents_shell(marker):
    assert is_agent_shell({marker: "1"}) and not is_agent_shell({marker: "", "TERM_PROGRAM": "vscode"})


def test_the_variables_that_name_a_conversation():
    environ = {"COPILOT_AGENT_SESSION_ID": "c", "QWEN_CODE_SESSION_ID": "q", "TDD_OPENCODE_SESSION": "o"}
    assert conversations_in(environ) == ["c", "q", "o"]
