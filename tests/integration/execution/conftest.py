"""The systems on which every sandbox contract is tested."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from support.sandbox import CHECKOUT, Sandbox
from support.systems import SYSTEMS, Machine

from enforce.system.files import remove_tree


def link_or_copy(source, destination):
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


@pytest.fixture(scope="session")
def public_environment():
    """An installation of tdd that every user can read, which the checkout need not be."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        subprocess.run([os.path.realpath(sys.executable), "-m", "venv", "--without-pip", directory], check=True)
        (packages,) = Path(directory).glob("lib/*/site-packages")
        ignored = shutil.ignore_patterns("*.pth", "mypy*", "pip", "hypothesis")
        options = {"copy_function": link_or_copy, "dirs_exist_ok": True}
        shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=ignored, **options)
        for name in ("enforce", "policies", "hooks"):
            shutil.copytree(CHECKOUT / name, packages / name, **options)
        yield Path(directory)


@pytest.fixture(params=SYSTEMS)
def machine(request, sandbox):
    """An empty directory, and a way to run tdd there as on one of `SYSTEMS`."""
    system = SYSTEMS[request.param]
    if "unprivileged" not in system.restrictions:
        yield Machine(sandbox, system, ["tdd"])
        return
    # pytest's temporary directories are closed to other users.
    base = Path(tempfile.mkdtemp())
    python = request.getfixturevalue("public_environment") / "bin/python"
    yield Machine(Sandbox(base, base / "cache"), system, [python, "-P", "-m", "enforce"])
    remove_tree(base)
