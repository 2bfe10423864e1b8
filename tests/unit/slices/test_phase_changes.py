"""The legal moves between phases, and that one module makes them all."""

import ast
from typing import get_args

import pytest
from support.sandbox import CHECKOUT

from enforce.rules.lock import Phase
from enforce.slices import phase_changes

RUN = {"by": "Tester"}


def test_no_other_module_sets_a_phase_a_pause_or_an_outcome():
    writers = {
        file.name
        for file in (CHECKOUT / "enforce").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Subscript)
        and not isinstance(node.ctx, ast.Load)
        and getattr(node.slice, "value", None) in ("phase", "pause", "outcome")
    }
    assert writers == {"phase_changes.py"}


def test_every_phase_has_its_moves():
    assert set(phase_changes.MOVES) == set(get_args(Phase))


@pytest.mark.parametrize("phase", ["open", "amending", "disputed"])
def test_green_comes_only_from_a_working_phase(phase):
    with pytest.raises(AssertionError, match=f"no move leads from {phase} to green"):
        phase_changes.to_green({"phase": phase}, RUN)


def test_the_end_of_an_amendment_outdates_the_green():
    lock = {"phase": "amending", "pause": {"phase": "green"}, "green": {"by": "Other"}}
    phase_changes.to_frozen(lock, RUN)
    assert lock == {"phase": "red", "red": RUN, "provers": ["Other", "Tester"]}


def test_a_cancelled_amendment_goes_back_into_its_dispute():
    lock = {"phase": "amending", "pause": {"phase": "disputed", "disputed_in": "red", "source": {}}}
    phase_changes.go_back(lock)
    assert lock == {"phase": "disputed", "pause": {"phase": "red", "source": {}}}
