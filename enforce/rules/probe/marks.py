"""Writes the copy of a source file that says which of its statements and mutants a test reaches.

Each of those has a number, and its mark hands that to the injected code. In Python the mark of a mutant also turns it
on when its number is the one that is asked for, so that one process can try many.
"""

from collections.abc import Mapping

from enforce.rules.probe.mutants import Mutant
from enforce.rules.probe.statements import Statement

Site = Statement | Mutant
_PYTHON_MARK = "__import__('tddlock_marks').hit({})"
_JAVASCRIPT_MARK = "__tddHit({})"
# A mark is not typed, and a mutant may be ill-typed.
_UNCHECKED = b"// @ts-nocheck\n"


def marked_python(content: bytes, sites: Mapping[int, Site]) -> bytes:
    def around(number: int, site: Site) -> tuple[str, str]:
        mark = _PYTHON_MARK.format(number)
        if isinstance(site, Mutant):
            return f"(({site.text}) if {mark} else (", "))"
        return (f"{mark}; ", "") if site.form == "statement" else (f"({mark} or (", "))")

    return _with_insertions(content, [(site, *around(number, site)) for number, site in sites.items()])


def marked_javascript(content: bytes, sites: Mapping[int, Site], prelude: str) -> bytes:
    """`prelude` defines the function that the marks call."""

    def around(number: int, site: Site) -> tuple[str, str]:
        mark = _JAVASCRIPT_MARK.format(number)
        if isinstance(site, Mutant) or site.form == "expression":
            return f"({mark}, ", ")"
        return (f";{mark}; ", "") if site.form == "statement" else (f"{{ {mark}; ", " }")

    marked = _with_insertions(content, [(site, *around(number, site)) for number, site in sites.items()])
    # A function is defined before any statement of its file runs, wherever it stands.
    return _unchecked(marked) + b"\n" + prelude.encode()


def mutated_javascript(content: bytes, mutant: Mutant) -> bytes:
    return _unchecked(mutated(content, mutant))


def mutated(content: bytes, mutant: Mutant) -> bytes:
    before = content[: mutant.start]
    # As in `return[a]`, where the new text would otherwise join the keyword.
    separator = b" " if before[-1:].isalpha() and mutant.text[:1].isalnum() else b""
    return before + separator + mutant.text.encode() + content[mutant.end :]


def _unchecked(content: bytes) -> bytes:
    content = content.removeprefix(b"\xef\xbb\xbf")
    first, newline, rest = content.partition(b"\n")
    return first + newline + _UNCHECKED + rest if content.startswith(b"#!") else _UNCHECKED + content


def _with_insertions(content: bytes, pairs: list[tuple[Site, str, str]]) -> bytes:
    """Where two sites begin or end at one place, the larger goes outside, and a statement outside a mutant."""
    nested = sorted(pairs, key=lambda pair: (pair[0].start, -pair[0].end, isinstance(pair[0], Mutant)))
    opening = [(site.start, 1, depth, before) for depth, (site, before, _) in enumerate(nested)]
    closing = [(site.end, 0, -depth, after) for depth, (site, _, after) in enumerate(nested)]
    pieces, done = [], 0
    for offset, _, _, inserted in sorted([*opening, *closing]):
        pieces += [content[done:offset], inserted.encode()]
        done = offset
    return b"".join([*pieces, content[done:]])
