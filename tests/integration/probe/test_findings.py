"""Where a finding is shown, and how it is accepted or refused."""

import pytest
from support.sandbox import CALC, CALC_WITH_MUL

FITTED = CALC + "\n\ndef mul(a, b):\n    if (a, b) == (2, 3):\n        return 6\n    return 0\n"
SAID = "calc.py:6: `if (a, b) == (2, 3): return 6` mirrors tests/test_new.py:5, `assert calc.mul(2, 3) == 6`"


@pytest.fixture
def fitted(project):
    project.git("checkout -q -b work")
    project.write({"tests/test_new.py": "import calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"})
    project.tdd("red --commit")
    project.write({"calc.py": FITTED})
    return project


def test_fitted_code_is_shown_everywhere_and_refused_nowhere(fitted):
    assert SAID in fitted.tdd("probe --only fitted").text
    assert SAID in fitted.tdd("green").text
    assert [(one["code"], one["line"]) for one in fitted.json("green")["findings"]] == [("fitted", 6)]
    assert SAID in fitted.tdd("review request").text
    fitted.tdd("close --commit")
    _, notice = fitted.json("verify")["notices"]
    assert (notice["kind"], notice["path"], notice["line"], notice["message"]) == ("fitted", "calc.py", 6, SAID)
    assert "mirrors" in fitted.tdd("verify --format markdown").out
    assert "file=calc.py,line=6" in fitted.tdd("verify --format github").out


def test_the_probe_flag_adds_what_needs_a_run(fitted):
    assert [one["code"] for one in fitted.json("green --probe")["findings"]] == ["fitted", "unexecuted"]
    assert "no test runs `return 0`" in fitted.tdd("review request").text
    fitted.tdd("close --commit")
    assert [one["kind"] for one in fitted.json("verify --probe")["notices"]] == ["review", "fitted", "unexecuted"]


def test_fail_on_refuses_until_a_comment_gives_a_reason(project):
    project.configure(fail_on=["fitted"])
    project.commit()
    project.git("checkout -q -b work")
    project.write({"tests/test_new.py": "import calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"})
    project.tdd("red --commit")
    project.write({"calc.py": FITTED.replace("3):", "3):  # tdd: accept")})
    project.refused("green", "fitted")
    project.write({"calc.py": FITTED.replace("3):", "3):  # tdd: accept the spec lists this pair")})
    assert "accepted: the spec lists this pair" in project.tdd("close --commit").text
    assert [notice["reason"] for notice in project.json("verify")["notices"]] == ["the spec lists this pair"]
    project.commit({"calc.py": FITTED}, "--no-verify")
    assert "fitted" in project.tdd("verify", expect=1).text


def test_a_failed_green_tells_of_the_honest_way_out(red):
    assert "tdd dispute" in red.tdd("green", expect=1).text
    red.write({"calc.py": CALC_WITH_MUL.replace("+", "-")})
    assert "tdd dispute" in red.refused("green", "regression").text


def test_current_syntax_and_a_declared_encoding_hide_no_finding(project):
    header = "# coding: latin-1\nlazy import json\ntype Row[T = int] = list[T]\nNAMES = {**p for p in [{'é': 1}]}\n"
    project.git("checkout -q -b work")
    (project.root / "calc.py").write_bytes((header + FITTED).encode("latin-1"))
    project.commit({"tests/test_new.py": "lazy import calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"})
    answer = project.json("probe --only fitted --fail-on fitted", expect=1)
    assert ([(finding["code"], finding["line"]) for finding in answer["findings"]], answer["not_probed"]) == (
        [("fitted", 10)],
        [],
    )


UNANALYSED_FILES = {"draft.py": "def (\n", "lib/Tax.java": "class Tax {}\n", "bin/deploy": "#!/bin/sh\n"}
DATA_FILES = {"rates.csv": "1,2\n", "NOTICE": "Text.\n", "style.css": "a {}\n"}
OMISSIONS = [
    "bin/deploy, lib/Tax.java: only Python, JavaScript and TypeScript are read",
    "draft.py: it has a syntax error at line 1: invalid syntax",
]


def test_code_that_was_not_analysed_is_reported_by_every_command(fitted):
    fitted.write({"calc.py": CALC_WITH_MUL, **UNANALYSED_FILES, **DATA_FILES})
    assert fitted.json("probe --only fitted --fail-on fitted")["not_probed"] == OMISSIONS
    assert fitted.json("probe")["not_probed"].count(OMISSIONS[1]) == 1
    refusals = fitted.json("probe --only fitted --fail-on not-probed", expect=1)["refusals"]
    assert [refusal["code"] for refusal in refusals] == ["not-probed", "not-probed"]
    assert fitted.json("green")["not_probed"] == OMISSIONS
    assert f"not-probed: {OMISSIONS[1]}" in fitted.tdd("review request").text
    assert f"not probed: {OMISSIONS[1]}" in fitted.tdd("green").text
    fitted.tdd("close --commit")
    notices = [notice["message"] for notice in fitted.json("verify")["notices"] if notice["kind"] == "not-probed"]
    assert notices == [f"not probed: {sentence}" for sentence in OMISSIONS]


def test_fail_on_not_probed_refuses_code_that_was_not_analysed(project):
    project.configure(fail_on=["not-probed"])
    project.commit()
    project.git("checkout -q -b work")
    project.write({"tests/test_new.py": "import calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"})
    project.tdd("red --commit")
    project.write({"calc.py": CALC_WITH_MUL, "draft.py": "def (\n"})
    assert OMISSIONS[1] in project.refused("green", "not-probed").text
    project.write({"draft.py": "def draft(): ...\n"})
    project.tdd("close --commit")
    project.commit({"draft.py": "def (\n"}, "--no-verify")
    assert [refusal["code"] for refusal in project.json("verify", expect=1)["refusals"]] == ["not-probed"]
