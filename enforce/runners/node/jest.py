"""Runs the project's Jest with the injected reporter."""

import re
from collections.abc import Sequence
from functools import partial

from enforce.rules.report import Report
from enforce.runners.node.env import Command, Usage
from enforce.runners.node.reaching import reaching
from enforce.runners.node.run import INJECTED, name_filter, run_with_reporter
from enforce.runners.node.runner import node_runner
from enforce.runners.protocol import Job
from enforce.system.paths import relative_path

_USAGE = Usage(
    "jest",
    oldest=29,
    unwanted_flags=r"--(no-)?(watch(All|man)?|(collectC|c)overage|ci|updateSnapshot|bail|onlyChanged|onlyFailures"
    r"|lastCommit|changedFilesWithAncestor|json|forceExit|passWithNoTests|notify)|-[uobf]",
    unwanted_options=r"--(reporters|outputFile|changedSince|testResultsProcessor|coverage\w+|collectCoverageFrom"
    r"|filter|shard|cacheDirectory)",
)


def _options(job: Job) -> list[str]:
    options = [
        # Outside CI mode Jest writes the snapshots that are missing, and no others.
        "--ci=false" if job.writes_snapshots else "--ci",
        "--updateSnapshot=false",
        "--bail=0",
        "--coverage=false",
        "--watchAll=false",
        "--watchman=false",
        "--onlyChanged=false",
        "--onlyFailures=false",
        "--passWithNoTests",
        "--forceExit",
        "--reporters=default",
        f"--reporters={INJECTED / 'jest_reporter.cjs'}",
        f"--filter={INJECTED / 'jest_filter.cjs'}",
        f"--testResultsProcessor={INJECTED / 'jest_results.cjs'}",
    ]
    if job.checkout != job.home:
        # Jest keys its cache by path, so that of a copy lies beside it, and is removed with it.
        options.append(f"--cacheDirectory={job.checkout.parent / '.jest-cache'}")
    return options


def run(job: Job, command: Command) -> Report:
    # Where the script names the files to run, a named test must be among them.
    named = (
        [re.escape(str(job.checkout / file)) for file in job.files]
        if command.names_files and command.adds_named
        else []
    )
    return run_with_reporter(job, command, [*named, *name_filter(job, command), *_options(job)])


def by_hand(job: Job, command: Command, arguments: Sequence[str]) -> list[str]:
    files = [relative_path(job.checkout / file, job.directory) for file in job.files]
    # Jest takes each file for a pattern, unless it is told otherwise.
    options = [*command.without_files, "--runTestsByPath", *files] if files else command.options
    return [*command.words, *name_filter(job, command._replace(options=options)), *arguments]


def _for_graph(job: Job, command: Command) -> list[str]:
    sequencer = f"--testSequencer={INJECTED / 'jest_graph.cjs'}"
    return [*command.options, *_options(job), "--listTests", sequencer]


RUNNER = node_runner(_USAGE, run, by_hand)._replace(reaching=partial(reaching, _USAGE, _for_graph))
