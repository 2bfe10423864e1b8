"""Finds the data that ships with the package: `policies/` and `hooks/`."""

import os

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def shipped_path(name: str) -> str:
    """A wheel has the data inside the package; a checkout, and so an editable install, beside it."""
    inside = os.path.join(_PACKAGE, name)
    return inside if os.path.exists(inside) else os.path.join(os.path.dirname(_PACKAGE), name)


def shipped_text(name: str) -> str:
    with open(shipped_path(name), encoding="utf-8") as stream:
        return stream.read()
