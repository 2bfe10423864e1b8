"""A project with one passing bash fixture, and a stage for its agents."""

import pytest
from support.stage import Stage, builds, pins


def _bash_project(box):
    box.git("init -q")
    box.sh(pins("old") + builds("old"))
    box.commit({"README.md": "# old\n"})


@pytest.fixture
def stage(sandbox, states):
    return Stage(states(sandbox, _bash_project))
