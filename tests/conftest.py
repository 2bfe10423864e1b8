"""The sandbox, and the states that many tests start from. Each state is built once and then copied."""

import shutil
import signal
from pathlib import Path

import pytest
from support.fork_server.environments import run_fork_servers
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, REAL_ENVIRONMENTS, TOOLS, Sandbox
from support.tool_versions import list_slow_tools

# A run in the background starts with these ignored, and would hand that on to the commands that tests interrupt.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda number, frame: None)


def pytest_configure(config):
    config.addinivalue_line("markers", "real_processes: start `tdd` and pytest in new interpreters, not as forks")
    config.addinivalue_line("markers", "slow: run by `make test-slow` instead of `make test`")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks a test `slow` if slow_tests.txt lists it, or if a parameter names a tool that `make test` omits."""
    slow_ids = set(Path(__file__).with_name("slow_tests.txt").read_text().splitlines())
    slow_tools = list_slow_tools()
    for item in items:
        is_listed = item.nodeid in slow_ids or item.nodeid.partition("[")[0] in slow_ids
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if is_listed or any(isinstance(value, str) and value in slow_tools for value in parameters):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def cache(tmp_path_factory, fork_environments):
    """Every sandbox needs this, so the fork servers start before the first sandbox is created."""
    directory = tmp_path_factory.mktemp("cache")
    # Go's build cache outlives the session, since compiling the standard library takes half a minute.
    if (go_cache := TOOLS / "go/cache").is_dir():
        (directory / "tddlock").mkdir()
        (directory / "tddlock/go-build").symlink_to(go_cache)
    return directory


@pytest.fixture(scope="session")
def fork_environments(tmp_path_factory):
    with run_fork_servers(tmp_path_factory.mktemp("environments")) as environments:
        Sandbox.environments = environments
        yield environments


@pytest.fixture(autouse=True)
def select_environments(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.node.get_closest_marker("real_processes"):
            patch.setattr(Sandbox, "environments", REAL_ENVIRONMENTS)
        yield


@pytest.fixture
def sandbox(tmp_path, cache):
    """An empty directory, not yet a repository."""
    return Sandbox(tmp_path, cache)


@pytest.fixture(scope="session")
def states(tmp_path_factory, cache):
    """Gives `copy_of(sandbox, step, step...)`: the sandbox as it is after those steps."""
    built = {}

    def copy_of(sandbox, *steps):
        # The installed git hooks contain the path of the interpreter.
        key = (Sandbox.environments, steps)
        if steps and key not in built:
            state = copy_of(Sandbox(tmp_path_factory.mktemp("state"), cache), *steps[:-1])
            steps[-1](state)
            built[key] = state
        if steps:
            shutil.copytree(built[key].root, sandbox.root, symlinks=True, dirs_exist_ok=True)
        return sandbox

    return copy_of


def _project(box):
    box.git("init -q")
    box.commit({"calc.py": CALC, "tests/test_old.py": OLD_TEST, "README.md": "# calc\n"})


def _init(box):
    box.tdd("init")
    box.commit()


def _red(box):
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red tests/test_new.py::test_mul")


def _commit(box):
    box.commit()


def _green(box):
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("green")


@pytest.fixture
def plain(sandbox, states):
    """A committed project with calc.py and one passing test, which has never seen tdd."""
    return states(sandbox, _project)


@pytest.fixture
def project(sandbox, states):
    """The same after `tdd init`, with the config committed."""
    return states(sandbox, _project, _init)


@pytest.fixture
def red_uncommitted(sandbox, states):
    """RED on tests/test_new.py::test_mul, with nothing of it committed."""
    return states(sandbox, _project, _init, _red)


@pytest.fixture
def red(sandbox, states):
    """The same, with the RED committed."""
    return states(sandbox, _project, _init, _red, _commit)


@pytest.fixture
def green(sandbox, states):
    """The same with the code written and GREEN proved, but not committed."""
    return states(sandbox, _project, _init, _red, _commit, _green)
