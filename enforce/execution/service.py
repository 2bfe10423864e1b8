"""The only way to run tests and checks. It chooses between the working tree, the cache and a sandbox."""

import re
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
lazy from concurrent.futures import ThreadPoolExecutor

from enforce.execution.cache import ResultCache
from enforce.execution.executor import ExecutionContext, SuiteExecutor, run_job
from enforce.execution.ignored_output import (
    filter_written_files,
    find_django_databases,
    list_ignored_files,
    read_ignored_output,
    record_ignored_output,
)
from enforce.execution.reuse.conditions import digest_variables
from enforce.execution.reuse.reuse import Reuse
from enforce.execution.selection import TestSelection, TestTree
from enforce.execution.working_tree import observe_working_tree, record_left_out
from enforce.git.objects import Objects
from enforce.rules.digest import digest
from enforce.rules.policy import Check, Policy
from enforce.rules.refusal import CommandError
from enforce.rules.report import Report, SuiteRun, merged
from enforce.runners.not_run import not_run_notes
from enforce.slices.slice import Slice
from enforce.store.local import Local
lazy from enforce.execution.sandbox.protocol import SandboxStatus
lazy from enforce.execution.sandbox.provider import SandboxProvider, TreeSandbox
lazy from enforce.execution.sandbox.session import call_with_executor
lazy from enforce.execution.sandboxed_runs import RecordedRun, describe_runs, observe_call, run_selection, select_suite

_KEPT_LOG_COUNT = 20
# Without real root, an overlay cannot rename a directory of its lower layer.
_CROSS_DEVICE_ERROR = re.compile(r"(?i)cross-device link|\bEXDEV\b")


class TestRunService:
    """Any thread may run a tree other than the working tree.

    `local` holds the logs, and with `is_persistent` also the results for later commands. `home` is the checkout in
    which the project's dependencies are installed. `tips` are the commits whose history holds the trees under test.
    Temporary copies last until `resources` closes.
    """

    def __init__(
        self,
        objects: Objects,
        local: Local,
        resources: ExitStack,
        *,
        is_persistent: bool,
        home: str = "",
        tips: Sequence[str] = ("HEAD",),
        progress: Callable[[str], None] = lambda text: None,
    ) -> None:
        self.objects, self.home, self.progress = objects, home or objects.git.root, progress
        self._local, self._resources, self._tips = local, resources, tips
        self._root = objects.git.root
        self._cache = ResultCache(local if is_persistent else None)
        # The caller's role is not the tests', should they run tdd themselves.
        self.environ = {name: value for name, value in objects.git.environ_for_tests.items() if name != "TDD_ROLE"}
        self._sandboxes: SandboxProvider | None = None
        self._sandboxes_lock = threading.Lock()
        self._locks_by_key: dict[str, threading.Lock] = {}
        self._errors_by_key: dict[str, CommandError] = {}
        self._known_suite_names: set[str] = set()
        self._build_failures_by_tree: dict[str, dict[str, str | None]] = {}
        self._ignored_output: set[str] = set()
        self._has_seen_edits = False
        # The seconds after which each of these tests counts as hanging, in every run.
        self.time_limits: dict[str, float] = {}
        self.runs: list[SuiteRun] = []
        self.suite_run_count = self.file_run_count = self.retry_count = 0

    def run(self, tree: TestTree, selection: TestSelection, *, is_repeat: bool = False) -> Report:
        """Return the results of `selection` on `tree`. The working tree always runs, and so does a repeat."""
        if tree.active_slice:
            self._load_time_limits(tree.active_slice)
            if tree.is_working_tree:
                return self._run_in_working_tree(tree, tree.active_slice, selection)
        if not (selection.targets or selection.suite_names or selection.discovers_suites):
            return Report({})
        key = self._create_key(tree, selection)
        # Two selections of one tree may discover the same suite.
        lock_key = self.objects.content_digest(tree.id) if selection.discovers_suites else key
        with self._locks_by_key.setdefault(lock_key, threading.Lock()):
            if is_repeat:
                return self._run_in_sandbox(tree, selection, is_repeat=True)
            if (report := self._cache.get(key)) is not None:
                return report
            if key in self._errors_by_key:
                raise self._errors_by_key[key]
            try:
                return self._run_in_sandbox(tree, selection, is_repeat=False)
            except CommandError as error:
                self.suite_run_count += selection.discovers_suites
                # A persistent service may outlive the cause of the error.
                if not self._cache.is_persistent:
                    self._errors_by_key[key] = error
                raise

    def retry(self, tree: TestTree, selection: TestSelection) -> Report:
        """Run `selection` on `tree` for the second time. In a sandbox, all callers share that one run."""
        if tree.is_working_tree:
            return self.run(tree, selection, is_repeat=True)
        key = f"retry-{self._create_key(tree, selection)}"
        with self._locks_by_key.setdefault(key, threading.Lock()):
            if (report := self._cache.get(key)) is None:
                started_ns = time.time_ns()
                report = self.run(tree, selection, is_repeat=True)
                self._cache.put(key, report, None, started_ns)
                self.retry_count += 1
            return report

    def run_checks(self, tree: TestTree, checks: Sequence[Check]) -> dict[str, str]:
        """Return the output of each check that fails on `tree`."""
        if not checks:
            return {}
        if not (tree.active_slice and tree.is_working_tree):
            return self.call_in_sandbox(tree, partial(SuiteExecutor.run_checks, checks=checks))
        with observe_working_tree(tree.active_slice):
            return self.create_executor(tree).run_checks(checks)

    def create_executor(self, tree: TestTree) -> SuiteExecutor:
        """Return an executor in the working tree, whose content `tree` must be."""
        return SuiteExecutor(
            self._create_context(tree), build_failures=self._build_failures_by_tree.setdefault(tree.id, {})
        )

    def set_up_worktree(self, tree: TestTree, root: Path) -> None:
        """Run the config's `setup` command in the new worktree at `root`."""
        SuiteExecutor(self._create_context(tree)._replace(checkout=root), needs_setup=True).run_setup()

    def call_in_sandbox[Result](
        self, tree: TestTree, function: Callable[[SuiteExecutor], Result], *, isolates_network: bool = False
    ) -> Result:
        """Return the result of the picklable `function` in a sandbox whose files all come from `tree`."""
        with self._open_sandbox(tree, True, isolates_network) as opened:
            return call_with_executor(opened, self._create_context(tree), function, is_editable=True)

    def get_sandbox_status(self, policy: Policy, *, isolates_network: bool = False) -> SandboxStatus:
        sandboxes = self._get_sandboxes()
        if sandboxes.last_status and not isolates_network:
            return sandboxes.last_status
        return sandboxes.detect_status(policy, self._create_log_directory(), isolates_network)

    def save_results(self) -> None:
        """Let later commands reuse this one's results. Call this only if the command succeeded."""
        self._cache.save()

    def run_in_parallel[Result](self, tasks: Sequence[Callable[[], Result]], job_count: int) -> list[Result]:
        if job_count == 1:
            return [task() for task in tasks]
        with ThreadPoolExecutor(job_count) as pool:
            futures = [pool.submit(task) for task in tasks]
            try:
                return [future.result() for future in futures]
            except BaseException:
                # Ctrl-C reaches only this thread.
                pool.shutdown(wait=False, cancel_futures=True)
                self._get_sandboxes().interrupt()
                raise

    def notes(self, report: Report) -> list[str]:
        """Return which runners were used, and what they had to add to `report`."""
        seconds: dict[tuple[str, str], list[float]] = {}
        for run in self.runs:
            seconds.setdefault((run.suite, run.how), []).append(run.seconds)
        ran = [
            f"ran {suite} ({how}){f' {len(times)} times' if len(times) > 1 else ''} in {sum(times):.1f} s"
            for (suite, how), times in seconds.items()
        ]
        failed = [f"{refusal.message}, which it may until the code is written" for refusal in report.failed_builds]
        return [*dict.fromkeys([*report.notes, *failed]), *not_run_notes(report.left_out, report.not_run), *ran]

    def _load_time_limits(self, current: Slice) -> None:
        for record in (current.lock, *current.worktree.outer, *current.worktree.in_stash):
            self.time_limits = record.get("hangs_after", {}) | self.time_limits

    def _run_in_working_tree(self, tree: TestTree, current: Slice, selection: TestSelection) -> Report:
        executor, is_whole_suite = self.create_executor(tree), selection.suite_names is not None
        try:
            with observe_working_tree(current) as view:
                reuse = Reuse(view, self._local, selection.extent) if is_whole_suite else None
                report = executor.run_tests(selection, reuse.run if reuse else run_job)
        finally:
            self.runs += executor.runs
        if reuse:
            reuse.keep(current.view())
            record_left_out(current.worktree, report.left_out)
        if executor.tests_started_ns:
            ignored_files = list_ignored_files(self.objects.git, tree.kinds)
            record_ignored_output(
                self._root, filter_written_files(self._root, ignored_files, executor.tests_started_ns)
            )
        return report

    def _run_in_sandbox(self, tree: TestTree, selection: TestSelection, is_repeat: bool) -> Report:
        cached, started_ns = {}, time.time_ns()
        if selection.discovers_suites and not is_repeat:
            for name in list(self._known_suite_names):
                if (report := self._cache.get(self._create_key(tree, select_suite(name)))) is not None:
                    cached[name] = report
        root = Path(self._root) if self._cache.is_persistent else None
        runs = self._call_until_trusted(tree, partial(run_selection, selection, set(cached), root))
        executed = {name: run for name, run in runs.items() if run}
        report = merged(run.report if run else cached[name] for name, run in runs.items())
        if is_repeat:
            return report
        if selection.discovers_suites:
            self.suite_run_count += len(executed)
        else:
            self.file_run_count += bool(report.runs)
        for name, run in executed.items():
            self._cache.put(self._create_key(tree, select_suite(name) if name else selection), *run, started_ns)
        if selection.discovers_suites:
            self._known_suite_names |= runs.keys()
            known = [run.dependencies for run in executed.values() if run.dependencies is not None]
            dependencies = [*files for files in known] if len(known) == len(runs) else None
            self._cache.put(self._create_key(tree, selection), report, dependencies, started_ns)
        return report

    def _call_until_trusted(
        self, tree: TestTree, function: Callable[[SuiteExecutor], Mapping[str, RecordedRun | None]]
    ) -> Mapping[str, RecordedRun | None]:
        """Run again if the sandbox itself may have decided a result. Each cause applies only once."""
        ignored_files = list_ignored_files(self.objects.git, tree.kinds)
        self._ignored_output |= find_django_databases(self._root, ignored_files)
        while True:
            with self._open_sandbox(tree, self._has_seen_edits) as opened:
                excluded_files = set(self._ignored_output)
                observed = partial(observe_call, function, ignored_files)
                outcome = call_with_executor(opened, self._create_context(tree), observed, is_editable=False)
            self.runs += outcome.runs
            self._ignored_output |= outcome.written_files
            if opened.is_stale():
                self._has_seen_edits = True
            elif opened.changed_paths and not outcome.written_files <= excluded_files:
                self.progress("running again without the ignored files that the tests write")
            elif not self._leave_overlay(tree, opened, [run.report for run in outcome.result.values() if run]):
                return describe_runs(outcome, opened.missing_files_note)

    def _leave_overlay(self, tree: TestTree, opened: TreeSandbox, reports: Collection[Report]) -> bool:
        """Switch to `copy` if a failure in `reports` may be the overlay's, and return whether that happened."""
        results = (result for report in reports for result in report.results.values())
        if opened.sandbox.status.kind != "overlay" or not any(_CROSS_DEVICE_ERROR.search(r.output) for r in results):
            return False
        problem = "a test renames a file or directory in a way that an overlay does not support"
        return self._get_sandboxes().avoid_overlay(tree.kinds.policy, problem)

    @contextmanager
    def _open_sandbox(
        self, tree: TestTree, writes_every_file: bool, isolates_network: bool = False
    ) -> Iterator[TreeSandbox]:
        self.progress("preparing the sandbox")
        self._ignored_output |= read_ignored_output(self._root)
        ignored_output = self._ignored_output.difference(self.objects.paths(tree.id))
        log_directory = self._create_log_directory()
        with self._get_sandboxes().open_tree(
            tree.id, tree.kinds.policy, log_directory, ignored_output, writes_every_file, isolates_network
        ) as opened:
            yield opened

    def _get_sandboxes(self) -> SandboxProvider:
        with self._sandboxes_lock:
            self._sandboxes = self._sandboxes or SandboxProvider(
                self.objects, Path(self.home), self.environ, self._resources, self._tips, self.progress
            )
            return self._sandboxes

    def _create_log_directory(self) -> Path:
        if self._cache.is_persistent:
            self._local.keep_newest("logs", _KEPT_LOG_COUNT - 1)
        return Path(self._local.make("logs")).resolve()

    def _create_context(self, tree: TestTree) -> ExecutionContext:
        return ExecutionContext(
            checkout=Path(self._root),
            home=Path(self.home),
            paths=self.objects.paths(tree.id),
            kinds=tree.kinds,
            environ=self.environ,
            log_directory=self._create_log_directory(),
            time_limits=self.time_limits,
            on_progress=self.progress,
        )

    def _create_key(self, tree: TestTree, selection: TestSelection) -> str:
        fields = [sorted(value) if isinstance(value, list | set | frozenset | tuple) else value for value in selection]
        environment = [digest_variables(self.environ), self.environ.get("TDD_SANDBOX"), self.time_limits]
        return digest([self.objects.content_digest(tree.id), fields, tree.kinds.policy, environment])
