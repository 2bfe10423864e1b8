"""Each slice needs the partner's review."""

import json
import re

from support.pairing import ANN, Member, agree_on_everything, let_time_pass
from support.toy_project import fixture_for

PASS = "review submit --pass on-task a --pass correct b --pass right c --pass smart d"
FAIL = PASS.replace("--pass right", "--fail right")


def red(member, feature=1):
    member.box.write({f"tests/{feature}.test.sh": fixture_for(feature)})
    member.tdd("red")


def green(member, feature=1, text="ok\n"):
    member.box.write({f"src/{feature}": text})
    member.tdd("green")


def codes(member, line):
    return member.tdd(line, 1).codes


def test_a_slice_closes_on_the_partners_word_alone(toy, agreed):
    ann, bob = agreed
    ann.pair("take")
    red(ann)
    assert codes(bob, "green") == ["not-your-turn"]
    assert codes(Member(toy, {}), "green") == ["not-in-pair"]
    green(ann)
    assert codes(ann, "close") == ["review-required"]
    assert "Run `tdd review request`" in ann.pair("wait").out
    ann.tdd("review request --reviewer critic")
    assert codes(ann, PASS) == ["own-review"]
    ann.tdd(f"{PASS} --as critic")
    refused = ann.tdd("close", 1)
    assert refused.codes == ["partner-review"]
    ann.tdd(re.search("`tdd (.*)`", refused.err).group(1))
    assert codes(ann, f"{PASS} --as Bob") == ["not-your-seat"]
    assert "waits for bob to review it" in ann.refused("wait --timeout 0", "wait-timeout").err
    bob.pair("wait").reads("""
        YOUR MOVE: "1" waits for your review
        next: Read `tdd review show --brief`, and answer with `tdd review submit`.
    """)

    # An edit ends the round, so the move is the builder's again.
    ann.box.write({"src/1": "ok\nmore\n"})
    bob.refused("wait --timeout 0", "wait-timeout")
    assert "Run `tdd green`, then `tdd review request`" in ann.pair("wait").out
    ann.tdd("green")
    ann.tdd("review request")
    bob.tdd(FAIL)
    assert "failed on right" in ann.pair("wait").out
    ann.box.commit()
    bob.refused("finish", "slice-open")
    green(ann)
    ann.tdd("review request")
    bob.tdd(PASS)
    assert "Run `tdd close --commit`" in ann.pair("wait").out
    ann.tdd("close --commit")
    ann.pair("finish")
    assert "no follow-ups" in bob.pair("finish").out


def test_a_review_crosses_worktrees(toy, apart):
    ann, bob = apart
    ann.pair("take")
    red(ann)
    green(ann)
    ann.tdd("review request")
    assert ann.box.lock["reviews"][-1]["reviewers"] == ["bob"]
    assert f"Go to {ann.box.root}. Read" in bob.pair("wait").out
    ann.box.commit()
    ann.pair("handoff --to bob --ask 'review src/1'")
    bob.box.git("merge main")
    bob.tdd(PASS)
    # Ann's copy of the lock still waits for him, and is the older.
    assert [(one["worktree"], one["review"]) for one in ann.status()["pair"]["slices"]] == [
        (str(bob.box.root), "passed")
    ]
    bob.pair("take")
    bob.tdd("close --commit")
    bob.pair("finish")
    ann.refused("finish", "heads-differ")
    ann.box.git("merge bob")
    ann.pair("finish")


def build_together(ann, bob):
    ann.pair("take")
    red(ann)
    ann.box.commit()
    assert "its review will be mutual" in ann.pair("handoff --to bob --ask 'make test 1 pass'").out
    bob.pair("take")
    green(bob)


def test_a_slice_that_both_built_closes_on_the_verdicts_of_both(toy, agreed):
    ann, bob = agreed
    toy.git("tag before")
    build_together(ann, bob)
    assert bob.tool("Bash", command=f"tdd review request && tdd {PASS}").codes == []
    said = [bob.tool("Bash", command=f"tdd {PASS} --as {name}").codes for name in ("critic", "ann", "bob")]
    assert said == [["own-review"], ["own-review"], []]
    assert "Mode: mutual. To be reviewed by ann, bob." in bob.tdd("review request").out
    assert all("waits for your review" in member.pair("wait").out for member in agreed)
    assert codes(bob, f"{PASS} --as ann") == ["not-your-seat"]
    assert codes(bob, f"{PASS} --as critic") == ["not-a-reviewer"]
    bob.tdd(PASS)
    assert codes(bob, "close") == ["review-pending"]
    assert "waits for ann to review it" in bob.refused("wait --timeout 0", "wait-timeout").err
    ann.tdd(FAIL)
    assert codes(bob, "close") == ["review-failed"]

    green(bob, text="ok\nmended\n")
    bob.tdd("review request")
    ann.tdd(PASS)
    bob.tdd(PASS)
    bob.tdd("close --commit")
    assert [review["mode"] for review in toy.receipts[-1]["reviews"]] == ["mutual", "mutual"]
    assert "review" not in toy.tdd("verify before..HEAD").text
    bob.pair("finish")
    assert "no follow-ups" in ann.pair("finish").out


def test_a_builder_in_a_new_conversation_cannot_answer_as_the_partner(toy, agreed):
    ann = Member(toy, ANN | {"CLAUDE_CODE_SESSION_ID": "later", "TDD_ACTOR": "ann"})
    ann.pair("take")
    red(ann)
    green(ann)
    ann.tdd("review request")
    said = [member.tool("Bash", command=f"tdd {PASS} --as bob").codes for member in (ann, agreed[1])]
    assert said == [["own-review"], []]


def test_asking_for_a_mutual_round_says_whom_the_policy_wants_instead(toy, two):
    rule = {"paths": ["src/"], "mode": "solo", "reviewers": ["ada"]}
    config = json.loads(toy.read(".tdd/config.json")) | {"review": {"promote": [rule]}}
    toy.commit({".tdd/config.json": json.dumps(config)}, "--no-verify")
    agree_on_everything(*two)
    build_together(*two)
    refused = two[1].tdd("review request --mode mutual", 1)
    assert refused.codes == ["review-too-weak"] and "the policy asks for ada" in refused.err
    assert "To be reviewed by ada." in two[1].tdd("review request").out


def test_a_mutual_round_is_held_in_one_of_two_worktrees(toy, apart):
    ann, bob = apart
    ann.pair("take")
    red(ann)
    ann.box.commit()
    ann.pair("handoff --to bob --ask 'make test 1 pass'")
    bob.pair("take")
    bob.box.git("merge main")
    bob.tdd("resume")
    green(bob)
    bob.tdd("review request")
    assert f"Go to {bob.box.root}. Read" in ann.pair("wait").out
    Member(toy, ANN, "bobs").tdd(PASS)
    ann.refused("wait --timeout 0", "wait-timeout")
    bob.tdd(PASS)
    bob.tdd("close --commit")


def test_a_builder_who_takes_a_seat_later_is_still_a_builder(toy, two):
    ann, bob = two
    red(ann)
    toy.commit()
    agree_on_everything(ann, bob)
    bob.pair("take")
    green(bob)
    assert "Mode: mutual." in bob.tdd("review request").out


def test_a_slice_that_both_built_may_go_to_a_third_and_is_then_listed(toy, agreed):
    ann, bob = agreed
    build_together(ann, bob)
    bob.tdd("review request --reviewer Tester")
    assert "you both built it" in bob.pair("wait").out
    assert codes(ann, PASS) == ["own-review"]
    person = Member(toy, {})
    person.tdd(PASS)
    bob.tdd("close --commit")
    red(bob, 2)
    person.tdd("abandon --force --reason wrong")
    bob.box.commit()
    bob.pair("finish")
    left = ann.pair("finish").out
    assert '"1" was reviewed by neither of the pair' in left and '"2" was abandoned' in left


def test_an_older_slice_needs_it_too_and_outlives_the_pair(toy, two):
    ann, bob = two
    red(ann)
    toy.commit()
    agree_on_everything(ann, bob)
    ann.pair("take")
    toy.write({"src/1": "ok\n"})
    assert codes(ann, "close") == ["review-required"]
    ann.tdd("green")
    ann.tdd("review request")
    let_time_pass(toy)
    bob.refused("take --over", "not-stalled")
    person = Member(toy, {})
    assert '"1" is still open' in person.pair("finish --force --reason 'bob is gone'").out
    assert codes(person, "close") == ["review-pending"]
    person.tdd("review request --reviewer cat")
    person.tdd(f"{PASS} --as cat")
    person.tdd("close")
