"""Shell scripts as tests."""
