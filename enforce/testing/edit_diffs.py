"""What a reviewer is shown of an edit to an older test: the old lines beside the new."""

from collections.abc import Collection, Iterable, Sequence

from enforce.rules.edits import Edit, EditKind
from enforce.rules.lines import MOST_DIFF, diff_of, only_gained_lines
from enforce.rules.report import file_of, function_of
from enforce.rules.syntax.files import describe_fallback
from enforce.rules.syntax.outline import Outline, Part
from enforce.rules.wording import cut_short
from enforce.testing.changed_tests import ChangedTests, Place


def texts_of(changed: ChangedTests, place: Place, with_what_it_uses: bool = False) -> tuple[str, str]:
    """The old test and the new one. A test with no key stands for its whole file."""

    def text(outline: Outline, key: str | None) -> str:
        keys = outline.parts if key is None else outline.reach(key) if with_what_it_uses else [key]
        # The names of one import statement may share its text.
        return "\n".join(dict.fromkeys(part.text for part in outline.parts.values() if part.key in keys))

    later = changed.successor(place)
    return text(changed.old(place.path), place.key), text(changed.new(later.path), later.key) if later else ""


def described(changed: ChangedTests, kind: EditKind, test: str, successors: list[str], output: str) -> Edit:
    place = changed.place_of(test)
    later = changed.successor(place)
    own = diff_of(*texts_of(changed, place, with_what_it_uses=later is not None))
    is_same = not diff_of(*texts_of(changed, place))
    support = "".join(file_diff(changed, path) for path in changed.edited_support if is_same)
    files = list(dict.fromkeys([place.path, *([later.path] if later else []), *changed.edited_support]))
    diff = cut_short((_heading(place.path) + own if own else "") + support, MOST_DIFF)
    return Edit(
        kind,
        [_without_case(test)],
        list(map(_without_case, successors)),
        files,
        diff,
        output,
        shapes=_shapes(changed, [test]),
        fallback=_describe_fallback(changed, place.path),
    )


def _describe_fallback(changed: ChangedTests, path: str) -> str:
    versions = (f"{changed.now}:{changed.moves.get(path, path)}", f"{changed.then}:{path}")
    return describe_fallback(path, *map(changed.objects.read, versions)) if path in changed.changes else ""


def _without_case(test: str) -> str:
    """In other languages a bracket is just a part of the title."""
    return function_of(test) if file_of(test).endswith((".py", ".go")) else test


def _shapes(changed: ChangedTests, tests: Sequence[str]) -> list[tuple[str, str | None]]:
    shapes = []
    for place in map(changed.place_of, tests):
        if place.key is None:
            return []
        later = changed.successor(place)
        new = changed.new(later.path).shape_at(later.key or "") if later else None
        shapes.append((changed.old(place.path).parts[place.key].shape, new))
    return shapes


def merged_edits(edits: Iterable[Edit]) -> list[Edit]:
    """Tests that one change reached alike, such as the cases of a function, are told of together."""
    merged: dict[tuple[str, str, str], Edit] = {}
    for edit in edits:
        is_one_per_file = edit.kind in ("feature-removed", "edit-unjudged")
        first = merged.setdefault(key := (edit.kind, edit.files[0], "" if is_one_per_file else edit.diff), edit)
        tests, successors = (list(dict.fromkeys(a + b)) for a, b in zip(first[1:3], edit[1:3], strict=True))
        diff = first.diff if edit.diff in first.diff else cut_short(first.diff + edit.diff, MOST_DIFF)
        shapes = [*first.shapes, *edit.shapes] if first.shapes and edit.shapes else []
        merged[key] = first._replace(tests=tests, successors=successors, diff=diff, shapes=shapes)
    return list(merged.values())


def rewritten(changed: ChangedTests, judged: Sequence[Edit]) -> list[Edit]:
    """For each file, what else lost lines. No run has anything against it."""
    places = {changed.place_of(test) for edit in judged for test in edit.tests}
    told = {Place(path, used) for path, key in places for used in (changed.old(path).reach(key) if key else [None])}
    shown = {path for edit in judged for path in edit.files if _heading(path) in edit.diff}
    edits = []
    for path, change in changed.changes.items():
        if change.old and Place(path, None) not in told and not (path in shown and path in changed.edited_support):
            keys = [key for key in changed.old(path).parts if Place(path, key) not in told]
            edits += _lost_lines(changed, path, [key for key in keys if changed.counts(Place(path, key or None))])
    return edits


def _lost_lines(changed: ChangedTests, path: str, keys: Collection[str]) -> list[Edit]:
    old, new = changed.old(path), changed.new(changed.moves.get(path, path))
    tests, successors, diffs = [], list[str](), []
    for part in (old.parts[key] for key in keys if old.parts[key].role not in ("import", "group")):
        later = changed.successor(Place(path, part.key)) if part.role == "test" else None
        now = changed.new(later.path).parts[later.key] if later and later.key else _in_its_place(part, old, new)
        if now is None or (now.shape != part.shape and not only_gained_lines(part.text, now.text)):
            tests.append(path + part.key if part.role == "test" else path)
            successors += [later.path + later.key] if later and later.key else []
            diffs.append(diff_of(part.text, now.text if now else ""))
    diff = cut_short(_heading(path) + "@@\n".join(diffs), MOST_DIFF)
    files = list(dict.fromkeys([path, changed.moves.get(path, path)]))
    edit = Edit("test-rewritten", list(dict.fromkeys(tests)), successors, files, diff, shapes=_shapes(changed, tests))
    return [edit._replace(fallback=_describe_fallback(changed, path))] if diffs else []


def _in_its_place(part: Part, old: Outline, new: Outline) -> Part | None:
    """A statement with no name has a new key once it changes."""
    others = (other for key, other in new.parts.items() if key not in old.parts and other.groups == part.groups)
    return new.parts.get(part.key) or next((o for o in others if o.role == part.role == "effect"), None)


def file_diff(changed: ChangedTests, path: str) -> str:
    sides = (f"{changed.then}:{path}", f"{changed.now}:{changed.moves.get(path, path)}")
    old, new = ((changed.objects.read(side) or b"").decode(errors="replace") for side in sides)
    return _heading(path) + ("(binary)\n" if "\0" in old + new else diff_of(old, new))


def _heading(path: str) -> str:
    return f"@@ {path}\n"
