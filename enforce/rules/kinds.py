"""Sorts paths into kinds. The first rule that matches decides."""

from typing import Final, Literal, NamedTuple

from enforce.rules.lock import Lock
from enforce.rules.patterns import first_match, normal, set_match
from enforce.rules.policy import Policy

# A manifest is `test` in its test sections and `free` elsewhere, so only its content can place a change.
type Kind = Literal["control", "wiring", "spec", "test", "free", "source", "manifest"]
MANIFEST: Final = "manifest"
# Those that a config can name.
KINDS: tuple[Kind, ...] = ("control", "wiring", "spec", "test", "free", "source")
PROJECT_KINDS = KINDS[2:]

_DEFAULTS: tuple[tuple[str, Kind], ...] = (
    ("test_files", "test"),
    ("test_support", "test"),
    ("test_directories", "test"),
    ("manifests", MANIFEST),
    ("free", "free"),
)


class Placement(NamedTuple):
    kind: Kind
    rule: str


class Kinds:
    """The kinds under one policy, with what one slice adds to it."""

    def __init__(self, policy: Policy, lock: Lock | None = None) -> None:
        self.policy = policy
        self._fold = policy["fold_case"]
        self._spec = [normal(path, self._fold) for path in lock.get("spec", [])] if lock else []
        self._revealed = self._normal([*lock.get("revealed", []), *lock.get("ignored", {})] if lock else [])
        self._leftovers = self._normal(lock.get("leftovers", []) if lock else [])

    def _normal(self, paths: list[str]) -> set[str]:
        return {normal(path, self._fold) for path in paths}

    def of(self, path: str) -> Kind:
        return self.place(path).kind

    def place(self, path: str) -> Placement:
        spelled = normal(path, self._fold)
        if spelled == ".tdd" or spelled.startswith(".tdd/"):
            return Placement("control", "it is under .tdd/")
        if pattern := self.default_pattern("wiring", path):
            return Placement("wiring", f"it matches the built-in pattern {pattern}")
        for spec in self._spec:
            if (spelled + "/").startswith(spec + "/") and not self.default_pattern("caches", path):
                return Placement("spec", f"the slice was opened with {spec} locked")
        for kind in PROJECT_KINDS:
            patterns = self.policy["paths"].get(kind)
            if patterns and (pattern := set_match(patterns, path, self._fold)):
                # `tests/` in a config is not meant to freeze the bytecode below it.
                if kind != "free" and (leftover := self._leftover(path, spelled)):
                    return leftover
                return Placement(kind, f"it matches {pattern} under paths.{kind} in the config")
        if spelled in self._revealed:
            return Placement("test", "the test run loaded it as a test or as test support")
        if leftover := self._leftover(path, spelled):
            return leftover
        for group, kind in _DEFAULTS:
            if pattern := self.default_pattern(group, path):
                return Placement(kind, f"it matches the default pattern {pattern}")
        return Placement("source", "no pattern matches it")

    def has_inline_tests(self, path: str) -> bool:
        """Whether the path is source in a language that keeps tests in the same file. Those are `test`, by syntax."""
        return path.endswith(".rs") and self.of(path) == "source"

    def holds_tests(self, path: str) -> bool:
        return self.of(path) == "test" or self.has_inline_tests(path)

    def is_test_output(self, path: str) -> bool:
        """Whether the path is a cache, or something that a test run wrote."""
        return self._leftover(path, normal(path, self._fold)) is not None

    def _leftover(self, path: str, spelled: str) -> Placement | None:
        if spelled in self._leftovers:
            return Placement("free", "a test run left it behind")
        pattern = self.default_pattern("caches", path)
        return Placement("free", f"it matches the default pattern {pattern}") if pattern else None

    def default_pattern(self, group: str, path: str) -> str | None:
        return first_match(self.policy["defaults"][group], path, self._fold)
