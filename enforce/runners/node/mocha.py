"""Runs the project's Mocha with the injected reporter."""

import posixpath
from collections.abc import Sequence

from enforce.rules.report import Report
from enforce.runners.node.env import Command, Usage
from enforce.runners.node.project import package_in
from enforce.runners.node.run import INJECTED, name_pattern, run_with_reporter
from enforce.runners.node.runner import node_runner
from enforce.runners.protocol import Job
from enforce.system.paths import relative_path

_USAGE = Usage(
    "mocha",
    oldest=9,
    unwanted_flags=r"--(no-)?(watch|bail|forbid-only|forbid-pending|fail-zero|dry-run|pass-on-failing-test-suite)|-[wb]",
    unwanted_options=r"--(reporter(-options?)?|watch-\w+)|-[RO]",
)
# The reporter marks `.only` and pending tests itself, where Mocha would stop at the first.
_OPTIONS = [
    # With `--no-watch`, Mocha would restart itself and pass that flag to Node.
    "--watch=false",
    "--no-bail",
    "--no-forbid-only",
    "--no-forbid-pending",
    "--no-dry-run",
]
_OPTIONS.append(f"--reporter={INJECTED / 'mocha_reporter.cjs'}")
# The setup precedes the script's own `--require`, which may mock the functions that it captures.
# A boolean flag ends the list, since `--require` would take the script's first file for another value.
_LEADING_OPTIONS = [f"--require={INJECTED / 'mocha_setup.cjs'}", "--full-trace"]


def _files(job: Job, files: Sequence[str]) -> list[str]:
    return [posixpath.join(".", relative_path(job.checkout / file, job.directory)) for file in files]


def run(job: Job, command: Command) -> Report:
    package = package_in(job.directory)
    # Mocha looks in `test/` unless it is told where, and stops if it finds nothing.
    has_place = command.names_files or (package and "mocha" in package.configured) or (job.directory / "test").is_dir()
    files = [] if has_place or "command" in job.suite.settings else _files(job, sorted({*job.owned, *job.files}))
    return run_with_reporter(
        job, command, [*files, *_LEADING_OPTIONS, *command.options, *_OPTIONS], pattern=name_pattern(job)
    )


def by_hand(job: Job, command: Command, arguments: Sequence[str]) -> list[str]:
    pattern = name_pattern(job)
    options = [*_files(job, job.files), *command.without_files] if job.files else command.options
    return [*command.words, *options, *([f"--grep={pattern}"] if pattern else []), *arguments]


RUNNER = node_runner(_USAGE, run, by_hand)
