"""The lines of a reply that a run acts on, as models write them."""

import pytest

from enforce.system.shipped import shipped_text
from enforce.team.board.plan import read_plan
from enforce.team.run.plan_reply import is_none, plan_in
from enforce.team.run.replies import marked


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("Done.\r\nQUESTION: which `id`\r\n", ["which `id`"]),
        ("- **QUESTION:** why?\n**QUESTION**: how?\nQUESTION: why?", ["why?", "how?"]),
        ("`QUESTION: why?`", ["why?"]),
        ("QUESTION: <b> or <i>?", ["<b> or <i>?"]),
        ("QUESTION: none\nQUESTION: N/A.\nQUESTION: None at this time.\nQUESTION:\nCONCERN: x", []),
        ("QUESTION: None or zero?", ["None or zero?"]),
        (
            "**QUESTION:**\nwhy?\n\n1. QUESTION: how?\n### QUESTION: who?\n**QUESTION: when?**",
            ["why?", "how?", "who?", "when?"],
        ),
        ("QUESTION: which?\n- up\n- down\n- CONCERN: x", ["which? - up - down"]),
        ("  ~~~\n  QUESTION: str\n  ~~~", []),
        ("My QUESTION: why?\nQuestion: why?", []),
        ('I added:\n```python\nQUESTION: str = "why?"\n```', []),
    ],
)
def test_a_question(reply, found):
    assert marked(reply, "QUESTION") == found


@pytest.mark.parametrize("name", ["implementer", "test-author", "settings", "review", "audit"])
def test_a_brief_that_is_echoed_says_nothing(name):
    brief = shipped_text(f"hooks/briefs/{name}.md")
    assert "REMEMBER" in brief
    assert not any(marked(brief, marker) for marker in ("QUESTION", "CONCERN", "REMEMBER", "CONFLICT"))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *(
            (reply, True)
            for reply in (
                "NONE",
                "None. All is built.",
                "B-1 needs a person: it is vague.\n\nNONE",
                "- B-1: only a person can help\n\nNONE",
                "`NONE`",
                "NONE: all is built\n- well done",
                "I looked.\n\n**NONE**",
            )
        ),
        *((reply, False) for reply in ("", "None of this works", "- B-2: More\nNONE", "- [ ] NONE is a bad default")),
    ],
)
def test_a_planner_that_has_nothing_to_add(reply, expected):
    assert is_none(reply, ["B-1"]) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "B-1 failed three times, so:\n\n- B-2: Half\n  replaces: B-1\n  review: panel",
        "B-1 is too big, so I split it:\n```markdown\n- B-2: Half\n  `replaces: B-1`\n  - `review: panel`\n```",
        "Sure!\n\n## Items\n1. **B-2**: Half\n   replaces: B-1 (the first half)\n   review: panel",
        "- B-2: Half (replaces B-1)\n  review: panel",
    ],
)
def test_a_plan_as_a_model_gives_it(reply):
    assert read_plan(plan_in(reply), ["B-1"]) == [{"id": "B-2", "title": "Half", "replaces": "B-1", "review": "panel"}]


@pytest.mark.parametrize("reply", ["Nothing more is needed:\n- All tests pass", "I need leave to:\n1. Read files"])
def test_a_list_in_prose_is_no_plan(reply):
    assert plan_in(reply) == ""
