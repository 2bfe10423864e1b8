"""Extracts the module names that one file refers to: in imports, in strings, and in names computed at run time."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from enforce.rules.module_index import ModuleReferences
from enforce.runners.python.imports import find_imports, get_last_name, parse_module

_DOTTED_NAME = re.compile(r"(?<![\w.])\.*[^\W\d][\w.]*")
_ENTRY_POINT = re.compile(r":\w")
_FORMAT_FIELD = re.compile(r"[{%]")
# Functions that look a module up without `importlib`, so the recorder cannot observe it once the module is loaded.
_IMPORT_FUNCTIONS = ("__import__", "import_string", "cached_import", "importorskip")
# pytest's `monkeypatch` takes a dotted path when it is given this many arguments.
_MONKEYPATCH_ARGUMENT_COUNTS = {"setattr": 2, "delattr": 1}


def extract_source_references(source: bytes) -> ModuleReferences | None:
    """Return None if `source` cannot be parsed."""
    module = parse_module(source)
    if module is None:
        return None
    nodes = list(_walk_executable(module))
    imports = {"." * found.level + name for found in find_imports(nodes) for name in found.dotted_names}
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    constants = _find_string_constants(module, nodes)
    has_computed_import = False
    for argument in filter(None, map(_get_module_name_argument, nodes)):
        prefix, is_complete = _evaluate_prefix(argument, constants)
        strings.add(prefix)
        if not is_complete and "." not in prefix.lstrip("."):
            has_computed_import = True
    names = {name for string in strings for name in _find_dotted_names(string)}
    return ModuleReferences(sorted(imports), sorted(names), has_computed_import)


def extract_data_references(content: bytes) -> ModuleReferences:
    """For a data file, such as a logging config, whose dotted names a library may import."""
    if b"\0" in content:
        return ModuleReferences([], [], False)
    names = {name.strip(".") for name in _find_dotted_names(content.decode(errors="replace"))}
    return ModuleReferences([], sorted(names), False)


def _find_dotted_names(text: str) -> Iterator[str]:
    """A word without a dot counts only as the whole of `text`, or as the module of `module:attribute`."""
    for match in _DOTTED_NAME.finditer(text):
        if "." in match[0] or match[0] == text or _ENTRY_POINT.match(text, match.end()):
            yield match[0]


def _walk_executable(module: ast.Module) -> Iterator[ast.AST]:
    """Like `ast.walk`, without docstrings and the bodies of `if TYPE_CHECKING`."""
    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.If) and get_last_name(node.test) == "TYPE_CHECKING":
            pending += node.orelse
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            pending += ast.iter_child_nodes(node)


def _find_string_constants(module: ast.Module, nodes: list[ast.AST]) -> dict[str, str]:
    """Return the top-level string variables whose name is bound only once in the file."""
    binding_counts = Counter(node.arg for node in nodes if isinstance(node, ast.arg))
    binding_counts.update(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    constants = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(value))) if binding_counts[name] == 1:
                constants[name] = value
    return constants


def _get_module_name_argument(node: ast.AST) -> ast.expr | None:
    """Return the expression that names the module which `node` looks up, if `node` is such a lookup."""
    match node:
        case ast.Subscript(table, key, ast.Load()) if _is_module_table(table):
            return None if _names_known_module(key) else key
        case ast.Call(ast.Attribute(table, "get"), [key, *_]) if _is_module_table(table):
            return None if _names_known_module(key) else key
        case ast.Call(function, arguments, keywords) if _takes_dotted_path(node):
            if get_last_name(function) == "__import__" and (len(arguments) > 1 or keywords):
                return node  # `fromlist` and `level` can select modules that the first argument does not name.
            return arguments[0] if arguments else node
    return None


def _is_module_table(expression: ast.expr) -> bool:
    match expression:
        case ast.Attribute(ast.Name("sys" | "_sys"), "modules"):
            return True
    return False


def _names_known_module(key: ast.expr) -> bool:
    """`__name__` is this module, and `value.__module__` defines a value that the code already has."""
    return get_last_name(key) in ("__name__", "__module__")


def _takes_dotted_path(call: ast.Call) -> bool:
    match call.func:
        case ast.Name("patch"):
            return True
        case ast.Attribute(owner, "patch"):
            return "mock" in get_last_name(owner)
        case ast.Attribute(_, name) if name in _MONKEYPATCH_ARGUMENT_COUNTS:
            value_count = sum(keyword.arg != "raising" for keyword in call.keywords)
            return len(call.args) + value_count == _MONKEYPATCH_ARGUMENT_COUNTS[name]
    return get_last_name(call.func) in _IMPORT_FUNCTIONS


def _evaluate_prefix(expression: ast.expr, constants: Mapping[str, str]) -> tuple[str, bool]:
    """Return the constant start of a string expression, and whether that is its whole value."""
    match expression:
        case ast.Constant(str(value)):
            return value, True
        case ast.Name(name) if name in constants:
            return constants[name], True
        case ast.BinOp(ast.Constant(str(template)), ast.Mod()):
            return _FORMAT_FIELD.split(template)[0], False
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format")):
            return _FORMAT_FIELD.split(template)[0], False
        case ast.FormattedValue(inner, -1, None):
            parts = [inner]
        case ast.BinOp(left, ast.Add(), right):
            parts = [left, right]
        case ast.JoinedStr(values):
            parts = values
        case _:
            return "", False
    prefix = ""
    for part in parts:
        text, is_complete = _evaluate_prefix(part, constants)
        prefix += text
        if not is_complete:
            return prefix, False
    return prefix, True
