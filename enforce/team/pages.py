"""Puts users' text into a Markdown page so that it stays text."""

import re


def inline(text: str) -> str:
    """For one line, or one cell of a table."""
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(text.split()))


def fence_for(text: str, shortest: int = 3) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def fenced(text: str, language: str = "") -> str:
    return f"{fence_for(text)}{language}\n{text.rstrip()}\n{fence_for(text)}"
