"""A lock against a tree: its base, its frozen files, the commit check, and every change of phase."""
