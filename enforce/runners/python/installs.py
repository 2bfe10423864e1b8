"""Finds the project's own code in an environment's site-packages, and the files of the tree that it was built from."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from enforce.git.tracked_history import filter_ever_tracked
from enforce.runners.manifests import at, package_name
from enforce.runners.protocol import Job
from enforce.system.files import read_bytes, read_json, text_of, toml_in

_MANIFEST_NAMES = ("pyproject.toml", "setup.py", "setup.cfg")
_SETUP_NAME = re.compile(r"""\bname\s*=\s*["']?([\w.-]+)""")
_EDITABLE_HOOKS = ("*.pth", "*.egg-link", "*editable*.py")


class InstalledPackage(NamedTuple):
    """A package or a single module that a non-editable install copied from the project."""

    site_directory: Path
    # Relative to `site_directory`. It has several components inside a namespace package.
    path: str
    # Relative to `site_directory`.
    files: Sequence[str]
    # The counterpart of `path` in the tree under test, or None if that tree has none.
    source: str | None

    def get_source_path(self, file: str) -> str:
        return f"{self.source}{file.removeprefix(self.path)}"


def list_python_manifests(job: Job) -> list[str]:
    return [path for path in job.paths if path.rpartition("/")[2] in _MANIFEST_NAMES and job.kind_of(path) != "test"]


def has_editable_install(job: Job, site_directory: Path) -> bool:
    """Whether a hook in `site_directory` imports from `job.home` and not from `job.checkout`."""
    home_pattern = re.compile(re.escape(str(job.home)) + r"(?![\w.-])")
    hooks = (hook for pattern in _EDITABLE_HOOKS for hook in site_directory.glob(pattern))
    return any(home_pattern.search(text_of(hook).replace(str(job.checkout), "")) for hook in hooks)


def find_installed_packages(job: Job, site_directory: Path) -> Iterator[InstalledPackage]:
    """Yield the copies in `site_directory` of code that is in the tree under test, or only in the working tree."""
    names = {_read_project_name(job.checkout / manifest) for manifest in list_python_manifests(job)}
    for metadata in sorted(site_directory.glob("*.dist-info")):
        if not _is_project_copy(job, metadata, names):
            continue
        tree_paths = _filter_python_sources(job, job.paths)
        changed_paths = _filter_python_sources(job, job.sandbox.changed_paths if job.sandbox else ())
        for path, files in _group_by_package(metadata).items():
            if not (site_directory / path).exists():
                continue
            source = find_source(path, files, tree_paths, changed_paths)
            if source or find_source(path, files, changed_paths, ()):
                yield InstalledPackage(site_directory, path, files, source)


def is_outdated(job: Job, package: InstalledPackage) -> bool:
    """Whether `package` has a file that differs from the tree under test, or that only another tree has."""
    if package.source is None:
        return True
    tree_paths, generated_files = set(job.paths), list_generated_files(job, package)
    for file in package.files:
        source_path = package.get_source_path(file)
        if source_path not in tree_paths:
            if file not in generated_files:
                return True
        elif read_bytes(str(package.site_directory / file)) != read_bytes(str(job.checkout / source_path)):
            return True
    return False


def list_generated_files(job: Job, package: InstalledPackage) -> list[str]:
    """Return the files of `package` that its build made, such as a version module or a compiled extension.

    An old install may also hold a module that has since been deleted. Only git's history tells the two apart.
    """
    tree_paths = set(job.paths)
    changed_paths = job.sandbox.changed_paths if job.sandbox else ()
    candidates = {}
    for file in package.files:
        path = package.get_source_path(file)
        if path not in tree_paths and not any(
            other == path or f"/{other}".endswith(f"/{file}") for other in changed_paths
        ):
            candidates[path] = file
    tracked_paths = filter_ever_tracked(job.checkout, job.environ, candidates)
    return [file for path, file in candidates.items() if path not in tracked_paths]


def find_source(path: str, files: Sequence[str], tree_paths: Collection[str], others: Collection[str]) -> str | None:
    """Return the file or directory among `tree_paths` that the installed `path` was built from.

    A build can rename a directory. That is assumed only if neither `tree_paths` nor `others` have one of the same name.
    """
    modules = [file for file in files if file.endswith(".py")]
    if prefixes := _count_prefixes(modules, tree_paths):
        return _choose_prefix(prefixes) + path
    if path in files or _count_prefixes(modules, others):
        return None
    prefixes = _count_prefixes([module.removeprefix(f"{path}/") for module in modules], tree_paths)
    if not prefixes or max(prefixes.values()) * 2 <= len(modules):
        return None
    return _choose_prefix(prefixes).removesuffix("/") or None


def _count_prefixes(suffixes: Collection[str], paths: Collection[str]) -> Counter[str]:
    """Count how many of `suffixes` each directory has. A directory is empty or ends in a slash."""
    suffix_set, counts = set(suffixes), Counter[str]()
    for path in paths:
        starts = [0, *(match.end() for match in re.finditer("/", path))]
        counts.update(path[:start] for start in starts if path[start:] in suffix_set)
    return counts


def _choose_prefix(counts: Counter[str]) -> str:
    return min(counts, key=lambda prefix: (-counts[prefix], len(prefix), prefix))


def _filter_python_sources(job: Job, paths: Collection[str]) -> list[str]:
    return [path for path in paths if path.endswith(".py") and job.kind_of(path) != "test"]


def _is_project_copy(job: Job, metadata: Path, project_names: Collection[str]) -> bool:
    origin = read_json(str(metadata / "direct_url.json")) or {}
    if at(origin, "dir_info", "editable"):
        return False
    if "dir_info" in origin:
        url = f"{origin.get('url')}/"
        if any(url.startswith(f"{root.as_uri()}/") for root in (job.home, job.checkout)):
            return True
    return package_name(metadata.name.partition("-")[0]) in project_names


def _read_project_name(manifest: Path) -> str:
    if manifest.suffix == ".toml":
        settings = toml_in(manifest)
        return package_name(str(at(settings, "project", "name") or at(settings, "tool", "poetry", "name") or ""))
    match = _SETUP_NAME.search(text_of(manifest))
    return package_name(match[1]) if match else ""


def _group_by_package(metadata: Path) -> dict[str, list[str]]:
    """Return the files in the RECORD of `metadata` by their outermost regular package. Any other is its own key."""
    rows = csv.reader(text_of(metadata / "RECORD").splitlines())
    files = {row[0] for row in rows if row and not row[0].startswith(("../", "/")) and "__pycache__" not in row[0]}
    groups = defaultdict(list)
    for file in sorted(files):
        parents = reversed(PurePosixPath(file).parents[:-1])
        groups[next((str(parent) for parent in parents if f"{parent}/__init__.py" in files), file)].append(file)
    return groups
