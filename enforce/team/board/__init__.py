"""A goal, and the items that lead to it."""
