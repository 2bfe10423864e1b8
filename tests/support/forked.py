"""Runs `tdd` with no expected exit code, with set-up code in its own process, or many times concurrently."""

import json
import shlex
import subprocess
from pathlib import Path

from support.sandbox import Ran

AUDIT_HOOKS = Path(__file__).with_name("audit_hooks.py")


def build_command(box, arguments, audit_hook):
    if not audit_hook:
        return ["tdd", *arguments]
    code = f"""
import runpy, sys
from enforce.entry import main
eval({audit_hook!r}, runpy.run_path({str(AUDIT_HOOKS)!r}))
sys.argv[0] = "tdd"
sys.exit(main())
"""
    return [box.environments.tdd / "bin/python", "-P", "-c", code, *arguments]


def assert_no_crash(box, result):
    assert result.code <= 3 and "Traceback" not in result.err, result
    assert "internal-error" not in result.text, box.read(".tdd/local/crash.log")


def forked_tdd(box, arguments, audit_hook=""):
    """`audit_hook` is a call to a function of audit_hooks.py, as source code. It is evaluated before `tdd` starts.

    If a signal terminates the command, the exit code is that signal's number, negated.
    """
    result = box.run(build_command(box, arguments, audit_hook), expect=None)
    assert_no_crash(box, result)
    return result


def forked_json(box, arguments):
    return json.loads(forked_tdd(box, [*arguments, "--json"]).out)


def run_concurrently(commands):
    """Each of `commands` is a sandbox and a command line. All wait at a barrier until the last has started."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    processes = []
    for box, line in commands:
        command = build_command(box, shlex.split(line), "wait_at_barrier()")
        processes.append(subprocess.Popen(command, cwd=box.root, env=box.env, bufsize=0, **pipes))
    for process in processes:
        process.stdout.read(1)
    for process in processes:
        process.stdin.write(b".")
    results = []
    for (box, _), process in zip(commands, processes, strict=True):
        stdout, stderr = process.communicate(timeout=300)
        results.append(Ran(process.returncode, stdout.decode(), stderr.decode()))
        assert_no_crash(box, results[-1])
    return results
