"""What a runner must offer, what it is given, and how it says that a run gave no verdict."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from enforce.rules.codes import Code
from enforce.rules.kinds import Kind
from enforce.rules.policy import SuiteSettings
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.report import Report, file_of, merged
from enforce.system.process import no_verdict


class Suite(NamedTuple):
    """One runner in one directory. `root` is relative to the repository, and empty at its top."""

    name: str
    runner: str
    root: str
    settings: SuiteSettings


class SandboxState(NamedTuple):
    """How the checkout in a sandbox relates to the working tree."""

    is_overlay: bool
    confines_writes: bool
    # The paths at which the tree under test differs from the working tree.
    changed_paths: Sequence[str]
    # Whether the caller may edit the checkout between jobs, as the probe does.
    is_editable: bool
    # Whether the checkout's source can differ from that in `Job.home`.
    differs_from_home: bool
    # The source directory of each copy in node_modules of one of the project's packages.
    copied_packages: Mapping[str, str]


class Job(NamedTuple):
    """One run of one suite. Test paths and ids, in and out, are relative to `checkout`."""

    suite: Suite
    # The tree to test, and the user's own checkout, whose installed dependencies serve where the first has none.
    # They differ in the `copy` sandbox, and in a worktree of `tdd run`.
    checkout: Path
    home: Path
    # The roots of this runner's suites below this one, whose tests are not this job's.
    nested: Sequence[str]
    kind_of: Callable[[str], Kind]
    # Without git's variables, and with the suite's own.
    environ: Mapping[str, str]
    timeout: float
    log: Path
    # An empty directory, which is deleted after the run.
    temporary: Path
    # The named tests that this suite owns. Where it can, a runner runs their files even if
    # the suite would leave them out.
    targets: Sequence[str] = ()
    # False to run only the targets' files.
    whole_suite: bool = True
    # With `whole_suite` off: the runner may leave out the other tests of the targets' files.
    targets_only: bool = False
    # The test files in the tree that are this suite's, and those that are not.
    owned: Sequence[str] = ()
    others: Sequence[str] = ()
    # For a run of exactly one test: the seconds from its start after which the run times out.
    hangs_after: float | None = None
    # Tests that are known to hang. A runner that cannot leave out one test leaves out its file.
    left_out: Sequence[str] = ()
    # Whether the runner is to write the snapshots that the tests lack.
    writes_snapshots: bool = False
    # Whether a runner that can is to record which files use which.
    records_reach: bool = False
    # Every path of the tree in `checkout`.
    paths: Sequence[str] = ()
    # None in the working tree.
    sandbox: SandboxState | None = None

    @property
    def directory(self) -> Path:
        return self.checkout / self.suite.root

    @property
    def files(self) -> list[str]:
        return sorted({target.partition("::")[0] for target in self.targets})

    @property
    def files_to_run(self) -> list[str]:
        """For a runner that does not find test files itself."""
        files = {*self.files, *(self.owned if self.whole_suite else ())}
        files -= {test.partition("::")[0] for test in self.left_out}
        return sorted(file for file in files if (self.checkout / file).is_file())

    @property
    def seconds_for_a_process(self) -> float:
        """For a runner that does not tell when a test starts."""
        return self.hangs_after or self.timeout

    def list_install_paths(self, path: str) -> list[Path]:
        """Return where the installed file or directory `path` may be, with the checkout's own first."""
        return list(dict.fromkeys([self.checkout / path, self.home / path]))

    def is_private(self, path: Path) -> bool:
        """Whether `path` can be changed, and the change stays inside the sandbox."""
        if not self.sandbox:
            return False
        if path.resolve().is_relative_to(self.checkout.resolve()):
            return True
        return self.sandbox.is_overlay and os.access(path, os.W_OK)

    def path_of(self, file: Path) -> str:
        """From the top of the checkout, for a file inside it."""
        inside = [file.relative_to(top) for top in (self.checkout, self.checkout.resolve()) if file.is_relative_to(top)]
        return (inside[0] if inside else file).as_posix()

    def shown(self, text: str) -> str:
        """Without the checkout's path, so that it reads the same in any checkout."""
        return text.replace(f"{self.checkout}{os.sep}", "").replace(f"{self.checkout.as_posix()}/", "")

    def is_overdue(self, marker: Path) -> bool:
        """`marker` is a file that the runner creates once it has loaded the tests."""
        return (
            self.hangs_after is not None and marker.exists() and time.time() - marker.stat().st_mtime > self.hangs_after
        )


class Start(NamedTuple):
    """How to start a runner."""

    words: Sequence[str]
    directory: Path
    environ: Mapping[str, str]


class ProjectTree:
    """A tree on disk while its suites are being found. What is read from it is kept for that long, and no longer."""

    def __init__(self, path: Path, paths: Sequence[str], in_test_directory: Callable[[str], bool]) -> None:
        self.path, self.paths, self.in_test_directory = path, paths, in_test_directory
        self._known: dict[tuple[object, str], Any] = {}

    def read[Fact](self, reader: Callable[[Path], Fact], directory: str) -> Fact:
        if (reader, directory) not in self._known:
            self._known[reader, directory] = reader(self.path / directory)
        return cast(Fact, self._known[reader, directory])

    def derive[Fact](self, reader: Callable[[ProjectTree, str], Fact], directory: str) -> Fact:
        """For a fact that takes more than the one directory to tell."""
        if (reader, directory) not in self._known:
            self._known[reader, directory] = reader(self, directory)
        return cast(Fact, self._known[reader, directory])

    def below(self, directory: str) -> Iterator[str]:
        return (path for path in self.paths if contains(directory, path))


class Doubt(Exception):
    """Why every test must run. Its text ends the sentence "ran every test, since ..."."""


class Runner(NamedTuple):
    # Says where the project's own copy of the runner is, and runs no test. Raises NoVerdict if it is missing.
    locate: Callable[[Job], str]
    # Raises NoVerdict unless the run was complete and its exit code agrees with its results.
    run: Callable[[Job], Report]
    # What a person would type to run the job's targets with these further arguments. It reports nothing to tdd.
    by_hand: Callable[[Job, Sequence[str]], list[Start]]
    # Whether the name alone marks a file as one of its tests. With None, only a listed suite has any.
    looks_like_test: Callable[[str], bool] | None = None
    # The root of its suite for a test file, or None if the file is not for this runner.
    suite_root: Callable[[ProjectTree, str], str | None] = lambda checkout, path: None
    # The runner that a test file's text asks for, which may be one that is not in the table.
    written_for: Callable[[ProjectTree, str], str | None] = lambda checkout, path: None
    # The tests that a file's text seems to define, for shell completion.
    names_in: Callable[[str], list[str]] = lambda text: []
    # For a target in a file that did not load: raises BadInput if the file's text shows that it has no such test.
    require_written: Callable[[Path, str], None] = lambda checkout, target: None
    # False where a suite's root is merely its tests' directory, and so does not split off from a listed suite.
    has_manifests: bool = True
    # For test files that no name marks: whether a path may be one, and whether its text shows that it is.
    shown_by_text: tuple[Callable[[str], bool], Callable[[str], bool]] | None = None
    # Files and directories whose time changes when the runner, its interpreter or a package is installed anew.
    # With None that cannot be told, so no earlier run is reused.
    installed: Callable[[Job], Iterable[Path]] | None = None
    # The test files that these changed paths may affect, which include added and removed ones. Raises Doubt.
    reaching: Callable[[Job, Collection[str]], Collection[str]] | None = None


def contains(root: str, path: str) -> bool:
    return not root or path.startswith(root + "/")


def with_named_files(job: Job, run: Callable[[list[str]], Report], command: str) -> Report:
    """`run` takes files, or none for the whole suite. A named file that the suite leaves out runs afterwards."""
    if not job.whole_suite:
        return run(job.files)
    report = run([])
    if outside := sorted(set(job.files) - {file_of(test) for test in [*report.results, *job.left_out]}):
        extra = run(outside)
        found = sorted({file_of(test) for test in extra.results})
        notes = tuple(f"{file} runs only when it is named: a plain `{command}` leaves it out." for file in found)
        return merged([report, extra._replace(notes=notes, only_named=frozenset(found))])
    return report


def directories_above(path: str) -> list[str]:
    """From the file's own directory up to the repository root, which is the empty string."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]


def directories_from(directory: str) -> list[str]:
    """From the directory itself up to the repository root."""
    return directories_above(f"{directory}/.".lstrip("/"))


def timed_out(runner: str, timeout: float, log: Path, during: str | None = None) -> NoVerdict:
    where = f", in {during}" if during else ""
    hint = "Mend the hang, or raise `timeout` in .tdd/config.json (`TDD_TIMEOUT` does so for one command). "
    hint += "If a new test is meant to hang until the code is mended, run `tdd red --hangs-after 5`."
    return no_verdict("runner-timeout", f"{runner} was stopped after {timeout:g} seconds{where}", hint, log)


def foreign_code(message: str, log: Path, hint: str) -> NoVerdict:
    return no_verdict("foreign-code", message, hint, log)


def foreign_file(file: str, log: Path) -> NoVerdict:
    hint = 'Remove the absolute path that leads there, or give a "setup" command in .tdd/config.json.'
    return foreign_code(f"the run loaded {file} from the working tree instead of the tree under test", log, hint)


def build_refusal(message: str, output: str) -> Refusal:
    return Refusal("build-failed", message, "Mend what the output shows, and run this again.", detail=output)


def incomplete(message: str, log: Path, code: Code = "run-incomplete") -> NoVerdict:
    return no_verdict(code, message, "Mend the cause, which the output shows, and run the command again.", log)
