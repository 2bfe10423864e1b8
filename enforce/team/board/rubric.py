"""Reads the criteria by which work of taste is scored."""

import re

from enforce.rules.refusal import BadInput, Refusal
from enforce.team.board.markdown import DASHES, LISTED, lines_of, unemphasised

# Each criterion, and what earns a full score.
type Rubric = dict[str, str]


def read_rubric(document: str) -> dict[str, str]:
    """A list whose entries are `name: what earns a full score`."""
    hint = "List each criterion once, as `- name: what earns a full score`."
    try:
        listed = [line for line in lines_of(document) if line.style in LISTED]
    except ValueError as error:
        raise BadInput(Refusal("invalid-rubric", f"the rubric cannot be read: {error}", "Close it.")) from error
    rubric: dict[str, str] = {}
    for line in (line for line in listed if line.depth < listed[0].depth + 2):
        name, *meaning = re.split(rf":\s*|\s[{DASHES}]\s", unemphasised(line.text), maxsplit=1)
        if not name or name.casefold() in map(str.casefold, rubric):
            message = f"the rubric, line {line.number}: the name `{name}` is empty or given twice"
            raise BadInput(Refusal("invalid-rubric", message, hint))
        rubric[name] = "".join(meaning)
    if not rubric:
        raise BadInput(Refusal("invalid-rubric", "the rubric lists no criterion", hint))
    return rubric
