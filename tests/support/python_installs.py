"""Builds wheels and virtual environments without a package index."""

import json
import sys
import zipfile

from support.sandbox import DEV_BIN, TOOLS

UV = DEV_BIN / "uv"
HATCH_PROJECT = """
    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"
    [project]
    name = "calc"
    version = "1"
    [tool.hatch.build]
    dev-mode-dirs = ["src"]
    artifacts = ["_version.py"]
"""


def create_environment(box, prefix):
    """Create an environment that has pytest, make it the one that `tdd` finds, and return its site-packages."""
    box.run([UV, "venv", "-q", "--offline", "--python", TOOLS / "pytest9/bin/python", prefix])
    (site_directory,) = prefix.glob("lib/*/site-packages")
    pytest_package = next(TOOLS.glob("pytest9/lib/*/site-packages/pytest"))
    (site_directory / "pytest").symlink_to(pytest_package)
    (site_directory / "tools.pth").write_text(str(pytest_package.parent))
    del box.env["VIRTUAL_ENV"]
    if not prefix.is_relative_to(box.root):
        box.env["VIRTUAL_ENV"] = str(prefix)
    return site_directory


def install_project(box, prefix, is_editable):
    hook = "build_editable" if is_editable else "build_wheel"
    wheel = box.run([sys.executable, "-c", f"from hatchling.build import {hook}; print({hook}('../dist'))"]).out.strip()
    box.run([UV, "pip", "install", "-q", "--offline", "--reinstall", "--python", prefix, f"../dist/{wheel}"])


def write_wheel(directory, name, version, code):
    """Return the path of a new wheel whose one module, `name`, is `code`."""
    directory.mkdir(exist_ok=True)
    path, metadata = directory / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(f"{metadata}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{metadata}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{metadata}/RECORD", f"{name}.py,,\n{metadata}/METADATA,,\n{metadata}/WHEEL,,\n")
    return path


def format_uv_project(requirement, wheel_directory):
    project = f'[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["{requirement}"]\n'
    return f"{project}[tool.uv]\nno-index = true\nfind-links = [{json.dumps(str(wheel_directory))}]\n"
