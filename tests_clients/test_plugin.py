"""The Claude Code plugin, installed by the real client from this repository's marketplace file."""

import shutil

import pytest
from clients import ClaudeCode
from support.sandbox import CALC, CHECKOUT, NEW_TEST, OLD_TEST, WEAK_TEST, Sandbox


def manage(client, *words):
    return client.play([client.command("")[0], "plugin", *map(str, words)], {})


@pytest.fixture
def client(tmp_path, tmp_path_factory):
    """In a project that has no agent's hooks of its own, with a slice at RED."""
    box = Sandbox(tmp_path, tmp_path_factory.getbasetemp() / "cache")
    for directory in (".claude-plugin", "plugins"):
        shutil.copytree(CHECKOUT / directory, tmp_path / "tddlock" / directory)
    box.git("init -q")
    box.write({"calc.py": CALC, "tests/test_old.py": OLD_TEST, ".gitignore": "__pycache__/\n"})
    box.tdd("init")
    box.commit()
    client = ClaudeCode(box)
    manage(client, "marketplace", "add", tmp_path / "tddlock")
    manage(client, "install", "tddlock@tddlock")
    return client


@pytest.mark.parametrize("path", ["", "plugins/claude-code"])
def test_its_validator_passes_it(client, path):
    assert "Validation passed" in manage(client, "validate", "--strict", client.box.base / "tddlock" / path).out


@pytest.mark.parametrize(
    ("init", "directory"),
    [("", ""), ("--agent claude-code", ""), ("--agent claude-code", "tests")],
    ids=["alone", "beside init's hooks", "below the top, where those are not loaded"],
)
def test_each_hook_answers_once(client, init, directory):
    box = client.box
    box.tdd(f"init {init}")
    box.commit()
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit")
    script = {
        "lead": [*client.delegate("tddlock:implementer", "idler"), "Heard."],
        "idler": [client.create("tests/test_weak.py", WEAK_TEST), *(f"Done, take {number}." for number in range(4))],
    }
    played = client.play(client.command("Begin. <play lead>"), script, directory)
    lead, idler = played.heard["lead"], played.heard["idler"]
    assert "tddlock:tdd-loop" in lead and "tddlock:tdd-pair" in lead
    assert lead.count("This repository works test-first") == lead.count("returned UNVERIFIED") == 1
    assert "You make the slice's failing tests pass" in idler and "is test, and the implementer role" in idler
    # Three holds, and then the unverified return.
    assert "(3 of 3)" in idler and (len(client.journal("guard")), len(client.journal("stop gate"))) == (1, 4)


def test_doctor_knows_it(client):
    said = client.box.tdd("doctor").out
    assert "claude-code: guarded by the plugin" in said and said.count("denied a trial") == 4
    manage(client, "disable", "tddlock@tddlock")
    assert "claude-code" not in client.box.tdd("doctor").out


@pytest.mark.parametrize("scope", ["project", "local"])
def test_doctor_knows_it_when_it_is_installed_for_one_project(client, scope):
    manage(client, "uninstall", "tddlock@tddlock")
    manage(client, "install", "--scope", scope, "tddlock@tddlock")
    assert "claude-code: guarded by the plugin" in client.box.tdd("doctor").out
