"""Finds a Go module, the `go` command, and the module's packages with their test files."""

import json
import re
import shutil
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from enforce.rules.refusal import NoVerdict, Refusal
from enforce.runners.protocol import Job, ProjectTree, directories_above, incomplete, timed_out
from enforce.system import process
from enforce.system.files import text_of
from enforce.system.programs import find_program


class Listed(NamedTuple):
    """A package, with those of its test files that the build constraints let in."""

    name: str
    files: list[str]
    # Its other files, if it is a package of helpers that only other packages' tests import.
    helpers: list[str]


def looks_like_test(path: str) -> bool:
    return path.endswith("_test.go") and not re.search(r"(^|/)(testdata/|vendor/|[._])", path)


def suite_root(checkout: ProjectTree, path: str) -> str | None:
    above = directories_above(path) if looks_like_test(path) else []
    return next((directory for directory in above if checkout.read(module_in, directory)), None)


def module_in(directory: Path) -> str:
    found = re.search(r'(?m)^\ufeff?\s*module\s+"?([^\s"]+)', text_of(directory / "go.mod"))
    return found[1] if found else ""


def command_of(job: Job) -> list[str]:
    """`go test`, with the flags that the suite gives it."""
    words = job.suite.settings.get("command", ["go", "test"])
    if not find_program(words[0], job.environ, job.directory):
        hint = 'Install Go and put it on PATH, or give the suite a "command" in .tdd/config.json.'
        raise NoVerdict(Refusal("runner-missing", f"`{words[0]}`, which runs {job.suite.name}, was not found", hint))
    return words if "test" in words else [*words, "test"]


def build_flags(command: Sequence[str]) -> list[str]:
    """Those of the command's flags that decide which files are built."""
    flags = command[command.index("test") + 1 :]
    tags = [f"-tags={value}" for flag, value in pairwise(flags) if flag == "-tags"]
    return tags + [flag for flag in flags if flag.startswith(("-tags=", "-mod=", "-race"))]


def list_packages(
    job: Job, command: Sequence[str], fields: Sequence[str], options: Sequence[str] = ()
) -> list[dict[str, Any]]:
    go, flags = command[: command.index("test")], command[command.index("test") + 1 :]
    log, patterns = job.temporary / "list.log", [flag for flag in flags if flag.startswith("./")] or ["./..."]
    words = [*go, "list", "-e", f"-json={','.join(fields)}", *options, *build_flags(command), *patterns]
    log.unlink(missing_ok=True)
    ended = process.execute(words, job.directory, job.environ, log, job.timeout)
    if ended.code != 0:
        shutil.copyfile(log, job.log)
        message = f"`go list` ended with exit code {ended.code}"
        raise (
            timed_out("go", job.timeout, job.log) if ended.timed_out else incomplete(message, job.log, "runner-crashed")
        )
    return [json.loads(entry) for entry in re.findall(r"(?ms)^\{.*?^\}", text_of(log))]


def packages_of(job: Job, command: Sequence[str]) -> list[Listed]:
    fields = ["ImportPath", "Dir", "TestGoFiles", "XTestGoFiles", "InvalidGoFiles", "GoFiles", "Imports"]
    found = list_packages(job, command, fields)
    by_code = {name for entry in found for name in entry.get("Imports", ())}
    return [_listed(job, entry, entry["ImportPath"] in by_code) for entry in found if "Dir" in entry]


def _listed(job: Job, entry: dict[str, str], is_used_by_code: bool) -> Listed:
    name, tests = entry["ImportPath"], _test_files(job, entry)
    # One that has tests of its own is a library of helpers and so the product.
    is_helpers = "testing" in entry.get("Imports", ()) and not is_used_by_code and not tests
    files = [job.path_of(Path(entry["Dir"], file)) for file in entry.get("GoFiles", ()) if is_helpers]
    return Listed(name, tests, files)


def _test_files(job: Job, entry: dict[str, str]) -> list[str]:
    names = {name for key in ("TestGoFiles", "XTestGoFiles", "InvalidGoFiles") for name in entry.get(key, ())}
    return sorted(filter(looks_like_test, (job.path_of(Path(entry["Dir"], name)) for name in names)))
