"""The values of strings, numbers and JSX text, however they are spelled."""

import re

from tree_sitter import Node

from enforce.rules.syntax.javascript.tree import text_of

_ESCAPE = re.compile(
    r"\\(?:u\{([\da-fA-F]+)\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))", re.S
)
_LETTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": "", "\u2028": "", "\u2029": ""}


def string_value(string: Node) -> str:
    text = text_of(string)[1:-1]
    if string.parent and string.parent.type == "jsx_attribute":
        return text.replace("&quot;", '"').replace("&apos;", "'")
    return _ESCAPE.sub(_unescaped, text)


def _unescaped(found: re.Match[str]) -> str:
    if hexadecimal := found[1] or found[2] or found[3]:
        return chr(min(int(hexadecimal, 16), 0x110000))
    return chr(int(found[4], 8)) if found[4] else _LETTERS.get(found[5], found[5])


def number_value(number: Node) -> str:
    text = text_of(number).lower().replace("_", "")
    if text.endswith("n"):
        return f"{int(text[:-1], 0)}n"
    if re.match(r"0\d", text):
        return text  # Octal in the old spelling, which strict mode rejects.
    return str(int(text, 0)) if text.startswith(("0x", "0o", "0b")) else repr(float(text)).removesuffix(".0")


def jsx_text_value(text: str) -> str:
    """JSX drops the white space around a line break, and joins what remains with one space."""
    return " ".join(filter(None, re.split(r"[ \t]*\n[ \t\n]*", text)))
