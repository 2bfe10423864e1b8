"""Parses the JSON that people and other releases wrote, and says exactly what is wrong with it."""

import json
from collections.abc import Iterator
from typing import Any

lazy from jsonschema import Draft202012Validator

from enforce.rules.text import decode
from enforce.rules.wording import did_you_mean
from enforce.system.files import MOST_CONFIG_BYTES
from enforce.system.shipped import shipped_text

_TYPE_NAMES = {"array": "a list", "object": "an object", "boolean": "true or false", "integer": "a whole number"}


class Unreadable(ValueError):
    """`where` is a line or a key; `remedy` is what to type."""

    def __init__(self, problem: str, remedy: str, where: str = "") -> None:
        super().__init__(problem)
        self.problem, self.remedy, self.where = problem, remedy, where

    def in_file(self, path: str) -> str:
        return f"{path}{self.where}: {self.problem}"


def user_text(content: bytes) -> str:
    if len(content) > MOST_CONFIG_BYTES:
        raise Unreadable(f"it is larger than {MOST_CONFIG_BYTES // 1_000_000} MB", "Make it smaller.")
    try:
        return decode(content)
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise Unreadable("it is not UTF-8 or UTF-16 text", "Save it as UTF-8.", f", line {line}") from error


def parse(content: bytes) -> Any:
    text = user_text(content)
    try:
        return json.loads(text, object_pairs_hook=_without_duplicates, parse_constant=_not_a_number)
    except json.JSONDecodeError as error:
        if "trailing comma" in error.msg:
            problem = "JSON allows no comma before a closing bracket"
            raise Unreadable(problem, "Remove the comma.", f", line {error.lineno}") from error
        raise Unreadable(*_explained(text, error), f", line {error.lineno}") from error
    except RecursionError as error:
        raise Unreadable("it is nested too deeply", "Flatten it.") from error


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise Unreadable(f"the key `{key}` is given twice", "Keep one of them.")
        found[key] = value
    return found


def _not_a_number(name: str) -> None:
    raise Unreadable(f"{name} is not a JSON number", "Write a number.")


def _explained(text: str, error: json.JSONDecodeError) -> tuple[str, str]:
    rest = text[error.pos :]
    if not text.strip():
        return "it is empty", "Write at least {}."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments", "Remove the comment."
    if rest[:1] in tuple("'\u2018\u2019\u201c\u201d"):
        return "JSON needs straight double quotes", 'Write " around keys and text.'
    if rest.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "it holds a merge conflict", "Resolve the conflict."
    if "escape" in error.msg:
        return "a backslash starts an escape in JSON", "Write / in paths, or double the backslash."
    seen = f", found {rest[0]!a}" if rest else ", found the end of the file"
    return f"broken JSON at column {error.colno}: {error.msg.removesuffix(' at')}{seen}", "Mend the JSON there."


def violations(document: object, schema_name: str) -> Iterator[Unreadable]:
    schema = json.loads(shipped_text(f"policies/{schema_name}.schema.json"))
    for error in Draft202012Validator(schema).iter_errors(document):
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error.absolute_path)
        where = f", at {place.removeprefix('.')}" if place else ""
        value: Any = error.instance
        expected: Any = error.validator_value
        shown = json.dumps(value, ensure_ascii=False)[:60]
        if error.validator == "additionalProperties" and isinstance(error.schema, dict):
            known = [key for key in error.schema["properties"] if not key.startswith("$")]
            for key in value.keys() - error.schema["properties"].keys():
                yield Unreadable(f"unknown key `{key}`", did_you_mean(key, known), where)
        elif error.validator == "enum":
            yield Unreadable(f"{shown} is not a choice", did_you_mean(str(value), filter(None, expected)), where)
        elif error.validator == "type":
            types = [expected] if isinstance(expected, str) else expected
            wanted = " or ".join(_TYPE_NAMES.get(name, f"a {name}") for name in types)
            yield Unreadable(f"expected {wanted}, found {shown}", f"Write {wanted} there.", where)
        else:
            yield Unreadable(error.message[:200], "Correct that value.", where)
