"""Shows what `tdd prove` found."""

import json
from collections.abc import Sequence

from enforce.cli.verify_report.text import fault_lines
from enforce.git.ranges import CommitRange
from enforce.replay.findings import status_of
from enforce.replay.prove import ProveResult
from enforce.rules.wording import counted, listed, printable, short

_MOST_TESTS = 20


def _headline(commit_range: CommitRange, proofs: Sequence[ProveResult]) -> str:
    if any(proof.faults for proof in proofs):
        return f"NOT PROVED: {commit_range.name}"
    tests = {test for proof in proofs for test in proof.tests}
    if not tests:
        return f"PROVED: {commit_range.name} changes no source, so it needs no test"
    verbs = "fails without the change and passes" if len(tests) == 1 else "fail without the change and pass"
    return f"PROVED: {counted(len(tests), 'test')} {verbs} with it ({commit_range.name})"


def _list_known_failures(proofs: Sequence[ProveResult]) -> list[str]:
    return sorted({test for proof in proofs for test in proof.known_failures})


def proofs_text(commit_range: CommitRange, proofs: Sequence[ProveResult], each: bool) -> str:
    lines = [_headline(commit_range, proofs)]
    for proof in proofs:
        if each:
            lines.append(f"  {short(proof.commit)}: {listed(proof.source) or 'no source changed'}")
        indent = "    " if each else "  "
        lines += [f"{indent}{test}" for test in proof.tests[:_MOST_TESTS]]
        if len(proof.tests) > _MOST_TESTS:
            lines.append(f"{indent}and {len(proof.tests) - _MOST_TESTS} more, which --json lists")
    if known_failures := _list_known_failures(proofs):
        lines.append(f"NOTICE: still failing, as at the base: {listed(known_failures, _MOST_TESTS)} [known-failure]")
    return "\n".join([*map(printable, lines), *fault_lines([fault for proof in proofs for fault in proof.faults])])


def proofs_json(commit_range: CommitRange, proofs: Sequence[ProveResult]) -> str:
    refusals = [fault.as_json() for proof in proofs for fault in proof.faults]
    answer = {"ok": not refusals, "phase": None, "refusals": refusals, "message": _headline(commit_range, proofs)}
    tests = list(dict.fromkeys(test for proof in proofs for test in proof.tests))
    each = [{"commit": p.commit, "status": status_of(p.faults), "source": p.source, "tests": p.tests} for p in proofs]
    found = {"base": commit_range.base, "tip": commit_range.tip, "tests": tests, "changes": each}
    return json.dumps(answer | found | {"known_failures": _list_known_failures(proofs)}, indent=2)
