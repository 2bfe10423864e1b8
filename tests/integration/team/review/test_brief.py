"""What a reviewer is told beside the diff."""

from support.sandbox import CALC

PASS = "review submit --pass on-task a --pass correct b --pass right c --pass smart d --answer C1 fine"


def test_the_probes_findings_reach_every_reviewer_of_that_tree(reviewable):
    box = reviewable
    box.write({"calc.py": CALC + "\n\ndef mul(a, b):\n    if (a, b) == (2, 3):\n        return 6\n    return -1\n"})
    box.tdd("green")
    first = box.json("review request --reviewer a --reviewer b")["brief"]
    assert "fitted: calc.py:" in first and "unexecuted" not in first
    box.tdd("probe --only unexecuted")
    box.tdd(f"{PASS} --as a")
    assert "unexecuted: calc.py:8" in box.json("review show --brief")["brief"]


def test_a_rubrics_judges_are_told_to_run_the_work(reviewable):
    assert "Run the work first" in reviewable.tdd("review request --rubric -", stdin="- look: pleases\n").out
