"""The message of each commit that tdd makes: from a template, as a conventional commit, or as `STEP: title`."""

import re
import textwrap
from collections.abc import Mapping
from typing import NamedTuple

from enforce.rules.wording import printable

PLACEHOLDERS = ("title", "subject", "type", "id")
# The shortest limit among the usual presets of the linters.
LONGEST_LINE = 72

_TYPES = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test"
_ANGULAR_TYPES = tuple(kind for kind in _TYPES.split("|") if kind != "chore")
# What stands between the name of a commitlint rule and its condition, if breaking the rule is an error.
_ERROR = r"\W+(?:2|\w+\.Error)\W+"
_TYPED_TITLE = re.compile(rf"({_TYPES})(\([\w./,-]+\))?(!?): +(.+)", re.IGNORECASE)


class _Wording(NamedTuple):
    key: str  # Of its template, under `commit_messages`.
    type: str  # For a commit that does not bring the work itself.
    lead: str = ""  # What then comes before the title.


_WORDINGS = {
    "red": _Wording("red", "test"),
    "amend": _Wording("red", "test", "amend "),
    "green": _Wording("green", "feat"),
    "refactor": _Wording("green", "chore", "begin "),
    "close": _Wording("close", "chore", "close "),
    "done": _Wording("run", "chore"),
    "board": _Wording("run", "chore", "update the board: "),
    "merge": _Wording("run", "chore", "merge "),
    "parked": _Wording("run", "chore", "park "),
}


class Occasion(NamedTuple):
    """What a commit is for. `work` is the type of the work, if this commit is the one that brings it."""

    step: str
    title: str
    id: str = ""
    work: str = ""

    @property
    def key(self) -> str:
        return _WORDINGS[self.step].key


class Convention(NamedTuple):
    """A repository's demand for conventional commits."""

    longest_header: int = LONGEST_LINE
    types: tuple[str, ...] = ()  # Those that it allows, if it says.
    needs_scope: bool = False
    needs_capital: bool = False


def convention_in(config: str) -> Convention:
    """Reads the rules that bear on tdd's messages from the text of a linter's config, in whatever language."""
    limits = re.findall(rf"(?:header-max-length{_ERROR}always|message[-_]length[-_]limit)\W+([1-9]\d{{1,3}})\b", config)
    types = _ANGULAR_TYPES if "config-angular" in config else ()
    if found := re.search(rf"type-enum{_ERROR}always\W*?\[([^\]]+)\]", config):
        types = tuple(re.findall(r"(?<![\w.])[a-z]+\b", found[1]))
    return Convention(
        min(map(int, limits), default=LONGEST_LINE),
        types,
        needs_scope=bool(re.search(rf"scope-empty{_ERROR}never|--force-scope", config)),
        needs_capital=bool(re.search(rf"subject-case{_ERROR}always\W+sentence-?case", config)),
    )


def commit_message(
    occasion: Occasion, templates: Mapping[str, str], convention: Convention | None, *paragraphs: str
) -> str:
    # `git log` would obey a terminal escape in a title.
    title, body = printable(occasion.title), list(map(printable, paragraphs))
    rules = convention or Convention()
    kind, marks, words = _adapted(rules, *_conventional_parts(occasion._replace(title=title)))
    longest = rules.longest_header
    if template := templates.get(occasion.key):
        values = {"title": title, "type": kind, "id": occasion.id}
        room = longest - _length(template.format(**values, subject="").partition("\n")[0])
        message = as_text(template.format(**values, subject=_fitted(words, room)))
    elif convention:
        start = f"{kind}{marks}: "
        message = start + _fitted(words, longest - _length(start))
        body = [title, *body] if message != start + words else body
    else:
        message = f"{occasion.step.upper()}: {title}"
    return "\n\n".join([message, *(map(_wrapped, body) if convention else body)])


def as_text(message: str) -> str:
    """It keeps its lines and tabs, and any other control character is shown and not obeyed."""
    lines = message.replace("\r\n", "\n").strip().split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)


def _conventional_parts(occasion: Occasion) -> tuple[str, str, str]:
    """The type, what stands between it and the colon, and the subject. A title may bring its own."""
    wording, title = _WORDINGS[occasion.step], " ".join(occasion.title.split())
    typed = _TYPED_TITLE.fullmatch(title)
    kind, scope, breaking, rest = typed.groups("") if typed else ("", "", "", title)
    if not occasion.work:
        # After other words, a name at the title's start needs no backquotes.
        return wording.type, scope, wording.lead + _subject(rest, quote="" if wording.lead else "`")
    is_fix = occasion.work == "feat" and re.match(r"(?i)(hot|bug)?fix(e[sd])?\b", rest)
    return kind.lower() or ("fix" if is_fix else occasion.work), scope + breaking, _subject(rest)


def _adapted(convention: Convention, kind: str, marks: str, subject: str) -> tuple[str, str, str]:
    if convention.types:
        kind = next((one for one in (kind, "chore", "test") if one in convention.types), convention.types[0])
    if convention.needs_scope and not marks.startswith("("):
        marks = f"(tdd){marks}"
    return kind, marks, subject[0].upper() + subject[1:] if convention.needs_capital else subject


def _subject(title: str, quote: str = "`") -> str:
    """With no capital at its start and no full stop. A name such as `HTTP` keeps its spelling, in backquotes."""
    text = title.rstrip(". ") or "untitled"
    first, space, rest = (text.lower() if text.isupper() and " " in text else text).partition(" ")
    if not first[0].isupper():
        return first + space + rest
    is_name = any(letter.isupper() or letter.isdigit() for letter in first[0].lower() + first[1:])
    return (quote + first + quote if is_name else first.lower()) + space + rest


def _fitted(subject: str, room: int) -> str:
    """Cut at the end of a word, unless that would lose half of what fits."""
    if _length(subject) <= room:
        return subject
    cut = subject[: max(room, 1)]
    while len(cut) > 1 and _length(cut) > room:
        cut = cut[:-1]
    words = subject[: len(cut) + 1].rpartition(" ")[0]
    return (words if 2 * len(words) > len(cut) else cut).rstrip(".,;: ") or "untitled"


def _wrapped(paragraph: str) -> str:
    width = LONGEST_LINE if _length(paragraph) == len(paragraph) else LONGEST_LINE // 2
    return textwrap.fill(paragraph, width, break_on_hyphens=False)


def _length(text: str) -> int:
    """As commitlint counts, for which an emoji is two."""
    return len(text.encode("utf-16-le", errors="replace")) // 2
