"""Turns refusals and users' text into lines that are safe to print."""

import re
from collections.abc import Iterable, Sequence
lazy from difflib import get_close_matches
lazy from shlex import quote

from enforce.rules.refusal import Refusal

MOST_REFUSALS = 50
MOST_DETAILS = 5

# Control characters, the marks that reorder text, and bytes that were not UTF-8.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """One line, in which terminal escapes and newlines are shown and not obeyed."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, _escaped, text)


def _escaped(match: re.Match[str]) -> str:
    code = ord(match.group())
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return match.group().encode("unicode_escape").decode()


def quoted(*words: str) -> str:
    """The words as a shell must be given them, for a hint that can be pasted."""
    return " ".join(_quoted(word) for word in words)


def _quoted(word: str) -> str:
    if printable(word) == word:
        return quote(word)
    return "$'" + printable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(items: Iterable[str], most: int = 5) -> str:
    names = list(items)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def nearest(word: str, known: Iterable[str], most: int = 3) -> list[str]:
    return get_close_matches(word, list(known), n=most, cutoff=0.6)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint that offers the near spelling, or else every choice."""
    choices = sorted(known)
    near = nearest(word, choices, 1)
    return f"Did you mean `{near[0]}`?" if near else f"Use one of: {listed(choices, 30)}."


def refusal_lines(heading: str, refusals: Sequence[Refusal]) -> list[str]:
    """Each refusal on a line, with its hint once after a run of refusals that share it."""
    lines: list[str] = []
    shown = refusals[:MOST_REFUSALS]
    details = 0
    for refusal, following in zip(shown, [*shown[1:], None], strict=False):
        lines.append(f"{heading}: {printable(refusal.sentence)} [{refusal.code}]")
        if refusal.detail and details < MOST_DETAILS:
            details += 1
            output = refusal.detail.expandtabs(4).replace("\r\n", "\n").strip("\n").split("\n")
            lines += [f"    | {printable(line)}".rstrip() for line in output]
        if following is None or following.hint != refusal.hint:
            lines.append(f"  next: {printable(refusal.hint)}")
    if len(refusals) > len(shown):
        lines.append(f"... and {len(refusals) - len(shown)} more; --json lists them all.")
    return lines


def refusal_text(opening: str, heading: str, refusals: Sequence[Refusal]) -> str:
    """For a hook, whose output must say where it comes from."""
    return "\n".join([f"tdd: {opening}", *refusal_lines(heading, refusals)])


def short(commit: str | None) -> str:
    return commit[:7] if commit else "an empty branch"


def shorten_output(output: str, max_line_count: int = 30) -> str:
    """Return the first and the last lines of `output`."""
    lines, half = output.split("\n"), max_line_count // 2
    return output if len(lines) <= max_line_count else "\n".join([*lines[:half], "...", *lines[-half:]])


def cut_short(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "\n[cut short]\n"
