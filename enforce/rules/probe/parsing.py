"""Parses a file for the probe, or says why it cannot."""

from enforce.rules.probe.tree import SyntaxTree
from enforce.rules.syntax.languages import language_of
lazy from enforce.rules.probe.javascript_tree import build_javascript_tree
lazy from enforce.rules.probe.python_tree import build_python_tree

UNSUPPORTED_LANGUAGE = "only Python, JavaScript and TypeScript are read"
TOO_DEEP = "it is nested too deeply to analyse"
UNPARSED_SYNTAX = "the JavaScript and TypeScript grammar cannot parse this syntax"


class ParseError(Exception):
    """Its message is the cause to report for the file."""


def is_supported(path: str) -> bool:
    return language_of(path) in ("python", "javascript")


def parse_source(path: str, content: bytes) -> SyntaxTree:
    """Return the tree of `content`, which is in UTF-8. Raise ParseError if no part of it can be read."""
    if not is_supported(path):
        raise ParseError(UNSUPPORTED_LANGUAGE)
    if language_of(path) == "javascript":
        return build_javascript_tree(path, content)
    try:
        return build_python_tree(content)
    except SyntaxError as error:
        position = f" at line {error.lineno}" if error.lineno else ""
        raise ParseError(f"it has a syntax error{position}: {error.msg}") from error
    except UnicodeError as error:
        raise ParseError("it is not valid in its encoding") from error
    except (RecursionError, MemoryError) as error:
        # The parser raises MemoryError when its own stack overflows.
        raise ParseError(TOO_DEEP) from error
