"""One package for each ecosystem's test runners, all giving the same report."""
