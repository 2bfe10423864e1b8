"""A verdict for GitHub Actions: the text for the log, annotations, and the job summary."""

import os

from enforce.cli.verify_report.markdown import as_markdown
from enforce.cli.verify_report.text import as_text
from enforce.replay.verify import VerifyResult
from enforce.rules.report import file_of
from enforce.rules.wording import printable, short


def for_github(verdict: VerifyResult) -> str:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8", newline="\n") as stream:
            stream.write(as_markdown(verdict) + "\n")
    # The runner obeys commands that it finds in a log, so it is told not to while the branch's text goes by.
    token = os.urandom(16).hex()
    lines = [f"::stop-commands::{token}", as_text(verdict), f"::{token}::"]
    for fault in verdict.faults:
        refusal = fault.placed
        lines.append(
            _annotation("error", refusal.code, refusal.path or refusal.test, fault.line, refusal.message, refusal.hint)
        )
    for notice in verdict.notices:
        message = f"{short(notice.commit)}: {notice.message}"
        lines.append(_annotation("notice", notice.kind, notice.path or notice.test, notice.line, message))
    return "\n".join(lines)


def _annotation(level: str, code: str, place: str | None, line: int, *lines: str) -> str:
    file = ",file=" + _escaped(file_of(place)).replace(":", "%3A").replace(",", "%2C") if place else ""
    file += f",line={line}" if line else ""
    return f"::{level} title=tddlock {code}{file}::{'%0A'.join(map(_escaped, lines))}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
