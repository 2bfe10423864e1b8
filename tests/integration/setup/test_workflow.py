"""The GitHub Actions workflow that tddlock writes: its form, its source of tddlock, its update and its removal."""

import json
from pathlib import Path

import pytest
from support.ci_job import pull_request, run_job, steps_in
from support.sandbox import NEW_TEST, TOOLS

from enforce.setup.ci import WORKFLOW
from enforce.setup.workflow import source

ACTIONLINT = TOOLS / "actionlint/bin/actionlint"
URL = "git+https://example.com/a/tddlock@abc"
EVERYTHING = {
    ".gitmodules": "",
    ".gitattributes": "*.bin filter=lfs\n",
    "it's ${{ odd }}: #1/requirements.txt": "pytest\n",
    "it's ${{ odd }}: #1/setup.py": "",
    "it's ${{ odd }}: #1/test_a.py": "def test_a(): pass\n",
    "api/pyproject.toml": '[project]\nrequires-python = ">=3.10"\n[tool.uv]\n',
    "api/test_a.py": "def test_a(): pass\n",
    "web/package.json": '{"packageManager": "pnpm@9.0.0", "devDependencies": {"jest": "*"}}',
    "web/a.test.js": "",
    "go/go.mod": "module a\ngo 1.24\n",
    "go/a_test.go": "package a\n",
    "rust/Cargo.toml": '[package]\nname = "a"\n',
    "rust/tests/a.rs": "#[test]\nfn a() {}\n",
}


def write_workflow(box, given=None):
    return box.tdd("init --ci github", env={"TDDLOCK_SOURCE": given}).out


@pytest.mark.skipif(not ACTIONLINT.exists(), reason="there is no actionlint in .tools/")
@pytest.mark.parametrize(("files", "given"), [({}, None), (EVERYTHING, URL)], ids=["plain", "everything"])
def test_actionlint_accepts_it(plain, files, given):
    plain.write(files)
    write_workflow(plain, given)
    actions = {step["uses"].partition("@")[0] for step in steps_in(plain) if "uses" in step}
    assert len(actions) == (4 if files else 2)
    plain.run([ACTIONLINT, WORKFLOW], env={"PATH": f"{ACTIONLINT.parent}:{plain.env['PATH']}"})


def test_with_no_source_the_job_says_what_to_run(plain):
    write_workflow(plain)
    (install,) = (step for step in steps_in(plain) if step.get("name") == "Install tddlock")
    said = plain.sh(install["run"], env={"TDDLOCK_SOURCE": ""}, expect=1).out
    assert said.startswith("::error::") and "tdd init --ci github" in said


def test_a_draft_may_end_on_an_open_slice(at_red):
    at_red.git("switch -q main")
    write_workflow(at_red)
    clone = pull_request(at_red)
    # Without the steps that install, which tests/integration/setup/test_ci_jobs.py runs.
    clone.env["VIRTUAL_ENV"] = at_red.env["VIRTUAL_ENV"]
    clone.write({WORKFLOW: json.dumps({"jobs": {"verify": {"steps": [steps_in(at_red)[i] for i in (2, -1)]}}})})
    assert "\nVERIFIED: 1 slice" in run_job(clone, draft=True)


@pytest.mark.parametrize("given", ["tddlock", "ignored.whl", "git+https://me:secret@example.com/t", "https://a.b/'}}"])
def test_a_source_that_a_fork_could_not_use_is_refused(plain, given):
    plain.write({"ignored.whl": "", ".gitignore": "*.whl\n"})
    ran = plain.refused("init --ci github", "usage", expect=2, env={"TDDLOCK_SOURCE": given})
    assert "secret" not in ran.text and not plain.exists(WORKFLOW)


def test_a_copy_from_a_clone_names_its_commit_once_a_remote_has_it(plain):
    def found():
        return source.pip_source(json.dumps({"url": plain.root.as_uri(), "dir_info": {}}), plain.env)

    plain.sh("git remote add origin git@example.com:a/tddlock.git && git update-ref refs/remotes/origin/main HEAD")
    assert found() is None
    plain.commit({"pyproject.toml": '[project]\nname = "tddlock"\n'})
    assert found() is None
    plain.git("update-ref refs/remotes/origin/main HEAD")
    assert found() == f"git+https://example.com/a/tddlock.git@{plain.git('rev-parse HEAD').out.strip()}"


def test_that_of_an_earlier_release_is_updated_and_removed(plain):
    released = {WORKFLOW: Path(__file__).with_name("released_workflow.yml").read_bytes()}
    plain.write(released | {".python-version": "3.9\n"})
    assert f"it installs tddlock from {URL}" in write_workflow(plain)
    assert {"python-version-file": ".python-version"} in [step.get("with") for step in steps_in(plain)]
    plain.write(released)
    assert f"removed {WORKFLOW}" in plain.tdd("uninstall").out
    assert not plain.exists(".github")


def test_an_edited_one_is_kept(plain):
    write_workflow(plain)
    plain.append(WORKFLOW, "# mine\n")
    assert f"{WORKFLOW} is kept as it is" in write_workflow(plain)
    assert f"kept {WORKFLOW}" in plain.tdd("uninstall").out
    assert plain.read(WORKFLOW).endswith("# mine\n")


def test_it_is_not_changed_under_an_open_slice(plain):
    write_workflow(plain, URL)
    plain.commit()
    plain.write({"tests/test_new.py": NEW_TEST})
    plain.tdd("red")
    write_workflow(plain, URL)
    plain.refused("init --ci github", "frozen-path", env={"TDDLOCK_SOURCE": f"{URL}def"})
    assert plain.git("status --porcelain .github").out == ""
