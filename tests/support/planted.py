"""A project, and breaks that each reach one of its tests in a roundabout way."""

FIXTURE = "import pytest\nimport seed\n\n@pytest.fixture(scope='session')\ndef number():\n    return seed.value()\n"
CACHED = "import functools\n\n@functools.cache\ndef value():\n    return int(open('data/value.txt').read())\n"
SCRIPT = "import subprocess, sys\nrun = lambda: subprocess.check_output([sys.executable, 'script.py'])"


def a_test(head, claim, fixture=""):
    return f"{head}\n\ndef test_it({fixture}):\n    assert {claim}\n"


# Where two tests share a thing, the first loads it and would not notice the break.
FILES = {
    "limits.py": "MOST = 1\n",
    "rules.py": "from limits import MOST\n",
    "stored.py": CACHED,
    "data/value.txt": "1\n",
    "plugins/one.py": "VALUE = 1\n",
    "script.py": "print(1)\n",
    "seed.py": "def value():\n    return 1\n",
    "lazy/__init__.py": "",
    "lazy/part.py": "VALUE = 1\n",
    "late/__init__.py": "import importlib\n__getattr__ = lambda name: importlib.import_module('late.' + name)\n",
    "late/part.py": "VALUE = 1\n",
    "tests/test_late.py": a_test("import late", "late.part.VALUE == 1"),
    "README.md": "One\n",
    "tests/test_apart.py": a_test("import json", "json.loads('1')"),
    "tests/test_a_first.py": a_test(
        "import importlib, late.part, rules, stored", "stored.value() and importlib.import_module('lazy.' + 'part')"
    ),
    "tests/test_constant.py": a_test("import rules", "rules.MOST == 1"),
    "tests/test_data.py": a_test("import stored", "stored.value() == 1"),
    "tests/test_listing.py": a_test("import glob", "len(glob.glob('plugins/*.py')) == 1"),
    "tests/test_process.py": a_test(SCRIPT, "int(run()) == 1"),
    "tests/test_dynamic.py": a_test("import importlib", "importlib.import_module('lazy.' + 'part').VALUE == 1"),
    "tests/test_builtin.py": a_test("", "__import__('lim' + 'its').MOST == 1"),
    "tests/test_optional.py": a_test(
        "try:\n    import speedup\nexcept ImportError:\n    speedup = None", "not speedup"
    ),
    "tests/test_absent.py": a_test("import os", "not os.path.exists('data/stop.flag')"),
    "tests/test_prose.py": a_test("", "'One' in open('READ' + 'ME.md').read()"),
    "tests/inner/conftest.py": FIXTURE,
    "tests/inner/test_a_uses.py": a_test("", "number", "number"),
    "tests/inner/test_fixture.py": a_test("", "number == 1", "number"),
}
BREAKS = {
    "test_constant": {"limits.py": "MOST = 2\n"},
    "test_builtin": {"limits.py": "MOST = 3\n"},
    "test_data": {"data/value.txt": "2\n"},
    "test_listing": {"plugins/two.py": "VALUE = 2\n"},
    "test_process": {"script.py": "print(2)\n"},
    "test_fixture": {"seed.py": "def value():\n    return 2\n"},
    "test_dynamic": {"lazy/part.py": "VALUE = 2\n"},
    "test_late": {"late/part.py": "VALUE = 2\n"},
    "test_optional": {"speedup.py": "FAST = True\n"},
    "test_absent": {"data/stop.flag": "stop\n"},
    "test_prose": {"README.md": "Two\n"},
}
