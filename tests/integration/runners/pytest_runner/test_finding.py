"""Which pytest runs: always the project's own, and the output says which."""

import pytest
from support.sandbox import DEV_BIN, NEW_TEST, TOOLS

pytestmark = pytest.mark.real_processes

NO_ENVIRONMENT = {"VIRTUAL_ENV": None}


@pytest.fixture
def box(plain):
    # Without the system's directories, where there may be a pytest.
    plain.env["PATH"] = str(plain.bin)
    plain.write({"tests/test_new.py": NEW_TEST})
    return plain


def used(box, env=None):
    return box.json("init", env=env)["suites"]["pytest"].removeprefix("runs from ")


def test_the_order_of_the_search(box):
    box.lend("pytest", TOOLS / "pytest9/bin/pytest")
    assert used(box, NO_ENVIRONMENT) == "PATH"
    assert used(box) == "the active environment"
    box.write({".pdm-python": f"{TOOLS}/pytest9/bin/python\n"})
    assert used(box) == "the PDM environment"
    box.write(
        {"poetry.lock": "", "../bin/poetry": f"#!/bin/sh\n[ \"$*\" = 'env info --path' ] && echo {TOOLS}/pytest9\n"}
    )
    (box.bin / "poetry").chmod(0o755)
    assert used(box) == "the Poetry environment"
    (box.root / ".venv").symlink_to(TOOLS / "pytest9")
    assert used(box) == ".venv"
    box.lend("uv", DEV_BIN / "uv")
    box.write({"uv.lock": ""})
    assert used(box) == "uv run"
    box.configure(suites=[{"runner": "pytest", "command": f"{TOOLS}/pytest9/bin/python -m pytest"}])
    assert "ran pytest (the configured command)" in box.tdd("red").out


def test_a_pytest_on_path_imports_the_project_as_python_dash_m_would(box):
    box.lend("pytest", TOOLS / "pytest9/bin/pytest")
    answer = box.json("red", env=NO_ENVIRONMENT)
    assert (answer["tests"][0]["kind"], answer["passed"], answer["runs"][0]["how"]) == ("missing-name", 1, "PATH")


def test_a_uv_project_runs_under_the_real_uv(box):
    box.lend("uv", DEV_BIN / "uv")
    box.write({"pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n[tool.uv]\npackage = false\n'})
    offline = {"UV_OFFLINE": "1", "UV_PYTHON": str(DEV_BIN / "python"), **NO_ENVIRONMENT}
    assert "uv add --dev pytest" in box.refused("red", "runner-missing", expect=3, env=offline).err
    (packages,) = box.root.glob(".venv/lib/*/site-packages")
    (packages / "pytest.pth").write_text(str(next(TOOLS.glob("pytest9/lib/*/site-packages"))))
    assert "ran pytest (uv run)" in box.tdd("red", env=offline).out


@pytest.mark.parametrize(
    "settings", ["[tool.uvicorn]", "# [tool.uv]", "[tool.uv]\nmanaged = false", "[tool.poetry-dynamic-versioning]"]
)
def test_a_table_that_only_looks_like_a_managers(box, settings):
    box.lend("uv", DEV_BIN / "uv")
    box.write({"pyproject.toml": settings, "../bin/poetry": f"#!/bin/sh\necho {TOOLS}/pytest9\n"})
    (box.bin / "poetry").chmod(0o755)
    assert used(box) == "the active environment"


def test_no_pytest_is_no_verdict_and_never_our_own(box):
    box.tdd("red", env=NO_ENVIRONMENT, expect=3).reads("""
        NO VERDICT: pytest was not found in a .venv, a uv, Poetry or PDM project, the active environment, or PATH [runner-missing]
          next: Install it in the project's environment (`pip install pytest`, or `uv add --dev pytest`), or give the suite a "command" in .tdd/config.json.
    """)
    assert box.phase == "none"


def test_the_environment_of_a_pre_commit_hook_is_not_the_projects(box):
    hook = box.base / "py_env-python3"
    hook.symlink_to(TOOLS / "pytest9")
    box.lend("pytest", TOOLS / "pytest9/bin/pytest")
    assert used(box, {"PRE_COMMIT": "1", "VIRTUAL_ENV": str(hook), "PATH": f"{hook}/bin:{box.bin}"}) == "PATH"
