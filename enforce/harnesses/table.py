"""The harnesses, by the name that `tdd init --agent` and `tdd hook` take."""

from collections.abc import Mapping

from enforce.harnesses import claude_code, codex, copilot, cursor, gemini, opencode, qwen

HARNESSES = {
    "claude-code": claude_code.HARNESS,
    "codex": codex.HARNESS,
    "gemini": gemini.HARNESS,
    "cursor": cursor.HARNESS,
    "copilot": copilot.HARNESS,
    "qwen": qwen.HARNESS,
    "opencode": opencode.HARNESS,
}


def is_agent_shell(environ: Mapping[str, str]) -> bool:
    return any(environ.get(marker) for harness in HARNESSES.values() for marker in harness.shell_markers)


def conversations_in(environ: Mapping[str, str]) -> list[str]:
    """An agent that another one started has inherited that one's id beside its own."""
    return [found for harness in HARNESSES.values() if (found := environ.get(harness.conversation_variable))]


def settings_patterns() -> list[str]:
    """For the files that decide whether any harness's hooks run."""
    return [f"**/{file}" for harness in HARNESSES.values() for file in (harness.settings_file, *harness.other_settings)]
