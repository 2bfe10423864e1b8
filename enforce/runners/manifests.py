"""Looks into a parsed manifest, which may hold anything."""

import re
from typing import Any


def at(value: Any, *keys: str) -> Any:
    """None unless each key leads into a table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def texts(value: Any) -> list[str]:
    """The strings of a list, or the keys of a table."""
    return [entry for entry in value if isinstance(entry, str)] if isinstance(value, list | dict) else []


def package_name(requirement: str) -> str:
    """The package that a Python requirement asks for, in the one spelling that pip compares."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()
