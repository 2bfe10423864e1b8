"""Gemini CLI. A subagent has no events of its own: it lives between the two ends of `invoke_agent`."""

import os
from collections.abc import Iterator

from enforce.harnesses.event import Answer, Event, EventKind, Payload, file_written, object_in, text_in
from enforce.harnesses.harness import Harness, Site
from enforce.harnesses.wiring import NEVER_FAILS, grouped_hooks
from enforce.rules.refusal import Refusal

_KINDS: dict[str, EventKind] = {
    "BeforeTool": "tool",
    "SessionStart": "session start",
    "BeforeAgent": "prompt",
    "AfterAgent": "stop",
}


def read(payload: Payload, named: str) -> Event:
    name, tool = text_in(payload, "hook_event_name") or named, text_in(payload, "tool_name")
    event = Event(name, _KINDS.get(name, ""), text_in(payload, "cwd"), text_in(payload, "session_id"))
    event.is_unsigned = True
    arguments = object_in(payload, "tool_input")
    if tool == "invoke_agent":
        event.kind = "agent start" if event.kind == "tool" else "agent end"
        event.agent_id = event.agent_type = text_in(arguments, "agent_name")
    elif tool == "complete_task" and event.kind == "tool":
        event.kind = "agent stop"
        event.final_message = "\n".join(value for value in arguments.values() if isinstance(value, str))
    elif tool == "run_shell_command":
        event.script = text_in(arguments, "command")
        event.directory = os.path.join(event.directory, text_in(arguments, "dir_path"))
    elif tool in ("write_file", "replace"):
        event.effects = file_written(arguments, event.directory)
    return event


def reply(event: Event, answer: Answer) -> dict[str, object]:
    if answer.refusal:
        return {"decision": "deny" if event.name == "BeforeTool" else "block", "reason": answer.refusal}
    said: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
    if answer.context:
        said["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.context}
    return said


def _switches(site: Site) -> Iterator[Refusal]:
    for path in (".gemini/settings.json", "~/.gemini/settings.json"):
        switches = site.read(path).get("hooksConfig")
        if isinstance(switches, dict) and (switches.get("enabled") is False or "tdd" in str(switches.get("disabled"))):
            message = f"hooksConfig in {path} switches gemini's hooks off"
            yield Refusal("hook-off", message, "Remove that setting.", path)


# Its timeouts are in milliseconds.
_HOOKS = [
    ("BeforeTool", "^(write_file|replace|run_shell_command|invoke_agent)$", 60_000),
    ("BeforeTool", "^complete_task$", 600_000),
    ("AfterTool", "^invoke_agent$", 30_000),
    *((event, "", 60_000) for event in ("SessionStart", "BeforeAgent", "AfterAgent")),
]
HARNESS = Harness(
    read,
    reply,
    settings_file=".gemini/settings.json",
    # It takes any exit code above 1 for a refusal, of a prompt, a tool or a stop.
    wiring={"hooks": grouped_hooks(f"tdd hook gemini{NEVER_FAILS}", _HOOKS)},
    role_file=".gemini/agents/{}.md",
    to_finish="start it at the repository's top, trust the folder, and accept the new agents",
    allows_comments=True,
    aliases=("gemini-cli",),
    shell_markers=("GEMINI_CLI",),
    project_variable="GEMINI_PROJECT_DIR",
    switches=_switches,
    program="gemini",
    headless=("-p", "--prompt"),
    after=("-p", "Follow the brief above."),
)
