"""Which hooks a manager's config really runs tdd in."""

import pytest
import yaml
from support.sandbox import CHECKOUT

from enforce.setup.hook_managers import owner_of_hooks, stages_under_pre_commit


@pytest.mark.parametrize(
    ("config", "calling", "is_skipped"),
    [
        ("# pre-push: {commands: {tdd: {run: tdd hook pre-push}}}", [], False),
        ("pre-commit: {commands: {tdd: {run: tdd hook pre-push}}}", [], False),
        ("pre-commit: {commands: {tdd: {run: tdd hook pre-commit, skip: true}}}", [], False),
        ("pre-commit: {jobs: [{group: {jobs: [{run: tdd hook pre-commit}]}}]}", ["pre-commit"], False),
        ("pre-push: {commands: {tdd: {run: 'tdd hook pre-push {files}', files: ls}}}", ["pre-push"], True),
        ("pre-push: {commands: {tdd: {run: tdd hook pre-push, files: ls, use_stdin: true}}}", ["pre-push"], True),
        ("pre-push: {files: ls, jobs: [{run: 'tdd hook pre-push {files}', use_stdin: true}]}", ["pre-push"], False),
        ("pre-push: {scripts: {tdd.sh: {runner: sh, use_stdin: true}}}", ["pre-push"], False),
        ("pre-push: [not, a, table", [], False),
        ("pre-push: {commands: [a], jobs: 3, scripts: {a: 1}}", [], False),
    ],
)
def test_lefthook(tmp_path, config, calling, is_skipped):
    (tmp_path / ".lefthook/pre-push").mkdir(parents=True)
    (tmp_path / ".lefthook/pre-push/tdd.sh").write_text('tdd hook pre-push "$1"\n')
    (tmp_path / "lefthook.yml").write_text(config)
    owner = owner_of_hooks(tmp_path, tmp_path / "hooks")
    assert (owner.calling, bool(owner.skipped)) == (calling, is_skipped)


@pytest.mark.parametrize(("hook", "is_there"), [("pre-commit", True), ("post-merge", False)])
def test_lines_for_a_hook_that_lefthook_has_already_are_not_to_be_added_whole(tmp_path, hook, is_there):
    (tmp_path / "lefthook.yml").write_text(f"{hook}: {{commands: {{lint: {{run: ruff}}}}}}")
    assert ("only the `tdd` entry" in owner_of_hooks(tmp_path, tmp_path / "hooks").lines[0]) == is_there


def test_a_page_about_lefthook_is_no_config(tmp_path):
    (tmp_path / "lefthook.md").write_text("")
    assert owner_of_hooks(tmp_path, tmp_path / "hooks") is None


def test_simple_git_hooks_in_javascript(tmp_path):
    config = "module.exports = {\n  'pre-commit': 'tdd hook pre-commit',\n  // 'pre-push': 'tdd hook pre-push',\n};\n"
    (tmp_path / ".simple-git-hooks.cjs").write_text(config)
    assert owner_of_hooks(tmp_path, tmp_path / "hooks").calling == ["pre-commit"]


SHIPPED = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())


@pytest.mark.parametrize(
    ("hook", "stages"),
    [
        *(({"id": hook["id"]}, hook["stages"]) for hook in SHIPPED),
        ({"id": "tdd-commit", "stages": ["manual"]}, []),
        ({"id": "tdd-commit", "stages": ["commit", "push"]}, ["pre-commit"]),
        ({"id": "mine", "entry": "tdd hook pre-push", "always_run": True}, ["pre-push"]),
        ({"id": "mine", "entry": "tdd hook pre-push"}, []),
        ({"id": "tdd-lint", "entry": "ruff", "always_run": True}, []),
    ],
)
def test_pre_commit(tmp_path, hook, stages):
    (tmp_path / ".pre-commit-config.yaml").write_text(yaml.safe_dump({"repos": [{"hooks": [hook]}]}))
    assert stages_under_pre_commit(tmp_path)[1] == set(stages)
