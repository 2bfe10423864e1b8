"""What a replay says of the edits to a slice's own tests. The locked version must pass on the slice's code."""

from collections.abc import Iterator, Sequence

from enforce.execution.service import TestRunService
from enforce.git.objects import Change, Objects, blob_of
from enforce.git.ranges import CommitRange
from enforce.replay.findings import Fault, Findings, Notice
from enforce.replay.groups import Member, ReplayedSlice
from enforce.replay.notices import patch_of
from enforce.rules.codes import Code
from enforce.rules.kinds import Kinds
from enforce.rules.lock import Lock, outcome_of
from enforce.rules.recorded_failures import is_recorded_failure, list_recorded_failures
from enforce.rules.red import is_flaky, named_in
from enforce.rules.refusal import Refusal, SupportNotLoaded
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.rules.syntax.files import describe_fallback, outline_of
from enforce.rules.wording import listed, quoted
from enforce.slices.base import SliceBase
from enforce.slices.moves import with_moves
from enforce.slices.older import is_older_test
from enforce.slices.outer import ids_of, outer_locks_in
from enforce.slices.own_changes import moves_in, sort_changes
from enforce.slices.view import SliceView
from enforce.testing.mixed_trees import MixedTree


def without_running(member: Member) -> Findings:
    record, commit, faults, notices = member.record, member.step.commit, [], []
    for path in member.edits.lost:
        message = f'{path} is not as "{record["title"]}" locked it, and the locked version is not in the history'
        message += describe_fallback(path, member.view.objects.read(f"{member.view.tree}:{path}"))
        hint = f"Put the edit on record where it was made: run `tdd amend {quoted(path)}`, and commit what it writes."
        faults.append(Fault(Refusal(_code(member.has_own_commit), message, hint, path=path), commit, record["id"]))
    for path in member.edits.merged:
        message = f'{path} is not as "{record["title"]}" locked it: a rebase or a squash merged upstream into it'
        message += member.view.describe_fallback(member.view.changes[path])
        diff = patch_of(member.view.objects, [member.view.changes[path]])
        notices.append(Notice("merge-resolution", message, commit, record["id"], path, diff=diff))
    return Findings(faults, notices)


def _code(has_own_commit: bool) -> Code:
    """With no earlier commit, nothing shows that the file changed: the receipt may be what is wrong."""
    return "frozen-changed" if has_own_commit else "receipt-mismatch"


def by_running(trees: TestRunService, kinds: Kinds, one: ReplayedSlice, code: str) -> Findings:
    """`code` is the tree of the slice's GREEN."""
    record, changes = one.record, one.edits.to_run
    failing, report = failing_as_locked(trees, kinds, one, code, changes)
    paths, diff = [change.path for change in changes], patch_of(trees.objects, changes)
    what = f'{listed(paths)} changed after "{record["title"]}" locked its tests, with no amendment'
    fallback = "".join(describe_fallback(c.path, trees.objects.read(blob_of(c.new))) for c in changes)
    if not failing:
        message = f"{what}; the locked version passes too{fallback}"
        return Findings([], [Notice("test-rewritten", message, one.commit, record["id"], paths[0], diff=diff)])
    output = report.results[failing[0]].output if failing[0] in report.results else ""
    made = next((fault for fault in one.frozen_faults if fault.refusal.path in paths), None)
    hint = f'If the edit is right, a person can run `tdd amend {quoted(*paths)} --force --reason "..."` and commit.'
    refusal = made.refusal if made else Refusal(_code(one.has_own_commit), "", "", path=paths[0])
    message = f"{what}, and the locked version of {listed(failing)} does not pass on its code{fallback}"
    refusal = refusal._replace(message=message, hint=f"{refusal.hint} {hint}".strip(), test=failing[0], detail=output)
    return Findings([Fault(refusal, made.commit if made else one.commit, record["id"], diff=diff)])


def failing_as_locked(
    trees: TestRunService, kinds: Kinds, one: ReplayedSlice, code: str, changes: Sequence[Change]
) -> tuple[list[str], Report]:
    """Runs the slice's tests on that tree, with these changes taken back."""
    files = sorted({*(file_of(test["id"]) for test in one.edits.locked_tests), *(change.path for change in changes)})
    locked = MixedTree(trees, kinds, code, {change.path: change.old for change in changes})
    try:
        report = locked.run([file for file in files if file in one.record["hashes"]]).report
    except SupportNotLoaded:
        report = Report({})
    blobs = {change.path: blob_of(change.old) for change in changes}
    outlines = {file: outline_of(file, trees.objects.read(blobs.get(file, f"{code}:{file}"))) for file in files}
    failing = _failing(one, report, [*kinds.policy["flaky"], *ids_of(outer_locks_in(trees.objects, code))])
    older = {t for t in failing if file_of(t) in outlines and is_older_test(one.record, outlines[file_of(t)], t)}
    return [test for test in failing if test not in older or test not in report.results], report


def _failing(one: ReplayedSlice, report: Report, flaky: Sequence[str]) -> list[str]:
    """Of the named tests, and of the other tests that the slice wrote."""
    record, entries = one.record, one.edits.locked_tests
    absent = [entry["id"] for entry in entries if not named_in([entry], report)]
    plain = [entry for entry in entries if not entry.get("unloaded")]
    named = [test for test in named_in(plain, report) if report.results[test].status != PASSED]
    written = [path + key for path, parts in record.get("parts", {}).items() for key in parts]
    written += [entry["id"] for entry in entries] + [p for p in record["hashes"] if p not in record.get("parts", {})]
    others = [test for test in sorted(report.with_status(FAILED)) if test.startswith(tuple(written))]
    recorded = list_recorded_failures([record], [report.with_status(FAILED)])
    others = [test for test in others if not is_flaky(flaky, test) and not is_recorded_failure(recorded, test)]
    return list(dict.fromkeys([*absent, *named, *others]))


def squash_notices(
    objects: Objects, commit_range: CommitRange, members: Sequence[Member], amendments: Sequence[Lock]
) -> Iterator[Notice]:
    """Judges the range as if it were one commit, since a squash drops the versions that now vouch for an edit."""
    base = SliceBase(objects.tree_of(commit_range.base), commit_range.base, None)
    tip, parents = commit_range.tip, list(filter(None, [commit_range.base]))
    together = [*(member.record for member in members), *amendments]
    for member in (m for m in members if outcome_of(m.record) not in ("open", "abandoned") and not m.edits.lost):
        view = SliceView(objects, member.view.policy, member.view.lock, objects.tree_of(tip), parents, base)
        view = SliceView(objects, view.policy, with_moves(view.lock, moves_in(view, tip)), view.tree, parents, base)
        if paths := [change.path for change in sort_changes(view, together).edited]:
            message = (
                f'{listed(paths)} changed after "{member.record["title"]}" locked it, so a squash of this branch would '
                f"not verify. Before a squash, run `tdd amend {quoted(*paths)}` and commit"
            )
            yield Notice("squash", message, tip, member.record["id"], paths[0])
