"""A JSON file without its white space. The order of keys, a repeated key and the spelling of a number all count."""

import json
import re

# Their readers take comments and trailing commas.
_RELAXED = re.compile(
    r"\.jsonc$|(^|/)([tj]sconfig[^/]*|(jest|babel)\.config|biome|deno|\.(eslint|babel|mocha)rc|\.vscode/[^/]+)\.json$"
)
_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


def of_file(path: str, content: bytes) -> object:
    """Raises ValueError if it does not parse."""
    text = content.decode()
    for ignored in (_COMMENT, _TRAILING_COMMA) if _RELAXED.search(path) else ():
        text = ignored.sub(lambda found: found[1] or " ", text)
    value = json.loads(
        text.removeprefix("\ufeff"),
        object_pairs_hook=lambda pairs: {"object": pairs},
        parse_int=_number,
        parse_float=_number,
        parse_constant=_number,
    )
    # Many readers fail on a byte order mark.
    return ["json", text.startswith("\ufeff"), value]


def _number(spelling: str) -> dict[str, str]:
    return {"number": spelling}
