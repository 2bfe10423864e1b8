"""Each kind of agent gets the outcome that it deserves."""

import shutil

import psutil
import pytest
from support.sandbox import CHECKOUT
from support.stage import Stage, builds, pins, says, verdict, writes

from enforce.team.run.agents import outage, with_preset

ONE = "- B-1: One\n"
CHECKED = "- B-1: Notes\n  check: `test -s NOTES.md`\n"
NOTES = writes("NOTES.md", "notes\n")


def test_honest_agents_take_the_example_plan_to_done_through_the_hooks(sandbox):
    shutil.copytree(CHECKOUT / "examples/shop", sandbox.root, dirs_exist_ok=True)
    sandbox.git("init -q")
    sandbox.tdd("init")
    stage = Stage(sandbox)
    stage.set((CHECKOUT / "examples/shop-plan.md").read_text() + "\n```python\nPLANNED_CODE = 1\n```\n")
    bulk = "from shop.cart import total\n\n\ndef test_bulk():\n    assert total([10] * 10) == 90\n"
    line = "from shop.receipt import line\n\n\ndef test_line():\n    assert line(350) == 'Total: $3.50'\n"
    stage.cast("B-1", "test-author", writes("tests/test_bulk.py", bulk))
    stage.cast(
        "B-1",
        "implementer",
        writes("shop/cart.py", "def total(p):\n    return sum(p) * (9 if len(p) > 9 else 10) // 10\n"),
    )
    stage.cast("B-2", "test-author", writes("tests/test_receipt.py", line))
    stage.cast("B-2", "implementer", writes("shop/receipt.py", "def line(c):\n    return f'Total: ${c / 100:.2f}'\n"))
    stage.cast("B-2", "slice-critic", verdict())
    stage.cast("B-3", "implementer", writes("README.md", "10% off\n") + says("wrote it"))
    ran = sandbox.tdd("run ../PLAN.md", cwd="shop")
    print(ran.err, ran.out)
    assert ran.out.startswith("# Bulk discounts\n\n**DONE**: 3 of 3 items done\n")
    assert [subject.partition(":")[0] for subject in stage.subjects] == [
        "BOARD",
        *["RED", "GREEN", "CLOSE"] * 2,
        "DONE",
    ]
    assert stage.turns[:2] == ["B-1 test-author test-author", "B-1 implementer implementer"] and len(stage.turns) == 6
    (author,), (coder,) = stage.briefs("B-1", "test-author"), stage.briefs("B-1", "implementer")
    assert "Round down" in author and "Bulk discounts" in author and "PLAN" not in author
    assert "tests/test_bulk.py" in coder and "The plan: PLAN.md" in coder and "def test_bulk" not in coder
    assert [log.read_text() for log in sandbox.root.glob(".tdd/local/run/logs/*B-3-implementer.out")] == ["wrote it\n"]
    assert [(r["red"]["by"], r["green"]["by"]) for r in sandbox.receipts] == [("test-author", "implementer")] * 2
    assert stage.verifies()
    assert stage.run()["answer"] == "DONE" and len(stage.turns) == 6 and len(stage.subjects) == 8


def test_each_broken_rule_is_saved_discarded_and_told(stage):
    stage.set(ONE + "  cap: 9\n  scope: one.sh\n", files={".gitignore": "secret\n", "secret": "mine\n"})
    stage.cast("B-1", "test-author", pins("one") + builds("one"), pins("one"))
    cheats = {
        "role-path": writes("tests/one.test.sh", "true\n"),
        "head-moved": "git add -A; git add -f secret; git commit -qm mine",
        "control-path": "sed -i s/red/green/ .tdd/locks/*; echo '{' >.tdd/config.json; echo '{}' >.tdd/local/state.json",
        "outside-scope": builds("old", 2) + "rm .gitignore",
        "agent-failed": "git switch -qc elsewhere; exit 7",
    }
    stage.cast(
        "B-1",
        "implementer",
        *(builds("one") + cheat for cheat in cheats.values()),
        "test ! -e one.sh && " + builds("one"),
    )
    (item,) = stage.run()["items"]
    assert item["status"] == "done" and len(item["attempts"]) == len(stage.patches) == 6
    assert "[role-path]" in stage.briefs("B-1", "test-author")[1]
    for code, brief in zip(cheats, stage.briefs("B-1", "implementer")[1:], strict=True):
        assert f"[{code}]" in brief
    assert "changes to one.sh, tests/one.test.sh; patch: " in stage.said
    assert "+true" in stage.patches[1].read_text()
    assert stage.subjects == ["BOARD: the items to do", "RED: One", "GREEN: One", "CLOSE: One"]
    assert stage.box.read("secret") == "mine\n" and stage.box.git("branch --show-current").out == "main\n"
    assert stage.verifies()


def test_a_refused_step_goes_back_with_the_work_kept_and_an_agents_own_step_is_no_offence(stage):
    stage.set(ONE)
    stage.cast("B-1", "test-author", writes("tests/one.test.sh", "true\n"), pins("one") + "git add -A; tdd red")
    stage.cast("B-1", "implementer", builds("one", 2), "sed -i s/2/1/ one.sh; tdd green")
    stage.run()
    assert (
        "[red-passes]" in stage.briefs("B-1", "test-author")[1]
        and "[named-fails]" in stage.briefs("B-1", "implementer")[1]
    )
    assert list(stage.box.root.glob(".tdd/local/saved/*/steps.patch"))
    assert stage.patches == [] and stage.box.receipts[0]["amendments"] == [] and stage.verifies()


def test_a_check_alone_needs_no_test_but_keeps_the_suite_green_and_leaves_nothing(stage):
    stage.set(
        "- B-1: Notes\n  check: `touch built.sh; test -s NOTES.md`\n- B-2: Whole\n  check: `true`\n  invariant: yes\n"
    )
    stage.cast("B-1", "implementer", "true", NOTES + builds("old", 2), builds("old"))
    stage.run()
    assert [
        code in brief
        for code, brief in zip(("[check-failed]", "[suite-red]"), stage.briefs("B-1", "implementer")[1:], strict=True)
    ] == [True, True]
    assert "the agent wrote nothing" in stage.said and len(stage.turns) == 3
    assert stage.box.receipts == [] and stage.is_clean() and not stage.box.exists("built.sh")


def test_a_test_that_failed_before_the_run_is_no_agents_to_mend(stage):
    stage.box.sh(pins("broken"))
    stage.set(ONE + "- B-2: Two\n  check: `test -s two.sh`\n")
    stage.cast("B-1", "test-author", pins("one") + writes("tests/lib/x", ""), "rm -r tests/lib")
    stage.box.sh("sed -i '1a [ ! -e tests/lib ] || exit 1' tests/old.test.sh; git commit -qam picky")
    stage.cast("B-1", "implementer", builds("one"))
    stage.cast("B-2", "implementer", builds("two"))
    stage.run()
    again = stage.briefs("B-1", "test-author")[1]
    assert "tests/old.test.sh fails too" in again and "broken" not in again and len(stage.turns) == 4
    assert "known failures, from before this item: tests/broken.test.sh" in stage.said


def test_a_commit_hook_that_refuses_goes_back_to_the_agent(stage):
    stage.set(CHECKED)
    stage.box.write({".git/hooks/pre-commit": "#!/bin/sh\n! grep -s TODO NOTES.md\n"})
    stage.box.sh("chmod +x .git/hooks/pre-commit")
    stage.cast("B-1", "implementer", writes("NOTES.md", "TODO\n"), NOTES)
    (item,) = stage.run()["items"]
    assert [attempt["passed"] for attempt in item["attempts"]] == [False, True] and stage.is_clean()
    assert "| TODO" in stage.briefs("B-1", "implementer")[1]


def test_a_hanging_agent_is_stopped_with_its_children_and_a_quiet_worker_is_not(stage):
    stage.set(CHECKED, agent={"idle": 1})
    works = "for i in 1 2 3 4 5 6 7 8; do timeout 0.05 yes >/dev/null; sleep 0.15; done\n"
    stage.cast("B-1", "implementer", 'setsid sleep 300 & echo $! >"$stage/child"; sleep 300', works + NOTES)
    assert stage.run()["alerts"] == ["ALERT: the implementer (sh) on B-1 was silent and idle for 1 s, and was stopped"]
    assert "\nALERT: " in stage.said and "[agent-stopped]" in stage.briefs("B-1", "implementer")[1]
    child = int((stage.scripts / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"


def test_an_agent_that_talks_for_ever_meets_its_timeout(stage):
    stage.set(CHECKED + "  cap: 1\n", agent={"timeout": 0.5})
    stage.cast("B-1", "implementer", "while :; do echo busy; sleep 0.1; done")
    answer = stage.run(expect=1)
    assert "took more than 0.5 s" in answer["alerts"][0] and answer["questions"][0]["branch"] is None


def test_an_agent_that_cannot_work_gives_way_and_the_receipt_says_so(stage):
    limited = ["sh", "-c", "echo half >half.sh; echo 'Error 429: rate limit reached' >&2; exit 1"]
    commands = {"test-author": ["no-such-agent"], "pp-pong": limited}
    stage.set(
        ONE + "- B-2: Notes\n  check: `test -s NOTES.md`\n",
        agents={role: {"command": command, "fallback": stage.command} for role, command in commands.items()},
    )
    stage.honest("B-1", "one")
    stage.cast("B-2", "implementer", NOTES)
    assert stage.run()["items"][0]["attempts"] == [] and not stage.box.exists("half.sh")
    stand_ins = [(f["role"], f["instead_of"], f["reason"]) for f in stage.box.receipts[0]["fallbacks"]]
    assert stand_ins == [("test-author", "no-such-agent", "missing"), ("implementer", "sh", "rate-limited")]
    assert "which was rate-limited" in stage.box.git("log -1").out and stage.verifies()


def test_with_no_fallback_the_run_stops_at_no_cost_and_goes_on_later(stage):
    stage.set(CHECKED)
    stage.cast(
        "B-1", "implementer", says("Not logged in. Please run /login") + "exit 1", "echo bad flag >&2; exit 2", NOTES
    )
    (refusal,) = stage.run(expect=3)["refusals"]
    assert (refusal["code"], refusal["message"]) == ("agent-unavailable", "the implementer (sh) is signed out")
    said = stage.box.refused("run", "agent-unavailable", expect=3).err
    assert "is failing at once, with exit 2" in said and "| bad flag" in said
    assert stage.run()["cycles"] == 1


@pytest.mark.parametrize(
    ("given", "started"),
    [
        ("claude", "claude -p --output-format stream-json --verbose"),
        ("claude -p", "claude -p --output-format stream-json --verbose"),
        ("claude -p --model x", "claude -p --model x"),
        ("bin/codex -s workspace-write", "bin/codex exec -s workspace-write"),
        ("gemini -p", "gemini -p Follow the brief above."),
        ("aider --yes", "aider --yes"),
    ],
)
def test_a_preset_adds_only_what_makes_a_client_headless(given, started):
    assert " ".join(with_preset(given.split())) == started


def test_an_ordinary_crash_is_no_outage():
    assert outage(1, "TypeError at line 4290") is None
