"""`tdd verify`: proves every slice of a range again."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from enforce.execution.sandbox.protocol import SandboxStatus
from enforce.execution.selection import (
    ALL_SUITES,
    TestTree,
)
from enforce.execution.service import TestRunService
from enforce.git.command import Git
from enforce.git.ranges import CommitRange, range_of
from enforce.replay.beyond_tests import judge_beyond_tests
from enforce.replay.commit_checks import CheckedRange, check_commits
from enforce.replay.findings import (
    Fault,
    Findings,
    Notice,
    Replayed,
    Row,
    deduplicate_faults,
    deduplicate_flaky_notices,
    each_diff_once,
    exit_code,
    status_of,
    unjudged,
    with_refused_notices,
)
from enforce.replay.groups import Group, Member, groups_of, members_of
from enforce.replay.later_reasons import with_later_reasons
from enforce.replay.notices import notices_of
from enforce.replay.older_tests import OlderTests
from enforce.replay.outer import inherited_notices, judge_outer, outer_tests_of
from enforce.replay.outside import outside_faults
from enforce.replay.own_verdicts import squash_notices, without_running
from enforce.replay.probe import probe_notices
from enforce.replay.quick import QuickGreens
from enforce.replay.repository import Repository, create_run_service, repository_for
from enforce.replay.rerun import Rerun, has_red, row_of
from enforce.replay.tip import Allowances, JudgedTip, TipJudge
from enforce.rules.kinds import Kinds
from enforce.rules.lock import LOCKS, Lock, id_in, is_green, lock_path
from enforce.rules.refusal import CommandError, Refusal
from enforce.rules.report import Report
from enforce.rules.wording import counted, quoted
from enforce.slices.outer import outer_locks_in

# Told how many of the pieces of work are done, and of how many.
Progress = Callable[[int, int], None]


class Shard(NamedTuple):
    """The first shard judges the commits and the tip. The slices are dealt out from the second on."""

    number: int = 1
    of: int = 1


class VerifyResult(NamedTuple):
    commit_range: CommitRange
    shard: Shard
    phase: str
    rows: Sequence[Row]
    faults: Sequence[Fault]
    notices: Sequence[Notice]
    # What became of the check of each commit, and of the run at the tip.
    history: Replayed
    tip: Replayed
    suite_runs: int
    file_runs: int
    is_quick: bool = False
    # None if nothing ran.
    sandbox: SandboxStatus | None = None
    retry_runs: int = 0

    @property
    def headline(self) -> str:
        where = self.commit_range.name + (f", shard {self.shard.number}/{self.shard.of}" if self.shard.of > 1 else "")
        mode = ", in quick mode" if self.is_quick else ""
        if not self.commit_range.commits:
            return f"VERIFIED: nothing, since {where} has no commits{mode}"
        size = f"{counted(len(self.rows), 'slice')} in {counted(len(self.commit_range.commits), 'commit')}"
        return f"{'NOT VERIFIED' if exit_code(self.faults) else 'VERIFIED'}: {size} ({where}){mode}"


def verify(
    git: Git,
    typed: str | None,
    allowances: Allowances,
    jobs: int,
    shard: Shard,
    progress: Progress,
    probes: bool,
    is_quick: bool,
) -> VerifyResult:
    commit_range = range_of(git, typed)
    if not commit_range.commits:
        return VerifyResult(commit_range, shard, "none", [], [], [], "none", "none", 0, 0, is_quick)
    with repository_for(git, commit_range) as repository:
        objects, policy = repository.objects, repository.policy
        checked = check_commits(objects, policy, commit_range)
        members, allow_open = members_of(checked), allowances.open_slices
        is_first = shard.number == 1
        history = _history(repository, commit_range, checked, members, allow_open) if is_first else Findings()
        outer = outer_tests_of(objects, commit_range, checked.steps)
        records = [member.record for member in members]
        outer_records = [*(one.record for one in outer), *outer_locks_in(objects, commit_range.tip)]
        trees = create_run_service(repository, [*records, *outer_records])
        base_notices: list[Notice] = []
        base_report = partial(_run_base, trees, repository, commit_range, base_notices)
        groups = groups_of(objects, policy, checked.steps, members)
        judge_tip = partial(_tip, trees, Kinds(policy), commit_range, checked, records, groups, base_report, allowances)
        quick, judged_tip = None, None
        if is_quick:
            # What these two runs give decides which files each GREEN needs.
            ends: list[Callable[[], JudgedTip]] = [lambda: JudgedTip(Findings(), base_report()), judge_tip]
            judged_tip = trees.run_in_parallel(ends, jobs)[1]
            quick = QuickGreens(trees, commit_range, groups, base_report(), judged_tip)
        tip_tree = objects.tree_of(commit_range.tip)
        dealt = groups[(shard.number - 2) % shard.of :: shard.of]
        tasks: list[Callable[[], Findings]] = [
            Rerun(trees, group, base_report, tip_tree, quick).findings for group in dealt
        ]
        if is_first:
            tasks += [partial(judge_outer, trees, Kinds(policy), commit_range.tip, one, allow_open) for one in outer]
            tasks.append(partial(probe_notices, trees, Kinds(policy), commit_range, probes))
            base_notices += inherited_notices(objects, commit_range.tip, outer)
            tasks.append(lambda: (judged_tip or judge_tip()).findings)
        results = trees.run_in_parallel(_counting(tasks, progress), jobs)
        sandbox = trees.get_sandbox_status(policy)
    base = Findings([], list(dict.fromkeys(base_notices)))
    explained = (with_later_reasons(found, checked.steps) for found in [history, base, *results])
    history, base, *results = (with_refused_notices(found, policy["fail_on"]) for found in explained)
    rows = {(member.record["id"], member.step.commit): _not_replayed(member) for member in members}
    replayed = {(row.id, row.commit): row for result in results for row in result.rows}
    faults = deduplicate_faults([fault for result in [history, *results, base] for fault in result.faults])
    notices = deduplicate_flaky_notices([notice for result in [history, *results, base] for notice in result.notices])
    return VerifyResult(
        commit_range=commit_range,
        shard=shard,
        phase=next((lock["phase"] for lock in checked.steps[-1].check.locks), "none"),
        rows=list((rows | replayed).values()),
        faults=faults,
        notices=each_diff_once(notices, faults),
        history=status_of(history.faults) if is_first else "other-shard",
        tip=status_of(results[-1].faults) if is_first else "other-shard",
        suite_runs=trees.suite_run_count,
        file_runs=trees.file_run_count,
        is_quick=is_quick,
        sandbox=sandbox,
        retry_runs=trees.retry_count,
    )


def _history(
    repository: Repository, commit_range: CommitRange, checked: CheckedRange, members: list[Member], allow_open: bool
) -> Findings:
    objects, faults, notices = repository.objects, list(checked.faults), list(repository.notices)
    notices += [notice for step in checked.steps for notice in notices_of(objects, repository.policy, step)]
    for found in map(without_running, members):
        faults += found.faults
        notices += found.notices
    amendments = [receipt for step in checked.steps for receipt in step.check.amendment_receipts]
    notices += squash_notices(objects, commit_range, members, amendments)
    tip = commit_range.tip
    locks = [member.record for member in members if "outcome" not in member.record]
    for lock in locks:
        message = f'"{lock["title"]}" is still open, in phase {lock["phase"]}'
        hint = (
            f"Finish it: `tdd resume {quoted(lock['id'])}`, `tdd close`, and commit the receipt. "
            "For a draft, pass `--allow-open`."
        )
        if allow_open:
            notices.append(Notice("open", message, tip, lock["id"]))
        else:
            faults.append(Fault(Refusal("slice-open", message, hint, path=lock_path(lock["id"])), tip, lock["id"]))
    touched = {path for step in checked.steps for path in step.check.changes}
    for path in (path for path in objects.entries(tip, [LOCKS]) if id_in(LOCKS, path) and path not in touched):
        notices.append(Notice("open", f"{path} comes from outside the range, and binds nothing in it", tip, path=path))
    return Findings(faults, notices)


def _tip(
    trees: TestRunService,
    kinds: Kinds,
    commit_range: CommitRange,
    checked: CheckedRange,
    records: Sequence[Lock],
    groups: Sequence[Group],
    base_report: Callable[[], Report],
    allowances: Allowances,
) -> JudgedTip:
    objects, tip, steps = trees.objects, commit_range.tip, checked.steps
    lasts = [(group, group.slices[-1]) for group in groups]
    greens = [g for g, s in lasts if is_green(s.record) and not checked.merged.has_copy_upstream(s.record, s.commit)]
    try:
        report = trees.run(TestTree(objects.tree_of(tip), kinds), ALL_SUITES)
    except CommandError as error:
        return JudgedTip(Findings(unjudged(error, tip)))
    judged = TipJudge(trees, kinds, commit_range.base, tip, records, allowances).judge_reports(base_report(), report)
    (faults, notices, _), report = judged.findings, judged.report or report
    if kinds.policy["outside_slices"] == "prove":
        unaccepted = {fault.refusal.test for fault in faults}
        faults = [*faults, *outside_faults(trees, kinds, commit_range, steps, records, lambda t: t not in unaccepted)]
    beyond = judge_beyond_tests(trees, kinds, commit_range, records, report, allowances.base_failures)
    older = OlderTests(trees, commit_range, steps, report).notices(kinds, greens)
    return JudgedTip(Findings([*faults, *beyond.faults], [*older, *notices, *beyond.notices]), report)


def _run_base(
    trees: TestRunService, repository: Repository, commit_range: CommitRange, notices: list[Notice]
) -> Report:
    """A base that cannot run excuses no failure, and does not stop the branch that mends it."""
    try:
        return trees.run(TestTree(repository.objects.tree_of(commit_range.base), Kinds(repository.policy)), ALL_SUITES)
    except CommandError as error:
        message = f"the base gave no verdict ({error.refusals[0].code}), so lost tests are not listed"
        notices += [Notice("base-unknown", message, commit_range.base or commit_range.tip)]
        return Report({})


def _not_replayed(member: Member) -> Row:
    red: Replayed = "other-shard" if has_red(member.record) else "none"
    return row_of(member.record, member.step.commit, red, "other-shard" if is_green(member.record) else "none")


def _counting(tasks: list[Callable[[], Findings]], progress: Progress) -> list[Callable[[], Findings]]:
    done: list[Findings] = []

    def counted_task(task: Callable[[], Findings]) -> Findings:
        findings = task()
        done.append(findings)
        progress(len(done), len(tasks))
        return findings

    progress(0, len(tasks))
    return [partial(counted_task, task) for task in tasks]
