"""Matches paths against gitignore-style patterns that were compiled to plain data."""

import re
import warnings
from collections.abc import Iterable
from typing import TypedDict
lazy from unicodedata import normalize

lazy from pathspec import GitIgnoreSpec

from enforce.rules.refusal import BadInput, Refusal

# The pattern as written, a piece of text that every match contains, and the regular expression.
type Pattern = list[str]


class PatternSet(TypedDict):
    include: list[Pattern]
    exclude: list[Pattern]


def normal(path: str, fold_case: bool) -> str:
    """The spelling under which two names for one file compare equal."""
    if not path.isascii():
        path = normalize("NFC", path)
    return path.lower() if fold_case else path


def covers(paths: Iterable[str], path: str, fold_case: bool = False) -> bool:
    """Whether the path is one of these, or lies below one."""
    spelled = normal(path, fold_case) + "/"
    return any(spelled.startswith(normal(other, fold_case) + "/") for other in paths)


def first_match(patterns: Iterable[Pattern], path: str, fold_case: bool = False) -> str | None:
    """The first pattern that matches, as it was written."""
    path = normal(path, fold_case)
    flags = re.DOTALL | (re.IGNORECASE if fold_case else 0)
    for written, needle, expression in patterns:
        # The text test spares a hook from compiling expressions that cannot match.
        if (needle.lower() if fold_case else needle) in path and re.search(expression, path, flags):
            return written
    return None


def set_match(patterns: PatternSet, path: str, fold_case: bool = False) -> str | None:
    found = first_match(patterns["include"], path, fold_case)
    return None if found is None or first_match(patterns["exclude"], path, fold_case) else found


def compile_pattern(written: str) -> Pattern:
    """Raises ValueError, with the cause, for a pattern that would not match what its author meant."""
    text = normal(written, False)
    if not text.isprintable():
        raise ValueError("it holds a control character")
    if text.startswith("!"):
        raise ValueError("`!` is not supported; list the exception under `exclude`")
    if re.search(r"\{[^}]*,[^}]*\}", text):
        raise ValueError("braces are not expanded; write one pattern for each choice")
    if "[[:" in text:
        raise ValueError("named classes are not supported; write a range such as [0-9]")
    # A backslash before a letter or a star is a Windows separator far more often than an escape.
    text = re.sub(r"\\(?=[\w*.]|$)", "/", text)
    text = "/" + text[2:] if text.startswith("./") else text
    if ".." in text.split("/"):
        raise ValueError("a pattern starts at the repository root and cannot hold `..`")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compiled = [p.regex for p in GitIgnoreSpec.from_lines([text]).patterns]
    except re.error as error:
        raise ValueError(str(error)) from error
    if not compiled or compiled[0] is None:
        raise ValueError("it matches nothing")
    literals = re.split(r"\[.*\]|\\.|[*?/\s]", text)
    return [written, max(literals, key=len), compiled[0].pattern]


def typed_pattern(written: str) -> Pattern:
    """For a pattern from the command line."""
    try:
        return compile_pattern(written)
    except ValueError as error:
        hint = "Write it as a line of .gitignore."
        raise BadInput(Refusal("usage", f"the pattern `{written}` cannot be used: {error}", hint)) from error
