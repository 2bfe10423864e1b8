"""Runs `go test` until each package has given all the results that it can."""

import json
import os
import re
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from enforce.rules.report import FAILED, PASSED, Report, Result, SuiteRun, file_of, merged
from enforce.rules.syntax.outline import TEST_MARK
from enforce.runners.go.failure import UNUSED, error_kind, failure
from enforce.runners.go.installation import installed_files
from enforce.runners.go.output import Complaint, Output, Package, plain_lines
from enforce.runners.go.project import Listed, command_of, looks_like_test, module_in, packages_of, suite_root
from enforce.runners.go.reaching import reaching
from enforce.runners.protocol import Job, Runner, Start, build_refusal, incomplete, timed_out
from enforce.runners.set_aside import CompileError, SetAside
from enforce.runners.subtests import with_subtests
from enforce.system import process
from enforce.system.paths import relative_path

_MOST_LINES = 25


def locate(job: Job) -> str:
    command_of(job)
    return "the configured command" if "command" in job.suite.settings else "PATH"


def _flags_only(command: Sequence[str]) -> list[str]:
    return [word for number, word in enumerate(command) if not (number and word.startswith("./"))]


def by_hand(job: Job, arguments: Sequence[str]) -> list[Start]:
    places = sorted({"./" + relative_path((job.checkout / file).parent, job.directory) for file in job.files})
    names = [target.partition("::")[2] for target in job.targets]
    only = [f"-run={_pattern(names)}"] if names and all(names) else []
    return [
        Start([*_flags_only(command_of(job)), *(places or ["./..."]), *only, *arguments], job.directory, job.environ)
    ]


def _pattern(names: Sequence[str]) -> str:
    """Go matches each level of a subtest's name by itself."""
    escaped = ([re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", level) for level in name.split("/")] for name in names)
    return "|".join("/".join(f"^{level}$" for level in levels) for levels in escaped)


def run(job: Job) -> Report:
    started, command = time.monotonic(), command_of(job)
    packages = [one for one in packages_of(job, command) if job.whole_suite or set(one.files) & set(job.files)]
    job.log.touch()
    report = _Run(job, _flags_only(command)).report(packages)
    if not job.whole_suite:
        wanted = {test: result for test, result in report.results.items() if file_of(test) in job.files}
        report = report._replace(results=wanted, unloaded=report.unloaded.intersection(job.files))
    support = frozenset(file for package in packages for file in [*package.files, *package.helpers])
    notes = tuple(f"a build constraint leaves out {file}" for file in job.files if file not in support)
    ran = SuiteRun(job.suite.name, "go", locate(job), str(job.log), time.monotonic() - started)
    return report._replace(support=support, runs=(ran,), notes=notes)


class _Run:
    def __init__(self, job: Job, command: list[str]) -> None:
        self._job, self._command = job, command
        self._aside = SetAside(job.checkout, looks_like_test)
        self._tests_in = cache(self._read_tests)
        self._left_out = [test.partition("::")[2] for test in job.left_out]

    def report(self, waiting: list[Listed]) -> Report:
        reports = []
        while waiting:
            output = self._test(waiting, self._left_out)
            built = [one for one in waiting if output.packages.get(one.name, Package()).is_built]
            reports += [self._results(one, output.packages[one.name]) for one in built]
            waiting = [one for one in waiting if one not in built]
            if self._add_missing_packages(waiting, output):
                continue
            if waiting and not self._aside.take(list(map(self._error, output.complaints()))):
                reports += [self._not_built(one, output) for one in waiting]
                break
        return self._aside.completed(merged(reports))

    def _add_missing_packages(self, packages: Sequence[Listed], output: Output) -> bool:
        """Tests outside their package cannot import one that has no code yet, so it gets an empty file."""
        before = len(self._aside.versions)
        for package in packages:
            if package.files and any(f"{package.name}: no non-test Go files" in line for line in output.build_lines):
                clause = re.search(rb"(?m)^package \w+?(?=(_test)?\b)", self._aside.content(package.files[0]))
                empty = Path(package.files[0]).with_name("tdd_empty.go").as_posix()
                self._aside.versions[empty] = clause[0] if clause else b""
        return len(self._aside.versions) > before

    def _test(self, packages: Sequence[Listed], skipped: Sequence[str]) -> Output:
        job = self._job
        # -count=1 keeps Go from answering out of its cache. The other flags undo what GOFLAGS may have set.
        flags = ["-json", "-count=1", "-failfast=false", f"-timeout={job.hangs_after or 0}s", *self._overlay()]
        flags += [f"-run={only}"] if (only := self._only(packages)) else []
        flags += [f"-skip={_pattern(skipped)}"] if skipped else []
        words = [*self._command, *flags, *(package.name for package in packages)]
        ended, text = process.output_of(words, job.directory, job.environ, job.log, job.timeout, plain_lines)
        if ended.timed_out or (job.hangs_after and "panic: test timed out after" in text):
            raise timed_out("go test", job.timeout, job.log)
        output = Output(text)
        ends = [output.packages.get(package.name, Package()).end for package in packages]
        has_failure = any("fail" in package.states.values() for package in output.packages.values())
        if (ended.code == 0 and (has_failure or not all(ends))) or (ended.code and all(ends) and "fail" not in ends):
            raise incomplete(f"the exit code {ended.code} of go test does not agree with its results", job.log)
        if not output.packages and not any(output.complaints()):
            raise incomplete(
                f"go test ended with exit code {ended.code} before it ran a test", job.log, "runner-crashed"
            )
        return output

    def _only(self, packages: Sequence[Listed]) -> str:
        job, names = self._job, [target.partition("::")[2] for target in self._job.targets]
        if job.whole_suite:
            return ""
        if job.targets_only and all(names):
            return _pattern(names)
        # The names of all the tests of many packages would not fit in one argument.
        if set(job.files).issuperset(file for package in packages for file in package.files):
            return ""
        return _pattern([name for file in job.files for name in self._tests_in(file)])

    def _overlay(self) -> list[str]:
        replacements = {}
        for file, content in self._aside.versions.items():
            copy = self._job.temporary / "overlay" / file
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content or b"")
            replacements[str(self._job.checkout / file)] = "" if content is None else str(copy)
        (self._job.temporary / "overlay.json").write_text(json.dumps({"Replace": replacements}))
        return [f"-overlay={self._job.temporary / 'overlay.json'}"] if replacements else []

    def _error(self, complaint: Complaint) -> CompileError:
        job, overlay = self._job, self._job.temporary / "overlay"
        place = Path(os.path.normpath(job.directory / complaint.file))
        file = place.relative_to(overlay).as_posix() if place.is_relative_to(overlay) else job.path_of(place)
        content = self._aside.content(file)
        offset = sum(len(line) + 1 for line in content.split(b"\n")[: complaint.line - 1]) + complaint.column - 1
        before, after = (side.decode(errors="replace") for side in (content[:offset], content[offset:]))
        kind = error_kind(complaint.message, before, after, module_in(job.directory))
        kind = "test-mistake" if complaint.is_from_vet and kind == "unknown" else kind
        output = complaint.output.replace(complaint.file.removeprefix("./"), file, 1)
        return CompileError(file, offset, kind, complaint.message, output, bool(UNUSED.search(complaint.message)))

    def _not_built(self, package: Listed, output: Output) -> Report:
        said = self._job.shown("\n".join(dict.fromkeys(output.build_lines[:_MOST_LINES])))
        if not package.files:
            return Report({}, failed_builds=(build_refusal(f"the package {package.name} does not compile", said),))
        is_unparsed = any(self._error(complaint).kind == "syntax-error" for complaint in output.complaints())
        result = Result(FAILED, "syntax-error" if is_unparsed else "broken-build", "", said, said, in_source=True)
        return Report(dict.fromkeys(package.files, result), frozenset(package.files))

    def _read_tests(self, file: str) -> dict[str, str]:
        """The text of each test function in the file, by its name."""
        content, tests = self._aside.content(file), (item for item in self._aside.items(file) if item.role == "test")
        return {
            item.key.removeprefix(TEST_MARK): content[item.start : item.end].decode(errors="replace") for item in tests
        }

    def _results(self, listed: Listed, package: Package) -> Report:
        """A panic ends the package's process, so the package runs again without the tests that have an outcome."""
        results, skipped = self._outcomes(listed, package), list(self._left_out)
        while package.was_cut_short and results:
            culprits = [n for n, r in results.items() if r.status == FAILED and not _has_failed_subtest(n, results)]
            done = [name for name in results if "/" not in name and not _has_failed_subtest(name, results)]
            if not (more := [name for name in dict.fromkeys([*culprits, *done]) if name not in skipped]):
                break
            skipped += more
            package = self._test([listed], skipped).packages.get(listed.name, Package())
            results |= {
                n: r
                for n, r in self._outcomes(listed, package).items()
                if results.get(n, r).status != FAILED or n not in results
            }
        if package.end == "fail" and not any(result.status == FAILED for result in results.values()):
            # As when `init` panics, or TestMain ends with a failure of its own.
            result = failure(self._job.shown(package.output()), "", self._kind_of)
            result = result if result.in_source else result._replace(kind="broken-fixture")
            return Report(dict.fromkeys(listed.files, result), frozenset(listed.files))
        ids = {name: f"{self._file_of(listed, name)}::{name}" for name in results}
        parents = {ids[name]: ids[above[-1]] for name in ids if (above := [n for n in _above(name) if n in ids])}
        return with_subtests({ids[name]: result for name, result in results.items()}, parents)

    def _file_of(self, listed: Listed, name: str) -> str:
        return next((file for file in listed.files if name.partition("/")[0] in self._tests_in(file)), listed.files[0])

    def _outcomes(self, listed: Listed, package: Package) -> dict[str, Result]:
        results = {}
        for name, state in package.states.items():
            # The trace of a panic is printed under the outermost test, or under none.
            traces = [text for one in [*_above(name), ""] if "\ngoroutine " in (text := package.output(one))]
            output = self._job.shown(package.output(name) + "".join(traces))
            if state == "fail" or (state == "run" and name in _ended_in(package)):
                text = self._tests_in(self._file_of(listed, name)).get(name, "")
                result = failure(output, text, self._kind_of)
                results[name] = (
                    result._replace(kind="crashed") if state == "run" and "goroutine " not in output else result
                )
            elif state != "run":
                results[name] = Result(PASSED) if state == "pass" else Result("skipped", message=output.strip())
        return results

    def _kind_of(self, printed: str) -> str:
        return (
            "" if os.path.isabs(printed) or not (self._job.checkout / printed).is_file() else self._job.kind_of(printed)
        )


def _above(name: str) -> list[str]:
    return [name[:end] for end, letter in enumerate(name) if letter == "/"]


def _has_failed_subtest(name: str, results: dict[str, Result]) -> bool:
    return any(other.startswith(f"{name}/") and result.status == FAILED for other, result in results.items())


def _ended_in(package: Package) -> list[str]:
    """The test that was under way when the process ended with no failure to account for that, and those around it."""
    running = [name for name, state in package.states.items() if state == "run"]
    has_panicked = any(state == "fail" and "\ngoroutine " in package.output(n) for n, state in package.states.items())
    awake = [name for name in running if not package.output(name).rstrip().endswith(f"=== PAUSE {name}")]
    return [*_above(awake[-1]), awake[-1]] if awake and not has_panicked else []


RUNNER = Runner(
    locate,
    run,
    by_hand,
    looks_like_test,
    suite_root,
    names_in=re.compile(r"(?m)^func (Test\w*)\(t").findall,
    installed=installed_files,
    reaching=reaching,
)
