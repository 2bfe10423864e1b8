"""Review, through the command line."""

import json

from support.records import verdict
from support.sandbox import CALC_WITH_MUL, NEW_TEST


def submit(box, name, *failed, codes=None, expect=1, **more):
    answer = json.dumps(
        {"axes": dict(sorted(verdict(name, *failed)["axes"].items())), "concerns": {"C1": "fine"}, **more}
    )
    if codes:
        return box.refused(f"review submit --as {name} -", *codes, stdin=answer, expect=expect)
    return box.tdd(f"review submit --as {name} -", stdin=answer, env={"TDD_ROLE": "slice-critic"})


def test_from_the_request_to_verify(reviewable):
    box = reviewable
    box.refused("close", "review-required")
    brief = box.tdd("review request").out
    assert [line for line in brief.splitlines() if line.startswith("## ")] == [
        "## Goal",
        "## Spec",
        "## Tests",
        "## Diff",
        "## Concerns",
        "## Your verdict",
    ]
    assert all(
        part in brief for part in ("B-1: mul multiplies", "+def test_mul():", "+    return a * b", "- C1: floats?")
    )
    assert "trust me" not in brief and ".tdd" not in brief
    submit(box, "Ping", codes=["own-review"])
    box.refused("review submit --as eve -", "overall-verdict", stdin='{"verdict": "pass"}', expect=2)
    box.refused("review submit --as eve --pass right ok", "missing-axis", "unanswered-concern", expect=2)
    submit(box, "eve", "smart", "extra-mile", candidate_tests=["mul by zero"]).reads("""
        FAILED: Multiply (solo review)
          eve: correct pass: eve on correct
          eve: extra-mile fail (advice): eve on extra-mile
          eve: on-task pass: eve on on-task
          eve: right pass: eve on right
          eve: smart fail: eve on smart
          eve: on C1: fine
          eve: candidate test: mul by zero
          for the implementer: smart
          run again: GREEN: tests/test_new.py::test_mul passes, with 1 other
        next: The implementer mends the code. The lead then runs `tdd green` and `tdd review request`.
    """)
    submit(box, "eve", codes=["already-reviewed"])
    box.refused("close", "review-failed")
    assert box.json("board import --candidates")["added"] == [{"id": "R-1", "title": "mul by zero"}]

    box.write({"calc.py": CALC_WITH_MUL.replace("a * b", "b * a")})
    box.refused("review request", "review-lapsed")
    box.tdd("green")
    box.tdd("review request")
    submit(box, "pong", codes=["own-review"])
    flags = " ".join(f"--pass {axis} ok" for axis in ("on-task", "correct", "right", "smart"))
    assert box.json(f"review submit {flags} --answer C1 fine", env={"TDD_ACTOR": "eve"})["result"] == "passed"
    box.write({"notes.md": "later\n"})
    box.refused("close", "review-lapsed")
    box.sh("rm notes.md")
    box.tdd("close --commit")
    assert len(box.receipts[0]["reviews"]) == 2 and box.git("status --porcelain").out == ""
    box.tdd("verify base..HEAD")


def test_a_panel_is_sealed_until_all_are_in(reviewable):
    box = reviewable
    box.write({"auth/key.py": "KEY = 1\n"})
    box.tdd("green")
    box.refused("review request --mode solo", "too-few-reviewers")
    assert (
        "Mode: panel, because it touches auth/key.py."
        in box.tdd("review request --reviewer a --reviewer b --reviewer c").out
    )
    submit(box, "d", codes=["not-a-reviewer"])
    seen = submit(box, "a", "right").text + box.tdd("review request --json").out + box.lock_file.read_text()
    assert "a on right" not in seen and list(box.lock["reviews"][0]["sealed"]) == ["a"]
    submit(box, "b")
    assert "waits for c " in box.refused("close", "review-pending").text
    assert "a: right fail (dissent): a on right" in submit(box, "c").text
    assert not list(box.root.glob(".tdd/local/sealed/*"))
    box.tdd("close")


def test_a_lost_verdict_is_asked_for_again_and_a_consult_is_decided(reviewable):
    box = reviewable
    box.tdd("review request --mode consult --reviewer a --reviewer b")
    submit(box, "a")
    box.sh("rm -r .tdd/local/sealed")
    box.refused("review decide pass --reason early", "no-decision-due")
    assert "waiting for: a" in submit(box, "b").text
    assert submit(box, "a", "on-task").text.startswith("UNDECIDED")
    box.refused("review decide pass --reason mine --as pong", "own-review")
    assert box.json("review decide fail --reason agreed")["routes"] == {"test-author": ["on-task"]}


def test_red_closes_only_a_reviewed_slice_and_turns_rotate(reviewable):
    box = reviewable
    box.write({"tests/test_next.py": NEW_TEST.replace("mul", "times")})
    assert "First run `tdd restore`" in box.refused("red", "review-required").text
    box.tdd("restore")
    rotate = "review request --mode rotate --reviewer a --reviewer b"
    assert box.json(rotate)["waiting"] == ["a"]
    submit(box, "a")
    box.sh("cp -R .tdd/local/saved/*/tests .")
    box.tdd("red")
    box.append("calc.py", "times = mul\n")
    box.tdd("green")
    assert box.json(rotate)["waiting"] == ["b"]


def test_a_verdict_needs_a_green_that_still_holds_and_a_rubric_needs_its_bar(reviewable):
    box = reviewable
    box.write({"calc.py": "import os\n" + CALC_WITH_MUL.replace("a * b", "a * b + ('OFF' in os.environ)")})
    box.tdd("green")
    box.tdd("review request --rubric -", stdin="- look: pleases\n- feel: responds\n")
    scored = "review submit --as eve --answer C1 ok --score look 0.9 --score feel"
    box.refused(f"{scored} 1.5", "invalid-verdict", expect=2)
    box.write({"../large.json": "{}" + "x" * 5_000_000})
    assert "is larger than 5 MB" in box.refused("review submit --as eve ../large.json", "usage", expect=2).err
    box.refused(f"{scored} 1", "named-fails", env={"OFF": "1"})
    assert "mean 0.75 against a bar of 0.8; weakest: feel 0.6, look 0.9" in box.tdd(f"{scored} 0.6").text


def test_verify_takes_the_demand_from_the_base(reviewable):
    box = reviewable
    box.tdd("amend .tdd/config.json --reason skip")
    box.configure()
    box.tdd("amend")
    box.tdd("close --commit")
    assert "review-required" in box.tdd("verify base..HEAD", expect=1).codes
    box.sh("git reset HEAD^ && tdd resume && tdd green && tdd review request")
    submit(box, "eve")
    box.tdd("close --commit")
    box.tdd("verify base..HEAD")


def test_the_plain_loop_shows_nothing_of_it(green):
    assert "review" not in green.tdd("close").text
    assert not {"reviews", "concerns", "item", "provers", "needs_review"} & green.receipts[0].keys()
    assert not green.exists(".tdd/board")


def test_source_that_changes_after_the_close_was_not_reviewed(reviewable):
    box = reviewable
    box.tdd("init")
    box.tdd("review request")
    submit(box, "eve")
    box.tdd("close")
    box.write({"calc.py": CALC_WITH_MUL + "BACKDOOR = 1\n", "scratch.xyz": "never committed"})
    box.git("add .tdd calc.py")
    assert "calc.py is not as it was in the review" in box.refused("git commit -m done", "review-lapsed").text
    box.git("commit --no-verify -m done")
    assert box.tdd("verify base..HEAD", expect=1).codes == ["review-lapsed"]

    # After a rebase nothing tells an edit from upstream's work, so the reviewer is told.
    box.sh("git switch -qc upstream base && git commit -q --allow-empty -m more && git rebase -q upstream main")
    assert [notice["kind"] for notice in box.json("verify upstream..HEAD")["notices"]] == ["review"]


def test_formatting_after_the_close_keeps_the_review(reviewable):
    box = reviewable
    box.tdd("init")
    box.tdd("review request")
    submit(box, "eve")
    box.tdd("close")
    box.commit({"calc.py": CALC_WITH_MUL.replace("a * b", "(a*b)"), "README.md": "later\n"})
    assert box.json("verify base..HEAD")["notices"] == []


def test_objections_outlive_a_round_that_is_replaced(reviewable):
    box = reviewable
    box.tdd("review request --reviewer a --reviewer b --reviewer c")
    submit(box, "a", "correct")
    box.tdd("review request --mode solo --reviewer c")
    assert "a on correct" not in box.lock_file.read_text()
    submit(box, "c")
    assert "a objected to this same tree" in box.tdd("close --commit").out
    assert [verdict["by"] for verdict in box.receipts[0]["reviews"][0]["verdicts"]] == ["a"]
    assert "a objected, and the same tree was then put to another round [review]" in box.tdd("verify base..HEAD").out


def test_a_stale_slice_is_no_way_round_its_review(reviewable):
    box = reviewable
    box.tdd("review request")
    submit(box, "eve", "correct")
    assert "review at the last GREEN: failed" in box.tdd("status").out
    box.refused("abandon", "review-failed", env={"TDD_STALE_HOURS": "0"})
    box.tdd("abandon --force --reason enough")
    box.commit()
    assert "its review had failed" in box.tdd("verify base..HEAD").out


def test_status_knows_that_an_edit_ends_a_passed_review(reviewable):
    reviewable.tdd("review request")
    submit(reviewable, "eve")
    reviewable.append("calc.py", "X = 1\n")
    assert reviewable.json("status")["next"] == "Run `tdd green`, then `tdd review request`."
