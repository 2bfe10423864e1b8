"""Runs a JavaScript runner with its injected reporter, and demands a whole report."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from enforce.rules.report import FAILED, Report, SuiteRun
from enforce.runners.node.env import Command, lacks
from enforce.runners.node.failure import Project
from enforce.runners.node.imports import imported_by_configs
from enforce.runners.node.project import (
    looks_like_test,
)
from enforce.runners.node.results import results_of
from enforce.runners.node.script import without
from enforce.runners.protocol import Job, build_refusal, foreign_file, incomplete, timed_out
from enforce.system import process
from enforce.system.files import read_bytes, text_of
from enforce.system.paths import relative_path

INJECTED = Path(__file__).with_name("injected")
_CONFIGS = {"jest": ["jest.config.*"], "vitest": ["vitest.workspace.*"], "mocha": [".mocharc*"], "node": []}
_FILE_SNAPSHOT = re.compile(r"""toMatchFileSnapshot\(\s*['"]([^'"]+)['"]""")


def give_order(job: Job, command: Command, **orders: object) -> dict[str, str]:
    """Writes what the injected scripts are to know, and returns the environment in which they find it."""
    order = {
        "checkout": str(job.checkout.resolve()),
        "home": str(job.home.resolve()),
        "only": None if job.whole_suite else job.files,
        "named": [file for file in job.files if command.adds_named and (job.checkout / file).is_file()],
        "owned": [*job.owned, *job.files],
        "others": list(job.others),
        "nested": list(job.nested),
        "writesSnapshots": job.writes_snapshots,
        "marksStart": job.hangs_after is not None,
        **orders,
    }
    (job.temporary / "order.json").write_text(json.dumps(order))
    return command.environ | {"TDD_NODE_EVENTS": str(job.temporary)}


def run_with_reporter(
    job: Job, command: Command, options: list[str], is_cancelled: Callable[[], bool] = lambda: False, **orders: object
) -> Report:
    """`orders` are for one runner's reporter alone."""
    runner = job.suite.runner
    added_arguments = [option for option in options if option not in command.options]
    environ = give_order(job, command, addedArguments=added_arguments, **orders)
    written = job.temporary / "report.json"
    words = [*command.words, *options]

    def must_stop() -> bool:
        return is_cancelled() or job.is_overdue(job.temporary / "started")

    ended = process.execute(words, job.directory, environ, job.log, job.timeout, written.exists, must_stop)
    if ended.timed_out:
        raise timed_out(runner, job.timeout, job.log)
    if not written.exists():
        raise incomplete(f"{runner} ended with exit code {ended.code} before it finished", job.log, "runner-crashed")
    process.require_small([written], job.log)
    # A title can hold half of a surrogate pair, which no terminal or lock could take.
    seen = json.loads(re.sub(r"(?<!\\)\\ud[89a-f]\w\w", "?", text_of(written)))
    _require_complete(job, runner, seen, ended)
    project = Project(job.kind_of, partial(lacks, job), lambda path: text_of(job.checkout / path))
    report = results_of(seen["files"], seen["unhandled"], project)
    in_source = {f["file"] for f in seen["files"] if f.get("inSource") and not looks_like_test(f["file"])}
    support, notes = _support(job, command, seen) - in_source, _notes(job, command, seen)
    ran = SuiteRun(job.suite.name, runner, command.how, str(job.log), ended.seconds)
    errors = "\n".join(seen.get("typeErrors", []))
    return report._replace(
        support=support,
        suppliers=frozenset(imported_by_configs(job.checkout, configs_of(job, command, seen.get("configs", [])))),
        unnameable=frozenset(in_source),
        runs=(ran,),
        notes=notes,
        only_named=frozenset(seen.get("onlyWhenNamed", [])),
        failed_builds=(build_refusal(f"{runner} found type errors outside its type tests", errors),) if errors else (),
    )


def name_filter(job: Job, command: Command) -> list[str]:
    """The script's options, with a filter for the job's tests in place of any that the script has."""
    pattern = name_pattern(job)
    others = without(command.options, "", "--testNamePattern|-t")
    return [*others, f"--testNamePattern={pattern}"] if pattern else command.options


def name_pattern(job: Job) -> str:
    """For a run that proves nothing it may let more through, since ids are still matched afterwards."""
    names = [target.partition("::")[2] for target in job.targets]
    is_narrow = job.targets_only and not job.whole_suite and all(names) and bool(names)
    if is_narrow and (job.hangs_after or job.writes_snapshots):
        return f"^{_exactly(names)}"
    wanted = "|".join(_as_pattern(name.partition("[")[0]) for name in names) if is_narrow else ""
    if job.left_out:
        wanted = f"^(?!{_exactly([test.partition('::')[2] for test in job.left_out])}).*(?:{wanted})"
    return wanted


def _exactly(names: Sequence[str]) -> str:
    # An id may end in the number of a repeated title, or the name of a project.
    titles = {title for name in names for title in (name, re.sub(r"\[[^[]*\]$", "", name))}
    return rf"\s*(?:{'|'.join(map(_as_pattern, sorted(titles)))})$"


def _as_pattern(name: str) -> str:
    escaped = re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", name).replace(" > ", " (?:> )?")
    # A long number may be a seed or a time, which differs in the next run.
    return re.sub(r"-?\d{5,}", r"-?\\d+", escaped)


def _require_complete(job: Job, runner: str, seen: dict[str, Any], ended: process.Exit) -> None:
    # An installed package may load one of the workspace's, and finds the user's. That is harmless if it is the same.
    for file in sorted(seen["foreign"]):
        if read_bytes(file) != read_bytes(str(job.checkout / relative_path(file, job.home.resolve()))):
            raise foreign_file(file, job.log)
    statuses = {test["status"] for file in seen["files"] for test in file["tests"]}
    if not seen["complete"] or "pending" in statuses:
        raise incomplete(f"{runner} stopped with tests not run", job.log)
    with_tests = {file["file"] for file in seen["files"] if file["tests"] or file["errors"]}
    for error in seen["unhandled"]:
        if error["file"] not in with_tests:
            message = f"{runner} met an error outside any test: {error['message'].strip().partition(chr(10))[0]}"
            raise incomplete(message, job.log)
    failed = FAILED in statuses or any(file["errors"] for file in seen["files"])
    may_fail = failed or seen["unhandled"] or seen["obsolete"] or seen.get("typeErrors")
    if (ended.code == 0 and failed) or (ended.code and not may_fail):
        raise incomplete(f"{runner}'s exit code {ended.code} does not agree with its results", job.log)


def configs_of(job: Job, command: Command, loaded: Sequence[str] = ()) -> list[str]:
    named = [posixpath.normpath(posixpath.join(job.suite.root, config)) for config in command.configs]
    usual = [file for pattern in _CONFIGS[job.suite.runner] for file in job.directory.glob(pattern)]
    return [*named, *loaded, *map(job.path_of, usual)]


def _support(job: Job, command: Command, seen: dict[str, Any]) -> frozenset[str]:
    files = {file["file"] for file in seen["files"]}
    named = configs_of(job, command, seen.get("configs", []))
    for file in files:
        snapshots = _FILE_SNAPSHOT.findall(text_of(job.checkout / file))
        named += [posixpath.join(posixpath.dirname(file), snapshot) for snapshot in snapshots]
    paths = {*files, *seen["support"], *map(posixpath.normpath, named)}
    inside = (path for path in paths if not path.startswith(("/", "../")) and "node_modules/" not in path)
    return frozenset(p for p in inside if (job.checkout / p).is_file() and posixpath.basename(p) != "package.json")


def _notes(job: Job, command: Command, seen: dict[str, Any]) -> tuple[str, ...]:
    runner = job.suite.runner
    left_out = sorted(set(job.files if command.adds_named else ()) - {file["file"] for file in seen["files"]})
    notes = [f"{runner}'s config leaves out {file}" for file in left_out]
    notes += [
        f"{file} runs only when it is named: a plain `{runner}` leaves it out."
        for file in seen.get("onlyWhenNamed", [])
    ]
    return (*notes, *([f"{runner} found obsolete snapshots, which decide nothing"] if seen["obsolete"] else []))
