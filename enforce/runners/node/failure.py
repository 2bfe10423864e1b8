"""Says why a JavaScript test failed, from the error, the phase and the frame that threw it."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple, NotRequired, TypedDict

from enforce.rules.report import WRONG_REASONS


class Failure(TypedDict):
    """What a reporter saw. Frames run from the throw outwards, with None for a file that is not the project's."""

    # load, hook or test
    phase: str
    name: str
    code: str
    message: str
    matcher: bool
    frames: list[tuple[str | None, int]]
    output: NotRequired[str]


class Project(NamedTuple):
    kind_of: Callable[[str], str]
    # Whether a manifest declares the package, and it is not installed.
    lacks: Callable[[str], bool]
    text_of: Callable[[str], str]


_DIAGNOSTIC = re.compile(r"(?m)^\s*(?:(\S.*?)(?::\d+:\d+ -|\(\d+,\d+\):) )?error TS(\d+): (.*)")
_TYPE_ERRORS = {
    "missing-name": {1192, 2305, 2306, 2339, 2353, 2459, 2551, 2613, 2614, 2694, 2724},
    "missing-parameter": {2345, 2554, 2555, 2558, 2769},
    "test-mistake": {2304, 2552, 2582, 2593},
}
_NO_MODULE = re.compile(
    r"(?:Cannot find (?:module|package)|Failed to resolve import|Failed to load url|Could not locate module)"
    r" (?:'([^']+)'|\"([^\"]+)\"|(\S+))"
)
_NO_TYPE = re.compile(r"has no exported member|does not exist on type")
# What is loaded in this way may define globals.
_FOR_ITS_EFFECT = re.compile(r"""(?m)^\s*(?:import|require\()\s*['"](\.[^'"]*)['"]""")
_UNPARSED = re.compile(
    r"Transform failed|Jest encountered an unexpected token|Failed to parse source|Parse failure|PARSE_ERROR"
)
_CRASH = re.compile(r"Jest worker encountered \d+ child process exceptions|A jest worker process \(pid=")
_MISUSE = re.compile(
    r"Matcher error: (this matcher|expected value|received value must be a mock)|Invalid Chai property"
    r"|is not a spy or a call to a spy|^(assert\.\w+|expect\(.*\)[.\w]*|\".*\"\.\w+|\[.*\]\.\w+) is not a function"
)
# A matcher that is handed an export which does not exist yet complains as if it were misused.
_GIVEN_NOTHING = re.compile(r"(?s)Matcher error: .*(Expected|Received) has value: undefined|^undefined is not a spy")
_NOT_THROWN = re.compile(
    r"Received function did not throw|Received promise resolved instead of rejected|to throw an error$"
    r"|promise resolved .* instead of rejecting|Missing expected (exception|rejection)"
)
_ASSERTION = re.compile(
    r"expect[(.]|assert[(.]|Snapshot .* mismatched|expected (any )?number of assertions|promise rejected"
)
_LITERAL = r"""(?:true|false|null|undefined|-?[\d.]+|"[^"]*"|'[^']*')"""
_ALWAYS_FAILS = re.compile(
    r"\b(?:it|test)\((?:(?!=>|function\s*\().)*(?:=>|function\s*\(\))\s*\{?\s*(?://.*\s*)*"
    rf"(?:throw new Error\({_LITERAL}?\)|(?:expect\.|assert\.)?(?:fail|unreachable)\({_LITERAL}?\)"
    rf"|expect\({_LITERAL}\)(?:\.not)?\.\w+\({_LITERAL}?\)"
    rf"|assert(?:\.\w+)?\({_LITERAL}(?:, *{_LITERAL})*\))[\s;}})]*\Z"
)


def is_in_source(failure: Failure, file: str, project: Project) -> bool:
    thrower = next((path for path, _ in failure["frames"] if path), file)
    return thrower != file and project.kind_of(thrower) == "source"


def failure_kind(failure: Failure, file: str, project: Project) -> str:
    """`file` is the test file that the failure belongs to."""
    name, message = failure["name"], failure["message"]
    thrower, line = next(((path, line) for path, line in failure["frames"] if path), (file, 0))
    in_source = is_in_source(failure, file, project)
    asserts = failure["matcher"] or name == "AssertionError" or bool(_ASSERTION.match(message))

    if "Unexpected .only modifier" in message:
        return "focused"
    if _is_unwritten_snapshot(failure):
        return "unwritten-snapshot"
    if not asserts and (kind := _load_failure(failure, file, thrower, project)):
        return kind
    if in_source:
        return "source-exception"
    if _GIVEN_NOTHING.search(message):
        return "missing-name"
    if name == "TypeCheckError":
        return (
            "test-mistake"
            if "Cannot find name" in message
            else "missing-name"
            if _NO_TYPE.search(message)
            else "assertion"
        )
    if name == "ReferenceError" and any(
        _is_source(path, thrower, project) for path in _FOR_ITS_EFFECT.findall(project.text_of(thrower))
    ):
        return "missing-name"
    if _MISUSE.search(message) or name == "ReferenceError":
        return "test-mistake"
    if name == "TypeError" and re.search(r"is not a (function|constructor)$|^Class extends value undefined", message):
        return "missing-name"
    if re.search(r"does not exist in the provided object|is not defined on the object|^\w+ does not exist$", message):
        return "missing-name"
    # What is undefined there may be something that the project has yet to give.
    if failure["phase"] == "hook" and "properties of undefined" not in message:
        return "broken-fixture"
    if "process.exit unexpectedly called" in message:
        return "crashed"
    if _ALWAYS_FAILS.search("\n".join(project.text_of(thrower).splitlines()[max(0, line - 5) : line])):
        return "unconditional"
    if _NOT_THROWN.search(message):
        return "not-raised"
    return "assertion" if asserts else "unknown"


def _is_source(specifier: str, importer: str, project: Project) -> bool:
    return project.kind_of(posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))) == "source"


def _is_unwritten_snapshot(failure: Failure) -> bool:
    return failure["code"] == "NO_SNAPSHOT" or "New snapshot was not written" in failure["message"]


def _load_failure(failure: Failure, file: str, thrower: str, project: Project) -> str | None:
    """The ways in which code fails before it runs."""
    message = failure["message"]
    if _CRASH.search(message):
        return "crashed"
    if kind := type_failure_kind(message, file, project):
        return kind
    if missing := _NO_MODULE.search(message):
        return _missing_module("".join(missing.groups("")), thrower, project)
    if re.search(r"does not provide an export named|Named export .* not found", message):
        return "missing-name"
    if _UNPARSED.search(message) or failure["code"] in (
        "BABEL_PARSE_ERROR",
        "PARSE_ERROR",
        "ERR_UNKNOWN_FILE_EXTENSION",
    ):
        return "syntax-error"
    # Vitest 1 and 2 pass on their parser's words alone.
    is_from_no_code = failure["phase"] == "load" and not any(path for path, _ in failure["frames"])
    if is_from_no_code and re.match(r"Unexpected |Expected |Expression expected|Unterminated ", message):
        return "syntax-error"
    # Code that parses text, JSON above all, throws this too.
    thrown_by_code = "JSON" in message or any(path for path, _ in failure["frames"][:1])
    return "syntax-error" if failure["name"] == "SyntaxError" and not thrown_by_code else None


def type_failure_kind(output: str, file: str, project: Project) -> str | None:
    """None if the output holds no diagnostic of TypeScript's."""
    kinds = [_type_error(path, int(number), text, file, project) for path, number, text in _DIAGNOSTIC.findall(output)]
    return min(kinds, key=lambda kind: (kind not in WRONG_REASONS, kind == "unknown"), default=None)


def _type_error(path: str, number: int, text: str, file: str, project: Project) -> str:
    if missing := _NO_MODULE.search(text):
        return _missing_module("".join(missing.groups("")), file, project)
    kind = next((kind for kind, numbers in _TYPE_ERRORS.items() if number in numbers), "unknown")
    if kind == "unknown" and number < 2000 and number != 1360:  # That one is a `satisfies` that fails.
        return "syntax-error"
    if path and not file.endswith(path) and project.kind_of(path) == "source":
        return "source-exception"
    return "test-mistake" if kind == "missing-name" and "Matchers<" in text else kind


def _missing_module(specifier: str, importer: str, project: Project) -> str:
    if specifier.startswith("/"):
        # Vitest 4 prints a relative import from its own root, which need not be the repository's.
        name = re.escape(posixpath.basename(specifier))
        written = re.search(rf"""['"](\.[^'"]*/{name})['"]""", project.text_of(importer))
        specifier = written.group(1) if written else specifier
    if specifier.startswith("."):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
        return "test-mistake" if project.kind_of(path) == "test" else "missing-module"
    package = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
    # An alias cannot be told from a package that nobody declared, and doubt accepts.
    return "missing-package" if project.lacks(package) else "missing-module"
