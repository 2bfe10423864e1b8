"""Makes links, or the nearest thing: Windows lets few users make a symbolic link, and some disks have none."""

import os
import sys
from contextlib import suppress
lazy import shutil

from enforce.system.paths import StrPath


def link(target: StrPath, place: StrPath) -> None:
    """A relative `target` starts beside `place`. Where only a copy can be made, a missing target gives nothing."""
    source = os.path.abspath(os.path.join(os.path.dirname(place), target))
    is_directory = os.path.isdir(source)
    with suppress(OSError):
        os.symlink(target, place, target_is_directory=is_directory)
    if is_directory and not os.path.lexists(place):
        _try_junction(source, os.fspath(place))
    if os.path.exists(source) and not os.path.lexists(place):
        (shutil.copytree if is_directory else shutil.copy2)(source, place)


def _try_junction(directory: str, place: str) -> None:
    """A junction is a link to a directory that every user of Windows may make."""
    if sys.platform == "win32":
        from _winapi import CreateJunction

        try:
            CreateJunction(directory, place)
        except OSError:
            # It makes an empty directory first, and leaves that behind.
            with suppress(OSError):
                os.rmdir(place)


def is_link(path: StrPath) -> bool:
    """A symbolic link or a junction."""
    return os.path.islink(path) or os.path.isjunction(path)
