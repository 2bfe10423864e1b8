"""Python's syntax tree, in one spelling for all that formatters and import sorters make of it."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import decode_source
from typing import NamedTuple

from enforce.rules.syntax.python_imports import ImportOrder
from enforce.rules.syntax.python_nodes import parse_python, serialize_node

# A doctest's example: its code after the prompts, and then the output that it expects.
_EXAMPLE = re.compile(r"^( *)>>>(.*(?:\n *\.\.\.(?: .*)?$)*)((?:\n(?! *$| *>>>).*)*)", re.MULTILINE)


class FormOptions(NamedTuple):
    """Only `legacy_digests` passes other values than the defaults."""

    # Whether an import that is split into one statement for each name keeps its `is_lazy` field.
    keeps_lazy: bool = True
    # `str` is the source text of a t-string's interpolation, which formatters rewrite. Its syntax tree still counts.
    omitted_fields: tuple[str, ...] = ("str",)


DEFAULT_OPTIONS = FormOptions()


def of_file(content: bytes, options: FormOptions = DEFAULT_OPTIONS) -> object:
    """Raises SyntaxError if it does not parse."""
    module, lines = parse_python(content), decode_source(content).split("\n")
    form = form_of(module, ImportOrder(lines, options.keeps_lazy), options)
    return [lines[0].split(), form] if content.startswith(b"#!") else form


def form_of(tree: ast.AST, imports: ImportOrder, options: FormOptions) -> object:
    """Changes the tree in place."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Delete):
            node.targets = list(_deleted(node.targets))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            if isinstance(text := node.value.value, str) and ">>>" in text:
                node.value.value = _EXAMPLE.sub(partial(_example, options.omitted_fields), text.expandtabs())
        elif isinstance(node, ast.alias) and node.asname == node.name:
            node.asname = None
        for field in ("body", "orelse", "finalbody"):
            if isinstance(body := getattr(node, field, None), list):
                setattr(node, field, list(imports.sorted(body)))
    return serialize_node(tree, options.omitted_fields)


def _deleted(targets: Iterable[ast.expr]) -> Iterator[ast.expr]:
    for target in targets:
        yield from _deleted(target.elts) if isinstance(target, ast.Tuple) else [target]


def _example(omitted_fields: tuple[str, ...], found: re.Match[str]) -> str:
    """A docstring's indentation does not count, but that of an example's code and output does."""
    margin, source, output = found.groups()
    code: object = re.sub(r"\n *\.\.\. ?", "\n", source.removeprefix(" "))
    with suppress(SyntaxError, ValueError):
        code = serialize_node(parse_python(str(code).encode()), omitted_fields)
    options = re.findall(r"#\s*doctest:\s*(.*\S)", source)
    return f">>> {[code, options, [line.removeprefix(margin) for line in output.splitlines()]]!a}"
