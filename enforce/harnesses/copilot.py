"""GitHub Copilot: its CLI, its cloud agent, and its agent in VS Code, which all read the same settings file.

Payloads come in two forms. The CLI's own has camelCase fields and does not name the event, so the wiring passes that
as an argument. VS Code sends fields like Claude Code's, and so does the CLI when it runs Claude Code's hooks.
"""

import json
from collections.abc import Iterator

from enforce.harnesses.event import Answer, Event, EventKind, Payload, file_written, object_in, text_in
from enforce.harnesses.harness import Harness, Site, all_hooks_disabled
from enforce.harnesses.patches import envelope_writes
from enforce.harnesses.wiring import NEVER_FAILS, OR_WARNS, Settings, timeout_for
from enforce.rules.refusal import Refusal

_KINDS: dict[str, EventKind] = {
    "preToolUse": "tool",
    "postToolUse": "agent end",
    "sessionStart": "session start",
    "subagentStart": "agent start",
    "subagentStop": "agent stop",
    "agentStop": "stop",
    "userPromptSubmitted": "prompt",
    # VS Code knows this event by no other name.
    "SubagentStart": "agent start",
}
_VS_CODE_NAMES = {
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "sessionStart": "SessionStart",
    "subagentStop": "SubagentStop",
    "agentStop": "Stop",
    "userPromptSubmitted": "UserPromptSubmit",
}
_WIRED_NAMES = {theirs: wired for wired, theirs in _VS_CODE_NAMES.items()}

# The tools under the CLI's names, under those that it gives to Claude Code's hooks, and under VS Code's.
_SHELLS = ("bash", "powershell", "Bash", "run_in_terminal", "send_to_terminal")
_EDITORS = (
    *("create", "edit", "str_replace_editor", "apply_patch", "Write", "Edit"),
    *("create_file", "insert_edit_into_file", "replace_string_in_file", "edit_notebook_file"),
)


class _InVsCodeForm(Event):
    """An event that is answered in the form that VS Code reads, as well as the CLI's."""


def read(payload: Payload, named: str) -> Event:
    given, tool = text_in(payload, "hook_event_name"), text_in(payload, "toolName", "tool_name")
    # Claude Code's wiring passes no argument, and the CLI sends it a subagent's start with no name either.
    guessed = "preToolUse" if tool else "subagentStart" if "agentName" in payload else ""
    name = _WIRED_NAMES.get(given, given) or named or guessed
    # Within a subagent, the CLI's session is the subagent's own.
    parent = text_in(payload, "parentAgentId", "parent_agent_id")
    conversation = parent or text_in(payload, "sessionId", "session_id")
    event = (_InVsCodeForm if given else Event)(name, _KINDS.get(name, ""), text_in(payload, "cwd"), conversation)
    event.agent_type = text_in(payload, "agentType", "agent_type", "agentName")
    # In older releases of the CLI, the name is all that a subagent's start and its stop share.
    event.agent_id = text_in(payload, "agentId" if parent else "agentName", "agent_id") or event.agent_type
    event.signs_tools, event.takes_context = bool(parent), event.kind != "prompt"
    event.tool, event.final_message = tool, text_in(payload, "response", "last_assistant_message")
    if parent and event.kind in ("prompt", "stop", "agent end"):
        # A subagent has these events too, but they begin and end no turn of the main agent, whose news must wait.
        event.kind = ""
    elif name == "SubagentStart" and not given:
        # The CLI has just sent the same under its own name.
        event.kind = ""
    elif event.kind == "tool":
        _read_tool(event, _arguments(payload.get("toolArgs", payload.get("tool_input"))))
    return event


def _read_tool(event: Event, arguments: Payload) -> None:
    if event.tool in _SHELLS:
        event.script = text_in(arguments, "command")
    elif event.tool == "create_and_run_task":
        task = object_in(arguments, "task")
        words = [json.dumps(word, ensure_ascii=False) if " " in word else word for word in task.get("args") or ()]
        event.script = " ".join([text_in(task, "command"), *words])
    elif event.tool == "multi_replace_string_in_file":
        edits = [edit for edit in arguments.get("replacements") or () if isinstance(edit, dict)]
        event.effects = [write for edit in edits for write in file_written(edit, event.directory)]
    elif event.tool in _EDITORS and arguments.get("command") != "view":
        patch = text_in(arguments, "input", "patch", "command")
        event.effects = file_written(arguments, event.directory) or envelope_writes(patch, event.directory)


def _arguments(given: object) -> Payload:
    """They come as an object, as JSON text, or as a bare patch."""
    try:
        given = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return {"input": given}
    return given if isinstance(given, dict) else {"input": given}


def reply(event: Event, answer: Answer) -> dict[str, object]:
    said: dict[str, object] = {"additionalContext": answer.context} if answer.context else {}
    if answer.refusal and event.kind == "tool":
        said = {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
    elif answer.refusal:
        said = {"decision": "block", "reason": answer.refusal}
    if not isinstance(event, _InVsCodeForm):
        return said
    # The CLI reads the top level, and VS Code the nested copy. Their payloads cannot always be told apart.
    nested = {"hookSpecificOutput": {"hookEventName": _VS_CODE_NAMES.get(event.name, event.name), **said}}
    return said | (nested if said else {}) | ({"systemMessage": answer.notice} if answer.notice else {})


def _is_its_own(payload: Payload) -> bool:
    """Claude Code's payloads have no time. Should they gain one, its tool calls still show by their permission mode."""
    return "timestamp" in payload and "permission_mode" not in payload


def _switches(site: Site) -> Iterator[Refusal]:
    yield from all_hooks_disabled(site, "copilot", HARNESS.settings_file)
    yield from all_hooks_disabled(site, "copilot", *HARNESS.other_settings, "~/.copilot/settings.json")


def _handler(event: str) -> Settings:
    command = f"tdd hook copilot {event}"
    # It denies a tool whose hook fails, even one that only reads.
    commands = {"command": command + NEVER_FAILS}
    if event == "sessionStart":
        commands = {"command": command + OR_WARNS, "powershell": command}
    return {"type": "command", **commands, "timeoutSec": timeout_for(_KINDS[event])}


HARNESS = Harness(
    read,
    reply,
    settings_file=".github/hooks/tddlock.json",
    wiring={"version": 1, "hooks": {event: [_handler(event)] for event in _KINDS}},
    role_file=".github/agents/{}.agent.md",
    to_finish="start it at the repository's top, and trust the folder",
    wired_since=("userPromptSubmitted", "SubagentStart"),
    aliases=("copilot-cli", "github-copilot", "vscode"),
    other_settings=(".github/copilot/settings.local.json", ".github/copilot/settings.json"),
    # The CLI sets the first, and VS Code the second.
    shell_markers=("COPILOT_CLI", "COPILOT_AGENT"),
    conversation_variable="COPILOT_AGENT_SESSION_ID",
    also_runs=("claude-code", _is_its_own),
    sample=lambda tool: {"toolName": "bash", "toolArgs": {"command": "touch a.py"}, "agentName": "implementer"},
    switches=_switches,
)
