"""A test observes the same interpreter under `tdd` as under the project's own command."""

import json
import textwrap

import pytest
from support.kits import DJANGO_SITE, run_suite
from support.sandbox import CALC, TOOLS

pytestmark = pytest.mark.real_processes

# Each is the body of a test method, and returns a value on which a project's test could depend.
OBSERVATIONS = {
    "failed_import_frames": """
        frames = []
        for load in (__import__, importlib.import_module):
            try:
                load("absent_module")
            except ImportError:
                frames.append([frame.name for frame in traceback.extract_tb(sys.exc_info()[2])])
        return frames
    """,
    "import_time_stack": """
        import records_stack
        return records_stack.NAMES
    """,
    "function_origins": """
        import multiprocessing.process
        functions = [
            builtins.__import__, builtins.open, importlib.import_module, importlib._bootstrap._gcd_import,
            multiprocessing.process.BaseProcess.start, unittest.TestCase._callTestMethod, unittest.TestSuite.run,
            unittest.loader._make_failed_import_test,
        ]
        return [(function.__module__, function.__qualname__) for function in functions]
    """,
    "callers": "return [frame.name for frame in traceback.extract_stack()][-5:]",
    "inner_unittest_traceback": """
        result = unittest.FunctionTestCase(lambda: 1 / 0).run()
        return result.errors[0][1].count("File")
    """,
    "trace_functions": "return [sys.gettrace(), sys.getprofile(), sys.getrecursionlimit()]",
    "variables": "return get_variables()",
    "import_time_variables": "return IMPORT_TIME_VARIABLES",
    "import_time_modules": "return IMPORT_TIME_MODULES",
    "search_path": "return sys.path",
    "finders": "return [getattr(finder, '__name__', type(finder).__name__) for finder in sys.meta_path]",
    "arguments": "return [argument for argument in sys.argv[1:] if argument != '--noinput']",
    "warning_filters": "return [(action, category.__name__) for action, _, category, _, _ in warnings.filters]",
    "working_directory": "return os.getcwd()",
    "bytecode": """
        import py_compile, tempfile
        with tempfile.TemporaryDirectory() as directory:
            open(os.path.join(directory, "compiled.py"), "wb").close()
            py_compile.compile(os.path.join(directory, "compiled.py"))
            return [sorted(os.listdir(directory)), sys.dont_write_bytecode]
    """,
    "child_process": """
        import subprocess
        code = "import sys; print(sys.path, sys.pycache_prefix, sorted(sys.modules)); import calc"
        child = subprocess.run([sys.executable, "-c", code], cwd="tests", capture_output=True, encoding="utf-8")
        return [child.returncode, child.stdout]
    """,
    "spawned_worker": """
        import multiprocessing
        worker = multiprocessing.get_context("spawn").Process(target=int)
        worker.start()
        worker.join()
        return worker.exitcode
    """,
    "sitecustomize": """
        import sitecustomize
        return [sitecustomize.__file__, sys.customization_count]
    """,
    "zz_live_tests": """
        import gc
        gc.collect()
        return len(STARTED_TESTS) > 1
    """,
    # This runs last, since it makes the recorder release its tool id.
    "zz_monitoring_tools": "import claims_tool_ids",
}
HEADER = """
import sys

IMPORT_TIME_MODULES = sorted(name for name in sys.modules if not name.startswith("tddlock_"))

import builtins, importlib, json, os, traceback, unittest, warnings, weakref


def get_variables():
    # TDD_RUN_TOKEN lets tdd terminate leftover processes. The others differ between any two runs.
    ignored = ("TDD_RUN_TOKEN", "PYTEST_XDIST_TESTRUNUID", "PYTEST_CURRENT_TEST")
    return {name: value for name, value in os.environ.items() if name not in ignored}


IMPORT_TIME_VARIABLES = get_variables()
STARTED_TESTS = weakref.WeakSet()


class Observations(unittest.TestCase):
    def record(self, name, value):
        STARTED_TESTS.add(self)
        with open(os.path.join(os.environ["OBSERVATIONS"], name), "w", encoding="utf-8") as stream:
            json.dump(value, stream)
"""
CLAIMS_TOOL_IDS = """
import sys

for tool_id in range(6 if hasattr(sys, "monitoring") else 0):
    sys.monitoring.use_tool_id(tool_id, "project")
    sys.monitoring.free_tool_id(tool_id)
"""
PYTESTER_TEST = """
def test_inner_sessions(pytester):
    pytester.makepyfile("def test_inner(): assert False")
    pytester.runpytest_inprocess().assert_outcomes(failed=1)
    pytester.runpytest_subprocess().assert_outcomes(failed=1)
"""
STRICT_OPTIONS = "--strict-config -W error -p no:cacheprovider -p pytester"


def build_test_module():
    methods = [
        f"def observe_{name}(self):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        f"def test_{name}(self):\n    self.record({name!r}, self.observe_{name}())\n"
        for name, body in OBSERVATIONS.items()
    ]
    return HEADER + textwrap.indent("".join(methods), "    ")


def take_observations(directory):
    observations = {}
    for file in directory.iterdir():
        observations[file.name] = json.loads(file.read_text())
        file.unlink()
    return observations


def configure_pytest(options=""):
    return {"pytest.ini": f"[pytest]\naddopts = {options}\n"}


SCRIPT_PROJECT = {
    **configure_pytest(STRICT_OPTIONS),
    "tests/test_pytester.py": PYTESTER_TEST,
    ".tdd/config.json": json.dumps({"suites": [{"runner": "pytest", "command": "pytest"}]}),
}


@pytest.mark.parametrize(
    ("tool", "command", "files"),
    [
        pytest.param("pytest7", "python -m pytest", configure_pytest(), id="pytest-3.9"),
        pytest.param("pytest9", "python -m pytest", configure_pytest(), id="pytest-3.15"),
        pytest.param("pytest9", "pytest", SCRIPT_PROJECT, id="pytest-script"),
        pytest.param("plugins", "python -m pytest", configure_pytest("-n 1 -p no:randomly"), id="xdist"),
        pytest.param("pytest7", "python -m unittest", {}, id="unittest-3.9"),
        pytest.param("django", "python -m unittest", {}, id="unittest-3.15"),
        pytest.param("django", "python manage.py test", DJANGO_SITE, id="django"),
    ],
)
def test_observations_match_the_bare_runner(sandbox, tool, command, files):
    output_directory = sandbox.base / "observations"
    output_directory.mkdir()
    sandbox.env |= {
        "VIRTUAL_ENV": str(TOOLS / tool),
        "PATH": f"{TOOLS / tool}/bin:{sandbox.env['PATH']}",
        "PYTHONPATH": str(sandbox.root / "startup"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "OBSERVATIONS": str(output_directory),
    }
    sandbox.write(
        {
            **files,
            "calc.py": CALC,
            "startup/sitecustomize.py": "import sys\nsys.customization_count = getattr(sys, 'customization_count', 0) + 1\n",
            "startup/records_stack.py": "import traceback\nNAMES = [frame.name for frame in traceback.extract_stack()][-9:]\n",
            "startup/claims_tool_ids.py": CLAIMS_TOOL_IDS,
            "tests/__init__.py": "",
            "tests/test_observations.py": build_test_module(),
        }
    )
    sandbox.run(command.split())
    expected = take_observations(output_directory)
    assert expected.keys() == OBSERVATIONS.keys()

    report = run_suite(sandbox, "tests/test_observations.py", records_reach=True)
    assert {test: result.output for test, result in report.results.items() if result.status != "passed"} == {}
    actual = take_observations(output_directory)
    # Fewer modules may be loaded, since tdd starts unittest without its argument parser.
    assert set(actual.pop("import_time_modules")) <= {"__future__", *expected.pop("import_time_modules")}
    assert actual == expected
