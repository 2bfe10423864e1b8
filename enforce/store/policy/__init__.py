"""Turns a config into a policy."""
