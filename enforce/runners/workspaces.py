"""Reads from the manifests which of a repository's packages depend on which: npm, pnpm, yarn, uv, Cargo and Go."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

lazy import yaml

from enforce.rules.patterns import compile_pattern, first_match
from enforce.runners.manifests import at, package_name, texts
from enforce.runners.node.project import DEPENDENCIES, manifest_in
from enforce.runners.protocol import ProjectTree, contains, directories_above, directories_from
from enforce.system.files import text_of, toml_in


class _Package(NamedTuple):
    name: str
    # The names of the packages that it needs, and the directories of those that it names by their path.
    needs: list[str]
    paths: list[str]
    # Where it is the root of a workspace: the patterns of the members' directories.
    members: list[str]


class Workspace:
    def __init__(self, checkout: ProjectTree) -> None:
        manifests = (posixpath.split(path) for path in checkout.paths if path.endswith(tuple(_READERS)))
        self._packages = {
            (directory, name): _READERS[name](checkout.path / directory)
            for directory, name in manifests
            if name in _READERS and "node_modules" not in directory
        }
        self._directories = {directory for directory, _ in self._packages}
        self._needed: dict[str, set[str]] = {}

    def package_of(self, path: str) -> str | None:
        return next((directory for directory in directories_above(path) if directory in self._directories), None)

    def needed_by(self, directory: str) -> set[str]:
        """The directories of the packages that the one here depends on, however indirectly."""
        if directory not in self._needed:
            found, waiting = set[str](), [directory]
            while waiting:
                new = set(self._needed_directly(waiting.pop())) - found
                found, waiting = found | new, [*waiting, *new]
            self._needed[directory] = found - {directory}
        return self._needed[directory]

    def _needed_directly(self, directory: str) -> Iterator[str]:
        for kind in (kind for kind in _READERS if (directory, kind) in self._packages):
            package = self._packages[directory, kind]
            yield from (_joined(directory, path) for path in package.paths)
            named = (d for (d, k), other in self._packages.items() if k == kind and other.name in package.needs)
            yield from (other for other in named if self._share_a_workspace(directory, other, kind))

    def root_of(self, directory: str, kind: str) -> str:
        """Where the package is installed from: the root of its workspace, or else its own directory.

        `kind` is the name of its manifest.
        """
        return next(self._roots_with([directory], kind), directory)

    def _share_a_workspace(self, one: str, other: str, kind: str) -> bool:
        """Otherwise a package of the same name comes from a registry."""
        return next(self._roots_with([one, other], kind), None) is not None

    def _roots_with(self, members: list[str], kind: str) -> Iterator[str]:
        roots = ((d, self._packages.get((d, k))) for d in directories_from(members[0]) for k in _ROOTS[kind])
        return (
            d for d, root in roots if root and root.members and all(_is_member(d, root.members, m) for m in members)
        )


def _joined(directory: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(directory, path))
    return "" if joined == "." else joined


def _is_member(root: str, patterns: list[str], directory: str) -> bool:
    def matches(pattern: str) -> bool:
        try:
            return bool(first_match([compile_pattern(f"/{posixpath.normpath(pattern)}/.")], f"{inside}/."))
        except ValueError:
            return True

    inside = posixpath.relpath(directory or ".", root or ".")
    wanted, unwanted = ([p.lstrip("!") for p in patterns if p.startswith("!") is is_out] for is_out in (False, True))
    return inside == "." or (
        contains(root, directory) and any(map(matches, wanted)) and not any(map(matches, unwanted))
    )


def _paths_in(value: Any) -> list[str]:
    """Of the dependencies that are given as `{path = "..."}`, at any depth."""
    tables = value if isinstance(value, list) else list(value.values()) if isinstance(value, dict) else []
    own = [value["path"]] if isinstance(at(value, "path"), str) else []
    return own + [path for table in tables for path in _paths_in(table)]


def _npm(directory: Path) -> _Package:
    manifest = manifest_in(directory)
    needs = {name: str(at(manifest, key, name)) for key in DEPENDENCIES for name in texts(manifest.get(key))}
    paths = [
        found[1]
        for given in needs.values()
        if (found := re.match(r"(?:file|link|portal|workspace(?=:\.)):(.+)", given))
    ]
    aliases = [found[1] for given in needs.values() if (found := re.match(r"workspace:(.+)@", given))]
    members = at(manifest, "workspaces", "packages") or manifest.get("workspaces")
    return _Package(str(manifest.get("name")), [*needs, *aliases], paths, texts(members))


def _pnpm(directory: Path) -> _Package:
    try:
        return _Package("", [], [], texts(at(yaml.safe_load(text_of(directory / "pnpm-workspace.yaml")), "packages")))
    except yaml.YAMLError:
        return _Package("", [], [], ["**"])


def _python(directory: Path) -> _Package:
    manifest = toml_in(directory / "pyproject.toml")
    tables = (at(manifest, "project", "optional-dependencies"), manifest.get("dependency-groups"))
    lists = [at(manifest, "project", "dependencies"), at(manifest, "tool", "uv", "dev-dependencies")]
    lists += [at(table, name) for table in tables for name in texts(table)]
    paths = _paths_in(
        [
            at(manifest, "tool", "uv", "sources"),
            *(at(manifest, "tool", "poetry", key) for key in ("dependencies", "group")),
        ]
    )
    members = texts(at(manifest, "tool", "uv", "workspace", "members"))
    members += [f"!{pattern}" for pattern in texts(at(manifest, "tool", "uv", "workspace", "exclude"))]
    needs = [package_name(requirement) for listed in lists for requirement in texts(listed)]
    return _Package(package_name(str(at(manifest, "project", "name"))), needs, paths, members)


def _cargo(directory: Path) -> _Package:
    """A workspace is one suite, so its members count as its dependencies."""
    manifest = toml_in(directory / "Cargo.toml")
    tables = [value for key, value in manifest.items() if key.endswith("dependencies") or key in ("target", "patch")]
    found = (
        place
        for pattern in texts(at(manifest, "workspace", "members"))
        if pattern.strip("./")
        for place in directory.glob(pattern)
    )
    members = [place.relative_to(directory).as_posix() for place in found]
    return _Package("", [], [*_paths_in([*tables, at(manifest, "workspace", "dependencies")]), *members], [])


def _go_module(directory: Path) -> _Package:
    text = text_of(directory / "go.mod")
    name, paths = re.findall(r"(?m)^module\s+\"?([^\s\"]+)", text), re.findall(r"=>\s*(\.[^\s]*)", text)
    # In a workspace, a module may import another without requiring it.
    return _Package("".join(name[:1]) and "module", ["module"], paths, [])


def _go_workspace(directory: Path) -> _Package:
    return _Package("", [], [], re.findall(r"(?m)^\s*(?:use\s+)?\"?(\.[^\s\"]*)", text_of(directory / "go.work")))


_READERS = {
    "package.json": _npm,
    "pnpm-workspace.yaml": _pnpm,
    "pyproject.toml": _python,
    "Cargo.toml": _cargo,
    "go.mod": _go_module,
    "go.work": _go_workspace,
}
# For each kind of package, the files that can list it as a member.
_ROOTS = {
    "package.json": ("package.json", "pnpm-workspace.yaml"),
    "pyproject.toml": ("pyproject.toml",),
    "go.mod": ("go.work",),
}
