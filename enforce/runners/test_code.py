"""Finds the code outside the test directories that only tests and runners' configs load, so that it is frozen too."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import product

from enforce.rules.kinds import Kinds
from enforce.rules.report import Report
from enforce.runners.node.imports import imported_by
from enforce.runners.node.project import CODE
from enforce.runners.protocol import ProjectTree, directories_above
from enforce.runners.python.definitions import has_test_methods, is_test_support
from enforce.runners.python.imports import find_imports, parse_module
from enforce.system.files import text_of

# These two are for JavaScript and TypeScript.
_HOLDS_TESTS = re.compile(r"""(?m)^(?!\s*(/?\*|//|#)).*(?<![.\w])(it|test)(\.\w+)?\(\s*['"`]""")
_SUPPLIES_TESTS = re.compile(
    r"""(?m)^\s*(before|after)(Each|All)\(|^\s*(await |return )?expect[(.]"""
    r"""|^(import|const) .*['"](vitest|@jest/globals|node:test)['"]"""
    r"|\bpass *[:,](?s:.{0,200}?)\bmessage *[:(,]|\bmessage *: *\(\)(?s:.{0,200}?)\bpass *[:,]"
)
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "package.json")


def with_test_code(checkout: ProjectTree, kinds: Kinds, report: Report, named: Iterable[str]) -> Report:
    """The report with those suppliers among its support that are not the product. `named` are the targets' files."""
    finder = _Finder(checkout, Kinds(kinds.policy), report)
    suppliers = {path for path in {*report.suppliers, *finder.imported_suppliers(named)} if finder.is_code(path)}
    support = {path for path in suppliers if not finder.is_product(path, suppliers)}
    # A file that did not load is reported as a failure already.
    notes = tuple(
        f"{path} cannot be parsed, so it was not searched for test code to freeze."
        for path in sorted(finder.unparsed_paths - report.unloaded)
    )
    return report._replace(
        support=report.support | support, suppliers=frozenset(suppliers - support), notes=report.notes + notes
    )


class _Finder:
    def __init__(self, checkout: ProjectTree, kinds: Kinds, report: Report) -> None:
        self._checkout, self._kinds, self._report = checkout, kinds, report
        self._text = cache(lambda path: text_of(checkout.path / path))
        self._imports = cache(self._imported_by)
        self._parse_python = cache(self._read_python)
        self.unparsed_paths: set[str] = set()

    def is_code(self, path: str) -> bool:
        is_known = path in self._report.support or path in self._report.unnameable
        return not is_known and self._kinds.of(path) == "source" and path in self._paths

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(self._checkout.paths)

    def imported_suppliers(self, named: Iterable[str]) -> set[str]:
        """A Python runner tells most suppliers itself, so there only the slice's own files are read."""
        waiting = [*filter(CODE.search, self._report.support), *self._report.unloaded, *named]
        seen, found = set(waiting), set()
        while waiting:
            for path in set(self._imports(waiting.pop())) - seen:
                seen.add(path)
                if self._kinds.of(path) == "test":
                    waiting.append(path)
                elif self._looks_like_test_code(path):
                    found.add(path)
                    waiting.append(path)
        return found

    def _holds_tests(self, path: str) -> bool:
        if not path.endswith(".py"):
            return bool(_HOLDS_TESTS.search(self._text(path)))
        module = self._parse_python(path)
        return module is not None and has_test_methods(module)

    def _looks_like_test_code(self, path: str) -> bool:
        if path.endswith(".py"):
            module = self._parse_python(path)
            return module is not None and (has_test_methods(module) or is_test_support(module))
        text = self._text(path)
        return "import.meta.vitest" not in text and bool(_HOLDS_TESTS.search(text) or _SUPPLIES_TESTS.search(text))

    def _read_python(self, path: str) -> ast.Module | None:
        module = parse_module(self._text(path))
        if module is None:
            self.unparsed_paths.add(path)
        return module

    def _imported_by(self, path: str) -> list[str]:
        if not path.endswith(".py"):
            return imported_by(self._checkout.path, path) if CODE.search(path) else []
        return [file for file in self._python_candidates(path) if file in self._paths]

    def _python_candidates(self, path: str) -> Iterator[str]:
        above, module = directories_above(path), self._parse_python(path)
        for found in find_imports(ast.walk(module) if module else ()):
            if found.level:
                roots = above[found.level - 1 : found.level]
            else:
                roots = [*above, *(posixpath.join(directory, "src") for directory in above)]
            for root, name in product(roots, found.dotted_names):
                stem = posixpath.join(root, name.replace(".", "/")).rstrip("/")
                yield from (f"{stem}.py", f"{stem}/__init__.py")

    def is_product(self, path: str, suppliers: Iterable[str]) -> bool:
        """Such as a pytest plugin that the project ships. A file that holds tests takes more to show that."""
        stem = _stem(path)
        code = (other for other in self._checkout.paths if other.endswith(".py") or CODE.search(other))
        users = [
            other for other in code if other != path and stem in self._text(other) and path in self._imports(other)
        ]
        if any(self._is_source(user) and user not in suppliers for user in users):
            return True
        tests = [
            test
            for test in self._report.support | self._report.unloaded
            if self._kinds.default_pattern("test_files", test)
        ]
        holds_tests = self._holds_tests(path)
        is_only_a_config = not self._looks_like_test_code(path) and not path.endswith(".py")
        is_tested = any(
            re.sub(r"^test_|_test$", "", _stem(test)) == stem or (is_only_a_config and test in users) for test in tests
        )
        return self._is_shipped(path) + is_tested > holds_tests

    def _is_source(self, path: str) -> bool:
        return self.is_code(path) and not re.search(r"\.config\.|(^|/)\.", path)

    def _is_shipped(self, path: str) -> bool:
        """Whether it lies in `src/` or in the package that is named after the project, or a manifest offers it."""
        for directory in directories_above(path):
            if manifests := "\n".join(self._text(posixpath.join(directory, name)) for name in _MANIFESTS).strip():
                inside = path.removeprefix(f"{directory}/")
                names = re.findall(r"""\bname\s*=\s*["']?([\w.-]+)""", manifests)
                tops = {"src", "lib", *(re.sub(r"[-.]", "_", name.lower()) for name in names)}
                module = re.escape(inside.removesuffix(".py").replace("/", "."))
                offered = rf"""(?<!addopts )= *["']?{module}\b(?![./])|": *"(\./)?{re.escape(inside)}\""""
                return inside.partition("/")[0].removesuffix(".py") in tops or bool(re.search(offered, manifests))
        return False


def _stem(path: str) -> str:
    directory, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(directory) if stem in ("__init__", "index") else stem
