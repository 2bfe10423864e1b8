"""Makes a plan of the planner's reply, which a model seldom gives bare."""

import re
from collections.abc import Collection

from enforce.team.board.goal import sections_in

_ID = r"[A-Z][A-Z0-9]{0,9}[-\u2010-\u2015]\d+"
# A line that starts with an id is an entry if it is listed or the id is set off. Otherwise it is a sentence.
_ENTRY = re.compile(
    rf"(?m)^ *(?:(?:[-*+|#]+|\d+[.)]) +[^\w\n]*({_ID})|[*`]*({_ID})[*`]* ?(?::|[-\u2010-\u2015] )|[-*] \[.\] )"
)
_SENTENCE = re.compile(rf"(?m)^[*`]*{_ID}.*\n?")
_BLOCK = re.compile(r"(?ms)^(`{3,})\w*\n(.*)^\1$")
_NONE = re.compile(r"(?im)^[^\w\n]*none[*`]* *(?:$|[.:!,\u2010-\u2015-])")
_SETTING = "check|negative|after|scope|cap|gate|invariant|review|rubric|tier|replaces"
# Each would be taken for an item's detail, and its term would be lost without a word.
_TIDYING = (
    (rf"(?im)^( *(?:[-*] +)?)`((?:{_SETTING}): [^`\n]*)`\.? *$", r"\1\2"),
    (r"(?im)^( *(?:[-*] +)?[*]*(?:tier|replaces)[*:]+ *\S+) +\(.*\)\.? *$", r"\1"),
    (rf"(?m)^( *)(.*{_ID}.*?) \([Rr]eplaces:? ({_ID})\)\.? *$", r"\1\2\n\1  replaces: \3"),
)


def unwrapped(reply: str) -> str:
    """A plan's code blocks are skipped, and a model may put the whole plan in one."""
    block = _BLOCK.search(reply)
    if block is None or _ENTRY.search(reply[: block.start()]):
        return reply
    return reply.replace(block[0], block[2]).strip()


def plan_in(reply: str) -> str:
    """Empty if the reply has no entry. A plain list is more often prose than a list of items."""
    plan = _SENTENCE.sub(lambda line: line[0] if _ENTRY.match(line[0]) else "", unwrapped(reply))
    for pattern, tidy in _TIDYING:
        plan = re.sub(pattern, tidy, plan)
    # A greeting before the first heading would be taken for the goal's title.
    before, *rest = re.split(r"(?m)^(?=#+ )", plan, maxsplit=1)
    if rest and not (_ENTRY.search(before) or sections_in(before) or "```" in before):
        plan = rest[0]
    return plan.strip() if _ENTRY.search(plan) else ""


def is_none(reply: str, known: Collection[str]) -> bool:
    """With NONE, a planner may still say something about the items whose ids are `known`."""
    entries = _ENTRY.finditer(unwrapped(reply))
    return bool(_NONE.search(reply)) and all((entry[1] or entry[2]) in known for entry in entries)
