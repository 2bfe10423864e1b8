from api import total


def test_adds_prices():
    assert total([300, 450]) == 750
