"""Reads the test code of a Rust file as its tests, modules, imports and other declarations."""

import glob
import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from enforce.rules.syntax.items import Item, field, leaves, text, tokens
from enforce.rules.syntax.outline import TEST_MARK, Role, short_digest
from enforce.rules.syntax.rust.tree import Declaration, declarations_of, for_tests, roots_of

_ALL_TESTS = re.compile(r"(^|/)tests?(/|\.rs$)|_tests?\.rs$")


def is_test_path(path: str) -> bool:
    """Whether by custom all of such a file is test code."""
    return bool(_ALL_TESTS.search(path))


def items_of(content: bytes, is_all_tests: bool) -> list[Item]:
    declarations = declarations_of(roots_of(content))
    return list(_items(declarations if is_all_tests else for_tests(declarations), ()))


def _items(declarations: Sequence[Declaration], groups: tuple[str, ...]) -> Iterator[Item]:
    for one in declarations:
        prefix, node = "".join(f"{name}::" for name in one.scope), one.node
        item = Item(prefix + one.name, "definition", groups, one.nodes, one.start, one.end, frozenset([one.name]))
        name, made = node.child_by_field_name("name"), f"{TEST_MARK}{glob.escape(item.key)}"
        if one.body and name:
            yield item._replace(role="group", without=[name, one.body])
            yield from _items(one.members, (*groups, item.key))
        elif one.is_test and name:
            has_cases = any("rstest" in attribute or "test_case" in attribute for attribute in one.attributes)
            test = item._replace(key=TEST_MARK + item.key, role="test", binds=frozenset(), without=[name])
            yield test._replace(pattern=f"{made}::*") if has_cases else test
        elif node.type == "use_declaration" and (argument := node.child_by_field_name("argument")):
            yield from _imports(item._replace(key=prefix), argument, "".join(one.attributes))
        elif _is_macro_call(node):
            # It may make tests, under names that only the compiler knows.
            key = TEST_MARK + prefix + short_digest(tokens([node]))
            yield item._replace(key=key, role="test", pattern=f"{made}*", binds=_names_in(node))
        elif node.type == "impl_item":
            owner = next((text(leaf) for leaf in leaves([node.child_by_field_name("type") or node])), "")
            yield item._replace(key=f"{prefix}impl {field(node, 'trait')} {owner}", binds=frozenset([owner]))
        else:
            yield item if one.name else item._replace(key="", role="effect")


def _is_macro_call(node: Node) -> bool:
    inner = node.named_children[0] if node.type == "expression_statement" and node.named_children else node
    return inner.type == "macro_invocation"


def _names_in(node: Node) -> frozenset[str]:
    return frozenset(re.findall(r"\b(?:fn|ref|static) (\w+)", text(node)))


def _imports(whole: Item, node: Node, path: str) -> Iterator[Item]:
    """One for each name, so that a further name in the same statement changes none of the others."""
    inner = node if node.type == "use_list" else node.child_by_field_name("list")
    if inner is None:
        name = text(list(leaves([node]))[-1])
        name = path.rpartition("::")[2] if name == "self" else name
        role: Role = "effect" if name in ("*", "_") else "import"
        spelled = "::".join(filter(None, [path, "".join(tokens([node]))]))
        key = whole.key + (spelled if role == "effect" else f"use {name}")
        yield whole._replace(key=key, role=role, binds=frozenset([name]), nodes=[node], without=[node], context=spelled)
        return
    for member in (member for member in inner.named_children if not member.type.endswith("comment")):
        comma = member.next_sibling if member.next_sibling and member.next_sibling.type == "," else member
        place = whole._replace(start=member.start_byte, end=comma.end_byte)
        yield from _imports(place, member, "::".join(filter(None, [path, field(node, "path")])))
