"""The steps that give each Python project its own interpreter, and a `.venv` with what its tests and checks need."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from enforce.runners.manifests import at, texts
from enforce.runners.protocol import directories_from
from enforce.runners.python.uv import is_managed_by
from enforce.runners.table import PYTHON_RUNNERS
from enforce.setup.workflow.project import Project, Use
from enforce.setup.workflow.requirements import Bundle, chosen, for_pip, in_pyproject, names_of, packages_in
from enforce.setup.workflow.steps import Script, Step
from enforce.setup.workflow.versions import Pin, pin_of, setup_action

_DEFAULT_VERSION = "3.15"
_MANAGERS = ("uv", "poetry", "pdm", "pipenv")
# These are installed by name if the project declares them nowhere. The name of any other program is not guessed at.
_TOOLS = {"pytest", "django", "mypy", "pyright", "ruff", "flake8", "pylint", "black", "isort", "coverage", "tox"}
_ENVIRONMENT = ["python -I -m venv .venv", ". .venv/bin/activate"]
_PIP = ["python", "-I", "-m", "pip", "install", "--quiet"]


class PythonSteps:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._uses: dict[str, list[Use]] = {}
        for use in project.uses:
            if (directory := self._directory_for(use)) is not None:
                self._uses.setdefault(directory, []).append(use)
        self.steps: list[Step] = []
        # The programs that the job has after these steps.
        self.programs = {"python", "python3", *_TOOLS, *_MANAGERS, "uvx"}
        self._tools = {name: _requirement_for(project, "", name) for name in _MANAGERS if project.starts(name)}
        self._tools |= {"uv": "uv"} if project.starts("uvx") else {}
        for directory, uses in self._uses.items():
            self.steps.append(setup_action("python", _version(project, directory)))
            self.steps.append(Script("Install the Python dependencies", self._install(directory, uses), directory))
        if self._tools:
            lines = [shlex.join(["pipx", "install", requirement]) for requirement in self._tools.values()]
            self.steps.insert(0, Script(f"Install {', '.join(self._tools)}", lines))

    def _directory_for(self, use: Use) -> str | None:
        """Where its environment is made. The runners look for one at and above their own directory."""
        project = self._project
        nearest = next((above for above in directories_from(use.directory) if self._declares(above)), None)
        if nearest is None:
            is_empty = not project.suites.all() and not project.has("", "package.json", "go.mod", "Cargo.toml")
            return "" if use.runner in PYTHON_RUNNERS or use.words & _TOOLS or is_empty else None
        if project.has(nearest, "pyproject.toml"):
            return project.suites.workspace.root_of(nearest, "pyproject.toml")
        return nearest

    def _declares(self, directory: str) -> bool:
        """A manifest with only the settings of tools, or one among the tests, belongs to a project above it."""
        if directory and self._project.suites.checkout.in_test_directory(directory):
            return False
        is_listed = any(bundle.requirements for bundle in for_pip(self._project, directory))
        return is_listed or self._manager(directory) != "pip" or self._is_package(directory)

    def _is_package(self, directory: str) -> bool:
        has_metadata = "project" in self._project.toml(directory, "pyproject.toml")
        is_described = re.search(r"(?m)^\[options\]", self._project.text(directory, "setup.cfg"))
        is_built = is_described and self._project.has(directory, "pyproject.toml")
        return has_metadata or bool(is_built) or self._project.has(directory, "setup.py")

    def _manager(self, directory: str) -> str:
        project, manifest = self._project, self._project.toml(directory, "pyproject.toml")
        # A `[tool.uv]` may hold only settings for `uv pip`, and a `[tool.pdm]` only those of its build backend.
        is_for_uv = "project" in manifest or at(manifest, "tool", "uv", "workspace") is not None
        settings = {
            "uv": is_for_uv and is_managed_by("uv", project.suites.checkout.path / directory),
            "poetry": at(manifest, "tool", "poetry") is not None,
            "pdm": at(manifest, "tool", "pdm", "dev-dependencies") is not None,
            "pipenv": project.has(directory, "Pipfile"),
        }
        locked = [name for name in _MANAGERS if project.has(directory, f"{name}.lock")]
        return next(iter(locked or [name for name in _MANAGERS if settings[name]]), "pip")

    def _install(self, directory: str, uses: list[Use]) -> list[str]:
        project, manager = self._project, self._manager(directory)
        wanted = {word for use in uses for word in (use.runner, *use.words)} - {"python", "", *_MANAGERS}
        bundles = chosen(self._bundles(directory, manager), wanted)
        self.programs |= packages_in(bundles)
        # A project with no tests yet gets pytest, which is the runner that tddlock takes by default.
        tools = wanted & _TOOLS if project.suites.all() else {"pytest", *wanted & _TOOLS}
        undeclared = sorted(tools - packages_in(bundles))
        if manager != "pip":
            self._tools[manager] = _requirement_for(project, directory, manager)
        if manager == "uv":
            rest = [shlex.join(["uv", "pip", "install", *undeclared])] if undeclared else []
            return [_uv(project, directory, bundles), *rest]
        lines = self._pip(directory, bundles) if manager == "pip" else [_managed(project, directory, manager, bundles)]
        return [*_ENVIRONMENT, *lines, *([shlex.join([*_PIP, *undeclared])] if undeclared else [])]

    def _bundles(self, directory: str, manager: str) -> list[Bundle]:
        project = self._project
        if manager == "pip":
            return for_pip(project, directory)
        if manager == "pipenv":
            tables = project.toml(directory, "Pipfile")
            return [Bundle("main", "", [*texts(tables.get("packages")), *texts(tables.get("dev-packages"))])]
        manifests = (path for path in sorted(project.paths) if posixpath.basename(path) == "pyproject.toml")
        members = (posixpath.dirname(path) for path in manifests)
        own = [member for member in members if project.suites.workspace.root_of(member, "pyproject.toml") == directory]
        bundles = [bundle for one in own for bundle in in_pyproject(project.toml(one, "pyproject.toml"), manager)]
        # PDM refuses a group that its lock file leaves out.
        locked = texts(at(project.toml(directory, "pdm.lock"), "metadata", "groups")) if manager == "pdm" else []
        return [bundle for bundle in bundles if not locked or bundle.kind == "main" or bundle.name in locked]

    def _pip(self, directory: str, bundles: list[Bundle]) -> list[str]:
        """Each file has a command of its own, since pip wants a hash for everything once one requirement has it."""
        lines = [shlex.join([*_PIP, "-r", name]) for name in names_of(bundles, "file")]
        extras, groups = names_of(bundles, "extra"), _options("--group", names_of(bundles, "group"))
        words = [word for bundle in bundles if bundle.kind == "listed" for word in _pip_words(bundle)]
        if self._cannot_be_built(directory):
            # pip cannot read a project's dependencies without building it.
            self._tools.setdefault("uv", "uv")
            listed = ["-r", "pyproject.toml", *_options("--extra", extras), *groups, *words]
            return [*lines, shlex.join(["uv", "pip", "install", *listed])]
        if groups:
            lines.append(shlex.join([*_PIP, "pip>=25.1"]))
        if self._is_package(directory):
            words = ["-e", f".[{','.join(extras)}]" if extras else ".", *words]
        return [*lines, shlex.join([*_PIP, *words, *groups])] if words or groups else lines

    def _cannot_be_built(self, directory: str) -> bool:
        """An application often lists its dependencies in `[project]`, with nothing that says how to package it."""
        project, manifest = self._project, self._project.toml(directory, "pyproject.toml")
        says_how = "build-system" in manifest or at(manifest, "tool", "setuptools") is not None
        has_source = any(project.suites.checkout.below(posixpath.join(directory, "src")))
        return "project" in manifest and not (says_how or has_source or project.has(directory, "setup.py", "setup.cfg"))


def _pip_words(bundle: Bundle) -> Iterator[str]:
    for requirement in bundle.requirements:
        yield from requirement.split() if requirement.startswith("-") else [requirement]


def _options(option: str, names: list[str]) -> list[str]:
    return [word for name in names for word in (option, name)]


def _uv(project: Project, directory: str, bundles: list[Bundle]) -> str:
    words = ["uv", "sync", *(["--locked"] if project.has(directory, "uv.lock") else [])]
    if at(project.toml(directory, "pyproject.toml"), "tool", "uv", "workspace") is not None:
        words.append("--all-packages")
    words += [*_options("--extra", names_of(bundles, "extra")), *_options("--group", names_of(bundles, "group"))]
    return shlex.join(words)


def _managed(project: Project, directory: str, manager: str, bundles: list[Bundle]) -> str:
    """Each of these installs into the environment that is active."""
    extras, groups = names_of(bundles, "extra"), names_of(bundles, "group")
    if manager == "poetry":
        return shlex.join(["poetry", "install", *_options("--extras", extras), *_options("--with", groups)])
    if manager == "pdm":
        action = "sync" if project.has(directory, "pdm.lock") else "install"
        return shlex.join(["pdm", action, *_options("--group", [*extras, *groups])])
    return f"pipenv {'sync' if project.has(directory, 'Pipfile.lock') else 'install'} --dev"


def _requirement_for(project: Project, directory: str, manager: str) -> str:
    settings = at(project.toml(directory, "pyproject.toml"), "tool", manager)
    required = texts([at(settings, "required-version"), at(settings, "requires-poetry")])
    # Without this extra, a new release of one of PDM's own dependencies can break it.
    package = "pdm[locked]" if manager == "pdm" else manager
    if pin := pin_of(project, directory, manager):
        return f"{package}=={pin.version}.*"
    if required:
        return package + re.sub(r"^(?=\d)", "==", required[0].strip())
    # Poetry 2 refuses some projects that Poetry 1 installs, such as one with no package of its own.
    return "poetry<2" if "by Poetry 1." in project.text(directory, f"{manager}.lock").partition("\n")[0] else package


def _version(project: Project, directory: str) -> Pin:
    if pin := pin_of(project, directory, "python"):
        return pin
    manifest = project.toml(directory, "pyproject.toml")
    keys = ("project", "requires-python") if "project" in manifest else ("tool", "poetry", "dependencies", "python")
    for required in texts([at(manifest, *keys)]):
        if (allowed := _semver_range(required)) and allowed.replace(" ", "") == re.sub(r"[ ,]", "", required):
            return Pin(allowed, posixpath.join(directory, "pyproject.toml"))
    older = project.text(directory, "setup.cfg") + project.text(directory, "setup.py")
    others = [
        at(manifest, *keys),
        at(manifest, "tool", "poetry", "dependencies", "python"),
        at(project.toml(directory, "Pipfile"), "requires", "python_version"),
        *re.findall(r"""python_requires\s*=\s*["']?([^"'\n]+)""", older),
    ]
    return Pin(next(filter(None, map(_semver_range, texts(others))), _DEFAULT_VERSION))


def _semver_range(required: str) -> str:
    """setup-python reads a range as npm does, and takes the newest Python in it. It has no way to say `!=`."""
    if "|" in required:
        return " || ".join(filter(None, map(_semver_range, required.split("|"))))
    parts = []
    for operator, version in re.findall(r"([<>=!~^]*)\s*(\d+(?:\.\d+)*)", required):
        if operator == "~=":
            parts.append(f"~{version}" if version.count(".") > 1 else f"^{version}")
        elif operator == "<=" and version.count(".") == 1:
            parts.append(f"<={version}.0")
        elif operator != "!=":
            parts.append(version if operator.startswith("=") else operator + version)
    return " ".join(parts)
