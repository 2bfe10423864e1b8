"""Runs any configured command that writes JUnit XML."""

import json
import re
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.report import FAILED, Report, Result, SuiteRun, distinct_ids, merged
from enforce.runners.junit.cases import Case, read_cases, within
from enforce.runners.node.env import with_project_programs
from enforce.runners.protocol import Job, Runner, Start, incomplete, timed_out
from enforce.system import process
from enforce.system.files import changed_at_ns, text_of
from enforce.system.programs import find_program

_UNPARSED = re.compile(
    r"SyntaxError: (?!The requested module|Named export|.*JSON)|syntax error|(Indentation|Tab)Error: |Parse failure: "
)
_COMMANDS = {
    ".bats": "bats --formatter junit {file}",
}


def locate(job: Job) -> str:
    program = job.suite.settings["command"][0]
    if not find_program(program, with_project_programs(job), job.directory):
        hint = "Install it, or correct the command in .tdd/config.json."
        raise NoVerdict(Refusal("runner-missing", f"{program}, which runs {job.suite.name}, was not found", hint))
    return "the configured command"


def run(job: Job) -> Report:
    how, started, batches = locate(job), time.monotonic(), _batches(job)
    job.log.touch()
    report = merged(_run_once(job, batch, job.temporary / f"{number}.xml") for number, batch in enumerate(batches))
    return report._replace(runs=(SuiteRun(job.suite.name, "junit", how, str(job.log), time.monotonic() - started),))


def by_hand(job: Job, arguments: Sequence[str]) -> list[Start]:
    locate(job)
    commands = (_filled_in(job, batch, job.temporary / "report.xml") for batch in _batches(job))
    return [Start([*words, *arguments], job.directory, with_project_programs(job)) for words in commands]


def _batches(job: Job) -> list[list[str]]:
    files, one_by_one = job.files_to_run, any("{file}" in word for word in job.suite.settings["command"])
    return [[file] for file in files] if one_by_one else [files] if files else []


def _filled_in(job: Job, files: list[str], destination: Path) -> list[str]:
    command = job.suite.settings["command"]
    # A leading ./ keeps a file whose name starts with a dash from being read as an option.
    paths = [re.sub("^-", "./-", file.removeprefix(f"{job.suite.root}/")) for file in files]
    values = {"{file}": paths[0], "{report}": str(destination)}
    filled = [re.sub(r"\{file\}|\{report\}", lambda found: values[found.group()], word) for word in command]
    return [part for word in filled for part in (paths if word == "{files}" else [word])]


def _run_once(job: Job, files: list[str], destination: Path) -> Report:
    command, words = job.suite.settings["command"], _filled_in(job, files, destination)
    stale, offset = _kept_reports(job), job.log.stat().st_size
    ended = process.execute(words, job.directory, with_project_programs(job), job.log, job.seconds_for_a_process)
    if ended.timed_out:
        raise timed_out(job.suite.name, job.timeout, job.log, files[0] if len(files) == 1 else None)
    with job.log.open("rb") as log:
        log.seek(offset)
        output = log.read()
    written = [path for path, stamp in _kept_reports(job).items() if stale.get(path) != stamp]
    process.require_small([*written, destination], job.log)
    documents = [path.read_bytes() for path in [*written, destination] if path.is_file()]
    cases = _cases(job, documents or list(filter(None, [within(output)])), ended)
    if bool(ended.code) != any(case.result.status == FAILED for case in cases):
        raise incomplete(f"the exit code {ended.code} of {job.suite.name} does not agree with its results", job.log)
    if any(case.meaning.stands_for == "interruption" for case in cases):
        raise incomplete(f"{job.suite.name} stopped before the end of its tests", job.log)
    ran = files if any("{file" in word for word in command) else sorted({*job.owned, *files})
    return _report(job, ran, cases, output.decode(errors="replace"))


def _kept_reports(job: Job) -> dict[Path, int]:
    """The reports at the configured place, each with when it was written: a failed build leaves the old one."""
    pattern = job.suite.settings.get("report")
    return {path: changed_at_ns(path.stat()) for path in sorted(job.directory.glob(pattern))} if pattern else {}


def _cases(job: Job, documents: list[bytes], ended: process.Exit) -> list[Case]:
    hint = 'Mend the cause. The command must print JUnit XML, or write it to `{report}` or to the suite\'s "report".'
    if not documents:
        message = f"{job.suite.name} ended with exit code {ended.code} and wrote no new report"
        raise process.no_verdict("runner-crashed", message, hint, job.log)
    try:
        return [case for document in documents for case in read_cases(document)]
    except ValueError as error:
        message = f"the report of {job.suite.name} is not JUnit XML that is safe to read: {error}"
        raise process.no_verdict("bad-report", message, hint, job.log) from error


def _report(job: Job, files: list[str], cases: list[Case], output: str) -> Report:
    tests: list[tuple[str, Result]] = []
    unloaded: dict[str, Result] = {}
    meant_by = cache(lambda label: [file for file in files if _is_name_of(label, file)])
    text = cache(lambda file: text_of(job.checkout / file))
    for case in cases:
        file = files[0] if len(files) == 1 else _file_of(job, case, files, meant_by, text)
        # node:test gives a file that fails to load, or that has no tests, one case under the file's own path.
        name, stands_for = case.meaning.name, case.meaning.stands_for
        if stands_for != "file" and not (Path(name).suffix == Path(file).suffix and _is_name_of(name, file)):
            groups = [group for group in case.groups if not _is_name_of(group, file)]
            test = f"{file}::{' > '.join([*groups, name])}"
            # A failed hook is reported in place of its test, or beside it.
            tests = [earlier for earlier in tests if earlier[0] != test] if stands_for == "hook" else tests
            tests.append((test, case.result))
        elif case.result.status == FAILED:
            told = case.result.output + (output if len(files) == 1 else "")
            kind = case.meaning.reason or ("syntax-error" if _UNPARSED.search(told) else "unknown")
            unloaded[file] = case.result._replace(kind=kind)
    return Report(distinct_ids(tests) | unloaded, frozenset(unloaded), frozenset(files))


def _is_name_of(label: str, file: str) -> bool:
    """Whether a label is the file's path, whole or in part, or its dotted name."""
    path, stem = "/" + label.replace("\\", "/").removeprefix("./"), file.rpartition(".")[0]
    return f"/{file}".endswith(path) or path.endswith(f"/{file}") or f"/{stem}".endswith(path.replace(".", "/"))


def _file_of(
    job: Job, case: Case, files: Sequence[str], meant_by: Callable[[str], list[str]], text: Callable[[str], str]
) -> str:
    title, classname = case.meaning.name, case.meaning.classname
    # For a case that it made up, xmlrunner gives the file of another.
    for label in filter(None, (*case.meaning.modules, case.file, classname, *case.groups, title)):
        if len(found := meant_by(label)) == 1:
            return found[0]
    name = re.compile(rf"(?<!\w){re.escape(re.split(r'[/[]', title)[0].rpartition('::')[2])}(?!\w)")
    if len(found := [file for file in files if name.search(text(file))]) == 1:
        return found[0]
    message = f"the report of {job.suite.name} does not say which file holds `{title}`"
    hint = "Put `{file}` in the suite's command in .tdd/config.json, so that it runs once for each file."
    raise process.no_verdict("bad-report", message, hint, job.log)


def entry_for(pattern: str, sign: str = "") -> str:
    """A config's entry for such files. `sign` is the runner that they import, or their extension."""
    command = _COMMANDS.get(sign, "YOUR-RUNNER --junit-xml={report} {file}")
    return json.dumps({"runner": "junit", "files": [pattern], "command": command}, ensure_ascii=False)


RUNNER = Runner(locate, run, by_hand)
