"""Splits Go source into tokens, in one spelling for all that gofmt makes of them.

Go's lexical grammar does not change between releases, so this also covers syntax that the parser lacks.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<newline>\n)
    |(?P<literal>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)
    |(?P<number>0[xX](?:[pP][+-]|[\w.])*|\.?\d(?:[eE][+-]|[\w.])*)
    |(?P<word>[\w\x80-\xff]+)
    |(?P<operator>\.\.\.|<-|\+\+|--|&&|\|\||(?:<<|>>|&\^|[-+*/%&|^<>=!:])=?|\S)""",
    re.VERBOSE | re.DOTALL,
)
# The keywords after which a line break does not end the statement.
_CONTINUING_KEYWORDS = {"case", "chan", "const", "default", "defer", "else", "for", "func", "go", "goto", "if"}
_CONTINUING_KEYWORDS |= {"import", "interface", "map", "package", "range", "select", "struct", "switch", "type", "var"}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_DIRECTIVE = re.compile(r"//(line |extern |export |[a-z0-9]+:[a-z0-9])")
_EXAMPLE_OUTPUT = re.compile(r"//\s*(unordered )?output:", re.IGNORECASE)


class Token(NamedTuple):
    text: str
    start: int
    end: int
    # The comments before this token. Only the last token of a list has empty `text`.
    comments: tuple[str, ...] = ()


def split_tokens(content: bytes, start: int = 0, end: int | None = None) -> list[Token]:
    """Return the tokens of `content[start:end]`, with a ";" wherever the compiler inserts one."""
    end = len(content) if end is None else end
    tokens: list[Token] = []
    comments: list[str] = []
    can_end_statement = False
    for match in _TOKEN.finditer(content, start, end):
        kind, text = match.lastgroup, match[0].decode(errors="surrogateescape").replace("\r", "")
        if kind in ("comment", "newline"):
            if can_end_statement and "\n" in text:
                tokens.append(Token(";", tokens[-1].end, tokens[-1].end))
                can_end_statement = False
            if kind == "comment":
                comments.append(text)
        else:
            token = Token(text.lower() if kind == "number" else text, *match.span())
            # gofmt moves other punctuation across comments.
            if kind != "operator" or text in (")", "}"):
                token, comments = token._replace(comments=tuple(comments)), []
            tokens.append(token)
            is_operand = kind != "operator" and text not in _CONTINUING_KEYWORDS
            can_end_statement = is_operand or text in (")", "]", "}", "++", "--")
    return [*tokens, Token("", end, end, tuple(comments))]


def match_brackets(tokens: Sequence[Token]) -> dict[int, int]:
    """Map the index of each opening bracket to that of its closing bracket. Raises SyntaxError if unbalanced."""
    pairs, stack = {}, list[int]()
    for index, token in enumerate(tokens):
        if token.text in _BRACKETS:
            stack.append(index)
        elif token.text in _BRACKETS.values():
            if not stack or _BRACKETS[tokens[stack[-1]].text] != token.text:
                raise SyntaxError("unbalanced brackets")
            pairs[stack.pop()] = index
        elif token.text in ('"', "'", "`"):
            raise SyntaxError("unterminated literal")
    if stack:
        raise SyntaxError("unbalanced brackets")
    return pairs


def split_declarations(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Yield the tokens of each top-level declaration. Raises SyntaxError if the brackets are unbalanced."""
    pairs = match_brackets(tokens)
    start = index = 0
    while index < len(tokens):
        if tokens[index].text in (";", ""):
            if index > start:
                yield tokens[start:index]
            start = index + 1
        index = pairs.get(index, index) + 1


def normalize_tokens(tokens: Sequence[Token]) -> list[str]:
    """Return the texts without what gofmt changes. Raises SyntaxError if the brackets are unbalanced."""
    pairs = match_brackets(tokens)
    redundant = _find_redundant_parentheses(tokens, pairs)
    texts = ["go"]
    index = 0
    while index < len(tokens):
        token = tokens[index]
        texts += _normalize_comments(token.comments)
        following = tokens[index + 1].text if token.text else ""
        if token.text == "import" and following == "(":
            texts += ["import", *_sort_imports(tokens[index + 2 : pairs[index + 1] + 1])]
            index = pairs[index + 1]
        elif index not in redundant and not (token.text in (",", ";") and following in (")", "]", "}", ";", "")):
            texts.append(token.text)
        index += 1
    return texts


def _find_redundant_parentheses(tokens: Sequence[Token], pairs: dict[int, int]) -> set[int]:
    """Those that gofmt removes: doubled ones, and those around a condition or a single result type."""
    redundant = set()
    for opening, closing in pairs.items():
        if tokens[opening].text != "(" or opening == 0:
            continue
        previous, following = tokens[opening - 1].text, tokens[closing + 1].text
        is_doubled = previous == "(" and pairs[opening - 1] == closing + 1
        is_condition = previous in ("if", "for", "switch", "range", ";") and following == "{"
        is_result = previous == ")" and following == "{" and closing > opening + 1
        if is_doubled or is_condition or is_result:
            redundant |= {opening, closing}
    return redundant


def _sort_imports(tokens: Sequence[Token]) -> list[str]:
    specs = " ".join(token.text for token in tokens[:-1]).split(";")
    comments = [" ".join(_normalize_comments([comment])) for token in tokens for comment in token.comments]
    return [*sorted({spec.strip() for spec in specs} - {""}), *sorted(comments)]


def _normalize_comments(comments: Sequence[str]) -> list[str]:
    """gofmt reflows doc comments and moves their directives last. It leaves an example's expected output alone."""
    words, exact_lines = [], []
    is_output = False
    for comment in comments:
        is_output = is_output or bool(_EXAMPLE_OUTPUT.match(comment))
        if is_output or _DIRECTIVE.match(comment):
            exact_lines.append(comment.rstrip())
        else:
            words += [word for word in comment[2:].removesuffix("*/").split() if word not in ("*", "+", "-", "•", "#")]
    return ["// " + " ".join(words), *exact_lines] if words else exact_lines
