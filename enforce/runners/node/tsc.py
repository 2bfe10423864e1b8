"""Type tests that no runner runs: a TypeScript test file with no test calls passes if `tsc` has nothing against it."""

import os
import posixpath
import re
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from enforce.rules.report import FAILED, PASSED, Report, Result, SuiteRun, merged
from enforce.runners.node.env import find_node, find_program, lacks, with_project_programs
from enforce.runners.node.failure import Project, type_failure_kind
from enforce.runners.node.project import package_in
from enforce.runners.protocol import (
    Job,
    ProjectTree,
    Runner,
    Start,
    build_refusal,
    directories_above,
    incomplete,
    timed_out,
)
from enforce.system import process
from enforce.system.files import text_of
from enforce.system.paths import relative_path

_TYPE_TEST = re.compile(
    r"\.(test|spec)-d\.[cm]?tsx?$|(^|/)(tests?/types|type-tests)/.*\.[cm]?tsx?$|\btypes?\.test\.[cm]?ts$"
)
# Such a file is for a test runner, or for tsd, whose assertions `tsc` does not understand.
_FOR_ANOTHER_TOOL = re.compile(r"""(?m)^\s*(describe|it|test)[.(]|from ['"](vitest|tsd|tstyche)['"]""")
_DIAGNOSTIC = re.compile(r"(?m)^(\S.*?)\(\d+,\d+\): error TS\d+: .*(?:\n .*)*")
_MOST_SHOWN = 10


def may_be_type_test(path: str) -> bool:
    return path.endswith(("ts", "tsx")) and bool(_TYPE_TEST.search(path)) and "node_modules/" not in path


def is_type_test(text: str) -> bool:
    return not _FOR_ANOTHER_TOOL.search(text)


def config_of(checkout: Path, file: str) -> str | None:
    configs = (posixpath.join(directory, "tsconfig.json") for directory in directories_above(file))
    return next((config for config in configs if (checkout / config).is_file()), None)


def suite_root(checkout: ProjectTree, path: str) -> str | None:
    if (
        not may_be_type_test(path)
        or not config_of(checkout.path, path)
        or not is_type_test(text_of(checkout.path / path))
    ):
        return None
    above = [(d, package) for d in directories_above(path) if (package := checkout.read(package_in, d))]
    uses_tsc = any("typescript" in package.dependencies for _, package in above)
    uses_vitest = any("vitest" in package.runners for _, package in above)
    is_vitests = uses_vitest and "-d." in path
    return (
        next((d for d, _ in above if not checkout.in_test_directory(d)), None) if uses_tsc and not is_vitests else None
    )


def _starts(job: Job) -> dict[str, list[str]]:
    """The command for each tsconfig.json that is nearest to one of the job's files."""
    words = _command(job)
    configs = sorted(set(filter(None, (config_of(job.checkout, file) for file in job.files_to_run))))
    return {
        config: [*words, "--noEmit", "--project", relative_path(job.checkout / config, job.directory)]
        for config in configs
    }


def _command(job: Job) -> list[str]:
    return job.suite.settings.get("command") or [
        find_node(job, "tsc"),
        find_program(job, "typescript", "tsc", oldest=4),
    ]


def locate(job: Job) -> str:
    _command(job)
    return "the configured command" if "command" in job.suite.settings else "node_modules"


def by_hand(job: Job, arguments: Sequence[str]) -> list[Start]:
    return [Start([*words, *arguments], job.directory, with_project_programs(job)) for words in _starts(job).values()]


def run(job: Job) -> Report:
    started = time.monotonic()
    job.log.touch()
    report = merged(_check(job, config, words) for config, words in _starts(job).items())
    return report._replace(
        runs=(SuiteRun(job.suite.name, "tsc", locate(job), str(job.log), time.monotonic() - started),)
    )


def _check(job: Job, config: str, command: list[str]) -> Report:
    def without_the_listing(text: str) -> list[str]:
        return [line for line in text.splitlines() if not os.path.isabs(line)]

    words, environ = [*command, "--pretty", "false", "--listFiles"], with_project_programs(job)
    ended, text = process.output_of(words, job.directory, environ, job.log, job.timeout, without_the_listing)
    if ended.timed_out:
        raise timed_out("tsc", job.timeout, job.log)
    errors: dict[str, list[str]] = {}
    for found in _DIAGNOSTIC.finditer(text):
        file = job.path_of(Path(os.path.normpath(job.directory / found[1])))
        errors.setdefault(file, []).append(job.shown(found[0].replace(found[1], file, 1)))
    if bool(ended.code) != bool(errors):
        raise incomplete(f"the exit code {ended.code} of tsc does not agree with its results", job.log)
    checked = {job.path_of(Path(line)) for line in text.splitlines() if os.path.isabs(line)}
    files = [file for file in job.files_to_run if file in checked and config_of(job.checkout, file) == config]
    others = [said for file, each in errors.items() if file not in {*job.owned, *job.files} for said in each]
    refusal = build_refusal("tsc finds errors outside the type tests", "\n".join(others[:_MOST_SHOWN]))
    results = {file: _result(job, file, errors.get(file, [])) for file in files}
    return Report(results, support=frozenset(files), failed_builds=(refusal,) if others else ())


def _result(job: Job, file: str, errors: list[str]) -> Result:
    if not errors:
        return Result(PASSED)
    shown = "\n".join(errors[:_MOST_SHOWN])
    kind = type_failure_kind(
        shown, file, Project(job.kind_of, partial(lacks, job), lambda path: text_of(job.checkout / path))
    )
    return Result(FAILED, kind if kind and kind != "unknown" else "assertion", "", errors[0].partition(": ")[2], shown)


RUNNER = Runner(locate, run, by_hand, suite_root=suite_root, shown_by_text=(may_be_type_test, is_type_test))
