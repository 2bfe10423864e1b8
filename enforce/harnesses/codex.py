"""Codex CLI, which speaks as Claude Code does but edits files with patches."""

import os
from collections.abc import Iterator

from enforce.harnesses import claude_code
from enforce.harnesses.event import Event, Payload, object_in, text_in
from enforce.harnesses.harness import Client, Harness, Site
from enforce.harnesses.patches import envelope_writes
from enforce.harnesses.wiring import grouped_hooks, timeout_for
from enforce.rules.refusal import Refusal

_TO_FINISH = "trust the project and approve the hooks with /hooks, or it skips them silently"


def read(payload: Payload, named: str) -> Event:
    event = claude_code.read(payload, named)
    if event.kind == "tool" and payload.get("tool_name") == "apply_patch":
        event.effects = envelope_writes(text_in(object_in(payload, "tool_input"), "command"), event.directory)
    return event


def _sample(tool: str) -> Payload:
    return {"tool_input": {"command": "*** Add File: a.py"}} if tool == "apply_patch" else {}


def _switches(site: Site) -> Iterator[Refusal | str]:
    config = site.read(os.path.join(os.environ.get("CODEX_HOME", "~/.codex"), "config.toml"))
    if not config and not site.has_fired and not os.path.isdir(os.path.expanduser("~/.codex")):
        yield f"codex: not yet used on this machine; {_TO_FINISH}"
        return
    projects = [config.get("projects", {}).get(path, {}) for path in (site.root, site.main_checkout)]
    if not any(project.get("trust_level") == "trusted" for project in projects):
        message = "codex does not trust this project, and so skips its hooks"
        yield Refusal("hook-off", message, "Start `codex` here, and trust it.")
    approved = [key for key, state in config.get("hooks", {}).get("state", {}).items() if state.get("enabled", True)]
    # Codex reads the main checkout's hooks, in a linked worktree too.
    events = [f"{site.main_checkout}/{HARNESS.settings_file}:{event}:" for event in ("pre_tool_use", "subagent_stop")]
    if not all(any(key.startswith(event) for key in approved) for event in events):
        hint = "Start `codex` here, and approve them with /hooks."
        yield Refusal("hook-off", "codex skips hooks that you have not approved", hint)
    if config.get("features", {}).get("hooks") is False:
        yield Refusal("hook-off", "features.hooks is false in codex's config.toml", "Remove that setting.")


_HOOKS = [
    ("PreToolUse", "apply_patch|Bash", timeout_for("tool")),
    ("PostToolUse", ".*wait_agent", timeout_for("agent end")),
    *claude_code.TURN_HOOKS,
]
HARNESS = Harness(
    read,
    claude_code.reply,
    settings_file=".codex/hooks.json",
    wiring={"hooks": grouped_hooks("tdd hook codex", _HOOKS)},
    role_file=".codex/agents/{}.toml",
    to_finish=_TO_FINISH,
    aliases=("codex-cli",),
    other_settings=(".codex/config.toml",),
    shell_markers=("CODEX_SESSION_ID",),
    conversation_variable="CODEX_SESSION_ID",
    sample=_sample,
    switches=_switches,
    program="codex",
    headless=("exec", "e"),
    before=("exec",),
    client=Client(
        program="codex(-.+)?|node|bun",
        prompt=r"\u203a(\s|$)",
        busy_above=r"^\S .*\(\d[\dhms ]* • esc to interrupt\)",
        busy_title="^[⠁-⣿] ",
        answer="• ",
        decoration=(r"^  Worked for <?\d[\dhms ]*( • |$)", "^  └ Tip: "),
    ),
)
