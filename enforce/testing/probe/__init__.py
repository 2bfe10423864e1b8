"""Looks at the source lines that a change touched: for code fitted to its tests, and for what no test pins."""
