"""`tdd doctor`: proves an installation by firing its hooks."""
