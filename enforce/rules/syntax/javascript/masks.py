"""Parses syntax that is newer than the grammar, by masking it with older syntax of the same length.

The parser reads the masked bytes. The nodes then read the original bytes, so their text and positions are the file's.
"""

import re
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from enforce.rules.syntax.javascript.errors import find_errors

_FRAGMENTS = {
    "START": r"(?<![\w$.#])",
    "NAME": r"[A-Za-z_$][\w$]*",
    "NO_OPERATOR": r"(?!(?:in|of|as|is|from|instanceof|satisfies|extends|implements)(?![\w$]))",
    "STRING": r"""(?:'[^'\n]*'|"[^"\n]*")""",
    "TYPE_ARGUMENTS": r"<(?:=>|[^<>`]|<(?:=>|[^<>`]|<[^<>`]*+>)*+>)*+>",
    "ARGUMENTS": r"""\(\s*(?:'[^'\n]*'|"[^"\n]*")[^()]*\)""",
}


def _compile_mask(pattern: str) -> re.Pattern[bytes]:
    return re.compile(re.sub(r"@([A-Z_]+)", lambda match: _FRAGMENTS[match[1]], pattern).encode())


# The group `blank` becomes spaces, `identifier` an identifier, and `const` that keyword. The tokens in `blank` belong
# to the group `anchor`, or else to the next token. These apply to every file, so that a digest does not depend on
# whether another part of the file has an error.
_MASKS = [
    _compile_mask(pattern)
    for pattern in (
        r"@START(?:typeof)\s+(?P<anchor>(?P<identifier>import))\s*(?P<blank>@ARGUMENTS)",
        r"@START(?P<anchor>(?P<identifier>import))\s*(?P<blank>@ARGUMENTS)(?=\s*\.\s*(?!then\b|catch\b|finally\b)\w)",
        r"[\w$)](?P<blank>@TYPE_ARGUMENTS)(?=`)",
        r"@START(?:export)\s+(?P<blank>type)(?=\s*\*)",
        r"@START(?P<blank>export)(?=\s+import\s+@NAME\s*=)",
        r"@START(?:import)\s+(?P<blank>defer(?=\s*\*)|source(?=\s+@NAME\s+from\b))",
        r"@START(?P<anchor>import)(?P<blank>\.(?:defer|source))(?=\s*\()",
        r"[<,]\s*(?:const )?(?P<blank>in[ \t]+out|in|out)(?=[ \t]+@NO_OPERATOR@NAME\s*(?:[,>=]|extends\b))",
        r"@START(?:(?P<blank>await)[ \t]+)?(?P<const>using)(?=[ \t]+@NO_OPERATOR@NAME\s*(?:[=:]|of\b))",
        r"""@START(?P<blank>accessor)(?=[ \t]+@NO_OPERATOR[\w$#'"\[])""",
        r"""@START(?:abstract|static)[ \t]+(?P<blank>override|declare)(?=[ \t]+[\w$#'"\[])""",
        r"@START(?:export)\b[^;'\"()=]*?\bfrom\s*(?P<anchor>@STRING)[ \t]*(?P<blank>(?:with|assert)\s*\{[^{}]*\})",
    )
]
_MASKED_TOKEN = re.compile(rf"{_FRAGMENTS['STRING']}|//.*|/\*(?s:.*?)\*/|[\w$]+|[^\s,;]")
_TEXT_NODES = {"string", "string_fragment", "comment", "regex_pattern", "jsx_text", "template_string"}
# Words that are valid identifiers, and that the grammar takes for keywords in some positions.
_CONTEXTUAL_KEYWORD = re.compile(
    rb"(?<![\w$])(?:abstract|accessor|any|boolean|never|number|object|readonly|satisfies|string|symbol|unique|unknown"
    rb"|using|in|instanceof|in(?=\d))(?![A-Za-z_$])"
)
# A call signature on its own line, after a member with no semicolon.
_GENERIC_SIGNATURE = re.compile(rb"\n[ \t]+(?=<)")
_MAX_REPAIR_PARSES = 40


class ParsedFile(NamedTuple):
    root: Node
    # The tokens that are absent from the tree, each group with the offset of the token that it belongs to.
    masked_tokens: tuple[tuple[int, list[str]], ...] = ()


def parse_unmasked(path: str, content: bytes | bytearray) -> Node:
    # The TSX grammar reads plain JavaScript and JSX too. Only `<Type>value` needs the other.
    is_typescript = path.endswith((".ts", ".mts", ".cts"))
    grammar = tree_sitter_typescript.language_typescript if is_typescript else tree_sitter_typescript.language_tsx
    return Parser(Language(grammar())).parse(content).root_node


def parse_masked(path: str, content: bytes) -> ParsedFile:
    matches = [match for mask in _MASKS for match in mask.finditer(content)]
    if not matches and not (root := parse_unmasked(path, content)).has_error:
        return ParsedFile(root)
    buffer = bytearray(content)
    # The grammar rejects a bare `&` in JSX text and attributes, and `|` is valid wherever `&` is.
    draft = parse_unmasked(path, content.replace(b"&", b"|"))
    for ampersand in re.finditer(rb"&", content):
        if _is_in_text(draft, ampersand.start()):
            buffer[ampersand.start()] = ord("|")
    blanked = []
    for match in matches:
        if not _is_in_text(draft, match.start()) and _apply_mask(match, buffer):
            blanked.append(match)
    masked_tokens = tuple((_get_anchor(match, buffer), _split_tokens(match["blank"])) for match in blanked)
    root, buffer = _repair_errors(path, buffer)
    # A tree keeps a reference to its source, from which its nodes take their text.
    buffer[:] = content
    return ParsedFile(root, masked_tokens)


def _is_in_text(root: Node, offset: int) -> bool:
    node = root.descendant_for_byte_range(offset, offset + 1)
    return node is not None and node.is_named and node.type in _TEXT_NODES


def _apply_mask(match: re.Match[bytes], buffer: bytearray) -> bool:
    """Return whether tokens were blanked. A match inside an earlier match's blank is skipped."""
    groups = match.groupdict()
    if groups["blank"] and buffer[slice(*match.span("blank"))] != groups["blank"]:
        return False
    if groups.get("identifier"):
        buffer[match.start("identifier")] = ord("_")
    if groups.get("const"):
        buffer[slice(*match.span("const"))] = b"const"
    if groups["blank"]:
        buffer[slice(*match.span("blank"))] = re.sub(rb"[^\n]", b" ", groups["blank"])
    return bool(groups["blank"])


def _get_anchor(match: re.Match[bytes], buffer: bytearray) -> int:
    if "anchor" in match.groupdict():
        return match.start("anchor")
    next_token = re.compile(rb"\S").search(buffer, match.end("blank"))
    return next_token.start() if next_token else match.end("blank")


def _split_tokens(source: bytes) -> list[str]:
    """Return the tokens of `source` without comments, separators, a union's leading `|` and the quotes of a key."""
    tokens = _MASKED_TOKEN.findall(source.decode(errors="surrogateescape"))
    tokens = [token for token in tokens if not token.startswith(("//", "/*"))]
    normalized = ["masked"]
    for token, following in pairwise([*tokens, ""]):
        if token[0] in "'\"":
            normalized.append(token[1:-1] if following == ":" else f'"{token[1:-1]}"')
        elif token != "|" or normalized[-1] not in (":", "<"):
            normalized.append(token)
    return normalized


def _repair_errors(path: str, buffer: bytearray) -> tuple[Node, bytearray]:
    """Keep each one-byte substitution that removes or defers an error. The result is the tree of a complete grammar."""
    root = parse_unmasked(path, buffer)
    attempted: set[int] = set()
    while root.has_error and len(attempted) < _MAX_REPAIR_PARSES:
        errors = find_errors(root)
        repairs = (repair for error in errors for repair in _list_repairs(buffer, error) if repair[0] not in attempted)
        if (repair := next(repairs, None)) is None:
            break
        offset, substitute = repair
        attempted.add(offset)
        candidate = buffer.copy()
        candidate[offset] = ord(substitute)
        candidate_root = parse_unmasked(path, candidate)
        if _rate_errors(find_errors(candidate_root)) < _rate_errors(errors):
            root, buffer = candidate_root, candidate
    return root, buffer


def _rate_errors(errors: list[Node]) -> tuple[int, list[int]]:
    """Fewer errors rate lower, and so do errors that start later."""
    return len(errors), [-error.start_byte for error in errors]


def _list_repairs(buffer: bytearray, error: Node) -> list[tuple[int, str]]:
    """Return the offset and the substitute for each suspect byte on the lines of `error`."""
    start = buffer.rfind(b"\n", 0, error.start_byte) + 1
    end = buffer.find(b"\n", error.end_byte)
    end = len(buffer) if end < 0 else end
    repairs = [(match.start(), "_") for match in _CONTEXTUAL_KEYWORD.finditer(buffer, start, end)]
    next_line_end = buffer.find(b"\n", end + 1)
    signatures = _GENERIC_SIGNATURE.finditer(buffer, max(start - 1, 0), max(end, next_line_end))
    return repairs + [(match.end() - 1, ";") for match in signatures]
