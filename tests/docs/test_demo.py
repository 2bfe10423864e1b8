"""The demo is the first thing that a visitor runs."""

import sys

from support.sandbox import CHECKOUT


def test_the_demo_goes_round_the_loop_whatever_marks_its_caller(sandbox):
    ran = sandbox.run([sys.executable, CHECKOUT / "examples/demo.py"], env={"CLAUDECODE": "1", "TDD_ROLE": "reviewer"})
    assert ran.codes == ["frozen-changed", "regression"]
    assert "CLOSED: ten items get ten percent off" in ran.out
    assert list((sandbox.base / "tmp").iterdir()) == []
