"""When a result from a sandbox is reused, and when it must not be."""

import pytest
from support.run_log import create_run_log

from enforce.execution.selection import ALL_SUITES, TestTree, select_affected_suites, select_files
from enforce.rules.kinds import Kinds
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation

LOGGING_TEST = """
    import os
    from pathlib import Path


    def test_logs():
        with open(os.environ["RUN_LOG"], "a") as log:
            print(Path("data/input").read_text(), file=log)
    """
ONE_FILE = select_files(["tests/test_logs.py"])


@pytest.fixture
def run_command(project, monkeypatch):
    """Returns a function that runs selections on HEAD's tree as one command does, and returns the runs so far."""
    log = create_run_log(project)
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.cache))
    project.commit({"tests/test_logs.py": LOGGING_TEST, ".gitignore": "data/\n", "data/input": "first"})

    def run(*selections, succeeds=True, is_repeat=False, **variables):
        with Worktree(str(project.root), project.env | {"RUN_LOG": str(log)} | variables) as worktree:
            service = Invocation(worktree).suites
            tree = TestTree(worktree.objects.tree_of("HEAD"), Kinds(worktree.policy))
            for selection in selections:
                report = service.run(tree, selection, is_repeat=is_repeat)
                assert report.results["tests/test_logs.py::test_logs"].status == "passed"
            if succeeds:
                service.save_results()
        return log.read_text().split()

    return run


def test_each_selection_runs_once_and_a_suite_serves_every_selection_that_discovers_it(run_command):
    assert len(run_command(ONE_FILE, ONE_FILE, ALL_SUITES, select_affected_suites(["calc.py"]), ALL_SUITES)) == 2
    assert len(run_command(ONE_FILE, ALL_SUITES)) == 2
    assert len(run_command(ONE_FILE, is_repeat=True)) == 3


def test_a_change_to_the_environment_or_a_refusal_ends_the_reuse(project, run_command):
    assert run_command(ONE_FILE) == ["first"]
    project.write({"data/input": "second"})
    assert run_command(ONE_FILE) == ["first", "second"]
    assert len(run_command(ONE_FILE, DATABASE_URL="other")) == 3
    assert len(run_command(ONE_FILE, succeeds=False)) == 3
    assert len(run_command(ONE_FILE)) == 4
    for stored in project.root.glob(".tdd/local/runs/trees/*"):
        stored.write_text('{"report": {"version": 1}}')
    assert len(run_command(ONE_FILE)) == 5
