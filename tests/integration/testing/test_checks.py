"""The project's own checks, which a GREEN must pass besides its tests."""

import json

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST

LINT = {"name": "lint", "command": "sh lint.sh"}
SCRIPT = "! grep -n print calc.py\n"
PRINTING = CALC_WITH_MUL + "print(1)\n"


def start(box, checks=(LINT,), files=None, **settings):
    box.configure(checks=list(checks), **settings)
    box.commit({"lint.sh": SCRIPT, **(files or {})})
    box.git("checkout -q -b work")
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit")


def notices(box):
    return [(notice["kind"], notice["message"]) for notice in box.json("verify")["notices"]]


def test_a_check_that_fails_is_refused_at_green_at_the_close_and_at_the_tip(plain):
    start(plain)
    plain.write({"calc.py": PRINTING})
    assert "7:print(1)" in plain.refused("green", "check-failed").text
    plain.write({"calc.py": CALC_WITH_MUL})
    assert "checks passed: lint" in plain.tdd("green").text
    plain.write({"calc.py": PRINTING})
    plain.refused("close", "check-failed")
    plain.write({"calc.py": CALC_WITH_MUL})
    plain.tdd("close --commit")
    assert notices(plain) == []
    plain.commit({"calc.py": PRINTING})
    plain.refused("verify", "check-failed")


def test_a_check_that_failed_before_the_slice_is_excused_only_for_its_old_errors(plain):
    start(
        plain, files={"calc.py": CALC + "print(old)\n" * 40, "tests/conftest.py": "import builtins\nbuiltins.old = 0\n"}
    )
    old_errors = "print(old)\n" * 20
    with_new_error = CALC_WITH_MUL + old_errors + "print(add)\n" + old_errors
    plain.write({"calc.py": with_new_error})
    assert plain.json("green", expect=1)["refusals"][0]["detail"] == "27:print(add)"
    plain.write({"calc.py": CALC_WITH_MUL + old_errors})
    assert "the check `lint` fails, as it did before the slice" in plain.tdd("close --commit").text
    plain.refused("verify", "fails-at-base", expect=3)
    (notice,) = plain.json("verify --allow-failing")["notices"]
    assert (notice["kind"], notice["message"]) == ("known-failure", "the check `lint` fails, as it did at the base")
    plain.commit({"calc.py": with_new_error})
    plain.refused("verify --allow-failing", "check-failed")


def test_a_check_that_cannot_pass_in_the_sandbox_excuses_no_error(plain):
    start(plain, files={"lint.sh": f'[ "$(pwd -P | cksum)" = "$ROOT_CHECKSUM" ] || exit 9\n{SCRIPT}'})
    plain.write({"calc.py": PRINTING})
    env = {"TDD_SANDBOX": "copy", "ROOT_CHECKSUM": plain.sh("pwd -P | cksum").out.strip()}
    assert "the copy sandbox" in plain.refused("green", "sandbox-differs", expect=3, env=env).text


def test_the_slices_own_failing_test_is_no_part_of_the_tree_before(plain):
    start(plain, files={"lint.sh": "! grep -q mul tests/*.py || grep -q 'def mul(a: int' calc.py\n"})
    assert "in unfinished work" in plain.tdd("verify --allow-open").text
    plain.write({"calc.py": CALC_WITH_MUL})
    plain.refused("green", "check-failed")


def test_a_slice_with_no_red_is_checked_too(plain):
    plain.configure(checks=[{"name": "lint", "command": ["sh", "-c", "! grep -r print tests --include=*.py"]}])
    plain.commit()
    plain.tdd("open pin")
    plain.write({"tests/test_pin.py": "def test_pin():\n    print(1)\n"})
    plain.refused("close", "check-failed")


@pytest.mark.parametrize(
    ("files", "is_told"),
    [
        ({"lint.sh": "true\n"}, True),
        ({"tsconfig.json": "{}"}, True),
        ({"pyproject.toml": "[tool.mypy]\nignore_errors = true\n"}, True),
        ({"pyproject.toml": '[project]\nname = "calc"\n'}, False),
    ],
)
def test_a_change_to_a_checks_settings_is_told(plain, files, is_told):
    start(plain)
    plain.write({"calc.py": CALC_WITH_MUL, **files})
    assert ("[check-config]" in plain.tdd("close").text) == is_told
    plain.commit()
    assert [kind for kind, _ in notices(plain) if kind != "not-probed"] == ["check-config"] * is_told


def test_a_check_has_a_root_variables_and_a_time_limit(plain):
    check = {
        "name": "here",
        "root": "tests",
        "env": {"WANTED": "test_new.py"},
        "command": ["sh", "-c", 'test -e "$WANTED"'],
    }
    start(plain, [check, {"name": "slow", "command": "sh lint.sh", "timeout": 2}])
    plain.write({"calc.py": CALC_WITH_MUL})
    assert "checks passed: here, slow" in plain.tdd("green").text
    for script, code in (("sleep 30", "runner-timeout"), ("no-such-linter", "runner-missing")):
        plain.write({"lint.sh": script})
        plain.refused("green", code, expect=3)


@pytest.mark.parametrize(
    "checks", [[LINT, LINT], [{"name": "lint"}], [LINT | {"command": "a && b"}], [LINT | {"root": ".."}]]
)
def test_a_wrong_entry_is_named(plain, checks):
    plain.configure(checks=checks)
    assert "at checks" in plain.refused("status", "invalid-config", expect=2).text


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "[tool.mypy]\nfiles = ['a']\n[tool.ruff.lint]\n"}, ["mypy", "ruff check ."]),
        (
            {
                "package.json": json.dumps({"scripts": {"typecheck": "tsc", "lint": "eslint --fix"}}),
                "pnpm-lock.yaml": "",
            },
            ["pnpm run typecheck"],
        ),
        (
            {"package.json": json.dumps({"devDependencies": {"typescript": "5"}}), "tsconfig.json": "{}"},
            ["npx tsc --noEmit"],
        ),
        ({"go.mod": "module a\n"}, ["go vet ./..."]),
    ],
)
def test_init_proposes_the_projects_own_commands_in_a_form_that_the_config_takes(plain, files, commands):
    plain.commit(files)
    proposed = plain.json("init")["proposed"]
    assert [check["command"] for check in proposed["checks"]] == commands
    plain.configure(**proposed)
    assert "proposed" not in plain.json("init")
