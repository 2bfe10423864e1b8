"""Says what a bash fixture's text and output show of why it failed."""

import re
from collections.abc import Callable

_FAIL_LINE = re.compile(r"(?m)^FAIL.*")
_SETTINGS = re.compile(r"(set|shopt)( +[-+\w]+)+")
_NO_CHECK = re.compile(r"""(exit( +\d+)?|false|true|:|(echo|printf)( +[^$`|<>;&]*)?( *>&2)?)""")
_SYNTAX = re.compile(r"(?m)^.*: line \d+: (syntax error (near|:)|syntax error: unexpected|unexpected EOF).*")
_NO_FILE = re.compile(r"(?m)^(?:.*: line \d+|bash|env): (?:source: |\.: )?(.+): No such file or directory$")
_UNKNOWN_NAME = re.compile(r"(?m)^(.*): line \d+: (.+): (?:command not found|unbound variable)$")
_NOT_EXECUTABLE = re.compile(r"(?m)^.*: line \d+: .+: Permission denied$")
# After these, a name that bash does not know may be one that the project has yet to define.
_BRINGS_NAMES = re.compile(r"(?m)(?:^|[;&|({]|\bthen|\bdo)\s*(?:source|\.|eval)\s|\bPATH=")


def statements(text: str) -> list[str]:
    """The fixture's lines, without comments and shell options."""
    code = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
    parts = (part.strip() for line in code for part in line.split(";"))
    return [part for part in parts if part and not _SETTINGS.fullmatch(part)]


def failed_check(output: str) -> str | None:
    found = _FAIL_LINE.search(output)
    return found.group() if found else None


def failure(text: str, output: str, code: int, kind_of: Callable[[str], str]) -> tuple[str, str]:
    """The kind of failure, and the line that shows it. `kind_of` takes a path as bash printed it."""
    if found := _SYNTAX.search(output):
        return "syntax-error", found.group()
    if all(_NO_CHECK.fullmatch(line) for line in statements(text)):
        return "unconditional", failed_check(output) or f"exit code {code}"
    if found := _NO_FILE.search(output):
        is_helper = kind_of(found.group(1)) == "test" and found.group(1).endswith((".sh", ".bash"))
        return "test-mistake" if is_helper else "missing-module", found.group()
    if found := _UNKNOWN_NAME.search(output):
        if kind_of(found.group(1)) == "source":
            return "source-exception", found.group()
        return "missing-name" if _BRINGS_NAMES.search(text) else "test-mistake", found.group()
    if found := _NOT_EXECUTABLE.search(output):
        return "unknown", found.group()
    if check := failed_check(output):
        return "assertion", check
    return "assertion" if code == 1 else "unknown", f"exit code {code}"
