"""A unit test starts no process, whether it is being imported, set up, run or torn down."""

import sys

import pytest

# Python raises one of these audit events before it starts a process.
STARTS_A_PROCESS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty"}

in_a_unit_test = False


def refuse(*arguments):
    # This is no `Exception`, so the code under test does not catch it and carry on.
    pytest.fail("A unit test may not start a process. Move this test to tests/integration/.")


def refuse_processes(event, arguments):
    if in_a_unit_test and event in STARTS_A_PROCESS:
        refuse()


# An audit hook cannot be removed, so the flag turns it on and off.
sys.addaudithook(refuse_processes)


@pytest.hookimpl(wrapper=True)
def without_processes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(globals(), "in_a_unit_test", True)
        # multiprocessing starts a fresh interpreter by a call that raises no audit event.
        patch.setattr("multiprocessing.util.spawnv_passfds", refuse)
        return (yield)


# pytest calls these only for the files under this directory.
pytest_make_collect_report = pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = without_processes
