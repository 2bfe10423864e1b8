"""What a probe finds, and the comment with which an author accepts a finding."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from enforce.rules.wording import listed

FindingCode = Literal["fitted", "unexecuted", "survivor"]
FINDING_CODES: tuple[FindingCode, ...] = get_args(FindingCode)
REMEDIES = {
    "fitted": "Write code that works for any input.",
    "unexecuted": "Add a test that runs the line, or remove the line.",
    "survivor": "Add a test that fails with that change.",
}
HOW_TO_ACCEPT = "If the line is right as it is, end it with a comment such as `tdd: accept REASON`."
HOW_TO_ANALYSE = (
    "Remove the cause that the message names. To allow code that the probe cannot analyse, take `not-probed` out of "
    "`fail_on`."
)
_ACCEPTED = re.compile(
    r"(?:#|//|/\*).*?\btdd: ?accept\b(?P<code> (?:fitted|unexecuted|survivor)\b)?[ :,-]*(.*?)(?:\*/)?\s*$"
)
_MOST_WIDTH = 100


class Finding(NamedTuple):
    """With a `reason`, the author has accepted it."""

    code: FindingCode
    path: str
    line: int
    message: str
    reason: str = ""

    @property
    def sentence(self) -> str:
        return f"{self.path}:{self.line}: {self.message}" + (f"; accepted: {self.reason}" if self.reason else "")

    def as_json(self) -> dict[str, object]:
        return {key: value for key, value in self._asdict().items() if value}


class Omission(NamedTuple):
    """A part of the change that was not analysed. With no `lines`, it is the whole file."""

    path: str
    cause: str
    lines: frozenset[int] = frozenset()


def describe_omissions(omissions: Iterable[Omission]) -> list[str]:
    """Return one sentence for each cause, which lists the files and the line ranges that it applies to."""
    locations_by_cause: dict[str, list[str]] = {}
    for path, cause, lines in dict.fromkeys(omissions):
        starts = sorted(line for line in lines if line - 1 not in lines)
        ends = sorted(line for line in lines if line + 1 not in lines)
        ranges = [f"{start}-{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True)]
        locations_by_cause.setdefault(cause, []).append(f"{path}:{','.join(ranges)}" if ranges else path)
    return [f"{listed(locations, 10)}: {cause}" for cause, locations in locations_by_cause.items()]


def lines_of(content: bytes) -> list[str]:
    """As a parser and git count them, so that line N is at index N - 1."""
    return [line.removesuffix("\r") for line in content.decode(errors="replace").split("\n")]


def quoted_line(text: str) -> str:
    shown = " ".join(text.split())
    return f"`{shown if len(shown) <= _MOST_WIDTH else shown[:_MOST_WIDTH] + '...'}`"


def with_reason(finding: Finding, lines: Sequence[str]) -> Finding:
    """The comment may also stand alone on the line above, where a formatter may have moved it."""
    above = [line for line in lines[max(0, finding.line - 2) : finding.line - 1] if line.lstrip()[:1] in ("#", "/")]
    for found in filter(None, map(_ACCEPTED.search, [lines[finding.line - 1], *above])):
        if re.search(r"\w", found[2]) and (found["code"] or finding.code).strip() == finding.code:
            return finding._replace(reason=found[2].strip())
    return finding


def codes_to_probe(fail_on: Collection[str], runs: bool) -> list[FindingCode]:
    """For `green` and `verify`. A code that the config refuses is always looked for, or it could be passed unasked."""
    return [code for code in FINDING_CODES if runs or code == "fitted" or code in fail_on]
