"""An outer test against a tree. It is locked by its syntax, so that slices may add their tests to its file."""

from collections.abc import Iterable, Sequence

from enforce.git.objects import Objects
from enforce.rules.lock import OUTER_LOCKS, Lock, id_in
from enforce.rules.red import ids_to_excuse, is_flaky
from enforce.rules.refusal import Refusal
from enforce.rules.report import Report
from enforce.rules.wording import quoted
from enforce.store.records import readable_record
lazy from enforce.rules.legacy_digests import is_legacy_shape
lazy from enforce.rules.shape import shape_of
lazy from enforce.rules.syntax.files import describe_fallback, outline_of
lazy from enforce.slices.locked_parts import get_locked_parts


def outer_locks_in(objects: Objects, tree: str) -> list[Lock]:
    if not objects.resolve(f"{tree}:{OUTER_LOCKS}"):
        return []
    files = ((path, entry) for path, entry in objects.entries(tree, [OUTER_LOCKS]).items() if id_in(OUTER_LOCKS, path))
    return list(filter(None, (readable_record(path, objects.read(entry.id), False) for path, entry in files)))


def outer_tests_in(outer: Lock, report: Report) -> list[str]:
    ids = ids_to_excuse(outer)
    return [test for test in report.results if is_flaky(ids, test)]


def own_results(outer: Lock, report: Report) -> Report:
    """A file that did not load at first may also hold tests that are not the outer test."""
    return report._replace(results={test: report.results[test] for test in outer_tests_in(outer, report)})


def edited_outer_files(objects: Objects, outer: Lock, tree: str) -> list[str]:
    return [path for path in outer["hashes"] if not _is_as_locked(objects, outer, tree, path)]


def _is_as_locked(objects: Objects, outer: Lock, tree: str, path: str) -> bool:
    if objects.resolve(f"{tree}:{path}") == outer["hashes"][path]:
        return True
    content, locked = objects.read(f"{tree}:{path}"), get_locked_parts(objects, outer, path, tree)
    if locked is None:
        if (locked_content := objects.read(outer["hashes"][path])) is not None:
            return shape_of(path, content) == shape_of(path, locked_content)
        recorded = outer.get("shapes", {}).get(path)
        return shape_of(path, content) == recorded or is_legacy_shape(recorded, path, content)
    actual = outline_of(path, content)
    used = [part for test in locked.keys() & actual.tests for part in actual.reach(test).values()]
    # Earlier releases did not lock `import a.b`. A new one cannot change what the name `a.b` means.
    keys = {part.key for part in used if not part.key.startswith("import ") or not path.endswith(".py")}
    return all(actual.shape_at(key) == locked.get(key) for key in {*locked, *keys})


def outer_refusals(objects: Objects, records: Iterable[Lock], tree: str) -> list[Refusal]:
    edits = ((outer, path) for outer in records for path in edited_outer_files(objects, outer, tree))
    return [_edit_refusal(outer, path, objects.read(f"{tree}:{path}")) for outer, path in edits]


def _edit_refusal(outer: Lock, path: str, content: bytes | None) -> Refusal:
    message = f'the outer test "{outer["title"]}" was changed in {path}, and it is locked until it passes'
    message += describe_fallback(path, content)
    hint = f"Run `tdd restore` to undo that; it keeps a copy. If the change is meant, run `tdd amend`. {give_up(outer)}"
    return Refusal("frozen-changed", message, hint, path=path)


def give_up(outer: Lock) -> str:
    return f'To give the outer test up, a person runs `tdd abandon {quoted(outer["id"])} --force --reason "..."`.'


def ids_of(records: Sequence[Lock]) -> list[str]:
    return [test for record in records for test in ids_to_excuse(record)]
