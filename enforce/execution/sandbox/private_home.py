"""Gives the `copy` sandbox a home directory and neighbours that a run can read without being able to harm them."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from enforce.system.environment import HOME_VARIABLE
from enforce.system.links import link

_MAX_LINKED_ENTRIES = 1000
_MAX_COPIED_FILE_BYTES = 100_000
# Tools create entries in these, so each becomes a directory of its own.
_XDG_DIRECTORIES = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
# Where toolchains are installed, for a home directory that may hold no link to them.
_TOOLCHAIN_DIRECTORIES = {
    "ASDF_DATA_DIR": ".asdf",
    "CARGO_HOME": ".cargo",
    "COREPACK_HOME": ".cache/node/corepack",
    "GOPATH": "go",
    "MISE_DATA_DIR": ".local/share/mise",
    "POETRY_CACHE_DIR": ".cache/pypoetry",
    "PYENV_ROOT": ".pyenv",
    "PYTHONUSERBASE": ".local",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
}


def create_private_home(directory: Path, environ: Mapping[str, str], is_confined: bool) -> dict[str, str]:
    """Fill the new `directory`, and return the variables that make it the home directory."""
    real_home = Path(environ.get(HOME_VARIABLE) or directory)
    variables = {HOME_VARIABLE: str(directory), "UV_CACHE_DIR": str(directory.parent / "uv-cache")}
    originals = {directory / ".local": real_home / ".local", directory: real_home}
    for variable, default in _XDG_DIRECTORIES.items():
        (directory / default).mkdir(parents=True)
        originals[directory / default] = Path(environ.get(variable) or real_home / default)
        if variable in environ:
            variables[variable] = str(directory / default)
    if is_confined:
        for private, original in originals.items():
            link_entries(original, private)
        return variables
    for file in real_home.glob(".*"):
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= _MAX_COPIED_FILE_BYTES:
                file.copy(directory / file.name, preserve_metadata=True)
    for variable, default in _TOOLCHAIN_DIRECTORIES.items():
        if variable not in environ and (real_home / default).is_dir():
            variables[variable] = str(real_home / default)
    return variables


def link_entries(original: Path, directory: Path, excluded: Collection[str] = ()) -> None:
    """Link each entry of `original` that `directory` lacks. This is safe only where writes are confined."""
    with suppress(OSError):
        for name in islice(os.listdir(original), _MAX_LINKED_ENTRIES):
            if name not in excluded and not os.path.lexists(directory / name):
                link(original / name, directory / name)
