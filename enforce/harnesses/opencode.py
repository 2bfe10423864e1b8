"""OpenCode. It runs no hook commands, so a plugin of ours starts `tdd`, with payloads like Claude Code's."""

import os

from enforce.harnesses import claude_code
from enforce.harnesses.event import Answer, Event, Payload, file_written, object_in, text_in
from enforce.harnesses.harness import Harness
from enforce.harnesses.patches import envelope_writes
from enforce.harnesses.wiring import grouped_hooks, timeout_for

_EDITORS, _PATCHERS = ("write", "edit", "multiedit"), ("apply_patch", "patch")


def read(payload: Payload, named: str) -> Event:
    event, arguments = claude_code.read(payload, named), object_in(payload, "tool_input")
    # A plugin hears of the main agent's stop only when the turn is over.
    event.can_hold = event.kind != "stop"
    if event.tool == "bash":
        event.script = text_in(arguments, "command")
        event.directory = os.path.join(event.directory, text_in(arguments, "workdir"))
    elif event.tool in _PATCHERS:
        event.effects = envelope_writes(text_in(arguments, "patchText"), event.directory)
    elif event.tool in _EDITORS:
        event.effects = file_written(arguments, event.directory)
    return event


def reply(event: Event, answer: Answer) -> dict[str, object]:
    said = {"refusal": answer.refusal, "context": answer.context, "notice": answer.notice}
    return {key: text for key, text in said.items() if text}


_HOOKS = [
    ("PreToolUse", "|".join([*_EDITORS, *_PATCHERS, "bash"]), timeout_for("tool")),
    ("PostToolUse", "task", timeout_for("agent end")),
    *claude_code.TURN_HOOKS,
]
HARNESS = Harness(
    read,
    reply,
    settings_file=".opencode/plugins/tddlock.js",
    wiring={"hooks": grouped_hooks("tdd hook opencode", _HOOKS)},
    role_file=".opencode/agents/{}.md",
    to_finish="restart it, so that it loads the plugin",
    script="hooks/opencode/tddlock.js",
    aliases=("open-code",),
    shell_markers=("OPENCODE",),
    # The plugin sets this.
    conversation_variable="TDD_OPENCODE_SESSION",
    program="opencode",
    headless=("run",),
    before=("run",),
)
