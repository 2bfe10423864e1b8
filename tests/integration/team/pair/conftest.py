"""A pair in the toy project."""

import pytest
from support.pairing import ANN, BOB, Member, agree_on_everything


@pytest.fixture
def two(toy):
    """Ann and Bob in one worktree, before there is a pair."""
    return Member(toy, ANN), Member(toy, BOB)


@pytest.fixture
def agreed(two):
    agree_on_everything(*two)
    return two


@pytest.fixture
def apart(toy):
    """Agreed, with Bob in a worktree of his own."""
    toy.git("worktree add -q ../bobs -b bob")
    members = Member(toy, ANN), Member(toy, BOB, "bobs")
    agree_on_everything(*members)
    return members
