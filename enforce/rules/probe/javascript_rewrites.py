"""Rewrites valid syntax that tree-sitter's grammar lacks into syntax that it has, at the same byte offsets.

Only the parser sees the result. Every node takes its text, and every mark its position, from the original.
"""

import re

_MODULE_NAME = rb"""(?:"[^"\n]*"|'[^'\n]*')"""
_IMPORT_TYPE = rb"import\(\s*" + _MODULE_NAME + rb"\s*\)"
# Each pattern's group 1 is overwritten with the byte beside it.
_REWRITES = [
    # `f<typeof import("./x")>()` and `import("./x").Row[]`
    (rb"\btypeof\s+(" + _IMPORT_TYPE + rb")", b"_"),
    (rb"\b(" + _IMPORT_TYPE + rb")(?=\.(?!then\b|catch\b|finally\b))", b"_"),
    # `export type * from "./x"`
    (rb"\bexport\s+(type)\s*\*", b" "),
    # `export { a } from "./x" with { type: "json" }`
    (rb"\bfrom\s*" + _MODULE_NAME + rb"[ \t]*((?:with|assert)\s*\{[^{}]*\})", b" "),
    # `import defer * as x from "./x"`, `import source x from "./x"` and `import.defer("./x")`
    (rb"\bimport\s+(defer|source)(?:\s*\*|\s+[\w$]+\s+from\b)", b" "),
    (rb"\bimport(\.)(?:defer|source)\b", b"_"),
    # `<in out T>`
    (rb"[<,]\s*(?:const\s+)?(in\s+out|in|out)(?=\s+[\w$]+\s*(?:[,>=]|extends\b))", b" "),
    # `static accessor count = 0`
    (rb"\b(accessor)[ \t]+[#\w$]+\s*[=:;!?}\r\n]", b" "),
    # `for (await using file of files)`
    (rb"\bfor\s*(?:await\s*)?\(\s*((?:await\s+)?using)\s+[\w$]+\s+of\b", b" "),
    # A generic call signature that only a line break separates from the member before it.
    (rb"(?<![\s=(\[,:?&|])(?<!=>)\s*\n[ \t]*([ \t])<(?=[A-Za-z\r\n])", b";"),
]


def rewrite_unsupported_syntax(content: bytes) -> bytes:
    rewritten = bytearray(content)
    for pattern, filler in _REWRITES:
        for match in re.finditer(pattern, content):
            start, end = match.span(1)
            rewritten[start:end] = filler * (end - start)
    return bytes(rewritten)
