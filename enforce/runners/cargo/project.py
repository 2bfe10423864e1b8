"""Finds a Cargo workspace, the `cargo` command, and the file of each module."""

import json
import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from enforce.rules.refusal import NoVerdict, Refusal, SupportNotLoaded
from enforce.runners.protocol import Job, ProjectTree, contains, directories_above, incomplete, timed_out
from enforce.system import process
from enforce.system.files import read_bytes, text_of, toml_in
from enforce.system.programs import find_program
lazy from enforce.rules.syntax.rust.tree import Declaration, declarations_of, roots_of

_SIGN_OF_TESTS = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck)\b|#\[cfg\((all\()?test\b|//[/!] ?```")
_OTHER_DOCTEST = re.compile(r"```|~~~|//[/!](     |\t)")
_MACRO_CALLS = ("macro_invocation", "expression_statement")
_BUILT_IN = re.compile(r"#\[(cfg|inline|must_use|allow|expect|deny|warn|doc|deprecated|cold|track_caller)\b")


class Module(NamedTuple):
    """A file in one target. `root` is the target's first file, and `path` leads from that to this one."""

    root: str
    path: tuple[str, ...]
    file: str
    is_all_tests: bool


def is_rust(path: str) -> bool:
    return path.endswith(".rs")


def holds_tests(text: str) -> bool:
    return bool(_SIGN_OF_TESTS.search(text))


def may_make_tests(text: str) -> bool:
    """Whether the file may have tests that `holds_tests` cannot see: those of a macro, or a doctest of another form."""
    return bool(_OTHER_DOCTEST.search(text)) or _calls_a_macro(declarations_of(roots_of(text.encode())))


def _calls_a_macro(declarations: Sequence[Declaration]) -> bool:
    return any(
        one.node.type in _MACRO_CALLS
        or _calls_a_macro(one.members)
        or (one.node.type == "function_item" and not one.is_test and not all(map(_BUILT_IN.match, one.attributes)))
        for one in declarations
    )


def _manifest_in(directory: Path) -> dict[str, dict[str, list[str]]]:
    return toml_in(directory / "Cargo.toml")


def suite_root(checkout: ProjectTree, path: str) -> str | None:
    """A workspace is one suite, since Cargo builds its members together."""
    above = [d for d in directories_above(path) if is_rust(path) and (checkout.path / d / "Cargo.toml").is_file()]
    for directory in above:
        if (workspace := checkout.read(_manifest_in, directory).get("workspace")) is not None:
            inside = posixpath.relpath(above[0] or ".", directory or ".")
            is_member = inside == "." or any(fnmatchcase(inside, m.rstrip("/")) for m in workspace.get("members", []))
            is_excluded = any(contains(posixpath.normpath(e), inside + "/") for e in workspace.get("exclude", []))
            if is_member or not (is_excluded or checkout.in_test_directory(above[0])):
                return directory
            break
    return above[0] if above and not checkout.in_test_directory(above[0]) else None


def command_of(job: Job) -> list[str]:
    words = job.suite.settings.get("command", ["cargo", "test", "--workspace"])
    if not find_program(words[0], job.environ, job.directory):
        hint = 'Install Rust and put it on PATH, or give the suite a "command" in .tdd/config.json.'
        raise NoVerdict(Refusal("runner-missing", f"`{words[0]}`, which runs {job.suite.name}, was not found", hint))
    return words if "test" in words else [*words, "test"]


def metadata_of(job: Job, command: Sequence[str]) -> dict[str, Any]:
    words, log = [*command[: command.index("test")], "metadata", "--no-deps", "--format-version=1"], job.log
    ended = process.execute(words, job.directory, job.environ, listing := job.temporary / "metadata.log", job.timeout)
    if ended.code != 0:
        shutil.copyfile(listing, log)
        if ended.timed_out:
            raise timed_out("cargo", job.timeout, log)
        raise SupportNotLoaded(*incomplete("Cargo could not read the manifests", log, "runner-crashed").refusals)
    return dict(json.loads(next(line for line in text_of(listing).splitlines() if line.startswith("{"))))


def modules_of(job: Job, command: Sequence[str]) -> tuple[list[Module], Path]:
    """Those of every target, and the directory that Cargo builds in."""
    metadata = metadata_of(job, command)
    targets = (target for package in metadata["packages"] for target in package["targets"])
    modules = [module for target in targets for module in modules_of_target(job, target)]
    return modules, Path(metadata["target_directory"])


def modules_of_target(job: Job, target: dict[str, Any]) -> Iterator[Module]:
    root = job.path_of(Path(target["src_path"]))
    return _below(job.checkout, Module(root, (), root, "test" in target["kind"]), posixpath.dirname(root))


def _below(checkout: Path, module: Module, directory: str) -> Iterator[Module]:
    """The module, and those that it declares. `directory` is where their files lie."""
    yield module
    content = read_bytes(str(checkout / module.file)) or b""
    if re.search(rb"\bmod\s+[\w#]+\s*;", content) and len(module.path) < 50:
        for scope, name, given, is_for_tests in _declared(declarations_of(roots_of(content)), module.is_all_tests):
            usual = posixpath.join(directory, *scope, name)
            start = posixpath.join(directory, *scope) if scope else posixpath.dirname(module.file)
            files = [posixpath.normpath(posixpath.join(start, given))] if given else [f"{usual}.rs", f"{usual}/mod.rs"]
            for file in (file for file in files if os.path.isfile(checkout / file)):
                inner = Module(module.root, (*module.path, *scope, name), file, is_for_tests)
                yield from _below(checkout, inner, posixpath.dirname(file) if given else usual)


def _declared(
    declarations: Sequence[Declaration], is_for_tests: bool
) -> Iterator[tuple[tuple[str, ...], str, str, bool]]:
    """For each `mod NAME;`: the modules around it, its name, its `path` attribute, and whether only tests have it."""
    for one in declarations:
        if one.body:
            yield from _declared(one.members, is_for_tests or one.is_for_tests)
        elif one.node.type == "mod_item":
            given = re.search(r'#\[path="([^"]+)"', "".join(one.attributes))
            yield one.scope, one.name.removeprefix("r#"), given[1] if given else "", is_for_tests or one.is_for_tests
        elif one.node.type in _MACRO_CALLS:
            names = re.findall(rb"\bmod\s+(\w+)\s*;", one.node.text or b"")
            yield from ((one.scope, name.decode(), "", is_for_tests) for name in names)
