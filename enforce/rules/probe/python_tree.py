"""Builds the probe's syntax tree for Python, from the standard library's `ast`."""

import ast
import re
import warnings
from collections.abc import Iterable, Sequence

from enforce.rules.probe.python_source import PythonSource
from enforce.rules.probe.tree import Node, SyntaxTree

_KINDS: dict[type[ast.AST], str] = {
    ast.Module: "module",
    ast.Expr: "expression_statement",
    ast.Return: "return",
    ast.Raise: "raise",
    ast.Assert: "assert",
    ast.Delete: "delete",
    ast.Break: "break",
    ast.Continue: "continue",
    ast.ExceptHandler: "handler",
    ast.Name: "identifier",
    ast.Subscript: "subscript",
    ast.IfExp: "ternary",
    ast.Await: "wrapper",
    ast.ListComp: "list_comprehension",
    ast.withitem: "with_item",
    ast.MatchOr: "pattern_alternatives",
    ast.MatchSequence: "sequence",
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), "loop"),
    **dict.fromkeys((ast.With, ast.AsyncWith), "with"),
    **dict.fromkeys((ast.Try, ast.TryStar), "try"),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), "yield"),
    **dict.fromkeys((ast.FormattedValue, ast.Interpolation), "interpolation"),
}
# The role of a child, by the name of its field in `ast`.
_ROLES = {
    "test": "condition",
    "target": "left",
    "iter": "right",
    "slice": "index",
    "context_expr": "value",
    "optional_vars": "target",
}
_ROLES_BY_KIND = {"ternary": {"body": "consequence", "orelse": "alternative"}, "subscript": {"value": "object"}}
_CLAUSE_KEYWORDS = {"orelse": "else", "finalbody": "finally"}
_WITHOUT_NODES = (ast.expr_context, ast.operator, ast.boolop, ast.unaryop, ast.cmpop, ast.arguments)
_NAME = re.compile(rb"[\w\x80-\xff]+")

type _Child = tuple[str, Node | None]


def build_python_tree(content: bytes) -> SyntaxTree:
    """`content` is in UTF-8. Raise what `ast.parse` raises."""
    source = PythonSource(content)
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(source.normalized_text)
    return SyntaxTree(_Builder(source).build_root(module))


class _Builder:
    def __init__(self, source: PythonSource) -> None:
        self._source = source
        self._nodes: dict[ast.AST, Node] = {}

    def build_root(self, module: ast.Module) -> Node:
        # In reverse breadth-first order every child is built before its parent, with no recursion.
        for syntax in reversed(list(ast.walk(module))):
            if not isinstance(syntax, _WITHOUT_NODES):
                self._nodes[syntax] = self._build_node(syntax)
        return self._nodes[module]

    def _build_node(self, syntax: ast.AST) -> Node:
        match syntax:
            case ast.Constant() | ast.MatchSingleton():
                return self._build_constant(syntax)
            case ast.JoinedStr() | ast.TemplateStr():
                return self._build_interpolated_string(syntax)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self._build_definition(syntax)
            case ast.Lambda():
                children = [("parameters", self._build_parameters(syntax.args)), ("body", self._take(syntax.body))]
                return self._create_at("lambda", syntax, children)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                return self._build_assignment(syntax)
            case ast.TypeAlias():
                return self._create_at("type", syntax)
            case ast.If():
                return self._build_if(syntax)
            case ast.Match():
                cases = self._create_around("switch_body", [("", self._take(case)) for case in syntax.cases])
                return self._create_at("switch", syntax, [("value", self._take(syntax.subject)), ("body", cases)])
            case ast.match_case():
                return self._build_case(syntax)
            case ast.MatchValue():
                return self._nodes[syntax.value]
            case ast.Call():
                return self._build_call(syntax, syntax.func, [*syntax.args, *syntax.keywords])
            case ast.MatchClass():
                return self._build_call(syntax, syntax.cls, [*syntax.patterns, *syntax.kwd_patterns])
            case ast.keyword(arg=str()):
                name = self._create_name(self._source.get_span(syntax)[0])
                return self._create_at(
                    "keyword_argument", syntax, [("name", name), ("value", self._take(syntax.value))]
                )
            case ast.Attribute():
                owner = self._take(syntax.value)
                name = self._create_name(owner.end)
                return self._create_at("member", syntax, [("object", owner), ("property", name)])
            case ast.BinOp():
                return self._build_binary([syntax.left, syntax.right])
            case ast.BoolOp():
                return self._build_binary(syntax.values)
            case ast.Compare(comparators=[right]):
                return self._build_binary([syntax.left, right])
            case ast.UnaryOp():
                return self._build_generic("not" if isinstance(syntax.op, ast.Not) else "unary", syntax)
            case ast.List(ctx=ast.Store()) | ast.Tuple(ctx=ast.Store()):
                return self._build_generic("sequence_pattern", syntax)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._build_generic("sequence", syntax)
            case ast.Dict():
                return self._create_at(
                    "mapping", syntax, map(self._build_entry, syntax.keys, syntax.values, strict=True)
                )
            case ast.MatchMapping():
                return self._create_at(
                    "mapping", syntax, map(self._build_entry, syntax.keys, syntax.patterns, strict=True)
                )
            case ast.DictComp(value=ast.expr() as value):
                clauses = [("", self._take(clause)) for clause in syntax.generators]
                return self._create_at("DictComp", syntax, [self._build_entry(syntax.key, value), *clauses])
        return self._build_generic(_KINDS.get(type(syntax), type(syntax).__name__), syntax)

    def _build_generic(self, kind: str, syntax: ast.AST) -> Node:
        """This also builds any construct that a later Python adds."""
        roles = _ROLES | _ROLES_BY_KIND.get(kind, {})
        children: list[_Child] = []
        for field, value in ast.iter_fields(syntax):
            members = value if isinstance(value, list) else [value]
            if members and isinstance(members[0], ast.stmt) and kind != "module":
                block = self._build_block(members)
                keyword = _CLAUSE_KEYWORDS.get(field)
                children.append(("", self._build_clause(keyword, block)) if keyword else ("body", block))
            else:
                built = [member for member in members if isinstance(member, ast.AST) and member in self._nodes]
                children += [(roles.get(field, ""), self._take(member)) for member in built]
        if kind == "module":
            return self._create(kind, 0, len(self._source.content), children)
        if hasattr(syntax, "lineno"):
            return self._create_at(kind, syntax, children)
        return self._create_around(kind, children)

    def _build_constant(self, syntax: ast.Constant | ast.MatchSingleton) -> Node:
        value = syntax.value
        if isinstance(value, str | bytes):
            node = self._create_at("string", syntax)
            node.string_value = value if isinstance(value, str) else value.decode("latin-1")
            return node
        if value is None or isinstance(value, bool):
            return self._create_at(str(value).lower(), syntax)
        return self._create_at("ellipsis" if value is ... else "number", syntax)

    def _build_interpolated_string(self, syntax: ast.JoinedStr | ast.TemplateStr) -> Node:
        fields = [("", self._nodes[value]) for value in syntax.values if not isinstance(value, ast.Constant)]
        node = self._create_at("string", syntax, fields)
        if not fields:
            node.string_value = "".join(self._nodes[value].string_value or "" for value in syntax.values)
        return node

    def _build_definition(self, syntax: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Node:
        """Type parameters get no nodes, since no rule reads or mutates a type."""
        name = self._create_name(self._source.get_span(syntax)[0])
        for _ in range(2 if isinstance(syntax, ast.AsyncFunctionDef) else 1):
            name = self._create_name(name.end)
        children: list[_Child] = [("name", name), ("body", self._build_block(syntax.body))]
        if isinstance(syntax, ast.ClassDef):
            children += [("", self._take(base)) for base in (*syntax.bases, *syntax.keywords)]
            definition = self._create_at("class", syntax, children)
        else:
            children.append(("parameters", self._build_parameters(syntax.args)))
            definition = self._create_at("function", syntax, children)
        decorators: list[_Child] = []
        for expression in map(self._take, syntax.decorator_list):
            start = self._source.code.rindex(b"@", 0, expression.start)
            decorators.append(("", self._create("decorator", start, expression.end, [("", expression)])))
        return self._create_around("decorated", [*decorators, ("", definition)]) if decorators else definition

    def _build_parameters(self, syntax: ast.arguments) -> Node | None:
        positional = [*syntax.posonlyargs, *syntax.args]
        defaults: dict[ast.arg, ast.expr | None] = dict(zip(syntax.kwonlyargs, syntax.kw_defaults, strict=True))
        defaults.update(zip(reversed(positional), reversed(syntax.defaults), strict=False))
        parameters: list[_Child] = []
        for parameter in filter(None, [*positional, syntax.vararg, *syntax.kwonlyargs, syntax.kwarg]):
            children: list[_Child] = [("name", self._create_name(self._source.get_span(parameter)[0]))]
            if parameter.annotation:
                children.append(("type", self._create_at("type", parameter.annotation)))
            if default := defaults.get(parameter):
                children.append(("value", self._take(default)))
            parameters.append(("", self._create_around("parameter", children)))
        return self._create_around("parameters", parameters) if parameters else None

    def _build_assignment(self, syntax: ast.Assign | ast.AnnAssign | ast.AugAssign) -> Node:
        if syntax.value is None:
            return self._create_at("type", syntax)
        targets = syntax.targets if isinstance(syntax, ast.Assign) else [syntax.target]
        children = [*(("target", self._take(target)) for target in targets), ("value", self._take(syntax.value))]
        kind = "augmented_assignment" if isinstance(syntax, ast.AugAssign) else "declaration"
        return self._create_at("expression_statement", syntax, [("", self._create_at(kind, syntax, children))])

    def _build_if(self, syntax: ast.If) -> Node:
        """`ast` nests each `elif` in the branch before it. Here they are siblings, so the depth stays constant."""
        block = self._build_block(syntax.body)
        children = [("condition", self._take(syntax.test)), ("consequence", block)]
        if self._is_elif(syntax):
            return self._create("elif", self._source.get_span(syntax)[0], block.end, children)
        remaining = syntax.orelse
        while remaining and isinstance(branch := remaining[0], ast.If) and self._is_elif(branch):
            children.append(("alternative", self._nodes[branch]))
            remaining = branch.orelse
        if remaining:
            children.append(("alternative", self._build_clause("else", self._build_block(remaining))))
        return self._create_at("if", syntax, children)

    def _is_elif(self, syntax: ast.If) -> bool:
        return self._source.code.startswith(b"elif", self._source.get_span(syntax)[0])

    def _build_case(self, syntax: ast.match_case) -> Node:
        pattern = self._create_around("pattern", [("", self._take(syntax.pattern))])
        guard = self._take(syntax.guard) if syntax.guard else None
        block = self._build_block(syntax.body)
        start = self._source.code.rindex(b"case", 0, pattern.start)
        return self._create("case", start, block.end, [("value", pattern), ("", guard), ("body", block)])

    def _build_block(self, statements: Sequence[ast.stmt]) -> Node:
        return self._create_around("block", [("", self._nodes[statement]) for statement in statements])

    def _build_clause(self, keyword: str, block: Node) -> Node:
        start = self._source.code.rindex(keyword.encode(), 0, block.start)
        return self._create(keyword, start, block.end, [("body", block)])

    def _build_call(self, syntax: ast.AST, function: ast.expr, arguments: Sequence[ast.AST]) -> Node:
        callee, end = self._take(function), self._source.get_span(syntax)[1]
        children = [("", self._take(argument, limit=end - 1)) for argument in arguments]
        argument_list = self._create("arguments", self._source.code.index(b"(", callee.end), end, children)
        return self._create_at("call", syntax, [("function", callee), ("arguments", argument_list)])

    def _build_binary(self, operands: Sequence[ast.expr]) -> Node:
        """`a or b or c` becomes `(a or b) or c`, so that each operator has a node."""
        left, *others = map(self._take, operands)
        for right in others:
            operator_span = self._source.trim_span(left.end, right.start)
            left = self._create_around("binary", [("left", left), ("right", right)])
            left.operator_span = operator_span
        return left

    def _build_entry(self, key: ast.expr | None, value: ast.AST) -> _Child:
        if key is None:
            return "", self._create_around("spread", [("", self._take(value))])
        return "", self._create_around("pair", [("key", self._take(key)), ("value", self._take(value))])

    def _take(self, syntax: ast.AST, limit: int | None = None) -> Node:
        """Return the node of `syntax` inside a node for each pair of parentheses that closes by offset `limit`."""
        node = self._nodes[syntax]
        if not isinstance(syntax, ast.expr | ast.pattern):
            return node
        while (span := self._source.find_parentheses(node.start, node.end)) and (limit is None or span[1] <= limit):
            node = self._create("parenthesized", *span, [("", node)])
        return node

    def _create_name(self, offset: int) -> Node:
        """Create a node for the first name at or after `offset`. `ast` gives such a name no position."""
        match = _NAME.search(self._source.code, offset)
        return self._create("identifier", *(match.span() if match else (offset, offset)))

    def _create_at(self, kind: str, syntax: ast.AST, children: Iterable[_Child] = ()) -> Node:
        return self._create(kind, *self._source.get_span(syntax), children)

    def _create_around(self, kind: str, children: Sequence[_Child]) -> Node:
        nodes = [node for _, node in children if node]
        return self._create(kind, min(node.start for node in nodes), max(node.end for node in nodes), children)

    def _create(self, kind: str, start: int, end: int, children: Iterable[_Child] = ()) -> Node:
        node = Node(kind, self._source, start, end)
        present = [(role, child) for role, child in children if child]
        for role, child in sorted(present, key=lambda entry: entry[1].start):
            node.add_child(child, role)
        return node
