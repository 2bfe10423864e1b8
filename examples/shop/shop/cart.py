def total(prices: list[int]) -> int:
    """The amount to pay, in cents."""
    return sum(prices)
