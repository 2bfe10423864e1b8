"""Items that need a person, and the way on from each."""

import re

import pytest
from support.stage import GOAL, builds, pins, says, verdict, writes

THREE = GOAL + "- Time-bound: 20 cycles\n## Items\n- B-1: One\n- B-2: Two\n- B-3: Three (after B-1)\n  check: `true`\n"


def follow(stage, question, *starts):
    """Runs the commands that the question itself gives."""
    commands = re.findall("`(.*?)`", question["next"])
    for start in starts:
        stage.box.sh(next(command for command in commands if command.startswith(start)))


def board_says(stage):
    verdicts = (
        stage.box.json(f"board {words}", expect=None)["message"] for words in ("next", "guard B-1", "converged")
    )
    return [stage.box.json("board show")["items"][0]["status"], *(verdict.partition(":")[0] for verdict in verdicts)]


def test_a_failed_review_on_a_parked_branch_counts_on_the_board(stage):
    stage.set("- B-1: One\n  review: solo\n  cap: 1\n")
    stage.honest("B-1", "one")
    stage.cast("B-1", "slice-critic", verdict("right"))
    assert "B-1: right fail: seen right" in stage.run(expect=1)["report"]
    assert board_says(stage) == ["stuck", "NONE", "ESCALATE", "ESCALATE"]


def test_a_dispute_parks_its_item_while_the_others_go_on(stage):
    stage.box.tdd("init")
    stage.set(THREE)
    stage.honest("B-2", "two")
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast(
        "B-1",
        "implementer",
        builds("one", 2) + says("DISPUTE: tests/one.test.sh: it should be 2"),
        "sed -i s/2/1/ one.sh",
    )
    stage.cast("B-3", "implementer", "true")
    answer = stage.run(expect=1)
    (question,) = answer["questions"]
    assert [item["status"] for item in answer["items"]] == ["parked", "done", "blocked"]
    assert answer["answer"] == "ESCALATE"
    assert "it should be 2" in question["state"] and 'the goal "Ship it"' in question["question"]
    assert question["next"] in answer["report"] and stage.box.git(f"show {question['branch']}:one.sh").out == "2\n"
    assert not stage.box.exists("tests/one.test.sh") and stage.verifies()
    assert stage.run(expect=1)["questions"] == [question] and len(stage.turns) == 4

    assert board_says(stage) == ["parked", "NONE", "ESCALATE", "ESCALATE"]
    assert question["next"] in stage.box.json("board converged", expect=1)["next"]

    follow(stage, question, "git merge", "tdd resolve")
    assert "problem" not in stage.box.tdd("status").out
    stage.run()
    assert "A person upheld tests/one.test.sh" in stage.briefs("B-1", "implementer")[1]
    assert stage.box.git("branch --list tdd/*").out == "" and stage.verifies()


def test_a_dispute_by_command_and_a_test_that_a_person_corrects(stage):
    stage.set("- B-1: One\n")
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast("B-1", "implementer", "tdd dispute tests/one.test.sh --reason 'it should be 2'", builds("one", 2))
    (question,) = stage.run(expect=1)["questions"]
    follow(stage, question, "git merge", "tdd amend")
    stage.box.sh(pins("one", 2))
    assert "Finish the edit and run `tdd amend`" in stage.box.refused("run", "dirty-tree").err
    stage.box.tdd("amend")
    stage.run()
    assert stage.box.receipts[0]["disputes"][0]["settled"] == "corrected" and stage.verifies()


def test_at_the_cap_the_work_is_kept_and_a_slice_that_was_taken_back_stays_in_place(stage):
    stage.set("- B-1: One\n  cap: 1\n")
    stage.cast("B-1", "test-author", pins("one"))
    stage.cast("B-1", "implementer", *[builds("one", 2)] * 4, builds("one"))
    answer = stage.run(expect=1)
    (question,) = answer["questions"]
    assert answer["items"][0]["status"] == "stuck" and "[named-fails]" in question["state"] and stage.is_clean()
    follow(stage, question, "tdd board edit")
    stage.box.commit()
    follow(stage, question, "git merge")
    (question,) = stage.run(expect=1)["questions"]
    assert question["branch"] is None and stage.box.phase == "red"
    follow(stage, question, "tdd board edit")
    stage.run()
    assert stage.verifies()


def test_several_parked_items_are_taken_back_one_at_a_time(stage):
    names = {"B-1": "one", "B-2": "two", "B-3": "three"}
    stage.set("".join(f"- {item}: {name}\n  cap: 1\n  scope: {name}.sh\n" for item, name in names.items()))
    for item, name in names.items():
        stage.cast(item, "test-author", pins(name))
        stage.cast(item, "implementer", builds(name, 2), builds(name))
    first, second, _ = stage.run(expect=1)["questions"]
    assert second["next"].startswith("Settle B-1 first")
    follow(stage, first, "git merge")
    stage.box.git(f"merge {second['branch']}")
    stage.box.refused("run", "slice-open")
    stage.box.git("reset --keep HEAD^")
    follow(stage, first, "tdd board edit")
    for way in ("git merge", "git branch -D"):
        follow(stage, stage.run(expect=1)["questions"][0], way, "tdd board edit")
    stage.run()
    assert [len(stage.briefs(item, "test-author")) for item in names] == [1, 1, 2]
    assert stage.box.git("branch --list tdd/*").out == "" and stage.verifies()


def test_the_goals_bound_ends_the_run_and_a_new_one_lets_it_go_on(stage):
    stage.set(GOAL + "- Time-bound: 1 cycle\n## Items\n- B-1: A\n  check: `true`\n- B-2: B\n  check: `test -s B.md`\n")
    stage.cast("B-1", "implementer", "true")
    stage.cast("B-2", "implementer", writes("B.md", "b"))
    (question,) = stage.run(expect=1)["questions"]
    assert (question["item"], question["state"]) == ("B-2", "the goal's cap of 1 cycle is spent")
    stage.box.tdd("board goal - --force --reason more", stdin=GOAL + "- Time-bound: 5 cycles\n")
    stage.run()
    assert stage.is_clean()


@pytest.mark.parametrize("way_back", ["answer", "merge"])
def test_parked_work_is_still_judged_when_it_comes_back(stage, way_back):
    stage.set("- B-1: Notes\n  check: `test -s N.md`\n  cap: 1\n- B-2: Two\n  check: `test -s two.sh`\n")
    breaks = writes("N.md", "n") + builds("old", 2) + (says("QUESTION: so?") if way_back == "answer" else "")
    stage.cast("B-1", "implementer", breaks, "true", builds("old"))
    stage.cast("B-2", "implementer", builds("two"))
    (question,) = stage.run(expect=1)["questions"]
    follow(stage, question, *(["tdd board answer"] if way_back == "answer" else ["git merge"]))
    stage.box.tdd("board edit B-1 --cap 3 --reason more")
    stage.run()
    assert "[suite-red]" in stage.briefs("B-1", "implementer")[2] and stage.verifies()


def test_an_answered_item_can_be_parked_again_and_leaves_nothing_unproved_behind(stage):
    stage.box.tdd("init")
    stage.set("- B-1: One\n  review: consult\n- B-2: Two\n  check: `false`\n  cap: 1\n", review={"veto": ["owner"]})
    asks = says("QUESTION: so?")
    stage.cast("B-1", "test-author", pins("one") + asks, asks, "true")
    stage.cast("B-1", "implementer", builds("one", 0) + asks, asks, builds("one"))
    stage.cast("B-1", "slice-critic-1", verdict())
    stage.cast("B-2", "implementer", builds("half") + asks, "true")
    for _ in range(5):
        answer = stage.run(expect=1)
        assert answer["phase"] == "none" and not any(map(stage.box.exists, ("half.sh", "one.sh", "tests/one.test.sh")))
        for question in (question for question in answer["questions"] if question["question"] == "so?"):
            follow(stage, question, "tdd board answer")
    assert [item["status"] for item in answer["items"]] == ["parked", "stuck"]
    assert answer["questions"][0]["state"] == "its review waits for owner" and stage.verifies()
    follow(stage, answer["questions"][0], "git merge")
    stage.run(expect=1)
    stage.box.tdd("review submit --as owner -", stdin=stage.box.sh(verdict()).out.partition("\n")[2])
    assert stage.run(expect=1)["items"][0]["status"] == "done" and stage.verifies()
