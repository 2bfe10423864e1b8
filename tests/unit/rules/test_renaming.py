"""Which edits to a test only follow a rename in the source."""

import pytest

from enforce.rules.renaming import is_renamed_alike

SOURCE = "def total(n):\n    return True\n\ndef zero():\n    return 0\n"
TEST = "from cart import total, zero\n\ndef test_total():\n    assert total(zero()) is True, 'the total'\n"


def renamed(text, swaps):
    for old, new in swaps.items():
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    "in_source, in_test, expected",
    [
        ({"total": "amount"}, {"total": "amount"}, True),
        ({"total": "amount"}, {"total,": "amount,", " total(": " amount("}, True),
        ({"total": "zz"}, {"total, zero": "(\n    zero,\n    zz,\n)", "total": "zz"}, True),
        ({"total": "b_sum", "zero": "a_none"}, {"total": "b_sum", "zero": "a_none"}, True),
        ({}, {"total": "amount"}, False),
        ({"total": "amount"}, {"total": "amount", " is True": ""}, False),
        ({"True": "False"}, {"True": "False"}, False),
        ({"total": "amount"}, {"total": "amount", "zero()": "1"}, False),
    ],
)
def test_only_names_that_the_source_swapped_too(in_source, in_test, expected):
    tests = [{"test_cart.py": text} for text in (TEST, renamed(TEST, in_test))]
    source = [{"cart.py": text} for text in (SOURCE, renamed(SOURCE, in_source))]
    assert is_renamed_alike(*tests, *source) is expected


def test_a_module_that_moved():
    tests = [{"test_cart.py": TEST}, {"test_basket.py": TEST.replace("cart", "basket")}]
    assert is_renamed_alike(*tests, {"cart.py": SOURCE}, {"basket.py": SOURCE})
