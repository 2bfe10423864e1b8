"""Parses a Rust file into its declarations, and tells those that are compiled only for tests."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Range

from enforce.rules.syntax.items import field, get_point, tokens

_TEST_ATTRIBUTE = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck|proptest|bench)\b[(\]]")
_ONLY_FOR_TESTS = re.compile(r"#!?\[cfg\((test|all\(((?:[^()]|\([^()]*\))*,)?test(,.*)?\))\)\]")


_CHECKS = ("assert", "assert_eq", "assert_ne", "panic", "matches", "unreachable")


class Declaration(NamedTuple):
    """An item with the attributes and comments above it. `scope` names the modules around it in the file."""

    above: Sequence[Node]
    node: Node
    scope: tuple[str, ...]

    @property
    def nodes(self) -> list[Node]:
        return [*self.above, self.node]

    @property
    def start(self) -> int:
        return self.nodes[0].start_byte

    @property
    def end(self) -> int:
        return self.node.end_byte

    @property
    def name(self) -> str:
        return field(self.node, "name")

    @property
    def attributes(self) -> list[str]:
        return ["".join(tokens([node])) for node in self.above if node.type == "attribute_item"]

    @property
    def body(self) -> Node | None:
        """That of a module which is written out here."""
        return self.node.child_by_field_name("body") if self.node.type == "mod_item" else None

    @property
    def members(self) -> list[Declaration]:
        return list(_declarations(self.body.named_children, (*self.scope, self.name))) if self.body else []

    @property
    def is_test(self) -> bool:
        return any(_TEST_ATTRIBUTE.match(attribute) for attribute in self.attributes)

    @property
    def is_for_tests(self) -> bool:
        is_marked = any(_ONLY_FOR_TESTS.fullmatch(attribute) for attribute in self.attributes)
        # A macro of that name takes the place of the standard one in the tests below it.
        hides_a_check = self.node.type == "macro_definition" and self.name in _CHECKS
        return is_marked or hides_a_check or self.is_test or _is_all_for_tests(self.members)


def roots_of(content: bytes) -> list[Node]:
    """Code that does not parse could swallow the tests after it, so such a file is read in stretches."""
    language = Language(tree_sitter_rust.language())
    root = Parser(language).parse(content).root_node
    if not root.has_error:
        return [root]
    cuts = sorted({0, *(found.start() for found in re.finditer(rb"(?m)^#\[cfg\(test\)\]", content)), len(content)})
    ranges = (Range(get_point(content, start), get_point(content, end), start, end) for start, end in pairwise(cuts))
    return [Parser(language, included_ranges=[one]).parse(content).root_node for one in ranges]


def declarations_of(roots: Sequence[Node]) -> list[Declaration]:
    return [found for root in roots for found in _declarations(root.named_children, ())]


def _declarations(nodes: Sequence[Node], scope: tuple[str, ...]) -> Iterator[Declaration]:
    above: list[Node] = []
    for node in nodes:
        is_doc = node.child_by_field_name("outer") is not None
        if node.type == "attribute_item" or (node.type.endswith("comment") and (above or is_doc)):
            above.append(node)
        elif not node.type.endswith("comment"):
            yield Declaration(above, node, scope)
            above = []


def _is_all_for_tests(declarations: Sequence[Declaration]) -> bool:
    inner = ("".join(tokens([one.node])) for one in declarations if one.node.type == "inner_attribute_item")
    return any(_ONLY_FOR_TESTS.fullmatch(attribute) for attribute in inner)


def for_tests(declarations: Sequence[Declaration]) -> list[Declaration]:
    """The outermost declarations that only a build of the tests has."""
    if _is_all_for_tests(declarations):
        return list(declarations)
    return [found for one in declarations for found in ([one] if one.is_for_tests else for_tests(one.members))]
