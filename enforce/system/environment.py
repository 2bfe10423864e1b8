"""Reads settings from the user's environment."""

import atexit
import math
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from enforce.rules.refusal import BadInput, Refusal
from enforce.system.files import remove_tree

HOME_VARIABLE = "USERPROFILE" if sys.platform == "win32" else "HOME"
ALLOW_UNCONFINED_HINT = "On a disposable machine, set TDD_ALLOW_UNCONFINED=1 instead."


def allows_unconfined(environ: Mapping[str, str]) -> bool:
    """Whether mutants and a planner's checks may run in a sandbox that cannot confine them."""
    return environ.get("TDD_ALLOW_UNCONFINED", "").strip() == "1"


def number_from(environ: Mapping[str, str], variables: Sequence[str], default: float) -> float:
    """The value of the first of these variables that is set."""
    name = next((name for name in variables if environ.get(name, "").strip()), None)
    if name is None:
        return default
    with suppress(ValueError):
        if 0 <= (number := float(environ[name])) < math.inf:
            return number
    raise BadInput(Refusal("usage", f"{name} is `{environ[name]}`", "Set it to a number, or unset it."))


def home_in(environ: Mapping[str, str]) -> Path:
    return Path(environ.get(HOME_VARIABLE, "/"))


def settings_directories_in(environ: Mapping[str, str]) -> list[Path]:
    """Where programs keep a user's settings on Linux, on macOS and on Windows."""
    home = home_in(environ)
    on_linux = Path(environ.get("XDG_CONFIG_HOME") or home / ".config")
    return [on_linux, home / "Library/Application Support", Path(environ.get("APPDATA") or home / "AppData/Roaming")]


def cache_directory() -> Path:
    """The user's, shared by all of their projects. It may not exist, or be writable."""
    return user_cache_path("tddlock", appauthor=False)


def writable_cache(name: str) -> Path:
    """A directory in the cache, or among the temporary files for a user who has no cache to write to."""
    with suppress(OSError, RuntimeError):
        (directory := cache_directory() / name).mkdir(parents=True, exist_ok=True)
        if os.access(directory, os.W_OK):
            return directory
    (directory := _stand_in() / name).mkdir(exist_ok=True)
    return directory


@cache
def _stand_in() -> Path:
    directory = tempfile.mkdtemp(prefix="tdd-cache-")
    atexit.register(remove_tree, directory)
    return Path(directory)
