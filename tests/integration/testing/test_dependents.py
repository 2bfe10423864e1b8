"""Which packages a change reaches, and the builds that their tests need."""

import json

import pytest
from support.kits import CARGO_TOML, suites_in

NODE_TEST = "require('node:test')('{0}', () => require('node:assert').equal(require('{1}').{0}(2, 3), {2}));\n"
ADD, MUL = "exports.add = (a, b) => a + b;\n", "exports.mul = (a, b) => a * b;\n"
BUILD = {"runner": "node", "root": "packages/lib", "build": "npm run build"}


def npm(name, *needs, spec="*"):
    return {
        f"p/{name}/package.json": json.dumps({"name": name, "dependencies": dict.fromkeys(needs, spec)}),
        f"p/{name}/a.test.js": "require('node:test');",
    }


def uv(name, *needs):
    return {
        f"p/{name}/pyproject.toml": f'[project]\nname = "{name}"\ndependencies = {json.dumps(needs)}\n',
        f"p/{name}/test_a.py": "",
    }


def go(name, rest=""):
    return {f"p/{name}/go.mod": f"module x/{name}\n{rest}", f"p/{name}/a_test.go": ""}


def cargo(name, rest=""):
    return {f"p/{name}/Cargo.toml": CARGO_TOML + rest, f"p/{name}/src/lib.rs": "#[test]"}


CHAIN = {**npm("a"), **npm("b", "a"), **npm("c", "b"), **npm("d")}


@pytest.mark.parametrize(
    ("files", "reached"),
    [
        ({**CHAIN, "package.json": '{"workspaces": ["p/*"]}'}, "abc"),
        ({**CHAIN, "package.json": '\ufeff{"workspaces": {"packages": ["./p/**"]}}'}, "abc"),
        ({**CHAIN, "pnpm-workspace.yaml": "packages:\n  - 'p/*'\n  - '!p/c' # apart\n"}, "ab"),
        ({**CHAIN, "package.json": '{"workspaces": 3}'}, "a"),
        ({**npm("a"), **npm("b", "x", spec="file:../a")}, "ab"),
        ({**uv("a"), **uv("b", "A>=1"), **uv("c"), "pyproject.toml": '[tool.uv.workspace]\nmembers = ["p/*"]\n'}, "ab"),
        ({**go("a"), **go("b", "replace x/a => ../a\n"), **go("c")}, "ab"),
        ({**go("a"), **go("b"), **go("c"), "go.work": "use (\n\t./p/a\n\t./p/b\n)\n"}, "ab"),
        ({**cargo("a"), **cargo("b", '[dependencies]\na = { path = "../a" }\n'), **cargo("c")}, "ab"),
    ],
)
def test_manifests_give_the_dependents(sandbox, files, reached):
    sandbox.write(files)
    assert "".join(sorted(suite.root[-1] for suite in suites_in(sandbox)[0].affected_by([], ["p/a/code"]))) == reached


@pytest.fixture
def workspace(sandbox):
    scripts = {"test": "npm run build && node --test", "build": "sh build.sh"}
    sandbox.git("init -q")
    sandbox.write(
        {
            ".gitignore": "node_modules\ndist\n",
            "package.json": json.dumps({"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}}),
            "packages/lib/package.json": json.dumps({"name": "lib", "main": "dist/index.js", "scripts": scripts}),
            "packages/lib/build.sh": "set -e\nnode --check src/index.js\nmkdir -p dist\ncp src/index.js dist/\n",
            "packages/lib/src/index.js": ADD,
            "packages/lib/a.test.js": "require('node:test')('loads', () => require('lib'));\n",
            "packages/app/package.json": json.dumps({"name": "app", "dependencies": {"lib": "*"}}),
            "packages/app/old.test.js": NODE_TEST.format("add", "lib", 5),
        }
    )
    sandbox.sh("mkdir node_modules && ln -s ../packages/lib node_modules/lib && cd packages/lib && sh build.sh")
    sandbox.commit()
    return sandbox


def test_a_build_runs_before_its_dependents_in_older_trees_too(workspace):
    workspace.configure(suites=[BUILD])
    workspace.commit()
    workspace.git("checkout -q -b work")
    workspace.write({"packages/app/new.test.js": NODE_TEST.format("mul", "lib", 6)})
    workspace.tdd("red --commit")
    workspace.write({"packages/lib/src/index.js": ADD + "(\n"})
    assert "SyntaxError" in workspace.refused("green", "build-failed").text
    workspace.write({"packages/lib/src/index.js": ADD.replace("+", "-") + MUL})
    assert "packages/app/old.test.js::add" in workspace.refused("green", "regression").text
    workspace.write({"packages/lib/src/index.js": ADD + MUL})
    assert "not-run" not in workspace.tdd("close --commit").text
    assert workspace.json("verify")["notices"] == []
    assert workspace.read("packages/lib/dist/index.js") == ADD + MUL
    workspace.commit({"packages/lib/src/index.js": "(\n"})
    workspace.refused("verify", "build-failed")


def test_a_build_step_of_the_test_script_needs_no_config(workspace):
    workspace.git("checkout -q -b work")
    workspace.write({"packages/app/new.test.js": NODE_TEST.format("mul", "lib", 6)})
    workspace.tdd("red")
    workspace.write({"packages/lib/src/index.js": ADD.replace("+", "-") + MUL})
    assert "packages/app/old.test.js::add" in workspace.refused("green", "regression").text
    workspace.write({"packages/lib/src/index.js": ADD + MUL})
    assert "not-run" not in workspace.tdd("close --commit").text
    assert workspace.json("verify")["notices"] == []


def test_a_build_that_is_not_run_is_said_and_init_proposes_it(workspace):
    manifest = workspace.read("packages/lib/package.json")
    manifest = manifest.replace("npm run build && node --test", "node --test && npm run build")
    workspace.write({"packages/lib/package.json": manifest})
    assert workspace.json("init")["proposed"] == {"suites": [BUILD]}
    workspace.commit()
    workspace.git("checkout -q -b work")
    workspace.write({"packages/lib/new.test.js": NODE_TEST.format("mul", "./src", 6)})
    workspace.tdd("red")
    workspace.write({"packages/lib/src/index.js": ADD + MUL})
    for command in ("close --commit", "verify", "doctor"):
        said = workspace.tdd(command).text
        assert "not run: `sh build.sh`, which the test script in packages/lib/package.json also runs" in said
        assert "not run: the build of packages/lib, which other packages import from dist/" in said


def test_a_build_may_fail_on_a_new_test_until_its_code_is_written(workspace):
    script = "! test -e new.test.js || grep -q typed src/index.js || { echo 'new.test.js: no mul'; exit 1; }\n"
    workspace.append("packages/lib/build.sh", script)
    workspace.configure(suites=[BUILD])
    workspace.commit()
    workspace.write({"packages/lib/new.test.js": NODE_TEST.format("mul", "lib", 6)})
    workspace.tdd("red")
    workspace.write({"packages/lib/src/index.js": ADD + MUL})
    workspace.refused("green", "build-failed")
    workspace.append("packages/lib/src/index.js", "exports.typed = true;\n")
    workspace.tdd("green")
