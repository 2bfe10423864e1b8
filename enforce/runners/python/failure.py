"""Says why a Python test failed, from the exception, the phase and the frame that raised it."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypedDict


class Failure(TypedDict, total=False):
    """What the injected code saw. Paths are relative to the repository, and None for a file outside it."""

    phase: str
    # The exception's class name, then those of its bases.
    types: list[str]
    message: str
    frames: list[tuple[str | None, str]]
    # The module or attribute that the exception says is missing.
    name: str | None
    # The file that holds the syntax error, or that defines what lacks the name or the parameter.
    owner: str | None
    # Something that is not the project's was asked for a near miss of a name that it has.
    misspelled: bool
    unconditional: bool


class Project(NamedTuple):
    kind_of: Callable[[str], str]
    has_module: Callable[[str], bool]
    declares: Callable[[str], bool]


_SET_UP = {"setUp", "setUpClass", "setUpModule", "asyncSetUp", "tearDown", "tearDownClass", "asyncTearDown"}
_SET_UP |= {"setUpTestData", "tearDownModule"}
_RUNNER_ERRORS = {"Failed", "CollectError", "UsageError"}
_SIGNATURE = re.compile(
    r"unexpected keyword argument|positional arguments? but|required (positional|keyword-only) argument"
    r"|takes no arguments|multiple values for argument"
)
_NO_SNAPSHOT = re.compile(
    r"Snapshot '.*' does not exist|File not found in data directory|snapshot .* doesn't exist"
    r"|your snapshot is missing a value"
)


def is_in_source(failure: Failure, project: Project) -> bool:
    own = [path for path, _ in failure.get("frames", []) if path]
    return bool(own) and project.kind_of(own[-1]) == "source"


def failure_kind(failure: Failure, project: Project) -> str:
    types, message = failure.get("types", []), failure.get("message", "")
    own = [(path, function) for path, function in failure.get("frames", []) if path]
    in_source = is_in_source(failure, project)
    in_fixture = failure.get("phase") in ("setup", "teardown") or any(name in _SET_UP for _, name in own)

    if "SyntaxError" in types and not (in_source and failure.get("owner") is None):
        return "syntax-error"
    if "ModuleNotFoundError" in types and failure.get("name"):
        return _missing_module(failure["name"] or "", project)
    if missing := _missing_part(failure, project):
        return missing
    if in_source:
        return "source-exception"
    if in_fixture or "FixtureLookupError" in types:
        return "broken-fixture"
    if _NO_SNAPSHOT.search(message):
        return "unwritten-snapshot"
    if failure.get("unconditional"):
        return "unconditional"
    if "Failed" in types and message.startswith(("DID NOT RAISE", "DID NOT WARN")):
        return "not-raised"
    if "NameError" in types or "async def functions are not natively supported" in message:
        return "test-mistake"
    if failure.get("misspelled") or (failure.get("phase") == "collect" and _RUNNER_ERRORS & set(types)):
        return "test-mistake"
    if "AssertionError" in types:
        return "not-raised" if re.fullmatch(r"\w+ not (raised|triggered)( by .*)?", message) else "assertion"
    return "unknown"


def _missing_module(module: str, project: Project) -> str:
    if project.has_module(module):
        return "not-importable"
    package = module.partition(".")[0]
    if module == package and project.declares(package):
        return "missing-package"
    if project.kind_of(module.replace(".", "/") + ".py") == "test":
        return "test-mistake"
    # A new top-level module cannot be told from a package that nobody declared, and doubt accepts.
    return "missing-module"


def _missing_part(failure: Failure, project: Project) -> str | None:
    """A name or a parameter that the project's code does not have yet."""
    types, owner = failure.get("types", []), failure.get("owner")
    if {"ImportError", "AttributeError", "NameError"}.intersection(types) and owner:
        return "missing-name" if project.kind_of(owner) == "source" else None
    if "TypeError" in types and _SIGNATURE.search(failure.get("message", "")):
        if owner and project.kind_of(owner) != "source":
            return "test-mistake"
        return "missing-parameter"
    return None
