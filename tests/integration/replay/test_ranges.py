"""Which commits a RANGE means, and what to do when the clone lacks them."""

import pytest
from support.branches import follow, fresh_clone

from enforce.git.command import Git
from enforce.git.ranges import range_of


@pytest.mark.parametrize(
    ("typed", "environ", "name", "count"),
    [
        (None, {}, "origin/main..HEAD", 2),
        ("HEAD~1", {}, "HEAD~1..HEAD", 1),
        ("origin/main...HEAD~1", {}, "origin/main..HEAD~1", 1),
        ("..work", {}, "origin/main..work", 2),
        (None, {"GITHUB_BASE_REF": "work"}, "origin/work..HEAD", 0),
        (None, {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "work"}, "origin/work..HEAD", 0),
    ],
)
def test_spellings(closed, typed, environ, name, count):
    clone = fresh_clone(closed)
    span = range_of(Git(str(clone.root), clone.env | environ), typed)
    assert (span.name, len(span.commits)) == (name, count)


@pytest.mark.parametrize(
    ("flags", "command", "code", "exit_code"),
    [
        ("--depth 1", "verify", "shallow-clone", 3),
        ("--depth 1 --no-single-branch", "prove origin/main", "shallow-clone", 3),
        ("--single-branch", "verify", "no-base", 2),
        ("--single-branch", "verify origin/main", "unknown-revision", 2),
    ],
)
def test_the_hint_for_a_partial_clone_mends_it(closed, flags, command, code, exit_code):
    closed.git(f"clone -q {flags} file://{closed.root} ../clone")
    clone = closed.at("clone")
    follow(clone, clone.refused(command, code, expect=exit_code).err, "git fetch")
    assert len(range_of(Git(str(clone.root), clone.env), None).commits) == 2


def test_bad_usage(started):
    started.refused("verify --shard 3/2", "usage", expect=2)
    started.refused("verify -- --all", "unknown-revision", expect=2)
    assert "`origin/main`" in fresh_clone(started).refused("verify main", "unknown-revision", expect=2).err


def test_an_empty_range_says_so(started):
    started.tdd("verify").reads("""
        VERIFIED: nothing, since main..HEAD has no commits
        next: To judge older commits, name them: `tdd verify BASE..HEAD`.
    """)
