"""Picks the test files that a change may affect, from the packages that `go list` says each test is built from."""

import os
import posixpath
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from enforce.git.ignored import Ignores
from enforce.rules.refusal import NoVerdict
from enforce.runners.go.project import build_flags, command_of, list_packages, looks_like_test
from enforce.runners.protocol import Doubt, Job
from enforce.system import process
from enforce.system.files import text_of

_Entry = dict[str, Any]
_EMBEDS = ("EmbedPatterns", "TestEmbedPatterns", "XTestEmbedPatterns")
_FOREIGN = ("CgoFiles", "SFiles", "SwigFiles", "SwigCXXFiles")
_FIELDS = ("ImportPath", "Dir", "Standard", "TestGoFiles", "XTestGoFiles", "Imports", "Deps", "Error")
_INPUTS = ("GoFiles", "EmbedFiles", "TestEmbedFiles", "XTestEmbedFiles")
_COMPILED = re.compile(r"\.(go|[sSch]|cc|cpp|syso|swig(cxx)?|pgo)$")
_MODULE_FILES = ("go.mod", "go.sum", "go.work", "go.work.sum", "modules.txt")
_REACHES_OUT = re.compile(r"os/exec|plugin|syscall|net/http/cgi|(go|debug)/(?!token$|ast$).*")
# The packages that can open a file by its name, each with the names that do so.
_READERS = {
    "os": r"Open\w*|ReadFile|ReadDir|DirFS|Stat|Lstat|Readlink|StartProcess|Rename|Link|Chdir|Remove\w*",
    "io/ioutil": r"ReadFile|ReadDir",
    "path/filepath": r"Walk|WalkDir|Glob|EvalSymlinks",
    "text/template": r"ParseFiles|ParseGlob",
    "html/template": r"ParseFiles|ParseGlob",
    "net/http": r"Dir|ServeFile|(ListenAnd)?ServeTLS",
    "crypto/tls": r"LoadX509KeyPair",
    "archive/zip": r"OpenReader",
    "github.com/stretchr/testify/assert": r"(No)?(File|Dir)Existsf?",
    "github.com/stretchr/testify/require": r"(No)?(File|Dir)Existsf?",
}
# These read a file only through the names above.
_HARMLESS = ("github.com/stretchr/testify/", "github.com/google/go-cmp/")


def reaching(job: Job, changed: Collection[str]) -> set[str]:
    command = _plain_command(job)
    for path in changed:
        if posixpath.basename(path) in _MODULE_FILES or (job.checkout / path).is_dir():
            raise Doubt(f"{path} may change where any package comes from")
    try:
        entries = list_packages(job, command, [*_FIELDS, *_EMBEDS, *_FOREIGN, *_INPUTS, "Match"], ["-deps", "-test"])
    except NoVerdict as error:
        raise Doubt("`go list` could not read the packages") from error
    for entry in (entry for entry in entries if "Error" in entry):
        raise Doubt(f"the package {entry['ImportPath'].partition(' ')[0]} does not load")
    by_name = {entry["ImportPath"]: entry for entry in entries}
    paths = [job.checkout.resolve() / path for path in changed]
    code = {name: entry for name, entry in by_name.items() if not entry.get("Standard") and not name.endswith(".test")}
    touched = {name for name, entry in code.items() if _is_built_from(entry, paths)}
    ignores = Ignores(str(job.checkout), fold_case=False)
    unknown = {name for name, entry in code.items() if _may_read_files(entry) or _has_build_output(job, ignores, entry)}
    suspect = touched | unknown
    files, untested = set[str](), []
    for name, entry in code.items():
        if not entry.get("Match") or " " in name:
            continue
        directory, program = Path(entry["Dir"]), by_name.get(f"{name}.test")
        # `go test` itself reads the inputs of fuzz tests from testdata.
        has_new_data = any(path.is_relative_to(directory.resolve() / "testdata") for path in paths)
        if program and (has_new_data or suspect.intersection([name, *program["Deps"]])):
            tests = (directory / file for key in ("TestGoFiles", "XTestGoFiles") for file in entry.get(key, ()))
            files.update(filter(looks_like_test, map(job.path_of, tests)))
        elif not program and touched.intersection([name, *entry.get("Deps", ())]):
            untested.append(name)
    _require_built(job, command, untested)
    return files


def _plain_command(job: Job) -> list[str]:
    command = command_of(job)
    if "build" in job.suite.settings:
        raise Doubt("the suite's build may read any file")
    flags = " ".join([*command, job.environ.get("GOFLAGS", "")])
    is_go = posixpath.basename(command[0]) == "go" and command[1] == "test"
    if not is_go or re.search(r"-(exec|toolexec|overlay|modfile|C)\b", flags):
        raise Doubt("the suite's command may do more than a plain `go test`")
    return command


def _is_built_from(entry: _Entry, paths: Sequence[Path]) -> bool:
    directory = Path(entry["Dir"]).resolve()
    # Go lists a package once more as its tests see it, with a space in the name.
    is_for_tests = " " in entry["ImportPath"]
    embeds = _EMBEDS if is_for_tests else _EMBEDS[:1]
    patterns = [pattern.removeprefix("all:") for key in embeds for pattern in entry.get(key, ())]
    linked = {file.resolve() for name in entry.get("GoFiles", ()) if os.path.islink(file := directory / name)}
    for name in (path.relative_to(directory).as_posix() for path in paths if path.is_relative_to(directory)):
        is_code = "/" not in name and _COMPILED.search(name) and (is_for_tests or not name.endswith("_test.go"))
        if is_code or any(_embeds(pattern, name) for pattern in patterns):
            return True
    return not linked.isdisjoint(paths)


def _embeds(pattern: str, name: str) -> bool:
    is_unlike_python = "[" in pattern or "\\" in pattern
    return is_unlike_python or fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*")


def _may_read_files(entry: _Entry) -> bool:
    imports = entry.get("Imports", ())
    if entry["ImportPath"].startswith(_HARMLESS):
        return False
    if any(entry.get(key) for key in _FOREIGN) or any(map(_REACHES_OUT.fullmatch, imports)):
        return True
    names = "|".join(_READERS[name] for name in imports if name in _READERS)
    texts = (text_of(Path(entry["Dir"], file)) for file in entry.get("GoFiles", ()) if names)
    return any(re.search(rf"\b({names})\b", re.sub(r"(?m)^\s*//.*", "", text)) for text in texts)


def _has_build_output(job: Job, ignores: Ignores, entry: _Entry) -> bool:
    """Another suite's build may make an ignored file out of any other."""
    files = (job.path_of(Path(entry["Dir"], name)) for key in _INPUTS for name in entry.get(key, ()))
    return any(ignores.is_ignored(file) for file in files if not os.path.isabs(file))


def _require_built(job: Job, command: Sequence[str], untested: Sequence[str]) -> None:
    """A whole run compiles and vets the packages that have no tests, and no test file would stand for that."""
    if untested:
        words = [command[0], "test", *build_flags(command), *untested]
        if process.execute(words, job.directory, job.environ, job.temporary / "untested.log", job.timeout).code != 0:
            raise Doubt("a package that has no tests does not build")
