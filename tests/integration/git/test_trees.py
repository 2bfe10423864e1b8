"""tdd reads trees itself, and must find in them what git finds."""

import os
import random
import time
from contextlib import closing

import pytest

from enforce.git.command import Git, split_paths
from enforce.git.objects import Entry, Objects
from enforce.git.snapshot import snapshot
from enforce.rules.digest import digest
from enforce.rules.refusal import NoVerdict

NAMES = ["a", "a.b", "a-", "a0", "b c", "\n", os.fsdecode(b"\xff"), "é", ".tdd"]


@pytest.fixture(params=["sha1", "sha256"])
def objects(sandbox, request):
    sandbox.git(f"init -q --object-format={request.param}")
    (sandbox.base / "objects").mkdir()
    with closing(Objects(Git(str(sandbox.root), sandbox.env), lambda: str(sandbox.base / "objects"))) as opened:
        yield opened


def test_changes_paths_and_digests_are_gits_own(objects):
    chance, blobs = random.Random(1), [objects.write(content) for content in (b"1", b"2")]
    entries = [None, *(Entry(mode, blob) for mode in ("100644", "100755", "120000", "160000") for blob in blobs)]

    def said(*words):
        return split_paths(objects.git.run(*words, env=objects.environ))

    old = objects.empty_tree
    for _ in range(30):
        paths = ("/".join(chance.choices(NAMES, k=chance.randint(1, 3))) for _ in range(8))
        new = objects.overlay(old, {path: chance.choice(entries) for path in paths})
        absent, fields = Entry("000000", "0" * len(new)), []
        for path, *sides in objects.diff(old, new):
            was, now = (side or absent for side in sides)
            fields += [f":{was.mode} {now.mode} {was.id} {now.id}", path]
        gits = said("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", old, new)
        assert fields == [field if index % 2 else field[:-2] for index, field in enumerate(gits)]
        assert objects.paths(new) == said("ls-tree", "-r", "-z", "--name-only", new)
        top = [line for line in said("ls-tree", "-z", new) if not line.endswith("\t.tdd")]
        assert objects.content_digest(new) == digest(top)
        old = new


def test_a_mode_from_an_early_git_is_no_change(objects):
    blob = objects.write(b"1")
    write = ("hash-object", "-w", "-t", "tree", "--literally", "--stdin")
    early = objects.git.text(*write, stdin=b"100664 a\0" + bytes.fromhex(blob), env=objects.environ)
    assert objects.diff(early, objects.overlay(objects.empty_tree, {"a": Entry("100644", blob)})) == []


def test_a_lost_tree_is_never_taken_for_an_empty_one(objects):
    tree = objects.overlay(objects.empty_tree, {"a/b": Entry("100644", objects.write(b"1"))})
    below = objects.resolve(f"{tree}:a")
    objects.close()
    os.unlink(f"{objects.directory}/{below[:2]}/{below[2:]}")
    assert not objects.is_whole(tree, objects.empty_tree) and not objects.is_whole(below, below)
    with pytest.raises(NoVerdict):
        objects.diff(objects.empty_tree, tree)


def test_a_second_snapshot_sees_an_edit_that_keeps_the_size_and_the_time(objects, sandbox):
    moment = time.time_ns()
    for content in ("1", "2", "2", "1"):
        sandbox.write({"a": content})
        os.utime(sandbox.root / "a", ns=(moment, moment))
        assert objects.read(f"{snapshot(objects)}:a") == content.encode()
    (sandbox.root / "a").unlink()
    assert objects.paths(snapshot(objects)) == []


def test_a_relative_place_for_hooks_is_found_from_a_subdirectory(plain):
    plain.git("config core.hooksPath .husky")
    assert Git(str(plain.root / "tests"), plain.env).path("hooks") == str(plain.root / ".husky")
