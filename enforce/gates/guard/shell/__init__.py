"""Reads a shell command for what it would write and run. What cannot be told from the text is left out."""
