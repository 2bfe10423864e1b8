"""Claude Code."""

import os

from enforce.harnesses.event import Answer, Event, EventKind, Payload, file_written, object_in, text_in
from enforce.harnesses.harness import Client, Harness, Site, all_hooks_disabled
from enforce.harnesses.wiring import NEVER_FAILS, Settings, grouped_hooks, timeout_for

PLUGIN, PLUGIN_HOOKS = "tddlock", "hooks/hooks.json"

_KINDS: dict[str, EventKind] = {
    "PreToolUse": "tool",
    "SessionStart": "session start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
    "SubagentStart": "agent start",
    "SubagentStop": "agent stop",
    "PostToolUse": "agent end",
}


def read(payload: Payload, named: str) -> Event:
    name, tool = text_in(payload, "hook_event_name") or named, text_in(payload, "tool_name")
    event = Event(name, _KINDS.get(name, ""), text_in(payload, "cwd"), text_in(payload, "session_id"))
    event.agent_id, event.agent_type = text_in(payload, "agent_id"), text_in(payload, "agent_type")
    event.tool, event.final_message = tool, text_in(payload, "last_assistant_message")
    event.is_waiting = any(task.get("type") == "subagent" for task in payload.get("background_tasks") or ())
    arguments = object_in(payload, "tool_input")
    if event.kind == "agent end":
        response = object_in(payload, "tool_response")
        event.agent_id = text_in(response, "agentId") if response.get("status") == "completed" else ""
    elif tool == "SubagentHandback":
        event.kind, event.final_message = "agent stop", text_in(arguments, "message")
    elif tool in ("Bash", "PowerShell", "Monitor"):
        event.script = text_in(arguments, "command")
    elif tool in ("Write", "Edit", "MultiEdit", "NotebookEdit"):
        event.effects = file_written(arguments, event.directory)
    return event


def reply(event: Event, answer: Answer) -> dict[str, object]:
    said: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
    if answer.refusal and event.name == "PreToolUse":
        denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
        return {"hookSpecificOutput": {"hookEventName": event.name, **denial}}
    if answer.refusal:
        return {"decision": "block", "reason": answer.refusal}
    if answer.context:
        said["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": answer.context}
    return said


def _settings_files() -> tuple[str, ...]:
    """Each overrides those after it."""
    return ".claude/settings.local.json", ".claude/settings.json", f"{_home()}/settings.json"


def _home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"


def _plugin_hooks(site: Site) -> str | None:
    enabled: dict[str, object] = {}
    for path in reversed(_settings_files()):
        enabled |= object_in(site.read(path), "enabledPlugins")
    installed = object_in(site.read(f"{_home()}/plugins/installed_plugins.json"), "plugins")
    ours = [installed.get(name) for name, is_on in enabled.items() if is_on and name.startswith(f"{PLUGIN}@")]
    for copy in (copy for copies in ours if isinstance(copies, list) for copy in copies if isinstance(copy, dict)):
        if copy.get("projectPath", site.root) in (site.root, site.main_checkout):
            return os.path.join(text_in(copy, "installPath"), PLUGIN_HOOKS)
    return None


def wiring(command: str) -> Settings:
    # Copilot runs these hooks too, and denies a tool whose hook fails.
    before_tools = grouped_hooks(command + NEVER_FAILS, _BEFORE_TOOLS)
    return {"hooks": before_tools | grouped_hooks(command, [_AFTER_AGENT, *TURN_HOOKS])}


_TURN_EVENTS = ("SessionStart", "UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop")
TURN_HOOKS = [(event, "", timeout_for(_KINDS[event])) for event in _TURN_EVENTS]
_BEFORE_TOOLS = [
    ("PreToolUse", "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor", timeout_for("tool")),
    ("PreToolUse", "SubagentHandback", timeout_for("agent stop")),
]
_AFTER_AGENT = ("PostToolUse", "Agent|Task", timeout_for("agent end"))
HARNESS = Harness(
    read,
    reply,
    settings_file=".claude/settings.json",
    wiring=wiring("tdd hook claude-code"),
    role_file=".claude/agents/{}.md",
    to_finish="start it at the repository's top",
    skills=".claude/skills",
    wired_since=("Monitor",),
    aliases=("claude",),
    other_settings=(".claude/settings.local.json",),
    personal_files=("settings.local.json",),
    # Its editor extensions set this in a person's terminal too, but older releases set nothing else.
    shell_markers=("CLAUDECODE",),
    conversation_variable="CLAUDE_CODE_SESSION_ID",
    project_variable="CLAUDE_PROJECT_DIR",
    switches=lambda site: all_hooks_disabled(site, "claude-code", *_settings_files()),
    plugin_hooks=_plugin_hooks,
    program="claude",
    headless=("-p", "--print"),
    # Without the stream, it prints nothing until it has finished.
    before=("-p", "--output-format", "stream-json", "--verbose"),
    client=Client(
        program=r"claude(\.exe)?|node|bun|\d+\.\d+\.\d+",
        prompt=r"\u276f(\s|$)",
        busy_above=r"^[·✢✳✶✻✽*] \S[^…]*…( \(|$)",
        busy_below="esc to interrupt",
        answer="[●⏺] ",
        decoration=("^  ⎿", "^  tmux (focus-events|detected)", r"^ {20,}\S.* · /\w+$"),
    ),
)
