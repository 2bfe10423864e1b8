"""Kinds, phases and roles, as tables."""

import json

import pytest

from enforce.rules.kinds import Kinds
from enforce.rules.phases import write_refusal
from enforce.rules.roles import Caller, caller_from, may_run
from enforce.store.policy.compile import compile_policy

DEFAULT = compile_policy(None)
STRICT = compile_policy(b'{"policy": "strict"}')
PATHS = {
    "test": {"include": ["./qa/", "checks\\*.py"], "exclude": ["qa/tool.py"]},
    "source": ["app/test/", "prompts/", ".tdd/"],
}
CUSTOM = compile_policy(json.dumps({"paths": PATHS, "roles": {"scribe": {"writes": ["docs/"]}}}).encode())


def lock(phase, **fields):
    return {
        "id": "x",
        "title": "x",
        "phase": phase,
        "tests": [],
        "hashes": {},
        "pause": {"files": ["tests/a.py"]},
        **fields,
    }


@pytest.mark.parametrize(
    "kind, paths",
    {
        "control": ".tdd/config.json .tdd/locks/a.json",
        "wiring": ".git/hooks/pre-commit a/.gitattributes .pre-commit-config.yaml .husky/pre-commit lefthook.yml .claude/settings.json",
        "test": "tests/a.py a/tests/data/b.md conftest.py a/conftest.py test_a.py a_test.py pytest.ini a.test.ts a/__mocks__/b.js src/test-utils.ts e2e/helpers.ts new\nline/tests/a",
        "manifest": "pyproject.toml a/setup.cfg tox.ini package.json",
        "free": "README.md docs/conf.py uv.lock requirements-dev.txt tests/__pycache__/a.pyc tests/.a.py.swp .gitignore",
        "source": "a.py contest.py latest/a.py test_data/a.py app/docs/views.py setup.py .claude/worktrees/x/a.py .github/workflows/ci.yml",
    }.items(),
)
def test_default_kinds(kind, paths):
    assert {path: Kinds(DEFAULT).of(path) for path in paths.split(" ")} == dict.fromkeys(paths.split(" "), kind)


@pytest.mark.parametrize(
    "path, kind",
    [
        ("qa/a.py", "test"),
        ("qa/__pycache__/a.pyc", "free"),
        ("qa/tool.py", "source"),
        ("lib/qa/a.py", "source"),
        ("checks/a.py", "test"),
        ("app/test/client.py", "source"),
        ("prompts/a.md", "source"),
        (".tdd/config.json", "control"),
    ],
)
def test_the_projects_patterns_come_after_control_and_before_the_defaults(path, kind):
    assert Kinds(CUSTOM).of(path) == kind


def test_composed_and_decomposed_accents_are_one_name():
    assert Kinds(DEFAULT, lock("red", spec=["caf\u00e9"])).of("cafe\u0301/a.py") == "spec"


@pytest.mark.parametrize(
    "policy, phase, writable",
    [
        (DEFAULT, None, "a.py tests/a.py tests/b.py README.md .gitattributes .tdd/config.json"),
        (STRICT, None, "tests/a.py tests/b.py README.md .gitattributes .tdd/config.json"),
        (DEFAULT, "open", "tests/a.py tests/b.py README.md .gitattributes .tdd/config.json"),
        (DEFAULT, "red", "a.py README.md"),
        (DEFAULT, "green", "a.py README.md"),
        (DEFAULT, "refactor", "a.py README.md"),
        (DEFAULT, "amending", "tests/a.py README.md"),
        (DEFAULT, "disputed", "README.md"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_person_may_write_in_each_phase(policy, phase, writable):
    paths = ["a.py", "tests/a.py", "tests/b.py", "README.md", ".gitattributes", ".tdd/config.json", ".tdd/locks/x.json"]
    current = phase and lock(phase)
    assert [
        p for p in paths if not write_refusal(policy, current, Caller(), p, Kinds(policy).of(p))
    ] == writable.split()


@pytest.mark.parametrize(
    "roles, writable",
    [
        ("test-author", "tests/a.py pyproject.toml"),
        ("implementer", "a.py docs/a.md pyproject.toml"),
        ("slice-critic", ""),
        ("lead", "a.py tests/a.py docs/a.md pyproject.toml"),
        ("scribe", "docs/a.md"),
        ("implementer scribe", "docs/a.md"),
    ],
)
def test_what_each_role_may_write(roles, writable):
    caller = Caller(tuple(roles.split()))
    paths = ["a.py", "tests/a.py", "docs/a.md", "pyproject.toml", ".tdd/config.json"]
    assert [p for p in paths if not write_refusal(CUSTOM, None, caller, p, Kinds(CUSTOM).of(p))] == writable.split()


@pytest.mark.parametrize(
    "policy, role, allowed",
    [
        (DEFAULT, "test-author", ["red", "amend", "amend --reason", "restore"]),
        (STRICT, "test-author", ["red", "amend", "restore"]),
        (DEFAULT, "implementer", ["green", "restore"]),
        (DEFAULT, "slice-critic", ["restore"]),
        (DEFAULT, "lead", ["red", "green", "amend", "amend --reason", "abandon", "restore", "git commit"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_each_role_may_run(policy, role, allowed):
    commands = [
        "red",
        "green",
        "amend",
        "amend --reason",
        "amend --force",
        "abandon",
        "abandon --force",
        "resolve",
        "restore",
        "git commit",
    ]
    assert [command for command in commands if may_run(policy, role, command)] == allowed


@pytest.mark.parametrize(
    "environ, agent_type, roles",
    [
        ({}, None, ()),
        ({"TDD_ROLE": ""}, None, ()),
        ({}, "", ("lead",)),
        ({"TDD_ROLE": "pp-pong"}, "", ("implementer", "lead")),
        ({}, "plugin:pp-ping", ("test-author",)),
        ({"TDD_ROLE": "lead"}, "reviewer", ("slice-critic", "lead")),
        ({}, "explorer", ("lead",)),
    ],
)
def test_who_is_calling(environ, agent_type, roles):
    assert caller_from(DEFAULT, environ, agent_type).roles == roles
