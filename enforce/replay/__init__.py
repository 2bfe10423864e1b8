"""Proves a range of commits again, from its trees alone."""
