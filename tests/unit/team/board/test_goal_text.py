"""A goal, however it is typed."""

from datetime import UTC, datetime

import pytest

from enforce.rules.refusal import BadInput
from enforce.team.board.goal import read_goal

NOW = datetime(2030, 1, 1, tzinfo=UTC)
PARTS = {
    "Specific": "Add mul",
    "Measurable": "tests pass",
    "Achievable": "small",
    "Relevant": "asked for",
    "Time-bound": "5 cycles",
}


def goal(shape="## {name}\n{text}\n", **changes):
    parts = PARTS | {name.replace("_", "-"): text for name, text in changes.items()}
    return "# Goal: Multiply\n\n" + "\n".join(
        shape.format(name=name, text=text, initial=name[0], upper=name.upper().replace("-", " "))
        for name, text in parts.items()
        if text is not None
    )


@pytest.mark.parametrize(
    "shape",
    [
        "## {name}\n{text}\n",
        "###{name}:\n\n{text}\n",
        "{name}\n------\n{text}\n",
        "**{name}:** {text}",
        "- **{name}**: {text}",
        "1. {name} \u2013 {text}",
        "{upper}: {text}",
        "## {initial} \u2014 {name}\n{text}",
        "## {name} (why)\n{text}",
        "| {name} | {text} |",
        "> __{name}.__ {text}",
        "**{name}** {text}",
    ],
)
def test_sections_are_found(shape):
    assert read_goal(goal(shape), NOW) == {
        "title": "Multiply",
        "sections": {name.lower(): text for name, text in PARTS.items()},
        "cycles": 5,
    }


@pytest.mark.parametrize(
    ("text", "bound"),
    [
        ("At most ten cycles.", {"cycles": 10}),
        ("max cycles: 1,000", {"cycles": 1000}),
        ("a 12-cycle cap, with 3 attempts an item", {"cycles": 12}),
        ("twenty-five cycles", {"cycles": 25}),
        ("by 2030-02-03", {"deadline": "2030-02-03T23:59:59Z"}),
        ("2030-02-03 17:00 +02:00, or 4 iterations", {"deadline": "2030-02-03T15:00:00Z", "cycles": 4}),
        ("3rd February 2030", {"deadline": "2030-02-03T23:59:59Z"}),
        ("Feb. 3, 2030 at 5 pm UTC", {"deadline": "2030-02-03T17:00:00Z"}),
        ("25/02/2030", {"deadline": "2030-02-25T23:59:59Z"}),
        ("within 1.5 hours", {"deadline": "2030-01-01T01:30:00Z"}),
    ],
)
def test_the_bound_is_read(text, bound):
    found = read_goal(goal(Time_bound=text), NOW)
    assert {key: found[key] for key in ("cycles", "deadline") if key in found} == bound


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (goal(Measurable=None), "no Measurable section"),
        (goal(Relevant=""), "Relevant section is empty"),
        (goal(Relevant="<!-- why? -->"), "Relevant section is empty"),
        (goal(Relevant=None, Achievable="Relevant people agree"), "no Relevant section"),
        (goal(Relevant=None) + "```\n## Relevant\nx\n```", "no Relevant section"),
        (goal(Time_bound="soon") + "\n## Notes\n5 cycles", "no cap on cycles and no deadline"),
        (goal(Time_bound="0 cycles"), "at least 1"),
        (goal(Time_bound="01/02/2030"), "01/02/2030"),
        (goal(Time_bound="2030-02-30"), "2030-02-30"),
        (goal(Time_bound="2030-02-03 17:00 PST"), "PST"),
        (goal(Time_bound="from 2030-02-03 to 2030-03-03"), "more than one deadline"),
        (goal(Time_bound="3 cycles, or 9 cycles"), "more than one cap"),
    ],
)
def test_a_goal_is_refused(text, said):
    with pytest.raises(BadInput, match=said):
        read_goal(text, NOW)
