"""Runs the project's Vitest with the injected reporter."""

import re
from collections.abc import Sequence
from functools import partial

from enforce.rules.report import Report
from enforce.runners.node.env import Command, Usage, installed
from enforce.runners.node.reaching import reaching
from enforce.runners.node.run import INJECTED, name_filter, run_with_reporter
from enforce.runners.node.runner import node_runner
from enforce.runners.protocol import Job
from enforce.system.files import text_of
from enforce.system.paths import relative_path

_USAGE = Usage(
    "vitest",
    oldest=1,
    unwanted_flags=r"--(no-)?(run|watch|ui|open|update|bail|allowOnly|passWithNoTests|cache|standalone|changed"
    r"|coverage(\.(enabled|all|clean\w*|skipFull|reportOnFailure))?)|-[uw]",
    unwanted_options=r"--(reporter|outputFile(\..+)?|coverage\..+|shard)",
)
_WRITES_NOTHING = ("--no-cache", "--coverage.enabled=false")
_OPTIONS = (
    *_WRITES_NOTHING,
    "--reporter=default",
    f"--reporter={INJECTED / 'vitest_reporter.mjs'}",
)
_TYPE_TEST = re.compile(r"\b(expectTypeOf|assertType)\b")


def _adjusted(command: Command) -> Command:
    has_subcommand = command.options[:1] in (["run"], ["watch"], ["dev"])
    return command._replace(options=["--run", *command.options[has_subcommand:]])


def _files(job: Job) -> list[str]:
    return [relative_path(job.checkout / file, job.directory) for file in job.files]


def _type_tests(job: Job) -> list[str]:
    """The named files that only the type checker can fail. It runs for them whatever the config says."""
    typed = [file for file in job.files if re.search(r"\.[cm]?tsx?$", file) and installed(job, "typescript")]
    return [file for file in typed if "-d." in file or _TYPE_TEST.search(text_of(job.checkout / file))]


def run(job: Job, command: Command) -> Report:
    command = _adjusted(command)
    # Where the script names the files to run, a named test must be among them.
    named = _files(job) if command.names_files and command.adds_named else []
    return run_with_reporter(job, command, [*named, *name_filter(job, command), *_OPTIONS], typeTests=_type_tests(job))


def by_hand(job: Job, command: Command, arguments: Sequence[str]) -> list[str]:
    command = _adjusted(command)
    options = [*_files(job), *command.without_files] if job.files else command.options
    types = ["--typecheck.enabled"] if _type_tests(job) and not any("--typecheck" in word for word in options) else []
    return [*command.words, *name_filter(job, command._replace(options=options)), *types, *arguments]


def _for_graph(job: Job, command: Command) -> list[str]:
    return [*_adjusted(command).options, *_WRITES_NOTHING, f"--reporter={INJECTED / 'vitest_graph.mjs'}"]


RUNNER = node_runner(_USAGE, run, by_hand)._replace(reaching=partial(reaching, _USAGE, _for_graph))
