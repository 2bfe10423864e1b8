"""The parts of a test file, and which of them each test depends on."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from enforce.rules.digest import digest
from enforce.rules.report import function_of

# A group is the head of a class or of a `describe`. An import or a definition matters to the tests that use its name.
# An effect, such as a set-up hook, matters to every test in its group.
Role = Literal["test", "group", "import", "definition", "effect"]
# Starts the key of a test, which is then the end of the test's id.
TEST_MARK = "::"


class Part(NamedTuple):
    key: str
    role: Role
    # The keys of the groups around it, the outermost first.
    groups: tuple[str, ...]
    # A digest of its syntax, which formatting leaves alone. That of a test leaves out the test's name.
    shape: str
    text: str
    binds: frozenset[str] = frozenset()
    uses: frozenset[str] = frozenset()
    # The calls that it makes, with their arguments, in one spelling.
    calls: frozenset[str] = frozenset()
    # For a test whose title is made at run time: a glob for its keys.
    pattern: str = ""


def short_digest(value: object) -> str:
    return digest(value)[:16]


class Outline:
    """A file that could not be taken apart `is_opaque`, is one effect, and has an `opaque_reason` for the user."""

    def __init__(self, parts: Iterable[Part] = (), opaque_reason: str = "") -> None:
        self.opaque_reason = opaque_reason
        self.is_opaque = bool(opaque_reason)
        self.parts: dict[str, Part] = {}
        for part in parts:
            self.parts[part.key] = _joined(self.parts[part.key], part) if part.key in self.parts else part
        self.tests = {key: part for key, part in self.parts.items() if part.role == "test"}
        self._made_at_run_time = sorted((t for t in self.tests.values() if t.pattern), key=lambda t: -len(t.pattern))
        self._shared = [part for part in self.parts.values() if part.role != "test"]

    def shape_at(self, key: str) -> str | None:
        return self.parts[key].shape if key in self.parts else None

    def key_of(self, test: str) -> str | None:
        """The key of the test with this id, if the file's text shows it."""
        file = test.partition("::")[0]
        spellings = [test.removeprefix(file), test.removeprefix(file).rpartition("[#")[0]]
        spellings += [function_of(test).removeprefix(file)] if file.endswith((".py", ".go")) else []
        by_pattern = (part.key for part in self._made_at_run_time if fnmatchcase(spellings[0], part.pattern))
        return next((key for key in spellings if key in self.tests), None) or next(by_pattern, None)

    def reach(self, key: str) -> dict[str, Part]:
        """The part, with all in the file that it depends on."""
        found: dict[str, Part] = {}
        waiting = [self.parts[key]]
        while waiting:
            part = waiting.pop()
            if part.key not in found:
                found[part.key] = part
                waiting += self._needed_by(part)
        return found

    def _needed_by(self, user: Part) -> list[Part]:
        visible = [part for part in self._shared if part.groups == user.groups[: len(part.groups)]]
        used = [part for part in visible if part.binds & user.uses]
        # A base class or a helper class is used whole.
        classes = {part.key for part in used if part.role == "group"}
        members = [part for part in self._shared if classes.intersection(part.groups)]
        return [*used, *members, *(part for part in visible if part.role == "effect" or part.key in user.groups)]

    def signature(self, key: str) -> frozenset[str]:
        """Equal for two tests that do the same, whatever their names and whatever else their files hold."""
        return frozenset(part.shape for part in self.reach(key).values())

    def only_gained(self, older: Outline) -> bool:
        """Whether this is the older version with nothing but new parts, none of which acts on the old ones."""
        if any(self.shape_at(key) != part.shape for key, part in older.parts.items()):
            return False
        new = [part for key, part in self.parts.items() if key not in older.parts]
        beside_old = [part for part in new if all(group in older.parts for group in part.groups)]
        return not any(part.role == "effect" or _is_used_in(older, part) for part in beside_old)


def _is_used_in(outline: Outline, part: Part) -> bool:
    """Such a new name hides the one that the older parts meant, as a fixture may hide one from conftest.py."""
    users = (user for user in outline.parts.values() if user.groups[: len(part.groups)] == part.groups)
    return any(part.binds & user.uses for user in users)


def _joined(first: Part, second: Part) -> Part:
    """A name that is defined twice is one part, since the second definition hides or changes the first."""
    if first.shape == second.shape:
        return first
    shape, text = short_digest([first.shape, second.shape]), f"{first.text}\n{second.text}"
    return second._replace(shape=shape, text=text, uses=first.uses | second.uses, calls=first.calls | second.calls)
