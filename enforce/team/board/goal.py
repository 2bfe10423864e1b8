"""Reads a goal, which must be specific, measurable, achievable, relevant and bound in time."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NotRequired, TypedDict

from enforce.rules.refusal import BadInput, Refusal
from enforce.team.board.goal_limits import cycles_in, deadline_in
from enforce.team.board.markdown import DASHES, Line, lines_of, unemphasised

SECTIONS = {
    "specific": "specific",
    "measurable": "measure?able",
    "achievable": "achievable|attainable",
    "relevant": "relevant",
    "time-bound": f"time[ _{DASHES}]?(?:bound(?:ed)?|boxed|based)|timely",
}
_BOUND_HINT = "Under Time-bound, write a cap such as `10 cycles`, or a deadline such as `2030-12-31`."


class GoalText(TypedDict):
    title: str  # The document's first line, or that of its Specific section.
    sections: dict[str, str]  # The text of each of the five.
    cycles: NotRequired[int]  # The cap from the Time-bound section.
    deadline: NotRequired[str]  # The date from that section, in UTC.


def read_goal(document: str, now: datetime) -> GoalText:
    try:
        lines = lines_of(document)
    except ValueError as error:
        raise BadInput(Refusal("invalid-goal", f"the goal cannot be read: {error}", "Close it.")) from error
    sections = _sections(lines)
    refusals = []
    hint = "Give each of Specific, Measurable, Achievable, Relevant and Time-bound a heading and a sentence."
    for name in (name for name in SECTIONS if not sections.get(name)):
        flaw = "the goal's {} section is empty" if name in sections else "the goal has no {} section"
        refusals.append(Refusal("invalid-goal", flaw.format(name.capitalize()), hint))
    goal: GoalText = {"title": _title(lines) or sections.get("specific", "").partition("\n")[0], "sections": sections}
    try:
        if sections.get("time-bound"):
            _set_bound(goal, sections["time-bound"], now)
    except ValueError as error:
        refusals.append(Refusal("invalid-goal", f"the Time-bound section cannot be used: {error}", _BOUND_HINT))
    if refusals:
        raise BadInput(*refusals)
    return goal


def sections_in(document: str) -> dict[str, str]:
    with suppress(ValueError):
        return _sections(lines_of(document))
    return {}  # Whoever goes on to read it as a plan will say what is wrong.


def _set_bound(goal: GoalText, text: str, now: datetime) -> None:
    if cycles := cycles_in(text):
        goal["cycles"] = cycles
    if deadline := deadline_in(text, now):
        goal["deadline"] = deadline.strftime("%Y-%m-%dT%H:%M:%SZ")
    if not cycles and not deadline:
        raise ValueError("it has no cap on cycles and no deadline")


def _title(lines: list[Line]) -> str:
    if not lines or _label(lines[0]):
        return ""
    return re.sub(rf"(?i)^(?:smart )?goal(?:\s*[:{DASHES}]\s*|$)", "", unemphasised(lines[0].text))


def _label(line: Line) -> tuple[str, str] | None:
    """The section that this line begins, and what follows its name."""
    # In running text a name is a label only if something sets it off.
    is_set_off = line.style == "heading" or re.match(r"(\*\*|__)", line.text)
    ending = rf"[*_]*\s*+(?:\([^)]*\))?\s*(?:[:.|{DASHES}][*_]*(?:\s+|$)|:|${'|' if is_set_off else ''})"
    for name, spelling in SECTIONS.items():
        opening = rf"\W*?_?(?:(?:[SMART]|\d)\s*[.):(|{DASHES}]\s*)?"
        if found := re.fullmatch(rf"(?i){opening}(?:{spelling})(?![^\W_])\)?{ending}(.*)", unemphasised(line.text)):
            return name, found[1].strip()
    return None


def _sections(lines: list[Line]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    body: list[str] = []
    opener = None
    # A title such as "Specific fixes" is not a section, where a later line is.
    names = [label[0] if (label := _label(line)) else None for line in lines]
    for index, line in enumerate(lines):
        label = None if index == 0 and names[0] in names[1:] else _label(line)
        if label:
            opener, body = line, found.setdefault(label[0], [])
            body += filter(None, [label[1]])
        elif line.style == "heading" and not (opener and opener.style == "heading" and line.depth > opener.depth):
            opener, body = None, []
        else:
            body.append(unemphasised(line.text))
    return {name: "\n".join(found[name]) for name in SECTIONS if name in found}
