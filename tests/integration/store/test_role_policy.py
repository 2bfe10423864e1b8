"""A team's role-policy.json."""

import json

from support.agent_hooks import Claude
from support.branches import configure_base, on_main
from support.sandbox import CALC_WITH_MUL, NEW_TEST

TEAM = {
    "patterns": {"tests": "(^|/)(tests|e2e)/", "specs": "^docs/[[:digit:]]+-"},
    "roles": {"implementer": {"deny": ["tests", "specs"]}},
}


def test_the_guard_follows_the_file_as_it_changes(project):
    project.configure(role_policy="roles.json")
    project.refused("status", "invalid-config", expect=2)
    project.write({"roles.json": json.dumps(TEAM)})
    implementer = Claude(project, "implementer")
    assert "writes only files outside tests, specs" in implementer.write("docs/1-a.md").refusal
    assert implementer.write("roles.json").codes == ["role-path"]
    project.write({"roles.json": json.dumps(TEAM | {"roles": {}})})
    assert implementer.write("docs/1-a.md").json == {}


def test_verify_says_when_the_file_lies_outside_the_repository(started):
    (started.base / "roles.json").write_text(json.dumps(TEAM))
    configure_base(started, role_policy="../roles.json")
    started.commit({"README.md": "More.\n"})
    (notice,) = started.json("verify")["notices"]
    assert notice["kind"] == "policy"
    assert "could not read the role_policy file ../roles.json" in notice["message"]


def test_verify_holds_the_closing_commit_to_the_file(started):
    roles = {"test-author": {"allow": ["golden"]}, "implementer": {"deny": ["golden"]}}
    team = {"patterns": {"golden": "^golden/"}, "roles": roles}
    on_main(started, {"roles.json": json.dumps(team), "golden/values.py": "SIX = 6\n"})
    configure_base(started, role_policy="roles.json")
    started.write({"tests/test_new.py": "from golden.values import SIX\n" + NEW_TEST.replace("6", "SIX")})
    started.tdd("red --commit")
    started.write({"calc.py": CALC_WITH_MUL})
    started.tdd("close")
    started.commit({"golden/values.py": "SIX = 7\n", "calc.py": CALC_WITH_MUL.replace("a * b", "7")})
    started.refused("verify", "frozen-changed")
