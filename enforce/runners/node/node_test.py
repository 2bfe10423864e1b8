"""Runs `node --test` with the injected reporter."""

import glob
import os
import posixpath
import re
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, count, pairwise
from pathlib import Path

from enforce.rules.report import PASSED, Report, Result, SuiteRun, file_of, merged
from enforce.runners.node.env import Command, Usage, without_braces
from enforce.runners.node.project import CODE
from enforce.runners.node.results import NEVER_RAN
from enforce.runners.node.run import INJECTED, run_with_reporter
from enforce.runners.node.runner import node_runner
from enforce.runners.node.script import without
from enforce.runners.protocol import Job
from enforce.system import process, programs
from enforce.system.files import text_of
from enforce.system.paths import relative_path
from enforce.system.programs import HAS_SHORT_COMMAND_LINE

_USAGE = Usage(
    "node",
    oldest=20,
    unwanted_flags=r"--(test|watch|experimental-test-coverage|test-only|test-update-snapshots)",
    unwanted_options=r"--(test-reporter(-destination)?|test-coverage-\w+|test-shard|watch-path)",
)
_GENERATOR = re.compile(r"""\(\s*(['"`])(.*?)\1\s*,\s*(?:\{[^}]*\}\s*,\s*)?(?:async )?function ?\*""")
# From this version on, a file argument is a glob pattern.
_GLOB_VERSION = (21, 0)
# The events of this version say which file a test was run from. With an older one, each file gets its own process.
_ENTRY_FILE_VERSION = (26, 15)
# With these options the files share a setup or a process, so they run together on any version.
_SHARED_STATE = re.compile(r"--test-global-setup|test-isolation[= ]none")
# Windows limits a command line to 32,767 characters.
_WINDOWS_BATCH_SIZE = 250
_PRELOADS = ("--import", "--require", "-r", "--test-global-setup")
_REPORTERS = ["--test-reporter=spec", f"--test-reporter={(INJECTED / 'node_reporter.cjs').as_uri()}"]
_REPORTERS += ["--test-reporter-destination=stdout", "--test-reporter-destination=stdout"]


def _start(command: Command) -> list[str]:
    return [*command.words, *without(command.without_files, "--test", "--test-concurrency"), "--test"]


def _script_files(job: Job, command: Command) -> list[str]:
    """The files that the script's paths and patterns stand for."""
    places = [job.directory / name for name in command.file_words if (job.directory / name).exists()]
    patterns = (pattern for name in command.file_words if "*" in name for pattern in without_braces(name))
    places += [
        job.directory / place for one in patterns for place in glob.glob(one, root_dir=job.directory, recursive=True)
    ]
    inside = [file for file in job.owned if any((job.checkout / file).is_relative_to(place) for place in places)]
    return sorted({*inside, *(job.path_of(place) for place in places if place.is_file() and CODE.search(place.name))})


def _files(job: Job, command: Command) -> list[str]:
    owned = _script_files(job, command) if command.names_files else job.owned
    files = job._replace(owned=[file for file in owned if "node_modules/" not in file]).files_to_run
    return [file for file in files if command.adds_named or file in owned]


def _get_node_version(job: Job, command: Command) -> tuple[int, ...]:
    """Return the major and minor version of the `node` on the command's PATH, or () if there is none."""
    node = programs.find_program("node", command.environ)
    if not node:
        return ()
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory, "version.log")
        process.execute([node, "--version"], job.directory, command.environ, log, job.timeout)
        version = re.search(r"(?m)^v(\d+)\.(\d+)", text_of(log))
    return (int(version[1]), int(version[2])) if version else ()


def _build_file_arguments(job: Job, files: Sequence[str], version: tuple[int, ...]) -> list[str]:
    paths = [posixpath.join(".", relative_path(job.checkout / file, job.directory)) for file in files]
    if version < _GLOB_VERSION:
        return paths
    # Braces are expanded even inside a character class, so a wildcard matches them.
    return [re.sub(r"[{}]", "?", re.sub(r"[\[(*?]", r"[\g<0>]", path)) for path in paths]


def by_hand(job: Job, command: Command, arguments: Sequence[str]) -> list[str]:
    files = _build_file_arguments(job, _files(job, command), _get_node_version(job, command))
    return [*_start(command), *arguments, *files]


def _get_concurrency(job: Job, command: Command) -> int:
    given = re.search(r"--test-concurrency[= ](\d+)", " ".join([*command.words, *command.options]))
    default = int(given[1]) if given else 0
    return job.suite.settings.get("jobs", default or max(1, (os.process_cpu_count() or 1) - 1))


def _split_into_batches(files: list[str], command: Command, version: tuple[int, ...]) -> list[tuple[str, ...]]:
    """Return the files for each `node --test` process. The project's own command starts only one."""
    shares_state = _SHARED_STATE.search(" ".join([*command.words, *command.options]))
    if version < _ENTRY_FILE_VERSION and not shares_state:
        return [(file,) for file in files]
    batch_size = _WINDOWS_BATCH_SIZE if HAS_SHORT_COMMAND_LINE else max(1, len(files))
    return list(batched(files, batch_size, strict=False))


def run(job: Job, command: Command) -> Report:
    started, stopped = time.monotonic(), threading.Event()
    version, files = _get_node_version(job, command), _files(job, command)
    batches = _split_into_batches(files, command, version)
    # Node itself runs the files of one batch concurrently.
    pool = ThreadPoolExecutor(_get_concurrency(job, command) if len(batches) == len(files) else 1)
    job.log.touch()
    try:
        report = merged(pool.map(partial(_run_batch, job, command, version, stopped), count(), batches))
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
    for file in files:
        _correct_results(report.results, file, text_of(job.checkout / file))
    words = [part for word in [*command.words, *command.options] for part in word.split("=", 1)]
    preloaded = [job.directory / value for option, value in pairwise(words) if option in _PRELOADS]
    support = report.support | {job.path_of(file) for file in preloaded if file.is_file()}
    ran = SuiteRun(job.suite.name, "node", command.how, str(job.log), time.monotonic() - started)
    return report._replace(support=support, runs=(ran,))


def _run_batch(
    job: Job, command: Command, version: tuple[int, ...], stopped: threading.Event, index: int, files: Sequence[str]
) -> Report:
    (directory := job.temporary / str(index)).mkdir()
    batch_job = job._replace(targets=files, whole_suite=False, temporary=directory)
    options = [*_REPORTERS, *_build_file_arguments(job, files, version)]
    if len(files) > 1:
        options.insert(0, f"--test-concurrency={_get_concurrency(job, command)}")
    return run_with_reporter(batch_job, command._replace(words=_start(command), options=[]), options, stopped.is_set)


def _correct_results(results: dict[str, Result], file: str, text: str) -> None:
    """Update the `results` of `file` with what its source `text` shows and Node's events do not."""
    tests = [test for test in results if file_of(test) == file]
    for _, title in _GENERATOR.findall(text):
        for test in tests:
            if results[test].status == PASSED and test.endswith((f"::{title}", f" > {title}")):
                results[test] = NEVER_RAN
    # A script of plain assertions is one test, as it is for Node. Any other file with no tests proves nothing.
    is_script = re.search(r"\bassert\b", text) and not re.search(r"node:test|\b(test|it|describe|suite)[(.]", text)
    if is_script and not tests:
        results[file] = Result(PASSED)


RUNNER = node_runner(_USAGE, run, by_hand)
