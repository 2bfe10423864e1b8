"""Compares two texts by their lines, wherever in the text those stand."""

import re
from collections import Counter
lazy from difflib import SequenceMatcher, unified_diff

MOST_DIFF = 6000
# Comparing lines takes quadratic time at worst.
_MOST_LINES = 10_000
# For each line, how many more of it there are after a change than before.
type Delta = dict[bytes, int]
# A line that was only added can still end a test early, or turn it off.
_CUTS_SHORT = re.compile(r"\b(return|exit|skip\w*|xfail|todo|only|expectedFailure)\b", re.IGNORECASE)
_STRING_OR_NAME = re.compile(r"""("[^"]*"|'[^']*')|\b(?!(?:assert|not|or|and|if|try|return|pass)\b)[A-Za-z_][\w.]*""")
LITERAL_NAMES = ("True", "False", "None", "true", "false", "null", "undefined")
_CHECKS = re.compile(r"\bassert|\bexpect|\braises\b|\bwarns\b")


def delta_of(old: bytes | None, new: bytes | None) -> Delta:
    """The same for a change and its cherry-pick, like git's patch id, and also after a conflict moved lines about."""
    counts = Counter((new or b"").splitlines())
    counts.subtract((old or b"").splitlines())
    return {line: count for line, count in counts.items() if count and line.strip()}


def undoes(change: Delta, earlier: Delta) -> bool:
    """Whether the change takes back every line of the earlier one. It may do more."""
    return all(change.get(line, 0) * count < 0 for line, count in earlier.items())


def taken_back(old: bytes, new: bytes, text: bytes) -> bytes | None:
    """The text without the change from `old` to `new`. Unlike git, this lets other changes stand right beside it.

    None if the text has lost lines that the change wrote.
    """
    before, after, lines = (side.splitlines(keepends=True) for side in (old, new, text))
    if max(len(after), len(lines)) > _MOST_LINES:
        return None
    blocks = SequenceMatcher(None, after, lines, autojunk=False).get_matching_blocks()
    places = {start + n: place + n for start, place, size in blocks for n in range(size)} | {-1: -1}
    kept = [[line] for line in [*lines, b""]]
    for what, start, end, old_start, old_end in SequenceMatcher(None, after, before, autojunk=False).get_opcodes():
        if what == "equal":
            continue
        if any(number not in places for number in range(start, end) or [start - 1]):
            return None
        for number in range(start, end):
            kept[places[number]].pop()
        kept[places[start] if end > start else places[start - 1] + 1][:0] = before[old_start:old_end]
    return b"".join(line for group in kept for line in group)


def replacements(old: str, new: str) -> list[list[str]]:
    """Each changed stretch, as it was and as it is, with a line around it by which to find it again."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    if max(len(before), len(after)) > _MOST_LINES:
        return []
    groups = SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(1)
    return [["".join(before[g[0][1] : g[-1][2]]), "".join(after[g[0][3] : g[-1][4]])] for g in groups]


def only_gained_lines(old: str, new: str) -> bool:
    delta = delta_of(old.encode(), new.encode())
    return all(count > 0 and not _CUTS_SHORT.search(line.decode()) for line, count in delta.items())


def keeps_its_checks(old: str, new: str) -> bool:
    """Whether the new test still checks something, and has no line that the old one lacks but for its names."""
    return not _nameless(new) - _nameless(old) and bool(_CHECKS.search(new)) >= bool(_CHECKS.search(old))


def differs_only_in_names(old: str, new: str) -> bool:
    return _nameless(old) == _nameless(new)


def _nameless(text: str) -> Counter[str]:
    def blanked(found: re.Match[str]) -> str:
        # The name of a matcher, as in `assertEqual` or `toBe`, is part of what is expected.
        is_expectation = found[0] in LITERAL_NAMES or re.search(r"(^|\.)(assert|to[A-Z])\w*$", found[0])
        return found[0] if found[1] or is_expectation else "_"

    return Counter(filter(None, (_STRING_OR_NAME.sub(blanked, line).strip() for line in text.splitlines())))


def renamed_words(old: str, new: str) -> set[tuple[str, str]] | None:
    """Each word of the old text with the one that took its place. None if anything else changed."""
    before, after = (re.findall(r"\w+|[^\w\s]", text) for text in (old, new))
    pairs = {pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]}
    is_rename = len(before) == len(after) and all(word.isidentifier() for pair in pairs for word in pair)
    return pairs if is_rename else None


def diff_of(old: str, new: str) -> str:
    """In git's form, without the lines that name files and places."""
    lines = list(unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2))[3:]
    return "".join(("@@" if line.startswith("@@") else line) + "\n" for line in lines)


def new_lines(old: bytes, new: bytes) -> set[int]:
    """The numbers of the lines that were added or changed, other than in their white space."""
    before, after = ([line.strip() for line in side.split(b"\n")] for side in (old, new))
    # Only the stretch between the first and the last difference is compared, since that takes quadratic time.
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    before, middle = before[start : len(before) - end], after[start : len(after) - end]
    blocks = SequenceMatcher(None, before, middle, autojunk=len(middle) > 1000).get_matching_blocks()
    kept = {place + step for _, place, size in blocks for step in range(size)}
    return {start + index + 1 for index, line in enumerate(middle) if line and index not in kept}


def _shared_start(one: list[bytes], other: list[bytes]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((number for number, (left, right) in pairs if left != right), min(len(one), len(other)))
