"""Mutants and older trees that delete or overwrite files. Each test has its own HOME and temporary directory."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.kits import install, package
from support.restrictions import restrict

pytestmark = pytest.mark.real_processes
both_sandboxes = pytest.mark.parametrize("kind", ["overlay", "copy"])

# The tests kill the mutant of `double`, and miss that of `triple`.
LATER_FUNCTIONS = """

def double(n):
    return n * 2


def triple(n):
    return n * 3
"""
CLEAR_CACHE = """
import shutil
from pathlib import Path

CACHE_NAME = ".cache"


def clear_cache():
    shutil.rmtree(Path.home() / CACHE_NAME, ignore_errors=True)  # pragma: no cover
"""
CLEAR_CACHE_TEST = """
from pathlib import Path
import app


def test_clear_cache():
    (Path.home() / ".cache/app").mkdir(parents=True, exist_ok=True)
    (Path.home() / "marker").touch()
    app.clear_cache()
    assert not (Path.home() / ".cache/app").exists()
    assert (Path.home() / "marker").exists()
"""
CLEAN = """
def clean(directory):
    for path in directory.iterdir():
        if path.suffix == ".tmp":
            path.unlink()
"""
CLEAN_TEST = """
from pathlib import Path
import app


def test_clean():
    for directory in map(Path, ("data", "linked")):
        (directory / "a.tmp").touch()
        (directory / "a.csv").touch()
        app.clean(directory)
        assert (directory / "a.csv").exists() and not (directory / "a.tmp").exists()
"""


def read_files(*directories):
    files = {}
    for directory in directories:
        for parent, children, names in os.walk(directory):
            children[:] = [child for child in children if child not in (".git", ".tdd")]
            for name in names:
                status = os.lstat(path := os.path.join(parent, name))
                files[path] = status.st_size, status.st_mtime_ns
    return files


def commit_branch(box, base_files, branch_files):
    box.git("init -q")
    box.commit(base_files)
    box.git("checkout -q -b work")
    box.commit(branch_files)


def list_survivors(answer):
    return [finding["line"] for finding in answer["findings"] if finding["code"] == "survivor"]


def create_project_environment(box):
    """Create a `.venv` in the project with a copy of the installed pytest."""
    tools = Path(box.env.pop("VIRTUAL_ENV"))
    box.run([tools / "bin/python", "-m", "venv", "--without-pip", ".venv"])
    (packages,) = box.root.glob(".venv/lib/*/site-packages")
    original = tools / packages.relative_to(box.root / ".venv")
    shutil.copytree(original, packages, ignore=shutil.ignore_patterns("pip*"), dirs_exist_ok=True)


def create_box_in_home(sandbox):
    box = sandbox.at("home/project")
    box.root.mkdir()
    return box


@both_sandboxes
def test_a_mutant_that_deletes_the_home_directory_with_the_project_in_it(sandbox, kind):
    box = create_box_in_home(sandbox)
    (box.base / "home/thesis.txt").write_text("the only copy")
    source = CLEAR_CACHE + "\n\nKILLED = 7\nSURVIVES = 9\n"
    test = CLEAR_CACHE_TEST + "\n\ndef test_constant():\n    assert app.KILLED == 7\n"
    create_project_environment(box)
    commit_branch(box, {"app.py": "", ".gitignore": ".venv/\n"}, {"app.py": source, "tests/test_app.py": test})
    before = read_files(box.base / "home")
    answer = box.json("probe", env={"TDD_SANDBOX": kind})
    assert read_files(box.base / "home") == before
    assert (list_survivors(answer), answer["mutants"], answer["not_probed"]) == ([12], 3, [])


@both_sandboxes
@pytest.mark.parametrize("command", ["probe", "prove"])
def test_large_ignored_data_and_data_behind_a_link_are_not_deleted(sandbox, kind, command):
    outside = sandbox.base / "outside"
    outside.mkdir()
    (outside / "results.csv").write_text("1,2\n")
    (sandbox.root / "linked").symlink_to(outside)
    sandbox.write({"data/large.csv": ""})
    os.truncate(sandbox.root / "data/large.csv", 51_000_000)
    base_files = {".gitignore": "data/\nlinked\n", "app.py": CLEAN.replace('== ".tmp"', '!= ".tmp"')}
    commit_branch(sandbox, base_files, {"app.py": CLEAN, "tests/test_app.py": CLEAN_TEST.replace('"linked"', '"data"')})
    sandbox.commit({"tests/test_linked.py": CLEAN_TEST.replace('"data", ', "").replace('"linked"', '"linked",')})
    before = read_files(sandbox.root, outside)
    # Under `copy` the linked directory is read-only, so its test cannot pass.
    expected_exit_code = 3 if (command, kind) == ("prove", "copy") else 0
    answer = sandbox.json(command, env={"TDD_SANDBOX": kind}, expect=expected_exit_code)
    assert read_files(sandbox.root, outside) == before
    if command == "probe":
        assert (list_survivors(answer), answer["mutants"]) == ([], 1)


DAMAGE = {
    # Without the data, test_double would pass for any mutant.
    "ignored-data": "rm -rf data/*",
    "tracked-files": "for file in app.py tests/*.py; do : >$file; done",
    # Without this file, test_triple would fail for any mutant.
    "home-file": "rm -f $HOME/settings; : >$HOME/settings",
    "everything": 'rm -rf "$PWD" "$TMPDIR" "$(dirname "$TDD_PROBE_HITS")"/../tddlock-*',
}


@both_sandboxes
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_does_not_decide_later_mutants(sandbox, kind, damage):
    source = f"import os\ndef tidy(n):\n    if n > 1:\n        os.system({DAMAGE[damage]!r})  # pragma: no cover\n"
    tests = """
        from pathlib import Path
        import app

        def test_tidy():
            app.tidy(1)

        def test_double():
            values = [int(file.read_text()) for file in Path("data").iterdir()]
            assert [app.double(4) for _ in values] == values

        def test_triple():
            assert app.triple(4) and (Path.home() / "settings").read_text()
    """
    (sandbox.base / "home/settings").write_text("on")
    base_files = {".gitignore": "data/\n", "data/expected": "8", "app.py": ""}
    commit_branch(sandbox, base_files, {"app.py": source + LATER_FUNCTIONS, "tests/test_app.py": tests})
    before = read_files(sandbox.root, sandbox.base / "home")
    answer = sandbox.json("probe --only survivor", env={"TDD_SANDBOX": kind})
    assert read_files(sandbox.root, sandbox.base / "home") == before
    assert (list_survivors(answer), answer["mutants"], answer["not_probed"]) == ([3, 12], 3, [])


def test_a_javascript_mutant_that_deletes_its_own_directory(sandbox):
    install(sandbox, "jest30")
    source = """
        exports.tidy = (n) => {
          if (n > 1)
            require('fs').rmSync(__dirname, { recursive: true }); /* istanbul ignore next */
        };
        exports.triple = (n) => n * 3;
    """
    test = "const app = require('./app');\ntest('runs', () => { app.tidy(1); expect(app.triple(4)).toBeTruthy(); });\n"
    base_files = {".gitignore": "node_modules\n", "package.json": package("jest")}
    commit_branch(sandbox, base_files, {"src/app.js": source, "src/app.test.js": test})
    answer = sandbox.json("probe --only survivor")
    assert 5 in list_survivors(answer) and answer["not_probed"] == [] and sandbox.exists("src/app.js")


@both_sandboxes
def test_a_setup_command_does_not_overwrite_node_modules(sandbox, kind):
    sandbox.configure(setup=["sh", "-c", "cp schema.txt node_modules/client/generated.txt"])
    test = "def test_client():\n    assert open('node_modules/client/generated.txt').read() == 'new'\n"
    base_files = {".gitignore": "node_modules/\n", "node_modules/client/generated.txt": "mine", "schema.txt": "old"}
    commit_branch(sandbox, base_files | {"app.py": ""}, {"schema.txt": "new", "app.py": "A = 1\n", "test_app.py": test})
    sandbox.tdd("prove", env={"TDD_SANDBOX": kind})
    assert sandbox.read("node_modules/client/generated.txt") == "mine"


def test_without_confinement_mutants_run_only_if_allowed(sandbox):
    test = "import app\n\n\ndef test_both():\n    assert app.double(4) == 8 and app.triple(4)\n"
    commit_branch(sandbox, {"app.py": ""}, {"app.py": LATER_FUNCTIONS, "tests/test_app.py": test})
    command = [*restrict("no-namespaces", "no-landlock"), "tdd", "probe", "--json"]
    refused = json.loads(sandbox.run(command).out)
    assert refused["mutants"] == 0 and "TDD_ALLOW_UNCONFINED=1" in refused["not_probed"][0]
    allowed = json.loads(sandbox.run(command, env={"TDD_ALLOW_UNCONFINED": "1"}).out)
    assert (list_survivors(allowed), allowed["mutants"], allowed["not_probed"]) == ([6], 2, [])
