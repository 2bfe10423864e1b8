"""Reads what the injected code saw of a run, and demands that it be whole."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

from enforce.rules.reach import ANY_MODULE, ANYTHING
from enforce.rules.refusal import SupportNotLoaded
from enforce.rules.report import FAILED, Report, Result, file_of
from enforce.runners.protocol import Job, foreign_file, incomplete, timed_out
from enforce.runners.python import declared, env
from enforce.runners.python.failure import Project, failure_kind, is_in_source
from enforce.runners.python.install_switch import check_loaded_installs
from enforce.system import process
from enforce.system.other_processes import output_files_of


def outputs_in(events: Path) -> Iterator[Path]:
    """Each process's events, and the nameless files in which it captures what a test prints."""
    for name in os.listdir(events):
        if name.endswith(".jsonl"):
            yield events / name
            yield from output_files_of(name.removesuffix(".jsonl"))


def events_in(directory: Path) -> Iterator[dict[str, Any]]:
    for file in sorted(directory.glob("*.jsonl")):
        with file.open("rb") as lines:
            # A line with no end was cut off by a crash.
            yield from (json.loads(line) for line in lines if line.endswith(b"\n"))


def report_of(job: Job, events: Iterator[dict[str, Any]], ended: process.Exit) -> Report:
    is_declared = cache(lambda module: any(declared.declares(d, module) for d in (job.directory, job.checkout)))
    project = Project(job.kind_of, partial(declared.has_module, job.directory), is_declared)
    results: dict[str, Result] = {}
    sets: dict[str, set[str]] = defaultdict(set)
    end: dict[str, Any] = {}
    for event in events:
        test = event.get("id", "")
        if "started" in event:
            sets["running"].add(event["started"])
        elif "status" in event:
            sets["running"].discard(test)
            if event.get("failure", {}).get("phase") == "collect":
                sets["unloaded"].add(test)
            # The first failure stands, whatever a retry, a parent of subtests or a teardown says later.
            if test not in results or results[test].status != FAILED:
                results[test] = _result(event, project, job.checkout)
        elif "exit" in event or "fatal" in event:
            end = event
        else:
            for name, members in event.items():
                sets[name].update(members)
    _require_complete(job, results, sets, end, ended)
    results = dict.fromkeys(sorted(sets["deselected"]), Result("deselected")) | results
    unloaded, support, doctests = (frozenset(sets[name]) for name in ("unloaded", "support", "doctests"))
    uses = _split_pairs(sets["uses"])
    read = {used for _, used in uses if used not in (ANYTHING, ANY_MODULE) and not used.endswith("/")} - sets["written"]
    return Report(
        results,
        unloaded,
        support,
        doctests,
        suppliers=frozenset(sets["suppliers"]),
        only_named=frozenset(sets["only_named"]),
        uses=uses,
        inputs=frozenset(read | sets["installed"]),
        modules=_split_pairs(sets["modules"]),
    )


def _split_pairs(joined_pairs: set[str]) -> frozenset[tuple[str, str]]:
    return frozenset((first, second) for first, _, second in (pair.partition("\0") for pair in joined_pairs))


def _result(event: dict[str, Any], project: Project, checkout: Path) -> Result:
    if event["status"] != FAILED:
        return Result(event["status"], message=event.get("message", ""))
    failure = event.get("failure", {})
    kind = "rewritten" if event.get("rewritten") else failure_kind(failure, project)
    exception = next(iter(failure.get("types", [])), "")
    # Without the checkout's path, so that they read the same in any checkout.
    texts = (failure.get("message", ""), event.get("output", ""))
    message, output = (text.replace(f"{checkout}{os.sep}", "") for text in texts)
    snapshot = _snapshot_file(checkout, file_of(event["id"])) if "[- snapshot]" in message else ""
    return Result(FAILED, kind, exception, message, output, in_source=is_in_source(failure, project), snapshot=snapshot)


def _snapshot_file(checkout: Path, file: str) -> str:
    """Where syrupy keeps them: in one file for the module, or else in a directory with a file for each."""
    place = PurePosixPath(file).parent / "__snapshots__" / PurePosixPath(file).stem
    return f"{place}/" if (checkout / place).is_dir() and not (checkout / f"{place}.ambr").exists() else f"{place}.ambr"


def _require_complete(
    job: Job, results: dict[str, Result], sets: dict[str, set[str]], end: dict[str, Any], ended: process.Exit
) -> None:
    during, runner = min(sets["running"], default=None), job.suite.runner
    if ended.timed_out:
        raise timed_out(runner, job.timeout, job.log, during)
    if "fatal" in end:
        hint = "Mend it. If it needs code that is not written yet, move that import into the fixture."
        crash = process.no_verdict("runner-crashed", f"pytest could not load {end['fatal']}", hint, job.log)
        raise SupportNotLoaded(*crash.refusals)
    if not end:
        if f"No module named {runner}" in process.log_tail(job.log).replace("'", ""):
            hint = f"{env.how_to_install(runner)}."
            raise process.no_verdict("runner-missing", f"the project's environment has no {runner}", hint, job.log)
        where = f", in {during}" if during else ""
        message = f"{runner} ended with exit code {ended.code} before it finished{where}"
        raise incomplete(message, job.log, "runner-crashed")
    if sets["foreign"]:
        raise foreign_file(min(sets["foreign"]), job.log)
    check_loaded_installs(job, sets["site_directories"])
    if missing := sets["collected"] - results.keys():
        raise incomplete(f"{runner} stopped with {len(missing)} of {len(sets['collected'])} tests not run", job.log)
    failed = any(result.status == FAILED for result in results.values())
    if end["exit"] is None:
        # A script of the project's may end with any code after a failure.
        agrees = failed or ended.code in (0, 5)
    else:
        agrees = (end["exit"] in (0, 5) or (end["exit"] == 1 and failed)) and ended.code in (end["exit"], None)
    if not agrees:
        raise incomplete(f"{runner}'s exit code {ended.code} does not agree with its results", job.log)
