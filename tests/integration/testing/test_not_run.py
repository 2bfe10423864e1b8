"""Test files that no suite runs are named."""

from support.sandbox import CALC_WITH_MUL, NEW_TEST, OLD_TEST

LEFT_OUT = {
    "shop/tests.py": OLD_TEST,
    "spec/cart_spec.rb": "describe\n",
    "e2e/home.spec.js": "import { test } from '@playwright/test';\ntest('a');\n",
}
NO_TESTS = {"shop/test_helpers.py": "X = 1\n", "tests/fixtures/app/tests.py": OLD_TEST, "tsconfig.test.json": "{}"}


def test_each_command_names_them(project):
    project.commit({**LEFT_OUT, **NO_TESTS})
    project.git("checkout -q -b work")
    assert "no suite runs 2 test files: e2e/home.spec.js, spec/cart_spec.rb" in project.tdd("doctor").text
    project.write({"tests/test_new.py": NEW_TEST})
    assert project.json("red")["not_run"] == sorted(LEFT_OUT)
    project.write({"calc.py": CALC_WITH_MUL})
    assert project.json("green")["not_run"] == sorted(LEFT_OUT)
    project.tdd("close --commit")
    said = "no suite runs 3 test files: e2e/home.spec.js, shop/tests.py, spec/cart_spec.rb"
    assert [(n["kind"], n["message"]) for n in project.json("verify")["notices"]] == [("not-run", said)]
    assert said in project.tdd("doctor").text


def test_a_team_can_refuse_them_or_declare_them_free(plain):
    for paths, expect in (({}, 1), ({"free": ["spec/"]}, 0)):
        plain.git("checkout -q main")
        plain.configure(fail_on=["not-run"], paths=paths)
        plain.commit()
        plain.git("checkout -q -B work")
        plain.commit({"spec/cart_spec.rb": "describe\n"})
        assert plain.tdd("verify", expect=expect).codes == ["not-run"] * expect
