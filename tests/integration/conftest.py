"""Branches to replay."""

import pytest
from support import branches


@pytest.fixture
def started(sandbox, states):
    """A project with no hooks, on the branch `work`, which has no commits yet."""
    return states(sandbox, *branches.STARTED)


@pytest.fixture
def at_red(sandbox, states):
    """One commit: the RED of tests/test_new.py::test_mul."""
    return states(sandbox, *branches.AT_RED)


@pytest.fixture
def closed(sandbox, states):
    """Two commits: the RED, and the code with its receipt."""
    return states(sandbox, *branches.CLOSED)
