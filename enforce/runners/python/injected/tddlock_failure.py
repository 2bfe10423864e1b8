"""Gathers the facts about an exception that say whose fault it is. The verdict is made elsewhere."""

from __future__ import annotations

import ast
import difflib
import linecache
import re
import sys
import traceback
import warnings
from importlib.util import resolve_name
from types import FrameType, ModuleType
from typing import Any

from tddlock_events import relative

MOST_OUTPUT_LINES = 40
CONTEXT_LINES = 5


def output_of(report: Any) -> str:
    """The end of the failure as pytest shows it, then the end of what the test printed."""
    lines = [line for line in report.longreprtext.splitlines() if line.strip()]
    if lines and lines[0].startswith(("def ", "async def ", "@")):
        lines[0] = "    " + lines[0]  # pytest strips the text, and so the first line's margin.
    # A syntax error is shown from the top of pytest's own import machinery.
    if lines and "_pytest" in lines[0]:
        own = (n for n, line in enumerate(lines) if line.endswith(": in <module>") or line.startswith("E "))
        lines = lines[next(own, 0) :]
    # pytest prints each function from its first line down to the one marked `>`.
    marks = [index for index, line in enumerate(lines) if line.startswith(">")]
    shown = lines[max(0, marks[0] - CONTEXT_LINES) if marks else 0 :][-MOST_OUTPUT_LINES:]
    for title, text in report.sections[-2:]:
        shown += [f"-- {title} --", *text[-2000:].splitlines()[-10:]]
    return "\n".join(line[:300] for line in shown)


def traceback_of(
    error: BaseException,
) -> str:
    """The project's own frames, and the exception."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if relative(frame.filename)]
    told = traceback.format_exception_only(type(error), error)
    lines = "".join(traceback.format_list(frames[-4:])).splitlines() + "".join(told).splitlines()
    return "\n".join(line[:300] for line in lines[:MOST_OUTPUT_LINES] if line.strip(" ^~"))


def describe(error: BaseException | None, phase: str, test: Any) -> dict[str, Any]:
    # pytest wraps what went wrong in an import; the cause is the real exception.
    while error is not None and type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
        error = error.__cause__
    if error is None:
        return {"phase": phase}
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in frames if relative(frame.f_code.co_filename)]
    facts: dict[str, Any] = {
        "phase": phase,
        "types": [kind.__name__ for kind in type(error).__mro__[:-1]],
        "frames": [[relative(frame.f_code.co_filename), frame.f_code.co_name] for frame, _ in own[-30:]],
    }
    try:
        facts["message"] = str(error)[:500]
        facts["name"] = error.name if isinstance(error, ImportError) else None
        owner = _owner(error, frames[-1][0]) if frames else None
        facts["owner"] = relative(error.filename if isinstance(error, SyntaxError) else _file_of(owner))
        if own:
            frame, line = own[-1]
            facts["misspelled"] = not facts["owner"] and _misspelled(error, owner, frame, line)
            is_test = frame.f_code.co_name == getattr(test, "__name__", None)
            facts["unconditional"] = is_test and _unconditional(frame, line)
    except Exception:
        pass  # The objects are the project's, and looking at them can raise. Fewer facts mean "unsure".
    return facts


def _owner(error: BaseException, last: FrameType) -> object:
    """The module, object or function that lacks what the test asked for."""
    message = str(error)
    if isinstance(error, ImportError):
        return sys.modules.get(error.name or "")
    if isinstance(error, NameError):
        return _star_imported(message, last)
    if isinstance(error, AttributeError):
        if last.f_code.co_name == "get_original":  # mock.patch of a name that does not exist
            return last.f_locals.get("target")
        if "monkeypatch" in last.f_code.co_filename:
            return last.f_locals.get("target", last.f_locals.get("obj"))
        if getattr(error, "name", None):
            return getattr(error, "obj", None)
        # Python 3.9 says who the owner is in the message alone.
        named = re.match(r"(?:module|type object)? ?'([\w.]+)'", message)
        values: list[object] = [*last.f_locals.values(), *last.f_globals.values(), "", [], {}]
        values += [member for value in values if isinstance(value, ModuleType) for member in vars(value).values()]
        same_name = (v for v in values if named and named.group(1) in (getattr(v, "__name__", 0), type(v).__name__))
        return next(same_name, None)
    called = re.match(r"(\w+)[\w.]*\(\)", message) if isinstance(error, TypeError) else None
    return last.f_globals.get(called.group(1)) if called else None


def _star_imported(message: str, frame: FrameType) -> object:
    """The module of the project's from which `import *` would bring the name, if it had it."""
    name = message.partition("'")[2].partition("'")[0]
    is_package = name in getattr(sys, "stdlib_module_names", ()) or name in sys.modules
    is_forgotten_import = is_package and f"{name}." in linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    if is_forgotten_import or difflib.get_close_matches(name, frame.f_code.co_varnames, 1, 0.8):
        return None
    modules = _star_imports_of(frame.f_globals)
    # A helper of the tests may pass the names on, so the last module in the chain counts.
    for module in modules:
        modules += [inner for inner in _star_imports_of(vars(module)) if inner not in modules]
    own = [module for module in modules if relative(_file_of(module))]
    return next((module for module in reversed(own) if "test" not in module.__name__), None)


def _star_imports_of(scope: dict[str, Any]) -> list[ModuleType]:
    modules = []
    package = getattr(scope.get("__spec__"), "parent", None)
    for node in parse_file(scope.get("__file__") or ""):
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            name = resolve_name("." * node.level + (node.module or ""), package)
            if name in sys.modules:
                modules.append(sys.modules[name])
    return modules


def parse_file(file: str) -> list[ast.AST]:
    """Return every node of `file`, or none if it cannot be parsed. Importing it then reports the error."""
    try:
        with open(file, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(ast.walk(ast.parse(stream.read())))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []


def _file_of(owner: object) -> object:
    if not isinstance(owner, ModuleType):
        defined_in = owner.__module__ if callable(owner) and hasattr(owner, "__name__") else type(owner).__module__
        owner = sys.modules.get(defined_in)
    scope = getattr(owner, "__dict__", {})
    # A namespace package is only a directory.
    return scope.get("__file__") or next((f"{path}/__init__.py" for path in scope.get("__path__", ())), None)


def _misspelled(error: BaseException, owner: object, frame: FrameType, line: int) -> bool:
    """As in `"a".uper()`. A value that merely has the wrong type, such as None from a stub, is no typo."""
    missing = re.search(r"has no attribute '(\w+)'", str(error)) if isinstance(error, AttributeError) else None
    if missing is None or owner is None:
        return False
    name = missing.group(1)
    is_called = f".{name}(" in linecache.getline(frame.f_code.co_filename, line)
    return (is_called or isinstance(owner, ModuleType)) and bool(difflib.get_close_matches(name, dir(owner), 1, 0.8))


def _unconditional(frame: FrameType, line: int) -> bool:
    """Whether the test failed on a statement that it cannot get past and cannot avoid."""
    module = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    for function in ast.walk(module):
        if not isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)) or function.name != frame.f_code.co_name:
            continue
        for index, statement in enumerate(function.body):
            if statement.lineno <= line <= (statement.end_lineno or line):
                earlier = (node for before in function.body[:index] for node in ast.walk(before))
                return _always_fails(statement) and not any(isinstance(node, ast.Return) for node in earlier)
    return False


def _always_fails(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assert):
        return _is_constant(statement.test)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        called = ast.unparse(statement.value.func)
        if called.startswith("self.assert"):
            return all(_is_constant(argument) for argument in statement.value.args)
        return called in ("fail", "pytest.fail", "self.fail")
    return isinstance(statement, ast.Raise)


def _is_constant(expression: ast.expr) -> bool:
    return not any(isinstance(node, ast.Name) for node in ast.walk(expression))
