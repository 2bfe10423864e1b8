"""Finds what a test has become, once it is no longer under its name."""

import re
from collections.abc import Sequence

from enforce.rules.lines import renamed_words
from enforce.rules.syntax.outline import Part

# Nearly every test makes such a call, so sharing one says nothing.
_CHECKING = re.compile(r"self\.assert|pytest\.|expect\b|assert\b")


def successor_of(old: Part, arrivals: Sequence[Part]) -> Part | None:
    """Among the new tests: one with the same body, or else the one that asks the code most of the same questions.

    To look alike is not enough. Any two small tests do, and a dropped test would pass for a changed one.
    """
    same = [new for new in arrivals if new.shape == old.shape] or [new for new in arrivals if _is_renamed(old, new)]
    if same:
        return max(same, key=lambda new: _name(new) == _name(old))
    best = max(arrivals, key=lambda new: _likeness(old, new), default=None)
    return best if best and _likeness(old, best) > 0.5 else None


def _is_renamed(old: Part, new: Part) -> bool:
    """As where a function and its test got a new name together."""
    pairs = renamed_words(old.text, new.text) or set()
    return any(old.text.replace(one, other) == new.text for one, other in pairs)


def _likeness(old: Part, new: Part) -> float:
    asked, asks = ({call for call in part.calls if not _CHECKING.match(call)} for part in (old, new))
    if _name(old) == _name(new) and (not asked or _callees(asked) & _callees(asks)):
        return 2
    if old.pattern and new.pattern and old.groups == new.groups and _callees(asked) & _callees(asks):
        return 1  # Both run the rows of a table, and the rows hold the questions.
    return len(asked & asks) / len(asked) if asked else 0


def _callees(calls: set[str]) -> set[str]:
    return {call.partition("(")[0].rpartition(".")[2] for call in calls}


def _name(test: Part) -> str:
    return test.key.rpartition("::")[2].rpartition(" > ")[2]
