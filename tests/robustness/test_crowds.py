"""Twenty commands at once."""

from collections import Counter

from support import toy_project
from support.forked import run_concurrently
from support.toy_project import fixture_for, follow_hints


def test_of_twenty_that_open_a_slice_one_does(sandbox):
    sandbox.git("init -q")
    ran = run_concurrently([(sandbox, f"open Slice{number}") for number in range(20)])
    assert Counter(code for one in ran for code in one.codes) == {"slice-open": 19}
    assert [one.out.splitlines()[0] for one in ran if one.code == 0] == [f"OPEN: {sandbox.lock['title']}"]


def test_twenty_steps_and_questions_in_one_worktree(sandbox, states):
    box = states(sandbox, toy_project.start)
    box.write({"tests/1.test.sh": fixture_for(1)})
    box.tdd("red --commit")
    box.write({"src/1": "ok\n"})
    lines = ["green", "close", "status", "restore", "log"] * 4
    ran = run_concurrently([(box, line) for line in lines])
    for line, one in zip(lines, ran, strict=True):
        assert one.code == 0 or (line in ("green", "close") and one.codes == ["no-slice"]), one.text
    assert sum(one.out.startswith("CLOSED") for one in ran) == 1
    assert [receipt["outcome"]["result"] for receipt in box.receipts] == ["green"]
    assert box.read(".tdd/local/journal.jsonl").count('"command": "close"') == 4
    follow_hints(box)


def test_twenty_in_several_worktrees(sandbox, states):
    box = states(sandbox, toy_project.start)
    trees = [box.at(f"tree{number}") for number in range(5)]
    for number, tree in enumerate(trees):
        box.git(f"worktree add -q {tree.root}")
        tree.write({f"tests/new{number}.test.sh": fixture_for(f"new{number}")})
    ran = run_concurrently(
        [(tree, line) for tree in trees for line in ("red --commit", "status", "why src/0", "restore")]
    )
    assert [one.text for one in ran if one.code] == []
    for number, tree in enumerate(trees):
        assert [test["id"] for test in tree.lock["tests"]] == [f"tests/new{number}.test.sh"]
        assert not tree.git("status --porcelain").out
    box.git("fsck --strict")
