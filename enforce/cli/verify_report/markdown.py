"""A verdict for a job summary or a comment on a pull request."""

import re

from enforce.cli.verify_report.text import COLUMNS, EXPECTATIONS, cells, checks_line, diff_lines, in_order
from enforce.replay.verify import VerifyResult
from enforce.rules.wording import printable, short
from enforce.team.pages import fence_for, fenced

# GitHub takes no comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
# Of the table of expectations. The whole diffs follow it.
_MOST_ROWS = 20
_MOST_LINES = 6
_MOST_WIDTH = 120


def _literal(text: str) -> str:
    """A code span: nothing else keeps a mention, an issue number or a bare address from becoming a link."""
    fence = fence_for(shown := printable(text), 1)
    return f"{fence} {shown} {fence}"


def _cell(text: str) -> str:
    # A table splits on a bar even inside a code span, and readers differ over a backslash before one.
    return _literal(re.sub(r"\\(?=\|)", r"\\ ", text)).replace("|", "\\|")


def as_markdown(verdict: VerifyResult) -> str:
    word, _, rest = verdict.headline.partition(": ")
    parts = [f"## tddlock: {word.lower()}", _literal(rest)]
    parts += _expectations(verdict)
    if verdict.rows:
        rows = [COLUMNS, ["---"] * len(COLUMNS), *((*cells(row)[:-1], _cell(row.title)) for row in verdict.rows)]
        parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    parts += [checks_line(verdict)] if verdict.commit_range.commits else []
    parts += ["### To mend"] if verdict.faults else []
    for fault in verdict.faults:
        refusal = fault.refusal
        parts.append(f"**{refusal.code}** in {short(fault.commit)}: {_literal(refusal.message)}")
        parts.append(fenced("\n".join([*diff_lines(fault.placed.detail), f"next: {printable(refusal.hint)}"]), "text"))
    parts += ["### For the reviewer"] if verdict.notices else []
    for notice in in_order(verdict.notices):
        parts.append(f"**{notice.kind}** in {short(notice.commit)}: {_literal(notice.message)}")
        parts += [fenced("\n".join(diff_lines(notice.diff)), "diff")] if notice.diff else []
    return _fitted(parts)


def _expectations(verdict: VerifyResult) -> list[str]:
    """No run can tell a changed behaviour from a bug whose test was changed to match, so a reader sees these first."""
    refused = [(f.refusal.test or f.refusal.path, f.diff, "**refused**") for f in verdict.faults if f.diff]
    shown = (notice for notice in in_order(verdict.notices) if notice.kind in EXPECTATIONS and notice.diff)
    told = [(n.test or n.path, n.diff, _cell(n.reason) if n.reason else "none on record") for n in shown]
    rows = [(_cell(name or ""), _side(diff, "-"), _side(diff, "+"), why) for name, diff, why in [*refused, *told]]
    table = [("test", "was", "now", "reason"), ("---",) * 4, *rows[:_MOST_ROWS]]
    more = [f"And {len(rows) - _MOST_ROWS} more, below."] if len(rows) > _MOST_ROWS else []
    return ["### Changed expectations", "\n".join(f"| {' | '.join(row)} |" for row in table), *more] if rows else []


def _side(diff: str, mark: str) -> str:
    changed = (line for line in diff_lines(diff) if line.startswith(mark) and not re.match(r"(---|\+\+\+) ", line))
    lines = [_cell(line[1:].strip()[:_MOST_WIDTH]) for line in changed if line[1:].strip()]
    more = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "<br>".join([*lines[:_MOST_LINES], *more]) or "nothing"


def _fitted(parts: list[str]) -> str:
    """Leaves out the longest parts, so that one large diff cannot push the findings after it off the page."""
    excess = sum(len(part) + 2 for part in parts) - _MOST_CHARACTERS
    dropped = set()
    for index in sorted(range(len(parts)), key=lambda index: (len(parts[index]), index), reverse=True):
        if excess > 0:
            dropped.add(index)
            excess -= len(parts[index]) + 2
    kept = [part for index, part in enumerate(parts) if index not in dropped]
    return "\n\n".join([*kept, *(["**Parts were left out for length.** `tdd verify` prints all."] if dropped else [])])
