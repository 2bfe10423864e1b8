"""The comments that direct a test runner, a compiler or a coverage tool."""

import re
from typing import NamedTuple

from tree_sitter import Node

from enforce.rules.syntax.javascript.tree import text_of, walk

# Vitest finds these wherever they stand.
_ANYWHERE = r"@(?:vitest|jest)-[\w-]+|@module-tag"
_AT_THE_TOP = r"@ts-(?:no)?check|@jsx\w*|@(?:no)?flow\b|/// *<(?:reference|amd-)"
_FOR_THE_FILE = re.compile(rf"(?:{_ANYWHERE}|({_AT_THE_TOP})).*")
_FOR_WHAT_FOLLOWS = re.compile(
    r"@ts-(?:expect-error|ignore)|@vite-ignore|\bwebpack[A-Z]\w+:.*"
    r"|\b(?:istanbul|[cv]8) +ignore +\w+(?: +\d+)?|node:coverage +\w+(?: +next(?: +\d+)?)?"
)
# A formatter may add or drop these, so a directive belongs to the first token of another kind.
_PASSED_OVER = {"(", ")", ";", ",", "|", "&", "{", "}", "jsx_text"}


class Directives(NamedTuple):
    for_the_file: list[str]
    # By the first byte of the token that they stand before.
    before: dict[int, list[str]]


def directives_in(root: Node) -> Directives:
    found, waiting = Directives([], {}), list[str]()
    if not any(pattern.search(text_of(root)) for pattern in (_FOR_THE_FILE, _FOR_WHAT_FOLLOWS)):
        return found
    is_first = is_before_code = True
    for node in (node for node in walk(root) if not node.child_count or node.type == "string"):
        if node.type == "comment":
            text = text_of(node).removesuffix("*/")
            waiting += _FOR_WHAT_FOLLOWS.findall(text)
            for one in _FOR_THE_FILE.finditer(text):
                # Jest reads only a block comment that starts the file.
                is_read = (
                    is_first and text.startswith("/*") if one[0].startswith("@jest") else is_before_code or not one[1]
                )
                found.for_the_file.append(" ".join(one[0].split()) + ("" if is_read else " (out of place)"))
            is_first = False
        elif node.type != "hash_bang_line":
            is_first = is_before_code = False
            if waiting and node.type not in _PASSED_OVER:
                found.before[node.start_byte], waiting = waiting, []
    found.for_the_file.extend(waiting)
    return found
