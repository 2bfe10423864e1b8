"""Reads the nodes that the parser could not complete as token streams."""

from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

# After one of these in an error node, the parser may have read a literal's text as code, and dropped its white space.
_LITERAL_DELIMITERS = {"`", "${", "'", '"', "/", "</", "/>", "jsx_opening_element", "jsx_text", "ERROR"}
_LITERALS = {"string", "template_string", "template_literal_type", "regex", "jsx_element"}
_CLOSING_BRACKETS = {")", "]", "}", ">"}
# A line break after one of these always ends the statement.
_RESTRICTED_KEYWORDS = {b"return", b"throw", b"yield", b"break", b"continue", b"async"}
# A semicolon after one of these may be an empty statement, which no line break inserts.
_STATEMENT_HEADS = {")", "parenthesized_expression", "else", "do", ":"}


def is_error_site(node: Node) -> bool:
    """Return whether the parser skipped or inserted a token directly in `node`."""
    if not node.has_error:
        return False
    children = [child for child in node.children if child.has_error]
    return node.is_error or not children or any(child.is_error or child.is_missing for child in children)


def find_errors(root: Node) -> list[Node]:
    """Return the error nodes and the missing nodes in source order."""
    errors, stack = [], [root] if root.has_error else []
    while stack:
        node = stack.pop()
        children = [child for child in node.children if child.has_error]
        if node.is_error or not children:
            errors.append(node)
        stack += reversed(children)
    return errors


def make_syntax_error(node: Node) -> SyntaxError:
    error = SyntaxError("syntax that the parser does not support")
    error.lineno = node.start_point.row + 1
    return error


def check_errors(root: Node) -> None:
    """Raise SyntaxError unless every error node is a plain sequence of tokens and complete nodes."""
    for error in find_errors(root):
        in_literal = error.parent is not None and error.parent.type in _LITERALS
        if in_literal or (error.is_error and _has_ambiguous_tokens(error)):
            raise make_syntax_error(error)
    if root.has_error and not _has_balanced_brackets(root):
        raise make_syntax_error(find_errors(root)[0])


def _has_balanced_brackets(root: Node) -> bool:
    counts, stack = Counter[str](), [root]
    while stack:
        node = stack.pop()
        counts[node.type] += not node.is_missing
        stack += node.children
    counts["{"] += counts["${"]
    return all(counts[opening] == counts[closing] for opening, closing in ("()", "[]", "{}"))


def _has_ambiguous_tokens(error: Node) -> bool:
    if any(child.type in _LITERAL_DELIMITERS for child in error.children):
        return True
    covered = b"".join(child.text or b"" for child in error.children)
    return b"".join(covered.split()) != b"".join((error.text or b"").split())


def list_tokens(site: Node) -> Iterator[Node | str]:
    """Yield the children of `site`, with ";" wherever a semicolon or a line break may end a statement."""
    children = [child for child in site.children if child.type != "comment"]
    if not children:
        yield (site.text or b"").decode(errors="surrogateescape")
    for index, child in enumerate(children):
        previous = children[index - 1] if index else None
        following = children[index + 1] if index + 1 < len(children) else None
        if previous and _is_inserted_semicolon(previous, child):
            yield ";"
        if not _is_optional(previous, child, following):
            yield child


def _is_optional(previous: Node | None, token: Node, following: Node | None) -> bool:
    """Return whether `token` is a trailing comma or a final semicolon, which a formatter adds and removes."""
    if previous is None or token.is_missing:
        return False
    if token.type == ",":
        return previous.type not in (",", "[") and following is not None and following.type in _CLOSING_BRACKETS
    is_last = following is None or following.type == "}"
    return token.type == ";" and is_last and previous.type not in _STATEMENT_HEADS


def _is_inserted_semicolon(previous: Node, token: Node) -> bool:
    if previous.end_point.row == token.start_point.row or token.type in (";", "}"):
        return False
    left, right = previous.text or b"", token.text or b""
    if left in _RESTRICTED_KEYWORDS:
        return True
    can_end = _is_word(left[-1:]) or left.endswith((b")", b"]", b"}", b"'", b'"', b"`", b"++", b"--"))
    can_start = _is_word(right[:1]) or right.startswith((b"{", b"'", b'"', b"++", b"--", b"!", b"~", b"@", b"#"))
    return can_end and can_start and previous.type not in _STATEMENT_HEADS


def _is_word(character: bytes) -> bool:
    return character.isalnum() or character in (b"_", b"$") or not character.isascii()
