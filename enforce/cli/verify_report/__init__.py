"""Shows what `tdd verify` found. Titles, reasons and test names come from the branch, and stay text."""

import json

from enforce.cli.verify_report.github import for_github
from enforce.cli.verify_report.junit import as_junit
from enforce.cli.verify_report.markdown import as_markdown
from enforce.cli.verify_report.text import as_text
from enforce.replay.verify import VerifyResult


def render(verdict: VerifyResult, style: str) -> str:
    styles = {"text": as_text, "json": _as_json, "markdown": as_markdown, "junit": as_junit, "github": for_github}
    return styles[style](verdict)


def _as_json(verdict: VerifyResult) -> str:
    answer = {
        "ok": not verdict.faults,
        "phase": verdict.phase,
        "refusals": [fault.as_json() for fault in verdict.faults],
        "message": verdict.headline,
        "base": verdict.commit_range.base,
        "tip": verdict.commit_range.tip,
        "commits": len(verdict.commit_range.commits),
        "shard": list(verdict.shard),
        "quick": verdict.is_quick,
        "checks": {"commits": verdict.history, "tip": verdict.tip},
        "slices": [row._asdict() for row in verdict.rows],
        "notices": [notice.as_json() for notice in verdict.notices],
        "suite_runs": verdict.suite_runs,
        "file_runs": verdict.file_runs,
        "retry_runs": verdict.retry_runs,
    }
    if sandbox := verdict.sandbox:
        answer["sandbox"] = {"kind": sandbox.kind, "reason": sandbox.reason, "confined": sandbox.confines_writes}
    return json.dumps(answer, indent=2)
