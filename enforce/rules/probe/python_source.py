"""Maps the positions that `ast` gives to byte offsets, and locates the tokens that it leaves out."""

import ast
import codecs
import io
import re
import tokenize
import warnings
from contextlib import suppress
from functools import cached_property
from itertools import accumulate

from enforce.rules.probe.tree import Source

_ENCODING_DECLARATION = re.compile(rb"\A((?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*)[-\w.]+")
# What may stand between two tokens, once comments are blanked.
_BLANKS = b" \t\f\r\n\\"
_CLOSING_PARENTHESIS = re.compile(rb"[\s\\]*\)")


def transcode_to_utf8(content: bytes) -> bytes:
    """Return the same program, line for line, in UTF-8. `content` that cannot be decoded is returned unchanged."""
    with suppress(SyntaxError, UnicodeError, LookupError):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        if not encoding.startswith("utf-8"):
            return _ENCODING_DECLARATION.sub(rb"\1utf-8", content.decode(encoding).encode())
    return content


class PythonSource(Source):
    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        body = content.removeprefix(codecs.BOM_UTF8)
        # Python ends a line at a lone carriage return too, but not at a form feed. So does `bytes.splitlines`.
        self._lines = body.splitlines()
        lengths = map(len, body.splitlines(keepends=True))
        self._line_offsets = list(accumulate(lengths, initial=len(content) - len(body)))
        self.normalized_text = b"".join(line + b"\n" for line in self._lines).decode()

    @cached_property
    def code(self) -> bytes:
        """The content with a space for each byte of a comment."""
        code = bytearray(self.content)
        with warnings.catch_warnings(action="ignore"):
            for token in tokenize.generate_tokens(io.StringIO(self.normalized_text).readline):
                if token.type == tokenize.COMMENT:
                    index, length = token.start[0] - 1, len(token.string.encode())
                    end = self._line_offsets[index] + len(self._lines[index])
                    code[end - length : end] = b" " * length
        return bytes(code)

    def get_span(self, syntax: ast.AST) -> tuple[int, int]:
        """Return the start and end offsets of `syntax`. A column in `ast` counts UTF-8 bytes."""
        position = vars(syntax)
        start = self._line_offsets[position["lineno"] - 1] + position["col_offset"]
        end = self._line_offsets[position["end_lineno"] - 1] + position["end_col_offset"]
        return start, end

    def trim_span(self, start: int, end: int) -> tuple[int, int]:
        """Return the span without its leading and trailing blanks and comments."""
        span = self.code[start:end]
        return end - len(span.lstrip(_BLANKS)), start + len(span.rstrip(_BLANKS))

    def find_parentheses(self, start: int, end: int) -> tuple[int, int] | None:
        """Return the span of the parentheses that directly enclose the given span, if there are any."""
        closing = _CLOSING_PARENTHESIS.match(self.code, end)
        if closing is None:
            return None
        index = start - 1
        while index > 0 and self.code[index] in _BLANKS:
            index -= 1
        return (index, closing.end()) if self.code[index] == ord("(") else None
