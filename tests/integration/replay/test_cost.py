"""How many runs a replay takes, how it spreads them, and how it stops."""

import signal
import subprocess
import time

import psutil
import pytest
from support.branches import as_receipt, forge, on_main, reseal
from support.run_log import create_run_log

# Notes the files of every run that is made.
COUNTER = """
    import os

    def pytest_collection_finish(session):
        with open(os.environ["RUNS"], "a") as runs:
            print(*sorted({item.path.name for item in session.items}), file=runs)
"""


def _add_slices(box, count):
    for number in range(count):
        box.write({f"tests/test_{number}.py": f"import calc\n\n\ndef test_it():\n    assert calc.N{number}\n"})
        lock = forge(box, f"tests/test_{number}.py::test_it", f"slice{number}", result=None)
        box.commit()
        box.append("calc.py", f"N{number} = 1\n")
        reseal(box, as_receipt(lock))
        box.commit()


def test_ten_slices_cost_eleven_suite_runs_and_ten_of_one_file(started):
    on_main(started, {"tests/conftest.py": COUNTER})
    started.git("rebase -q main")
    _add_slices(started, 10)
    log = create_run_log(started)
    answer = started.json("verify --jobs 3", env={"RUNS": str(log)})
    runs = log.read_text().splitlines()
    assert sum("test_old.py" in run for run in runs) == answer["suite_runs"] == 11
    assert sorted(run for run in runs if "test_old.py" not in run) == [f"test_{n}.py" for n in range(10)]
    assert [(row["id"], row["red"], row["green"]) for row in answer["slices"]] == [
        (f"slice{number}", "proved", "proved") for number in range(10)
    ]


def test_ten_slices_cost_two_suite_runs_in_quick_mode(started):
    on_main(started, {"tests/conftest.py": COUNTER})
    started.git("rebase -q main")
    _add_slices(started, 10)
    started.commit({"README.md": "# more\n"})
    log = create_run_log(started)
    answer = started.json("verify --quick --jobs 3", env={"RUNS": str(log)})
    runs = log.read_text().splitlines()
    assert sum("test_old.py" in run for run in runs) == answer["suite_runs"] == 2
    assert sorted(run for run in runs if "test_old.py" not in run) == sorted([f"test_{n}.py" for n in range(10)] * 2)
    assert [(row["red"], row["green"]) for row in answer["slices"]] == [("proved", "proved")] * 10


def test_shards_do_each_part_once(started):
    _add_slices(started, 2)
    first, second = (started.json(f"verify --shard {number}/2") for number in (1, 2))
    assert [row["red"] for row in first["slices"]] == ["other-shard", "proved"]
    assert [row["red"] for row in second["slices"]] == ["proved", "other-shard"]
    assert first["checks"] == {"commits": "proved", "tip": "proved"}
    assert second["checks"] == {"commits": "other-shard", "tip": "other-shard"}


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.real_processes
def test_ctrl_c_leaves_no_checkout_and_no_runner(closed, jobs):
    pid_file = create_run_log(closed)
    hang = f"import os, pathlib, time\npathlib.Path({str(pid_file)!r}).write_text(str(os.getpid()))\ntime.sleep(200)\n"
    closed.commit({"tests/conftest.py": hang})
    with subprocess.Popen(
        [closed.bin / "tdd", "verify", "HEAD~1", "--jobs", jobs],
        cwd=closed.root,
        env=closed.env,
        stderr=subprocess.PIPE,
        # A job that a shell started in the background ignores the signal, and its children would too.
    ) as tdd:
        while not pid_file.read_text() and tdd.poll() is None:
            time.sleep(0.05)
        tdd.send_signal(signal.SIGINT)
        assert b"[interrupted]" in tdd.communicate(timeout=60)[1]
    assert list((closed.base / "tmp").iterdir()) == []
    assert not psutil.pid_exists(int(pid_file.read_text()))
