"""When two lanes overlap, and when a handoff's ask is specific enough."""

import pytest

from enforce.rules.pair import shared_path
from enforce.rules.pair_moves import is_specific
from enforce.rules.patterns import compile_pattern


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("src/", "web/", None),
        ("*.py", "*.md", None),
        ("src/a*", "src/b*", None),
        ("src/", "*.py", "src/old.py"),
        ("new/", "new/deep/**", "new/deep/x"),
        ("new/*.py", "new/[ab].py", "new/a.py"),
        ("./new.py", "new.py", "new.py"),
        ("**", "web/", "web/x"),
    ],
)
def test_where_lanes_meet(one, other, shared):
    assert shared_path([compile_pattern(one)], [compile_pattern(other)], ["src/old.py"], False) == shared


@pytest.mark.parametrize(
    ("ask", "is_enough"),
    [
        ("", False),
        ("...", False),
        ("Over to you, please continue.", False),
        ("review", False),
        ("review parser.py", True),
        ("fix test_mul", True),
        ("implement mul", True),
        ("割引のテストを通して", True),
    ],
)
def test_an_ask_must_say_something(ask, is_enough):
    assert is_specific(ask) == is_enough
