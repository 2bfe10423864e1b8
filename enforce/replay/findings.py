"""What a replay finds: faults that refuse a branch, notices for its reviewer, and a row for each slice."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, get_args

from enforce.rules.codes import NoticeKind
from enforce.rules.edits import EditKind, is_refused
from enforce.rules.lock import SliceOutcome
from enforce.rules.probe.findings import FINDING_CODES, HOW_TO_ACCEPT, HOW_TO_ANALYSE, REMEDIES
from enforce.rules.refusal import CommandError, Refusal, Refused
from enforce.rules.wording import quoted, short

# What became of a slice's RED or GREEN.
type Replayed = Literal["proved", "shared", "refused", "no-verdict", "none", "other-shard"]


class Fault(NamedTuple):
    """Without `is_verdict`, a run gave nothing to judge."""

    refusal: Refusal
    commit: str
    slice: str | None = None
    is_verdict: bool = True
    # Of the edit to a test that is refused.
    diff: str = ""
    line: int = 0

    def as_json(self) -> dict[str, object]:
        facts = {"commit": self.commit, "slice": self.slice, "diff": self.diff, "line": self.line}
        return {**self.refusal.as_json(), **{key: value for key, value in facts.items() if value}}

    @property
    def placed(self) -> Refusal:
        """The refusal, saying which commit it is about."""
        message = f"{short(self.commit)}: {self.refusal.message}"
        return self.refusal._replace(message=message, detail=self.diff + self.refusal.detail)


class Notice(NamedTuple):
    """Allowed, but worth a reviewer's look."""

    kind: NoticeKind
    message: str
    commit: str
    slice: str | None = None
    path: str | None = None
    test: str | None = None
    diff: str = ""
    reason: str = ""
    # How the old version of a test fails on the new code.
    output: str = ""
    line: int = 0

    def as_json(self) -> dict[str, str | int]:
        return {key: value for key, value in self._asdict().items() if value}


class Row(NamedTuple):
    id: str
    title: str
    commit: str
    outcome: SliceOutcome
    tests: list[str]
    red: Replayed = "none"
    green: Replayed = "none"


class Findings(NamedTuple):
    faults: Sequence[Fault] = ()
    notices: Sequence[Notice] = ()
    rows: Sequence[Row] = ()


def with_refused_notices(findings: Findings, fail_on: Collection[str]) -> Findings:
    refused = [notice for notice in findings.notices if is_refused(notice.kind, notice.reason, fail_on)]
    faults = [
        Fault(Refusal(n.kind, n.message, _answer(n), n.path, n.test, n.output), n.commit, n.slice, True, n.diff, n.line)
        for n in refused
    ]
    return Findings([*findings.faults, *faults], [n for n in findings.notices if n not in refused], findings.rows)


def _answer(notice: Notice) -> str:
    on_record = f'`tdd amend {quoted(notice.path or "FILE")} --reason "..."`'
    if notice.kind == "test-loosened":
        return f"Put the test back, and mend the code. If the change is meant, run {on_record} and commit."
    if notice.kind in FINDING_CODES:
        return f"{REMEDIES[notice.kind]} {HOW_TO_ACCEPT}"
    if notice.kind == "not-probed":
        return HOW_TO_ANALYSE
    if notice.kind == "flaky-test":
        return "The config of the range's base lists this notice in `fail_on`. Make the test deterministic, and commit."
    if notice.kind == "not-run":
        return "The config of the range's base lists this notice in `fail_on`. Have a suite or a check there run it."
    if not is_refused(notice.kind, "a reason", [notice.kind]):
        return f"The config's `fail_on` asks for a reason: run {on_record} and commit."
    return "The config of the range's base lists this notice in `fail_on`. Take that change out of the branch."


def exit_code(faults: Sequence[Fault]) -> int:
    """One refusal settles it, whatever else could not be run."""
    return 1 if any(fault.is_verdict for fault in faults) else 3 if faults else 0


def status_of(faults: Sequence[Fault]) -> Replayed:
    return "refused" if exit_code(faults) == 1 else "no-verdict" if faults else "proved"


def unjudged(error: CommandError, commit: str, slice_id: str | None = None) -> list[Fault]:
    """A run that gave no verdict, or a failed build. Its log does not outlive the replay, so only its end is kept."""
    # The tip runs every suite that can be found, so this may be one that no step ever ran.
    unwanted = ' To leave a suite out, list it with `"enabled": false` in the config of the range\'s base.'
    refusals = (r._replace(hint=r.hint + unwanted) if r.code == "runner-missing" else r for r in error.refusals)
    return [
        Fault(refusal._replace(log="", path=None), commit, slice_id, isinstance(error, Refused)) for refusal in refusals
    ]


def deduplicate_faults(faults: Sequence[Fault]) -> list[Fault]:
    """Several runs may be inconclusive or flaky on one test. Keep the first fault that says so."""
    seen, kept = set(), []
    for fault in faults:
        key = (fault.refusal.code, fault.refusal.test, fault.is_verdict)
        is_repeatable = fault.refusal.test and (not fault.is_verdict or fault.refusal.code == "flaky-test")
        if not (is_repeatable and key in seen):
            kept.append(fault)
        seen.add(key)
    return kept


def deduplicate_flaky_notices(notices: Sequence[Notice]) -> list[Notice]:
    first_by_test = {notice.test: notice for notice in reversed(notices) if notice.kind == "flaky-test"}
    return [notice for notice in notices if notice.kind != "flaky-test" or notice is first_by_test[notice.test]]


def each_diff_once(notices: Sequence[Notice], faults: Sequence[Fault]) -> list[Notice]:
    """One edit may be found as that of a commit, of a locked test and of an older test."""
    whole = {(n.commit, n.path) for n in notices if n.kind in get_args(EditKind) and n.slice}
    whole |= {(fault.commit, fault.refusal.path) for fault in faults if fault.diff and fault.slice}
    notices = [n for n in notices if n.kind != "test-rewritten" or n.slice or (n.commit, n.path) not in whole]
    judged = [notice for notice in notices if notice.kind in get_args(EditKind) and notice.diff]
    shown = {notice.path for notice in judged} | {fault.refusal.path for fault in faults if fault.diff}
    return [
        notice._replace(diff="") if notice.kind == "test-outside-slice" and notice.path in shown else notice
        for notice in notices
    ]
