"""A spec's entries and a task list, however they are typed."""

import pytest

from enforce.rules.refusal import BadInput
from enforce.team.board.plan import read_plan
from enforce.team.board.rubric import read_rubric


@pytest.mark.parametrize(
    "shape",
    [
        "B-{n}: {title}",
        "B-{n} {title}",
        "b{n}. {title}",
        "\x1b[32m- B-{n}: {title}\x1b[0m",
        "- \u2705 B-{n}: {title}",
        "- **B-{n}**: {title}",
        "* **B-{n}: {title}**",
        "- [x] B\u2011{n} \u2014 {title}",
        "### B-{n} - {title}",
        "{n}. [B-{n}] {title}",
        "- `B-{n}` {title}",
        "| B-{n} | {title} |",
        "### B-{n}\n\n{title}\n",
        "- {title} (B-{n})",
        "### Behaviour B-{n}: {title}",
    ],
)
def test_a_specs_entries(shape):
    entries = "\n".join(shape.format(n=n, title=title) for n, title in ((1, "Adds"), (2, "Multiplies")))
    found = read_plan(f"# Spec\n\n- an aside\n\n## Behaviours\n\n{entries}\n\n## Notes\n\nB-1 and B-2 are old.\n")
    assert found == [{"id": "B-1", "title": "Adds"}, {"id": "B-2", "title": "Multiplies"}]


@pytest.mark.parametrize(
    "shape",
    ["- [ ] {title}", "-[x] {title}", "{n}) {title}", "\u2022 {title}", "## Task {n}: {title}", "  * T{n}: {title}"],
)
def test_a_task_list(shape):
    found = read_plan(
        "# Plan\n\n" + "\n".join(shape.format(n=n, title=title) for n, title in ((1, "UTF-8 names"), (2, "Multiply")))
    )
    assert found == [{"id": "T-1", "title": "UTF-8 names"}, {"id": "T-2", "title": "Multiply"}]


def test_settings_and_detail_but_never_code():
    plan = """
### B-1: Adds
Two numbers give their sum.
```python
B-9: not an entry
```
### B-2: Multiplies (after b1)
- **Check:** `test "$(ls **/*.py)" = a`
- Negative: false
- Scope: `src/`, `lib/*.py`
- Cap: 5
- Gate: pass^3
- Invariant: yes
### B-3: Divides
Depends on: B-1 and B-2.
"""
    assert read_plan(plan) == [
        {"id": "B-1", "title": "Adds", "detail": "Two numbers give their sum."},
        {
            "id": "B-2",
            "title": "Multiplies",
            "after": ["B-1"],
            "check": 'test "$(ls **/*.py)" = a',
            "negative": "false",
            "scope": ["src/", "lib/*.py"],
            "cap": 5,
            "gate": "pass^3",
            "invariant": True,
        },
        {"id": "B-3", "title": "Divides", "after": ["B-1", "B-2"]},
    ]


def test_steps_under_a_task_are_its_detail():
    found = read_plan("- [ ] Add\n  - [ ] write it\n- [ ] Multiply\n  after: 1\n\nThanks.")
    assert found == [
        {"id": "T-1", "title": "Add", "detail": "write it"},
        {"id": "T-2", "title": "Multiply", "after": ["T-1"]},
    ]


def test_a_table_gives_settings_by_column():
    found = read_plan("| ID | Behaviour | Depends on |\n|--|--|--|\n| B-1 | Adds | - |\n| B-2 | Multiplies | B-1 |")
    assert found == [{"id": "B-1", "title": "Adds"}, {"id": "B-2", "title": "Multiplies", "after": ["B-1"]}]


def test_entries_in_mixed_styles_are_all_taken():
    assert [
        item["id"] for item in read_plan("- B-1: Adds\n  - B-1.1: Carries\n\nB-2 Multiplies\n### B-3: Divides")
    ] == ["B-1", "B-1.1", "B-2", "B-3"]


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ("Just words.", "no entry"),
        ("- [ ] B2 bucket\n- [ ] Upload", "line 2: this entry has no id"),
        ("- B-1: a\n- B-1: b", "line 2: B-1 is also at line 1"),
        ("- B-1:\n- B-2: b", "line 1: B-1 has no title"),
        ("- B-1: a\n  cap: many", "line 2"),
        ("- B-1: a\n  check: `a`\n  check: `b`", "line 3"),
        ("- B-1: a\n  check:\n```\nmake\n```", "line 2"),
        ("- B-1: a\n```\n- B-2: b", "line 2 is never closed"),
    ],
)
def test_a_plan_is_refused(plan, said):
    with pytest.raises(BadInput, match=said):
        read_plan(plan)


def test_a_rubric():
    assert read_rubric("# Taste\n- **Look**: pleases the eye\n  - an aside\n- feel") == {
        "Look": "pleases the eye",
        "feel": "",
    }
    for bad in ("prose", "- a\n- A"):
        with pytest.raises(BadInput):
            read_rubric(bad)


@pytest.mark.parametrize(
    "tail", [" (after B-1)", " [after: B-1]", ". Depends on: B-1", ", blocked by B-1.", "\n  Depends on B-1"]
)
def test_a_dependency_however_it_is_put(tail):
    found = read_plan(f"- B-1: Adds\n- B-2: Multiplies{tail}\n- B-3: Runs after 3 tries\n")
    assert found[1:] == [
        {"id": "B-2", "title": "Multiplies", "after": ["B-1"]},
        {"id": "B-3", "title": "Runs after 3 tries"},
    ]


@pytest.mark.parametrize("opening, closing", [("`<!--`", "`-->`"), ("``<!--``", "-->"), ("a \\<!-- b", "c -->")])
def test_the_marks_of_a_comment_in_a_title_hide_nothing(opening, closing):
    titles = [f"Reads {opening}", "Adds", f"Reads {closing}"]
    found = read_plan("".join(f"- B-{number}: {title}\n" for number, title in enumerate(titles, 1)))
    assert [item["title"] for item in found] == titles


@pytest.mark.parametrize("prefix", ["C", "REQ", "US2"])
def test_any_ids_are_kept_with_their_dependencies(prefix):
    assert read_plan(f"- {prefix}-1: first\n- {prefix}-2: second (after {prefix}-1)\n") == [
        {"id": f"{prefix}-1", "title": "first"},
        {"id": f"{prefix}-2", "title": "second", "after": [f"{prefix}-1"]},
    ]


def test_a_task_that_begins_like_an_id_stays_a_task():
    assert [item["id"] for item in read_plan("- [ ] UTF-8: read it\n- [ ] Write it\n")] == ["T-1", "T-2"]


@pytest.mark.parametrize(
    ("line", "terms"),
    [
        ("tier: deep", {"tier": "deep"}),
        ("**Tier:** `gpt-5.x`.", {"tier": "gpt-5.x"}),
        ("Replaces: b\u20111", {"replaces": "B-1"}),
        ("replaces B1.", {"replaces": "B-1"}),
        ("replaces: `docs`", {"replaces": "docs"}),
        ("Replaces: setup.py", {"detail": "Replaces: setup.py"}),
        ("Tier: the cheapest plan is free", {"detail": "Tier: the cheapest plan is free"}),
    ],
)
def test_a_tier_and_a_replacement_are_told_from_prose(line, terms):
    assert read_plan(f"- B-2: Two\n  {line}\n", ["B-1", "docs"]) == [{"id": "B-2", "title": "Two", **terms}]
