"""Stands in for a whole run of a suite in the working tree, and keeps each run for the next step."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from enforce.execution.cache import read_stamps
from enforce.execution.reuse.conditions import digest_variables, list_dependencies
from enforce.execution.reuse.selection import Selection, search_tree
from enforce.execution.selection import Extent
from enforce.git.objects import Change
from enforce.rules.digest import digest
from enforce.rules.refusal import NoVerdict
from enforce.rules.report import FAILED, PASSED, Report, file_of, merged
from enforce.rules.wording import counted
from enforce.runners.protocol import Doubt, Job
from enforce.runners.table import RUNNERS
from enforce.slices.locked_parts import outline_at
from enforce.slices.view import SliceView, outside_records
from enforce.store.last_runs import LastRun, read_last_run, write_last_run
from enforce.store.local import Local


def _will_fail_again(report: Report) -> bool:
    """Whether each failed build belongs to a failing test file, which the next run takes up whatever changed."""
    names = {os.path.basename(file_of(test)) for test in report.with_status(FAILED)}
    return all(any(name in build.detail for name in names) for build in report.failed_builds)


def _digest_dependencies(job: Job, inputs: Collection[str]) -> str:
    return digest(read_stamps(list_dependencies(job, inputs)))


class Reuse:
    def __init__(self, view: SliceView, local: Local, extent: Extent) -> None:
        self._view, self._local, self._extent = view, local, extent
        self._to_keep: dict[str, LastRun] = {}

    def run(self, job: Job) -> Report:
        runner = RUNNERS[job.suite.runner]
        job, notes = job._replace(records_reach=True), tuple[str, ...]()
        try:
            report = None if self._extent == "all" else self._in_part(job)
        except Doubt as doubt:
            is_told = self._extent == "affected" or read_last_run(self._local, job.suite.name)
            report, notes = None, (f"ran every test of {job.suite.name}, since {doubt}",) if is_told else ()
        report = report or runner.run(job)
        # A RED's own tests are still to be followed to all that uses them, so the last run stays as it was.
        is_red_in_part = report.reused and self._extent == "changed"
        if runner.installed and not job.left_out and not is_red_in_part and _will_fail_again(report):
            kept = self._as_the_suite_gives_it(report)
            self._to_keep[job.suite.name] = LastRun(
                "", digest_variables(job.environ), _digest_dependencies(job, kept.inputs), kept
            )
        return report._replace(notes=(*report.notes, *notes))

    def keep(self, after: SliceView) -> None:
        """Unless code was saved while the tests ran, which leaves it unknown what they ran on."""
        if self._to_keep and not any(map(after.comparer.changes_code, after.objects.diff(self._view.tree, after.tree))):
            with suppress(OSError):
                for suite, run in self._to_keep.items():
                    write_last_run(self._local, suite, run._replace(tree=after.tree))

    def _as_the_suite_gives_it(self, report: Report) -> Report:
        named, kinds = report.only_named, self._view.kinds
        results = {t: result for t, result in report.results.items() if t not in named and file_of(t) not in named}
        outside = report.inputs.difference(self._view.objects.paths(self._view.tree))
        inputs = frozenset(f for f in outside if os.path.isabs(f) or not kinds.is_test_output(f))
        return report._replace(results=results, inputs=inputs)

    def _in_part(self, job: Job) -> Report | None:
        """None where every file is to run anyway."""
        last = self._last_run(job)
        search_code = partial(search_tree, self._view.objects, self._view.tree)
        selection = Selection(self._view.kinds, search_code, self._local, job, last.report, self._changes_since(last))
        reached = selection.affected() if self._extent == "affected" else selection.with_the_same_code()
        ran, owned, named = set(map(file_of, last.report.results)), set(job.owned), set(job.files)
        loaded = ran.union(file for _, file in last.report.uses if file in owned)
        # A failure is never taken on trust: if it had healed, it could break again unseen.
        stale = {*(reached & loaded), *named, *map(file_of, last.report.with_status(FAILED))}
        if ran <= stale and self._extent == "affected":
            raise Doubt("the change reaches each of its files")
        if ran <= stale:
            return None
        files = sorted(file for file in stale if (job.checkout / file).is_file())
        if alone := [file for file in files if file not in owned and file not in named]:
            raise Doubt(f"the tests in {alone[0]} cannot run alone")
        # A whole run may still follow, and needs the job's own directory to be unused.
        (temporary := job.temporary / "part").mkdir()
        targets = [*job.targets, *(file for file in files if file not in named)]
        part = job._replace(targets=targets, whole_suite=False, temporary=temporary)
        fresh = RUNNERS[job.suite.runner].run(part) if files else Report({})
        if self._extent == "changed":
            self._require_no_surprise(last, fresh)
        return self._joined(job, last.report, fresh, {*stale, *map(file_of, fresh.results)})

    def _last_run(self, job: Job) -> LastRun:
        if not RUNNERS[job.suite.runner].installed:
            raise Doubt(f"a run of {job.suite.runner} cannot be reused")
        if not (last := read_last_run(self._local, job.suite.name)):
            raise Doubt("it has no earlier run here")
        if last.variables != digest_variables(job.environ):
            raise Doubt("an environment variable changed")
        if last.installed != _digest_dependencies(job, last.report.inputs):
            raise Doubt("the interpreter, a package or an ignored file changed")
        return last

    def _changes_since(self, last: LastRun) -> list[Change]:
        view = self._view
        try:
            changes = outside_records(view.objects.diff(last.tree, view.tree))
        except NoVerdict as error:
            raise Doubt("the tree of its last run is gone") from error
        return [change for change in changes if not view.kinds.is_test_output(change.path)]

    def _require_no_surprise(self, last: LastRun, fresh: Report) -> None:
        """A test that was not edited and now fails may only miss the files that used to run before it."""
        objects = self._view.objects
        for test in sorted(last.report.with_status(PASSED) & fresh.with_status(FAILED)):
            old, new = (outline_at(objects, tree, file_of(test)) for tree in (last.tree, self._view.tree))
            if (key := new.key_of(test)) and new.shape_at(key) == old.shape_at(key):
                raise Doubt(f"{test} fails when only some files run")

    def _joined(self, job: Job, last: Report, fresh: Report, stale: Collection[str]) -> Report:
        results = {test: result for test, result in last.results.items() if file_of(test) not in stale}
        present, reused = frozenset(self._view.objects.paths(self._view.tree)), frozenset(map(file_of, results))
        why = "the change does not reach them" if self._extent == "affected" else "nothing that they use has changed"
        note = f"kept the last results of {counted(len(reused), 'test file')} of {job.suite.name}, since {why}"
        earlier = last._replace(
            results=results,
            support=last.support & present,
            suppliers=last.suppliers & present,
            notes=(note,) if reused else (),
            reused=reused,
        )
        return merged([earlier, fresh])
