"""Probes the source that a range of commits changed, for `tdd probe RANGE` and `tdd verify`."""

from collections.abc import Callable, Collection

from enforce.execution.service import TestRunService
from enforce.git.command import Git
from enforce.git.ranges import CommitRange, range_of
from enforce.git.snapshot import snapshot
from enforce.replay.findings import Findings, Notice, unjudged
from enforce.replay.repository import create_run_service, repository_for
from enforce.rules.kinds import Kinds
from enforce.rules.probe.findings import FindingCode, codes_to_probe
from enforce.rules.refusal import CommandError
from enforce.slices.compare import ContentComparer
from enforce.testing.probe.changed_source import changed_source
from enforce.testing.probe.probe import BUDGET_SECONDS, Probed, probe


def probe_range(
    git: Git, typed: str | None, codes: Collection[FindingCode], budget: float, progress: Callable[[str], None]
) -> tuple[str, Probed, Collection[str]]:
    """The range's name, what was found, and the `fail_on` of its base. With no range, uncommitted files count too."""
    commit_range = range_of(git, typed)
    with repository_for(git, commit_range) as repository:
        suites, committed = create_run_service(repository), repository.objects.tree_of(commit_range.tip)
        suites.progress = progress
        tip = committed if typed else snapshot(repository.objects)
        name = commit_range.name + ("" if tip == committed else ", with uncommitted changes")
        probed = _probe(suites, Kinds(repository.policy), commit_range.base, tip, codes, budget)
        return name, probed, repository.policy["fail_on"]


def probe_notices(suites: TestRunService, kinds: Kinds, commit_range: CommitRange, runs: bool) -> Findings:
    codes, tip = codes_to_probe(kinds.policy["fail_on"], runs), commit_range.tip
    try:
        probed = _probe(suites, kinds, commit_range.base, suites.objects.tree_of(tip), codes, BUDGET_SECONDS)
    except CommandError as error:
        return Findings(unjudged(error, tip))
    notices = [Notice(f.code, f.sentence, tip, path=f.path, reason=f.reason, line=f.line) for f in probed.findings]
    notices += [Notice("not-probed", f"not probed: {sentence}", tip) for sentence in probed.left_out]
    return Findings([], notices)


def _probe(
    suites: TestRunService,
    kinds: Kinds,
    base_commit: str | None,
    tip: str,
    codes: Collection[FindingCode],
    budget: float,
) -> Probed:
    objects = suites.objects
    base = objects.tree_of(base_commit)
    changes = filter(ContentComparer(objects, kinds).is_real, objects.diff(base, tip))
    return probe(suites, kinds, changed_source(objects, kinds, base, tip, changes), codes, budget)
