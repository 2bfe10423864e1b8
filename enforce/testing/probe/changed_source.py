"""The source that differs between two trees, line by line, and what its syntax alone shows."""

import re
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from enforce.git.objects import FILE_MODE, Change, Objects, blob_of
from enforce.git.renames import renames
from enforce.rules.kinds import Kinds
from enforce.rules.lines import new_lines
from enforce.rules.probe.findings import Finding, Omission
from enforce.rules.probe.parsing import is_supported
from enforce.rules.syntax.languages import is_code, language_of
lazy from enforce.rules.probe.fitted import Tests, fitted_in
lazy from enforce.rules.probe.python_source import transcode_to_utf8

# These set a tool up, or declare types, and no test is meant to run them.
_NOT_PRODUCT = re.compile(
    r"\.config\.\w+$|(^|/)(\.[^/]*|setup\.py|noxfile\.py|manage\.py)$|\.(pyi|d\.[cm]?ts|min\.js)$"
)
# Code in languages that no rule parses. A change to one of these is reported as not probed.
_OTHER_CODE = re.compile(
    r"\.(astro|c|cc|clj[cs]?|coffee|cpp|cr|cs|cu|cxx|dart|elm|erl|exs?|f90|fs|groovy|h|hpp|hs|java|jl|kt|lua|mm?|ml|nim"
    r"|php|p[lm]|ps1|pyw|pyx|[rR]|rb|scala|sol|svelte|swift|vb|vue|zig|zsh)$"
)


class ChangedFile(NamedTuple):
    """The `content` of a Python file is in UTF-8, whatever encoding the file declares."""

    path: str
    content: bytes
    lines: frozenset[int]

    @property
    def is_readable(self) -> bool:
        return is_supported(self.path)


class ChangedSource(NamedTuple):
    """`tree` is the later one, and `tests` are the test files that changed with the source."""

    tree: str
    files: list[ChangedFile]
    tests: list[str]


def changed_source(objects: Objects, kinds: Kinds, before: str, tree: str, changes: Iterable[Change]) -> ChangedSource:
    """`changes` lead from `before` to `tree`."""
    every = [change for change in changes if change.old != change.new]
    code = [c for c in every if kinds.of(c.path) == "source" and _is_product_code(objects, c)]
    may_have_moved = any(change.new is None for change in code) and any(change.old is None for change in code)
    origins = {new: old for old, new in renames(objects, before, tree).items()} if may_have_moved else {}
    files = []
    for path, old, new in code:
        if new and new.mode.startswith(FILE_MODE[:3]):
            earlier = objects.read(f"{before}:{origins[path]}" if path in origins else blob_of(old))
            content = objects.read(new.id) or b""
            files.append(
                ChangedFile(path, _normalize_encoding(path, content), frozenset(new_lines(earlier or b"", content)))
            )
    tests = [change.path for change in every if change.new and kinds.of(change.path) == "test"]
    return ChangedSource(tree, [file for file in files if file.lines], tests)


def find_fitted_code(objects: Objects, kinds: Kinds, source: ChangedSource) -> tuple[list[Finding], list[Omission]]:
    """Return the `fitted` findings, and the changed source and relevant tests that could not be analysed."""
    if not source.files:
        return [], []
    tests = Tests(partial(_read_test_files, objects, kinds, source.tree))
    findings: list[Finding] = []
    omissions: list[Omission] = []
    for file in source.files:
        result = fitted_in(file.path, file.content, file.lines, tests)
        findings += result.findings
        omissions += result.omissions
    if any(file.is_readable for file in source.files):
        tests.load_files(filter(is_supported, source.tests))
    return findings, [*omissions, *tests.omissions]


def _is_product_code(objects: Objects, change: Change) -> bool:
    if _NOT_PRODUCT.search(change.path):
        return False
    if is_code(change.path) or _OTHER_CODE.search(change.path):
        return True
    has_extension = "." in change.path.rpartition("/")[2]
    if has_extension or not change.new or not change.new.mode.startswith(FILE_MODE[:3]):
        return False
    return (objects.read(change.new.id) or b"").startswith(b"#!")


def _normalize_encoding(path: str, content: bytes) -> bytes:
    return transcode_to_utf8(content) if language_of(path) == "python" else content


def _read_test_files(objects: Objects, kinds: Kinds, tree: str) -> dict[str, bytes]:
    paths = (path for path in objects.paths(tree) if is_supported(path) and kinds.of(path) == "test")
    return {path: _normalize_encoding(path, objects.read(f"{tree}:{path}") or b"") for path in paths}
