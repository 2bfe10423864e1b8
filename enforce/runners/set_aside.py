"""In Go and Rust, one test that does not compile keeps every test beside it from running.

So what does not compile is blanked out in a copy of its file, and the rest is built again. Each test that had to go
counts as failed, for the reason that the compiler gave.
"""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from enforce.rules.report import FAILED, WRONG_REASONS, Report, Result, file_of
from enforce.rules.syntax.files import items_of
from enforce.system.files import read_bytes
lazy from enforce.rules.syntax.items import Item, blanked

_LOCALS = re.compile(r"\blet (?:mut )?(\w+)|(\w+)(?=(?:, \w+)* :=)")


class CompileError(NamedTuple):
    """`offset` counts the bytes before it in the file."""

    file: str
    offset: int
    kind: str
    message: str
    output: str
    # It says only that something is not used, which blanking out its user brings about too.
    is_unused: bool = False

    @property
    def result(self) -> Result:
        return Result(FAILED, self.kind, message=self.message, output=self.output)


def is_mistyped_local(name: str, before: str) -> bool:
    """Whether an unknown name is nearly that of a variable in the lines before it."""
    variables = ["".join(found) for found in _LOCALS.findall("\n".join(before.splitlines()[-15:]))]
    as_long = [variable for variable in variables if abs(len(variable) - len(name)) < 2]
    return name[:1].islower() and bool(get_close_matches(name, as_long, 1, 0.65))


class SetAside:
    """`is_all_tests` says whether a file is test code from end to end. Of other Rust files, only a part is."""

    def __init__(self, checkout: Path, is_all_tests: Callable[[str], bool]) -> None:
        self._checkout, self._is_all_tests = checkout, is_all_tests
        # The files as they are to be compiled. None stands for one that is left out whole.
        self.versions: dict[str, bytes | None] = {}
        self._tests: dict[str, Result] = {}
        # What else was blanked out, by its file and the names that it binds, until a test fails for want of it.
        self._unclaimed: dict[tuple[str, frozenset[str]], Result] = {}
        self._causes: dict[str, Result] = {}

    def content(self, file: str) -> bytes:
        return read_bytes(str(self._checkout / file)) or b""

    def items(self, file: str) -> list[Item]:
        is_all_tests = self._is_all_tests(file)
        return items_of(file, self.content(file), is_all_tests) if is_all_tests or file.endswith(".rs") else []

    def item_at(self, file: str, offset: int) -> Item | None:
        """The innermost piece of test code there."""
        around = [item for item in self.items(file) if item.start <= offset <= item.end]
        return min(around, key=lambda item: item.end - item.start, default=None)

    def is_in_tests(self, error: CompileError) -> bool:
        return self._is_all_tests(error.file) or self.item_at(error.file, error.offset) is not None

    def take(self, errors: Sequence[CompileError]) -> bool:
        """Blanks out the test code that these errors are in. False if that changes nothing."""
        before = dict(self.versions)
        for error in filter(self.is_in_tests, errors):
            file, item = error.file, self.item_at(error.file, error.offset)
            is_whole = item is None or error.kind == "syntax-error"
            if not (error.is_unused and before):
                self._note(error, None if is_whole else item)
            if is_whole and self._is_all_tests(file):
                self.versions[file] = None
            elif (content := self.versions.get(file, self.content(file))) is not None:
                self.versions[file] = blanked(content, [item] if item and not is_whole else self.items(file))
        return self.versions != before

    def _note(self, error: CompileError, item: Item | None) -> None:
        gone = [name for name in re.findall(r"\w+", error.message) if name in self._causes]
        result = self._causes[gone[0]] if gone else error.result
        self._unclaimed = {key: cause for key, cause in self._unclaimed.items() if key[1].isdisjoint(gone)}
        if item and item.role == "test" and not item.binds and (not item.pattern or item.pattern.endswith("::*")):
            earlier = self._tests.get(error.file + item.key)
            if earlier is None or (result.kind in WRONG_REASONS and earlier.kind not in WRONG_REASONS):
                self._tests[error.file + item.key] = result
        else:
            self._unclaimed.setdefault((error.file, item.binds if item else frozenset()), result)
            self._causes |= dict.fromkeys(item.binds if item else (), result)

    def completed(self, report: Report) -> Report:
        """The report of what ran, with what could not. An error that no test answers for fails its whole file."""
        failing = set(map(file_of, self._tests))
        unclaimed = ((file, cause) for (file, _), cause in reversed(self._unclaimed.items()))
        unloaded = {file: cause for file, cause in unclaimed if file not in failing or cause.kind in WRONG_REASONS}
        results = {test: r for test, r in (report.results | self._tests).items() if file_of(test) not in unloaded}
        return report._replace(results=results | unloaded, unloaded=report.unloaded.union(unloaded))
