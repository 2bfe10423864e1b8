"""`tdd init`, `tdd uninstall` and `tdd doctor`."""
