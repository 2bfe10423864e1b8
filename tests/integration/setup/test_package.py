"""The package as users get it: from a wheel, from a git URL, and through pre-commit. These reach the package index."""

import os
import shutil
import subprocess
import sys

import pytest
from support.sandbox import CALC_WITH_MUL, CHECKOUT, DEV_BIN, NEW_TEST, WEAK_TEST

pytestmark = [pytest.mark.real_processes, pytest.mark.slow]

# How this machine reaches its package index: all that is let into the sealed environment.
INDEX = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(("PIP_", "SSL_", "REQUESTS_CA")) or name.upper().endswith("_PROXY")
}
FORMATTER = """
    - repo: local
      hooks:
      - {id: format, name: format, language: system, entry: ruff format --no-cache, types: [python]}
"""


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A git repository of the checkout as it is on disk, committed or not."""
    copy = tmp_path_factory.mktemp("origin")
    for name in ("enforce", "policies", "hooks"):
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(CHECKOUT / name, copy)
    script = "git init -q && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm x && git tag v0"
    subprocess.run(
        ["sh", "-ec", script], cwd=copy, env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}, check=True
    )
    return copy


def test_a_wheel_built_from_a_git_url_runs_away_from_the_checkout(plain, origin):
    pip = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
    plain.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", "../wheels", f"git+file://{origin}"], env=INDEX
    )
    plain.run([sys.executable, "-m", "venv", "--without-pip", "../venv"])
    (wheel,) = plain.base.glob("wheels/*.whl")
    plain.run([*pip, "--python", "../venv/bin/python", "install", "--no-compile", wheel], env=INDEX)
    (plain.bin / "tdd").unlink()
    plain.lend("tdd", plain.base / "venv/bin/tdd")

    plain.commit({"tests/test_apart.py": "def test_apart():\n    assert True\n"})
    plain.tdd("init")
    assert str(plain.base / "venv") in plain.read(".git/hooks/pre-commit")
    plain.write({"tests/test_new.py": NEW_TEST})
    plain.tdd("red --commit")
    plain.write({"tests/test_new.py": WEAK_TEST, "calc.py": CALC_WITH_MUL})
    plain.refused("git commit -am weak", "frozen-changed")
    plain.tdd("restore")
    assert plain.json("green --affected")["ran"] == "affected"
    plain.tdd("close --commit")


def test_the_pre_commit_manifest_with_a_formatter(plain, origin):
    for program in ("pre-commit", "ruff"):
        plain.lend(program, DEV_BIN / program)
    ours = f"    - repo: file://{origin}\n      rev: v0\n      hooks: [{{id: tdd-commit}}, {{id: tdd-commit-msg}}]\n"
    plain.commit({".pre-commit-config.yaml": "    repos:" + FORMATTER + ours})
    plain.sh("pre-commit install -t pre-commit -t commit-msg --install-hooks", env=INDEX)

    plain.write({"tests/test_new.py": NEW_TEST.replace("2, 3", "2,3")})
    plain.tdd("red --commit")
    assert plain.git("show HEAD:tests/test_new.py").out == NEW_TEST
    plain.git("rm -q tests/test_old.py")
    plain.refused("git commit -m delete", "frozen-deleted")
    plain.tdd("restore")

    # pre-commit sets unstaged edits aside while hooks run, which rewinds the lock to red.
    plain.write({"calc.py": CALC_WITH_MUL})
    plain.tdd("green")
    plain.git("commit -qm code calc.py")
    assert plain.phase == "green"
