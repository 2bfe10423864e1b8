"""Says why a Rust test failed, or did not compile."""

import re
from collections.abc import Callable

from enforce.rules.report import FAILED, Result
from enforce.runners.set_aside import is_mistyped_local

_MOST_LINES = 40
# The compiler's error codes.
_KINDS = {
    "missing-name": "E0026 E0405 E0407 E0412 E0422 E0423 E0425 E0432 E0433 E0531 E0532 E0559 E0560 E0574 E0576 E0599"
    " E0603 E0609 E0610 E0616 E0624",
    "missing-parameter": "E0023 E0050 E0061 E0063 E0107",
    "test-mistake": "E0252 E0255 E0381 E0384 E0428 E0583 E0596",
}
_KINDS_WITH_NO_CODE = {
    "missing-name": "^cannot find",
    "missing-module": "CARGO_BIN_EXE",
    "test-mistake": "couldn't read|format string|argument never used",
    "syntax-error": "expected|delimiter|unterminated|unknown start of token|^missing|is a keyword",
}
_FORGOTTEN_USE = re.compile(r"type `((Hash|BTree)(Map|Set)|VecDeque|Rc|Arc|RefCell|Mutex|Duration|PathBuf|Cow)`")
_PANIC = re.compile(r"panicked at (?:'(?s:(.*?))', )?(\S+):(\d+):\d+:?(?:\n(.*))?")
_LITERAL = r'(?:true|false|-?\d+|"[^"]*")'
_ALWAYS_FAILS = re.compile(
    rf"[^{{]*\{{\s*(//.*\s*)*(panic|todo|unimplemented|unreachable|assert(_eq|_ne)?)!\((,?\s*{_LITERAL})*\)"
)


def error_kind(code: str, message: str, before: str) -> str:
    """For an error in test code. `before` is the file's text up to it."""
    value = re.match(r"cannot find value `(\w+)` in this scope", message)
    if (value and is_mistyped_local(value[1], before)) or _FORGOTTEN_USE.search(message):
        return "test-mistake"
    if code in ("E0432", "E0433"):
        return "missing-module" if re.search(r"module|could not find", message) else "missing-name"
    if not code:
        return next((kind for kind, words in _KINDS_WITH_NO_CODE.items() if re.search(words, message)), "unknown")
    # Any other code is the name of a lint that the project has made an error.
    return next(
        (kind for kind, codes in _KINDS.items() if code in codes), "unknown" if code[0] == "E" else "test-mistake"
    )


def failure(output: str, text: str, is_source: Callable[[str, int], bool]) -> Result:
    """`text` is that of the test's function. `is_source` takes a file and a line as a panic prints them."""
    lines = [line[:300] for line in output.strip().splitlines() if "RUST_BACKTRACE" not in line]
    panic = _PANIC.search(output)
    in_source = bool(panic and is_source(panic[2], int(panic[3])))
    message = (panic[1] or panic[4] or "") if panic else "".join(lines[-1:])
    if "did not panic" in output:
        kind, message = "not-raised", "the test did not panic"
    else:
        kind = "source-exception" if in_source else "assertion" if panic else "unknown"
    kind = "unconditional" if _ALWAYS_FAILS.match(text) else kind
    return Result(FAILED, kind, "", message, "\n".join(lines[:_MOST_LINES]), in_source=in_source)
