"""Python projects, which run with pytest."""
