"""Finds the lines of a reply that mean something to a run, such as `QUESTION: text`."""

import re
from typing import Literal

type Marker = Literal["CONCERN", "QUESTION", "REMEMBER", "CONFLICT"]
_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*(```|~~~).*?^[ \t]*\1")
_NOTHING = re.compile(
    r"(?i)(?:(?:none|n/a|nothing|no (?:questions?|concerns?|conflicts?))"
    r"(?: (?:found|here|yet|left|so far|for now|at (?:this time|present)|to \w+))?|<[^<>]*>|)\W*"
)
_OPENING = r"(?m)^(?P<opening>[ \t*`#-]*(?:\d+[.)][ *]+)?)"
# A list right below the line, such as the choices of a question. A bare marker has its text on the next line.
_BELOW = r"(?P<below>(?:\n[ \t]*(?:[-*]|\w[.)]) (?![*`]*[A-Z]+[*]*:).*)*)"


def marked(reply: str, marker: Marker) -> list[str]:
    """Quoted code does not count, and nor does a placeholder that was copied from the brief."""
    line = rf"{_OPENING}{marker}(?P<closing>[*]*:[*]*)(?P<text>[ \t]*\n(?!\W*[A-Z]+[*]*:).+|.*)"
    texts = []
    for found in re.finditer(line + (_BELOW if marker == "QUESTION" else ""), _CODE_BLOCK.sub("", reply)):
        text = found["text"].strip()
        # The whole line may be bold, or in backquotes.
        for mark in ("**", "`"):
            text = text.removesuffix(mark) if found["opening"].endswith(mark) and mark not in found["closing"] else text
        if not _NOTHING.fullmatch(text.strip("*` ")):
            texts.append(" ".join([text, *found.groupdict().get("below", "").split()]))
    return list(dict.fromkeys(texts))


def without_memories(reply: str) -> str:
    """For a reply that becomes a document which other agents read."""
    return re.sub(rf"{_OPENING}REMEMBER[*]*:[*]*(?:[ \t]*\n.+|.*)", "", reply).strip()
