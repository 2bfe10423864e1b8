"""Follows a slice's files to where git has moved them."""

import posixpath
from collections.abc import Callable, Mapping, Sequence

from enforce.git.history import renamed_to
from enforce.git.objects import Objects
from enforce.rules.lock import Lock, NamedTest
from enforce.rules.report import file_of


def moved_by_upstream(objects: Objects, lock: Lock, base: str, tree: str, parents: Sequence[str]) -> dict[str, str]:
    """A rebase or a merge takes a slice's changes along to where upstream has put their file, or its directory."""
    moves = {}
    for path, blob in lock["hashes"].items():
        if blob is None or objects.resolve(f"{tree}:{path}") or objects.resolve(f"{base}:{path}"):
            continue
        if path in lock.get("before", {}):
            places = (renamed_to(objects, parent, path) for parent in parents)
            new = next((place for place in places if place and objects.resolve(f"{base}:{place}")), None)
        else:
            new = _in_moved_directory(objects, path, base, tree)
        if new and new not in lock["hashes"]:
            moves[path] = new
    return moves


def _in_moved_directory(objects: Objects, path: str, base: str, tree: str) -> str | None:
    directory, name = posixpath.split(path)
    if objects.resolve(f"{base}:{directory}"):
        return None
    added = [c.path for c in objects.diff(base, tree) if c.old is None and posixpath.basename(c.path) == name]
    in_upstreams = [place for place in added if objects.resolve(f"{base}:{posixpath.dirname(place)}")]
    return in_upstreams[0] if len(in_upstreams) == 1 else None


def with_moves(lock: Lock, moves: Mapping[str, str]) -> Lock:
    """The lock as it would be, had its files always had their new paths."""
    if not moves:
        return lock

    def moved[Value](table: Mapping[str, Value]) -> dict[str, Value]:
        return {moves.get(path, path): value for path, value in table.items()}

    followed = with_ids(lock, lambda test: moves.get(file_of(test), file_of(test)) + test.removeprefix(file_of(test)))
    for field in ("hashes", "before", "shapes", "modes", "parts", "replaced"):
        if field in lock:
            followed[field] = moved(lock[field])  # type: ignore[typeddict-item]
    for paths in ("revealed", "only", "changed_tests"):
        if paths in lock:
            followed[paths] = [moves.get(path, path) for path in lock[paths]]
    return followed


def with_ids(lock: Lock, new_id: Callable[[str], str]) -> Lock:
    def followed(test: NamedTest) -> NamedTest:
        entry = test | {"id": new_id(test["id"])}
        return entry | {"targets": list(map(new_id, test["targets"]))} if "targets" in test else entry

    moved = lock | {"tests": list(map(followed, lock["tests"]))}
    if "hangs_after" in lock:
        moved["hangs_after"] = {new_id(test): seconds for test, seconds in lock["hangs_after"].items()}
    return moved
