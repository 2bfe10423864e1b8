"""Builds a workspace's tests, with those that do not compile set aside, and runs them."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from enforce.rules.report import DOCTEST, FAILED, PASSED, Report, Result, SuiteRun, distinct_ids, file_of
from enforce.runners.cargo.copy import copy_project, mark_moved_files, place_for
from enforce.runners.cargo.failure import error_kind, failure
from enforce.runners.cargo.installation import installed_files
from enforce.runners.cargo.output import (
    Complaint,
    Outcome,
    Section,
    complaints_in,
    plain_lines,
    programs_in,
    sections_in,
)
from enforce.runners.cargo.project import (
    Module,
    command_of,
    holds_tests,
    is_rust,
    may_make_tests,
    modules_of,
    suite_root,
)
from enforce.runners.cargo.reaching import reaching
from enforce.runners.protocol import Job, Runner, Start, incomplete, timed_out
from enforce.runners.set_aside import CompileError, SetAside
from enforce.system import process
from enforce.system.files import text_of

_MOST_LINES = 40
_UNUSED = ("unused_imports", "dead_code", "unused_macros")
_UNDECLARED = "no `mod` declaration brings this file into a crate"


def locate(job: Job) -> str:
    command_of(job)
    return "the configured command" if "command" in job.suite.settings else "PATH"


def by_hand(job: Job, arguments: Sequence[str]) -> list[Start]:
    """The arguments are the test harness's, such as `--nocapture`."""
    command = command_of(job)
    filters = _Run(job, command).filters() if job.targets else []
    return [Start([*command, *([] if "--" in command else ["--"]), *filters, *arguments], job.directory, job.environ)]


def run(job: Job) -> Report:
    started = time.monotonic()
    job.log.touch()
    report = _Run(job, command_of(job)).report()
    if not job.whole_suite:
        wanted = {test: result for test, result in report.results.items() if file_of(test) in job.files}
        report = report._replace(results=wanted, unloaded=report.unloaded.intersection(job.files))
    return report._replace(
        runs=(SuiteRun(job.suite.name, "cargo", locate(job), str(job.log), time.monotonic() - started),)
    )


class _Run:
    def __init__(self, job: Job, command: list[str]) -> None:
        self._job, self._place = job, job
        self._modules, self._target = modules_of(job, command)
        split = command.index("--") if "--" in command else len(command)
        self._command, self._for_harness = command[:split], command[split + 1 :]
        in_code = {module.file for module in self._modules if not module.is_all_tests}
        self._all_tests = {module.file for module in self._modules} - in_code
        self._aside = SetAside(job.checkout, self._all_tests.__contains__)
        self._tests_in = cache(lambda file: [item for item in self._aside.items(file) if item.role == "test"])

    def report(self) -> Report:
        with ExitStack() as stack:
            copy = cache(lambda: stack.enter_context(place_for(self._job)))
            while True:
                if self._aside.versions or self._job.checkout != self._job.home:
                    self._move_to(copy())
                else:
                    mark_moved_files(self._job.checkout, [module.file for module in self._modules])
                ended, text = self._cargo(["--no-run"], self._job.timeout)
                errors = list(map(self._error, complaints_in(text)))
                if ended.code == 0:
                    return self._aside.completed(self._results())._replace(support=frozenset(self._all_tests))
                if not errors:
                    raise incomplete("cargo could not build the tests", self._job.log, "runner-crashed")
                if not all(map(self._aside.is_in_tests, errors)) or not self._aside.take(errors):
                    return self._not_built(errors)

    def _move_to(self, place: Path) -> None:
        job = self._job
        tree = copy_project(job, place, {job.checkout / file: text for file, text in self._aside.versions.items()})
        self._place = job._replace(checkout=tree, environ={**job.environ, "CARGO_TARGET_DIR": str(place / "target")})

    def _cargo(self, words: Sequence[str], seconds: float) -> tuple[process.Exit, str]:
        place = self._place
        environ = {name: value for name, value in place.environ.items() if name != "RUST_TEST_NOCAPTURE"}
        options = ["--config=term.quiet=false", "--config=term.verbose=false", "--color=never", "--message-format=json"]
        command = [*self._command, *options, *words]
        ended, text = process.output_of(command, place.directory, environ, place.log, seconds, plain_lines)
        # Otherwise, in a project that does not ignore it, all that Cargo wrote there would count as new source.
        if self._target.is_relative_to(place.checkout) and (self._target / "CACHEDIR.TAG").exists():
            (self._target / ".gitignore").write_bytes(b"*\n")
        if ended.timed_out:
            raise timed_out("cargo test", self._job.timeout, place.log)
        return ended, text

    def _path(self, printed: str) -> str:
        return self._place.path_of(Path(os.path.normpath(self._place.directory / printed)))

    def _error(self, complaint: Complaint) -> CompileError:
        file = self._path(complaint.file)
        before = self._aside.content(file)[: complaint.offset].decode(errors="replace")
        kind, output = error_kind(complaint.code, complaint.message, before), self._place.shown(complaint.output)
        return CompileError(file, complaint.offset, kind, complaint.message, output, complaint.code in _UNUSED)

    def _not_built(self, errors: Sequence[CompileError]) -> Report:
        """The code itself does not compile, so no test ran."""
        first = next((error for error in errors if not self._aside.is_in_tests(error)), errors[0])
        kind = "syntax-error" if first.kind == "syntax-error" else "broken-build"
        files = sorted({*self._job.files, *(file for file in self._job.owned)})
        return Report(dict.fromkeys(files, first.result._replace(kind=kind, in_source=True)), frozenset(files))

    def _full_names(self, test: str) -> list[str]:
        file, _, name = test.partition("::")
        return ["::".join([*module.path, name.partition("[#")[0]]) for module in self._modules if module.file == file]

    def filters(self) -> list[str]:
        """Words that let the job's tests through, and perhaps others. With none, all run."""
        job = self._job
        if job.whole_suite or job.left_out:
            return []
        if job.targets_only and all("::" in target and DOCTEST not in target for target in job.targets):
            return [name for target in job.targets for name in self._full_names(target)]
        starts = [file + (item.pattern.rstrip("*") or item.key) for file in job.files for item in self._tests_in(file)]
        # The names that a macro gives its tests are not known, so all of that module's are let through.
        starts += [f"{file}::" for file in job.files if may_make_tests(text_of(job.checkout / file))]
        names = [name for start in starts for name in self._full_names(start)]
        # A doctest's name starts with the path of its file.
        return [*names, *(os.path.basename(file) for file in job.files)] if all(names) else []

    def _results(self) -> Report:
        """A test that ends its process hides the rest, so the tests then run one by one to find it, and without it."""
        job, tests, one_by_one = self._job, list[tuple[str, Result]](), list[str]()
        skipped = [name for test in job.left_out for name in self._full_names(test)]
        while True:
            # Under --exact a filter must be a whole name, as that of a test with a time limit is.
            chosen = ["--exact", *(f"--skip={name}" for name in skipped)] if skipped else self.filters()
            harness = [*self._for_harness, *chosen, *(["--exact"] if job.hangs_after else []), *one_by_one]
            ended, text = self._cargo(
                ["--no-fail-fast", *(["--", *harness] if harness else [])], job.seconds_for_a_process
            )
            roots, sections = programs_in(text), list(sections_in(text))
            broken = [section for section in sections if not section.is_whole]
            if not broken:
                break
            if any(not section.program or (one_by_one and not section.outcomes) for section in broken):
                raise incomplete("cargo test stopped with tests not run", job.log)
            for section in broken if one_by_one else ():
                name, root = list(section.outcomes)[-1], self._path(roots[section.program])
                said = self._place.shown(section.text.rpartition(f"{name} ...")[2].partition("\nerror")[0].strip())
                kind = "source-exception" if "overflowed its stack" in said else "crashed"
                tests.append((self._id(root, name), Result(FAILED, kind, message=said, output=said)))
                skipped.append(name)
            one_by_one = ["--test-threads=1"]
        found = [pair for section in sections for pair in self._tests_of(section, roots)]
        if bool(ended.code) != any(result.status == FAILED for _, result in found):
            raise incomplete(f"the exit code {ended.code} of cargo test does not agree with its results", job.log)
        return self._with_the_rest(distinct_ids([*tests, *found]))

    def _with_the_rest(self, results: dict[str, Result]) -> Report:
        """A new file whose `mod` line is yet to be written is like a module that is missing."""
        declared = {module.file for module in self._modules} | set(map(file_of, results))
        absent = [file for file in self._job.files if file not in declared and self._tests_in(file)]
        results |= dict.fromkeys(absent, Result(FAILED, "missing-module", message=_UNDECLARED, output=_UNDECLARED))
        with_cases = {file + item.key for file in self._job.files for item in self._tests_in(file) if item.pattern}
        parents = {test.rpartition("::")[0] for test in results} & with_cases
        return Report(results, frozenset(absent), parents=frozenset(parents))

    def _tests_of(self, section: Section, roots: dict[str, str]) -> Iterator[tuple[str, Result]]:
        root = self._path(roots.get(section.program, ""))
        if not section.has_harness:
            shown = self._place.shown("\n".join(section.text.strip().splitlines()[-_MOST_LINES:]))
            is_failed = "error: test failed" in section.text
            yield root, Result(FAILED, "unknown", output=shown, weak=True) if is_failed else Result(PASSED)
        for name, outcome in sorted(section.outcomes.items(), key=lambda pair: _in_order(pair[0])):
            if doctest := re.fullmatch(r"(.+?) - (?:(.*) )?\(line \d+\)", name):
                test = f"{self._path(doctest[1])}::{doctest[2] or 'crate'}{DOCTEST}"
            else:
                test = self._id(root, name)
            yield test, self._result(test, outcome)

    def _id(self, root: str, name: str) -> str:
        """The file that holds the test, and the test's path from that file's module."""
        path = tuple(name.replace("r#", "").split("::"))
        around = [m for m in self._modules if m.root == root and path[:-1][: len(m.path)] == m.path]
        module = max(around, key=lambda module: len(module.path), default=Module(root, (), root, False))
        return f"{module.file}::{'::'.join(path[len(module.path) :])}"

    def _result(self, test: str, outcome: Outcome) -> Result:
        if outcome.state != "FAILED":
            return (
                Result(PASSED)
                if outcome.state == "ok"
                else Result("skipped", message=outcome.output or "It is ignored.")
            )
        file, content = file_of(test), self._aside.content(file_of(test))
        texts = (content[item.start : item.end] for item in self._tests_in(file) if file + item.key == test)
        return failure(self._place.shown(outcome.output), next(texts, b"").decode(errors="replace"), self._is_source)

    def _is_source(self, printed: str, line: int) -> bool:
        file = self._path(printed)
        offset = sum(len(text) + 1 for text in self._aside.content(file).split(b"\n")[:line]) - 2
        is_own = any(module.file == file for module in self._modules)
        return is_own and file not in self._all_tests and self._aside.item_at(file, offset) is None


def _in_order(name: str) -> tuple[str, int]:
    """Doctests of one item are numbered in the order of their lines."""
    found = re.fullmatch(r"(.*)\(line (\d+)\)", name)
    return (found[1], int(found[2])) if found else (name, 0)


RUNNER = Runner(
    locate,
    run,
    by_hand,
    suite_root=suite_root,
    shown_by_text=(is_rust, holds_tests),
    installed=installed_files,
    reaching=reaching,
)
