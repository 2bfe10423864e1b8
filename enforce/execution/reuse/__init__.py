"""Runs a part of a suite, and takes the rest from its last run."""
