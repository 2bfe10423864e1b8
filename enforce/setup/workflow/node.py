"""The steps that install the project's Node, its package manager and its packages."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from enforce.runners.manifests import at, texts
from enforce.runners.node.project import DEPENDENCIES
from enforce.runners.not_run import unbuilt
from enforce.setup.workflow.project import Project
from enforce.setup.workflow.steps import Script, Step
from enforce.setup.workflow.versions import Pin, pin_of, setup_action

_LOCKS = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "bun": ("bun.lock", "bun.lockb"),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
_SETTINGS = {"pnpm-workspace.yaml": "pnpm", ".yarnrc.yml": "yarn", ".yarnrc": "yarn"}
# The major version that writes each format of lock file.
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
_YARN_FOR_LOCK = {"4": "2", "5": "3", "6": "3"}
# Yarn 2 and later are published under this name.
_NEW_YARN = "@yarnpkg/cli-dist"
_PINNED_VERSION = """$(node -p 'require("./package.json").packageManager.split(/[@+]/)[1]')"""
# These are installed by name if a command starts them and no package of the project's has them.
_TOOLS = ("pnpm", "yarn", "bun", "bats")
# Its package names no program, so a recent npm links none.
_LINK_BATS = 'ln -sf "$(npm root --global)/bats/bin/bats" "$(npm prefix --global)/bin/bats"'


class NodeSteps:
    def __init__(self, project: Project) -> None:
        self._project, workspace = project, project.suites.workspace
        used = [one for use in project.uses for one in (use.directory, *sorted(workspace.needed_by(use.directory)))]
        # Node looks for packages in every directory above a file.
        packages = list(dict.fromkeys(above for one in used for above in project.having(one, "package.json")))
        roots = sorted({workspace.root_of(package, "package.json") for package in packages})
        declared = {name for one in packages for key in DEPENDENCIES for name in texts(project.package(one).get(key))}
        managers = {self._manager(root) for root in roots}
        tools = [tool for tool in _TOOLS if project.starts(tool) and tool not in declared | managers]
        self.programs = {"node", "npm", "npx", "tsc", *_TOOLS, *(name.rpartition("/")[2] for name in declared)}
        self.steps: list[Step] = []
        self.notes: list[str] = []
        if roots or project.starts("node", "npm", "npx", *tools):
            self.steps.append(setup_action("node", self._version(packages or [""]), package_manager_cache=False))
        if tools:
            lines = [f"npm install --global {' '.join(tools)}", *([_LINK_BATS] if "bats" in tools else [])]
            self.steps.append(Script(f"Install {', '.join(tools)}", lines))
        self.steps += [Script("Install the JavaScript dependencies", self._install(root), root) for root in roots]
        self.steps += self._builds()

    def _version(self, packages: list[str]) -> Pin:
        """All suites run in one step, and so under one Node."""
        pins = list(filter(None, (pin_of(self._project, package, "node") for package in packages)))
        if len({pin.version for pin in pins}) > 1:
            self.notes.append(f"the packages pin different versions of Node, and the job runs all on {pins[0].version}")
        for keys in (("volta", "node"), ("engines", "node")):
            for package in sorted(packages, key=len):
                required = texts([at(self._project.package(package), *keys)])
                pins += [Pin(version, posixpath.join(package, "package.json")) for version in required if version]
        return next(iter(pins), Pin("lts/*"))

    def _manager(self, root: str) -> str:
        project, package = self._project, self._project.package(root)
        named = [
            str(package.get("packageManager")).partition("@")[0],
            at(package, "devEngines", "packageManager", "name"),
        ]
        named += [manager for manager, locks in _LOCKS.items() if project.has(root, *locks)]
        named += [manager for file, manager in _SETTINGS.items() if project.has(root, file)]
        return next((name for name in texts(named) if name in _LOCKS), "npm")

    def _install(self, root: str) -> list[str]:
        """The manager comes from npm, since Node no longer ships with Corepack."""
        project, manager = self._project, self._manager(root)
        version, is_pinned = self._manager_version(root, manager)
        is_new_yarn = manager == "yarn" and not re.match(r"\D*[01]\b", version)
        name = _NEW_YARN if is_new_yarn else manager
        wanted = f'"{name}@{_PINNED_VERSION}"' if is_pinned else shlex.quote(f"{name}@{version}")
        # Without --force, npm will not replace the `yarn` of another package.
        lines = [f"npm install --global {'--force ' * (manager == 'yarn')}{wanted}"] if version else []
        is_locked = project.has(root, *_LOCKS[manager])
        if manager == "npm":
            return [*lines, "npm ci" if is_locked else "npm install"]
        if is_new_yarn:
            return [*lines, f"yarn install {'--immutable' if is_locked else '--no-immutable'}"]
        unlocked = " --no-frozen-lockfile" if manager == "pnpm" else ""
        return [*lines, f"{manager} install{' --frozen-lockfile' if is_locked else unlocked}"]

    def _manager_version(self, root: str, manager: str) -> tuple[str, bool]:
        """Empty for the npm that comes with Node. True if it is in `packageManager`, where the job reads it anew."""
        project, package = self._project, self._project.package(root)
        if found := re.match(rf"{manager}@(\d[^+]*)", str(package.get("packageManager"))):
            return found[1], True
        pin, for_development = pin_of(project, root, manager), at(package, "devEngines", "packageManager")
        named = [pin and pin.version, at(package, "volta", manager)]
        named += [at(for_development, "version")] if at(for_development, "name") == manager else []
        named += (
            [at(package, "engines", "pnpm")] if manager == "pnpm" and not project.has(root, *_LOCKS["pnpm"]) else []
        )
        return next(filter(None, texts(named)), self._version_for_lock(root, manager)), False

    def _version_for_lock(self, root: str, manager: str) -> str:
        lock = self._project.text(root, _LOCKS[manager][0])
        found = re.search(r"(?m)^(?:lockfileVersion|__metadata:\s+version): '?(\d+)", lock)
        if manager == "pnpm":
            return _PNPM_FOR_LOCK.get(found[1] if found else "", "10")
        if manager == "yarn":
            is_new = found or self._project.has(root, ".yarnrc.yml")
            return _YARN_FOR_LOCK.get(found[1] if found else "", "4") if is_new else "1"
        return "latest" if manager == "bun" else ""

    def _builds(self) -> Iterator[Script]:
        """`verify` runs the builds in the config. Any other output that tests import is missing from a fresh clone."""
        suites = self._project.suites
        packages = {directory for suite in suites.all() for directory, _ in unbuilt(suites, suite)}
        # A package needs more packages than any that it depends on, so this order builds those first.
        for package in sorted(packages, key=lambda one: (len(suites.workspace.needed_by(one)), one)):
            manager = self._manager(suites.workspace.root_of(package, "package.json"))
            yield Script("Build the package", [f"{manager} run build"], package)
