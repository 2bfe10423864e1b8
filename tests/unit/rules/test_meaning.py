"""Which edits change a file's meaning, and how a manifest's test sections go back."""

import pytest

from enforce.rules.manifest import with_test_sections
from enforce.rules.shape import shape_of

PYTEST = "[tool.pytest.ini_options]\naddopts = '-q'\n"


@pytest.mark.parametrize(
    "path, one, other, same",
    [
        ("a.py", "x = {'a':1}", 'x = {\n    "a": 1,  # one\n}\n', True),
        ("a.py", 'def f():\n  """Text.  \n  More.\n  """', 'def f():\n    """Text.\n    More."""', True),
        ("a.py", "x = u'a' 'b'", 'x = "ab"', True),
        ("a.py", "assert x == 1", "assert x == True", False),
        ("a.py", "assert x == 1", "assert x == 1.0", False),
        ("a.py", "assert x is None", "assert x is ()", False),
        ("a.py", "x = ' a'", "x = 'a'", False),
        ("a.py", "if x:\n  a\n  b", "if x:\n  a\nb", False),
        ("a.py", "import a\nimport b", "import b\nimport a", True),
        ("a.py", "def (", "def  (", False),
        ("a.py", "", None, False),
        ("a.txt", "a\nb\n", "a\r\nb\r\n", True),
        ("a.txt", "a b", "a  b", False),
        ("a.bin", "\0\n", "\0\r\n", False),
        ("pyproject.toml", PYTEST, '[project]\nname = "x"\n[tool.pytest]\nini_options = {addopts = "-q"}', True),
        ("pyproject.toml", None, "[project]\n", True),
        ("pyproject.toml", PYTEST, PYTEST.replace("-q", "-x"), False),
        ("setup.cfg", "[tool:pytest]\na=1\n", "[metadata]\nname = x\n[tool:pytest]\n# why\na = 1\n", True),
        ("tox.ini", "[tox]\n", "[tox]\n[pytest]\naddopts = -x\n", False),
        ("package.json", '{"jest": {}}', '{"dependencies": {"a": "1"}, "jest": {}}', True),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "true"}}', False),
    ],
)
def test_same_meaning(path, one, other, same):
    shapes = {
        shape_of(path, text if text is None else text.encode(), not path.startswith("a.")) for text in (one, other)
    }
    assert len(shapes) == (1 if same else 2)


@pytest.mark.parametrize(
    "path, current, locked, mended",
    [
        (
            "pyproject.toml",
            "[a]\nx = 2\n[tool.pytest.ini_options]\n[b]\n",
            "[a]\n" + PYTEST,
            "[a]\nx = 2\n" + PYTEST + "[b]\n",
        ),
        ("pyproject.toml", "[tool]\npytest.x = 1\n", "", None),
        ("tox.ini", "[pytest]\nx = 1\n[tox]\ny = 2\n", "[tox]\n", "[tox]\ny = 2\n"),
        ("package.json", '{\n "a": 1,\n "jest": 2\n}', "{}", '{\n "a": 1\n}\n'),
    ],
)
def test_test_sections_go_back_and_the_rest_stays(path, current, locked, mended):
    assert with_test_sections(path, current, locked) == mended
