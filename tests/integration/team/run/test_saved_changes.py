"""Whatever `tdd run` undoes can be recovered from a patch, and a lane cannot harm the user's ignored files."""

import gzip
import os
import signal

import pytest
from support.processes import wait_for, wait_until_none_in
from support.run_log import create_run_log
from support.stage import builds, meets, pins, says, writes

ONE = "- B-1: One\n  scope: one.sh\n  check: `test -s one.sh`\n"


def read_patches(stage):
    return "".join(patch.read_text() for patch in stage.patches)


def test_a_file_that_is_saved_while_a_check_runs_can_be_restored(stage):
    stage.set(
        "- B-1: One\n  check: `echo draft >notes.txt; echo mine >>README.md; : >.gitignore`\n",
        files={".gitignore": "secret\n", "secret": "s"},
    )
    stage.cast("B-1", "implementer", builds("one"))
    stage.run()
    assert stage.is_clean() and "notes.txt; patch: .tdd/local/saved/" in stage.said and stage.box.exists("secret")
    (patch,) = stage.patches
    stage.box.git(f"apply {patch}")
    assert (stage.box.read("notes.txt"), stage.box.read("README.md")) == ("draft\n", "# old\nmine\n")


def test_a_file_that_is_saved_while_a_planners_check_runs_stays(stage):
    log = create_run_log(stage.box)
    stage.set("Do it.\n")
    check = f"echo started >>{log}; until grep -q saved {log}; do sleep 0.1; done; test -s one.sh"
    stage.cast("none", "planner", says(f"- B-1: One\n  check: `{check}`"))
    stage.cast("B-1", "implementer", builds("one"))
    with stage.start("--plan") as run:
        is_started = wait_for(log.read_text)
        stage.box.write({"notes.txt": "draft"})
        log.write_text("saved")
        run.communicate()
    assert is_started and run.returncode == 0 and stage.box.read("notes.txt") == "draft"


def test_harmless_and_staged_changes_that_a_turn_undoes_are_saved(stage):
    stage.set(ONE, files={"tests/test_notes.py": "VALUE = 1\n"}, suites=[{"name": "bash", "runner": "bash"}])
    staging = "echo only-staged >>README.md; git add README.md; git show HEAD:README.md >README.md\n"
    stage.cast("B-1", "implementer", builds("one") + "echo '# a remark' >>tests/test_notes.py\n" + staging)
    stage.run()
    assert stage.is_clean() and "+# a remark" in read_patches(stage) and "+only-staged" in read_patches(stage)


def test_an_edit_between_writing_the_parked_branch_and_reverting_the_files_is_saved(stage):
    stage.set(ONE.replace("-s one", "-s two") + "  cap: 1\n")
    stage.cast("B-1", "implementer", builds("one"))
    hook = '#!/bin/sh\nif [ "$1" = committed ] && grep -q tdd/parked; then echo later-edit >>one.sh; fi\n'
    stage.box.write({".git/hooks/reference-transaction": hook})
    (stage.box.root / ".git/hooks/reference-transaction").chmod(0o755)
    stage.run(expect=1)
    assert not stage.box.exists("one.sh") and "+later-edit" in read_patches(stage)


@pytest.mark.real_processes
def test_a_patch_that_is_withheld_from_a_panel_outlasts_a_kill(stage):
    stage.set("Do it.\n", files={".tdd/briefs/lenses.md": "- speed: quick\n- size: small\n"})
    stage.cast(
        "none", "auditor", writes("notes.txt", "draft") + says("a"), says("b"), 'touch "$stage/waiting"; sleep 300'
    )
    with stage.start("--audit") as run:
        is_waiting = wait_for((stage.scripts / "waiting").exists)
        run.send_signal(signal.SIGKILL)
        run.communicate()
    wait_until_none_in(stage.box.base)
    (patch,) = stage.box.root.glob(".tdd/local/saved/*/discarded.patch.gz")
    assert is_waiting and b"+draft" in gzip.decompress(patch.read_bytes())


@pytest.mark.parametrize("kind", ["overlay", "copy"])
def test_a_lane_has_copies_of_ignored_files_and_no_link_to_an_original(stage, kind):
    box, outside = stage.box, stage.box.base / "outside"
    box.env["TDD_SANDBOX"] = kind
    originals = ["tests/data/small", "node_modules/tool/main.js", "../outside/file", "shared/file"]
    box.write(dict.fromkeys([*originals, "tests/data/large"], "mine"))
    os.truncate(box.root / "tests/data/large", 51_000_000)
    (box.root / "linked").symlink_to(outside)
    (box.root / "node_modules/.bin").mkdir()
    (box.root / "node_modules/.bin/tool").symlink_to(box.root / "node_modules/tool/main.js")
    setup = ["sh", "-c", f"[ -e from-setup ] || ln -s {box.root}/shared from-setup"]
    ignored = "tests/data/\nnode_modules/\nlinked\nshared/\nfrom-setup/\n"
    stage.set("- B-1: One\n  scope: one.sh\n- B-2: Two\n  scope: two.sh\n", files={".gitignore": ignored}, setup=setup)
    overwrite = "test -s tests/data/large || exit 1\n"
    for file in ("tests/data/small", "node_modules/.bin/tool", "linked/file", "from-setup/file"):
        overwrite += f"grep -q mine {file} && echo lane >{file} || exit 1\n"
    for item, name, other in (("B-1", "one", "two"), ("B-2", "two", "one")):
        stage.cast(item, "test-author", meets(name, other) + overwrite + pins(name))
        stage.cast(item, "implementer", builds(name))
    stage.run("--jobs 2")
    assert [box.read(file) for file in originals] == ["mine"] * 4
    assert (box.root / "tests/data/large").stat().st_size == 51_000_000 and not (box.root / "tests/data").is_symlink()
    assert "120000" not in box.git("ls-tree -r HEAD").out and "data" not in box.git("ls-files").out


@pytest.mark.parametrize("cause", ["size", "link"])
def test_an_item_runs_in_the_users_worktree_if_a_lane_cannot_be_independent(stage, cause):
    stage.box.write({"data/large": ""})
    os.truncate(stage.box.root / "data/large", 1_000_000_001 if cause == "size" else 1)
    stage.set(ONE, files={".gitignore": "data/\n"}, setup=["ln", "-sf", "old.sh", "alias"])
    stage.cast(
        "B-1",
        "implementer",
        f"test -s {stage.box.root}/data/large -a $PWD = {stage.box.root} || exit 1\n" + builds("one"),
    )
    alert = stage.run("--jobs 2")["alerts"][0]
    assert ("exceed 1000 MB" if cause == "size" else "would not ignore alias") in alert
    assert stage.box.git("branch --list tdd/*").out == "" and stage.is_clean()


def test_what_is_uncommitted_in_a_lane_and_an_ignored_file_that_its_merge_replaces_are_saved(stage):
    stage.set(
        ONE.replace("scope: one.sh", "scope: one.sh, local.txt, .gitignore"), files={".git/info/exclude": "local.txt\n"}
    )
    stage.box.write({".git/hooks/post-commit": "#!/bin/sh\n[ -d .git ] || echo uncommitted >>README.md\n"})
    (stage.box.root / ".git/hooks/post-commit").chmod(0o755)
    swap = f"echo lane >local.txt; echo mine >{stage.box.root}/local.txt; echo '!local.txt' >.gitignore\n"
    stage.cast("B-1", "implementer", builds("one") + swap)
    stage.run("--jobs 2")
    assert stage.box.read("local.txt") == "lane\n"
    assert "+uncommitted" in read_patches(stage) and "+mine" in read_patches(stage)
