"""Cursor. Tool calls do not name their agent, and a stop is held by asking for another turn."""

import os

from enforce.harnesses.effects import REMOVE, WRITE
from enforce.harnesses.event import Answer, Event, EventKind, Payload, file_written, object_in, text_in
from enforce.harnesses.harness import Harness
from enforce.harnesses.wiring import timeout_for

_KINDS: dict[str, EventKind] = {
    "pretooluse": "tool",
    "beforeshellexecution": "tool",
    "sessionstart": "session start",
    "beforesubmitprompt": "prompt",
    "stop": "stop",
    "subagentstart": "agent start",
    "subagentstop": "agent stop",
    "posttooluse": "agent end",
}


def read(payload: Payload, named: str) -> Event:
    name, tool = text_in(payload, "hook_event_name") or named, text_in(payload, "tool_name")
    directory = text_in(payload, "cwd") or next(iter(payload.get("workspace_roots") or ()), "")
    # A turn that the user broke off takes no follow-up.
    kind = _KINDS.get(name.lower(), "") if payload.get("status", "completed") == "completed" else ""
    event = Event(name, kind, directory, text_in(payload, "conversation_id", "session_id"))
    event.agent_id = event.agent_type = text_in(payload, "subagent_type")
    event.signs_tools, event.takes_context = False, kind != "prompt"
    event.tool, event.final_message = tool, text_in(payload, "summary")
    arguments = object_in(payload, "tool_input") or payload
    if tool in ("Write", "Delete"):
        event.effects = file_written(arguments, event.directory, REMOVE if tool == "Delete" else WRITE)
    elif tool in ("Shell", ""):
        event.script = text_in(arguments, "command")
        event.directory = os.path.join(event.directory, text_in(arguments, "working_directory"))
    return event


def reply(event: Event, answer: Answer) -> dict[str, object]:
    if answer.refusal and event.kind == "tool":
        return {"permission": "deny", "user_message": answer.refusal, "agent_message": answer.refusal}
    if answer.refusal:
        return {"followup_message": answer.refusal}
    said = {"additional_context": answer.context, "user_message": answer.notice}
    return {key: text for key, text in said.items() if text}


_MATCHERS = {"preToolUse": {"matcher": "Write|Delete|Shell"}, "postToolUse": {"matcher": "Task"}}
_EVENTS = ("preToolUse", "postToolUse", "sessionStart", "subagentStart", "subagentStop", "stop", "beforeSubmitPrompt")
_HOOKS = {
    event: [{"command": "tdd hook cursor", **_MATCHERS.get(event, {}), "timeout": timeout_for(_KINDS[event.lower()])}]
    for event in _EVENTS
}
HARNESS = Harness(
    read,
    reply,
    settings_file=".cursor/hooks.json",
    wiring={"version": 1, "hooks": _HOOKS},
    role_file=".cursor/agents/{}.md",
    to_finish="trust the workspace",
    wired_since=("beforeSubmitPrompt",),
    aliases=("cursor-agent",),
    shell_markers=("CURSOR_AGENT",),
    also_runs=("claude-code", lambda payload: "cursor_version" in payload),
    sample=lambda tool: {"subagent_type": "implementer"},
)
