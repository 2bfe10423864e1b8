"""Tells the snapshots that a runner wrote into a test file from any other edit to it."""

from tree_sitter import Node

from enforce.rules.syntax.javascript.tree import code_in, parse_tolerant, shown, walk


def without_new_snapshots(path: str, old: bytes, new: bytes) -> bytes:
    """The new text, without each inline snapshot in a call that had none in the old text."""
    try:
        pairs = list(zip(_calls(path, old), _calls(path, new), strict=True))
    except ValueError:
        return new
    for before, after in reversed(pairs):
        has_none = not any(argument.type.endswith("string") for argument in before)
        if has_none and len(after) == len(before) + 1 and after[-1].type.endswith("string"):
            parent = after[-1].parent or after[-1]
            new = new[: after[-1].start_byte] + new[parent.end_byte - 1 :]
    return new


def _calls(path: str, content: bytes) -> list[list[Node]]:
    """The arguments of each call of a matcher that takes an inline snapshot."""
    calls = (code_in(node) for node in walk(parse_tolerant(path, content)) if node.type == "call_expression")
    found = (parts[-1] for parts in calls if shown(parts[0]).endswith("InlineSnapshot"))
    return [code_in(arguments) for arguments in sorted(found, key=lambda node: node.start_byte)]
