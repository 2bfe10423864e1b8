"""Changes one member of a JSON object in its text, so that the user's layout and comments stay."""

import json
import re
from typing import NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Blanks them out, so that all else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else re.sub(r"[^\n]", " ", m[0]), text)


def _members(plain: str) -> list[_Member]:
    decode = json.JSONDecoder().raw_decode
    members: list[_Member] = []
    while (start := plain.find('"', members[-1].end if members else 0)) >= 0:
        key, after_key = decode(plain, start)
        value_start = len(plain) - len(plain[plain.index(":", after_key) + 1 :].lstrip())
        members.append(_Member(key, start, value_start, decode(plain, value_start)[1]))
    return members


def with_member(text: str, key: str, value: object) -> str:
    """A value of None removes the member. Raises ValueError if a comment would be lost."""
    plain = without_comments(text)
    members = _members(plain)
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "
    shown = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", f"\n{indent}")
    index = next((number for number, member in enumerate(members) if member.key == key), None)
    if index is None and members:
        start = end = members[-1].end
        new = f',\n{indent}"{key}": {shown}'
    elif index is None:
        start = end = plain.index("{") + 1
        new = f'\n{indent}"{key}": {shown}\n'
    elif value is not None:
        start, end, new = members[index].value_start, members[index].end, shown
    elif index:
        start, end, new = members[index - 1].end, members[index].end, ""
    else:
        start, end, new = members[0].start, members[1].start if members[1:] else members[0].end, ""
    if text[start:end] != plain[start:end]:
        raise ValueError(f"a comment at `{key}` would be lost")
    return text[:start] + new + text[end:]
