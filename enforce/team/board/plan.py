"""Reads items from a spec's entries with ids such as B-1, or else from a task list. Code blocks are never taken."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import Any, NamedTuple, cast

from enforce.rules.codes import Code
from enforce.rules.refusal import BadInput, Refusal
from enforce.store.board import Draft
from enforce.team.board.markdown import DASHES, LISTED, Line, lines_of, unemphasised

_NUMBER = r"(\d+(?:\.\d+)*[a-z]?)(?![^\W_])"
_GAP = rf"[`\])*_]*\s*(?:[:.)|{DASHES}][*_]*(?:\s+|$)|:)?\s*"
_OTHER_ID = re.compile(rf"\W*(?!T\W)([A-Z][A-Z0-9]{{0,9}})[{DASHES}]{_NUMBER}[`\])*_]*\s*(?:[:.)|]|[{DASHES}]\s)")
_TASK = re.compile(rf"(?i)[`\[]?(?:(?:task|step|slice|item)\s*#?|T[{DASHES}]?){_NUMBER}{_GAP}(.*)")
_KEYS = {
    "after": "after|depends on|depends|dependencies|blocked by",
    "negative": "negative(?: case)?",
    **{key: key for key in ("check", "scope", "cap", "gate", "invariant", "review", "rubric")},
}
# These words also begin ordinary sentences, so they are settings only with one word after them.
_ONE_WORD = re.compile(r"(?i)[*_]*(tier|replaces)(?:[*_]*\s*:|:[*_]+)\s*[`*]*([a-z0-9](?:[\w.-]*[a-z0-9])?)[`*]*\.?")
_ID = r"(?:[A-Z][A-Z0-9]{0,63}-|[BT])\d+(?:\.\d+)*(?:(?!and)[a-z])?"
# A list can be read in many ways, and without the atomic group each would be tried when other words follow it.
_IDS = rf"(?>{_ID}(?:(?:[,&\s]|and)+{_ID})*)"
_AFTER_IN_BRACKETS = re.compile(rf"(?i)(?<!\s)\s*[(\[](?:{_KEYS['after']}):?\s+([^)\]]*)[)\]]")
_AFTER_AT_THE_END = re.compile(rf"(?i)(?:[.;,]|\s[{DASHES}])\s+(?:{_KEYS['after']}):?\s+({_IDS})\.?$")
_NOTHING = re.compile(rf"(?i)(?:none|nothing|n/a|[{DASHES}])\.?")
_HINT = "Write an entry as `- B-1: title` or `- [ ] title`, with settings such as `after: B-1` on lines below it."


class _Entry(NamedTuple):
    line: Line
    id: str
    title: str


def _malformed(problem: str, line: Line | None = None, code: Code = "invalid-plan") -> BadInput:
    return BadInput(Refusal(code, f"the plan{f', line {line.number}' if line else ''}: {problem}", _HINT))


def read_plan(document: str, known: Collection[str] = ()) -> list[Draft]:
    """`known` are the ids that the board already has."""
    try:
        lines = lines_of(document)
    except ValueError as error:
        raise _malformed(str(error)) from error
    prefixes = "B" if _with_ids(lines, "B") else _other_prefixes(lines) or "B"
    entries = _with_ids(lines, prefixes)
    _require_whole_lists(entries, lines, prefixes)
    entries = entries or _tasks(lines)
    if not entries:
        raise _malformed("it has no entry such as B-1, and no task list")
    first: dict[str, _Entry] = {}
    for entry in entries:
        if (other := first.setdefault(entry.id, entry)) is not entry:
            raise _malformed(f"{entry.id} is also at line {other.line.number}", entry.line, "duplicate-item")
    starts = {entry.line.number for entry in entries}
    ids = [*first, *known]
    return [_draft(entry, lines, starts, ids) for entry in entries]


def _other_prefixes(lines: list[Line]) -> str:
    """Such as `C|REQ`. A task may begin with a word like `UTF-8:`, so more than its form must show that it is an id."""
    found = [(line, named) for line in lines if (named := _OTHER_ID.match(unemphasised(line.text)))]
    ids = {line: named for line, named in found if (line.style, line.depth) == (found[0][0].style, found[0][0].depth)}
    is_numbered = len(ids) > 1 and any(named[2] == "1" or line.style == "heading" for line, named in ids.items())
    is_whole = all(task.line in ids for task in _tasks(lines))
    return "|".join(sorted({named[1] for named in ids.values()})) if is_numbered or is_whole else ""


def _named(line: Line, prefixes: str) -> _Entry | None:
    text = unemphasised(line.text)
    opening = r"\W*+(?:behaviou?r\s+)?[`\[(*_]*"
    if named := re.fullmatch(rf"(?i){opening}({prefixes})[ _{DASHES}]?{_NUMBER}{_GAP}(.*)", text):
        return _Entry(line, f"{named[1].upper()}-{named[2]}", named[3])
    tag = rf"[(\[]({prefixes})[{DASHES}]?{_NUMBER}[)\]]\.?"
    tagged = line.style != "plain" and re.fullmatch(rf"(?i)(.+?)(?<!\s)\s*{tag}", text)
    return _Entry(line, f"{tagged[2].upper()}-{tagged[3]}", tagged[1]) if tagged else None


def _with_ids(lines: list[Line], prefixes: str) -> list[_Entry]:
    found: list[_Entry] = []
    section = 0
    seen: dict[str, tuple[str, int, int]] = {}
    for line in lines:
        if (entry := _named(line, prefixes)) is None:
            section += line.style == "heading" and not (found and _is_below(found[-1].line, line))
            continue
        # An id that comes again in another part of the document, or in another form, only refers to its entry.
        place = (line.style, line.depth, section)
        is_prose = line.style == "plain" and re.match(r"(?:,|and\b|to\b|is\b|are\b|'s)", entry.title)
        if not is_prose and seen.setdefault(entry.id, place) == place:
            found.append(entry)
    return found


def _require_whole_lists(entries: list[_Entry], lines: list[Line], prefixes: str) -> None:
    """An entry of the same list that has no id would be dropped without a word."""
    named = {entry.line for entry in entries}
    depths = {entry.line.depth for entry in entries if entry.line.style in LISTED}
    level = [line for line in lines if not _setting(line) and (line.style == "heading" or line.depth in depths)]
    for pair in pairwise(level):
        are_siblings = pair[0].style == pair[1].style in LISTED and pair[0].depth == pair[1].depth
        stray = [line for line in pair if not _named(line, prefixes)]
        if are_siblings and len(stray) == 1 and named.intersection(pair):
            raise _malformed(f"this entry has no id such as {entries[0].id}, and its neighbour has one", stray[0])


def _tasks(lines: list[Line]) -> list[_Entry]:
    unlisted = (line for line in lines if line.style in ("heading", "row", "plain"))
    named = [line for line in unlisted if _TASK.match(unemphasised(line.text))]
    kinds = [named, *([line for line in lines if line.style == style] for style in LISTED)]
    # What is indented, or under a lower heading, is a step of a task.
    chosen = next((kind for kind in kinds if kind and (kind is named or _outermost(kind, lines))), [])
    least = min((line.depth for line in chosen), default=0)
    chosen = [line for line in chosen if line.depth < least + 2 and not _setting(line)]
    if levels := [line.depth for line in chosen if line.style == "heading"]:
        top = min(levels)
        chosen = [line for line in chosen if (line.style, line.depth) == ("heading", top)]
    entries = []
    for position, line in enumerate(chosen, 1):
        text = unemphasised(line.text)
        task = _TASK.fullmatch(text)
        entries.append(_Entry(line, f"T-{task[1] if task else position}", task[2] if task else text))
    return entries


def _outermost(kind: list[Line], lines: list[Line]) -> bool:
    listed = [line.depth for line in lines if line.style in LISTED]
    return kind[0].style == "box" or min(line.depth for line in kind) < min(listed) + 2


def _is_below(opener: Line, line: Line) -> bool:
    if opener.style == "heading":
        return line.style != "heading" or line.depth > opener.depth
    return line.style != "heading" and line.depth > opener.depth


def _body(opener: Line, lines: list[Line], starts: set[int]) -> list[Line]:
    body: list[Line] = []
    for line in lines[lines.index(opener) + 1 :]:
        runs_on = line.style == "plain" and line.number == (body[-1] if body else opener).number + 1
        is_own = opener.style == "plain" and line.style != "heading"
        if line.number in starts or not (_is_below(opener, line) or runs_on or is_own or _setting(line)):
            break
        body.append(line)
    return body


def _setting(line: Line) -> tuple[str, str] | None:
    for key, spelling in _KEYS.items():
        if found := re.fullmatch(rf"(?i)[*_]*(?:{spelling})(?:[*_]*\s*:|:[*_]+)(?:[*_]+\s)?\s*(.*)", line.text):
            return key, found[1]
    if found := _ONE_WORD.fullmatch(re.sub(f"[{DASHES}]", "-", line.text)):
        return found[1].lower(), found[2]
    if found := re.fullmatch(rf"(?i)[*_]*replaces[*_:\s]+({_IDS})\.?", line.text):
        return "replaces", found[1]
    found = re.fullmatch(rf"(?i)(?:{_KEYS['after']})\s+({_IDS})\.?", line.text)
    return ("after", found[1]) if found else None


def _setting_of_item(line: Line, ids: list[str]) -> tuple[str, str] | None:
    """`Replaces: setup.py` is prose, since it names no item."""
    setting = _setting(line)
    if setting and setting[0] == "replaces":
        return setting if _known_id(setting[1], ids) in ids or re.fullmatch(f"(?i){_IDS}", setting[1]) else None
    return setting


def _draft(entry: _Entry, lines: list[Line], starts: set[int], ids: list[str]) -> Draft:
    title, body = entry.title, _body(entry.line, lines, starts)
    if entry.line.style == "row":
        title, body = _cells(entry, lines)
    prefixes = "|".join({"B", "T", *(name.partition("-")[0] for name in ids)})
    # Past the last closing bracket, each opening one would have the rest of the title searched in vain.
    bracketed = _AFTER_IN_BRACKETS.finditer(title, endpos=max(map(title.rfind, ")]")) + 1)
    afters = filter(None, [*bracketed, _AFTER_AT_THE_END.search(title)])
    if inline := next((a for a in afters if re.match(rf"(?i)(?:(?:{prefixes})\W?|task |#)?\d", a[1])), None):
        title, body = title.replace(inline[0], ""), [entry.line._replace(text=f"after: {inline[1]}"), *body]
    prose = [unemphasised(line.text) for line in body if not _setting_of_item(line, ids)]
    if not title and not prose:
        raise _malformed(f"{entry.id} has no title", entry.line)
    draft: dict[str, Any] = {"id": entry.id, "title": title or prose.pop(0)}
    for line in body:
        if (setting := _setting_of_item(line, ids)) and not _NOTHING.fullmatch(setting[1]):
            key, value = setting[0], _value(*setting, line, ids)
            if key in draft and not isinstance(value, list):
                raise _malformed(f"{entry.id} has a second `{key}`", line)
            if key in draft:
                draft[key] += value
            else:
                draft[key] = value
    return cast(Draft, draft | ({"detail": "\n".join(prose)} if prose else {}))


def _cells(entry: _Entry, lines: list[Line]) -> tuple[str, list[Line]]:
    """A row's title, and its other cells as lines that start with the names of their columns."""
    rows = {line.number: line for line in lines if line.style == "row"}
    top = entry.line.number
    # The rule under the header is not among the lines.
    while top - 1 in rows:
        top -= 1
    names, cells = (
        [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", text)]
        for text in (rows[top - 2].text if top - 2 in rows else "", entry.line.text)
    )
    texts = [f"{names[i]}: {cell}" if i < len(names) else cell for i, cell in enumerate(cells) if i > 1 and cell]
    return unemphasised("".join(cells[1:2])), [entry.line._replace(text=text) for text in texts]


def _value(key: str, text: str, line: Line, ids: list[str]) -> Any:
    spans = [code.strip() for _, code in re.findall(r"(`{1,16})(.+?)\1", text)]
    word = unemphasised(text).strip("`. ").lower()
    if not word:
        raise _malformed(f"`{key}` has nothing after it on its line", line)
    if key == "after":
        names = re.split(r"(?i)(?:[,;&\s]|\band\b|\btasks?\b)+", re.sub(r"[`*#\[\]]", "", text).rstrip(". "))
        return [_known_id(name, ids) for name in names if name]
    if key == "replaces" and re.search(r"[,&\s]", text):
        raise _malformed("an item replaces one other at most", line)
    if key in ("tier", "replaces"):
        return text if key == "tier" else _known_id(text, ids)
    if key == "scope":
        return spans or [pattern.strip() for pattern in text.split(",") if pattern.strip()]
    if key in ("check", "negative"):
        if text.startswith("`") and len(spans) > 1:
            raise _malformed(f"`{key}` has more than one command; join them with &&", line)
        return spans[0] if spans and text.startswith("`") else text
    if key == "rubric":
        criteria = [part.partition(":") for part in text.split(";") if part.strip()]
        rubric = {name.strip(): meaning.strip() for name, _, meaning in criteria if name.strip() and meaning.strip()}
        if not rubric or len(rubric) < len(criteria):
            raise _malformed("`rubric` takes each criterion once, as `name: meaning; name: meaning`", line)
        return rubric
    if key == "cap" and not word.isdecimal():
        raise _malformed(f"the cap `{text}` is not a whole number", line)
    if key == "invariant" and word not in ("yes", "true", "no", "false"):
        raise _malformed("`invariant` takes yes or no", line)
    return int(word) if key == "cap" else word in ("yes", "true") if key == "invariant" else word


def _known_id(name: str, ids: list[str]) -> str:
    found = re.fullmatch(rf"(?i)([A-Z][A-Z0-9]{{0,63}}?|)[{DASHES}]?{_NUMBER}", name)
    spelled = f"{found[1].upper() or ids[0].partition('-')[0]}-{found[2]}" if found else name
    return spelled if spelled in ids else name
