"""Runs the given files with unittest. Its own discovery enters only packages, and starts in one directory alone."""

from __future__ import annotations

import ast
import sys
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

from tddlock_events import ORDER, restore_variables
from tddlock_failure import parse_file


def _top_of(file: Path) -> Path:
    """The directory from which the file is imported."""
    return next(directory for directory in file.parents if not (directory / "__init__.py").exists())


def _defines_load_tests(file: Path) -> bool:
    return any(isinstance(node, ast.FunctionDef) and node.name == "load_tests" for node in parse_file(str(file)))


def _has_relative_import(file: Path) -> bool:
    return any(isinstance(node, ast.ImportFrom) and node.level for node in parse_file(str(file)))


def _module_of(file: Path, top: Path) -> str:
    return ".".join(file.relative_to(top).with_suffix("").parts)


def _load(loader: Any, module: str) -> Any:
    try:
        __import__(module)
    except unittest.SkipTest as skip:
        return unittest.loader._make_skipped_test(module, skip, loader.suiteClass)  # type: ignore[attr-defined]
    except BaseException:
        return unittest.loader._make_failed_import_test(module, loader.suiteClass)[0]  # type: ignore[attr-defined]
    return loader.loadTestsFromModule(sys.modules[module], pattern="test*.py")


def _suite_of(files: list[Path]) -> unittest.TestSuite:
    loader, suite = unittest.TestLoader(), unittest.TestSuite()
    names = Counter(_module_of(file, _top_of(file)).partition(".")[0] for file in files if _top_of(file) == file.parent)
    loading_packages: set[Path] = set()
    for file in files:
        top = _top_of(file)
        sys.path += [] if str(top) in sys.path else [str(top)]
        packages = [directory for directory in reversed(file.parents) if top in directory.parents]
        if own := next((p for p in packages if _defines_load_tests(p / "__init__.py")), None):
            if own not in loading_packages:
                suite.addTest(loader.discover(str(own), top_level_dir=str(top)))
            loading_packages.add(own)
        else:
            needs_package = top == file.parent and (names[file.stem] > 1 or _has_relative_import(file))
            if not needs_package and sys.path[0] != str(top):
                sys.path.insert(0, str(top))
            suite.addTest(_load(loader, _module_of(file, Path.cwd() if needs_package else top)))
    return suite


def run_test_files() -> bool:
    """Return whether the run was successful."""
    restore_variables()
    # As if the project were installed, where it is not.
    sys.path += [str(Path("src").resolve())] if Path("src").is_dir() else []
    tests = _suite_of([Path(ORDER["checkout"], file) for file in ORDER["files"]])
    return unittest.TextTestRunner(warnings=None if sys.warnoptions else "default").run(tests).wasSuccessful()
