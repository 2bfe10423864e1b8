"""Finds the project's own copy of a JavaScript runner, and starts it as the project's test script would."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from enforce.rules.refusal import NoVerdict, Refusal
from enforce.runners.node.project import manifest_in, package_in
from enforce.runners.node.script import FOUND_FILES, Invocation, invocations_of, without
from enforce.runners.protocol import Job
from enforce.system import programs
from enforce.system.paths import relative_path

_INSTALLERS = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
# The options whose value may be a path, and so could be taken for a test file.
_TAKES_A_PATH = re.compile(
    r"--(config|root|rootDir|roots|dir|env|environment|preset|projects?|selectProjects|ignoreProjects|workspace|mode"
    r"|require|import|(experimental-)?loader|file|ignore|exclude|package|env-file.*|setupFiles.*|global\w+|test[A-Z-]\S+"
    r"|extension|ui|grep|fgrep|conditions|modulePaths|pool)|-[crtgfuC]"
)


class Usage(NamedTuple):
    """`oldest` is the first major version whose report can be read.

    The two expressions match what a test script may pass that would hide a result, or only shapes the output.
    """

    runner: str
    oldest: int
    unwanted_flags: str
    unwanted_options: str


class Command(NamedTuple):
    """`words` start the runner, and `options` are those that the test script gives it."""

    words: list[str]
    options: list[str]
    environ: dict[str, str]
    how: str
    directory: Path
    # Whether it is to run the named files even where its options leave them out.
    adds_named: bool = True

    @property
    def configs(self) -> list[str]:
        """The config files that it names, relative to the suite's root."""
        words = [*self.words, *self.options]
        apart = [part for word in words for part in (word.split("=", 1) if word.startswith("-") else [word])]
        return [value for option, value in pairwise(apart) if option in ("--config", "-c")]

    @property
    def file_words(self) -> list[str]:
        """The options that say which test files to run."""
        return [word for before, word in pairwise(["", *self.options]) if self._is_file_word(before, word)]

    @property
    def names_files(self) -> bool:
        return bool(self.file_words)

    @property
    def without_files(self) -> list[str]:
        return [word for before, word in pairwise(["", *self.options]) if not self._is_file_word(before, word)]

    def picks(self, file: str) -> bool:
        """Whether its file words seem to take in a file, which is given from the suite's root."""
        patterns = (pattern.removeprefix("./") for word in self.file_words for pattern in without_braces(word))
        return any(pattern in file or fnmatchcase(file, pattern.replace("**/", "*")) for pattern in patterns)

    def _is_file_word(self, before: str, word: str) -> bool:
        if word.startswith("-") or _TAKES_A_PATH.fullmatch(before):
            return False
        is_after_an_option = before.startswith("-") and "=" not in before and before != "--run"
        return not is_after_an_option or "*" in word or os.path.exists(self.directory / word)


def upwards(job: Job) -> list[Path]:
    """Where Node looks for packages: in the tree under test first, and then around the user's own."""
    home = job.home / job.suite.root
    inside = [d for d in (job.directory, *job.directory.parents) if d.is_relative_to(job.checkout)]
    return list(dict.fromkeys([*inside, home, *home.parents]))


def installed(job: Job, package: str) -> Path | None:
    return next((found for d in upwards(job) if (found := d / "node_modules" / package).is_dir()), None)


def lacks(job: Job, package: str) -> bool:
    packages = filter(None, map(package_in, upwards(job)))
    return any(package in found.dependencies for found in packages) and not installed(job, package)


def with_project_programs(job: Job) -> dict[str, str]:
    """The environment with each node_modules/.bin on PATH, as a package manager would give it."""
    folders = [str(found) for d in upwards(job) if (found := d / "node_modules/.bin").is_dir()]
    return {**job.environ, "PATH": os.pathsep.join([*folders, job.environ.get("PATH", "")])}


def find(job: Job, usage: Usage) -> list[Command]:
    """One for each time that the test script starts the runner."""
    package = None if "command" in job.suite.settings else package_in(job.directory)
    starts = invocations_of(usage.runner, package.scripts if package else {})
    return [_command(job, usage, start) for start in starts or [Invocation(usage.runner, {}, [], [], [], [])]]


def _command(job: Job, usage: Usage, script: Invocation) -> Command:
    runner, environ = usage.runner, with_project_programs(job)
    environ.pop("NODE_TEST_CONTEXT", None)
    # The shell that runs a test script sets this, and the inherited value is the directory where tdd was started.
    environ["PWD"] = str(job.directory)
    if configured := job.suite.settings.get("command"):
        return Command(configured, [], environ, "the configured command", job.directory)
    node = find_node(job, runner)
    environ |= _as_under_npm(job)
    environ |= {name: _expanded(value, environ) for name, value in script.variables.items()}
    environ |= job.suite.settings.get("env", {})
    options = [word for word in (_expanded(given, environ) for given in script.options) if word not in ("", "--")]
    options = without(options, usage.unwanted_flags, usage.unwanted_options)
    # Jest and Vitest find every test file unasked.
    files = [relative_path(job.checkout / file, job.directory) for file in job.owned if runner in ("mocha", "node")]
    options = [one for word in options for one in (files if word == FOUND_FILES else [word])]
    if runner == "node":
        return Command([*script.wrapper, *(script.for_node or [node])], options, environ, "PATH", job.directory)
    words = [*script.wrapper, node, *script.for_node, find_program(job, runner, runner, usage.oldest)]
    # Mocha expands patterns itself. For the others, the shell that runs the script would.
    options = options if runner == "mocha" else [one for word in options for one in _matches(word, job.directory)]
    return Command(words, options, environ, "node_modules", job.directory)


def find_node(job: Job, runner: str) -> str:
    if node := programs.find_program("node", with_project_programs(job)):
        return node
    hint = "Install Node.js, as with `nvm install --lts` or `apt-get install nodejs`, and put it on PATH."
    raise NoVerdict(Refusal("runner-missing", f"{runner} needs Node.js, and `node` is not on PATH", hint))


def find_program(job: Job, runner: str, program: str, oldest: int) -> str:
    package = installed(job, runner)
    manifest = manifest_in(package) if package else {}
    version = str(manifest.get("version", ""))
    if not package or not version[:1].isdigit():
        message = f"{runner} is not installed in any node_modules at or above {_place(job.suite.root)}"
        raise _missing(job, runner, message)
    if int(version.partition(".")[0]) < oldest:
        message = f"{runner} {version} is installed, and {oldest} is the oldest that tddlock can read"
        raise _missing(job, f"{runner}@latest", message)
    return str(package / (manifest["bin"] if isinstance(manifest["bin"], str) else manifest["bin"][program]))


def _as_under_npm(job: Job) -> dict[str, str]:
    manifest = manifest_in(job.directory)
    facts = {f"npm_package_{key}": str(manifest[key]) for key in ("name", "version") if key in manifest}
    for section in ("config", "engines"):
        if isinstance(manifest.get(section), dict):
            facts |= _flatten_variables(f"npm_package_{section}", manifest[section])
    if manifest:
        facts["npm_package_json"] = str(job.directory / "package.json")
    return {**facts, "npm_lifecycle_event": "test", "INIT_CWD": str(job.directory)}


def _flatten_variables(name: str, value: object) -> dict[str, str]:
    """Return the environment variables that npm makes of `value`, a part of package.json, with the prefix `name`."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        variables: dict[str, str] = {}
        for key, child in value.items():
            variables |= _flatten_variables(f"{name}_{key}", child)
        return variables
    if value is None or value is False:
        return {name: ""}
    return {name: "true" if value is True else str(value)}


def _expanded(value: str, environ: Mapping[str, str]) -> str:
    def value_of(found: re.Match[str]) -> str:
        return environ.get(found[1] or found[3], "") or found[2] or ""

    return re.sub(r"\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)", value_of, value)


def without_braces(pattern: str) -> list[str]:
    """`a.{js,ts}` is `a.js` and `a.ts`."""
    found = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    each = (pattern.replace(found[0], choice, 1) for choice in found[1].split(",")) if found else ()
    return [one for choice in each for one in without_braces(choice)] or [pattern]


def _matches(word: str, directory: Path) -> list[str]:
    return (sorted(glob.glob(word, root_dir=directory, recursive=True)) if "*" in word else []) or [word]


def _place(directory: str) -> str:
    return "the repository's top" if directory in ("", ".") else directory


def manager_in(directories: Sequence[Path]) -> str:
    return next((tool for d in directories for file, tool in _INSTALLERS.items() if (d / file).exists()), "npm")


def _missing(job: Job, package: str, message: str) -> NoVerdict:
    inside = [d for d in upwards(job) if d.is_relative_to(job.home)]
    manager = manager_in(inside)
    command, place = f"{manager} add -D {package}", job.suite.root
    if lacks(job, package):
        workspaces = (d for d in inside if "workspaces" in manifest_in(d) or (d / "pnpm-workspace.yaml").exists())
        command, place = f"{manager} install", next((d.relative_to(job.home).as_posix() for d in workspaces), place)
    hint = f'Run `{command}` in {_place(place)}, or give the suite a "command" in .tdd/config.json.'
    return NoVerdict(Refusal("runner-missing", message, hint))
