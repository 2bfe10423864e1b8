"""Lays JSON out in few lines of moderate length, since a pull request shows every lock and receipt."""

import json
from collections.abc import Iterator

WIDTH = 160


def compact_json(document: object) -> str:
    return "\n".join(["{", *_members(document, "  "), "}"]) + "\n"


def _members(container: object, indent: str) -> list[str]:
    """As many to a line as fit. A member too long for any line is opened, and laid out in the same way."""
    lines: list[str] = []
    has_room = False
    for label, value in _labelled(container):
        text = f"{label}{_inline(value)},"
        if has_room and len(lines[-1]) + len(text) < WIDTH:
            lines[-1] += f" {text}"
        elif len(indent + text) <= WIDTH or not value or not isinstance(value, dict | list | tuple):
            lines.append(indent + text)
            has_room = True
        else:
            opening, closing = ("{ ", " }") if isinstance(value, dict) else ("[", "]")
            lines += _opened(indent + label + opening, _members(value, indent + "  "), f"{closing},")
            has_room = False
    return [*lines[:-1], lines[-1].removesuffix(",")] if lines else []


def _opened(start: str, members: list[str], end: str) -> list[str]:
    """The brackets share their lines with the members, where there is room."""
    joined = start + members[0].lstrip()
    lines = [joined, *members[1:]] if len(joined) <= WIDTH else [start.rstrip(), *members]
    return [*lines[:-1], lines[-1] + end]


def _labelled(container: object) -> Iterator[tuple[str, object]]:
    if isinstance(container, dict):
        yield from ((f"{_inline(key)}: ", value) for key, value in container.items())
    elif isinstance(container, list | tuple):
        yield from (("", value) for value in container)


def _inline(value: object) -> str:
    if not value or not isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False)
    members = ", ".join(label + _inline(member) for label, member in _labelled(value))
    return f"{{ {members} }}" if isinstance(value, dict) else f"[{members}]"
