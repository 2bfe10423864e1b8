"""Finds the tests, fixtures and assertion helpers that a Python module defines."""

import ast
from collections.abc import Iterator, Sequence

from enforce.runners.python.imports import get_last_name, parse_module

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_ASSERTION_PREFIXES = ("assert", "check", "expect", "verify")


def list_test_names(text: str) -> list[str]:
    """Return the test classes, methods and functions of the source `text`, as they appear in a test id."""
    module = parse_module(text)
    return list(_find_test_names(module.body, "")) if module else []


def _find_test_names(body: Sequence[ast.stmt], prefix: str) -> Iterator[str]:
    for node in body:
        if isinstance(node, _Function) and node.name.startswith("test"):
            yield prefix + node.name
        elif isinstance(node, ast.ClassDef):
            members = list(_find_test_names(node.body, f"{prefix}{node.name}::"))
            is_test_case = any(get_last_name(base).endswith("TestCase") for base in node.bases)
            if members or is_test_case or node.name.startswith("Test"):
                yield from (prefix + node.name, *members)


def list_defined_names(module: ast.Module) -> list[str]:
    """Return the name of each function and class, at any depth."""
    return [node.name for node in ast.walk(module) if isinstance(node, _Function | ast.ClassDef)]


def may_define_tests(text: str) -> bool:
    """True also if `text` cannot be parsed."""
    module = parse_module(text)
    return module is None or any(name.startswith(("test", "Test")) for name in list_defined_names(module))


def has_plain_tests(module: ast.Module) -> bool:
    """Whether `module` has a test function or a test class without a base, which unittest does not collect.

    A class with no test method is a helper, and one that another class in `module` inherits from is a mixin.
    """
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    inherited_names = {get_last_name(base) for node in classes for base in node.bases}
    for node in module.body:
        if isinstance(node, _Function) and node.name.startswith("test") and node.name != "test_suite":
            return True
        if isinstance(node, ast.ClassDef) and node.name.startswith("Test") and node.name not in inherited_names:
            base_names = set(map(get_last_name, node.bases))
            if base_names <= {"object"} and any(_find_test_names(node.body, "")):
                return True
    return False


def has_test_methods(module: ast.Module) -> bool:
    for node in ast.walk(module):
        if isinstance(node, _Function) and node.name.startswith("test"):
            parameters = [*node.args.posonlyargs, *node.args.args]
            if parameters and parameters[0].arg == "self":
                return True
    return False


def is_test_support(module: ast.Module) -> bool:
    """Whether `module` defines a fixture, calls assertion methods, or has only assertion helpers."""
    functions = [node for node in module.body if isinstance(node, _Function)]
    has_only_helpers = bool(functions) and all(map(_is_assertion_helper, functions))
    return has_only_helpers or any(map(_is_test_construct, ast.walk(module)))


def _is_test_construct(node: ast.AST) -> bool:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            decorators = (found.func if isinstance(found, ast.Call) else found for found in node.decorator_list)
            return any(get_last_name(decorator) == "fixture" for decorator in decorators)
        case ast.Attribute(ast.Name("self"), name):
            return name.startswith("assert") and name.removeprefix("assert")[:1].isupper()
        case ast.Attribute(ast.Call(ast.Name("expect"))):
            return True
    return False


def _is_assertion_helper(function: _Function) -> bool:
    nodes = list(ast.walk(function))
    if not function.name.removeprefix("_").startswith(_ASSERTION_PREFIXES):
        return False
    returns_value = any(isinstance(node, ast.Return) and node.value for node in nodes)
    return not returns_value and any(isinstance(node, ast.Assert) for node in nodes)
