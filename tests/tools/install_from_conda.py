"""Installs the conda-forge packages that a file lists into a directory: `install_from_conda.py FILE DIRECTORY`."""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(listing, directory):
    packages = await solve(["conda-forge"], Path(listing).read_text().split(), virtual_packages=VirtualPackage.detect())
    await install(packages, Path(directory).resolve(), show_progress=False)


asyncio.run(main(*sys.argv[1:]))
