"""Each harness's wiring: as it is written now, as it was written before, and with no `tdd` to run."""

import json
import re
from pathlib import Path

import pytest
from support.sandbox import CHECKOUT

from enforce.harnesses.table import HARNESSES
from enforce.harnesses.wiring import our_entries
from enforce.setup.signed_files import signed

# What the first release of `tdd init` wrote. Repositories hold it still, so it is never to be regenerated.
FIRST_WIRING = json.loads((Path(__file__).parent / "first_wiring.json").read_text())
PLUGIN = ".opencode/plugins/tddlock.js"


def flags(names):
    return " ".join(f"--agent {name}" for name in names)


def test_doctor_shows_a_denial_for_each_of_the_seven(project):
    typed = ["Claude", "codex", "gemini-cli", "cursor", "vscode", "'Qwen Code'", "OpenCode"]
    names = project.json(f"init --strict {flags(typed)}")["agents"]
    assert names == ["claude-code", "codex", "gemini", "cursor", "copilot", "qwen", "opencode"]
    project.commit()
    answer = project.json("doctor")
    denials = [re.match(r"(\S+) (PreToolUse|preToolUse|BeforeTool)\b.*denied a trial", n) for n in answer["notes"]]
    assert {found[1] for found in denials if found} == set(names) and answer["not_run"] == []
    assert not any("tdd init" in note for note in answer["notes"])
    assert all(project.exists(f"{harness.skills}/tdd-pair/SKILL.md") for harness in HARNESSES.values())
    project.tdd("open mul")
    project.tdd(f"init {flags(names)}")


def test_the_first_releases_wiring_is_healthy_and_is_upgraded_in_place(project):
    project.commit({HARNESSES[name].settings_file: json.dumps(wiring) for name, wiring in FIRST_WIRING.items()})
    answer = project.json("doctor")
    assert answer["not_run"] == []
    assert [note.partition(", which this release adds")[0] for note in answer["notes"] if "release adds" in note] == [
        "claude-code has no PreToolUse hook for Monitor",
        "cursor has no beforeSubmitPrompt hook",
        "copilot has no userPromptSubmitted hook",
        "copilot has no SubagentStart hook",
    ]
    assert "gemini: .gemini/settings.json is not as this release writes it" in "\n".join(answer["notes"])
    project.tdd(f"init {flags(FIRST_WIRING)}")
    for name in FIRST_WIRING:
        assert json.loads(project.read(HARNESSES[name].settings_file)) == HARNESSES[name].wiring
    # Codex asks for approval again of any entry that changes.
    assert HARNESSES["codex"].wiring == FIRST_WIRING["codex"]


@pytest.mark.parametrize(("name", "events"), [("copilot", ".*"), ("gemini", ".*"), ("claude-code", "PreToolUse")])
def test_without_tdd_a_hook_warns_where_a_failure_would_stop_the_agent(plain, name, events):
    (plain.bin / "tdd").unlink()
    commands = {entry.command for entry in our_entries(HARNESSES[name].wiring) if re.match(events, entry.event)}
    assert commands
    for command in commands:
        ran = plain.run(["sh", "-c", command], stdin="{}")
        assert re.search("tdd.*not found", ran.err)
        assert "check nothing" in json.loads(ran.out)["systemMessage"] if "sessionStart" in command else not ran.out


def test_doctor_still_sees_that_tdd_is_missing(project):
    project.tdd("init --agent copilot")
    (project.bin / "tdd").rename(project.bin / "renamed")
    refusals = json.loads(project.run(["renamed", "doctor", "--json"], expect=1).out)["refusals"]
    assert sum(bool(re.match("copilot .* cannot find its program", refusal["message"])) for refusal in refusals) == 8


def test_nothing_advises_installing_by_the_unpublished_name():
    files = [
        CHECKOUT / "README.md",
        *(f for top in ("enforce", "hooks", "docs") for f in (CHECKOUT / top).rglob("*.*")),
    ]
    advice = re.compile(rb"(pipx?3?|uv tool|uv|poetry) (install|add|run)( -[-\w]+)* tddlock\b|uvx (--from )?tddlock")
    assert [file for file in files if file.suffix != ".pyc" and advice.search(file.read_bytes())] == []


def test_opencodes_plugin_is_upgraded_until_the_user_edits_it(project):
    project.tdd("init --agent opencode")
    fresh = project.read(PLUGIN)
    project.write({PLUGIN: fresh.replace("const GUARDED", "// Mine.\nconst GUARDED")})
    assert f"your own {PLUGIN} is kept" in project.tdd("init --agent opencode").out
    assert f"{PLUGIN} was edited, and only its command can be tried" in project.tdd("doctor").out
    assert f"kept {PLUGIN}, which you edited" in project.tdd("uninstall").out
    project.write({PLUGIN: "export {};\n"})
    project.tdd("init")
    assert "Delete that file" in project.refused("doctor", "hook-off").text
    project.write({PLUGIN: signed("// An older release.\n", Path(PLUGIN))})
    project.tdd("init --agent opencode")
    assert project.read(PLUGIN) == fresh


def test_qwen_gets_its_version_only_in_a_new_file(project):
    path = HARNESSES["qwen"].settings_file
    project.tdd("init --agent qwen")
    assert json.loads(project.read(path))["$version"] == 4
    project.write({path: '{"theme": "old"} // not yet migrated\n'})
    project.tdd("init --agent qwen")
    assert "$version" not in project.read(path)


@pytest.mark.parametrize(
    ("name", "path"), [("qwen", "../home/.qwen/settings.json"), ("copilot", ".github/copilot/settings.local.json")]
)
def test_doctor_finds_hooks_switched_off(project, name, path):
    project.tdd(f"init --agent {name}")
    project.write({path: '{"disableAllHooks": true}'})
    assert f"switches every {name} hook off" in project.refused("doctor", "hook-off").text


def test_doctor_fires_the_claude_code_plugin_unless_init_has_wired_the_project(project):
    copies = [{"scope": "user", "installPath": str(CHECKOUT / "plugins/claude-code")}]
    project.write(
        {
            "../home/.claude/settings.json": '{"enabledPlugins": {"tddlock@tddlock": true}}',
            "../home/.claude/plugins/installed_plugins.json": json.dumps({"plugins": {"tddlock@tddlock": copies}}),
        }
    )
    said = project.tdd("doctor").out
    assert "claude-code: guarded by the plugin" in said and said.count("denied a trial") == 4
    project.tdd("init --agent claude-code")
    said = project.tdd("doctor").out
    assert "the plugin is enabled too" in said and said.count("denied a trial") == 4
