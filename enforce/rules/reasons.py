"""Which edits to older tests a reason on record is for."""

from collections.abc import Iterable

from enforce.rules.edits import Edit
from enforce.rules.lock import Amendment
from enforce.rules.patterns import covers
from enforce.rules.syntax.outline import Outline

_DIGITS = 8
# A larger file goes without, so that a lock stays small. A reason is then for the file as its commit has it.
_MOST_TESTS = 200


def tests_seen(outline: Outline) -> str | None:
    """What an amendment remembers of a file, so that in a squash its reason covers no edit that came later."""
    shapes = [test.shape[:_DIGITS] for test in outline.tests.values()]
    return None if outline.is_opaque or len(shapes) > _MOST_TESTS else " ".join(shapes)


def reason_for(amendments: Iterable[Amendment], edit: Edit) -> str:
    reasons = (made["reason"] for made in amendments if "reason" in made and _is_about(made, edit))
    return "; ".join(dict.fromkeys(reasons))


def _is_about(amendment: Amendment, edit: Edit) -> bool:
    seen = [amendment.get("saw", {}).get(path) for path in edit.files if covers(amendment["files"], path)]
    if not seen:
        return _shows_its_removal(amendment, edit)
    if None in seen:
        return True
    shapes = " ".join(filter(None, seen)).split()
    # The new version was there already, or the old one had gone.
    return all((new and new[:_DIGITS] in shapes) or old[:_DIGITS] not in shapes for old, new in edit.shapes)


def _shows_its_removal(amendment: Amendment, edit: Edit) -> bool:
    """A test may have moved to another file before it was removed from there, with a reason for that file."""
    removed = _removed_lines(edit.diff)
    is_gone = bool(edit.shapes) and all(new is None for _, new in edit.shapes)
    return is_gone and bool(removed) and removed <= _removed_lines(amendment["diff"])


def _removed_lines(diff: str) -> set[str]:
    removed = (line[1:].strip() for line in diff.splitlines() if line.startswith("-") and not line.startswith("---"))
    return set(filter(None, removed))
