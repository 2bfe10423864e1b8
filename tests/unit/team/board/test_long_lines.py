"""Each line here is so long that a reader which took quadratic time over it would run for many minutes."""

from datetime import UTC, datetime

import pytest

from enforce.team.board.goal import read_goal
from enforce.team.board.plan import read_plan

LENGTH = 400_000
UNITS = [" ", "*", "_", " __a", "`", "\\``", "(after B-1 ", "<!--", "<a ", "&", "![", " #", "1.", ", after B-1"]


def repeated(unit):
    return unit * (LENGTH // len(unit))


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("shape", ["- B-1: {}", "## B-1: {}", "| B-1 | {} |", "- [ ] {}"])
def test_a_long_title(shape, unit):
    (item,) = read_plan(shape.format(f"Adds{repeated(unit)} up") + "\n")
    assert item["title"].startswith("Adds") and item["title"].endswith(" up")


@pytest.mark.parametrize("unit", ["*", "(", "[", "<!-- a --> ", "<div><!--"])
def test_a_long_line_between_the_entries(unit):
    found = read_plan(f"- B-1: Adds\n\n# Notes\n\n{repeated(unit)} z\n\n- B-2: Multiplies\n")
    assert [item["id"] for item in found] == ["B-1", "B-2"]


@pytest.mark.parametrize("value", [f"A{repeated('1')}!", f"x{repeated('`')}y"], ids=["digits", "backticks"])
def test_a_long_setting(value):
    assert read_plan(f"- B-1: Adds\n  after: {value}\n")[0]["after"] == [value.replace("`", "")]


@pytest.mark.parametrize("gap", [", ", " and ", "and"])
def test_many_ids_are_a_dependency_only_if_no_words_follow_them(gap):
    ids = [f"B-{number}" for number in range(2, 60)]
    title = f"Adds, after {gap.join(ids)} have shipped"
    assert read_plan(f"- B-1: {title}\n") == [{"id": "B-1", "title": title}]
    assert read_plan(f"- B-1: Adds, after {', '.join(ids)}\n") == [{"id": "B-1", "title": "Adds", "after": ids}]


def test_a_long_line_in_a_goal():
    line = f"Relevant{repeated(' ')}to us"
    document = f"Specific: a\nMeasurable: b\nAchievable: c\nRelevant: d\n{line}\nTime-bound: 3 cycles\n"
    assert read_goal(document, datetime.now(UTC))["sections"]["relevant"] == f"d\n{line}"
