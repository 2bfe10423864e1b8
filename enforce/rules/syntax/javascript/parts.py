"""The outline of a JavaScript or TypeScript test file, and a version of it with another version's imports."""

import glob
import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from enforce.rules.syntax.javascript.errors import find_errors, make_syntax_error
from enforce.rules.syntax.javascript.form import Forms
from enforce.rules.syntax.javascript.imports import entries_of
from enforce.rules.syntax.javascript.masks import ParsedFile
from enforce.rules.syntax.javascript.tree import NAMES, code_in, one_spelling, parse_tolerant, shown, unquoted, walk
from enforce.rules.syntax.outline import TEST_MARK, Part, Role, short_digest

_TESTS = {"it", "test", "specify", "xit", "xtest", "fit"}
_GROUPS = {"describe", "suite", "context", "xdescribe", "fdescribe"}
_FUNCTIONS = ("arrow_function", "function_expression")
# What `each` and template strings fill in when the test runs.
_PLACEHOLDER = re.compile(r"%[a-z#$%]|\$\{[^}]*\}|\$[\w.#]+")


def parts_of(parsed: ParsedFile) -> list[Part]:
    """Raises SyntaxError if an error node hides where a test starts or ends."""
    root, forms = parsed.root, Forms(parsed)
    for error in find_errors(root):
        if error == root or any(shown(child) in _TESTS | _GROUPS for child in error.children):
            raise make_syntax_error(error)
    parts = list(_Reader(forms).parts(root, (), ""))
    if directives := forms.directives.for_the_file:
        text = "\n".join(directives).encode(errors="replace").decode()
        parts.insert(0, Part("(directives)", "effect", (), short_digest(directives), text))
    return parts


class _Reader:
    def __init__(self, forms: Forms) -> None:
        self._forms = forms

    def parts(self, block: Node, groups: tuple[str, ...], pattern: str) -> Iterator[Part]:
        """`pattern` is a glob for the titles of the groups."""
        prefix = f"{groups[-1]} > " if groups else ""
        exports = []
        for node in (node for node in code_in(block) if node.type != "empty_statement"):
            call = node.named_children[0] if node.type == "expression_statement" else node
            if (callee := _callee(call)) in _TESTS | _GROUPS and (arguments := _arguments(call)):
                title, as_glob = _title(call, arguments[0])
                bodies = [given.child_by_field_name("body") for given in arguments if given.type in _FUNCTIONS]
                if callee in _GROUPS and bodies and bodies[-1] and bodies[-1].type == "statement_block":
                    head = self._part(prefix + title, "group", groups, node, [arguments[0], bodies[-1]])
                    yield head._replace(text=head.text.partition("\n")[0])
                    yield from self.parts(bodies[-1], (*groups, head.key), f"{pattern}{as_glob} > ")
                else:
                    test = self._part(TEST_MARK + prefix + title, "test", groups, node, [arguments[0]])
                    is_literal = pattern + as_glob == glob.escape(prefix + title) and callee in _TESTS
                    yield test if is_literal else test._replace(pattern=f"{TEST_MARK}{pattern}{as_glob}*")
            elif node.type == "import_statement" and (names := _names_imported(node)):
                yield from (self._import(name, groups, node, name) for name in names)
            elif node.type == "export_statement" and (entries := entries_of(node)):
                exports += [(entry, shown(node)) for entry in entries]
            elif names := _names_bound(node):
                yield from self._definitions(node, names, prefix, groups)
            elif any(_callee(inner) in _TESTS for inner in walk(node)):
                # A loop that makes tests.
                made = self._part("", "test", groups, node)
                yield made._replace(key=TEST_MARK + prefix + made.shape, pattern=f"{TEST_MARK}{pattern}*")
            else:
                effect = self._part("", "effect", groups, node)
                yield effect._replace(key=prefix + effect.shape)
        for entry, text in sorted(exports):
            shape = short_digest(self._forms.of_entry(entry))
            yield Part(f"export {entry.name}", "definition", groups, shape, text, uses=frozenset([entry.member]))

    def _part(self, key: str, role: Role, groups: tuple[str, ...], node: Node, without: Sequence[Node] = ()) -> Part:
        inside = list(walk(node, without))
        local = {name for inner in inside[1:] for name in _names_bound(inner)}
        uses = frozenset(shown(inner) for inner in inside if inner.type in NAMES) - local
        is_own_call = (inner for inner in inside if inner.type == "call_expression" and _callee(inner) not in _TESTS)
        calls = frozenset(one_spelling(call) for call in is_own_call if role == "test")
        text = " " * node.start_point.column + shown(node)
        return Part(key, role, groups, short_digest(self._forms.of(node, without)), text, uses=uses, calls=calls)

    def _definitions(self, node: Node, names: list[str], prefix: str, groups: tuple[str, ...]) -> Iterator[Part]:
        whole = self._part("", "definition", groups, node)
        for name in names:
            if _is_require(node) or entries_of(node):
                yield self._import(prefix + name, groups, node, name)._replace(text=whole.text)
            else:
                yield whole._replace(key=prefix + name, binds=frozenset([name]))

    def _import(self, key: str, groups: tuple[str, ...], node: Node, name: str) -> Part:
        """One part for each name, so that a further name in the same statement changes none of the others."""
        form = [self._forms.of_entry(entry) for entry in entries_of(node) if entry.name == name] or self._forms.of(node)
        return Part(key, "import", groups, short_digest(form), shown(node), frozenset([name]))


def _names_imported(statement: Node) -> list[str]:
    names = (inner for inner in walk(statement) if inner.type == "identifier")
    return [shown(n) for n in names if not n.parent or n.parent.child_by_field_name("alias") in (None, n)]


def _is_require(node: Node) -> bool:
    """As in `const ... = require(...)`."""
    values = [child.child_by_field_name("value") for child in node.named_children]
    return len(values) == 1 and values[0] is not None and _callee(values[0]) == "require"


def _names_bound(node: Node) -> list[str]:
    if node.type == "export_statement":
        declaration = node.child_by_field_name("declaration")
        return _names_bound(declaration) if declaration else []
    if not node.type.endswith("_declaration"):
        return []
    declared = [child for child in node.named_children if child.type == "variable_declarator"] or [node]
    names = filter(None, (one.child_by_field_name("name") for one in declared))
    return [shown(inner) for name in names for inner in walk(name) if inner.type in NAMES]


def _callee(node: Node) -> str:
    """The name at the start of a call such as `test.skip.each(rows)(...)`."""
    start: Node | None = node if node.type == "call_expression" else None
    while start and start.type in ("call_expression", "member_expression"):
        start = start.child_by_field_name("function") or start.child_by_field_name("object")
    return shown(start) if start and start.type == "identifier" else ""


def _arguments(call: Node) -> list[Node]:
    given = call.child_by_field_name("arguments")
    return code_in(given) if given else []


def _title(call: Node, given: Node) -> tuple[str, str]:
    """As it is written, and as a glob."""
    if given.type not in ("string", "template_string"):
        return one_spelling(given), "*"
    title, function = unquoted(given), call.child_by_field_name("function")
    is_filled_in = given.type == "template_string" or (function is not None and function.type == "call_expression")
    return title, "*".join(map(glob.escape, _PLACEHOLDER.split(title) if is_filled_in else [title]))


def loadable(path: str, content: bytes, other: bytes) -> bytes:
    """The file with the imports of the `other` version in place of its own, since those are known to load."""

    def imports(text: bytes) -> list[Node]:
        return [n for n in parse_tolerant(path, text).named_children if n.type == "import_statement" or _is_require(n)]

    own = imports(content)
    if not own or not other:
        return content
    for node in reversed(own):
        borrowed = b";\n".join([*(found.text or b"" for found in imports(other)), b""]) if node == own[0] else b""
        content = content[: node.start_byte] + borrowed + content[node.end_byte :]
    return content
