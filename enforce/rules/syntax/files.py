"""Picks the reader for a file by its name. A file in another language, or one that does not parse, is one part."""

from contextlib import suppress
from functools import lru_cache

lazy from tree_sitter import Node

from enforce.rules.plain_shape import UNPARSED, text_digest
from enforce.rules.shape import shape_of
from enforce.rules.syntax import python
from enforce.rules.syntax.languages import is_unparsed_code, language_of
from enforce.rules.syntax.outline import Outline, Part
lazy from enforce.rules.syntax import go
lazy from enforce.rules.syntax.items import Item, part_of
lazy from enforce.rules.syntax.javascript import parts as javascript_parts
lazy from enforce.rules.syntax.javascript.errors import find_errors
lazy from enforce.rules.syntax.javascript.masks import parse_masked
lazy from enforce.rules.syntax.rust import parts as rust_parts
lazy from enforce.rules.syntax.rust.tree import roots_of


@lru_cache(maxsize=512)
def outline_of(path: str, content: bytes | None) -> Outline:
    """`content` is None for an absent file."""
    if content is None:
        return Outline()
    try:
        return Outline(_list_parts(path, content))
    except UNPARSED as error:
        text = "(binary)" if b"\0" in content else content.decode(errors="replace")
        return Outline([Part("", "effect", (), shape_of(path, content), text)], _describe_error(error))


def _list_parts(path: str, content: bytes) -> list[Part]:
    match language_of(path):
        case "python":
            return python.parts_of(content)
        case "javascript":
            return javascript_parts.parts_of(parse_masked(path, content))
        case "go":
            return [part_of(item, content, go.form_of_item(item, content)) for item in go.items_of(content)]
        case "rust":
            return [part_of(item, content) for item in items_of(path, content)]
    raise ValueError("tdd has no parser for its language")


def _describe_error(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"line {error.lineno} does not parse: {error.msg}" if error.lineno else f"it has {error.msg}"
    if isinstance(error, RecursionError | MemoryError):
        return "it is nested too deeply to parse"
    return str(error)


def describe_fallback(path: str, *versions: bytes | None) -> str:
    """Return a clause for a refusal or a notice if one of `versions` was not fully analysed, and "" otherwise.

    Data files and snapshots have no tests to tell apart, so text is their normal comparison.
    """
    language = language_of(path)
    for content in filter(None, versions):
        if language == "json" and shape_of(path, content) == text_digest(content):
            return f"; {path} was compared as text, since it is not valid JSON"
        if language == "json" or (language == "text" and not is_unparsed_code(path)):
            continue
        if reason := outline_of(path, content).opaque_reason:
            unit = "as text" if shape_of(path, content) == text_digest(content) else "as a whole, not test by test"
            return f"; {path} was compared {unit}, since {reason}"
        if errors := [error for root in _list_roots(path, content) for error in find_errors(root)]:
            line = errors[0].start_point.row + 1
            return f"; line {line} of {path} was compared token by token, since the parser does not support its syntax"
    return ""


def _list_roots(path: str, content: bytes) -> list[Node]:
    """Return the trees in which an error node weakens the comparison. Go's tokens do not come from its parser."""
    if language_of(path) == "javascript":
        return [parse_masked(path, content).root]
    return roots_of(content) if language_of(path) == "rust" else []


def items_of(path: str, content: bytes, is_all_tests: bool = False) -> list[Item]:
    """Of the test code in a Go or Rust file. With `is_all_tests`, that is all of it, whatever its name."""
    if language_of(path) == "go":
        return go.items_of(content)
    return rust_parts.items_of(content, is_all_tests or rust_parts.is_test_path(path))


def loadable(path: str, content: bytes, other: bytes) -> bytes:
    """The file, made to load on the code that its `other` version was written for, as far as imports go."""
    with suppress(*UNPARSED):
        if language_of(path) == "python":
            return python.loadable(content, other)
        if language_of(path) == "javascript":
            return javascript_parts.loadable(path, content, other)
    return content
