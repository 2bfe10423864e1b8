"""How `tdd init` brings the hooks that it finds up to date."""

import pytest

from enforce.harnesses.table import HARNESSES
from enforce.harnesses.wiring import our_entries
from enforce.setup.hook_settings import with_ours, without_ours

THEIRS = {"type": "command", "command": "./notify.sh"}


def upgraded(name, event, matcher, *handlers):
    settings = {"hooks": {event: [{"matcher": matcher, "hooks": list(handlers)}]}}
    once = with_ours(settings, HARNESSES[name].wiring, "settings.json")
    assert with_ours(once, HARNESSES[name].wiring, "settings.json") == once
    return once


def before_tools(settings):
    return [(e.matcher, e.command) for e in our_entries(settings) if e.event in ("PreToolUse", "BeforeTool")]


def test_an_adapted_command_stays_and_gains_the_tools_that_it_lacked():
    settings = upgraded("claude-code", "PreToolUse", "Write|Edit|Bash", {"command": "uv run tdd hook claude-code"})
    assert before_tools(settings)[0] == (
        "Write|Edit|Bash|MultiEdit|NotebookEdit|PowerShell|Monitor",
        "uv run tdd hook claude-code",
    )


def test_a_hook_of_the_users_in_the_same_group_gains_no_tool():
    old = "Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell"
    settings = upgraded("claude-code", "PreToolUse", old, THEIRS, {"command": "tdd hook claude-code"})
    assert [matcher for matcher, _ in before_tools(settings)] == [old, "Monitor", "SubagentHandback"]
    assert without_ours(settings) == {"hooks": {"PreToolUse": [{"matcher": old, "hooks": [THEIRS]}]}}


@pytest.mark.parametrize("others", [(), (THEIRS,)])
@pytest.mark.parametrize("tool", ["write_file", "replace", "run_shell_command", "invoke_agent", "complete_task"])
def test_no_tool_is_hooked_twice(tool, others):
    settings = upgraded("gemini", "BeforeTool", "^(replace)$", {"command": "tdd hook gemini"}, *others)
    assert sum(entry.event == "BeforeTool" and entry.selects(tool) for entry in our_entries(settings)) == 1


def test_a_git_hook_that_the_user_has_a_harness_run_is_theirs():
    assert our_entries({"hooks": {"Stop": [{"command": "tdd hook pre-commit"}]}}) == []
