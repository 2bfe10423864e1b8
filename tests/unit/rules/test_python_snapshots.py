"""Which edits of a Python test only fill its empty inline snapshots."""

import pytest

from enforce.rules.syntax.python_snapshots import only_filled_snapshots

OLD = b"assert a == snapshot()\nassert b == snapshot(2)\n"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (b"assert a == snapshot(\n    [1]\n)\nassert b == snapshot(2)\n", True),
        (b"assert a == snapshot(1)\nassert b == snapshot(3)\n", False),
        (b"assert a != snapshot(1)\nassert b == snapshot(2)\n", False),
        (b"assert a == snapshot(1)\n", False),
        (b"assert a == snapshot(\n", False),
    ],
)
def test_only_an_empty_call_may_gain_a_value(new, expected):
    assert only_filled_snapshots(OLD, new) == expected
