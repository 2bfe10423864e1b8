"""A digest of what a file means, which formatters and import sorters leave alone."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from enforce.rules.plain_shape import UNPARSED, form_digest, plain_shape_of, text_digest
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.syntax import json_form, python_form
from enforce.rules.syntax.languages import language_of
lazy from enforce.rules.syntax.go import form_of
lazy from enforce.rules.syntax.javascript.form import of_file
lazy from enforce.rules.syntax.javascript.masks import parse_masked
lazy from enforce.rules.syntax.rust.inline import code_form, tests_form


@lru_cache(maxsize=256)
def shape_of(path: str, content: bytes | None, is_manifest: bool = False) -> str:
    """`content` is None for an absent file. Of a manifest, only the test sections count."""
    if content is None or is_manifest or path == CONFIG_PATH:
        return plain_shape_of(path, content, is_manifest)
    language = language_of(path)
    with suppress(*UNPARSED):
        if language == "python":
            return form_digest(python_form.of_file(content))
        if language == "json":
            return form_digest(json_form.of_file(path, content))
        if language == "javascript":
            return form_digest(of_file(parse_masked(path, content)))
        if language == "go":
            return form_digest(form_of(content))
        if language == "rust":
            return form_digest(inline_shapes_of(content))
    return text_digest(content)


class InlineShapes(NamedTuple):
    code: str
    tests: str


@lru_cache(maxsize=256)
def inline_shapes_of(content: bytes | None) -> InlineShapes:
    """For a source file with inline tests. An absent file is like an empty one."""
    return InlineShapes(form_digest(code_form(content or b"")), form_digest(tests_form(content or b"")))
