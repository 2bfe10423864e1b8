"""Lays versions of files over a tree. Of a source file with inline tests, it takes only the code or only the tests."""

from collections.abc import Mapping

from enforce.git.objects import FILE_MODE, Entry, Objects, blob_of
from enforce.rules.kinds import Kinds
lazy from enforce.rules.shape import inline_shapes_of
lazy from enforce.rules.syntax.rust import inline

type Versions = Mapping[str, Entry | None]


def with_code(objects: Objects, kinds: Kinds, tree: str, versions: Versions) -> str:
    present = objects.entries(tree, inline := list(filter(kinds.has_inline_tests, versions)))
    return objects.overlay(tree, {**versions, **{p: joined(objects, versions[p], present.get(p)) for p in inline}})


def with_tests(objects: Objects, kinds: Kinds, tree: str, versions: Versions) -> str:
    present = objects.entries(tree, inline := list(filter(kinds.has_inline_tests, versions)))
    return objects.overlay(tree, {**versions, **{p: joined(objects, present.get(p), versions[p]) for p in inline}})


def joined(objects: Objects, code: Entry | None, tests: Entry | None) -> Entry | None:
    """The version with the code of one and the tests of the other. Where either already is that, it is that one."""
    with_the_code, with_the_tests = (objects.read(blob_of(side)) for side in (code, tests))
    if inline_shapes_of(with_the_code).tests == inline_shapes_of(with_the_tests).tests:
        return code
    if inline_shapes_of(with_the_code).code == inline_shapes_of(with_the_tests).code:
        return tests
    content = inline.joined(with_the_code or b"", with_the_tests or b"")
    return Entry(code.mode if code else FILE_MODE, objects.write(content))
