"""Recognizes the digests that earlier releases stored. No other module knows how those were computed.

| Writer | Difference from today's shape |
|---|---|
| The first release | Stored the plain shape. |
| On Python 3.14 and older | Imports have no `is_lazy`, and a file with newer syntax is text. |
| On Python 3.15 | Only imports that cannot be sorted, and those in doctests, have `is_lazy`. |
| All | JavaScript and Go files with error nodes are text, and Go's tokens come from the parser. |

Today's shape has `is_lazy` on every import, so it differs from each legacy shape that ignores `lazy`. Accepting a
legacy shape therefore never hides that edit from a record of today's. A digest that covers a set of files (a
run's `source`, a review's `saw`) has another length today, since a legacy one may leave such a file out altogether.
"""

import ast
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from enforce.rules.digest import digest
from enforce.rules.lock import Parts
from enforce.rules.plain_shape import UNPARSED, form_digest, plain_shape_of, text_digest
from enforce.rules.syntax.languages import language_of
from enforce.rules.syntax.python_nodes import parse_python, serialize_node
lazy from enforce.rules.shape import shape_of
lazy from enforce.rules.syntax import go, items, python, python_form
lazy from enforce.rules.syntax.files import outline_of
lazy from enforce.rules.syntax.javascript import form as javascript_form
lazy from enforce.rules.syntax.javascript import masks
lazy from enforce.rules.syntax.javascript import parts as javascript_parts
lazy from enforce.rules.syntax.outline import Outline, Part

# Today's fingerprints of reviewed files are longer.
LEGACY_FINGERPRINT_LENGTH = 6


class Scheme(NamedTuple):
    python_minor: int
    is_plain: bool = False


SCHEMES = [Scheme(minor, is_plain) for is_plain in (False, True) for minor in (15, 14, 13, 12, 11)]


def compute_legacy_shape(scheme: Scheme, path: str, content: bytes | None, is_manifest: bool = False) -> str:
    is_python = path.endswith((".py", ".pyi")) and not is_manifest
    if content is not None and is_python and scheme.python_minor < _get_minimum_minor(content):
        return text_digest(content)
    return _compute_shape(is_python and scheme.python_minor == 15, scheme.is_plain, path, content, is_manifest)


def is_legacy_shape(recorded: str | None, path: str, content: bytes | None, is_manifest: bool = False) -> bool:
    return recorded in list_legacy_shapes(path, content, is_manifest)


def list_legacy_shapes(path: str, content: bytes | None, is_manifest: bool = False) -> set[str]:
    shapes = {compute_legacy_shape(scheme, path, content, is_manifest) for scheme in SCHEMES}
    # `feature_version` does not reject all that an older parser did, such as nested quotes in an f-string.
    return shapes if content is None else shapes | {text_digest(content)}


def is_legacy_plain_shape(recorded: str | None, path: str, content: bytes) -> bool:
    """For the guard, which loads no parser but Python's."""
    return any(recorded == compute_legacy_shape(scheme, path, content) for scheme in SCHEMES if scheme.is_plain)


def compute_legacy_fingerprint(path: str, shape: str) -> str:
    return digest([path, shape])[:LEGACY_FINGERPRINT_LENGTH]


def upgrade_parts(parts: Parts, path: str, content: bytes | None) -> Parts:
    """Return `parts` with today's key and shape for each legacy entry that `content` still matches."""
    outline = outline_of(path, content)
    if all(outline.shape_at(key) == shape for key, shape in parts.items()):
        return parts
    keys = {part.shape: key for key, part in outline.parts.items()}
    pairs = _pair_parts(path, content)
    by_entry = {(legacy.key, legacy.shape): (current.key, current.shape) for legacy, current in pairs}
    by_shape = {legacy.shape: current.shape for legacy, current in pairs}
    upgraded: Parts = {}
    for key, shape in parts.items():
        if (
            shape is not None
            and key.endswith(shape)
            and key not in outline.parts
            and keys.get(shape, "").isidentifier()
        ):
            upgraded[keys[shape]] = shape  # A `type` statement had no name, and so had its shape for a key.
        elif shape is None or shape in keys:
            upgraded[key] = shape
        else:
            # A test that was renamed matches by its shape alone.
            current_key, current_shape = by_entry.get((key, shape), (key, by_shape.get(shape, shape)))
            upgraded[current_key] = current_shape
    return upgraded


def upgrade_seen_tests(seen: str, path: str, versions: Iterable[bytes | None]) -> str:
    """Return an amendment's `saw` entry with today's prefix for each legacy shape that one of `versions` matches."""
    prefixes = seen.split()
    length = len(prefixes[0]) if prefixes else 0
    pairs = [pair for content in versions for pair in _pair_parts(path, content)]
    upgrades = {legacy.shape[:length]: current.shape[:length] for legacy, current in reversed(pairs)}
    return " ".join(upgrades.get(prefix, prefix) for prefix in prefixes)


@lru_cache(maxsize=256)
def _get_minimum_minor(content: bytes) -> int:
    """Return the minor version of the oldest supported Python that parses `content`."""
    for minor in range(11, 15):
        with suppress(*UNPARSED):
            module = parse_python(content, (3, minor))
            return 15 if any(map(_requires_3_15, ast.walk(module))) else minor
    return 15


def _requires_3_15(node: ast.AST) -> bool:
    """`feature_version` accepts these in every version."""
    match node:
        case ast.Import(is_lazy=1) | ast.ImportFrom(is_lazy=1) | ast.DictComp(value=None):
            return True
        case ast.ListComp(elt=ast.Starred()) | ast.SetComp(elt=ast.Starred()) | ast.GeneratorExp(elt=ast.Starred()):
            return True
        case ast.MatchValue(value=ast.UnaryOp(op=ast.UAdd())):
            return True
    return False


def _get_python_options(has_lazy_field: bool) -> python_form.FormOptions:
    return python_form.FormOptions(keeps_lazy=False, omitted_fields=() if has_lazy_field else ("is_lazy",))


def _parse_javascript(path: str, content: bytes) -> masks.ParsedFile:
    root = masks.parse_unmasked(path, content)
    if root.has_error:
        raise SyntaxError(path)
    return masks.ParsedFile(root)


@lru_cache(maxsize=1024)
def _compute_shape(has_lazy_field: bool, is_plain: bool, path: str, content: bytes | None, is_manifest: bool) -> str:
    if content is None or is_manifest:
        return plain_shape_of(path, content, is_manifest)
    language = language_of(path)
    try:
        if is_plain and path.endswith((".py", ".pyi")) and not has_lazy_field:
            return form_digest(serialize_node(parse_python(content), ["is_lazy"]))
        if is_plain:
            return plain_shape_of(path, content)
        if language == "python":
            return form_digest(python_form.of_file(content, _get_python_options(has_lazy_field)))
        if language == "javascript":
            return form_digest(javascript_form.of_file(_parse_javascript(path, content)))
        if language == "go":
            root = go.parse(content)
            return text_digest(content) if root.has_error else form_digest(items.tokens([root]))
    except UNPARSED:
        return text_digest(content)
    return shape_of(path, content)


def _list_legacy_outlines(path: str, content: bytes) -> list[Outline]:
    language = language_of(path)
    with suppress(*UNPARSED):
        if language == "python":
            return [Outline(python.parts_of(content, _get_python_options(has_field))) for has_field in (False, True)]
        if language == "javascript":
            return [Outline(javascript_parts.parts_of(_parse_javascript(path, content)))]
        if language == "go":
            return [Outline(items.part_of(item, content) for item in go.list_items(go.parse(content)))]
    return []


@lru_cache(maxsize=64)
def _pair_parts(path: str, content: bytes | None) -> list[tuple[Part, Part]]:
    """Return each legacy part of `content` with today's part for the same code."""
    if content is None:
        return []
    current = outline_of(path, content).parts
    # The key of a statement with no name contains its shape.
    by_text = {(part.groups, part.text): part for part in current.values()}
    pairs = []
    for outline in _list_legacy_outlines(path, content):
        for legacy in outline.parts.values():
            if counterpart := current.get(legacy.key) or by_text.get((legacy.groups, legacy.text)):
                pairs.append((legacy, counterpart))
    return pairs
