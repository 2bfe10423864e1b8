"""Reads what `cargo test` printed: the compiler's messages as JSON, and the results as text."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

# A test that ends its process leaves its line unfinished, and the next heading follows on that.
_HEADING = re.compile(r"(?m) {3}(?:Running .*?\((.+)\)|Doc-tests (\S+))$")
_BLOCK = re.compile(r"(?m)^running (\d+) tests?$")
# What a test's child process prints may come between the name and the outcome.
_TEST = re.compile(r"(?m)(?:^|\b)test (\S+|.+? \(line \d+\))(?: - [a-z ]+)? \.\.\. (ignored\b,? ?(.*))?")
_SUMMARY = re.compile(r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_FAILURES = re.compile(r"\nfailures:\n((?: {4}.+\n)+)\ntest result")


class Complaint(NamedTuple):
    """An error of the compiler's. The file is as it was printed, and `offset` counts bytes."""

    file: str
    offset: int
    code: str
    message: str
    output: str


class Outcome(NamedTuple):
    # `ok`, `ignored` or `FAILED`.
    state: str
    output: str = ""


class Section(NamedTuple):
    """The run of one test program, or of one crate's doctests."""

    # The program's file name, which is empty for doctests.
    program: str
    outcomes: dict[str, Outcome]
    has_harness: bool
    is_whole: bool
    text: str


def _messages(text: str, reason: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.split("\n") if line.startswith(f'{{"reason":"{reason}"')]


def plain_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if not line.startswith('{"reason":')]


def programs_in(text: str) -> dict[str, str]:
    """The first file of each test program, by the program's file name."""
    built = (message for message in _messages(text, "compiler-artifact") if message["executable"])
    return {re.split(r"[\\/]", message["executable"])[-1]: message["target"]["src_path"] for message in built}


def complaints_in(text: str) -> Iterator[Complaint]:
    for error in (message["message"] for message in _messages(text, "compiler-message")):
        for span in (span for span in error["spans"] if span["is_primary"] and error["level"] == "error"):
            # An error inside a macro belongs to the line that called it.
            while span["expansion"]:
                span = span["expansion"]["span"]
            code = error["code"]["code"] if error["code"] else ""
            yield Complaint(span["file_name"], span["byte_start"], code, error["message"], error["rendered"].strip())


def sections_in(text: str) -> Iterator[Section]:
    headings = list(_HEADING.finditer(text))
    for heading, end in zip(headings, [*(later.start() for later in headings[1:]), len(text)], strict=False):
        body, program = text[heading.end() : end], re.split(r"[\\/]", heading[1] or "")[-1]
        _, *blocks = _BLOCK.split(body)
        read = [_block(int(count), block) for count, block in zip(blocks[::2], blocks[1::2], strict=True)]
        outcomes = {name: outcome for found, _ in read for name, outcome in found.items()}
        yield Section(program, outcomes, bool(read) or not program, all(is_whole for _, is_whole in read), body)


def _block(count: int, text: str) -> tuple[dict[str, Outcome], bool]:
    """The outcomes, and whether they are all that the summary counts."""
    listing, failures, summary = text.partition("\nfailures:\n")[0], _FAILURES.findall(text), _SUMMARY.findall(text)
    outcomes = {name: Outcome("ignored" if ignored else "ok", why) for name, ignored, why in _TEST.findall(listing)}
    printed = dict(re.findall(r"(?ms)^---- (.+?) stdout ----\n(.*?)(?=^---- .+? stdout ----$|^failures:$)", text))
    for name in (line.strip() for line in failures[-1].splitlines()) if failures else ():
        outcomes[name] = Outcome("FAILED", printed.get(name, ""))
    counted = [sum(outcome.state == state for outcome in outcomes.values()) for state in ("ok", "FAILED", "ignored")]
    return outcomes, bool(summary) and counted == list(map(int, summary[-1])) and len(outcomes) == count
