"""What the GitHub Actions workflow installs for each kind of project, and where it gets tddlock."""

import json

import pytest
import yaml

from enforce.runners.suites import Suites
from enforce.setup.workflow.job import workflow_for
from enforce.setup.workflow.project import Project
from enforce.setup.workflow.source import pip_source, updated_source
from enforce.store.policy.compile import compile_policy

PYTEST = {"tests/test_a.py": "def test_a(): pass\n"}
JEST = {"a.test.js": "", "package.json": '{"devDependencies": {"jest": "*"}}'}
GO = {"a_test.go": "package a\n", "go.mod": "module a\ngo 1.23\n"}
CARGO = {"tests/a.rs": "#[test]\nfn a() {}\n", "Cargo.toml": '[package]\nname = "a"\n'}
PACKAGE = '[build-system]\n[project]\nname = "a"\n'
LISTS = """
[project.optional-dependencies]
test = ["pytest-cov"]
gpu = ["cupy"]
[dependency-groups]
dev = ["six"]
docs = ["sphinx"]
typing = ["mypy>=1"]
"""
MYPY = {"checks": [{"name": "types", "command": "mypy ."}]}


def package(**fields):
    return {"package.json": json.dumps({"devDependencies": {"jest": "*"}, **fields})}


def below(directory, files):
    return {f"{directory}/{path}": text for path, text in files.items()}


@pytest.fixture
def job(tmp_path):
    """Gives the steps that are the project's own, and the notes. An ignored file is on the disk alone."""

    def job(files, config=None, ignored=()):
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        policy = compile_policy(json.dumps(config or {}).encode())
        workflow = workflow_for(Project(policy, Suites(policy, tmp_path, sorted(set(files) - set(ignored)))), None)
        return yaml.safe_load(workflow.text)["jobs"]["verify"]["steps"][3:-1], workflow.notes

    return job


def commands(steps):
    """Each with its directory, and without what every environment has."""
    lines = [(step.get("working-directory"), line) for step in steps for line in step.get("run", "").splitlines()]
    return [
        f"{directory}: " * bool(directory) + line.replace("python -I -m pip install --quiet", "pip")
        for directory, line in lines
        if ".venv" not in line
    ]


@pytest.mark.parametrize(
    ("files", "config", "expected"),
    [
        ({}, {}, ["pip pytest"]),
        (PYTEST, MYPY, ["pip mypy pytest"]),
        ({"test_a.py": "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass\n"}, {}, []),
        ({"manage.py": "django", "a/tests.py": "TestCase", "requirements.txt": "Django<6"}, {}, ["pip -r requirements.txt"]),
        (PYTEST | {"pyproject.toml": PACKAGE + LISTS}, MYPY, ["pip 'pip>=25.1'", "pip -e '.[test]' --group dev --group typing"]),
        (PYTEST | {"pyproject.toml": PACKAGE + 'optional-dependencies.qa = ["pytest"]'}, {}, ["pip -e '.[qa]'"]),
        (PYTEST | {"pyproject.toml": "[project]\n" + LISTS}, {}, ["pipx install uv", "uv pip install -r pyproject.toml --extra test --group dev"]),
        (PYTEST | {"pyproject.toml": "[tool.uvicorn]\n[tool.poetry-dynamic-versioning]\n[tool.pdm.build]\n" + PACKAGE}, {}, ["pip -e .", "pip pytest"]),
        (PYTEST | {"pyproject.toml": "[tool.uv.pip]\n", "requirements.txt": "pytest"}, {}, ["pip -r requirements.txt"]),
        (PYTEST | {"pyproject.toml": "project = 3\n[not toml"}, {}, ["pip pytest"]),
        (
            PYTEST | {"requirements.txt": "six", "requirements-docs.txt": "sphinx", "requirements/ci.txt": "-r more.in", "requirements/more.in": "-r ci.txt\npytest"},
            {},
            ["pip -r requirements.txt", "pip -r requirements/ci.txt"],
        ),
        (PYTEST | {"tests/requirements.txt": "pytest", "setup.py": ""}, {}, ["pip -r tests/requirements.txt", "pip -e ."]),
        (PYTEST | {"setup.py": 'setup(extras_require={"docs": ["a"], "tests": ["pytest"]})'}, {}, ["pip -e '.[tests]'"]),
        (PYTEST | {"setup.py": "", "setup.cfg": "[options.extras_require]\ntesting =\n  pytest\n"}, {}, ["pip -e '.[testing]'"]),
        (PYTEST | {"setup.py": "", "tox.ini": "[testenv]\ndeps =\n  pytest>=7\n  py39: mock\n  -r {toxinidir}/a.txt\n"}, {}, ["pip -e . 'pytest>=7' -r a.txt"]),
        (PYTEST | {"pyproject.toml": PACKAGE + '[tool.hatch.envs.test]\ndependencies = ["pytest", "six"]'}, {}, ["pip -e . pytest six"]),
        (PYTEST | {"pyproject.toml": PACKAGE + LISTS, "uv.lock": ""}, MYPY, ["pipx install uv", "uv sync --locked --extra test --group dev --group typing"]),
        (PYTEST | {"pyproject.toml": PACKAGE + '[tool.uv]\nrequired-version = ">=0.5"'}, {}, ["pipx install 'uv>=0.5'", "uv sync", "uv pip install pytest"]),
        (
            below("libs/a", PYTEST | {"pyproject.toml": PACKAGE + LISTS}) | {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]', "uv.lock": ""},
            {},
            ["pipx install uv", "uv sync --locked --all-packages --extra test --group dev"],
        ),
        (
            PYTEST | {"pyproject.toml": '[tool.poetry.group.qa.dependencies]\npytest = "*"', "poetry.lock": "# @generated by Poetry 1.8.3"},
            {},
            ["pipx install 'poetry<2'", "poetry install --with qa"],
        ),
        (
            PYTEST | {"pyproject.toml": PACKAGE + LISTS, "pdm.lock": '[metadata]\ngroups = ["default", "test"]'},
            {},
            ["pipx install 'pdm[locked]'", "pdm sync --group test"],
        ),
        (PYTEST | {"Pipfile": '[dev-packages]\npytest = "*"', "Pipfile.lock": ""}, {}, ["pipx install pipenv", "pipenv sync --dev"]),
        (below("api", PYTEST | {"pytest.ini": ""}) | {"requirements.txt": "pytest"}, {}, ["pip -r requirements.txt"]),
        ({"tests/a.test.sh": "", "tests/requirements.txt": "six", "setup.py": ""}, {}, ["pip -r tests/requirements.txt", "pip -e ."]),
        (JEST, {}, ["npm install"]),
        (JEST | {"npm-shrinkwrap.json": ""}, {}, ["npm ci"]),
        (JEST | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, {}, ["npm install --global pnpm@8", "pnpm install --frozen-lockfile"]),
        (JEST | {"pnpm-workspace.yaml": "", ".tool-versions": "pnpm 9.1.0"}, {}, ["npm install --global pnpm@9.1.0", "pnpm install --no-frozen-lockfile"]),
        (JEST | {"yarn.lock": ""}, {}, ["npm install --global --force yarn@1", "yarn install --frozen-lockfile"]),
        (JEST | {"yarn.lock": "__metadata:\n  version: 6\n"}, {}, ["npm install --global --force @yarnpkg/cli-dist@3", "yarn install --immutable"]),
        (JEST | {"bun.lock": ""}, {}, ["npm install --global bun@latest", "bun install --frozen-lockfile"]),
        (below("packages/a", JEST) | package(workspaces=["packages/*"]) | {"package-lock.json": ""}, {}, ["npm ci"]),
        (below("web", JEST | {"package-lock.json": ""}) | below("api", PYTEST | {"setup.py": ""}), {}, ["api: pip -e .", "api: pip pytest", "web: npm ci"]),
        (JEST | {"docs/package.json": "{}", "tools/package.json": "{}"}, {"checks": [{"name": "a", "command": "npm run a", "root": "tools"}]}, ["npm install", "tools: npm install"]),
        (below("old", JEST) | GO, {"suites": [{"runner": "jest", "root": "old", "enabled": False}]}, ["go mod download"]),
        ({"a.test.js": "require('node:test')"}, {}, []),
        ({"a.test.sh": ""}, {}, []),
        ({"a.bats": ""}, {"suites": [{"runner": "junit", "files": ["*.bats"], "command": "bats {file}"}]}, ["npm install --global bats", 'ln -sf "$(npm root --global)/bats/bin/bats" "$(npm prefix --global)/bin/bats"']),
        (CARGO, {}, ["cargo fetch"]),
        (CARGO | {"rust-toolchain.toml": ""}, {"checks": [{"name": "a", "command": "cargo clippy"}]}, ["rustup toolchain install", "rustup component add clippy", "cargo fetch"]),
    ],
)  # fmt: skip
def test_what_it_installs(job, files, config, expected):
    steps, notes = job(files, config)
    assert (commands(steps), notes) == (expected, [])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (PYTEST, "python-version: 3.15"),
        (PYTEST | {".python-version": "3.10\n"}, "python-version-file: .python-version"),
        (PYTEST | {".python-version": "3.10\n3.9\n"}, "python-version: 3.10"),
        (PYTEST | {".python-version": "my-env\n", ".tool-versions": "python 3.12.1\n"}, "python-version-file: .tool-versions"),
        (PYTEST | {"mise.toml": '[tools]\npython = ["3.12", "3.11"]'}, "python-version: 3.12"),
        (PYTEST | {"pyproject.toml": PACKAGE + 'requires-python = ">=3.9, <3.12"'}, "python-version-file: pyproject.toml"),
        (PYTEST | {"pyproject.toml": PACKAGE + 'requires-python = "~=3.10.2,!=3.10.4"'}, "python-version: ~3.10.2"),
        (PYTEST | {"pyproject.toml": PACKAGE + 'requires-python = "==3.11.*"'}, "python-version: 3.11"),
        (PYTEST | {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.9"'}, "python-version-file: pyproject.toml"),
        (PYTEST | {"setup.py": 'setup(python_requires=">=3.8,<=3.12")'}, "python-version: >=3.8 <=3.12.0"),
        (PYTEST | {"pyproject.toml": '[tool.poetry.dependencies]\npython = ">=3.8,<3.10 || ~3.11"'}, "python-version-file: pyproject.toml"),
        (PYTEST | {"pyproject.toml": '[tool.poetry.dependencies]\npython = ">=3.8,<3.10 | 3.11.*"'}, "python-version: >=3.8 <3.10 || 3.11"),
        (JEST, "node-version: lts/*"),
        (JEST | {".nvmrc": "20.11.0 # as in production\n"}, "node-version: 20.11.0"),
        (JEST | package(engines={"node": ">=18"}), "node-version-file: package.json"),
        (JEST | package(engines={"node": ">=18"}) | {".nvmrc": "v20\n"}, "node-version-file: .nvmrc"),
        (below("web", JEST | {".node-version": "22"}) | {".nvmrc": "20"}, "node-version-file: web/.node-version"),
        (JEST | {".tool-versions": "python 3.9\nnodejs 22.1.0\n"}, "node-version-file: .tool-versions"),
        ({"a.test.js": "require('node:test')"}, "node-version: lts/*"),
        (GO, "go-version-file: go.mod"),
        (GO | below("b", GO | {"go.mod": "module b\ngo 1.22\ntoolchain go1.25.1\n"}), "go-version-file: b/go.mod"),
        (GO | {"go.mod": "module a\ngo 1.13\n"}, "go-version: stable"),
    ],
)  # fmt: skip
def test_which_version_it_sets_up(job, files, expected):
    (action,) = (step for step in job(files)[0] if "uses" in step)
    assert ": ".join(next(iter(action["with"].items()))) == expected


def test_an_ignored_file_is_not_relied_on(job):
    ignored = {".python-version": "3.9", "uv.lock": "", "package-lock.json": ""}
    steps, _ = job(PYTEST | JEST | {"pyproject.toml": PACKAGE + LISTS} | ignored, ignored=ignored)
    assert commands(steps)[1:] == ["uv sync --extra test --group dev", "npm install"]
    assert steps[1]["with"] == {"python-version": "3.15"}


def test_it_says_what_it_cannot_install(job):
    programs = ["mvn verify", "./lint.sh", "make", ".venv/bin/python a.py", "venv/bin/mypy"]
    config = {"checks": [{"name": f"check{number}", "command": line} for number, line in enumerate(programs)]}
    two_nodes = below("a", JEST | {".nvmrc": "20"}) | below("b", JEST | {".nvmrc": "22"})
    assert job(two_nodes | {"lint.sh": ""}, config)[1] == [
        "the packages pin different versions of Node, and the job runs all on 20",
        "the job does not install `mvn`, `venv/bin/mypy`; add a step for what GitHub's runner lacks",
    ]


def direct_url(url, **fields):
    return json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}, **fields})


@pytest.mark.parametrize(
    ("recorded", "source"),
    [
        (direct_url("https://example.com/a/tddlock"), "git+https://example.com/a/tddlock@abc"),
        (direct_url("https://me:secret@example.com:8443/t?token=x"), "git+https://example.com:8443/t@abc"),
        (direct_url("ssh://git@example.com:22/t", subdirectory="x"), "git+https://example.com/t@abc#subdirectory=x"),
        (direct_url("file:///no/such/tddlock"), None),
        (direct_url("https://localhost/t"), None),
        (direct_url("http://example.com/t"), None),
        (direct_url("https://example.com/t' }}"), None),
        (json.dumps({"url": "https://example.com/t.whl", "archive_info": {}}), None),
        (json.dumps({"url": "file:///no/such/tddlock", "dir_info": {"editable": True}}), None),
        (None, None),
    ],
)
def test_where_it_installs_from(recorded, source):
    assert pip_source(recorded, {}) == source


@pytest.mark.parametrize(
    ("written", "own", "expected"),
    [
        ("git+https://a.b/t@old", "git+https://a.b/t.git@new", "git+https://a.b/t.git@new"),
        ("git+https://a.b/t@old", "git+https://a.b/mine@new", "git+https://a.b/t@old"),
        ("./tddlock.whl", "git+https://a.b/t@new", "./tddlock.whl"),
        ("git+https://a.b/t@old", None, "git+https://a.b/t@old"),
        (None, "git+https://a.b/t@new", "git+https://a.b/t@new"),
    ],
)
def test_only_the_commit_of_a_written_source_moves(written, own, expected):
    assert updated_source(written, own) == expected
