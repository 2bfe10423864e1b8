"""Reads code by its syntax: as a form that formatters leave alone, and as tests with the parts that they use."""
