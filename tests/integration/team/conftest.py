"""States that the tests of several team commands start from."""

import pytest
from support.pairing import PAPERS
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST
from support.toy_project import start


def _green_for_review(box):
    box.git("init -q")
    box.configure(review={"required": True, "promote": [{"paths": ["auth/"], "mode": "panel"}]})
    box.commit({"calc.py": CALC, "tests/test_old.py": OLD_TEST, "spec.md": "B-1: mul multiplies\n"})
    box.git("tag base")
    box.tdd("open Multiply --spec spec.md")
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit", env={"TDD_ACTOR": "ping"})
    box.commit({"calc.py": CALC_WITH_MUL}, "-m 'trust me'")
    assert (
        box.json("green --concern 'floats?' --commit", env={"TDD_ACTOR": "pong"})["next"] == "Run `tdd review request`."
    )


@pytest.fixture
def reviewable(sandbox, states):
    """A committed GREEN by ping and pong with one concern, under a policy that requires review."""
    return states(sandbox, _green_for_review)


def _with_papers(box):
    box.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    box.write(PAPERS | {".gitignore": "out/\n", "web/page": "old\n"})
    start(box)


@pytest.fixture
def toy(sandbox, states):
    """A toy project with the three documents that a pair agrees on, committed."""
    return states(sandbox, _with_papers)
