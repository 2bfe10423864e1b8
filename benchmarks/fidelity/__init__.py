"""Compares each test's outcome under `tdd` with its outcome under the project's own test command."""
