"""Runs each `*.test.sh` as one test, in a shell of its own."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from enforce.rules.refusal import BadInput, NoVerdict, Refusal
from enforce.rules.report import FAILED, PASSED, Report, Result, SuiteRun, file_of
from enforce.rules.wording import quoted
from enforce.runners.bash.failure import failed_check, failure, statements
from enforce.runners.protocol import Job, ProjectTree, Runner, Start, directories_above, timed_out
from enforce.system import process
from enforce.system.files import remove, text_of
from enforce.system.programs import find_program

_START = Path(__file__).with_name("fixture_start.bash")
# Each of these can run code before a fixture, or change what its commands mean.
_UNSET = ("BASH_ENV", "SHELLOPTS", "BASHOPTS", "CDPATH", "BASH_FUNC_")


def looks_like_test(path: str) -> bool:
    return path.endswith(".test.sh")


def suite_root(checkout: ProjectTree, path: str) -> str | None:
    return directories_above(path)[0] if looks_like_test(path) else None


def locate(job: Job) -> str:
    if job.suite.settings.get("command"):
        return "the configured command"
    if not find_program("bash", job.environ):
        hint = "Install it with the system's package manager, as in `apt-get install bash`."
        raise NoVerdict(Refusal("runner-missing", "bash was not found on PATH", hint))
    return "PATH"


def installed_files(job: Job) -> list[Path]:
    """A script may run any program on PATH, and to install one changes the time of its directory."""
    path = job.environ.get("PATH", "")
    shell = find_program(job.suite.settings.get("command", ["bash"])[0], job.environ)
    directories = (Path(entry) for entry in path.split(os.pathsep) if os.path.isabs(entry))
    # The top of the repository changes with each new file, and what lies there is source.
    return [*([Path(shell)] if shell else []), *(directory for directory in directories if directory != job.home)]


def by_hand(job: Job, arguments: Sequence[str]) -> list[Start]:
    """The arguments are the shell's own, such as `-x`."""
    locate(job)
    shell = job.suite.settings.get("command", ["bash"])
    return [Start([*shell, *arguments, str(job.checkout / f)], _directory(job), job.environ) for f in job.files_to_run]


def run(job: Job) -> Report:

    for target in job.targets:
        if target != (file := file_of(target)):
            message = f"{file} is one test, and has no tests inside it to name"
            raise BadInput(Refusal("no-such-test", message, f"Name the file alone: `{quoted(file)}`.", test=target))
    how, started, files = locate(job), time.monotonic(), job.files_to_run
    stopped = threading.Event()
    job.log.touch()
    pool = ThreadPoolExecutor(job.suite.settings.get("jobs", 1))
    try:
        results = dict(zip(files, pool.map(partial(_fixture, job, stopped), range(len(files)), files), strict=True))
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
    ran = SuiteRun(job.suite.name, "bash", how, str(job.log), time.monotonic() - started)
    return Report(results, support=frozenset(files), runs=(ran,))


def _fixture(job: Job, stopped: threading.Event, number: int, file: str) -> Result:
    text = text_of(job.checkout / file)
    if not statements(text):
        return Result("empty")
    log, note = job.temporary / f"{number}.log", job.temporary / f"{number}.exit"
    shell = job.suite.settings.get("command", ["bash"])
    environ = {name: value for name, value in job.environ.items() if not name.startswith(_UNSET)}
    # bash's own messages are read, so they must be in English.
    locales = (job.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    is_english = all(locale.startswith(("en", "C", "POSIX")) for locale in locales if locale)
    environ |= ({} if is_english else {"LANGUAGE": "en"}) | job.suite.settings.get("env", {})

    def execute(*words: str, **extra: str) -> int:
        command = [*shell, *words, str(job.checkout / file)]
        try:
            ended = process.execute(
                command, _directory(job), environ | extra, log, job.seconds_for_a_process, is_cancelled=stopped.is_set
            )
        except process.TooMuchOutput as error:
            _move_output(job, file, log)
            raise process.TooMuchOutput(job.log, file) from error
        if ended.code is None:
            _move_output(job, file, log)
            raise timed_out("bash", job.timeout, job.log, file)
        return ended.code

    try:
        return _result(job, text, log, note, execute)
    finally:
        _move_output(job, file, log)


def _move_output(job: Job, file: str, log: Path) -> None:
    if log.exists() and log.stat().st_size:
        process.shorten_log(log)
        with job.log.open("ab") as whole:
            whole.write(os.fsencode(f"--- {file}\n") + log.read_bytes())
        remove(log)


def _result(job: Job, text: str, log: Path, note: Path, execute: Callable[..., int]) -> Result:
    # A fixture may turn extglob on as it runs, which a check of its syntax would not see.
    if execute("-O", "extglob", "-n"):
        return Result(FAILED, "syntax-error", output=job.shown(process.log_tail(log)), weak=True)
    code = execute(BASH_ENV=str(_START), TDD_EXIT_NOTE=str(note))
    output, kind_of = text_of(log), partial(_kind_of, job)
    if code or failed_check(output):
        kind, message = failure(text, output, code, kind_of)
    elif ender := next((path for path in text_of(note).splitlines() if kind_of(path) == "source"), None):
        kind, message = "source-exception", f"{ender} ended the fixture with `exit 0`; call it in a subshell"
    else:
        return Result(PASSED)
    tail = process.log_tail(log)
    shown = tail if message in tail else f"{tail}\n{message}".strip()
    return Result(FAILED, kind, "", job.shown(message), job.shown(shown), weak=True)


def _directory(job: Job) -> Path:
    """A suite that was only found has no root but its fixtures' directory, and scripts are named from the top."""
    return job.directory if job.suite.settings else job.checkout


def _kind_of(job: Job, printed: str) -> str:
    path = Path(os.path.normpath(_directory(job) / printed))
    return job.kind_of(path.relative_to(job.checkout).as_posix()) if path.is_relative_to(job.checkout) else ""


RUNNER = Runner(locate, run, by_hand, looks_like_test, suite_root, has_manifests=False, installed=installed_files)
