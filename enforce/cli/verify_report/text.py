"""A verdict for a terminal or a log."""

from collections.abc import Sequence

from enforce.replay.findings import Fault, Notice, Row
from enforce.replay.verify import VerifyResult
from enforce.rules.wording import counted, printable, refusal_lines, short

COLUMNS = ("commit", "outcome", "RED", "GREEN", "slice")
# The notices that show a change to what a test expects, in the order in which a reviewer should read them.
EXPECTATIONS = ("test-loosened", "expectation-changed", "edit-unjudged", "override", "amendment", "feature-removed")


def in_order(notices: Sequence[Notice]) -> list[Notice]:
    return sorted(notices, key=lambda n: EXPECTATIONS.index(n.kind) if n.kind in EXPECTATIONS else len(EXPECTATIONS))


def cells(row: Row) -> tuple[str, ...]:
    return (short(row.commit), row.outcome, *("-" if s == "none" else s for s in (row.red, row.green)), row.title)


def checks_line(verdict: VerifyResult) -> str:
    runs = f"{counted(verdict.suite_runs, 'suite run')}, {counted(verdict.file_runs, 'run')} of single files"
    return f"phases and hashes: {verdict.history}; the tip: {verdict.tip}; {runs}"


def diff_lines(diff: str) -> list[str]:
    lines = diff.expandtabs(4).replace("\r\n", "\n").strip("\n").split("\n")
    return list(map(printable, lines)) if diff else []


def fault_lines(faults: Sequence[Fault]) -> list[str]:
    refused, unjudged = ([f.placed for f in faults if f.is_verdict == wanted] for wanted in (True, False))
    return [*refusal_lines("REFUSED", refused), *refusal_lines("NO VERDICT", unjudged)]


def as_text(verdict: VerifyResult) -> str:
    lines = [printable(verdict.headline)]
    if not verdict.commit_range.commits:
        return "\n".join([*lines, "next: To judge older commits, name them: `tdd verify BASE..HEAD`."])
    table = [COLUMNS, *map(cells, verdict.rows)] if verdict.rows else []
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines += ["  " + printable("  ".join(map(str.ljust, row, widths, strict=True)).rstrip()) for row in table]
    lines.append(f"  {checks_line(verdict)}")
    for notice in in_order(verdict.notices):
        lines.append(f"NOTICE: {short(notice.commit)}: {printable(notice.message)} [{notice.kind}]")
        lines += [f"    | {line}".rstrip() for line in diff_lines(notice.diff)]
    return "\n".join([*lines, *fault_lines(verdict.faults)])
