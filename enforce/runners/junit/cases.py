"""Reads the test cases of a JUnit XML report, which is as untrusted as the tests that wrote it."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

lazy from defusedxml.ElementTree import fromstring

from enforce.rules.report import FAILED, PASSED, Result
from enforce.runners.junit.stand_ins import Meaning, meaning_of

_MOST_LINES = 40
# Runners copy what a test printed into the report, colours included, though XML forbids those characters.
_FORBIDDEN = re.compile(rb"(?:\x1b|&#27;|&#x1[bB];)\[[\d;]*m|[\x01-\x08\x0b\x0c\x0e-\x1f]|&#27;|&#x1[bB];")
# unittest-xml-reporting ends each suite's name with this.
_TIME_OF_RUN = re.compile(r"-\d{14}$")


class Case(NamedTuple):
    meaning: Meaning
    groups: tuple[str, ...]
    file: str
    result: Result


def read_cases(document: bytes) -> list[Case]:
    """Raises ValueError, with the cause, for anything but a JUnit report without a DTD."""
    try:
        root = fromstring(_FORBIDDEN.sub(b"", document), forbid_dtd=True)
        if root.tag not in ("testsuites", "testsuite"):
            raise ValueError(f"it starts with <{root.tag}>")
        return list(_cases(root, (), ""))
    except (ParseError, LookupError, RecursionError) as error:
        raise ValueError(str(error)) from error


def within(output: bytes) -> bytes | None:
    """The report in a command's output, without what was printed around it."""
    found = re.search(rb"<(testsuites?)\b.*</\1>|<testsuites?\b[^>]*/>", output, re.DOTALL)
    return found.group() if found else None


def _cases(element: Element, groups: tuple[str, ...], file: str) -> Iterator[Case]:
    file = element.get("file", file)
    if element.tag == "testcase":
        result = _result(element)
        meaning = meaning_of(element.get("name", ""), element.get("classname", ""), "".join(groups[-1:]), result)
        yield Case(meaning, groups, file, result)
        return
    if element.tag == "testsuite" and element.get("name"):
        groups = (*groups, _TIME_OF_RUN.sub("", element.get("name", "")))
    for child in element:
        yield from _cases(child, groups, file)


def _result(case: Element) -> Result:
    children = {child.tag: child for child in case}
    skipped, failure = children.get("skipped"), children.get("failure", children.get("error"))
    if skipped is not None and (failure is None or skipped.get("type") == "todo"):
        return Result("todo" if skipped.get("type") == "todo" else "skipped", message=skipped.get("message", ""))
    if failure is not None:
        lines, half = (failure.text or "").strip().splitlines(), _MOST_LINES // 2
        # Some languages give the error at the top of a traceback, and some at its end.
        shown = lines if len(lines) <= _MOST_LINES else [*lines[:half], "...", *lines[-half:]]
        text = "\n".join(line[:300] for line in shown)
        message = failure.get("message") or text
        return Result(FAILED, "unknown", "", message, text or message, weak=True)
    told = {case.get(key, "").lower() for key in ("status", "result")}
    if told & {"fail", "failed", "failure", "error"}:
        return Result(FAILED, "unknown", weak=True)
    if told & {"notrun", "disabled", "skipped", "skip", "suppressed", "ignored", "pending", "todo"}:
        return Result("skipped")
    if children.keys() & {"flakyFailure", "flakyError", "rerunFailure", "rerunError"}:
        return Result("retried", message="It passed only after it had failed.")
    return Result(PASSED)
