"""No tree and selection runs twice in a sandbox."""

import json
from collections import Counter

from support.run_log import create_run_log
from support.sandbox import CALC, OLD_TEST

# Logs each start of the runner. Neither an overlay nor a copy has the device and inode of the working tree's root.
RUN_LOGGER = """
    import json, os, pathlib

    def pytest_sessionstart(session):
        status = os.stat(".")
        entry = {
            "is_sandboxed": f"{status.st_dev}:{status.st_ino}" != os.environ["ROOT_ID"],
            "tree": [pathlib.Path(path).read_text() for path in ("calc.py", "tests/test_old.py")],
            "selection": session.config.args,
        }
        with open(os.environ["RUN_LOG"], "a") as log:
            print(json.dumps(entry), file=log)
"""


def take_runs(log):
    """Return how often each sandboxed tree and selection ran, and the count of all runs. Empty `log`."""
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    log.write_text("")
    return Counter(json.dumps(entry) for entry in entries if entry["is_sandboxed"]), len(entries)


def test_a_slice_that_changes_one_expectation_repeats_no_sandboxed_run(plain):
    log, status = create_run_log(plain), plain.root.stat()
    plain.env |= {"RUN_LOG": str(log), "ROOT_ID": f"{status.st_dev}:{status.st_ino}"}
    plain.commit({"tests/conftest.py": RUN_LOGGER})
    plain.git("switch -q -c work")
    changed_test = OLD_TEST.replace("== 3", "== 4")
    plain.write({"tests/test_old.py": changed_test})
    plain.tdd("red --commit")
    plain.write({"calc.py": CALC.replace("a + b", "a + b + 1")})
    plain.tdd("green")
    plain.write({"tests/test_old.py": changed_test + "    assert calc.add(0, 0) == 1\n"})
    plain.tdd("amend")
    plain.tdd("green")
    plain.tdd("close --commit")
    local_runs, local_count = take_runs(log)
    plain.tdd("verify")
    verify_runs, verify_count = take_runs(log)
    assert set(local_runs.values()) == {1}, local_runs
    assert set(verify_runs.values()) == {1}, verify_runs
    assert (local_count, verify_count) == (12, len(verify_runs))
