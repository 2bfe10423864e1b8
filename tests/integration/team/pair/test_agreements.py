"""Seats, names and the three agreements."""

import json

import pytest
from support.pairing import ANN, LOG, Member, agree_on_everything


def test_from_start_to_the_first_turn(two):
    ann, bob = two
    ann.refused("take", "no-pair")
    ann.pair("start docs/problem.md --as ann").reads("""
        STARTED: the problem is in docs/problem.md
          this conversation is ann from now on
        next: Have your partner run `tdd pair join NAME`. Run `tdd pair wait`.
    """)
    bob.refused("start docs/problem.md", "pair-exists")
    bob.refused("agree problem", "not-in-pair")
    bob.refused("join Ann", "name-in-use")
    ann.refused("agree problem", "no-partner")
    bob.pair("join bob").reads(f"""
        JOINED: bob, with ann
          this conversation is bob from now on
        next: Read {ann.box.root}/docs/problem.md. Then run `tdd pair agree problem`, or `tdd pair propose problem FILE` with your own. \
To turn it down, run `tdd pair reject problem --reason "..."`.
    """)
    bob.refused("join cat", "pair-full")
    ann.refused("agree problem", "own-proposal")
    ann.refused("propose solution docs/solution.md", "out-of-order").reads("""
        REFUSED: the solution comes after the problem, and the problem waits for bob to agree [out-of-order]
          next: Run `tdd pair wait`.
    """)
    bob.pair("agree problem")
    bob.refused("agree solution", "not-proposed")
    bob.pair("propose solution docs/solution.md")
    ann.pair("agree solution")
    ann.refused("take", "not-agreed")
    assert (ann.write("src/1"), ann.write("docs/plan.md"), ann.write("tests/1.test.sh")) == (["not-agreed"], [], [])
    ann.box.write({"src/1": "ok\n"})
    ann.box.git("add -A")
    ann.box.refused("git commit -m early", "not-agreed")
    assert ann.tool("Bash", command="git checkout -- src/1").codes == []
    ann.box.git("rm -qf src/1")
    bob.pair("propose plan docs/plan.md")
    ann.pair("agree plan").reads("""
        AGREED: the plan in docs/plan.md
          the problem, the solution and the plan all stand
        next: Run `tdd pair take`. If the work is done, run `tdd pair finish`.
    """)
    assert ann.write("src/1") == ["turn-not-taken"]
    ann.pair("take")
    assert ann.write("src/1") == []


def test_an_agreement_lapses_with_its_file(agreed):
    ann, bob = agreed
    ann.pair("take")
    ann.box.write({"docs/plan.md": b"The plan.\r\n"})
    assert ann.write("src/1") == []
    ann.box.write({"docs/plan.md": "Another plan.\n"})
    assert ann.write("src/1") == ["not-agreed"]
    assert bob.status()["pair"]["stages"] == {"problem": "agreed", "solution": "agreed", "plan": "lapsed"}
    bob.refused("agree plan", "proposal-changed")
    assert "docs/plan.md has changed" in ann.pair("wait").out
    ann.pair("propose plan docs/plan.md")
    assert "YOUR MOVE: the plan waits for you to agree" in bob.pair("wait").out
    bob.pair("agree plan")
    ann.pair("propose plan docs/plan.md")
    assert ann.write("src/1") == []
    (ann.box.root / "docs/problem.md").unlink()
    assert ann.write("src/1") == ["not-agreed"]


def test_a_person_starts_and_both_must_agree(toy, two):
    ann, bob = two
    Member(toy, {}).pair("start docs/problem.md")
    ann.pair("join ann")
    bob.pair("join bob")
    assert "it stands once bob agrees too" in ann.pair("agree problem").out
    ann.refused("agree problem", "own-proposal")
    bob.pair("agree problem")
    assert bob.status()["pair"]["stages"]["problem"] == "agreed"


def test_an_agent_and_a_person_need_not_say_who_they_are(toy):
    ann, bob = Member(toy, ANN), Member(toy, {})
    agree_on_everything(ann, bob)
    bob.pair("take")
    bob.box.commit({"src/0": "ok\nmore\n"})
    ann.box.refused("git commit --allow-empty -m mine", "not-your-turn")
    third = Member(toy, {"CODEX_SESSION_ID": "talk-c"})
    assert third.write("README.md") == ["not-in-pair"]
    third.box.refused("git commit --allow-empty -m mine", "not-in-pair")
    third.box.git("commit --allow-empty -m mine", env={"TDD_ACTOR": "bob"})


@pytest.mark.parametrize(
    "line", ["start nowhere.md", "start docs", "start empty.md", "start docs/problem.md --as 'a b'"]
)
def test_bad_input_starts_nothing(two, line):
    ann, _ = two
    ann.box.write({"empty.md": " \n"})
    ann.refused(line, "usage", expect=2)
    assert not ann.box.exists(LOG)


def test_a_torn_line_is_no_move_and_a_later_version_is_no_verdict(agreed):
    ann, bob = agreed
    ann.box.append(LOG, '\n[]\n{"move": "take"}\n{"at": "2020-01-01T00:00:00.000Z", "move": "take", "by": "an')
    bob.pair("take")
    assert ann.status()["pair"]["holder"] == "bob"
    ann.box.write({LOG: ann.box.read(LOG).replace('"version": 1', '"version": 2')})
    ann.refused("status", "newer-version", expect=3)


def test_why_and_status_agree_with_the_guard_while_nothing_is_agreed(two):
    ann, bob = two
    ann.pair("start docs/problem.md --as ann")
    bob.pair("join bob")
    assert ann.write("calc.py") == ["not-agreed"]
    assert json.loads(ann.tdd("why calc.py --json").out)["writers"] == []
    assert "source" not in json.loads(ann.tdd("status --json").out)["writable"]
