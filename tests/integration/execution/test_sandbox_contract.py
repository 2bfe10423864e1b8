"""Each sandbox shows a run the tree under test, with the project's history, ignored files and neighbours."""

import os
import socket
import subprocess
import sys

import pytest
from support.processes import wait_for
from support.restrictions import UNPRIVILEGED_ID, restrict
from support.run_log import create_run_log

OBSERVER = r"""
    #!/bin/bash
    report() { printf '%s=%s;' "$1" "$2" >>"$RUN_LOG"; }
    report value "$(cat src/value)"
    report describe "$(git describe --tags | cut -d- -f1,2)"
    report status "$(git status --porcelain | tr -d '\n')"
    report ignored "$(cat data/input)"
    report linked "$(cat shared/input)"
    report neighbour "$(cat ../neighbour/input)"
    report settings "$(cat ~/.settings)"
    report sources "$(cd src && echo *)"
    report executable "$(src/tool)"
    report earlier_output "$(cat data/output ~/output "$TMPDIR/output" 2>/dev/null)"
    report writes "$(echo x | tee data/output ~/output "$TMPDIR/output" >/dev/null && echo ok)"
    report uid "$(id -u)"
    report directory "$PWD"
    echo >>"$RUN_LOG"
    """


def read_observations(log):
    return [dict(pair.split("=", 1) for pair in line.split(";")[:-1]) for line in log.read_text().splitlines()]


def start_project(box, test):
    box.git("init -q")
    box.write({"src/value": "old\n", "src/tool": "#!/bin/sh\necho ran\n", "tests/observe.test.sh": test})
    (box.root / "src/tool").chmod(0o755)
    box.commit({".gitignore": "data/\nshared\n"})
    box.git("tag v1")


def test_each_run_sees_its_own_tree_in_the_projects_surroundings(machine):
    start_project(machine.box, OBSERVER)
    machine.switch_to_new_branch()
    box, system = machine.box, machine.system
    box.git("rm -q src/tool")
    box.commit({"src/value": "new\n", "src/package/module": "\n"})
    box.write({"src/value": "uncommitted\n", "src/untracked": "\n", "data/input": "ignored\n"})
    box.write({"../outside/input": "linked\n", "../neighbour/input": "neighbour\n", "../home/.settings": "mine\n"})
    (box.root / "shared").symlink_to(box.base / "outside")
    log = create_run_log(box)
    machine.hand_over()

    answer = machine.run_json("verify main..HEAD", env={"RUN_LOG": str(log)})

    assert (answer["sandbox"]["kind"], answer["sandbox"]["confined"]) == (system.expected_kind, system.is_confined)
    assert ("denies a user namespace" in answer["sandbox"]["reason"]) == ("no-namespaces" in system.restrictions)
    runs = {run.pop("value"): run for run in read_observations(log)}
    directories = {run.pop("directory") for run in runs.values()}
    assert (directories == {str(box.root)}) == (system.expected_kind == "overlay")
    is_other_user = "unprivileged" in system.restrictions and os.geteuid() == 0
    common = {
        "status": "",
        "ignored": "ignored",
        "linked": "linked",
        "neighbour": "neighbour" if system.is_confined else "",
        "settings": "mine",
        "earlier_output": "",
        "writes": "ok",
        "uid": str(UNPRIVILEGED_ID if is_other_user else os.geteuid()),
    }
    assert runs == {
        "old": common | {"describe": "v1", "sources": "tool value", "executable": "ran"},
        "new": common | {"describe": "v1-1", "sources": "package value", "executable": ""},
    }


@pytest.fixture
def branch(sandbox):
    """Returns a function that commits its argument as the test on main, and then changes the source on a branch."""

    def create_branch(test):
        start_project(sandbox, test)
        sandbox.git("switch -q -c work")
        sandbox.commit({"src/value": "new\n", "src/other": "other\n"})
        sandbox.env["RUN_LOG"] = str(create_run_log(sandbox))
        return create_run_log(sandbox)

    return create_branch


def test_a_server_on_a_unix_socket_in_the_home_directory_is_reachable(sandbox, branch):
    log = branch('python -c "import socket; socket.socket(1).connect(\'$HOME/s\')" && echo ok >>"$RUN_LOG"\n')
    sandbox.lend("python", os.path.realpath(sys.executable))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(sandbox.base / "home/s"))
        listener.listen(8)
        sandbox.tdd("verify")
    assert log.read_text().split() == ["ok", "ok"]


def test_an_edit_during_a_run_does_not_reach_its_result(sandbox, branch):
    wait = 'echo started >>"$RUN_LOG"; until grep -q edited "$RUN_LOG"; do sleep 0.05; done'
    log = branch(f'{wait}\n[ "$(src/tool)" = ran ]\n')
    with subprocess.Popen(["tdd", "verify"], cwd=sandbox.root, env=sandbox.env, stdout=subprocess.PIPE) as tdd:
        assert wait_for(log.read_text)
        sandbox.write({"src/tool": "#!/bin/sh\necho edited\n"})
        with log.open("a") as stream:
            print("edited", file=stream)
        output = tdd.communicate()[0]
    assert tdd.returncode == 0, output


def test_a_sparse_checkout_runs_the_whole_tree(sandbox, branch):
    log = branch('cat src/value >>"$RUN_LOG"\n')
    sandbox.git("sparse-checkout set tests")
    assert not sandbox.exists("src")
    sandbox.tdd("verify")
    assert sorted(log.read_text().split()) == ["new", "old"]


@pytest.mark.parametrize("machine", ["overlay-unprivileged"], indirect=True)
def test_a_test_that_renames_a_directory_passes_without_root(machine):
    start_project(machine.box, """perl -e 'rename "src", "moved" or die $!'\n""")
    machine.switch_to_new_branch()
    machine.box.commit({"src/value": "new\n"})
    machine.hand_over()
    sandbox = machine.run_json("verify main..HEAD")["sandbox"]
    assert sandbox["kind"] == "copy" and "renames" in sandbox["reason"]


@pytest.mark.parametrize("machine", ["overlay", "overlay-unprivileged"], indirect=True)
def test_a_mount_below_the_home_directory_is_private_too(machine):
    if os.geteuid() != 0:
        pytest.skip("mounting needs root")
    box = machine.box
    start_project(box, 'cat ~/disk/file ~/plain >>"$RUN_LOG" && rm ~/disk/file ~/plain && touch ~/new\n')
    machine.switch_to_new_branch()
    box.commit({"src/value": "new\n"})
    box.write({"../disk/file": "mounted\n", "../home/plain": "plain\n"})
    (box.base / "home/disk").mkdir()
    log = create_run_log(box)
    machine.hand_over()
    mount = ["unshare", "--mount", "sh", "-ec", 'mount --bind ../disk ~/disk; exec "$@"', "sh"]
    box.run([*mount, *machine.build_command("verify main..HEAD")], env={"RUN_LOG": str(log)})
    assert log.read_text().split() == ["mounted", "plain"] * 2
    assert box.exists("../disk/file") and box.exists("../home/plain") and not box.exists("../home/new")


def test_an_overlay_that_is_demanded_and_denied_gives_no_verdict(sandbox, branch):
    branch("true\n")
    command = [*restrict("no-namespaces"), "tdd", "prove"]
    sandbox.commit({"tests/new.test.sh": "grep -q new src/value\n"})
    assert sandbox.run(command, env={"TDD_SANDBOX": "overlay"}, expect=3).codes == ["sandbox-unavailable"]
    sandbox.run(command)


def test_doctor_names_the_sandbox_and_rejects_an_unknown_one(project):
    assert "sandbox: overlay, since this system supports it" in project.json("doctor")["notes"]
    project.configure(sandbox="copy")
    assert 'sandbox: copy, since "sandbox" is copy in the config' in project.json("doctor")["notes"]
    assert "TDD_SANDBOX is `docker`" in project.tdd("doctor", env={"TDD_SANDBOX": "docker"}, expect=1).text


@pytest.mark.parametrize("kind", ["overlay", "copy"])
def test_a_submodule_is_at_the_commit_of_the_tree_under_test(sandbox, kind):
    sandbox.write({"../library/value": "good\n"})
    library = sandbox.at("library")
    library.git("init -q")
    library.commit()
    library.commit({"value": "broken\n"})
    start_project(sandbox, "grep -q good vendor/value\n")
    sandbox.git(f"-c protocol.file.allow=always submodule add -q {library.root} vendor")
    sandbox.git("-C vendor checkout -q HEAD~")
    sandbox.commit({"tests/other.test.sh": "true\n"})
    sandbox.git("switch -q -c work")
    sandbox.git("-C vendor checkout -q main")
    sandbox.commit()
    # As after a pull without `git submodule update`.
    sandbox.git("-C vendor checkout -q HEAD~")
    sandbox.refused("verify", "tip-fails", env={"TDD_SANDBOX": kind})
    assert sandbox.read("vendor/value") == "good\n"
