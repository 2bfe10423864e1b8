"""Gives a run a private view of the working tree, and switches that view to the tree under test."""
