"""Reads an agent's terminal screen, by the patterns that its harness has."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from enforce.harnesses.harness import Client

_ESCAPE = re.compile(r"(\x1b\[[0-9;:]*m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f])")
# How many lines with text, above the input box, can belong to a client's status.
_STATUS_LINES = 12


class Answer(NamedTuple):
    text: str
    is_partial: bool


class Screen:
    """`draft` is what is typed in the input box, or None if the cursor is in no such box."""

    def __init__(self, client: Client, coloured: Sequence[str], cursor_line: int, title: str = "") -> None:
        self._client = client
        lines = [_ESCAPE.sub("", line) for line in coloured]
        borders = [number for number, line in enumerate(lines) if re.match(client.border, line)]
        top = max((number for number in borders if number < cursor_line), default=None)
        bottom = min((number for number in borders if number > cursor_line), default=None)
        self.draft: str | None = None
        self._above, below = lines, list[str]()
        if top is not None and bottom is not None and re.match(client.prompt, lines[top + 1]):
            typed = "\n".join(map(_without_placeholder, coloured[top + 1 : bottom]))
            self.draft = re.sub(client.prompt, "", typed, count=1).strip()
            self._above, below = lines[:top], lines[bottom + 1 :]
        status = [line for line in self._above if line.strip()][-_STATUS_LINES:]
        signs = ((client.busy_above, status), (client.busy_below, below), (client.busy_title, [title]))
        self.is_busy = any(_any_match([pattern], where) for pattern, where in signs if pattern)

    def answer_after(self, tag: str) -> Answer | None:
        """The agent's last message below the line with the tag, without what the client draws around it."""
        asked = next((number for number, line in enumerate(self._above) if tag in line), -1)
        lines = self._above[asked + 1 :]
        starts = [number for number, line in enumerate(lines) if re.match(self._client.answer, line)]
        if starts:
            lines = [re.sub(self._client.answer, "  ", lines[starts[-1]], count=1), *lines[starts[-1] + 1 :]]
        elif asked > 0:
            return None
        elif lines and lines[0][:1].strip():
            lines = lines[1:]  # A client may pin the question to the top of the screen.
        # A message is indented, so whatever starts at the margin is the client's own.
        message = takewhile(lambda line: not line[:1].strip(), lines)
        kept = [line[2:].rstrip() for line in message if not _any_match(self._client.decoration, [line])]
        text = "\n".join(kept).strip("\n")
        return Answer(text, not starts) if text else None


def _any_match(patterns: Iterable[str], lines: Sequence[str]) -> bool:
    return any(re.search(pattern, line) for pattern in patterns for line in lines)


def _without_placeholder(coloured: str) -> str:
    """An empty box shows a suggestion in dim letters, the first of which may be drawn as the cursor."""
    spans: list[tuple[str, bool, bool]] = []
    dim = inverse = False
    for piece in filter(None, _ESCAPE.split(coloured)):
        if piece.startswith("\x1b["):
            # The numbers of a colour are no attributes.
            for code in re.sub(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)", "39", piece[2:-1]).split(";"):
                dim = code == "2" or (dim and code not in ("", "0", "22"))
                inverse = code == "7" or (inverse and code not in ("", "0", "27"))
        elif not _ESCAPE.match(piece):
            if dim and spans and spans[-1][2] and len(spans[-1][0]) == 1:
                spans.pop()
            spans.append((piece, dim, inverse))
    return "".join(text for text, is_dim, _ in spans if not is_dim)
