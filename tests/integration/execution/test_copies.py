"""What the `copy` sandbox copies, and that no link in it leads back to a writable original."""

import os
import signal
import subprocess

import pytest
from support.processes import wait_for
from support.run_log import create_run_log

from enforce.execution.sandbox import mirror
from enforce.execution.sandbox.mirror import Mirror


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "project").mkdir()
    (root / "data").mkdir()
    for name in ("data/small", "other"):
        (root / name).write_text("original\n")
    return root


@pytest.mark.parametrize(
    "change",
    [
        "echo more >>data/small",
        "touch -r data/small time; echo replaced >data/small; touch -r time data/small",
        "rm data/small",
        "chmod +x data/small",
        "rm -r data; ln -s ../project/data data",
    ],
)
def test_a_later_run_gets_a_new_copy_of_only_what_an_earlier_one_changed(root, change):
    copy = root.with_name("copy")
    copier = Mirror(root, copy, is_confined=True)
    copier.synchronize()
    untouched = (copy / "other").stat()
    subprocess.run(f"{change}; touch new", shell=True, cwd=copy, check=True)
    copier.synchronize()
    assert sorted(os.listdir(copy)) == ["data", "other"] and not (copy / "data").is_symlink()
    assert (copy / "data/small").read_text() == "original\n" and not os.access(copy / "data/small", os.X_OK)
    assert (copy / "other").stat().st_ctime_ns == untouched.st_ctime_ns


def test_a_file_that_the_user_changes_is_copied_again(root):
    copier = Mirror(root, copy := root.with_name("copy"), is_confined=True)
    copier.synchronize()
    (root / "other").write_text("changed\n")
    copier.synchronize()
    assert (copy / "other").read_text() == "changed\n"


def test_without_confinement_no_link_leaves_the_copy(root):
    (outside := root.with_name("outside")).mkdir()
    (outside / "file").write_text("outside\n")
    (outside / "cycle").symlink_to(outside)
    targets = {"absolute": root / "data", "relative": "data", "external": "../outside", "above": root.parent}
    for name, target in targets.items():
        (root / name).symlink_to(target)
    Mirror(root, copy := root.with_name("copy"), is_confined=False).synchronize()
    assert all(path.resolve().is_relative_to(copy) for path in copy.rglob("*"))
    assert [(copy / name).read_text() for name in ("absolute/small", "external/file")] == ["original\n", "outside\n"]


@pytest.mark.parametrize("is_confined", [True, False])
def test_a_file_past_the_size_limit_is_linked_only_where_writes_are_confined(root, monkeypatch, is_confined):
    monkeypatch.setattr(mirror, "MAX_LARGE_BYTES", 15_000_000)
    for name in ("first", "second"):
        (root / name).touch()
        os.truncate(root / name, 11_000_000)
    copier = Mirror(root, copy := root.with_name("copy"), is_confined)
    copier.synchronize()
    assert not (copy / "first").is_symlink() and (copy / "second").is_symlink() == is_confined
    assert copier.omitted == ([] if is_confined else [root / "second"])


@pytest.mark.parametrize("kind", ["overlay", "copy"])
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_leaves_no_sandbox_behind(started, kind, jobs):
    log = create_run_log(started)
    started.commit({"tests/slow.test.sh": f"echo started >>{log}; sleep 100\n"})
    environ = started.env | {"TDD_SANDBOX": kind}
    with subprocess.Popen(["tdd", "verify", "--jobs", jobs], cwd=started.root, env=environ) as tdd:
        assert wait_for(log.read_text)
        tdd.send_signal(signal.SIGINT)
    assert tdd.returncode == 3
    assert not list(started.base.glob("tmp/*"))
