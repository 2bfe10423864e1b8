"""The outline of a Python test file, and a version of it that loads on code which lacks some of its imports."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from importlib.util import decode_source

from enforce.rules.syntax.outline import TEST_MARK, Part, Role, short_digest
from enforce.rules.syntax.python_form import DEFAULT_OPTIONS, FormOptions, form_of
from enforce.rules.syntax.python_imports import Import, ImportOrder, make_eager, single_imports
from enforce.rules.syntax.python_nodes import parse_python

_Function = ast.FunctionDef | ast.AsyncFunctionDef
# pytest and unittest look for these names themselves.
_ACTS_UNASKED = re.compile(r"pytest_\w+|pytestmark|collect_ignore\w*|__\w+__|(async)?(set_?up|tear_?down)\w*", re.I)


def parts_of(content: bytes, options: FormOptions = DEFAULT_OPTIONS) -> list[Part]:
    return list(_Reader(decode_source(content).split("\n"), options).parts(parse_python(content).body, ()))


class _Reader:
    def __init__(self, lines: Sequence[str], options: FormOptions) -> None:
        self._lines, self._imports = lines, ImportOrder(lines, options.keeps_lazy)
        self._options = options

    def parts(self, body: Sequence[ast.stmt], groups: tuple[str, ...]) -> Iterator[Part]:
        prefix = f"{groups[-1]}::" if groups else ""
        for node in self._imports.sorted(body):
            first = min([node.lineno, *(decorator.lineno for decorator in _decorators(node))])
            text = "\n".join(self._lines[first - 1 : node.end_lineno])
            if isinstance(node, Import):
                for name, single in self._imports.split_import(node):
                    key = ast.unparse(make_eager(single)) if name == "*" or "." in name else name
                    role: Role = "effect" if name == "*" or self._imports.is_fixed(node) else "import"
                    yield self._part(prefix + key, role, groups, single, ast.unparse(single), name)
            elif isinstance(node, ast.ClassDef):
                head, text = _without_name(node), "\n".join(self._lines[first - 1 : node.lineno])
                head.body = []
                yield self._part(prefix + node.name, "group", groups, head, text, node.name)
                yield from self.parts(node.body, (*groups, prefix + node.name))
            elif isinstance(node, _Function) and node.name.startswith("test") and not _is_decorated(node, "fixture"):
                yield self._part(TEST_MARK + prefix + node.name, "test", groups, _without_name(node), text)
            elif name := _name_bound(node):
                # Whatever a class holds besides methods may be read by a base class in another file.
                acts = _ACTS_UNASKED.fullmatch(name) or _is_decorated(node, "autouse=True")
                is_effect = acts or (groups and not isinstance(node, _Function))
                yield self._part(prefix + name, "effect" if is_effect else "definition", groups, node, text, name)
            elif not isinstance(node, ast.Pass) and not _is_docstring(node):
                effect = self._part("", "effect", groups, node, text)
                yield effect._replace(key=prefix + effect.shape)

    def _part(self, key: str, role: Role, groups: tuple[str, ...], node: ast.stmt, text: str, name: str = "") -> Part:
        calls = frozenset(ast.unparse(call) for call in ast.walk(node) if isinstance(call, ast.Call) and role == "test")
        shape = short_digest(form_of(node, self._imports, self._options))
        return Part(key, role, groups, shape, text, frozenset({name} - {""}), _uses(node), calls)


def _without_name(node: ast.ClassDef | _Function) -> ast.ClassDef | _Function:
    nameless = copy.copy(node)
    nameless.name = ""
    return nameless


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_decorated(node: ast.stmt, word: str) -> bool:
    return any(word in ast.unparse(decorator).replace("usefixtures", "") for decorator in _decorators(node))


def _decorators(node: ast.stmt) -> list[ast.expr]:
    return getattr(node, "decorator_list", [])


def _name_bound(node: ast.stmt) -> str:
    if isinstance(node, _Function):
        return node.name
    if isinstance(node, ast.TypeAlias):
        return node.name.id
    target = node.targets[0] if isinstance(node, ast.Assign) and len(node.targets) == 1 else None
    target = node.target if isinstance(node, ast.AnnAssign | ast.AugAssign) else target
    return target.id if isinstance(target, ast.Name) else ""


def _uses(node: ast.stmt) -> frozenset[str]:
    """Names that it reads, with its arguments and the words in its decorators, which may name fixtures."""
    inside = list(ast.walk(node))
    names = [name for name in inside if isinstance(name, ast.Name)]
    local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    members = {a.attr for a in inside if isinstance(a, ast.Attribute) and getattr(a.value, "id", "") in ("self", "cls")}
    arguments = {argument.arg for argument in inside if isinstance(argument, ast.arg)}
    marks = (ast.unparse(decorator) for decorator in _decorators(node))
    fixtures = {word for mark in marks if "usefixtures" in mark for word in re.findall(r"\w+", mark)}
    dotted_names = {_get_dotted_name(inner) for inner in inside if isinstance(inner, ast.Attribute)} - {""}
    return frozenset({name.id for name in names} - local | members | arguments | fixtures | dotted_names)


def _get_dotted_name(node: ast.expr) -> str:
    """Return `a.b` for that expression, which `import a.b` binds. Return "" if `node` is no chain of names."""
    attributes = list[str]()
    while isinstance(node, ast.Attribute):
        attributes.insert(0, node.attr)
        node = node.value
    return ".".join([node.id, *attributes]) if isinstance(node, ast.Name) else ""


def loadable(content: bytes, other: bytes) -> bytes:
    """Each import that fails is taken from the `other` version of the file, or left out with what needs it."""
    imports = (node for node in parse_python(other).body if isinstance(node, Import))
    others = {name: make_eager(single) for node in imports for name, single in single_imports(node)}
    module, body = parse_python(content), list[ast.stmt]()
    for node in module.body:
        if _is_docstring(node) or getattr(node, "module", "") == "__future__":
            body.append(node)
        elif any(isinstance(inner, Import) and inner.is_lazy for inner in ast.walk(node)):
            # A lazy import cannot fail while the file loads, and is a SyntaxError inside `try`.
            body.append(node)
        elif isinstance(node, Import):
            for name, single in single_imports(node):
                body.append(_tried(single, _tried(others[name], ast.Pass()) if name in others else ast.Pass()))
        else:
            body.append(_tried(node, ast.Pass()))
    module.body = body
    return ast.unparse(module).encode()


def _tried(statement: ast.stmt, otherwise: ast.stmt) -> ast.Try:
    missing = ast.parse("(ImportError, NameError, AttributeError)", mode="eval").body
    return ast.Try([statement], [ast.ExceptHandler(missing, None, [otherwise])], [], [])
