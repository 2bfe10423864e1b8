"""Tells an edit to tests that only follows a rename in the source, however a formatter then laid them out."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import permutations

from enforce.rules.lines import LITERAL_NAMES
from enforce.rules.shape import shape_of

# Each way to pair the old names with the new is tried, so there must be few.
_MOST_NAMES = 5

type Files = Mapping[str, str]


def is_renamed_alike(old_tests: Files, new_tests: Files, old_source: Files, new_source: Files) -> bool:
    before, after = _words(old_tests.values()), _words(new_tests.values())
    # The name of a module is in its path.
    was, now = (_words([*source, *source.values()]) for source in (old_source, new_source))
    gone, came = sorted((before - after) & (was - now)), sorted((after - before) & (now - was))
    if not 0 < len(gone) == len(came) <= _MOST_NAMES:
        return False
    for order in permutations(came):
        swaps = dict(zip(gone, order, strict=True))
        # A test's own name usually follows that of what it tests.
        longer = {word: word.replace(a, b) for word in before - after for a, b in swaps.items() if a in word}
        swaps = {old: new for old, new in longer.items() if new in after} | swaps
        # Both sides get the new names, since a rename may leave the same word alone where it means something else.
        if _shapes(old_tests, swaps) == _shapes(new_tests, swaps):
            return True
    return False


def _words(texts: Iterable[str]) -> Counter[str]:
    words = (word for text in texts for word in re.findall(r"\w+", text))
    return Counter(word for word in words if word.isidentifier() and word not in LITERAL_NAMES)


def _shapes(files: Files, swaps: Mapping[str, str]) -> list[str]:
    texts = {path: re.sub(r"\w+", lambda word: swaps.get(word[0], word[0]), text) for path, text in files.items()}
    return sorted(shape_of(path, text.encode()) for path, text in texts.items())
