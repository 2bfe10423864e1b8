"""What can decide a pass and is not frozen, since it may be the product. A change to it is told, and not refused."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from enforce.git.objects import Change, Objects, blob_of
from enforce.rules.codes import NoticeKind
from enforce.rules.embedded_tests import embedded_lines, lost_any
from enforce.rules.kinds import Kinds
from enforce.rules.lines import MOST_DIFF, diff_of
from enforce.rules.report import Report
from enforce.rules.syntax.languages import is_code
from enforce.rules.wording import cut_short
from enforce.slices.view import SliceView
from enforce.testing.test_files import test_files_in


class Unfrozen(NamedTuple):
    kind: NoticeKind
    path: str
    message: str
    diff: str


def _text(objects: Objects, name: str | None) -> str:
    return (objects.read(name) or b"").decode(errors="replace")


def _mentions(text: str, path: str) -> bool:
    """Whether a string in the text names the file, or the directory in which a test would find it."""
    directory, name = posixpath.split(path)
    folder, ending = re.escape(posixpath.basename(directory)), re.escape(posixpath.splitext(name)[1])
    if re.search(rf"""['"`/\s=]{re.escape(name)}['"`\s)]""", text):
        return True
    # As Django names a fixture.
    if (
        "." in name
        and re.search(rf"""['"]{re.escape(name.rpartition(".")[0])}['"]""", text)
        and "fixture" in path + text
    ):
        return True
    is_in_its_folder = folder and re.search(rf"""['"`/]{folder}(/?['"`]|/[*{{$%])""", text)
    return bool(is_in_its_folder and (ending in (r"\.feature", "") or re.search(rf"{ending}\b|dir\b|Dir", text)))


def readers_of(view: SliceView, changed: Iterable[str], files: Collection[str]) -> set[str]:
    """Those of the test files that name one of the changed data files."""
    data = [path for path in changed if not is_code(path)]
    texts = {file: _text(view.objects, f"{view.tree}:{file}") for file in files if data}
    return {file for file, text in texts.items() if any(_mentions(text, path) for path in data)}


def changed_inputs(
    objects: Objects, kinds: Kinds, changes: Sequence[Change], tree: str, named: Sequence[str], report: Report
) -> Iterator[Unfrozen]:
    """`changes` are those since RED, `named` the files of the named tests, and `report` is of `tree`."""
    unfrozen = [change for change in changes if kinds.of(change.path) in ("source", "free")]
    data = [change for change in unfrozen if not is_code(change.path) and not kinds.is_test_output(change.path)]
    helpers = [path for path in objects.paths(tree) if is_code(path) and kinds.of(path) == "test"] if data else []
    readers = [*named, *sorted(set(helpers) - set(test_files_in(objects, kinds, [tree], helpers)))]
    texts = {file: _text(objects, f"{tree}:{file}") for file in readers if data}
    for change in unfrozen:
        reader = next((file for file, text in texts.items() if change in data and _mentions(text, change.path)), None)
        if reader or change.path in report.suppliers:
            why = f"{reader} reads it" if reader else "it gives the tests fixtures or settings"
            message = f"{change.path} changed since RED, and {why}; it may be the product, so it is not frozen"
            old, new = (_text(objects, blob_of(side)) for side in (change.old, change.new))
            yield Unfrozen("data-changed", change.path, message, cut_short(diff_of(old, new), MOST_DIFF))


def changed_embedded_tests(
    objects: Objects, kinds: Kinds, changes: Iterable[Change], report: Report
) -> Iterator[Unfrozen]:
    for path, *sides in changes:
        if kinds.of(path) != "test" and (path in report.unnameable or kinds.has_inline_tests(path)):
            old, new = (embedded_lines(path, _text(objects, blob_of(side))) for side in sides)
            if lost_any(old, new):
                message = f"a test inside {path} was changed or removed; it lives in the code, so it is not frozen"
                diff = cut_short(diff_of("\n".join(old), "\n".join(new)), MOST_DIFF)
                yield Unfrozen("embedded-test-changed", path, message, diff)
