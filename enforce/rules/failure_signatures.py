"""Compares two failures, without the parts that differ between any two runs."""

import re
from collections import Counter

from enforce.rules.report import Result

# Directories, random file names, addresses, ids, timestamps, durations, and line and port numbers.
_VOLATILE_TEXT = re.compile(
    r"(?<![\w.])(?:[A-Za-z]:)?(?:[/\\][\w.@+~-]+)+[/\\]|\btmp\w{6,}|\b0x[\da-fA-F]+\b"
    r"|\b[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}\b|\b\d{4}-\d\d-\d\d[T ][\d:.,]+|\b\d\d:\d\d:[\d.,]+"
    r"|\b\d+(?:\.\d+)? ?(?:[mµn]?s|seconds)\b|(?<=\w):\d+\b|\bline \d+"
)
# The source excerpt and the underline that a linter or a compiler prints with an error.
_SOURCE_EXCERPT = re.compile(r"\s*>?\s*\d*\s*[|│┃]|\s*\d+\s+[-+] |[\s~^·─╭╰┬-]*$")
_ERROR_COUNT = re.compile(r"(?i)(?<![\w:.])(\d+) (?:error|warning|problem|issue|offense|violation)s?\b")
_FIX_SUMMARY = re.compile(r"(?i)\b\d+ (?:hidden )?fix(?:able|es)?\b")
# Inside a word, a number is part of a rule's code or of a name.
_NUMBER_OR_PLURAL = re.compile(r"\b\d+\b|s\b")


def normalize_output(text: str) -> str:
    return " ".join(_VOLATILE_TEXT.sub("", text).split())


def is_same_failure(first: Result, second: Result) -> bool:
    """Compare the messages of two failed tests, or their outputs if either has no message."""
    if first.message and second.message:
        is_same_message = normalize_output(first.message) == normalize_output(second.message)
        return is_same_message and first.exception == second.exception
    return normalize_output(first.output) == normalize_output(second.output)


def list_new_errors(output: str, earlier_output: str) -> list[str]:
    """Return the lines of a check's `output` that report something that `earlier_output` does not.

    An error may move to another line or disappear. A second occurrence of the same error is new.
    """
    remaining = Counter(map(_normalize_check_line, earlier_output.splitlines()))
    earlier_count = max(map(int, _ERROR_COUNT.findall(earlier_output)), default=0)
    new_lines = []
    for line in output.splitlines():
        if _SOURCE_EXCERPT.match(line):
            continue
        if counts := _ERROR_COUNT.findall(line):
            if max(map(int, counts)) > earlier_count:
                new_lines.append(line)
        elif not _FIX_SUMMARY.search(line):
            key = _normalize_check_line(line)
            remaining[key] -= 1
            if remaining[key] < 0:
                new_lines.append(line)
    return new_lines


def _normalize_check_line(line: str) -> str:
    return " ".join(_NUMBER_OR_PLURAL.sub("", normalize_output(line)).split())
