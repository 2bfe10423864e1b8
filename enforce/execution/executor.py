"""Runs the set-up command, builds, suites and checks in one checkout: the working tree, or a sandbox."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, cast

from enforce.execution.selection import TestSelection
from enforce.rules.kinds import Kinds
from enforce.rules.policy import CONFIG_PATH, Check, SuiteSettings
from enforce.rules.refusal import BadInput, NoVerdict, Refusal, Refused
from enforce.rules.report import FAILED, Report, Result, SuiteRun, file_of, merged
from enforce.rules.wording import shorten_output
from enforce.runners.commands import failure_of
from enforce.runners.node.copied_packages import update_copied_packages
from enforce.runners.not_run import files_left_out, files_with_no_suite, steps_left_out
from enforce.runners.protocol import Job, SandboxState, Suite, build_refusal
from enforce.runners.python.activation import with_nearest_environment
from enforce.runners.python.install_switch import check_child_processes
from enforce.runners.snapshot_switches import without_snapshot_switches
from enforce.runners.suites import Suites
from enforce.runners.table import PYTHON_RUNNERS, RUNNERS
from enforce.runners.test_code import with_test_code
from enforce.system import process
from enforce.system.environment import number_from
from enforce.system.orphan_processes import contained
from enforce.system.programs import shell_command
from enforce.system.temporary import temporary_directory
lazy from enforce.execution.sandbox.protocol import SandboxStatus

type RunJob = Callable[[Job], Report]


class ExecutionContext(NamedTuple):
    checkout: Path
    # The checkout in which the project's dependencies are installed.
    home: Path
    # Every path of the tree in `checkout`.
    paths: Sequence[str]
    kinds: Kinds
    environ: Mapping[str, str]
    log_directory: Path
    # The seconds after which each of these tests counts as hanging.
    time_limits: Mapping[str, float]
    on_progress: Callable[[str], None]
    # None in the working tree.
    sandbox: SandboxStatus | None = None
    sandbox_state: SandboxState | None = None


class ShellResult(NamedTuple):
    """`exit_code` is None after a timeout."""

    exit_code: int | None
    output: str


def run_job(job: Job) -> Report:
    return RUNNERS[job.suite.runner].run(job)


class SuiteExecutor:
    """`build_failures` has the output of each build that already ran on this checkout, or None if it passed."""

    def __init__(
        self,
        context: ExecutionContext,
        *,
        needs_setup: bool = False,
        build_failures: dict[str, str | None] | None = None,
    ) -> None:
        self.context = context
        self.runs: list[SuiteRun] = []
        # When the first runner started, which is after the set-up command and the builds.
        self.tests_started_ns: int | None = None
        self._build_failures = {} if build_failures is None else build_failures
        self._needs_setup = needs_setup

    @cached_property
    def suites(self) -> Suites:
        return Suites(self.context.kinds.policy, self.context.checkout, self.context.paths)

    def discover_suite_names(self, changed_paths: Collection[str] | None) -> list[str]:
        suites = self.suites.all() if changed_paths is None else self.suites.affected_by([], changed_paths)
        return [suite.name for suite in suites]

    def run_tests(self, selection: TestSelection, run: RunJob = run_job) -> Report:
        """Run `selection`, whose suites must be named."""
        kinds, suites = self.context.kinds, self.suites
        targets = list(filter(self._is_runnable, selection.targets)) if selection.skips_missing else selection.targets
        if selection.skips_missing and not targets and not selection.suite_names:
            return Report({})
        owners = {target: suites.require_owner(file_of(target)).name for target in targets}
        chosen_names = {*owners.values(), *(selection.suite_names or ())}
        chosen = [suite for suite in suites.all() if suite.name in chosen_names]
        self.run_setup()
        reports = [self._run_builds(chosen)]
        self.tests_started_ns = self.tests_started_ns or time.time_ns()
        for suite in chosen:
            suite_targets = [target for target, owner in owners.items() if owner == suite.name]
            report = self._run_suite(suite, selection._replace(targets=suite_targets), run)
            reports.append(report)
            if selection.suite_names is not None:
                left_out = frozenset(
                    [*files_left_out(suites, kinds, suite, report), *files_with_no_suite(suites, kinds)]
                )
                reports.append(Report({}, not_run=tuple(steps_left_out(suites, kinds, suite)), left_out=left_out))
        return with_test_code(suites.checkout, kinds, merged(reports), set(map(file_of, targets)))

    def _is_runnable(self, target: str) -> bool:
        file = file_of(target)
        return (self.context.checkout / file).is_file() and self.suites.owner_of_test(file) in self.suites.all()

    def _run_suite(self, suite: Suite, selection: TestSelection, run: RunJob) -> Report:
        self.context.on_progress(f"running {suite.name}")
        is_whole_suite = selection.suite_names is not None
        files = {*map(file_of, selection.targets), *(self.suites.files_of(suite) if is_whole_suite else ())}
        hanging = {}
        for test in self.context.time_limits:
            if file_of(test) in files and (result := self._detect_hang(suite, test)):
                hanging[test] = result
        with self.create_job(suite) as job:
            job = job._replace(
                targets=selection.targets,
                whole_suite=is_whole_suite,
                targets_only=selection.only_targets,
                left_out=list(hanging),
                writes_snapshots=selection.writes_snapshots,
                records_reach=selection.records_reach,
                environ=without_snapshot_switches(job.environ),
            )
            report = run(job)
        self.runs += report.runs
        return report._replace(results=report.results | hanging)

    def _detect_hang(self, suite: Suite, test: str) -> Result | None:
        """Run `test` alone, since only a whole process can be stopped for certain."""
        seconds = self.context.time_limits[test]
        if not (self.context.checkout / file_of(test)).is_file():
            return None
        with self.create_job(suite) as job:
            try:
                self.runs += run_job(
                    job._replace(targets=[test], whole_suite=False, targets_only=True, hangs_after=seconds)
                ).runs
            except NoVerdict as error:
                if error.refusals[0].code != "runner-timeout":
                    raise
                message = f"it was stopped after {seconds:g} s"
                return Result(FAILED, "hang", message=message, output=f"It hangs: {message}.")
        return None

    def run_checks(self, checks: Sequence[Check]) -> dict[str, str]:
        """Return the output of each check that fails. The builds run first, since a type checker may read them."""
        self.run_setup()
        with suppress(Refused):
            self._run_builds(self.suites.all())
        failures = {}
        for check in checks:
            # An older tree may predate the check's directory.
            if self.context.sandbox and not (self.context.checkout / check["root"]).is_dir():
                continue
            self.context.on_progress(f"running the check {check['name']}")
            with self.create_job(Suite(check["name"], "check", check["root"], cast(SuiteSettings, check))) as job:
                output = failure_of(job, check["command"], f"the check `{check['name']}`")
            if output is not None:
                failures[check["name"]] = output
        return failures

    def run_shell_command(self, command: str) -> ShellResult:
        context = self.context
        context.on_progress(f"running {command}")
        timeout = number_from(context.environ, ["TDD_TIMEOUT"], context.kinds.policy["timeout"])
        with self._create_log("check") as log:
            ended = process.execute(shell_command(command), context.checkout, context.environ, log, timeout)
        return ShellResult(ended.code, process.log_tail(log))

    def run_setup(self) -> None:
        """Run the config's `setup` command, unless it has run here."""
        context, policy = self.context, self.context.kinds.policy
        if not self._needs_setup or "setup" not in policy:
            return
        self._needs_setup = False
        with self._create_log("setup") as log:
            ended = process.execute(policy["setup"], context.checkout, context.environ, log, policy["timeout"])
        if ended.code != 0:
            hint = f'Fix the "setup" command in {CONFIG_PATH}.'
            raise process.no_verdict("setup-failed", "the setup command failed in the sandbox", hint, log)

    def _run_builds(self, suites: Sequence[Suite]) -> Report:
        """A build that fails on a test file may only lack that test's code, so then the tests still run."""
        refusals = []
        for suite in self.suites.to_build_for(suites):
            if not (self.context.checkout / suite.root).is_dir():
                continue
            if suite.name not in self._build_failures:
                self.context.on_progress(f"building {suite.name}")
                with self.create_job(suite) as job:
                    self._build_failures[suite.name] = failure_of(
                        job, suite.settings["build"], f"the build of {suite.name}"
                    )
            if (output := self._build_failures[suite.name]) is not None:
                refusals.append(build_refusal(f"the build of {suite.name} fails", shorten_output(output)))
                if not any(os.path.basename(file) in output for file in self.suites.files_of(suite)):
                    raise Refused(refusals[-1])
        return Report({}, failed_builds=tuple(refusals))

    @contextmanager
    def create_job(self, suite: Suite) -> Iterator[Job]:
        """Yield a job for `suite`. No process that it starts outlives the block."""
        context, suites = self.context, self.suites
        if not (context.checkout / suite.root).is_dir():
            subject = "the suite" if suite.runner in RUNNERS else "the check"
            message = f"{subject} {suite.name} has no directory {suite.root}"
            raise BadInput(Refusal("invalid-config", message, f"Correct its root in {CONFIG_PATH}."))
        environ = dict(context.environ)
        timeout = number_from(environ, ["TDD_TIMEOUT"], suite.settings.get("timeout", context.kinds.policy["timeout"]))
        with (
            self._create_log(suite.runner) as log,
            temporary_directory() as temporary,
            contained(environ | suite.settings.get("env", {})) as job_environ,
        ):
            job = Job(
                suite=suite,
                checkout=context.checkout,
                home=context.home,
                nested=suites.nested_in(suite),
                kind_of=context.kinds.of,
                environ=job_environ,
                timeout=timeout,
                log=log,
                temporary=Path(temporary),
                owned=suites.files_of(suite),
                others=suites.files_outside(suite),
                paths=context.paths,
                sandbox=context.sandbox_state,
            )
            update_copied_packages(job)
            # A Python runner has more locations to search for its environment, and activates the one that it finds.
            if suite.runner not in PYTHON_RUNNERS:
                job = job._replace(environ=with_nearest_environment(job))
            yield job
            check_child_processes(job)

    @contextmanager
    def _create_log(self, name: str) -> Iterator[Path]:
        self.context.log_directory.mkdir(parents=True, exist_ok=True)
        log = self.context.log_directory / f"{time.strftime('%Y%m%d-%H%M%S')}-{name}-{os.urandom(2).hex()}.log"
        try:
            yield log
        finally:
            process.shorten_log(log)
