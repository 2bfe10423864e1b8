"""Finds what the project counts as its tests, and `tdd` does not run."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from enforce.rules.kinds import Kinds
from enforce.rules.report import Report, file_of
from enforce.rules.wording import counted, listed
from enforce.runners.node.project import manifest_in, package_in
from enforce.runners.node.script import Words, commands_of, other_commands, plain
from enforce.runners.node.tsc import config_of
from enforce.runners.protocol import Suite, contains, directories_from
from enforce.runners.python.definitions import may_define_tests
from enforce.runners.suites import Suites
from enforce.system.files import text_of

_NODE_RUNNERS = ("jest", "vitest", "mocha", "node")
# How other languages and tools name a test file.
_FOREIGN_TEST = re.compile(
    r"\.bats$|[._](test|spec)\.(rb|exs|dart|c|cc|cpp|lua|php)$|(Test|Tests|Spec)\.(java|kt|cs|php|scala|swift)$"
    r"|\.(cy|e2e|e2e-spec)\.[jt]sx?$"
)
_DATA = re.compile(
    r"(^|/)(testdata|test_data|_*fixtures?_*|node_modules|vendor|templates?|tests?/(.*/)?(data|samples))/"
)
# A file may be named like a test, and hold only helpers.
_DEFINES_TESTS = {
    ".go": r"(?m)^func (Test(?!Main\b)|Fuzz)",
    ".rs": r"#\[(\w+::)*test\b",
}
_DEFINES_TESTS |= dict.fromkeys(
    (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), r"\b(it|test|describe|suite|expectType\w*)[(.<`]"
)


def _defining_tests(found: Suites, kinds: Kinds, paths: Sequence[str]) -> list[str]:
    counted = (path for path in paths if not _DATA.search(path) and kinds.of(path) != "free")
    return [path for path in counted if _defines_tests(path, text_of(found.checkout.path / path))]


def _defines_tests(path: str, text: str) -> bool:
    suffix = posixpath.splitext(path)[1]
    return may_define_tests(text) if suffix == ".py" else bool(re.search(_DEFINES_TESTS.get(suffix, ""), text))


def files_with_no_suite(found: Suites, kinds: Kinds) -> list[str]:
    foreign = [path for path in found.checkout.paths if _FOREIGN_TEST.search(path) and not found.owner_of_test(path)]
    return _defining_tests(found, kinds, sorted({*found.without_a_runner(), *foreign}))


def files_left_out(found: Suites, kinds: Kinds, suite: Suite, report: Report) -> list[str]:
    """`report` is of the whole suite."""
    ran = {file_of(test) for test, result in report.results.items() if result.status != "deselected"}
    return _defining_tests(found, kinds, [path for path in found.files_of(suite) if path not in ran])


def steps_left_out(found: Suites, kinds: Kinds, suite: Suite) -> list[str]:
    """A sentence for each part of `npm test` that is not run, and for each dependency that is not built."""
    if suite.runner not in _NODE_RUNNERS:
        return []
    sentences = []
    for directory in directories_from(suite.root) if "command" not in suite.settings else ():
        if package := found.checkout.read(package_in, directory):
            runners = [other.runner for other in found.all() if contains(directory, f"{other.root}/")]
            covered = [plain(words) for words in _configured_commands(found, kinds, package.scripts)]
            parts = [
                f"`{' '.join(words)}`"
                for words in other_commands(package.scripts, runners)
                if plain(words) not in covered and not _is_run_as_type_tests(found, directory, plain(words))
            ]
            where = posixpath.join(directory, "package.json")
            sentences += (
                [f"{listed(dict.fromkeys(parts), 10)}, which the test script in {where} also runs"] if parts else []
            )
    return sentences + [
        f"the build of {directory}, which other packages import from {output}/"
        for directory, output in unbuilt(found, suite)
    ]


def _is_run_as_type_tests(found: Suites, directory: str, words: Words) -> bool:
    given = next((value for option, value in pairwise(words) if option in ("-p", "--project")), ".")
    config = posixpath.normpath(posixpath.join(directory, given, "" if given.endswith(".json") else "tsconfig.json"))
    files = (file for suite in found.all() if suite.runner == "tsc" for file in found.files_of(suite))
    return words[:1] == ["tsc"] and any(config_of(found.checkout.path, file) == config for file in files)


def _configured_commands(found: Suites, kinds: Kinds, scripts: dict[str, str]) -> Iterator[Words]:
    builds = (suite.settings["build"] for suite in found.to_build_for(found.all()))
    for words in (*builds, *(check["command"] for check in kinds.policy["checks"])):
        yield words
        yield from commands_of(words[-1] if words[-2:-1] == ["-c"] else shlex.join(words), scripts)


def unbuilt(found: Suites, suite: Suite) -> Iterator[tuple[str, str]]:
    """Each package that the suite needs and that is imported from a build which no suite makes, with that directory."""
    built = [builder.root for builder in found.to_build_for([suite])]
    for directory in sorted(found.workspace.needed_by(suite.root)):
        manifest, package = found.checkout.read(manifest_in, directory), found.checkout.read(package_in, directory)
        if package and "build" in package.scripts and not any(contains(root, f"{directory}/") for root in built):
            entries = json.dumps([manifest.get(key) for key in ("exports", "main", "module")])
            tops = dict.fromkeys(re.findall(r'"(?:\./)?([\w-]+)/[^"]*\.[cm]?js"', entries))
            absent = [top for top in tops if not any(found.checkout.below(posixpath.join(directory, top)))]
            yield from ((directory, top) for top in absent[:1])


def not_run_notes(files: Collection[str], steps: Iterable[str]) -> list[str]:
    notes = [f"no suite runs {counted(len(files), 'test file')}: {listed(sorted(files))}"] if files else []
    return [f"{note} [not-run]" for note in (*notes, *(f"not run: {step}" for step in dict.fromkeys(steps)))]
