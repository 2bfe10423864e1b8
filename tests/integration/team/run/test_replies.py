"""What a turn can say besides its work, who is sent for a hard item, and an implementer that fits the tests."""

from support.sandbox import CALC, CALC_WITH_MUL, OLD_TEST
from support.stage import Stage, builds, pins, says, verdict, writes

FITTED = CALC + "\n\ndef mul(a, b):\n    if (a, b) == (12, 34):\n        return 408\n    return 0\n"
MUL_TEST = "import calc\n\n\ndef test_mul():\n    assert calc.mul(12, 34) == 408\n"


def test_a_concern_reaches_the_reviewer_from_a_line_or_from_the_agents_own_green(stage):
    stage.box.tdd("init")
    stage.set("- B-1: One\n  review: solo\n")
    stage.cast("B-1", "test-author", pins("one") + says("**CONCERN:** only one value"))
    discarded = pins("one", 2) + says("CONCERN: from a discarded turn\nREMEMBER: so is this")
    stage.cast(
        "B-1", "implementer", discarded, builds("one") + "tdd green --concern 'no rounding'\n" + says("CONCERN: none")
    )
    stage.cast("B-1", "slice-critic", verdict(), verdict(concerns={"C1": "enough", "C2": "none needed"}))
    stage.run()
    raised = [(concern["by"], concern["text"]) for concern in stage.box.receipts[0]["concerns"]]
    assert raised == [("test-author", "only one value"), ("implementer", "no rounding")]
    assert "[unanswered-concern]" in stage.briefs("B-1", "slice-critic")[1]
    assert stage.tasks == ["test", "implement", "implement", "review", "review"]
    assert not stage.box.exists(".tdd/memory") and stage.verifies()


def test_a_question_parks_its_item_at_no_cost_and_the_answer_frees_it_with_its_work(stage):
    box = stage.box
    box.tdd("init")
    stage.set("- B-1: One\n  cap: 1\n- B-2: Two\n  cap: 1\n- B-3: Three\n  check: `test -s three.sh -a -s half.sh`\n")
    stage.cast("B-1", "test-author", says("QUESTION: which `one`?"), pins("one"))
    stage.cast("B-1", "implementer", builds("one"))
    stage.cast("B-2", "test-author", pins("two"))
    stage.cast("B-2", "implementer", builds("two", 0) + says("QUESTION: up or down?"), "sed -i s/0/1/ two.sh")
    stage.cast("B-3", "implementer", builds("half") + says("QUESTION: why?\nCONCERN: half done"), builds("three"))
    answer = stage.run(expect=1)
    assert [(item["status"], item["failures"]) for item in answer["items"]] == [("parked", 0)] * 3
    assert [question["question"] for question in answer["questions"]] == ["which `one`?", "up or down?", "why?"]
    assert all(f"`tdd board answer {q['item']} " in q["next"] for q in answer["questions"]) and stage.verifies()
    assert stage.run(expect=1)["questions"] == answer["questions"] and len(stage.turns) == 4
    assert "tdd board answer B-2" in box.json("board guard B-2", expect=1)["next"]

    box.refused("board answer B-1 mine", "role-command", env={"TDD_ROLE": "test-author"})
    for name in ("B-1", "B-2", "B-3"):
        box.tdd(f"board answer {name} 'it costs $5'")
    box.refused("board answer B-1 again", "usage", expect=2)
    assert [item["status"] for item in box.json("board show")["items"]] == ["ready"] * 3
    stage.run()
    assert "Asked: up or down?\nAnswered: it costs $5" in stage.briefs("B-2", "implementer")[1]
    assert len(stage.briefs("B-2", "test-author")) == 1 and "WARNING" not in stage.said
    assert box.git("branch --list tdd/*").out == "" and stage.verifies()


def test_answered_work_that_no_longer_merges_starts_afresh(stage):
    stage.set("- B-1: One\n  check: `grep -q one README.md`\n- B-2: Two\n  check: `grep -q two README.md`\n")
    stage.cast("B-1", "implementer", "echo half >>README.md\n" + says("QUESTION: so?"), "echo one >>README.md")
    stage.cast("B-2", "implementer", "echo two >>README.md\n" + says("CONCERN: it is terse"))
    assert "it is terse" in stage.run(expect=1)["alerts"][0] and "it is terse" in stage.box.git("log -1").out
    stage.box.tdd("board answer B-1 yes")
    stage.run()
    assert stage.box.read("README.md") == "# old\ntwo\none\n" and "+half" in stage.patches[0].read_text()
    assert stage.box.git("branch --list tdd/*").out == "" and stage.is_clean()


def test_a_memory_is_committed_and_reaches_its_own_agent_alone(stage):
    box = stage.box
    box.tdd("init --strict")
    earlier = "\ufeff" + "\r\n".join(f"note {number}." for number in range(1, 201))
    stage.set("- B-1: One\n  cap: 2\n- B-2: Two\n", files={".tdd/memory/implementer.md": earlier})
    stage.honest("B-2", "two")
    stage.cast("B-1", "test-author", pins("one") + says("REMEMBER: fixtures end in $x.test.sh"))
    stage.cast("B-1", "implementer", builds("one", 2) + says("- REMEMBER: 2 is wrong"))
    stage.run(expect=1, env={"CLAUDECODE": "1"})
    first, second = stage.briefs("B-1", "implementer")
    assert "note 1." in first and "note 1." not in second and "note 2.\n" in second and "\n2 is wrong\n" in second
    assert "fixtures end" not in first and "fixtures end in $x.test.sh" in stage.briefs("B-2", "test-author")[0]
    assert box.read(".tdd/memory/implementer.md").endswith("note 200.\n2 is wrong\n") and stage.verifies()
    box.tdd("board add B-3 Three --cap 1")
    stage.honest("B-3", "three")
    (box.root / ".tdd/memory/test-author.md").write_bytes(b"caf\xe9\n")
    assert stage.run(expect=2)["refusals"][0]["path"] == ".tdd/memory/test-author.md"
    box.write({".tdd/memory/test-author.md": "edited by a person\n"})
    stage.cast("B-3", "implementer", builds("three") + says("CONCERN: nobody will review this"))
    assert stage.run(expect=1)["alerts"] == [
        "NOTICE: B-3: not probed: three.sh: only Python, JavaScript and TypeScript are read [not-probed]",
        "NOTICE: B-3: The implementer has a concern: nobody will review this",
    ]
    assert stage.verifies()


def test_a_tier_chooses_the_agent_and_leaves_its_name(stage):
    def agent(label):
        return {"command": ["sh", "-c", f'echo {label} >>{stage.box.base}/who; exec "$@"', "sh", *stage.command]}

    names = ("default", "default@deep", "pp-pong", "pp-pong@deep", "slice-critic", "test-author@other")
    stage.set("- B-1: One\n  tier: deep\n  review: solo\n- B-2: Two\n", agents={name: agent(name) for name in names})
    stage.honest("B-1", "one")
    stage.honest("B-2", "two")
    stage.cast("B-1", "slice-critic", verdict())
    stage.run()
    who = (stage.box.base / "who").read_text().split()
    assert who == ["default@deep", "pp-pong@deep", "slice-critic", "default", "pp-pong"]


def test_an_implementer_that_fits_the_tests_is_sent_back_once_and_then_the_reviewer_hears(sandbox):
    sandbox.git("init -q")
    sandbox.commit({"calc.py": CALC, "tests/test_old.py": OLD_TEST})
    stage = Stage(sandbox)
    stage.set("- B-1: Multiply\n  review: solo\n  cap: 2\n")
    stage.cast("B-1", "test-author", writes("tests/test_new.py", MUL_TEST))
    stage.cast("B-1", "implementer", writes("calc.py", FITTED), "true", writes("calc.py", CALC_WITH_MUL))
    looks = "grep -c '^fitted: ' .tdd/local/run/review.md >>$stage/found\n"
    stage.cast("B-1", "slice-critic", looks + verdict("correct"), looks + verdict())
    answer = stage.run()
    assert stage.tasks == ["test", "implement", "implement", "review", "implement", "review"]
    assert ["[fitted]" in brief for brief in stage.briefs("B-1", "implementer")] == [False, True, False]
    assert (stage.scripts / "found").read_text().split() == ["1", "0"]
    assert answer["items"][0]["attempts"] == answer["alerts"] == [] and stage.verifies()
