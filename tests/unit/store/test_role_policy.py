"""What a team's role-policy.json allows, and how a bad one is refused."""

import json

import pytest

from enforce.rules.kinds import Kinds
from enforce.rules.refusal import BadInput
from enforce.rules.roles import caller_from, role_refusal
from enforce.store.policy.compile import compile_policy
from enforce.store.policy.role_policy import apply_role_policy

TEAM = {
    "patterns": {"tests": "(^|/)(tests|e2e)/", "specs": "^docs/[[:digit:]]+-", "any": ".*"},
    "roles": {
        "test-author": {"allow": ["tests"]},
        "pp-ping": {"allow": ["tests", "specs"]},
        "implementer": {"deny": ["tests", "specs"]},
        "spec-review": {"deny": ["any"]},
    },
}


def policy_with(document):
    policy = compile_policy(None)
    apply_role_policy(policy, "roles.json", json.dumps(document).encode())
    return policy


@pytest.mark.parametrize(
    ("agent", "writable"),
    [
        ("test-author", ["web/e2e/a.js"]),
        ("pp-ping", ["web/e2e/a.js", "docs/1-a.md"]),
        ("pp-pong", ["docs/a.md", "a.py"]),
        ("kit:spec-review", []),
        ("slice-critic", []),
        ("Explore", ["web/e2e/a.js", "docs/1-a.md", "docs/a.md", "a.py"]),
    ],
)
def test_the_boundaries(agent, writable):
    policy = policy_with(TEAM)
    caller, kinds = caller_from(policy, {}, agent), Kinds(policy)
    paths = ["web/e2e/a.js", "docs/1-a.md", "docs/a.md", "a.py", ".tdd/config.json"]
    assert [path for path in paths if not role_refusal(policy, caller, path, kinds.of(path))] == writable
    assert (kinds.of("web/e2e/a.js"), kinds.of("roles.json")) == ("test", "wiring")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"patterns": []}, "roles.json: it has no object under `patterns`"),
        ({"patterns": {"a": "("}}, "roles.json, at patterns.a: not a regular expression"),
        ({"roles": {"r": {"allow": ["test"]}}}, "roles.json, at roles.r: there is no pattern `test`"),
        ({"roles": {"r": {"alow": []}}}, "roles.json, at roles.r: a role needs a list"),
    ],
)
def test_a_bad_file_names_the_culprit(change, message):
    with pytest.raises(BadInput, match=message):
        policy_with(TEAM | change)
