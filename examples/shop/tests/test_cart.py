from shop.cart import total


def test_total_adds_the_prices():
    assert total([250, 100]) == 350
