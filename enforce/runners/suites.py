"""Finds the suites of a checkout, and picks the ones that a step must run."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from enforce.rules.kinds import Kinds
from enforce.rules.patterns import first_match
from enforce.rules.policy import Policy, SuiteSettings
from enforce.rules.refusal import BadInput, Refusal
from enforce.runners import entries
from enforce.runners.node.build_steps import find_build_command
from enforce.runners.protocol import ProjectTree, Suite, contains
from enforce.runners.table import PYTHON_RUNNERS, RUNNERS, test_files_among, written_for
from enforce.runners.workspaces import Workspace
from enforce.system.files import text_of


def _suite(runner: str, root: str, settings: SuiteSettings) -> Suite:
    return Suite(settings.get("name") or (f"{runner}:{root}" if root else runner), runner, root, settings)


def _are_alike(runner: str, other: str) -> bool:
    return runner == other or {runner, other} <= PYTHON_RUNNERS


def _watches(suite: Suite, path: str) -> bool:
    return any(entry.endswith("/") and path.startswith(entry) for entry in suite.settings.get("depends_on", []))


class Suites:
    """The listed suites, and one for the nearest manifest above each test file that they leave over."""

    def __init__(self, policy: Policy, checkout: Path, paths: Sequence[str]) -> None:
        self.checkout = ProjectTree(checkout, paths, self._in_test_directory)
        self._kinds = Kinds(policy)
        self._listed = [_suite(entry["runner"], entry.get("root", ""), entry) for entry in policy["suites"]]
        entries.require_valid(self._listed)
        self._listed = [self._add_default_build(suite) for suite in self._listed]
        self._found = {suite.name: suite for suite in self._listed}
        self._owners = {path: self.owner_of_test(path) for path in test_files_among(policy, paths, self._text)}

    def all(self) -> list[Suite]:
        return [suite for suite in self._found.values() if suite.settings.get("enabled", True)]

    def owner_of_test(self, path: str) -> Suite | None:
        for suite in self._listed:
            if first_match(suite.settings.get("files", []), path):
                return suite
        nearest = self._by_manifest(path)
        listed = [s for s in self._listed if "files" not in s.settings and self._takes(s, path, nearest)]
        if listed:
            return max(listed, key=lambda s: (len(s.root), nearest is not None and s.runner == nearest.runner))
        if nearest and nearest.name not in self._found:
            self._found[nearest.name] = self._add_default_build(nearest)
        return self._found[nearest.name] if nearest else None

    def _add_default_build(self, suite: Suite) -> Suite:
        """Use the build steps of the package's test script, unless the config sets `build` or `command`."""
        if "build" in suite.settings or "command" in suite.settings or not suite.settings.get("enabled", True):
            return suite
        if command := find_build_command(self.checkout.path / suite.root, suite.runner):
            return suite._replace(settings={**suite.settings, "build": command})
        return suite

    def _by_manifest(self, path: str) -> Suite | None:
        for name, runner in RUNNERS.items():
            if (root := runner.suite_root(self.checkout, path)) is not None:
                return _suite(name, root, {})
        return None

    def _takes(self, listed: Suite, path: str, nearest: Suite | None) -> bool:
        """Whether a listed suite has the file, ahead of the one that would be found for it."""
        if not contains(listed.root, path):
            return False
        runner = RUNNERS[listed.runner]
        if nearest and _are_alike(nearest.runner, listed.runner):
            return len(listed.root) >= len(nearest.root) or not runner.has_manifests
        is_nearer = nearest and len(nearest.root) >= len(listed.root)
        if is_nearer or not runner.looks_like_test or not runner.looks_like_test(path):
            return False
        return written_for(self.checkout, path) in (None, listed.runner)

    def is_test_file(self, path: str) -> bool:
        """Whether the file is one that an enabled suite should run."""
        return self._is_named_as_test(path) and self.owner_of_test(path) in self.all()

    def _is_named_as_test(self, path: str) -> bool:
        return bool(test_files_among(self._kinds.policy, [path], self._text))

    def _text(self, path: str) -> str:
        return text_of(self.checkout.path / path)

    def without_a_runner(self) -> list[str]:
        return [path for path, owner in self._owners.items() if owner is None]

    def files_of(self, suite: Suite) -> list[str]:
        return [path for path, owner in self._owners.items() if owner and owner.name == suite.name]

    def files_outside(self, suite: Suite) -> list[str]:
        return [path for path, owner in self._owners.items() if not owner or owner.name != suite.name]

    def _in_test_directory(self, directory: str) -> bool:
        """A manifest there belongs to a fixture, not to a project."""
        return self._kinds.default_pattern("test_directories", directory + "/") is not None

    def require_owner(self, path: str) -> Suite:
        suite = self.owner_of_test(path)
        if suite is None:
            raise entries.no_runner(self.checkout, path)
        if not suite.settings.get("enabled", True):
            hint = 'Remove its `"enabled": false` from .tdd/config.json, or name another test.'
            raise BadInput(Refusal("no-runner", f"{path} is in {suite.name}, which is turned off", hint, path=path))
        return suite

    def affected_by(self, test_files: Sequence[str], changed: Iterable[str]) -> list[Suite]:
        """The suites that own a named test or a changed file, and those that depend on them. If none does, all."""
        chosen = {self.require_owner(path).name for path in test_files}
        needs = {suite.name: {other.name for other in self.needed_by(suite)} for suite in self.all()}
        for path in changed:
            chosen.update(suite.name for suite in self._owners_of_change(path))
            chosen.update(suite.name for suite in self._listed if _watches(suite, path))
            if self._kinds.of(path) != "test":
                chosen.update(suite.name for suite in self.all() if self._uses(suite, path))
        while dependents := {name for name, needed in needs.items() if name not in chosen and chosen & needed}:
            chosen |= dependents
        return [suite for suite in self.all() if suite.name in chosen] or self.all()

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.checkout)

    def _uses(self, suite: Suite, path: str) -> bool:
        """Whether the manifests say that the suite's package depends on the one with this file."""
        return len(self.all()) > 1 and self.workspace.package_of(path) in self.workspace.needed_by(suite.root)

    def needed_by(self, suite: Suite) -> list[Suite]:
        """The suites that its `depends_on` names."""
        # A Python suite keeps the name that it would have under pytest, which a config may use.
        python = [one for one in self._found.values() if one.runner in PYTHON_RUNNERS]
        known = {_suite("pytest", one.root, {}).name: one for one in python} | self._found
        entries.require_known_dependencies([suite], known)
        return [known[name] for name in suite.settings.get("depends_on", []) if name in known]

    def to_build_for(self, suites: Sequence[Suite]) -> list[Suite]:
        """Those with a `build` among these and all that they depend on, each after its own dependencies."""
        ordered: list[Suite] = []
        builders, seen = [suite for suite in self._found.values() if "build" in suite.settings], set[str]()

        def visit(suite: Suite) -> None:
            if suite.name not in seen:
                seen.add(suite.name)
                packages = self.workspace.needed_by(suite.root)
                by_path = [b for b in builders if b.root in packages or _watches(suite, f"{b.root}/")]
                for needed in [*self.needed_by(suite), *by_path]:
                    visit(needed)
                ordered.append(suite)

        for suite in suites if builders else ():
            visit(suite)
        return [suite for suite in ordered if "build" in suite.settings]

    def _owners_of_change(self, path: str) -> list[Suite]:
        if self._is_named_as_test(path) and not self._kinds.has_inline_tests(path):
            return [owner] if (owner := self.owner_of_test(path)) else []
        above = [suite for suite in self.all() if contains(suite.root, path)]
        # Each runner's nearest suite: a nested package does not hide the file from another runner's tests.
        hiding = [suite for suite in above if "files" not in suite.settings]
        return [
            s for s in above if not any(_are_alike(o.runner, s.runner) and len(o.root) > len(s.root) for o in hiding)
        ]

    def nested_in(self, suite: Suite) -> list[str]:
        others = [other for other in self._found.values() if _are_alike(other.runner, suite.runner)]
        return [other.root for other in others if other.root != suite.root and contains(suite.root, other.root)]
