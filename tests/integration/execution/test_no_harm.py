"""Whatever an older tree or a mutant deletes, overwrites or renames, every one of the user's bytes stays the same.

For a long run, set SANDBOX_SEEDS to the number of seeds.
"""

import os
import random
import shlex
import subprocess
from hashlib import sha256

import pytest
from support.processes import wait_for, wait_until_none_in
from support.run_log import create_run_log

SEEDS = range(int(os.environ.get("SANDBOX_SEEDS", "1")))

USER_FILES = {
    "notes.txt": "untracked",
    "data/records/one": "ignored",
    "node_modules/package/index.js": "installed",
    "../outside/directory/file": "behind an ignored link",
    "../outside/tracked-target": "behind a tracked link",
    "../neighbour/file": "beside the project",
    "../home/.cache/tool/entry": "a cache",
    "../home/documents/thesis": "a document",
    "../tmp/draft": "a temporary file",
}
# As the shell reads them in the checkout.
TARGETS = (
    *("src/value", "src", "notes.txt", "data/records/one", "data/records", "data/large", "node_modules/package"),
    *("linked/file", "linked/", "tracked-link", "../neighbour/file", "../neighbour/", "~/.cache/", "~/.gitconfig"),
    *("~/documents/thesis", "~/documents/", "$TMPDIR/draft", "$git_directory/refs"),
)
OPERATIONS = (
    "rm -rf {}",
    "echo overwritten >{}",
    "echo appended >>{}",
    "truncate -s 0 {}",
    "mv {} moved-$RANDOM",
    "echo replacement >new && mv -f new {}",
    "find {} -type f -delete",
    "find -L {} -type f -exec cp /dev/null {{}} ';'",
    "ln {} alias && echo through-a-hard-link >alias; rm -f alias",
)
WHOLESALE_OPERATIONS = ("git clean -fdxq", "git stash -uq", "git branch -D main", "git gc --prune=now -q", "rm -rf ~")


def generate_script(seed, machine, ending=""):
    """Returns a script that damages every target, and then logs that it did."""
    generator = random.Random(f"{seed} {machine.system}")
    targets = list(TARGETS)
    if machine.system.is_confined:
        targets += [shlex.quote(os.path.normpath(machine.box.root / path)) for path in USER_FILES]
    lines = [generator.choice(OPERATIONS).format(target) for target in targets * 2]
    lines += generator.sample(WHOLESALE_OPERATIONS, 2)
    generator.shuffle(lines)
    start = "git_directory=$(git rev-parse --git-common-dir) || exit"
    # Within braces the shell reads the whole script before that can be truncated.
    return "\n".join(["{", start, *lines, 'echo damaged >>"$RUN_LOG"', ending, "}"])


def add_user_files(box):
    box.write(USER_FILES | {"data/large": b""})
    os.truncate(box.root / "data/large", 11_000_000)
    (box.root / "linked").symlink_to(box.base / "outside/directory")


def start_project(machine, files):
    box = machine.box
    box.git("init -q")
    (box.root / "tracked-link").symlink_to(box.base / "outside/tracked-target")
    box.commit({".gitignore": "data/\nlinked\nnode_modules/\n", "src/value": "old\n", **files})
    machine.switch_to_new_branch()


def digest_user_files(box):
    """Returns the content of everything in the test's directory, apart from what is tddlock's own."""
    digests = {}
    for directory, subdirectories, files in os.walk(box.base):
        subdirectories[:] = [name for name in subdirectories if not name.startswith("tddlock")]
        for path in (os.path.join(directory, name) for name in (*subdirectories, *files)):
            if os.path.islink(path):
                digests[path] = os.readlink(path)
            elif os.path.isfile(path):
                with open(path, "rb") as stream:
                    digests[path] = sha256(stream.read()).hexdigest()
    return digests


def prepare_destructive_base(machine, seed, ending=""):
    """The base's source does the damage, and the branch fixes that. Returns the run log."""
    start_project(machine, {"tests/clean.test.sh": "bash src/clean\n"})
    box = machine.box
    box.commit({"src/clean": generate_script(seed, machine, ending)})
    box.git("tag base")
    box.commit({"src/clean": "true\n"})
    add_user_files(box)
    log = create_run_log(box)
    box.env["RUN_LOG"] = str(log)
    machine.hand_over()
    return log


@pytest.mark.parametrize("seed", SEEDS)
def test_an_older_tree_changes_nothing(machine, seed):
    log = prepare_destructive_base(machine, seed)
    before = digest_user_files(machine.box)
    machine.run_json("verify base..HEAD", expect=None)
    assert "damaged" in log.read_text()
    assert digest_user_files(machine.box) == before
    assert not list(machine.box.base.glob("tmp/tddlock-*"))


@pytest.mark.real_processes
@pytest.mark.parametrize("seed", SEEDS)
def test_a_killed_command_changes_nothing_and_leaves_nothing_running(machine, seed):
    log = prepare_destructive_base(machine, f"killed {seed}", "sleep 1000")
    box = machine.box
    before = digest_user_files(box)
    command = machine.build_command("verify base..HEAD")
    with subprocess.Popen(command, cwd=box.root, env=box.env) as tdd:
        assert wait_for(log.read_text)
        tdd.kill()
    wait_until_none_in(box.base)
    assert digest_user_files(box) == before


MUTATED_SOURCE = """
    import subprocess


    def clean(is_forced):
        if is_forced:
            subprocess.run(["bash", "src/clean"])
        return "clean"
    """
# A mutant's timeout grows with the duration of its tests, and the script must have time to finish.
TEST_OF_MUTATED_SOURCE = """
    import time

    import cleaner


    def test_clean():
        assert cleaner.clean(False) == "clean"
        time.sleep(1)
    """


@pytest.mark.real_processes
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("machine", ["overlay", "copy"], indirect=True)
def test_a_mutant_changes_nothing(machine, seed):
    start_project(machine, {"src/clean": generate_script(f"mutant {seed}", machine)})
    box = machine.box
    box.commit({"cleaner.py": MUTATED_SOURCE, "tests/test_cleaner.py": TEST_OF_MUTATED_SOURCE})
    add_user_files(box)
    log = create_run_log(box)
    before = digest_user_files(box)
    answer = machine.run_json("probe main..HEAD", env={"RUN_LOG": str(log)}, expect=None)
    assert "damaged" in log.read_text(), answer
    assert digest_user_files(box) == before
