"""Picks the test files that a change may affect, from a workspace's packages and the modules of their targets."""

import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from enforce.git.ignored import Ignores
from enforce.rules.refusal import NoVerdict
from enforce.runners.cargo.project import command_of, holds_tests, may_make_tests, metadata_of, modules_of_target
from enforce.runners.protocol import Doubt, Job, contains
from enforce.system.files import text_of, toml_in

_SETTINGS = re.compile(r"(^|/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/.*)$")
_READS_FILES = re.compile(
    r"\b(fs|Command|include(_str|_bytes)?|CARGO_BIN_EXE_\w+)\b(?! *[a-z])|\b(fs|Command) as\b"
    r"|\b(exists|try_exists|is_file|is_dir|is_symlink|read_dir|read_link|canonicalize|(symlink_)?metadata)\b *[(),]"
    r"|#\[cfg_attr\([^\]]*\bpath\b|\bextern\s*(\"\w+\"\s*)?\{"
)
_INCLUDED_DOCS = re.compile(r"\bdoc\s*=\s*include_str!")
# The crates from a registry that are known to read no file of the project's. Any other may.
_HARMLESS = re.compile(
    r"serde(_json|_derive|_yaml|_test|_repr)?|thiserror|anyhow|itertools|regex(-syntax|-automata)?|log|rand(_core)?"
    r"|once_cell|lazy_static|bitflags|bytes|byteorder|smallvec|arrayvec|indexmap|hashbrown|either|cfg-if|memchr|itoa"
    r"|ryu|num(-\w+)?|chrono|time|uuid|url|base64|hex|sha2|semver|toml|nom|strum(_macros)?|derive_more|async-trait"
    r"|futures(-\w+)?|tracing|rayon|parking_lot|syn|quote|proc-macro2|pretty_assertions|assert_matches|approx"
    r"|quickcheck|test-case|static_assertions|unicode-\w+"
)
# Nothing else in the workspace is built from these.
_LEAVES = {"test", "bench", "example"}


class _Target(NamedTuple):
    package: str
    is_leaf: bool
    # The file that names its results if it has no harness, and those of all its modules.
    root: str
    files: set[str]
    may_read_files: bool


def reaching(job: Job, changed: Collection[str]) -> set[str]:
    packages = {_directory(job, package["manifest_path"]): package for package in _packages(job, changed)}
    targets = [_target(job, place, target) for place, package in packages.items() for target in package["targets"]]
    known = {file for target in targets for file in target.files}
    # A file that no target has may have been removed from one, or be declared in a way that is not followed.
    for path in (path for path in changed if path.endswith(".rs") and path not in known):
        if any(contains(place, path) for place in packages):
            raise Doubt(f"{path} is in no module that could be found")
    # Another suite's build may make an ignored file out of any other.
    ignores = Ignores(str(job.checkout), fold_case=False)
    suspect = {*changed, *(file for file in known if not posixpath.isabs(file) and ignores.is_ignored(file))}
    touched = [one for one in targets if one.may_read_files or one.files & suspect]
    needs = {place: _needs(job, package, packages) for place, package in packages.items()}
    built = {one.package for one in touched if not one.is_leaf} | {p for p, needed in needs.items() if needed is None}
    while more := {place for place, needed in needs.items() if place not in built and built & (needed or set())}:
        built |= more
    reached = [target for target in targets if target in touched or target.package in built]
    files = {file for target in reached for file in _test_files(job, target)}
    if reached and not files:
        raise Doubt("the change reaches no test, and only a run shows that it compiles")
    return files


def _packages(job: Job, changed: Collection[str]) -> list[dict[str, Any]]:
    command = command_of(job)
    if "build" in job.suite.settings:
        raise Doubt("the suite's build may read any file")
    if posixpath.basename(command[0]) != "cargo" or any(word.startswith("--config") for word in command):
        raise Doubt("the suite's command may do more than a plain `cargo test`")
    for path in (path for path in changed if _SETTINGS.search(path) or (job.checkout / path).is_dir()):
        raise Doubt(f"{path} may change how any crate is built")
    settings = (place / ".cargo" / name for place in _places(job) for name in ("config.toml", "config"))
    for file in (job.directory / "Cargo.toml", *settings):
        if toml_in(file).keys() & {"patch", "replace", "paths", "source"}:
            raise Doubt(f"{job.path_of(file)} replaces a crate")
    try:
        return list(metadata_of(job, command)["packages"])
    except NoVerdict as error:
        raise Doubt("Cargo could not read the manifests") from error


def _places(job: Job) -> Iterable[Path]:
    return (place for place in (job.directory, *job.directory.parents) if place.is_relative_to(job.checkout))


def _directory(job: Job, manifest: str) -> str:
    return posixpath.dirname(job.path_of(Path(manifest)))


def _target(job: Job, package: str, target: dict[str, Any]) -> _Target:
    files = [module.file for module in modules_of_target(job, target)]
    texts = (re.sub(r"(?m)^\s*//(?![/!]).*", "", text_of(job.checkout / file)) for file in files)
    reads = "custom-build" in target["kind"] or any(map(_READS_FILES.search, texts))
    linked = {job.path_of((job.checkout / file).resolve()) for file in files if (job.checkout / file).is_symlink()}
    is_leaf = bool(_LEAVES.intersection(target["kind"]))
    return _Target(package, is_leaf, files[0] if "test" in target["kind"] else "", {*files, *linked}, reads)


def _needs(job: Job, package: dict[str, Any], members: Collection[str]) -> set[str] | None:
    """The members that it depends on. None if it has another dependency that may read any file."""
    paths = {_directory(job, f"{one['path']}/Cargo.toml") for one in package["dependencies"] if "path" in one}
    others = (one["name"] for one in package["dependencies"] if "path" not in one)
    return paths if paths.issubset(members) and all(map(_HARMLESS.fullmatch, others)) else None


def _test_files(job: Job, target: _Target) -> Iterable[str]:
    for file in target.files:
        text = text_of(job.checkout / file)
        if _INCLUDED_DOCS.search(text):
            raise Doubt(f"{file} takes doctests from another file")
        if file == target.root or holds_tests(text) or may_make_tests(text):
            yield file
