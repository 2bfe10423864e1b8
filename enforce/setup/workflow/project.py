"""The project as a fresh clone of it will be, and what `tdd verify` will start there."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from enforce.rules.policy import Policy
from enforce.runners.node.project import manifest_in
from enforce.runners.protocol import directories_from
from enforce.runners.suites import Suites
from enforce.system.files import text_of, toml_in


class Use(NamedTuple):
    """A suite, a build, a check or the `setup` command. Only a suite has a runner."""

    directory: str
    runner: str
    command: Sequence[str]

    @property
    def program(self) -> str:
        return self.command[0] if self.command else ""

    @property
    def words(self) -> set[str]:
        """Any of these may be a program, as in `uv run mypy` or `sh -c "ruff check"`."""
        return {posixpath.basename(part) for word in self.command for part in word.split()}


class Project:
    """A file that git ignores counts as absent, since the job will not have it."""

    def __init__(self, policy: Policy, suites: Suites) -> None:
        self.suites, self.paths = suites, frozenset(suites.checkout.paths)
        # A project with no tests yet will most likely get them at its top.
        self.uses = [*([] if suites.all() else [Use("", "", [])]), *_uses(policy, suites)]

    def has(self, directory: str, *names: str) -> bool:
        return any(posixpath.join(directory, name) in self.paths for name in names)

    def having(self, directory: str, *names: str) -> list[str]:
        """The directories with one of these files, from this one up to the top."""
        return [above for above in directories_from(directory) if self.has(above, *names)]

    def text(self, directory: str, name: str) -> str:
        return text_of(self.suites.checkout.path / directory / name) if self.has(directory, name) else ""

    def toml(self, directory: str, name: str) -> dict[str, Any]:
        return toml_in(self.suites.checkout.path / directory / name) if self.has(directory, name) else {}

    def package(self, directory: str) -> dict[str, Any]:
        return manifest_in(self.suites.checkout.path / directory) if self.has(directory, "package.json") else {}

    def starts(self, *programs: str) -> bool:
        return any(use.runner in programs or not use.words.isdisjoint(programs) for use in self.uses)


def _uses(policy: Policy, suites: Suites) -> Iterator[Use]:
    for suite in sorted(suites.all(), key=lambda suite: suite.root):
        yield Use(suite.root, suite.runner, suite.settings.get("command", []))
    yield from (Use(suite.root, "", suite.settings["build"]) for suite in suites.to_build_for(suites.all()))
    yield from (Use(check["root"], "", check["command"]) for check in policy["checks"])
    if setup := policy.get("setup"):
        yield Use("", "", setup)
