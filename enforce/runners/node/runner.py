"""Makes a runner out of a way to run one command, for a test script that may start it several times."""

from collections.abc import Callable, Sequence
from functools import partial

from enforce.rules.report import FAILED, Report, file_of, merged
from enforce.runners.node.env import Command, Usage, find
from enforce.runners.node.installation import installed_files
from enforce.runners.node.project import (
    holds_tests,
    imported_runner,
    looks_like_test,
    may_hold_tests,
    suite_root,
    titles_in,
)
from enforce.runners.protocol import Job, Runner, Start
from enforce.system.paths import relative_path

_Run = Callable[[Job, Command], Report]
type _ByHand = Callable[[Job, Command, Sequence[str]], list[str]]


def node_runner(usage: Usage, run: _Run, by_hand: _ByHand) -> Runner:
    """`by_hand` gives the words of a command."""
    return Runner(
        lambda job: find(job, usage)[0].how,
        partial(_run_all, usage, run),
        partial(_by_hand, usage, by_hand),
        looks_like_test,
        partial(suite_root, usage.runner),
        imported_runner,
        names_in=titles_in,
        shown_by_text=(may_hold_tests, holds_tests),
        installed=installed_files,
    )


def _run_all(usage: Usage, run: _Run, job: Job) -> Report:
    def apart(number: int) -> Job:
        (directory := job.temporary / str(number)).mkdir()
        return job._replace(temporary=directory)

    commands = find(job, usage)
    if len(commands) == 1:
        return run(job, commands[0])
    reports = [run(apart(number), command._replace(adds_named=False)) for number, command in enumerate(commands)]
    ran = {file_of(test) for report in reports for test in [*report.results, *job.left_out]}
    if outside := [target for target in job.targets if file_of(target) not in ran]:
        reports.append(run(apart(len(commands))._replace(targets=outside, whole_suite=False), commands[0]))
    # A test that several of them run must pass in each.
    failed = {test: result for one in reports for test, result in one.results.items() if result.status == FAILED}
    ran_at_all = {test: result for one in reports for test, result in one.results.items() if not one.leaves_out(test)}
    total = merged(reports)
    return total._replace(results=total.results | ran_at_all | failed)


def _by_hand(usage: Usage, by_hand: _ByHand, job: Job, arguments: Sequence[str]) -> list[Start]:
    commands, files = find(job, usage), [relative_path(job.checkout / file, job.directory) for file in job.files]
    chosen = (
        ([command for command in commands if any(map(command.picks, files))] or commands)[:1] if files else commands
    )
    return [Start(by_hand(job, command, arguments), job.directory, command.environ) for command in chosen]
