"""A change to a module selects each test that uses it, although an earlier test has already loaded it."""

import json
from types import SimpleNamespace

import pytest
from support.kits import run_suite, verdicts
from support.sandbox import CALC_WITH_MUL, NEW_TEST, TOOLS

from enforce.execution.reuse.import_graph import build_import_edges
from enforce.rules.reach import ANYTHING, EVERY_TEST, users_of
from enforce.runners.protocol import Doubt
from enforce.store.local import Local

# By name, the body of a test that uses the module shop/NAME.py.
DIRECT_USES = {
    "local_import": "import shop.local_import",
    "from_import": "from shop import from_import",
    "relative_import": "import shop.relative_user; shop.relative_user.load()",
    "star_import": "exec('from shop.star_import import *', {})",
    "monkeypatched": "monkeypatch.setattr('shop.monkeypatched.VALUE', 2)",
    "concatenated": "monkeypatch.setattr('sh' + 'op.concatenated.VALUE', 2)",
    "mocked": "from unittest import mock\n    with mock.patch('shop.mocked.VALUE'): pass",
    "entry_point": "import pkgutil; pkgutil.resolve_name('shop.entry_point:VALUE')",
    "computed": "import importlib; importlib.import_module('.'.join(['shop', 'computed']))",
    "builtin": "__import__('.'.join(['shop', 'builtin']))",
    "module_table": "import sys; sys.modules['.'.join(['shop', 'module_table'])]",
    "pickled": "import pickle; pickle.loads(b'cshop.pickled\\nVALUE\\n.')",
    "configured": "import logging.config; logging.config.BaseConfigurator({}).resolve(open('names.txt').read())",
}
# A change to any module may select these, since they call a function that imports by name.
COMPUTED_USES = {"computed", "builtin", "module_table", "entry_point"}
# By name, a function of an installed library that uses the module shop/NAME.py.
LIBRARY_USES = {
    "library_statement": "from shop import library_statement",
    "library_importlib": "import importlib; importlib.import_module('shop.library_importlib')",
    "library_builtin": "__import__('shop.library_builtin')",
}
AUTODISCOVER = "def autodiscover(package):\n    import importlib; importlib.import_module(package + '.tasks')\n"
WORKER_TEST = """
import multiprocessing

def test_it():
    worker = multiprocessing.get_context("spawn").Process(target=int)
    worker.start()
    worker.join()
"""
LAZY_FILES = {
    "shop/__init__.py": "lazy from .rates import get_rate\n",
    "shop/rates.py": "def get_rate():\n    return 1\n",
    "mail.py": "def send():\n    pass\n",
    "tests/test_a_first.py": "import mail, shop\n\ndef test_it():\n    assert shop.get_rate()\n",
    "tests/test_rate.py": "import shop\n\ndef test_it():\n    assert shop.get_rate() == 1\n",
    "tests/test_mail.py": "def test_it(monkeypatch):\n    monkeypatch.setattr('mail.send', None)\n",
}


def find_users(sandbox, report, changed_path):
    job = SimpleNamespace(checkout=sandbox.root, suite=SimpleNamespace(name="pytest"))
    test_files = {test.partition("::")[0] for test in report.results}
    edges = build_import_edges(Local(str(sandbox.root)), job, report, [changed_path], test_files)
    return users_of([changed_path], report.uses | edges, test_files)


@pytest.mark.parametrize("tool", ["pytest7", "pytest9"])
def test_each_use_of_a_loaded_module_is_an_edge(sandbox, tool):
    library_directory = sandbox.base / "site-packages"
    library_directory.mkdir()
    functions = (f"def {name}():\n    {body}\n" for name, body in LIBRARY_USES.items())
    (library_directory / "library.py").write_text("".join(functions) + AUTODISCOVER)
    sandbox.env |= {"VIRTUAL_ENV": str(TOOLS / tool), "PYTHONPATH": str(library_directory)}
    names = [*DIRECT_USES, *LIBRARY_USES, "unused"]
    bodies = DIRECT_USES | {name: f"import library; library.{name}()" for name in LIBRARY_USES}
    sandbox.write({f"shop/{name}.py": "VALUE = 1\n" for name in [*names, "__init__"]})
    sandbox.write(
        {f"tests/test_{name}.py": f"def test_it(monkeypatch):\n    {body}\n" for name, body in bodies.items()}
    )
    sandbox.write(
        {
            "shop/relative_user.py": "def load():\n    from . import relative_import\n",
            "names.txt": "shop.configured.VALUE",
            "tests/test_a_first.py": f"from shop import {', '.join(names)}\n\ndef test_it(): pass\n",
            "jobs/tasks.py": "",
            "tests/test_a_jobs.py": "import jobs.tasks\n\ndef test_it(): pass\n",
            "tests/test_autodiscover.py": "import library\n\ndef test_it(): library.autodiscover('jobs')\n",
            "tests/test_worker.py": WORKER_TEST,
        }
    )
    report = run_suite(sandbox, "tests/test_a_first.py", records_reach=True)
    assert set(verdicts(report).values()) == {"passed"}

    missed = {
        name for name in DIRECT_USES if f"tests/test_{name}.py" not in find_users(sandbox, report, f"shop/{name}.py")
    }
    missed |= {name for name in LIBRARY_USES if EVERY_TEST not in find_users(sandbox, report, f"shop/{name}.py")}
    assert missed == set()
    assert find_users(sandbox, report, "jobs/tasks.py") & {EVERY_TEST, "tests/test_autodiscover.py"}
    assert ("tests/test_worker.py", ANYTHING) in report.uses
    unrelated = {f"tests/test_{name}.py" for name in DIRECT_USES.keys() - COMPUTED_USES}
    assert find_users(sandbox, report, "shop/unused.py").isdisjoint({EVERY_TEST, *unrelated})

    sandbox.write({"shop/relative_user.py": "def load(:\n"})
    with pytest.raises(Doubt, match=r"shop/relative_user\.py cannot be parsed"):
        find_users(sandbox, report, "shop/unused.py")


def test_affected_refuses_a_break_behind_a_lazy_import_or_a_string(project):
    project.commit(LAZY_FILES)
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL, "shop/rates.py": "def get_rate():\n    return 2\n", "mail.py": "\n"})
    refusals = project.json("green --affected", expect=1)["refusals"]
    assert {refusal["test"] for refusal in refusals} == {"tests/test_rate.py::test_it", "tests/test_mail.py::test_it"}

    project.write(LAZY_FILES)
    assert project.json("green --affected")["ran"] == "affected"


def test_a_run_record_of_an_earlier_release_is_not_reused(red):
    record = json.loads(red.read(".tdd/local/runs/pytest.json"))
    record["report"]["version"] = record["report"]["version"][0]
    red.write({".tdd/local/runs/pytest.json": json.dumps(record)})
    red.write({"calc.py": CALC_WITH_MUL})
    assert "it has no earlier run here" in red.tdd("green --affected").text
