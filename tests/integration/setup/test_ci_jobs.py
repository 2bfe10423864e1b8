"""The CI jobs, run on an honest pull request in a fresh clone. These reach the package registries."""

import json
import re
import sys

import pytest
import yaml
from support.ci_job import MANAGERS, OLD_PYTHON, REGISTRIES, pull_request, run_job
from support.kits import lend_pnpm
from support.sandbox import CALC, CALC_WITH_MUL, CHECKOUT, DEV_BIN, NEW_TEST, OLD_TEST, TOOLS

pytestmark = pytest.mark.slow

BUILT = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
CALC_PROJECT = '[project]\nname = "calc"\nversion = "1"\ndescription = "Sums."\n'
# Only the job installs six and runs the older Python. The author's run passes over both.
NEEDS_THE_JOB = """
import os, sys


def test_the_job():
    if os.environ.get("CI"):
        import six
        assert os.path.realpath(sys.executable) == {python!r}
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    from hatchling.builders.wheel import WheelBuilder

    (built,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"])
    return built


def open_pull_request(box, test, code, env=None):
    box.tdd("init --ci github", env=env)
    box.commit()
    box.git("switch -qc work")
    box.write(test)
    box.tdd("red --commit")
    box.write(code)
    box.tdd("close --commit")
    return pull_request(box)


def assert_verified(said):
    # A test that fails at the base too is let through, so a pass alone would not show that all was installed.
    assert "VERIFIED: 1 slice" in said and "known-failure" not in said, said


def test_pip_on_an_older_python_with_a_committed_wheel(sandbox, wheel):
    sandbox.git("init -q")
    sandbox.write(
        {
            ".python-version": "3.9\n",
            "pyproject.toml": f'{BUILT}{CALC_PROJECT}optional-dependencies.test = ["pytest", "six"]\n',
            "calc.py": CALC,
            "tests/test_old.py": OLD_TEST,
            "tests/test_job.py": NEEDS_THE_JOB.format(python=str(OLD_PYTHON)),
        }
    )
    sandbox.run(["cp", wheel, "."])
    given = {"TDDLOCK_SOURCE": wheel.rpartition("/")[2]}
    clone = open_pull_request(sandbox, {"tests/test_new.py": NEW_TEST}, {"calc.py": CALC_WITH_MUL}, given)
    assert_verified(run_job(clone, installs_tddlock=True))


def test_uv_in_a_subdirectory_with_a_group_for_a_check(sandbox):
    sandbox.git("init -q")
    groups = '[dependency-groups]\ntests = ["pytest", "six"]\nstyle = ["pyflakes"]\n'
    sandbox.write(
        {
            "api/pyproject.toml": f'{CALC_PROJECT}requires-python = ">=3.11"\n{groups}',
            "api/calc.py": CALC,
            "api/tests/test_job.py": NEEDS_THE_JOB.format(python=str((DEV_BIN / "python").resolve())),
        }
    )
    sandbox.run([MANAGERS / "uv", "lock", "--python", sys.executable], cwd="api", env=REGISTRIES)
    sandbox.configure(checks=[{"name": "lint", "command": "pyflakes calc.py", "root": "api"}])
    sandbox.lend("pyflakes", "/bin/true")
    clone = open_pull_request(sandbox, {"api/tests/test_new.py": NEW_TEST}, {"api/calc.py": CALC_WITH_MUL})
    assert_verified(run_job(clone))


def test_a_pnpm_workspace_with_a_build(sandbox):
    pnpm = TOOLS / "others/node_modules/pnpm"
    version = json.loads((pnpm / "package.json").read_text())["version"]
    money = {"name": "money", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp index.js dist/"}}
    needs = {"money": "workspace:*", "is-number": "7.0.0"}
    head = "const { test } = require('node:test');\nconst { equal } = require('node:assert');\n"
    shop = "require('is-number');\nexports.price = require('money').price;\n"
    sandbox.git("init -q")
    sandbox.write(
        {
            ".gitignore": "node_modules\ndist\n",
            "package.json": json.dumps({"packageManager": f"pnpm@{version}"}),
            "pnpm-workspace.yaml": "packages: [money, shop]\n",
            "money/package.json": json.dumps(money),
            "money/index.js": "exports.price = 3;\n",
            "shop/package.json": json.dumps({"name": "shop", "dependencies": needs}),
            "shop/index.js": shop,
            "shop/old.test.js": f"{head}test('price', () => equal(require('./index').price, 3));\n",
        }
    )
    lend_pnpm(sandbox)
    sandbox.sh("pnpm install && pnpm --dir money run build", env=REGISTRIES)
    test = {"shop/new.test.js": f"{head}test('double', () => equal(require('./index').double(2), 4));\n"}
    clone = open_pull_request(sandbox, test, {"shop/index.js": f"{shop}exports.double = (n) => n + n;\n"})
    assert_verified(run_job(clone))
    assert clone.sh("pnpm --version").out.strip() == version


def test_the_gitlab_job_of_the_manual(at_red, wheel):
    (page,) = re.findall(r"(?ms)^```yaml\n(tdd-verify:.*?)^```", (CHECKOUT / "docs/ci.md").read_text())
    job = yaml.safe_load(page)["tdd-verify"]
    assert job["variables"]["TDDLOCK_SOURCE"].startswith("git+https://")
    clone = pull_request(at_red)
    clone.write({"pyproject.toml": f'{BUILT}{CALC_PROJECT}optional-dependencies.test = ["pytest"]\n'})
    variables = {
        "TDDLOCK_SOURCE": wheel,
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": at_red.git("rev-parse main").out.strip(),
        "CI_MERGE_REQUEST_DRAFT": "true",
    }
    clone.sh("\n".join(job["script"]).replace("/tmp/", f"{clone.env['RUNNER_TEMP']}/"), env=variables)
    assert 'failures="0"' in clone.read(job["artifacts"]["reports"]["junit"])
