import pytest

from enforce.runners.python.installs import find_source

FILES = ["calc/__init__.py", "calc/core.py", "calc/data.json"]


@pytest.mark.parametrize(
    ("path", "files", "tree_paths", "others", "expected"),
    [
        ("calc", FILES, ["calc/__init__.py"], [], "calc"),
        ("calc", FILES, ["src/calc/__init__.py", "src/calc/core.py", "old/calc/__init__.py"], [], "src/calc"),
        ("calc", FILES, ["lib/__init__.py", "lib/core.py"], [], "lib"),
        ("calc", FILES, ["lib/__init__.py"], [], None),
        ("calc", FILES, ["lib/__init__.py", "lib/core.py"], ["src/calc/core.py"], None),
        ("calc", FILES, ["mycalc/other.py"], [], None),
        ("calc.py", ["calc.py"], ["src/calc.py", "mycalc.py"], [], "src/calc.py"),
        ("acme/calc", ["acme/calc/__init__.py"], ["libs/acme/calc/__init__.py"], [], "libs/acme/calc"),
    ],
)
def test_find_source(path, files, tree_paths, others, expected):
    assert find_source(path, files, tree_paths, others) == expected
