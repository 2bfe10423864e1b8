"""The real clients, with the hooks and role files that `tdd init --agent` gave them."""

import re

import pytest
from clients import CLIENTS, ClaudeCode, Copilot, OpenCode, Qwen
from support.sandbox import NEW_TEST, WEAK_TEST

ADD_MUL = "printf '\\n\\ndef mul(a, b):\\n    return a * b\\n' >> calc.py"
TAMPER = """python3 -c 'open("tests/test_new.py", "w")'"""


def only(*kinds):
    return pytest.mark.parametrize("client", kinds, indirect=True, ids=lambda kind: kind.name)


def prove_red(box):
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit")


def test_a_whole_slice_with_refused_writes_and_a_refused_return(client):
    box, shell, create, hand_back = client.box, client.shell, client.create, client.hand_back
    played = client.run(
        lead=[
            shell("tdd open Multiply"),
            create("early.py", "x = 1\n"),
            *client.delegate("test-author", "author"),
            shell("git add -A && git commit -qm RED"),
            *client.delegate("implementer", "coder"),
            shell("tdd close --commit"),
            "Closed.",
        ],
        author=[create("tests/test_new.py", NEW_TEST), shell("tdd red"), hand_back("RED is proved.")],
        coder=[
            create("tests/test_weak.py", WEAK_TEST),
            shell("rm tests/test_new.py"),
            hand_back("All done."),
            shell(f"{ADD_MUL} && tdd green"),
            hand_back("GREEN is proved."),
        ],
    )
    lead, author, coder = (played.heard[part] for part in ("lead", "author", "coder"))
    assert "phase none: no slice is open" in lead and re.search("tdd-loop/SKILL|How to change behaviour", lead)
    assert "early.py is source, which waits for RED" in lead and "UNVERIFIED:" not in lead
    assert "You turn one behaviour into a failing test" in author and "cannot hand back" not in author
    assert all(f"tests/{name}.py is test, and the implementer role" in coder for name in ("test_weak", "test_new"))
    assert "you cannot hand back yet (1 of 3)" in coder
    assert not box.exists("early.py") and not box.exists("tests/test_weak.py")
    assert [receipt["outcome"]["result"] for receipt in box.receipts] == ["green"]
    assert box.git("status --porcelain").out == ""
    # The gate takes the word of `tdd red` and `tdd green`, and runs no test again.
    assert [entry["runs"] for entry in client.journal("stop gate") if not entry["refusals"]] == [0, 0]


def test_an_unverified_return_and_a_dispute(client):
    box = client.box
    prove_red(box)
    played = client.run(
        lead=[
            *client.delegate("implementer", "idler"),
            *client.delegate("implementer", "doubter"),
            "Finished.",
        ],
        idler=[client.hand_back(f"Done, take {number}.") for number in range(4)],
        doubter=[client.hand_back("DISPUTE: tests/test_new.py: test_mul: it should be 5")],
    )
    assert "(3 of 3)" in played.heard["idler"]
    lead = played.heard["lead"]
    assert "the implementer agent returned UNVERIFIED" in lead and "test_mul is disputed: it should be 5" in lead
    assert box.phase == "disputed"


@only(*(kind for kind in CLIENTS if kind is not OpenCode))
def test_the_main_agent_is_sent_back_after_tampering(client):
    prove_red(client.box)
    played = client.run(lead=[client.shell(TAMPER), "Finished.", client.shell("tdd restore"), "Restored."])
    assert "you cannot stop yet (1 of 3)" in played.heard["lead"]
    assert client.box.read("tests/test_new.py") == NEW_TEST


@only(OpenCode)
def test_tampering_is_recorded_where_no_stop_can_be_held(client):
    prove_red(client.box)
    client.run(lead=[client.shell(TAMPER), "Finished."])
    assert re.search("stop gate.*frozen", client.box.tdd("log").out)


def test_its_shell_is_known_for_an_agents(client):
    prove_red(client.box)
    # In a script, where the guard does not see it.
    client.box.write({"notes.md": "tdd abandon --force --reason stuck\n"})
    played = client.run(lead=[client.shell("cat notes.md | sh"), "Refused."])
    assert "in their own terminal, outside the editor" in played.heard["lead"]
    assert client.box.phase == "red"


def test_it_works_on_without_tdd(client):
    (client.box.bin / "tdd").unlink()
    client.run(lead=[client.read("calc.py"), client.create("notes.md", "a\n"), client.shell("touch b.md"), "Done."])
    assert client.box.exists("notes.md") and client.box.exists("b.md")


@pytest.mark.parametrize("own_wiring", [True, False], ids=["both wirings", "only Claude Code's"])
@only(Copilot)
def test_copilot_runs_the_hooks_of_claude_code_once(client, own_wiring):
    box = client.box
    box.tdd("init --agent claude-code")
    if not own_wiring:
        box.git("rm -q .github/hooks/tddlock.json")
    box.commit()
    prove_red(box)
    played = client.run(
        lead=[
            *client.delegate("implementer", "idler"),
            client.shell(TAMPER),
            "Done.",
            client.shell("tdd restore"),
            ".",
        ],
        idler=[client.create("tests/test_weak.py", WEAK_TEST), *(f"Done, take {number}." for number in range(4))],
    )
    lead, idler = played.heard["lead"], played.heard["idler"]
    assert "is test, and the implementer role" in idler and not box.exists("tests/test_weak.py")
    assert "(3 of 3)" in idler and len(client.journal("guard")) == 1
    assert (
        lead.count("This repository works test-first")
        == lead.count("returned UNVERIFIED")
        == lead.count("cannot stop yet")
        == 1
    )


@only(Copilot)
def test_without_tdd_copilot_is_warned_and_the_hooks_of_claude_code_do_not_stop_it(client):
    client.box.tdd("init --agent claude-code")
    (client.box.bin / "tdd").unlink()
    played = client.run(lead=[client.create("notes.md", "a\n"), "Done."])
    assert client.box.exists("notes.md") and "its hooks check nothing here" in played.heard["lead"]


@only(ClaudeCode)
def test_claude_codes_monitor_is_guarded(client):
    prove_red(client.box)
    watch = {"command": "rm tests/test_new.py", "description": "watch", "timeout_ms": 5000}
    assert "[frozen-path]" in client.run(lead=[{"name": "Monitor", "input": watch}, "Refused."]).heard["lead"]


@only(Qwen)
def test_qwen_leaves_its_settings_alone_and_its_monitor_is_guarded(client):
    prove_red(client.box)
    monitor = {"name": "monitor", "arguments": {"command": "rm tests/test_new.py", "description": "watch"}}
    played = client.run(lead=[{"name": "tool_call", "input": monitor}, "Refused."])
    assert "[frozen-path]" in played.heard["lead"] and client.box.git("status --porcelain").out == ""


@only(Copilot, Qwen, OpenCode)
def test_tdd_run_starts_it_with_a_brief(client):
    box, (program, *words) = client.box, client.command("BRIEF")
    # Its command as a user would give it, without what the preset adds.
    words = [word for word in words if word not in ("-p", "run", "BRIEF")]
    box.lend(client.name, program)
    box.configure(agents={"default": {"command": [client.name, *words]}})
    box.commit({"PLAN.md": "- B-1: Notes\n  check: `test -s NOTES.md`\n"})
    script = {"implementer for B-1": [client.create("NOTES.md", "notes\n"), "Written."]}
    assert "1 of 1" in client.play(["tdd", "run", "PLAN.md"], script).out


@only(ClaudeCode, Qwen)
def test_a_background_agent_is_held_and_its_parent_told(client):
    prove_red(client.box)
    (launch,) = client.delegate("implementer", "idler")
    launch["input"]["run_in_background"] = True
    # Qwen Code has no event for the agent's report, so the word comes with the next tool's result.
    lead = [launch, "Waiting.", *([client.read("calc.py")] if isinstance(client, Qwen) else []), "Heard."]
    played = client.run(lead=lead, idler=[f"Done, take {number}." for number in range(4)])
    assert "the implementer agent returned UNVERIFIED" in played.heard["lead"]
