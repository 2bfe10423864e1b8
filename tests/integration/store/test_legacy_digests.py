"""Records with the digests of earlier releases verify, and the slices that those releases left open can be finished.

`legacy_digests/` was written by commit e1d6d8b and must never be written again. Each project has a history with the
branches `closed` (after a reviewed slice), `red` and `green` (with the next slice open), and the local state of the
last two. `refs/snapshots/` holds the trees that the local state names. The TypeScript and Go projects have files that
the commit could not parse, and it ran on Python 3.15 for them.
"""

from pathlib import Path

import pytest
from support.kits import install, lend_tool

FIXTURES = Path(__file__).with_name("legacy_digests")
PYTHON_PROJECTS = ["python_3_14", "python_3_15"]
PROJECTS = [*PYTHON_PROJECTS, "typescript", "go"]
SOURCE_FILES = {"python_3_14": "calc.py", "python_3_15": "calc.py", "typescript": "calc.ts", "go": "calc.go"}
PASSING_VERDICT = " ".join(f"--pass {axis} ok" for axis in ("on-task", "correct", "right", "smart"))


def restore_project(box, project, branch, has_local_state=True):
    box.git("init -q")
    box.git("fast-import --quiet", stdin=(FIXTURES / project / "history.fast-export").read_text())
    box.git(f"checkout -q -f -B main {branch}")
    if has_local_state:
        state = FIXTURES / project / branch
        for file in state.rglob("*.json"):
            box.write({f".tdd/local/{file.relative_to(state)}": file.read_text().replace("@ROOT@", str(box.root))})
        box.write({".tdd/local/.gitignore": "*\n"})
    else:
        box.sh("git for-each-ref --format='delete %(refname)' refs/snapshots | git update-ref --stdin")
        box.git("gc -q --prune=now")
    if project == "typescript":
        install(box, "vitest5")
    elif project == "go":
        lend_tool(box, "go")
    box.env["TDD_ACTOR"] = "ann"


def replace_text(box, path, old, new):
    assert old in box.read(path)
    box.write({path: box.read(path).replace(old, new)})


def review_slice(box):
    box.tdd("review request")
    box.tdd(f"review submit --as bob {PASSING_VERDICT}")


def close_and_verify(box):
    review_slice(box)
    box.tdd("close --commit")
    answer = box.json("verify base")
    assert {row["outcome"] for row in answer["slices"]} == {"green"}
    assert not list((box.root / ".tdd/locks").rglob("*.json"))
    return answer


@pytest.mark.parametrize("project", PROJECTS)
def test_a_slice_left_at_red_can_be_finished_in_a_clone(sandbox, project):
    restore_project(sandbox, project, "red", has_local_state=False)
    sandbox.git(f"checkout -q green -- {SOURCE_FILES[project]}")
    sandbox.tdd("green")
    kinds = {notice["kind"] for notice in close_and_verify(sandbox)["notices"]} - {"not-probed"}
    assert kinds == ({"amendment", "test-outside-slice", "test-rewritten"} if project in PYTHON_PROJECTS else set())


@pytest.mark.parametrize("project", PROJECTS)
def test_a_slice_left_at_green_closes_on_that_proof(sandbox, project):
    restore_project(sandbox, project, "green")
    proof = sandbox.lock["green"]
    close_and_verify(sandbox)
    assert sandbox.receipts[-1]["green"]["source"] == proof["source"]


@pytest.mark.parametrize("project", PYTHON_PROJECTS)
def test_a_legacy_green_survives_the_start_of_the_next_slice(sandbox, project):
    restore_project(sandbox, project, "green")
    review_slice(sandbox)
    sandbox.append("tests/test_outer.py", "\n\ndef test_div():\n    assert calc.div(4, 2) == 2\n")
    sandbox.tdd("red tests/test_outer.py::test_div")
    sandbox.commit()
    sandbox.tdd("verify base --allow-open")


@pytest.mark.parametrize("project", PYTHON_PROJECTS)
def test_a_legacy_lock_refuses_a_lazy_import(sandbox, project):
    restore_project(sandbox, project, "red")
    for path in ("tests/test_sub.py", "tests/test_outer.py"):
        replace_text(sandbox, path, "import calc", "lazy import calc")
        assert path in sandbox.refused("green", "frozen-changed").text
        sandbox.git(f"checkout -- {path}")


@pytest.mark.parametrize(
    "project, path, old, new",
    [("typescript", "sub.test.ts", "'", '"'), ("go", "sub_test.go", " := ", ":=")],
)
def test_a_file_that_was_locked_as_text_may_be_formatted(sandbox, project, path, old, new):
    restore_project(sandbox, project, "red")
    replace_text(sandbox, path, old, new)
    sandbox.git(f"checkout -q green -- {SOURCE_FILES[project]}")
    sandbox.tdd("green")
