"""Judges each older test from where it last had to pass, the base or a slice's GREEN, to the tip."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from enforce.execution.service import TestRunService
from enforce.git.history import renamed_to
from enforce.git.ranges import CommitRange, merge_base
from enforce.replay.commit_checks import CheckedCommit
from enforce.replay.findings import Notice
from enforce.replay.groups import Group
from enforce.replay.undone import is_undone
from enforce.rules.edits import Edit, message_of
from enforce.rules.kinds import Kinds
from enforce.rules.legacy_digests import upgrade_seen_tests
from enforce.rules.lock import Amendment
from enforce.rules.reasons import reason_for
from enforce.rules.report import Report, file_of
from enforce.slices.inline_tests import with_tests
from enforce.testing.changed_tests import ChangedTests
from enforce.testing.older_tests import judge_older_tests

# How many commits are tried for an earlier step that explains a refusal away. Each takes up to three runs.
_MOST_STEPS = 10


class Checkpoint(NamedTuple):
    """A tree whose tests had to pass. With `since`, those that were written after that tree."""

    commit: str
    tree: str
    kinds: Kinds
    since: str | None = None


class OlderTests:
    def __init__(
        self, trees: TestRunService, commit_range: CommitRange, steps: Sequence[CheckedCommit], at_tip: Report
    ) -> None:
        self._trees, self._objects, self._at_tip = trees, trees.objects, at_tip
        self._range, self._steps = commit_range, steps
        self._tip = self._objects.tree_of(commit_range.tip)
        self._edits = cache(self._judge)

    def notices(self, kinds: Kinds, groups: Sequence[Group]) -> list[Notice]:
        base = Checkpoint(self._range.base or "", self._objects.tree_of(self._range.base), kinds)
        greens = [Checkpoint(group.slices[-1].commit, group.after, group.kinds, group.base) for group in groups]
        for group in groups:
            for edits in (one.edits for one in group.slices[:-1]):
                if locked := {
                    change.path: change.old for change in edits.superseded if change.path not in edits.unknown
                }:
                    tree = with_tests(self._objects, group.kinds, group.after, locked)
                    greens.append(Checkpoint(group.slices[-1].commit, tree, group.kinds, group.base))
        found = (notice for checkpoint in [base, *greens] for notice in self._from(checkpoint))
        return list(dict.fromkeys(found))

    def _from(self, start: Checkpoint) -> Iterator[Notice]:
        changed = self._changed(start, self._tip)
        for edit in self._edits(start, self._tip):
            if start.since is None and self._is_upstreams(start.kinds, edit):
                continue
            edit = edit._replace(reason=self._reason(start.kinds, edit))
            if edit.kind == "test-loosened" and not edit.reason:
                if all(is_undone(changed, start.commit, self._steps, test) for test in edit.tests):
                    message = message_of(edit, "went with the change that it was written for, which was reverted")
                    yield self._notice(edit)._replace(kind="reverted", message=message)
                    continue
                edit = self._in_steps(start, edit) or edit
            yield self._notice(edit)

    def _judge(self, start: Checkpoint, now: str) -> list[Edit]:
        return judge_older_tests(self._trees, self._changed(start, now), self._at_tip if now == self._tip else None)

    def _changed(self, start: Checkpoint, now: str) -> ChangedTests:
        """What a merge brought from the base since a slice's GREEN is upstream's edit, and stays as it is."""
        objects, leave = self._objects, set[str]()
        if start.since:
            by_range = objects.diff(objects.tree_of(self._range.base), now) + objects.diff(start.since, start.tree)
            leave = {change.path for change in objects.diff(start.tree, now)} - {change.path for change in by_range}
        return ChangedTests(objects, start.kinds, start.tree, now, start.since, leave)

    def _is_upstreams(self, kinds: Kinds, edit: Edit) -> bool:
        """Whether the branch to merge into has made the same edit since, as where the range cherry-picked it."""
        if self._range.upstream in (None, self._range.base):
            return False
        return not self._is_edited(kinds, self._objects.tree_of(self._range.upstream), self._tip, edit)

    def _is_edited(self, kinds: Kinds, then: str, now: str, edit: Edit) -> bool:
        """Whether the edit's tests, under their old names or their new ones, differ between these trees."""
        changed = ChangedTests(self._objects, kinds, then, now)
        if changed.changes.keys().isdisjoint(edit.files):
            return False
        tests = [*edit.tests, *edit.successors]
        known = [changed.place_of(test) for test in tests if changed.place_of(test).key]
        is_new = any(changed.new(file_of(test)).key_of(test) for test in tests) and not known
        return is_new or not edit.shapes or any(map(changed.is_edited, known))

    def _reason(self, kinds: Kinds, edit: Edit) -> str:
        """A reason covers the test as it stands in the commit that records the reason, and no later edit."""
        for step in reversed(self._steps):
            reason = reason_for(self._amendments(step), edit)
            if reason and not self._is_edited(kinds, self._objects.tree_of(step.commit), self._tip, edit):
                return reason
        return ""

    def _amendments(self, step: CheckedCommit) -> Iterator[Amendment]:
        """With each file also under the name that a rebase has given it."""
        for made in step.amendments:
            moves = {new: old for old in made["files"] if (new := renamed_to(self._objects, step.commit, old))}
            files, saw = made["files"], dict(made.get("saw", {}))
            for path, seen in saw.items():
                versions = map(self._objects.read, [files.get(path, [None])[-1], f"{step.commit}:{path}"])
                saw[path] = upgrade_seen_tests(seen, path, versions)
            followed = {new: files[old] for new, old in moves.items()}
            yield made | {"files": files | followed, "saw": saw | {n: saw[o] for n, o in moves.items() if o in saw}}

    def _in_steps(self, start: Checkpoint, edit: Edit, after: int = -1) -> Edit | None:
        """What looks loosened from end to end may be two sound edits, such as a new expectation and a tidy-up."""
        numbered = list(enumerate(self._steps))[after + 1 : -1]
        for number, step in [(n, step) for n, step in reversed(numbered) if _may_settle(step, edit)][:_MOST_STEPS]:
            tree = self._objects.tree_of(step.commit)
            fork = merge_base(self._objects.git, start.commit, step.commit) if start.commit else None
            then = start if fork == start.commit else Checkpoint("", self._objects.tree_of(fork), start.kinds)
            if not self._is_edited(start.kinds, then.tree, tree, edit):
                continue
            first = _about(self._edits(then, tree), edit.tests)
            reason = reason_for(self._amendments(step), first) if first else ""
            if first is None or (not reason and first.kind not in ("expectation-changed", "feature-removed")):
                continue
            middle = Checkpoint(step.commit, tree, start.kinds)
            rest = self._edits(middle, self._tip)
            second = _about([one for one in rest if one.kind == "test-loosened"], [*first.successors, *edit.tests])
            if second is None or self._reason(start.kinds, second) or self._in_steps(middle, second, number):
                return edit._replace(reason=reason) if reason else edit._replace(kind=first.kind)
        return None

    def _notice(self, edit: Edit) -> Notice:
        steps = (step for step in reversed(self._steps) if not step.check.changes.keys().isdisjoint(edit.files))
        commit = next((step.commit for step in steps), self._range.tip)
        test = edit.tests[0] if edit.tests[0] != edit.files[0] else None
        return Notice(
            edit.kind, message_of(edit), commit, None, edit.files[0], test, edit.diff, edit.reason, edit.output
        )


def _may_settle(step: CheckedCommit, edit: Edit) -> bool:
    is_changed = not step.check.changes.keys().isdisjoint(edit.files)
    return is_changed or bool(step.check.receipts) or bool(step.amendments)


def _about(edits: Sequence[Edit], tests: Sequence[str]) -> Edit | None:
    return next((edit for edit in edits if not set(edit.tests).isdisjoint(tests)), None)
