"""The one report that every runner gives, and how a target picks tests from it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final, Literal, NamedTuple

from enforce.rules.refusal import Refusal

# Only a plain pass and a plain failure count. The others say why a test is neither.
type Status = Literal["passed", "failed", "skipped", "deselected", "todo", "empty", "retried", "xfailed", "xpassed"]
PASSED: Final = "passed"
FAILED: Final = "failed"
# Ends the id of a test in a Rust doc comment.
DOCTEST = " (doctest)"

# Why a test failed. These show that code is missing or wrong, so they make a RED.
RIGHT_REASONS = {
    "assertion": "an assertion fails",
    "not-raised": "an expected exception does not come",
    "missing-module": "a module or script of the project's is missing",
    "missing-name": "a name of the project's is missing",
    "missing-parameter": "a parameter of the project's is missing",
    "source-exception": "the code under test raises",
    "hang": "it hangs",
    "unknown": "it fails",
}
# These would fail whatever code was written. Each comes with its remedy.
WRONG_REASONS = {
    "syntax-error": ("there is a syntax error", "Mend the syntax"),
    "broken-build": ("the code does not compile", "Mend the code"),
    "test-mistake": ("the test has a mistake of its own", "Mend the test"),
    "broken-fixture": ("its set-up or clean-up is broken", "Mend the fixture or hook"),
    "missing-package": ("a declared package is not installed", "Install the project's dependencies"),
    "not-importable": (
        "the module exists, but the test environment cannot import it",
        "Install the project (`pip install -e .`) or set pytest's `pythonpath`",
    ),
    "unconditional": ("it fails whatever the code does", "Assert on what the code should do"),
    "unwritten-snapshot": (
        "its snapshot was never written, so it would fail on any code",
        "Write the snapshot by hand, or put an assertion before it that fails without the new code",
    ),
    "focused": ("it is marked `.only`", "Remove `.only`"),
    "inverted": ("it is marked as expected to fail", "Make it a plain test"),
    "crashed": (
        "it ends the process that runs it",
        "Mock what exits, or run that code in a child process. In JavaScript, await every promise",
    ),
    "rewritten": ("a hook or plugin rewrote its outcome", "Remove what rewrites outcomes"),
}


class Result(NamedTuple):
    """One test's outcome. `kind` is why it failed, as a key of one of the two tables above."""

    status: Status
    kind: str = ""
    exception: str = ""
    message: str = ""
    output: str = ""
    # The runner tells too little about a failure to rule out a wrong reason.
    weak: bool = False
    # It was raised inside the code under test, and not by a line of the test.
    in_source: bool = False
    # The file of the snapshot that it failed on.
    snapshot: str = ""


class SuiteRun(NamedTuple):
    suite: str
    runner: str
    how: str
    log: str
    seconds: float


class Report(NamedTuple):
    """Results by id: `path::name`, with the path relative to the repository root.

    A file that could not load is in `unloaded`, and has a failed result under its bare path.
    `support` holds the files that the run showed to be tests or to decide their outcome.
    `unnameable` holds the files whose tests, such as doctests, cannot be a RED if the file is source.
    `suppliers` holds code that gave the run tests, fixtures or settings. That is support, unless it is the product.
    `parents` holds the tests that failed only through their subtests, and so have no result of their own.
    `not_run` says which parts of the project's own test command were left out, and `left_out` which test files.
    `failed_builds` holds each build that failed on a test file, as one may until that test's code is written.
    `only_named` holds the tests and files that ran only because they were named.
    `uses` holds what the run saw each file use, and `inputs` every file that it read, inside the project or not.
    `modules` holds the name and the path of each Python module of the project's that the run loaded.
    `reused` holds the files whose results come from an earlier run.
    `ignored_inputs` holds the working tree's ignored files that a run on another tree read.
    """

    results: dict[str, Result]
    unloaded: frozenset[str] = frozenset()
    support: frozenset[str] = frozenset()
    unnameable: frozenset[str] = frozenset()
    runs: tuple[SuiteRun, ...] = ()
    notes: tuple[str, ...] = ()
    parents: frozenset[str] = frozenset()
    not_run: tuple[str, ...] = ()
    left_out: frozenset[str] = frozenset()
    suppliers: frozenset[str] = frozenset()
    failed_builds: tuple[Refusal, ...] = ()
    only_named: frozenset[str] = frozenset()
    uses: frozenset[tuple[str, str]] = frozenset()
    inputs: frozenset[str] = frozenset()
    reused: frozenset[str] = frozenset()
    modules: frozenset[tuple[str, str]] = frozenset()
    ignored_inputs: frozenset[str] = frozenset()

    def with_status(self, status: Status) -> frozenset[str]:
        return frozenset(test for test, result in self.results.items() if result.status == status)

    def leaves_out(self, test: str) -> bool:
        """Whether the test is there, but skipped or the like."""
        return test in self.results and self.results[test].status not in (PASSED, FAILED)


def merged(reports: Iterable[Report]) -> Report:
    total = Report({})
    for report in reports:
        total = Report(
            results=total.results | report.results,
            unloaded=total.unloaded | report.unloaded,
            support=total.support | report.support,
            unnameable=total.unnameable | report.unnameable,
            runs=total.runs + report.runs,
            notes=total.notes + report.notes,
            parents=total.parents | report.parents,
            not_run=total.not_run + report.not_run,
            suppliers=total.suppliers | report.suppliers,
            left_out=total.left_out | report.left_out,
            failed_builds=total.failed_builds + report.failed_builds,
            only_named=total.only_named | report.only_named,
            uses=total.uses | report.uses,
            inputs=total.inputs | report.inputs,
            reused=total.reused | report.reused,
            modules=total.modules | report.modules,
            ignored_inputs=total.ignored_inputs | report.ignored_inputs,
        )
    return total


def distinct_ids(tests: Sequence[tuple[str, Result]]) -> dict[str, Result]:
    """Numbers the tests that share an id, in their order, so that the bare id names them all."""
    total = Counter(test for test, _ in tests)
    seen: Counter[str] = Counter()
    results: dict[str, Result] = {}
    for test, result in tests:
        distinct = test
        while (distinct in total and (distinct != test or total[test] > 1)) or distinct in results:
            seen[test] += 1
            distinct = f"{test}[#{seen[test]}]"
        results[distinct] = result
    return results


def file_of(test: str) -> str:
    return test.partition("::")[0]


def function_of(test: str) -> str:
    """The id without its parameters. They may hold anything, so the first bracket after the path counts."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("/" if file.endswith(".go") else "[")[0]


def steady_form(test: str) -> str:
    """The id without what may differ from run to run: numbers, such as a seed or a time, and a plugin's suffix."""
    file, separator, name = test.partition("::")
    if file.endswith(".py"):
        name = re.sub(r"@[\w.-]+$", "", name)
    if re.fullmatch(r"[\w:]+(\[.*\])?", name) and file.endswith((".py", ".go", ".rs")):
        return file + separator + name  # A function's name is written out in its file.
    return file + separator + re.sub(r"-?(\b(?=[a-f]*\d)[\da-f]{4,}\b|\b[\da-f]{4}(?=-[\da-f]{4})|\d+)", "#", name)


def alike(test: str, tests: Iterable[str]) -> list[str]:
    """The ids that could be this test's in another run."""
    form, start = steady_form(test), f"{file_of(test)}::"
    return [other for other in tests if other.startswith(start) and steady_form(other) == form]


def names(target: str, test: str) -> bool:
    """Whether a target is the test itself, or its file, class, group or bare parametrised name."""
    if not test.startswith(target):
        return False
    rest = test[len(target) :]
    inside = ("/",) if file_of(target).endswith(".go") else ("::", "[", " > ", " (with seed=")
    return not rest or rest.startswith(inside if "::" in target else "::")


def select(target: str, tests: Iterable[str]) -> list[str]:
    ids = list(tests)
    # pytest escapes a parameter that is not ASCII, and people type it as they wrote it.
    name, bracket, parameters = target.rpartition("[")
    escaped = name + bracket + parameters.encode("unicode_escape").decode()
    found = [t for t in ids if names(target, t)] or [t for t in ids if bracket and names(escaped, t)]
    # Jest's own full names join groups and titles with a space.
    found = found or [t for t in ids if " > " in t and names(target, t.replace(" > ", " "))]
    # An id that was copied from another run. With a short number, another one is more likely another test.
    return found or (alike(target, ids) if re.search(r"\d{5}|@", target.partition("::")[2]) else [])
