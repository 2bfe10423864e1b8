"""Says why a Go test failed, or did not compile."""

import re
from collections.abc import Callable

from enforce.rules.report import FAILED, Result
from enforce.runners.set_aside import is_mistyped_local

UNUSED = re.compile(r"imported (as \w+ )?and not used")
_MOST_LINES = 40
_STANDARD_PACKAGES = (
    "atomic bufio bytes context errors exec filepath fmt http httptest io json maps math os reflect regexp slices sort"
    " strconv strings sync testing time"
)
_UNPARSED = re.compile(r"syntax error|^expected .*, found|^missing (',' |import)|not terminated|newline in|illegal ")
_NO_PACKAGE = re.compile(r"(?:provides package|^package|find package|could not import) \"?([^\s\";:]+)")
_NO_MEMBER = re.compile(r"undefined \(type \*?\"?(\w+)|^unknown field|does not implement .*missing method")
_SIGNATURE = re.compile(r"(too many|not enough) (arguments|return values)|assignment mismatch|\(no value\) used as")
_MISTAKE = re.compile(
    r"declared (and|but) not used|and not used|redeclared|no new variables|is not used|wrong signature"
)
_FRAME = re.compile(r"(?m)^\t(\S+\.go):\d+")
_ALWAYS_FAILS = re.compile(r"""[^{]*\{\s*(//.*\s*)*(\w+\.(Fatal|Error|Fail)\w*|panic)\(("[^"]*")?\)""")
_OWN_LINE = re.compile(r"\s*(=== \w+|--- \w+:|goroutine \d+|FAIL\b|exit status|\[signal)")


def error_kind(message: str, before: str, after: str, module: str) -> str:
    """For an error in a test file. `before` and `after` are the file's text on either side of it."""
    if _UNPARSED.search(message):
        return "syntax-error"
    if missing := _NO_PACKAGE.search(message):
        return "missing-module" if f"{missing[1]}/".startswith(f"{module}/") else "missing-package"
    if undefined := re.match(r"undefined: (?:(\w+)\.)?(\w+)", message):
        is_mistake = _is_not_the_projects(undefined[1], undefined[2], before, after, module)
        return "test-mistake" if is_mistake else "missing-name"
    if member := _NO_MEMBER.search(message):
        return "test-mistake" if member[1] in ("testing", "string", "int", "error") else "missing-name"
    if _SIGNATURE.search(message):
        return "missing-parameter"
    return "test-mistake" if _MISTAKE.search(message) else "unknown"


def _is_not_the_projects(package: str | None, name: str, before: str, after: str, module: str) -> bool:
    if package:
        return any(not path.startswith(module) for path in re.findall(rf'"((?:[^"\s]*/)?{package})"', before))
    following = after.removeprefix(name)[:1]
    is_forgotten_import = following == "." and name in _STANDARD_PACKAGES.split()
    return is_forgotten_import or (following not in "({" and is_mistyped_local(name, before))


def failure(output: str, text: str, kind_of: Callable[[str], str]) -> Result:
    """`text` is that of the test's function. `kind_of` takes a path as a trace prints it."""
    panic, _, trace = output.partition("\ngoroutine ")
    frames = [frame for frame in _FRAME.finditer(trace) if kind_of(frame[1])]
    lines = [line.strip()[:300] for line in panic.splitlines() if line.strip() and not _OWN_LINE.match(line)]
    said = next((line for line in lines if line.startswith(("panic:", "fatal error:"))), "")
    shown = "\n".join([*lines[:_MOST_LINES], *(f"    at {frame[0].strip()}" for frame in frames[:4])])
    in_source = bool(said and frames) and kind_of(frames[0][1]) == "source"
    kind = "source-exception" if in_source else "unknown" if said else "assertion"
    message = next(filter(None, (re.sub(r"^\S+\.go:\d+: ?| \[recovered.*", "", line) for line in [said, *lines])), "")
    return Result(
        FAILED, "unconditional" if _ALWAYS_FAILS.match(text) else kind, "", message, shown, in_source=in_source
    )
