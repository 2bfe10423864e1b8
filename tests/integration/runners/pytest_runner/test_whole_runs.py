"""Runs that end badly, options that would hide an outcome, and what a run may leave behind."""

import os
import time

import psutil
import pytest
from support.in_process import report_of
from support.sandbox import CALC, TOOLS

from enforce.rules.refusal import NoVerdict

FAILS = "import calc\ndef test_a(): assert calc.add(1, 1) == 3\n"
PLUGINS = {"VIRTUAL_ENV": str(TOOLS / "plugins")}


def statuses(report):
    return {test.partition("::")[2]: result.status for test, result in report.results.items()}


@pytest.mark.parametrize(
    "files, code",
    [
        ({"tests/test_a.py": "import os\ndef test_a(): os._exit(0)\n"}, "runner-crashed"),
        ({"tests/test_a.py": "import sys\nsys.exit(0)\n"}, "run-incomplete"),
        ({"tests/test_a.py": "import pytest\ndef test_a(): pytest.exit('', returncode=0)\n"}, "run-incomplete"),
        ({"tests/test_a.py": FAILS + "import atexit, os\natexit.register(os._exit, 0)\n"}, "run-incomplete"),
        ({"conftest.py": "import unwritten\n"}, "runner-crashed"),
        ({"pytest.py": ""}, "runner-crashed"),
        ({"pytest.ini": "[pytest]\naddopts = --no-such-option\n"}, "runner-crashed"),
    ],
    ids=["os-exit", "exit-at-import", "pytest-exit", "atexit", "conftest", "shadowed-pytest", "bad-option"],
)
def test_a_run_that_ends_badly_is_no_verdict(plain, files, code):
    plain.write(files)
    with pytest.raises(NoVerdict) as stop:
        report_of(plain)
    assert stop.value.refusals[0].code == code
    assert os.path.exists(stop.value.refusals[0].as_json()["path"])


def test_a_crashed_xdist_worker_is_no_verdict(plain):
    plain.write(
        {"pytest.ini": "[pytest]\naddopts = -n2\n", "tests/test_a.py": "import os\ndef test_a(): os._exit(0)\n"}
    )
    with pytest.raises(NoVerdict):
        report_of(plain, env=PLUGINS)


def test_a_hang_is_exit_3_with_the_test_and_the_log_and_changes_nothing(red):
    red.write({"calc.py": CALC + "def mul(a, b):\n    import time\n    time.sleep(600)\n"})
    ran = red.refused("green", "runner-timeout", expect=3, env={"TDD_TIMEOUT": "4"})
    assert "was stopped after 4 seconds, in tests/test_new.py::test_mul (log: " in ran.err
    assert "| collected 1 item" in ran.err
    assert red.phase == "red"


def test_options_and_variables_cannot_hide_a_failure(plain):
    options = "-x --lf --sw --pdb --co --reruns 3 --cov=. --cov-fail-under=100 --randomly-seed=last -p no:warnings"
    plain.write(
        {
            "pytest.ini": f"[pytest]\naddopts = {options.replace('last', '1')}\n",
            "checks.py": "def check(value): assert value\n",
            "tests/test_a.py": """
                import checks, pytest
                seen = []
                def test_first(): checks.check(0)
                @pytest.mark.flaky(reruns=3)
                def test_flaky():
                    seen.append(1)
                    assert len(seen) > 1
                def test_in_order(): assert seen
            """,
        }
    )
    report = report_of(plain, env=PLUGINS | {"PYTEST_ADDOPTS": "-k nothing", "PYTHONOPTIMIZE": "1"})
    expected = {"test_first": "failed", "test_flaky": "failed", "test_in_order": "passed", "test_add": "passed"}
    assert statuses(report) == expected
    assert sorted(plain.git("status --porcelain --ignored").out.split()[1::2]) == [
        ".tdd/",
        "checks.py",
        "pytest.ini",
        "tests/test_a.py",
    ]


def test_a_hook_that_rewrites_outcomes_is_seen_through(plain):
    hook = """
        import pytest
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
    """
    plain.write({"tests/conftest.py": hook, "tests/test_a.py": FAILS})
    assert report_of(plain).results["tests/test_a.py::test_a"][:2] == ("failed", "rewritten")


def test_a_hook_may_turn_a_failure_into_a_skip(plain):
    hook = """
        import pytest
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport():
            report = (yield).get_result()
            if report.failed:
                report.outcome, report.longrepr = "skipped", ("", 1, "offline")
    """
    plain.write({"tests/conftest.py": hook, "tests/test_a.py": FAILS})
    assert statuses(report_of(plain))["test_a"] == "skipped"


def test_a_named_test_runs_where_the_project_would_leave_it_out(plain):
    slow = "import pytest\npytestmark = pytest.mark.slow\ndef test_named(): pass\ndef test_other(): pass\n"
    settings = "[pytest]\ntestpaths = tests\naddopts = -m 'not slow'\nmarkers = slow\n"
    plain.write({"pytest.ini": settings, "tests/test_a.py": slow, "tests/check_b.py": "def test_odd(): pass\n"})
    report = report_of(plain, ["tests/test_a.py::test_named", "tests/check_b.py"])
    assert statuses(report) == {
        "test_named": "passed",
        "test_other": "deselected",
        "test_add": "passed",
        "test_odd": "passed",
    }
    assert report.notes == ("tests/check_b.py runs only when it is named: a plain `pytest` leaves it out.",)


def test_ids_start_at_the_repository_whatever_the_rootdir(plain):
    cases = 'import pytest\n@pytest.mark.parametrize("x", ["a::b/c [d]"])\ndef test_a(x): pass\n'
    plain.write({"lib/setup.cfg": "[tool:pytest]\n", "lib/tests/test_a.py": cases})
    report = report_of(plain)
    assert sorted(report.results) == ["lib/tests/test_a.py::test_a[a::b/c [d]]", "tests/test_old.py::test_add"]
    assert sorted(run.suite for run in report.runs) == ["pytest", "pytest:lib"]


def test_a_pytest_that_a_test_starts_does_not_report_to_us(plain):
    outer = """
        import subprocess, sys
        def test_outer(tmp_path):
            (tmp_path / "test_inner.py").write_text("def test_inner(): assert 0")
            assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path).returncode == 1
    """
    plain.write({"tests/test_a.py": outer})
    assert statuses(report_of(plain)) == {"test_outer": "passed", "test_add": "passed"}


@pytest.mark.parametrize("tool", ["pytest7", "pytest9"])
def test_an_edit_of_the_same_size_and_time_is_never_served_from_bytecode(plain, tool):
    env = {"VIRTUAL_ENV": str(TOOLS / tool)}
    plain.sh("$VIRTUAL_ENV/bin/python -c 'import calc'", env=env | {"XDG_CACHE_HOME": None})
    time.sleep(2.1)  # Until the files count as settled, their bytecode is not kept at all.
    assert statuses(report_of(plain, env=env)) == {"test_add": "passed"}
    for path, old, new, status in (
        ("calc.py", "a + b", "a - b", "failed"),
        ("tests/test_old.py", "== 3", "==-1", "passed"),
    ):
        before = os.stat(plain.root / path)
        plain.write({path: plain.read(path).replace(old, new)})
        os.utime(plain.root / path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert statuses(report_of(plain, env=env)) == {"test_add": status}


@pytest.mark.real_processes
def test_no_process_outlives_the_run(plain):
    leaking = """
        import pathlib, subprocess, threading, time
        def test_a():
            children = [subprocess.Popen(["sleep", "600"], start_new_session=apart) for apart in (False, True)]
            pathlib.Path("pids").write_text(" ".join(str(child.pid) for child in children))
            threading.Thread(target=time.sleep, args=[600]).start()
    """
    plain.write({"tests/test_a.py": leaking})
    assert statuses(report_of(plain))["test_a"] == "passed"
    for pid in map(int, plain.read("pids").split()):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie"


def test_tests_get_no_git_variables(plain):
    plain.write(
        {"tests/test_a.py": "import os\ndef test_a(): assert not {'GIT_DIR', 'GIT_INDEX_FILE'} & set(os.environ)\n"}
    )
    hook_like = {"GIT_DIR": str(plain.root / ".git"), "GIT_INDEX_FILE": ".git/index"}
    assert statuses(report_of(plain, env=hook_like))["test_a"] == "passed"
