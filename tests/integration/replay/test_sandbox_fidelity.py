"""In either sandbox an older tree has the project's surroundings, its own code, and none of today's state."""

import json
import shutil

import pytest
from support.branches import BOTH, MUL, forge
from support.kits import DJANGO_SITE, KITS
from support.python_installs import (
    HATCH_PROJECT,
    UV,
    create_environment,
    format_uv_project,
    install_project,
    write_wheel,
)
from support.restrictions import restrict
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, TOOLS

from enforce.execution.sandbox.mirror import MAX_LARGE_BYTES

CHILD_TEST = """
    import subprocess, sys


    def test_mul():
        code = "import calc; print(calc.mul(2, 3))"
        child = subprocess.run([sys.executable, "-c", code], env={"LANG": "C"}, capture_output=True, text=True)
        assert child.stdout.strip() == "6"
"""
BROKEN_ADD = CALC_WITH_MUL.replace("a + b", "a - b")


@pytest.fixture(params=["overlay", "copy"])
def box(request, sandbox):
    sandbox.env["TDD_SANDBOX"] = request.param
    return sandbox


def start_branch(box, files):
    box.git("init -q")
    box.commit(files)
    box.git("tag v1")
    box.git("switch -q -c work")


def commit_slice(box, files, test=MUL):
    box.write(files)
    forge(box, test)
    box.commit()


def assert_verified(box):
    answer = box.json("verify")
    assert [(row["red"], row["green"]) for row in answer["slices"]] == [BOTH]
    assert "known-failure" not in [notice["kind"] for notice in answer["notices"]]


def assert_regression_refused(box, test):
    """Exit 1 needs `test` to pass at the base, which it can do only on the base's own code."""
    assert test in [refusal.get("test") for refusal in box.json("verify", expect=1)["refusals"]]


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_tags_a_neighbour_and_an_editable_venv(box):
    box.write({"../neighbour/numbers_lib.py": "THREE = 3\n"})
    old_test = """
        import subprocess
        import calc, numbers_lib


        def test_add():
            assert subprocess.check_output(["git", "describe", "--tags"], text=True).startswith("v1")
            assert calc.add(1, 2) == numbers_lib.THREE
    """
    box.write({"pytest.ini": "[pytest]\npythonpath = ../neighbour\n", "tests/test_old.py": old_test})
    box.write({"Makefile": "lint:\n\t.venv/bin/python -c 'import calc; assert not hasattr(calc, \"unused\")'\n"})
    box.configure(checks=[{"name": "lint", "command": "make lint"}])
    start_branch(box, {"pyproject.toml": HATCH_PROJECT, ".gitignore": ".venv\n", "src/calc/__init__.py": CALC})
    create_environment(box, box.root / ".venv")
    install_project(box, box.root / ".venv", is_editable=True)
    commit_slice(box, {"tests/test_new.py": CHILD_TEST, "src/calc/__init__.py": CALC_WITH_MUL})
    assert_verified(box)
    box.commit({"src/calc/__init__.py": BROKEN_ADD + "\n\nunused = 1\n"})
    refusals = box.json("verify", expect=1)["refusals"]
    assert "tests/test_old.py::test_add" in [refusal.get("test") for refusal in refusals]
    assert "check-failed" in [refusal["code"] for refusal in refusals]


def start_installed_project(box, prefix, new_test, is_editable):
    """The slice adds a module. Only the build has `_version.py`, unless the install is editable."""
    head = "from calc._version import VERSION\n"
    box.write({".gitignore": ".venv\n_version.py\n", "src/calc/_version.py": "VERSION = 1\n"})
    box.write({"pyproject.toml": HATCH_PROJECT, "tests/test_old.py": OLD_TEST})
    start_branch(box, {"src/calc/__init__.py": head + CALC})
    source = {"src/calc/__init__.py": f"{head}from calc.more import mul\n{CALC}", "src/calc/more.py": CALC_WITH_MUL}
    commit_slice(box, {"tests/test_new.py": new_test, **source})
    site_directory = create_environment(box, prefix)
    install_project(box, prefix, is_editable)
    if not is_editable:
        (box.root / "src/calc/_version.py").unlink()
    return site_directory


@pytest.mark.parametrize(
    ("prefix", "new_test"),
    [("project/.venv", CHILD_TEST), ("environment", NEW_TEST.replace("import calc", "from calc import more as calc"))],
    ids=["inside the project", "outside the project"],
)
def test_a_non_editable_install(box, prefix, new_test):
    site_directory = start_installed_project(box, box.base / prefix, new_test, is_editable=False)
    installed_files = read_files(site_directory / "calc")
    assert_verified(box)
    # The installed copy still has the correct code.
    box.commit({"src/calc/__init__.py": BROKEN_ADD})
    assert_regression_refused(box, "tests/test_old.py::test_add")
    assert read_files(site_directory / "calc") == installed_files


def test_a_deleted_module_does_not_return_from_an_old_install(box):
    box.write({"pyproject.toml": HATCH_PROJECT, ".gitignore": ".venv\n", "src/calc/__init__.py": CALC})
    test = "def test_mul():\n    from calc.more import mul\n\n    assert mul(2, 3) == 6\n"
    start_branch(box, {"src/calc/more.py": CALC_WITH_MUL, "tests/test_new.py": test, "tests/test_old.py": OLD_TEST})
    create_environment(box, box.root / ".venv")
    install_project(box, box.root / ".venv", is_editable=False)
    box.git("rm -q src/calc/more.py")
    box.commit()
    assert_regression_refused(box, MUL)


@pytest.mark.parametrize("is_editable", [True, False], ids=["editable", "not editable"])
def test_a_child_with_its_own_variables_in_an_outside_environment(box, is_editable):
    start_installed_project(box, box.base / "environment", CHILD_TEST, is_editable)
    if box.env["TDD_SANDBOX"] == "overlay":
        assert_verified(box)
    else:
        assert "import calc" in box.refused("verify", "foreign-code", expect=3).text


def test_a_copied_node_package_and_one_that_finds_the_root(box):
    head = "const test = require('node:test');\nconst assert = require('node:assert');\n"
    add, mul = "exports.add = (a, b) => a + b;\n", "exports.mul = (a, b) => a * b;\n"
    manifest = {"name": "app", "version": "1.0.0", "dependencies": {"calc": "file:packages/calc"}}
    box.write({"package.json": json.dumps(manifest), ".gitignore": "node_modules\n"})
    box.write({"packages/calc/package.json": '{"name": "calc", "version": "1.0.0"}', "packages/calc/index.js": add})
    old_test = "test('adds', () => assert.equal(require('from-root')('sum.js').add(1, 2), 3));\n"
    start_branch(box, {"sum.js": add, "old.test.js": head + old_test})
    new_test = head + "test('mul', () => assert.equal(require('calc').mul(2, 3), 6));\n"
    commit_slice(box, {"new.test.js": new_test, "packages/calc/index.js": add + mul}, "new.test.js::mul")
    box.sh("npm install --install-links --offline --silent --no-audit --no-fund --no-package-lock")
    assert not (box.root / "node_modules/calc").is_symlink()
    box.write(
        {"node_modules/from-root/index.js": "module.exports = (file) => require(`${__dirname}/../../${file}`);\n"}
    )
    assert_verified(box)
    box.commit({"sum.js": add.replace("+", "-")})
    assert_regression_refused(box, "old.test.js::adds")
    assert box.read("node_modules/calc/index.js") == add + mul


GO_NEIGHBOUR = {
    "../neighbour/go.mod": "module example.com/shared\n\ngo 1.21\n",
    "../neighbour/shared.go": "package shared\n\nconst Zero = 0\n",
    "zero.go": 'package calc\n\nimport "example.com/shared"\n\nconst Zero = shared.Zero\n',
}
GO_REPLACEMENT = "\nrequire example.com/shared v0.0.0\n\nreplace example.com/shared => ../neighbour\n"
CARGO_NEIGHBOUR = {
    "../neighbour/Cargo.toml": '[package]\nname = "shared"\nversion = "0.1.0"\nedition = "2021"\n',
    "../neighbour/src/lib.rs": "pub const THREE: i32 = 3;\n",
    "tests/old.rs": """
        #[test]
        fn adds() {
            assert!(std::process::Command::new("git").args(["describe", "--tags"]).status().unwrap().success());
            assert_eq!(calc::add(1, 2) as i32, shared::THREE);
        }
    """,
}
CARGO_DEPENDENCY = '\n[dependencies.shared]\npath = "../neighbour"\n'


@pytest.mark.parametrize(
    ("runner", "files", "manifest", "dependency"),
    [("go", GO_NEIGHBOUR, "go.mod", GO_REPLACEMENT), ("cargo", CARGO_NEIGHBOUR, "Cargo.toml", CARGO_DEPENDENCY)],
    ids=["go", "cargo"],
)
def test_a_compiled_project_with_a_neighbour_and_a_newer_build(box, runner, files, manifest, dependency):
    kit = KITS[runner]
    kit.lay_out(box)
    box.append(manifest, dependency)
    box.append(".gitignore", "target\n")
    start_branch(box, files)
    commit_slice(box, {kit.new_file: kit.new_test, kit.source: kit.finished}, kit.new_id)
    box.run([runner, "test"])
    assert_verified(box)
    box.commit({kit.source: kit.finished.replace("a + b", "a * b")})
    box.run([runner, "test"], expect=1 if runner == "go" else 101)
    assert_regression_refused(box, kit.old_id)


def format_django_migration(previous, statement):
    dependencies = [("shop", previous)] if previous else []
    body = f"    dependencies = {dependencies}\n    operations = [migrations.RunSQL({statement!r})]\n"
    return f"from django.db import migrations\n\n\nclass Migration(migrations.Migration):\n{body}"


def format_django_test(name):
    return f"""
        from django.db import connection
        from django.test import TestCase


        class Units(TestCase):
            def test_unit(self):
                self.assertIn(("{name}",), connection.cursor().execute("SELECT name FROM unit").fetchall())
    """


def test_a_kept_django_database_that_tdd_never_saw_written(box):
    box.env["VIRTUAL_ENV"] = str(TOOLS / "django")
    command = [str(TOOLS / "django/bin/python"), "manage.py", "test", "--keepdb"]
    box.configure(suites=[{"runner": "django", "command": command}])
    first = format_django_migration(None, "CREATE TABLE unit AS SELECT 'metre' AS name")
    box.write({"shop/migrations/__init__.py": "", "shop/migrations/0001_first.py": first})
    start_branch(box, {**DJANGO_SITE, ".gitignore": "*.db\ndb\n", "shop/tests.py": format_django_test("metre")})
    second = format_django_migration("0001_first", "INSERT INTO unit VALUES ('gram')")
    files = {"shop/test_new.py": format_django_test("gram"), "shop/migrations/0002_second.py": second}
    commit_slice(box, files, "shop/test_new.py::Units::test_unit")
    box.run(command)
    assert_verified(box)
    box.commit({"shop/migrations/0003_third.py": format_django_migration("0002_second", "DELETE FROM unit")})
    box.run(command, expect=1)
    database = (box.root / "test.db").read_bytes()
    assert_regression_refused(box, "shop/tests.py::Units::test_unit")
    assert (box.root / "test.db").read_bytes() == database


def test_a_red_that_passes_names_the_ignored_file_that_it_read(box):
    cached_test = """
        import pathlib
        import calc


        def test_mul():
            cache = pathlib.Path("results/mul.txt")
            assert (int(cache.read_text()) if cache.exists() else calc.mul(2, 3)) == 6
    """
    start_branch(box, {"calc.py": CALC, ".gitignore": "results\n"})
    box.write({"results/mul.txt": "6", "results/unread.txt": "0"})
    commit_slice(box, {"tests/test_new.py": cached_test, "calc.py": CALC_WITH_MUL})
    (refusal,) = box.json("verify", expect=1)["refusals"]
    assert refusal["code"] == "red-passes"
    assert refusal["message"].endswith("which may hold newer results: results/mul.txt")


@pytest.mark.real_processes
def test_a_failure_in_an_unconfined_copy_names_the_files_that_it_omitted(sandbox):
    test = "import os\n\n\ndef test_data():\n    assert os.path.exists('data.bin')\n"
    start_branch(sandbox, {"calc.py": CALC, "tests/test_old.py": f"{test}\n\n{OLD_TEST}", ".gitignore": "data.bin\n"})
    sandbox.commit({"calc.py": CALC_WITH_MUL})
    with (sandbox.root / "data.bin").open("wb") as sparse_file:
        sparse_file.truncate(MAX_LARGE_BYTES + 1)
    verification = sandbox.run([*restrict("no-namespaces", "no-landlock"), "tdd", "verify"], expect=3)
    assert "too large to copy: data.bin" in verification.text


def test_the_probe_mutates_a_non_editable_install(box):
    start_installed_project(box, box.root / ".venv", NEW_TEST, is_editable=False)
    box.write({"tests/test_new.py": NEW_TEST.replace("== 6", "> 0")})
    assert "survivor" in [finding["code"] for finding in box.json("probe")["findings"]]


def test_each_tree_gets_the_packages_of_its_own_uv_lock(box):
    wheels = box.base / "wheels"
    old_wheel = write_wheel(wheels, "rates", 1, "RATE = 1\n")
    write_wheel(wheels, "rates", 2, "RATE = 2\n")
    box.lend("uv", UV)
    del box.env["VIRTUAL_ENV"]
    box.env |= {
        "UV_OFFLINE": "1",
        "UV_CACHE_DIR": str(box.base / "uv-cache"),
        "UV_PYTHON": str(TOOLS / "pytest9/bin/python"),
    }
    test = "import unittest\nimport rates\n\n\nclass Rates(unittest.TestCase):\n"
    test += "    def test_rate(self):\n        self.assertEqual(rates.RATE, 1)\n"
    box.write({"pyproject.toml": format_uv_project("rates==1", wheels), ".gitignore": ".venv\n"})
    box.sh("uv lock -q")
    box.configure(suites=[{"runner": "unittest"}])
    start_branch(box, {"test_rates.py": test})
    box.write({"pyproject.toml": format_uv_project("rates==2", wheels)})
    box.sh("uv sync -q")
    box.commit()
    installed_files = read_files(box.root / ".venv")
    assert_regression_refused(box, "test_rates.py::Rates::test_rate")
    # The older version can no longer be had, as on a machine that is offline.
    old_wheel.unlink()
    shutil.rmtree(box.base / "uv-cache")
    verification = box.tdd("verify", expect=None)
    assert verification.code in (1, 3)
    assert "the base gave no verdict (setup-failed)" in verification.text
    assert read_files(box.root / ".venv") == installed_files
