"""Making an import lazy is an edit at every checkpoint, and a comparison that fell back to text says so."""

from support.sandbox import CALC_WITH_MUL, NEW_TEST

PASSING_VERDICT = " ".join(f"--pass {axis} ok" for axis in ("on-task", "correct", "right", "smart"))


def start_reviewed_slice(box):
    """The slice changes only calc.py, which has no import, so legacy digests of it equal today's."""
    box.configure(review={"required": True})
    box.commit({"ops.py": "import json\n"})
    box.git("tag base")
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red tests/test_new.py::test_mul")
    box.commit()
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("green")
    box.tdd("review request")
    box.tdd(f"review submit --as bob {PASSING_VERDICT}")


def test_a_frozen_test_refuses_a_lazy_import(red):
    red.write({"calc.py": CALC_WITH_MUL, "tests/test_new.py": f"lazy {NEW_TEST}"})
    red.refused("green", "frozen-changed")


def test_a_lazy_import_in_source_outdates_green(project):
    start_reviewed_slice(project)
    project.write({"ops.py": "lazy import json\n", "tests/test_next.py": NEW_TEST.replace("mul", "div")})
    project.refused("red tests/test_next.py", "source-since-green")


def test_a_lazy_import_after_the_close_lapses_the_review(project):
    start_reviewed_slice(project)
    project.tdd("close")
    project.write({"ops.py": "lazy import json\n"})
    project.git("add -A")
    project.refused("git commit -m close", "review-lapsed")
    project.commit(flags="--no-verify")
    project.refused("verify base", "review-lapsed")


def test_a_refusal_says_that_a_file_was_compared_as_text(red):
    red.append("tests/test_new.py", "def (\n")
    text = red.refused("green", "frozen-changed").text
    assert "tests/test_new.py was compared as text, since line 6 does not parse" in text
