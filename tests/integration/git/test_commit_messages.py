"""Users' text in the commit messages that tdd writes, which `git log` prints as they are."""

import pytest
from support import toy_project
from support.stage import Stage, builds, pins, says

# It resets the terminal. A plan's reader drops colours by itself, so those would prove less.
ESCAPE = "\x1bc"
AS_TEXT = "\\x1bc"


@pytest.fixture
def toy(sandbox, states):
    return states(sandbox, toy_project.start)


def messages(box):
    """Of the commits on every branch. None of them holds a control character."""
    lines = box.git("log --all --format=%B").out.split("\n")
    assert all(line.isprintable() for line in lines), lines
    return lines


def test_a_slices_title_is_written_as_one_line_of_text(toy):
    toy.run(["tdd", "open", f"é {ESCAPE} \x07\x9b\u202e\nmore"])
    toy.sh(pins("one"))
    toy.tdd("red --commit")
    toy.sh(builds("one"))
    toy.tdd("green --commit")
    toy.tdd("close --commit")
    title = f"é {AS_TEXT} \\x07\\x9b\\u202e\\nmore"
    assert {f"{step}: {title}" for step in ("RED", "GREEN", "CLOSE")} <= set(messages(toy))


def test_the_titles_of_a_plan_are_written_as_text(toy):
    stage = Stage(toy)
    stage.set(f"- B-1: One {ESCAPE}\n  check: `true`\n- B-2: Two {ESCAPE}\n")
    stage.cast("B-1", "implementer", "true")
    stage.cast("B-2", "test-author", pins("two"))
    stage.cast("B-2", "implementer", builds("two", 2) + says("DISPUTE: tests/two.test.sh: it should be 2"))
    stage.run(expect=1)
    assert {f"DONE: One {AS_TEXT}", f"PARKED: Two {AS_TEXT}"} <= set(messages(toy))


def test_the_title_in_a_merge_is_written_as_text(toy):
    stage = Stage(toy)
    stage.set(f"- B-1: Item {ESCAPE}\n  scope: one.sh\n- B-2: Item {ESCAPE} too\n  scope: two.sh\n")
    stage.honest("B-1", "one")
    stage.honest("B-2", "two")
    stage.run("--jobs 2")
    assert any(line.startswith(f"MERGE: Item {AS_TEXT}") for line in messages(toy))
