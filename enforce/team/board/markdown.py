"""The lines of a document as people type it, which is often only nearly Markdown."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

DASHES = "\\-\u2010-\u2015\u2212"
LISTED = ("box", "number", "bullet")
# People indent lists by any amount, and write `[B-1]: title`. Markdown would take those for code and for a link.
# Only its blocks are wanted, and it takes quadratic time over what is inside a long line.
_PARSER = MarkdownIt("commonmark").disable(["code", "reference", "inline"])
# What is never closed takes the rest of the text, in these and in `_BOLD`, so that the rest is searched only once.
_COMMENT_IN_HTML = re.compile(r"(?s)(?P<comment><!--.*?-->)|<!--.*")
_COMMENT_IN_TEXT = re.compile(r"(?s)\\(?:`+|.)|(`{1,16})(?!`).*?(?<!`)\1(?!`)|`+|(?P<comment><!(?=--).*?-->)|<!--.*")
_CODE_OR_STARS = re.compile(r"(`[^`]*`)|\*\*(?=\S)(.+?)\*\*")
_BOLD = re.compile(rf"{_CODE_OR_STARS.pattern}|(?<!\w)__(?=\S)(?:(.+?)__(?![\w(]|\.\w)|(?P<rest>.+))")
# People also type markers that Markdown does not have, so the text of each line is searched for these.
_MARKER = re.compile(
    r"(?P<heading>#{1,6})\s*|(?P<row>\|)\s*"
    rf"|(?:(?:(?P<bullet>[*+\u2022\u25e6{DASHES}])\s+|(?P<number>\d{{1,3}})[.)]\s+|-(?=\[))?"
    r"(?P<box>(?:\[[ xX]?\](?!\()|[\u2610-\u2612])\s*)?)"
)


class Line(NamedTuple):
    """`style` is heading, row, box, number, bullet or plain. `depth` is a heading's level, or else the indent."""

    number: int
    style: str
    depth: int
    text: str


def lines_of(document: str) -> list[Line]:
    """Without blank lines, comments, front matter and code blocks. Raises ValueError for a block left open."""
    document = re.sub(r"\x1b\[[0-9;]*m|[\0\u200b\ufeff]", "", document.replace("\u00a0", " "))
    document = re.sub(r"(?s)\A---\n(?=\w+:).*?\n---(?=\n)", lambda found: "\n" * found[0].count("\n"), document)
    source, lines = document.split("\n"), list[Line]()
    for opener, token in pairwise([Token("", "", 0), *_PARSER.parse(document)]):
        start, end = token.map or (0, 0)
        if token.type == "fence" and len(token.content.splitlines()) >= end - start - 1:
            raise ValueError(f"the code block at line {start + 1} is never closed")
        if token.type in ("inline", "html_block"):
            numbered = enumerate(_without_comments(token, "\n".join(source[start:end])).split("\n"), start + 1)
            lines += [_line(number, raw) for number, raw in numbered if re.search(r"[^\s|:*_>-]", raw)]
        if opener.type == "heading_open" and lines and (lines[-1].number, lines[-1].style) == (end, "plain"):
            lines[-1] = lines[-1]._replace(style="heading", depth=int(opener.tag[1]))
    return lines


def _without_comments(token: Token, text: str) -> str:
    pattern = _COMMENT_IN_HTML if token.type == "html_block" else _COMMENT_IN_TEXT
    return pattern.sub(lambda found: "\n" * found[0].count("\n") if found["comment"] else found[0], text)


def _line(number: int, raw: str) -> Line:
    raw = re.sub(r"^\s*(> ?)+", "", raw).expandtabs(4)
    text = raw.strip()
    marker = _MARKER.match(text)
    assert marker
    style = next((name for name in ("heading", "row", "box", "number", "bullet") if marker[name]), "plain")
    depth = len(marker["heading"]) if style == "heading" else len(raw) - len(raw.lstrip())
    closing = {"heading": r"(?<!\s)\s+#+$", "row": r"(?<!\s)\s*\|$"}.get(style, "$")
    return Line(number, style, depth, re.sub(closing, "", text[marker.end() :]))


def unemphasised(text: str) -> str:
    """Without bold marks. Code spans stay as they are, and so does a name such as `__init__.py`."""
    return _BOLD.sub(_without_marks, text).strip()


def _without_marks(found: re.Match[str]) -> str:
    if found.lastgroup == "rest":
        return "__" + _CODE_OR_STARS.sub(_without_marks, found["rest"])
    return next(filter(None, found.groups()))
