"""Qwen Code, which has Claude Code's events and answers, and tools of its own."""

import os

from enforce.harnesses import claude_code
from enforce.harnesses.event import Event, Payload, file_written, object_in, text_in
from enforce.harnesses.harness import Harness, all_hooks_disabled
from enforce.harnesses.wiring import grouped_hooks, timeout_for

_EDITORS, _SHELLS = ("write_file", "edit", "notebook_edit"), ("run_shell_command", "monitor")


def read(payload: Payload, named: str) -> Event:
    event, arguments = claude_code.read(payload, named), object_in(payload, "tool_input")
    tasks = payload.get("background_tasks") or ()
    event.is_waiting = any(task.get("agent_type") and task.get("status") == "running" for task in tasks)
    if event.kind == "prompt" and not text_in(payload, "prompt", "submitted_prompt"):
        # The event also comes with each tool's result. That begins no turn, but can bring word of a subagent.
        event.kind = "agent end"
    elif event.kind == "agent end":
        shown = object_in(object_in(payload, "tool_response"), "returnDisplay")
        # The result does not give the subagent's id, which is made of these two.
        agent_id = f"{text_in(shown, 'subagentName')}-{text_in(payload, 'tool_call_id')}"
        event.agent_id = agent_id if shown.get("status") in ("completed", "failed") else ""
    elif event.tool in _SHELLS:
        event.script = text_in(arguments, "command")
        event.directory = os.path.join(event.directory, text_in(arguments, "directory"))
    elif event.tool in _EDITORS:
        event.effects = file_written(arguments, event.directory)
    return event


_HOOKS = [
    ("PreToolUse", f"^({'|'.join(_EDITORS + _SHELLS)})$", timeout_for("tool")),
    ("PostToolUse", "^agent$", timeout_for("agent end")),
    *claude_code.TURN_HOOKS,
]
# Older releases take every timeout for milliseconds, and newer ones take those of 1000 or more that way.
_IN_MILLISECONDS = [(event, matcher, seconds * 1000) for event, matcher, seconds in _HOOKS]
HARNESS = Harness(
    read,
    claude_code.reply,
    settings_file=".qwen/settings.json",
    wiring={"hooks": grouped_hooks("tdd hook qwen", _IN_MILLISECONDS)},
    role_file=".qwen/agents/{}.md",
    to_finish="start it at the repository's top, and trust the folder if it asks",
    skills=".qwen/skills",
    allows_comments=True,
    # It adds this to a file that lacks it, which in mid-slice would be a change to a frozen file.
    new_settings={"$version": 4},
    aliases=("qwen-code",),
    shell_markers=("QWEN_CODE",),
    conversation_variable="QWEN_CODE_SESSION_ID",
    project_variable="QWEN_PROJECT_DIR",
    switches=lambda site: all_hooks_disabled(site, "qwen", ".qwen/settings.json", "~/.qwen/settings.json"),
    program="qwen",
    headless=("-p", "--prompt"),
    after=("-p", "Follow the brief above."),
)
