"""One edit is put to the guard, a step, the commit gate and `verify`, and all four must give the same answer.

The first three go by hashes. `verify` runs an edited test, and only tells of an edit that hides no break.
"""

import json
from typing import NamedTuple

import pytest
from support.agent_hooks import Claude
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

ROLES = {
    "patterns": {"checks": "^(tests|golden)/"},
    "roles": {"test-author": {"allow": ["checks"]}, "implementer": {"deny": ["checks"]}},
}
FILES = {
    "calc.py": CALC,
    "other.py": "x = 1\n",
    "golden/values.py": "SIX = 6\n",
    "tests/test_old.py": OLD_TEST,
    "docs/spec.md": "Multiply.\n",
    "roles.json": json.dumps(ROLES),
}
WARN = {".tdd/config.json": '{"mode": "warn"}'}


class Scenario(NamedTuple):
    """`path` is written in phase red, after the files in `first`. `code` is its refusal, if it has one."""

    path: str
    code: str | None
    content: str = "x = 2\n"
    config: dict | None = None
    opening: str = ""
    first: dict | None = None


SCENARIOS = {
    "source": Scenario("other.py", None),
    "a free file": Scenario("README.md", None),
    "the locked test": Scenario("tests/test_new.py", "frozen-changed", WEAK_TEST),
    "an older test": Scenario("tests/test_old.py", "frozen-changed"),
    "a new conftest": Scenario("conftest.py", "frozen-added"),
    "hook wiring": Scenario(".claude/settings.json", "frozen-added", "{}\n"),
    "a spec that is not locked": Scenario("docs/spec.md", None),
    "a locked spec": Scenario("docs/spec.md", "frozen-changed", opening="--spec docs/spec.md"),
    "source in the scope": Scenario("other.py", None, opening="--scope calc.py --scope other.py"),
    "source outside the scope": Scenario("other.py", "outside-scope", opening="--scope calc.py"),
    "source by default": Scenario("golden/values.py", None),
    "a test by the config": Scenario("golden/values.py", "frozen-changed", config={"paths": {"test": ["golden/"]}}),
    "a test by the role policy": Scenario("golden/values.py", "frozen-changed", config={"role_policy": "roles.json"}),
    "the role policy itself": Scenario("roles.json", "frozen-changed", "{}\n", {"role_policy": "roles.json"}),
    "the locked test, once the config says warn": Scenario(
        "tests/test_new.py", "frozen-changed", WEAK_TEST, first=WARN
    ),
    "a test, once the role policy lets it go": Scenario(
        "golden/values.py",
        "frozen-changed",
        config={"role_policy": "roles.json"},
        first={"roles.json": '{"patterns": {}, "roles": {}}'},
    ),
}


def codes_for(path, refusals):
    return {refusal["code"] for refusal in refusals if refusal.get("path") == path}


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_all_four_agree(sandbox, scenario):
    box, path, wanted = sandbox, scenario.path, {scenario.code} - {None}
    box.git("init -q")
    box.configure(**scenario.config or {})
    box.commit(FILES)
    box.tdd("init")
    box.git("switch -q -c work")
    box.tdd(f"open mul {scenario.opening}")
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit")
    box.write({"calc.py": CALC_WITH_MUL, **(scenario.first or {})})

    # The guard is asked before the write, so it cannot tell a change from an addition.
    assert Claude(box).write(path).codes == ["frozen-path" if "frozen" in code else code for code in wanted]
    assert ("lead" in box.json(f"why {path}")["writers"]) == (not wanted)

    box.write({path: scenario.content})
    assert codes_for(path, box.json("green", expect=len(wanted))["refusals"]) == wanted

    box.git("add -A")
    commit = box.git("commit -q -m change", expect=len(wanted))
    assert {
        line.rpartition("[")[2][:-1] for line in commit.err.splitlines() if "REFUSED" in line and path in line
    } == wanted

    box.git("commit -q --allow-empty --no-verify -m change")
    answer = box.json("verify --allow-open", expect=None)
    if wanted and box.json(f"why {path}")["kind"] == "test":
        assert codes_for(path, answer["refusals"]) == set()
        assert path in [notice.get("path") for notice in answer["notices"]]
    else:
        assert (codes_for(path, answer["refusals"]), answer["ok"]) == (wanted, not wanted)
