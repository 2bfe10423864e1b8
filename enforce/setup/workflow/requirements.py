"""Reads the lists of packages that a Python project declares, and picks those that its tests and checks need."""

import configparser
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from enforce.runners.manifests import at, package_name, texts
from enforce.setup.workflow.project import Project

_FOR_TESTS = ("test", "tests", "testing", "dev", "development")
_FOR_ALL = ("", "base", "common", "main")
_FILE = re.compile(r"(?:tests?/)?[^/]*requirements[^/]*\.txt|requirements/[^/]+\.txt")
_INCLUDE = re.compile(r"(?m)^\s*(?:-r|--requirement)[ =]*(\S+)")


class Bundle(NamedTuple):
    """A list of requirements. Only a task runner such as tox knows one that is `listed`, so the job spells it out."""

    kind: Literal["main", "extra", "group", "file", "listed"]
    name: str
    requirements: list[str]
    # What its name says that it is for, such as `test` for `requirements-test.txt`.
    purpose: str = ""

    @property
    def packages(self) -> set[str]:
        names = {package_name(requirement) for requirement in self.requirements}
        # A plugin brings pytest with it.
        return names | {"pytest" for name in names if name.startswith("pytest-")}


def chosen(bundles: list[Bundle], wanted: Collection[str]) -> list[Bundle]:
    """Those named for tests or development, and then one for each wanted package that they lack.

    To take all would fail where two of them conflict, or where one needs what the machine lacks.
    """
    found = [bundle for bundle in bundles if bundle.kind != "listed" and bundle.purpose in (*_FOR_ALL, *_FOR_TESTS)]
    if not any(bundle.purpose in _FOR_TESTS for bundle in found):
        found += [bundle for bundle in bundles if bundle.kind == "listed" and bundle.purpose in _FOR_TESTS][:1]
    for package in sorted(wanted):
        if package not in packages_in(found):
            having = [bundle for bundle in bundles if package in bundle.packages]
            found += sorted(having, key=lambda bundle: "test" not in bundle.purpose)[:1]
    return found


def packages_in(bundles: Iterable[Bundle]) -> set[str]:
    return {package for bundle in bundles for package in bundle.packages}


def names_of(bundles: Iterable[Bundle], kind: str) -> list[str]:
    return list(dict.fromkeys(bundle.name for bundle in bundles if bundle.kind == kind))


def in_pyproject(manifest: dict[str, Any], manager: str) -> list[Bundle]:
    """The standard lists, and those in the table of this package manager."""
    own = at(manifest, "tool", manager)
    main = [*texts(at(manifest, "project", "dependencies")), *texts(at(own, "dependencies"))]
    extras = _lists(at(manifest, "project", "optional-dependencies")) | _lists(at(own, "extras"))
    extras |= _lists(at(manifest, "tool", "setuptools", "dynamic", "optional-dependencies"))
    groups = _lists(manifest.get("dependency-groups"))
    groups |= {name: texts(at(own, "group", name, "dependencies")) for name in texts(at(own, "group"))}
    if manager == "pdm":
        groups |= _lists(at(own, "dev-dependencies"))
    else:
        main += texts(at(own, "dev-dependencies"))
    return [Bundle("main", "", main), *_named("extra", extras), *_named("group", groups)]


def for_pip(project: Project, directory: str) -> list[Bundle]:
    manifest = project.toml(directory, "pyproject.toml")
    return [
        *_in_files(project, directory),
        *in_pyproject(manifest, "pip"),
        *_in_setup_files(project, directory),
        *_in_task_runners(project, directory, manifest),
    ]


def _lists(table: Any) -> dict[str, list[str]]:
    return {name: texts(at(table, name)) for name in texts(table)}


def _named(kind: Literal["extra", "group"], lists: dict[str, list[str]]) -> list[Bundle]:
    return [Bundle(kind, name, requirements, name.lower()) for name, requirements in lists.items()]


def _in_files(project: Project, directory: str) -> Iterator[Bundle]:
    inside = (path.removeprefix(f"{directory}/") for path in project.suites.checkout.below(directory))
    for name in sorted(filter(_FILE.fullmatch, inside)):
        words = re.split(r"[\W_]+", name.removesuffix(".txt").lower())
        purpose = "-".join(word for word in words if word not in ("", "requirements"))
        yield Bundle("file", name, _lines_of(project, posixpath.join(directory, name), set()), purpose)


def _lines_of(project: Project, path: str, seen: set[str]) -> list[str]:
    """With those of the files that it includes."""
    text = "" if path in seen else project.text("", path)
    seen.add(path)
    included = (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in _INCLUDE.findall(text))
    return [*text.splitlines(), *(line for file in included for line in _lines_of(project, file, seen))]


def _in_setup_files(project: Project, directory: str) -> list[Bundle]:
    settings, script = project.text(directory, "setup.cfg"), project.text(directory, "setup.py")
    extras = {name: lines.split() for name, lines in _section(settings, "options.extras_require").items()}
    # setup.py is not run, so its extras are known only where they are spelled out. pip passes over a wrong one.
    after = script.partition("extras_require")[2] and script
    for name, rest in re.findall(r"""["']([\w-]+)["']\]?\s*[:=]\s*(\[[^\]]*\]|\w+)""", after):
        extras[name] = re.findall(r"""["']([^"']+)["']""", rest)
    return [
        Bundle("main", "", _section(settings, "options").get("install_requires", "").split()),
        *_named("extra", extras),
    ]


def _in_task_runners(project: Project, directory: str, manifest: dict[str, Any]) -> Iterator[Bundle]:
    tox = _section(project.text(directory, "tox.ini"), "testenv")
    lines = re.sub(r"\{(toxinidir|tox_root)\}/", "", tox.get("deps", "")).splitlines()
    hatch = at(manifest, "tool", "hatch", "envs")
    lists = [[*lines, *texts(at(manifest, "tool", "tox", "env_run_base", "deps"))]]
    for name in ("hatch-test", "test", "default"):
        lists.append([*texts(at(hatch, name, "dependencies")), *texts(at(hatch, name, "extra-dependencies"))])
    for listed in lists:
        # A line with a condition or a substitution means something only to its tool.
        plain = [line.strip() for line in listed if line.strip() and not re.search(r"[{}]|^[\w.,!\s-]+:(?!//)", line)]
        if plain:
            yield Bundle("listed", "", plain, "test")


def _section(text: str, name: str) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=["#"])
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return dict(parser[name]) if name in parser else {}
