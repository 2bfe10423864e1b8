"""Serializes Python's syntax tree from a fixed table of fields, so that a stored digest outlives the interpreter."""

import ast
import re
import warnings
from collections.abc import Collection

# Part of the stored format. Operators, contexts, `pass`, `break` and `continue` have no fields.
NODE_FIELDS: dict[str, tuple[str, ...]] = {
    "Module": ("body", "type_ignores"),
    "FunctionDef": ("name", "args", "body", "decorator_list", "returns", "type_params"),
    "AsyncFunctionDef": ("name", "args", "body", "decorator_list", "returns", "type_params"),
    "ClassDef": ("name", "bases", "keywords", "body", "decorator_list", "type_params"),
    "Return": ("value",),
    "Delete": ("targets",),
    "Assign": ("targets", "value"),
    "TypeAlias": ("name", "type_params", "value"),
    "AugAssign": ("target", "op", "value"),
    "AnnAssign": ("target", "annotation", "value", "simple"),
    "For": ("target", "iter", "body", "orelse"),
    "AsyncFor": ("target", "iter", "body", "orelse"),
    "While": ("test", "body", "orelse"),
    "If": ("test", "body", "orelse"),
    "With": ("items", "body"),
    "AsyncWith": ("items", "body"),
    "Match": ("subject", "cases"),
    "Raise": ("exc", "cause"),
    "Try": ("body", "handlers", "orelse", "finalbody"),
    "TryStar": ("body", "handlers", "orelse", "finalbody"),
    "Assert": ("test", "msg"),
    "Import": ("names", "is_lazy"),
    "ImportFrom": ("module", "names", "level", "is_lazy"),
    "Global": ("names",),
    "Nonlocal": ("names",),
    "Expr": ("value",),
    "BoolOp": ("op", "values"),
    "NamedExpr": ("target", "value"),
    "BinOp": ("left", "op", "right"),
    "UnaryOp": ("op", "operand"),
    "Lambda": ("args", "body"),
    "IfExp": ("test", "body", "orelse"),
    "Dict": ("keys", "values"),
    "Set": ("elts",),
    "ListComp": ("elt", "generators"),
    "SetComp": ("elt", "generators"),
    "DictComp": ("key", "value", "generators"),
    "GeneratorExp": ("elt", "generators"),
    "Await": ("value",),
    "Yield": ("value",),
    "YieldFrom": ("value",),
    "Compare": ("left", "ops", "comparators"),
    "Call": ("func", "args", "keywords"),
    "FormattedValue": ("value", "conversion", "format_spec"),
    "Interpolation": ("value", "str", "conversion", "format_spec"),
    "TemplateStr": ("values",),
    "Attribute": ("value", "attr", "ctx"),
    "Subscript": ("value", "slice", "ctx"),
    "Starred": ("value", "ctx"),
    "Name": ("id", "ctx"),
    "List": ("elts", "ctx"),
    "Tuple": ("elts", "ctx"),
    "Slice": ("lower", "upper", "step"),
    "comprehension": ("target", "iter", "ifs", "is_async"),
    "ExceptHandler": ("type", "name", "body"),
    "arguments": ("posonlyargs", "args", "vararg", "kwonlyargs", "kw_defaults", "kwarg", "defaults"),
    "arg": ("arg", "annotation"),
    "keyword": ("arg", "value"),
    "alias": ("name", "asname"),
    "withitem": ("context_expr", "optional_vars"),
    "match_case": ("pattern", "guard", "body"),
    "MatchValue": ("value",),
    "MatchSingleton": ("value",),
    "MatchSequence": ("patterns",),
    "MatchMapping": ("keys", "patterns", "rest"),
    "MatchClass": ("cls", "patterns", "kwd_attrs", "kwd_patterns"),
    "MatchStar": ("name",),
    "MatchAs": ("pattern", "name"),
    "MatchOr": ("patterns",),
    "TypeVar": ("name", "bound", "default_value"),
    "ParamSpec": ("name", "default_value"),
    "TypeVarTuple": ("name", "default_value"),
}


def parse_python(content: bytes, feature_version: tuple[int, int] | None = None) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(content, feature_version=feature_version)


def serialize_node(node: object, omitted_fields: Collection[str] = ()) -> object:
    """Return `node` as JSON data, without positions, empty fields and `omitted_fields`."""
    if isinstance(node, list):
        return [serialize_node(item, omitted_fields) for item in node]
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
        return ["docstring", _normalize_docstring(node.value.value)]
    if isinstance(node, ast.JoinedStr):
        segments = [segment for segment in node.values if getattr(segment, "value", None) != ""]
        return ["f", serialize_node(segments, omitted_fields)]
    class_name = type(node).__name__
    known_fields = NODE_FIELDS.get(class_name, ())
    # A field from a later Python counts only where it is set, so new syntax is an edit and old syntax keeps its digest.
    later_fields = [name for name in node._fields if name not in known_fields and getattr(node, name, None)]
    fields = {}
    for name in (*known_fields, *later_fields):
        value = getattr(node, name, None)
        if name not in omitted_fields and value not in (None, []):
            fields[name] = serialize_node(value, omitted_fields)
    return [class_name, fields]


def _normalize_docstring(text: str) -> str:
    """Formatters reindent docstrings and trim their lines."""
    return re.sub(r"[ \t]*\n[ \t]*", "\n", text.strip())
