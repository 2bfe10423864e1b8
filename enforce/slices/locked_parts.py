"""A slice's own tests by syntax, so that another test in the same file is no edit of them."""

from collections.abc import Iterable, Sequence

from enforce.git.checkout import is_ignored
from enforce.git.objects import Entry, Objects, blob_of
from enforce.rules.kinds import MANIFEST
from enforce.rules.legacy_digests import upgrade_parts
from enforce.rules.lines import replacements
from enforce.rules.lock import Hashes, Lock, Parts
from enforce.rules.report import file_of
from enforce.rules.syntax.files import outline_of
from enforce.rules.syntax.outline import TEST_MARK, Outline
from enforce.slices.view import SliceView

# A file with more is left to its hash, so that a lock does not grow with the suite.
_MOST_PARTS = 50
_MOST_REPLACED = 4000


def outline_at(objects: Objects, tree: str, path: str) -> Outline:
    return outline_of(path, objects.read(f"{tree}:{path}"))


def get_locked_parts(objects: Objects, record: Lock, path: str, tree: str) -> Parts | None:
    """Return the parts of `path` in `record` under today's keys and shapes, or None if it has only the file's hash."""
    parts = record.get("parts", {}).get(path)
    if parts is None:
        return None
    # The locked blob is exact. Where it was never committed, the version in `tree` shows which parts still match.
    content = objects.read(record["hashes"].get(path)) or objects.read(f"{tree}:{path}")
    return upgrade_parts(parts, path, content)


def parts_to_lock(view: SliceView, lock: Lock, older: Hashes) -> dict[str, Parts]:
    """For each locked test file: what the slice changed since the `older` version, and all that its tests use."""
    locked = {}
    for path, blob in lock["hashes"].items():
        if blob is None or view.kinds.of(path) in (MANIFEST, "spec", "wiring", "control"):
            continue
        if "red" in lock and is_ignored(view.objects.git, path):
            continue  # It has become ignored since RED, so not even its names may be recorded.
        old, new = (outline_of(path, view.objects.read(version)) for version in (older.get(path), blob))
        named = [test for entry in lock["tests"] for test in entry.get("targets", [entry["id"]])]
        keys = {key for key, part in new.parts.items() if part.shape != old.shape_at(key)}
        keys |= {key for test in named if file_of(test) == path and (key := new.key_of(test))}
        keys |= {used for key in keys & new.tests.keys() for used in new.reach(key)}
        keys |= old.tests.keys() - new.tests.keys()
        if not new.is_opaque and 0 < len(keys) <= _MOST_PARTS:
            locked[path] = {key: new.shape_at(key) for key in sorted(keys)}
    return locked


def replaced_lines(objects: Objects, lock: Lock, older: Hashes) -> dict[str, list[list[str]]]:
    """A squash may drop the version that an earlier slice locked. With these it can be made again."""
    replaced = {}
    for path in lock.get("changed_tests", []):
        old, new = objects.read(older.get(path)), objects.read(lock["hashes"].get(path))
        if not outline_of(path, new).only_gained(outline_of(path, old)):
            pairs = replacements(*((side or b"").decode(errors="replace") for side in (old, new)))
            if 0 < sum(len(text) for pair in pairs for text in pair) <= _MOST_REPLACED:
                replaced[path] = pairs
    return replaced


def new_keys(locked: Parts, actual: Outline) -> dict[str, str]:
    """For each locked test that was only renamed, its key now."""
    by_shape = {part.shape: key for key, part in actual.tests.items() if key not in locked}
    return {key: by_shape[shape] for key, shape in locked.items() if key not in actual.parts and shape in by_shape}


def edited_keys(locked: Parts, actual: Outline, base: Outline, others: Iterable[Parts] = ()) -> list[str]:
    """The locked parts that are not as they were, and what else their tests have come to use.

    What is as the `base` has it is upstream's doing. `others` are the parts of slices that share the commit.
    """
    renamed, edited = new_keys(locked, actual), []
    for key, shape in locked.items():
        now = actual.shape_at(renamed.get(key, key))
        if shape not in (None, now) and (key.startswith(TEST_MARK) or now not in (None, base.shape_at(key))):
            edited.append(key)
    tests = [renamed.get(key, key) for key in locked if renamed.get(key, key) in actual.tests]
    used = {key for test in tests for key in actual.reach(test)}
    used |= {key for key, part in actual.parts.items() if part.role == "effect" and not part.groups}
    known = {
        *locked,
        *renamed.values(),
        *(key for parts in others for key in parts if parts[key] == actual.shape_at(key)),
    }
    return edited + sorted(key for key in used - known if actual.shape_at(key) != base.shape_at(key))


def edits_in(view: SliceView, path: str, tree: str, others: Sequence[Lock] = ()) -> list[str] | None:
    """The keys that are edited in that tree's version of a locked file. None if only the file's hash was kept."""
    locked = get_locked_parts(view.objects, view.lock, path, tree)
    if locked is None:
        return None
    actual, base = (outline_at(view.objects, side, path) for side in (tree, view.base.tree))
    other_parts = [get_locked_parts(view.objects, other, path, tree) or {} for other in others]
    return edited_keys(locked, actual, base, other_parts)


def is_locked_but_for_upstream(view: SliceView, path: str, tree: str) -> bool:
    """Whether taking upstream's changes out of that tree's version gives the locked one, which need not be at hand."""
    objects, lock = view.objects, view.lock
    actual, in_base = (blob_of(objects.entries(side, [path]).get(path)) for side in (tree, view.base.tree))
    without = objects.merge(in_base, actual, lock.get("before", {}).get(path))
    return any(view.comparer.same(path, lock["hashes"][path], version) for version in (actual, without or actual))


def is_intact(view: SliceView, path: str, tree: str, others: Sequence[Lock] = ()) -> bool:
    """Whether that tree's version of a locked file holds the slice's tests as they were locked."""
    return edits_in(view, path, tree, others) == [] or is_locked_but_for_upstream(view, path, tree)


def locked_version_in(view: SliceView, path: str | None, commits: Iterable[str]) -> Entry | None:
    """The file in the first of these commits that has the slice's tests as they were locked."""
    for commit in commits:
        if path and view.objects.resolve(f"{commit}:{path}") and is_intact(view, path, commit):
            return view.objects.entries(commit, [path])[path]
    return None
