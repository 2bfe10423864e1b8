"""What the first release stored still opens whole, and the slice that it left open can be finished.

`version_1/` was written by that release and must never be written again. It has a repository's history, with its
config, board, receipts and open lock; the worktree's local state; and the answers that the release gave.
"""

import json
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("version_1")


def stored_text(file, box):
    return file.read_text().replace("@ROOT@", str(box.root))


@pytest.fixture
def clone(sandbox):
    sandbox.git("init -q")
    sandbox.git("fast-import --quiet", stdin=(STORED / "history.fast-export").read_text())
    sandbox.git("checkout -q -f main")
    return sandbox


@pytest.fixture
def worktree(clone):
    files = [file for file in (STORED / "local").rglob("*") if file.is_file()]
    clone.write({f".tdd/{file.relative_to(STORED)}": stored_text(file, clone).encode() for file in files})
    clone.write({".tdd/local/.gitignore": "*\n"})
    clone.env["TDD_ACTOR"] = "ann"
    return clone


def holds(now, then):
    """A later release may add fields to an answer."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then, strict=False))
    return now == then


@pytest.mark.parametrize("file", sorted((STORED / "answers").iterdir()), ids=lambda file: file.stem)
def test_the_answers_are_the_same(worktree, file):
    then = json.loads(stored_text(file, worktree))
    for wording in ("message", "notes", "next"):
        del then[wording]
    now = worktree.json(file.stem.replace("_", " "))
    assert holds(now, then), now


def test_the_config_still_rules(worktree):
    answer = worktree.json("why notes/a.py")
    assert answer["kind"] == "free" and "scribe" in answer["writers"]


@pytest.mark.parametrize("place", ["worktree", "clone"])
def test_the_open_slice_can_be_finished_and_the_history_verifies(request, place):
    box = request.getfixturevalue(place)
    before = box.lock
    box.append("calc.py", "\n\ndef sub(a, b):\n    return a - b\n")
    box.tdd("green")
    box.tdd("review request")
    box.tdd(
        "review submit --as bob " + " ".join(f"--pass {axis} ok" for axis in ("on-task", "correct", "right", "smart"))
    )
    box.tdd("close --commit")
    rewritten = {"phase", "updated", "revision", "seal"}
    assert holds(box.receipts[-1], {key: value for key, value in before.items() if key not in rewritten})
    outcomes = [row["outcome"] for row in box.json("verify base")["slices"]]
    assert outcomes == ["green", "refactor", "tests-only", "abandoned", "green"]
    assert box.json("board converged")["answer"] == "DONE"


def test_the_pair_can_finish(worktree):
    worktree.tdd("abandon --force --reason enough")
    worktree.commit()
    worktree.tdd("pair finish")
    ended = worktree.json("pair finish", env={"TDD_ACTOR": "bob"})
    assert (ended["finished"], ended["decisions"]) == (True, [])
