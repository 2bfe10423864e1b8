"""A manifest is read for what it declares, and not for the words in it."""

import pytest

from enforce.runners.python.declared import declares
from enforce.runners.suites import Suites
from enforce.store.policy.compile import compile_policy


def test_only_the_projects_own_name_is_left_out_of_its_dependencies(tmp_path):
    manifest = (
        '[project]\nname = "My_App"\ndependencies = ["torch", "my-app[gpu]"]\n[[tool.uv.index]]\nname = "torch"\n'
    )
    (tmp_path / "pyproject.toml").write_text(manifest)
    assert (declares(tmp_path, "torch"), declares(tmp_path, "my_app")) == (True, False)


@pytest.mark.parametrize(
    ("manifest", "runner"),
    [
        ("# We do not use pytest or pytest-django.\n", "unittest"),
        ('[dependency-groups]\ndev = ["pytest"]  # The runner.\n', "pytest"),
        ("[tool]\npytest.ini_options = {}\n", "pytest"),
    ],
)
def test_the_runner_of_test_cases(tmp_path, manifest, runner):
    (tmp_path / "pyproject.toml").write_text(manifest)
    (tmp_path / "test_a.py").write_text("class A(TestCase):\n    def test_a(self): pass\n")
    assert [suite.runner for suite in Suites(compile_policy(None), tmp_path, ["test_a.py"]).all()] == [runner]
