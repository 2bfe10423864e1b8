"""Keeps the copies of the project's own packages in node_modules equal to the tree under test.

A package manager copies a `file:` or injected dependency where it would otherwise link it.
"""

import os
import posixpath
from collections.abc import Collection, Iterator
from pathlib import Path

from enforce.runners.node.project import manifest_in
from enforce.runners.protocol import Job, directories_from, foreign_code
from enforce.system.files import read_bytes, remove_path

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")


def find_copied_packages(root: Path, paths: Collection[str]) -> dict[str, str]:
    """Return the source directory of each copy by the copy's directory. All paths are relative to `root`."""
    directories = [posixpath.dirname(path) for path in paths if posixpath.basename(path) == "package.json"]
    manifests = {directory: manifest_in(root / directory) for directory in directories}
    directories_by_name = {str(manifest.get("name")): directory for directory, manifest in manifests.items()}
    sources: dict[str, str] = {}
    for directory, manifest in manifests.items():
        for name, specifier in _list_dependencies(manifest):
            if specifier.startswith("workspace:"):
                source = directories_by_name.get(name)
            elif specifier.startswith(("file:", "./", "../")):
                source = posixpath.normpath(posixpath.join(directory, specifier.removeprefix("file:")))
                source = "" if source == "." else source
            else:
                continue
            if source is not None and source in manifests:
                sources |= dict.fromkeys(_find_copies(root, directory, name), source)
    return sources


def _list_dependencies(manifest: dict[str, object]) -> Iterator[tuple[str, str]]:
    for section in map(manifest.get, _SECTIONS):
        if isinstance(section, dict):
            yield from ((name, str(specifier)) for name, specifier in section.items())


def _find_copies(root: Path, directory: str, name: str) -> Iterator[str]:
    for ancestor in directories_from(directory):
        modules = root / ancestor / "node_modules"
        for candidate in (modules / name, *modules.glob(f".pnpm/*file+*/node_modules/{name}")):
            if candidate.is_dir() and "node_modules" in candidate.resolve().parts:
                yield candidate.relative_to(root).as_posix()


def update_copied_packages(job: Job) -> None:
    """Raise NoVerdict if an outdated copy lies outside the sandbox."""
    if not job.sandbox:
        return
    for copy_path, source_path in job.sandbox.copied_packages.items():
        copy, source = job.checkout / copy_path, job.checkout / source_path
        prefix = f"{source_path}/".lstrip("/")
        changed_files = {path.removeprefix(prefix) for path in job.sandbox.changed_paths if path.startswith(prefix)}
        for file in sorted({*_list_files(copy), *changed_files}):
            content = read_bytes(str(source / file))
            if (content is None and file not in changed_files) or content == read_bytes(str(copy / file)):
                continue
            if not job.is_private(copy):
                message = f"{copy.resolve()} is an installed copy of {source_path or 'the project'} outside the sandbox"
                raise foreign_code(message, job.log, "Install the project's packages inside the repository.")
            # The file may be a hard link to the source, or to a package manager's store.
            remove_path(copy / file)
            if content is not None:
                (copy / file).parent.mkdir(parents=True, exist_ok=True)
                (copy / file).write_bytes(content)
                (copy / file).chmod((source / file).stat().st_mode)


def _list_files(package: Path) -> Iterator[str]:
    for directory, subdirectories, files in os.walk(package):
        subdirectories[:] = [name for name in subdirectories if name != "node_modules"]
        yield from (Path(directory, name).relative_to(package).as_posix() for name in files)
