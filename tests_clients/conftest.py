"""A committed project that `tdd init --agent` has set up, once for each real client."""

import sys
from pathlib import Path

import pytest
from support.sandbox import CALC, OLD_TEST, Sandbox

sys.path.insert(0, str(Path(__file__).parent))

from clients import CLIENTS


@pytest.fixture(params=CLIENTS, ids=lambda client: client.name)
def client(request, tmp_path, tmp_path_factory):
    box = Sandbox(tmp_path, tmp_path_factory.getbasetemp() / "cache")
    box.git("init -q")
    box.write({"calc.py": CALC, "tests/test_old.py": OLD_TEST, ".gitignore": "__pycache__/\n"})
    box.tdd(f"init --agent {request.param.name}")
    box.commit()
    return request.param(box)
