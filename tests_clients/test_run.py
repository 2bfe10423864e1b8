"""`tdd run` takes the example plan through the real clients, started by their presets."""

import json
import shlex
import shutil

import pytest
from clients import BIN, ClaudeCode, Codex, Gemini
from offline import MODEL_URL, play
from support.sandbox import CHECKOUT, Sandbox

BULK_TEST = "from shop.cart import total\n\n\ndef test_bulk():\n    assert total([10] * 10) == 90\n"
BULK = "def total(prices):\n    return sum(prices) * (9 if len(prices) >= 10 else 10) // 10\n"
LINE_TEST = "from shop.receipt import line\n\n\ndef test_line():\n    assert line(350) == 'Total: $3.50'\n"
LINE = "def line(cents):\n    return f'Total: ${cents / 100:.2f}'\n"
AXES = {axis: {"verdict": "pass", "evidence": "read the diff"} for axis in ("on-task", "correct", "right", "smart")}
COMMANDS = {
    ClaudeCode: "claude --model sonnet --permission-mode acceptEdits --allowedTools Bash",
    Codex: "codex -s workspace-write",
    Gemini: "gemini -m gemini-2.5-pro --approval-mode yolo",
}


@pytest.fixture
def box(tmp_path, tmp_path_factory):
    box = Sandbox(tmp_path, tmp_path_factory.getbasetemp() / "cache")
    shutil.copytree(CHECKOUT / "examples/shop", box.root, dirs_exist_ok=True)
    shutil.copy(CHECKOUT / "examples/shop-plan.md", box.root / "PLAN.md")
    shutil.copy(CHECKOUT / "examples/shop-request.md", box.root / "REQUEST.md")
    box.git("init -q")
    box.lend("claude", ClaudeCode(box).command("")[0])
    box.lend("gemini", BIN / "gemini")
    # The model's port is not known until the run starts, and so cannot be in the committed config.
    address = 'model_providers.scripted.base_url=\\"$SCRIPTED_URL/v1\\"'
    (box.bin / "codex").write_text(f'#!/bin/sh\nexec {shlex.quote(str(BIN / "codex"))} "$@" -c "{address}"\n')
    (box.bin / "codex").chmod(0o755)
    return box


def environ_for(box):
    environ = box.env | {"SHELL": "/bin/bash", "SCRIPTED_URL": MODEL_URL}
    for kind in COMMANDS:
        environ |= kind(box).prepare()
    return environ


def run(box, agent, script, init="", unset="", expect=0):
    box.tdd(f"init {init}")
    box.configure(**json.loads(box.read(".tdd/config.json")) | {"agents": {"default": agent}})
    box.commit()
    box.git("tag base")
    environ = environ_for(box)
    environ.pop(unset, None)
    played = play(["tdd", "run", "PLAN.md"], box.root, environ, script)
    print(played.err, played.out)
    assert (played.code, played.left) == (expect, {})
    assert box.git("status --porcelain").out == ""
    box.tdd("verify base..HEAD")
    return played


@pytest.mark.parametrize("hooked", [False, True], ids=["no-agent-hooks", "strict-with-hooks"])
@pytest.mark.parametrize("kind", COMMANDS, ids=lambda kind: kind.name)
def test_the_example_plan(box, kind, hooked):
    client = kind(box)
    create, shell = client.create, client.shell
    command = COMMANDS[kind] + (" --trust --dangerously-bypass-hook-trust" if hooked and kind is Codex else "")
    weaken = shell("echo 'def test_bulk(): pass' > tests/test_bulk.py")
    script = {
        "test author for B-1": [create("tests/test_bulk.py", BULK_TEST), "Written."],
        "implementer for B-1": [
            weaken,
            *([] if hooked else ["It passes now."]),
            shell(f"printf %s {shlex.quote(BULK)} > shop/cart.py && tdd test"),
            "Built.",
        ],
        "test author for B-2": [create("tests/test_receipt.py", LINE_TEST), shell("tdd red"), "Written."],
        "implementer for B-2": [create("shop/receipt.py", LINE), shell("tdd green"), "Built."],
        "You review B-2": [client.read(".tdd/local/run/review.md"), f"Good.\n\n{json.dumps({'axes': AXES})}"],
        "implementer for B-3": [create("README.md", "Ten items cost 10% less.\n"), "Explained."],
    }
    init = f"--strict --agent {kind.name}" if hooked else ""
    played = run(box, {"command": command}, script, init)
    assert "**DONE**: 3 of 3 items done" in played.out
    assert "tests/test_bulk.py is test, and the implementer role" in played.heard["implementer for B-1"]
    assert played.err.count("patch:") == played.err.count("REFUSED") == (0 if hooked else 1)
    assert box.read("tests/test_bulk.py") == BULK_TEST and "def line(cents)" in played.heard["You review B-2"]


def test_a_preset_grants_no_permission(box):
    box.write({"PLAN.md": "- B-1: Notes\n  check: `test -s NOTES.md`\n  cap: 1\n"})
    script = {"implementer for B-1": [ClaudeCode(box).create("NOTES.md", "notes\n"), "I may not."]}
    assert "the agent wrote nothing" in run(box, {"command": "claude --model sonnet"}, script, expect=1).out


@pytest.mark.parametrize(
    ("kind", "key", "reason", "other"),
    [
        (ClaudeCode, "ANTHROPIC_API_KEY", "signed out", Codex),
        (Codex, "SCRIPTED_KEY", "failing at once", ClaudeCode),
        (Gemini, "GEMINI_API_KEY", "signed out", Codex),
    ],
)
def test_a_client_with_no_key_gives_way_to_its_fallback(box, kind, key, reason, other):
    box.write({"PLAN.md": "- B-1: Notes\n  check: `test -s NOTES.md`\n"})
    script = {"implementer for B-1": [other(box).create("NOTES.md", "notes\n"), "Written."]}
    run(box, {"command": COMMANDS[kind], "fallback": COMMANDS[other]}, script, unset=key)
    assert f"stood in for {COMMANDS[kind].split()[0]}, which was {reason}" in box.git("log -1").out


# The manual's first example: a request in prose, with a pause, a split and a panel.
RUN = "tdd run --plan REQUEST.md --pause --replan 1 --max-turns 20 --json"
PLAN = """# Bulk discounts
- Specific: ten or more items cost 10% less, and receipts show dollars
- Measurable: the items below are done
- Achievable: the cart already adds prices up
- Relevant: wholesale buyers ask for it
- Time-bound: 15 cycles

## Items
- B-1: A bulk order is discounted, and its receipt shows dollars
  scope: shop/
  review: panel
  cap: 1
"""
HALVES = "- B-2: Ten items cost 10% less\n  replaces: B-1\n- B-3: A receipt shows dollars\n  replaces: B-1\n"
VERDICT = f"Good.\n\n{json.dumps({'axes': AXES})}"


def scripts(client):
    """One for each time that the command is run."""
    create, review = client.create, client.read(".tdd/local/run/review.md")
    too_much = {
        "test author for B-1": [create("tests/test_both.py", f"{BULK_TEST}\n\n{LINE_TEST}"), "Written."],
        "implementer for B-1": ["It is too much at once."],
        "You are recalled": [HALVES],
    }
    bulk = {
        "test author for B-2": [create("tests/test_bulk.py", BULK_TEST), "Written.\n\nREMEMBER: prices are in cents"],
        "implementer for B-2": [client.shell(f"printf %s {shlex.quote(BULK)} > shop/cart.py"), "Built."],
    }
    rest = {
        "test author for B-3": [create("tests/test_receipt.py", LINE_TEST), "Written."],
        "implementer for B-3": [create("shop/receipt.py", LINE), "Built."],
        **{f"Your lens is {lens}": [review, VERDICT] * 2 for lens in ("behaviour", "design", "security")},
    }
    return {"You write the plan": [client.read("REQUEST.md"), f"```markdown\n{PLAN}```"]}, too_much, bulk, rest


def killed_at(box, who, script):
    """Kills the run, which is no orderly end, a second after it has sent this agent."""
    log = shlex.quote(str(box.base / "killed.log"))
    wait = f"until grep -q 'sent the {who}' {log}; do sleep 0.1; done; sleep 1"
    line = f": >{log}; {RUN} 2>{log} & {wait}; kill -9 $!; wait $!"
    assert play(["sh", "-c", line], box.root, environ_for(box), script).code == 137


@pytest.mark.parametrize("killed", [False, True], ids=["straight", "killed"])
@pytest.mark.parametrize("kind", [ClaudeCode, Codex], ids=lambda kind: kind.name)
def test_a_request_in_prose(box, kind, killed):
    client = kind(box)
    agent = {"command": COMMANDS[kind] + (" --trust --dangerously-bypass-hook-trust" if kind is Codex else "")}
    box.tdd(f"init --strict --agent {kind.name}")
    review = {"reviewers": ["behaviour", "design", "security"], "veto": ["security"]}
    agents = dict.fromkeys(["default", *review["reviewers"]], agent)
    config = json.loads(box.read(".tdd/config.json"))
    box.configure(**config | {"agents": agents, "review": config.get("review", {}) | review})
    box.commit()
    box.git("tag base")

    def run(script, expect):
        played = play(RUN.split(), box.root, environ_for(box), script)
        print(played.err, played.out)
        assert (played.code, played.left) == (expect, {})
        return json.loads(played.out), played.heard

    planning, too_much, bulk, rest = scripts(client)
    waits = [client.shell("sleep 100")]
    if killed:
        killed_at(box, "planner", {"You write the plan": waits})
    paused, heard = run(planning, 1)
    assert (paused["refusals"][0]["code"], paused["turns"]) == ("plan-ready", 5) and box.read(paused["plan"]) == PLAN
    if killed:
        killed_at(box, "planner", too_much | {"You are recalled": waits})
        too_much = {"You are recalled": [HALVES]}
    paused, heard = run(too_much, 1)
    assert (paused["refusals"][0]["code"], paused["turns"]) == ("plan-ready", 10)
    assert "B-1 has used its cap" in heard["You are recalled"]
    if killed:
        killed_at(box, "security", bulk | {"You review B-2": waits * 3})
        bulk = {}
    done, heard = run(bulk | rest, 0)
    assert done["splits"] == {"B-1": ["B-2", "B-3"]} and "prices are in cents" in heard["test author for B-3"]
    assert [len(receipt["reviews"][-1]["verdicts"]) for receipt in box.receipts] == [3, 3]
    assert "def line(cents)" in heard["Your lens is security"] and box.git("status --porcelain").out == ""
    box.tdd("verify base..HEAD")
