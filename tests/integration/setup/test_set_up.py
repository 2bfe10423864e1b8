"""`tdd init --agent`, its undoing, and `tdd doctor`."""

import json
import tomllib

import pytest
from support.agent_hooks import Claude

from enforce.harnesses.table import HARNESSES

EVERY = " ".join(f"--agent {name}" for name in HARNESSES)
SETTINGS = ".claude/settings.json"
THEIRS = {"type": "command", "command": "./notify.sh"}


@pytest.fixture
def wired(project):
    project.tdd("init --agent claude-code")
    project.commit()
    return project


def edit_settings(box, change):
    settings = json.loads(box.read(SETTINGS))
    change(settings)
    box.write({SETTINGS: json.dumps(settings)})


def test_init_then_doctor(project):
    notes = project.json("init --agent claude-code")["notes"]
    assert "`tdd init --strict` ends that" in notes[-1]
    assert notes[-3:-1] == [
        "claude-code: hooks in .claude/settings.json; start it at the repository's top",
        "claude-code: test-author, implementer, slice-critic in .claude/agents/, the loop in .claude/skills/",
    ]
    project.commit()
    Claude(project).write("calc.py")
    lines = project.tdd("doctor").text.splitlines()
    assert lines == [
        "HEALTHY: every configured hook works",
        "  suite pytest: runs from the active environment",
        "  sandbox: overlay, since this system supports it",
        "  git pre-commit: works",
        "  git commit-msg: works",
        "  git pre-merge-commit: works",
        "  git pre-push: works",
        "  claude-code PreToolUse (Write): works, and denied a trial; the agent last used it at DATE TIME UTC",
        "  claude-code PreToolUse (SubagentHandback): works, and denied a trial; the agent last used it at DATE TIME UTC",
        "  claude-code PostToolUse (Agent): works; no agent has used it here yet",
        "  claude-code SessionStart: works; no agent has used it here yet",
        "  claude-code UserPromptSubmit: works; no agent has used it here yet",
        "  claude-code SubagentStart: works; no agent has used it here yet",
        "  claude-code SubagentStop: works, and denied a trial; no agent has used it here yet",
        "  claude-code Stop: works, and denied a trial; no agent has used it here yet",
    ]
    assert project.git("status --porcelain").out == ""


def test_every_harness_is_merged_once_works_and_leaves_no_trace(project):
    project.commit(
        {
            SETTINGS: json.dumps({"env": {"A": "é"}, "hooks": {"Stop": [{"hooks": [THEIRS]}]}}, indent="\t"),
            ".gemini/settings.json": b'{\r\n  // mine\r\n  "context": {"fileName": ["a//b"]} /* too */\r\n}\r\n',
            ".claude/agents/implementer.md": "My own.\n",
        }
    )
    assert "your own .claude/agents/implementer.md is kept" in project.tdd(f"init {EVERY}").out
    assert json.loads(project.read(SETTINGS))["hooks"]["Stop"][0] == {"hooks": [THEIRS]}
    assert "tdd red" in tomllib.loads(project.read(".codex/agents/test-author.toml"))["developer_instructions"]
    project.git("add -A")
    project.run(["git", "grep", "-F", "-e", str(project.base), "-e", "/bin/"], expect=1)
    project.tdd(f"init {EVERY}")
    assert project.git("diff").out == ""
    notes = project.json("doctor")["notes"]
    refusing = [sum(note.startswith(name) and "denied a trial" in note for note in notes) for name in HARNESSES]
    assert refusing == [4, 3, 3, 3, 3, 3, 2]

    project.git("reset -q")
    project.append(".cursor/agents/slice-critic.md", "Be kind.\n")
    assert "kept .cursor/agents/slice-critic.md, which you edited" in project.tdd("uninstall").out
    assert (
        project.git("status --porcelain -uall").out
        == " D .tdd/.gitattributes\n D .tdd/config.json\n D .tdd/history/.keep\n D .tdd/locks/.keep\n"
        "?? .cursor/agents/slice-critic.md\n"
    )


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", '{"hooks": {"Stop": 1}}', b"\xff\xff\xff"])
def test_unreadable_settings_stop_init_before_any_write(plain, content):
    plain.commit({".codex/hooks.json": content})
    plain.refused("init --agent gemini --agent codex", "invalid-settings", expect=2)
    assert plain.git("status --porcelain").out == ""


def test_wiring_waits_for_the_close(red):
    red.refused("init --agent codex", "frozen-path")


def test_doctor_names_what_is_silently_off(wired):
    def spoil(settings):
        hooks = settings["hooks"]
        hooks["PreToolUse"][0]["matcher"] = "Write|Edit|MultiEdit|PowerShell"
        hooks["SubagentStop"][0]["hooks"][0]["timeout"] = 30
        hooks["Stop"][0]["hooks"][0]["command"] += " >/dev/null"
        hooks["SessionStart"][0]["hooks"][0]["command"] = ".venv/bin/tdd hook claude-code"

    edit_settings(wired, spoil)
    wired.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    wired.sh("chmod -x .git/hooks/commit-msg; rm .git/hooks/pre-merge-commit")
    wired.configure(suites=[{"runner": "pytest", "command": "no-such-runner"}])
    assert [refusal["message"] for refusal in wired.json("doctor --trust", expect=1)["refusals"]] == [
        "suite pytest: `no-such-runner` was not found",
        "git skips commit-msg, which is not executable",
        "git's pre-merge-commit hook does not run tdd",
        "claude-code has no PreToolUse hook for NotebookEdit, Bash",
        "claude-code SessionStart, `.venv/bin/tdd hook claude-code`, cannot find its program",
        "claude-code SubagentStop has a timeout of 30, so a long test run lets the agent go unchecked",
        "claude-code Stop, `tdd hook claude-code >/dev/null`, ran, but gave no refusal",
        "disableAllHooks in .claude/settings.local.json switches every claude-code hook off",
    ]
    wired.tdd("init --agent claude-code")
    wired.configure(mode="off")
    left = wired.refused("doctor --trust", "invalid-config", "hook-off", "hook-broken").text
    assert "has no PreToolUse" not in left and "git commit-msg: works" in left


def test_doctor_knows_what_codex_waits_for(project):
    project.tdd("init --agent codex")
    project.write({"../home/.codex/config.toml": ""})
    assert [refusal["message"] for refusal in project.json("doctor", expect=1)["refusals"]] == [
        "codex does not trust this project, and so skips its hooks",
        "codex skips hooks that you have not approved",
    ]
    approvals = [f'[hooks.state."{project.root}/.codex/hooks.json:{e}:0:0"]' for e in ("pre_tool_use", "subagent_stop")]
    trust = f'[projects."{project.root}"]\ntrust_level = "trusted"'
    project.write({"../home/.codex/config.toml": "\n".join([trust, *approvals])})
    project.tdd("doctor")


def test_doctor_fires_our_part_of_a_shared_hook_and_no_more(plain):
    plain.write({".githooks/pre-commit": "#!/bin/sh\nexit 9\n"})
    plain.sh("chmod +x .githooks/*; git config core.hooksPath .githooks; tdd init")
    assert plain.tdd("doctor").out.count(": works") == 4
    (plain.bin / "tdd").rename(plain.bin / "renamed")
    assert plain.run(["renamed", "doctor"], expect=1).codes == ["hook-broken"] * 4


def test_doctor_before_init(plain):
    assert "there is no .tdd/ here" in plain.refused("doctor", "hook-off").text
    assert not plain.exists(".tdd")
