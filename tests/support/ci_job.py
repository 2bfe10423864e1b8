"""Runs the shell steps of a CI job for a pull request from a fork, in a fresh clone with none of the author's tools."""

import os
import re
import sys
import tempfile
from pathlib import Path

import yaml
from support.sandbox import DEV_BIN, TOOLS

from enforce.setup.ci import WORKFLOW

# How this machine reaches its package registries: all that is let into the sealed environment.
REGISTRIES = {
    name: value
    for name, value in os.environ.items()
    if re.match(r"PIP_|SSL_|REQUESTS_CA|NODE_EXTRA_CA|NPM_CONFIG_REGISTRY|UV_(DEFAULT_)?INDEX|.*_PROXY$", name.upper())
}
MANAGERS = TOOLS / "python-managers/bin"
OLD_PYTHON = (TOOLS / "pytest7/bin/python").resolve()


def pull_request(box):
    """A clone that stands on the merge of `work` into `main`, as actions/checkout leaves it."""
    box.git(f"clone -q --no-local --branch main . {box.base / 'clone'}")
    clone = box.at("clone")
    clone.sh("git switch -q --detach && git merge -q --no-ff --no-edit origin/work && git branch -qD main")
    programs, temporary = box.base / "runner/bin", box.base / "runner/temp"
    programs.mkdir(parents=True)
    temporary.mkdir()
    for program in (box.bin / "git", box.bin / "node", box.bin / "npm", MANAGERS / "pipx"):
        (programs / program.name).symlink_to(program)
    (programs / "python").symlink_to(Path(sys.executable).resolve())
    del clone.env["VIRTUAL_ENV"]
    clone.env |= REGISTRIES | {
        "CI": "true",
        "PATH": f"{programs}:/usr/bin:/bin",
        "RUNNER_TEMP": str(temporary),
        "PIPX_BIN_DIR": str(programs),
        "npm_config_prefix": str(programs.parent),
        "PIP_NO_COMPILE": "0",
    }
    return clone


def steps_in(box):
    return yaml.safe_load(box.read(WORKFLOW))["jobs"]["verify"]["steps"]


def python_for(version):
    return OLD_PYTHON if version == "3.9" else Path(sys.executable).resolve()


def run_job(clone, installs_tddlock=False, draft=False, python_for=python_for):
    """Gives the last step's output. Of the actions, only setup-python has a stand-in."""
    for step in steps_in(clone):
        if step.get("uses", "").startswith("actions/setup-python@"):
            given = step["with"]
            version = given.get("python-version") or clone.read(given["python-version-file"]).strip()
            directory = tempfile.mkdtemp(dir=clone.base / "runner")
            Path(directory, "python").symlink_to(python_for(version))
            clone.env["PATH"] = f"{directory}:{clone.env['PATH']}"
        elif step.get("name") == "Install tddlock" and not installs_tddlock:
            Path(clone.env["RUNNER_TEMP"], "tddlock").symlink_to(DEV_BIN.parent)
        elif "run" in step:
            # A fork's run has no repository variable, so the source is the text that follows it.
            source = "".join(re.findall(r"\|\| '(.*)'", step.get("env", {}).get("TDDLOCK_SOURCE", "")))
            given = {"TDDLOCK_SOURCE": source, "BASE": "origin/main", "DRAFT": "--allow-open" if draft else ""}
            env = {name: given[name] for name in step.get("env", {})}
            ran = clone.run(["bash", "-ec", step["run"]], cwd=step.get("working-directory", ""), env=env)
    return ran.out
