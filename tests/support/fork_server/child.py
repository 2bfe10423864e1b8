"""Turns a fork of the server into the Python process that the client asked for.

A request that a fork cannot reproduce is declined, and the client then executes a real interpreter.
"""

import atexit
import importlib
import io
import os
import runpy
import signal
import site
import socket
import struct
import sys
import tempfile
import threading
import time
import traceback
import types
from contextlib import suppress
from typing import NamedTuple

DECLINED = struct.pack("i", 0)

# An interpreter reads variables with these prefixes at start-up. Only those in APPLIED_VARIABLES may differ.
STARTUP_PREFIXES = ("PYTHON", "LANG", "LC_", "LD_")
APPLIED_VARIABLES = ("PYTHONPATH", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE")
# Fields of /proc/PID/status. Landlock has no field, but a process sets NoNewPrivs before it enables Landlock.
PRIVILEGE_FIELDS = ("Uid", "Gid", "Groups", "CapEff", "NoNewPrivs", "Seccomp", "Seccomp_filters", "SigBlk")
# In the order in which they must be joined.
JOINED_NAMESPACES = ("user", "mnt")
SERVER_MODULES = {"sitecustomize", "__main__"}


class UnsupportedRequestError(Exception):
    pass


class Request(NamedTuple):
    flags: list[str]
    # `-m MODULE ...`, `-c CODE ...` or `SCRIPT ...`
    arguments: list[str]
    environ: dict[str, str]

    def get_option(self, variable):
        """Returns the value of a PYTHON* variable, which `-I` ignores."""
        return "" if "-I" in self.flags else self.environ.get(variable, "")


def read_process_file(pid, name):
    with open(f"/proc/{pid}/{name}", "rb") as stream:
        return os.fsdecode(stream.read())


def read_status(pid):
    return dict(line.split(":", 1) for line in read_process_file(pid, "status").splitlines())


def read_request(pid):
    arguments = read_process_file(pid, "cmdline").split("\0")[1:-1]
    flags = []
    while arguments and arguments[0] in ("-I", "-P", "-B"):
        flags.append(arguments.pop(0))
    environ = dict(entry.split("=", 1) for entry in read_process_file(pid, "environ").split("\0")[:-1])
    return Request(flags, arguments, environ)


def require(condition):
    if not condition:
        raise UnsupportedRequestError


def select_startup_variables(environ):
    names = [name for name in environ if name.startswith(STARTUP_PREFIXES) and name not in APPLIED_VARIABLES]
    return {name: environ[name] for name in names}


def shares_namespace(pid, kind):
    return os.readlink(f"/proc/{pid}/ns/{kind}") == os.readlink(f"/proc/self/ns/{kind}")


def copy_process_state(pid):
    """Adopts the namespaces, working directory, umask and ignored signals of `pid`."""
    require(shares_namespace(pid, "pid"))
    require(read_process_file(pid, "limits") == read_process_file("self", "limits"))
    # The standard streams and the connection.
    require(len(os.listdir(f"/proc/{pid}/fd")) == 4)
    working_directory = os.open(f"/proc/{pid}/cwd", os.O_PATH)
    kinds = [kind for kind in JOINED_NAMESPACES if not shares_namespace(pid, kind)]
    for namespace in [os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in kinds]:
        os.setns(namespace)
        os.close(namespace)
    os.fchdir(working_directory)
    os.close(working_directory)

    client_status, own_status = read_status(pid), read_status("self")
    require(all(client_status.get(field) == own_status.get(field) for field in PRIVILEGE_FIELDS))
    os.umask(int(client_status["Umask"], 8))
    ignored_mask = int(client_status["SigIgn"], 16)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        default_handler = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
        signal.signal(number, signal.SIG_IGN if ignored_mask >> (number - 1) & 1 else default_handler)


def get_python_path(request):
    python_path = request.get_option("PYTHONPATH")
    if not python_path:
        return []
    return list(dict.fromkeys(os.path.abspath(entry) for entry in python_path.split(os.pathsep)))


def get_script_path(request):
    """Returns the entry, if any, that the interpreter prepends to sys.path after it has imported `site`."""
    if "-I" in request.flags or "-P" in request.flags:
        return []
    if request.arguments[0] == "-m":
        return [os.getcwd()]
    if request.arguments[0] == "-c":
        return [""]
    return [os.path.dirname(os.path.realpath(request.arguments[0]))]


def shadows_preloaded_module(directory):
    """Returns whether a new interpreter could import from `directory` a module that the server already has."""
    with suppress(OSError):
        for name in os.listdir(directory or "."):
            module_name = name.removesuffix(".py")
            if module_name not in sys.modules or module_name in SERVER_MODULES:
                continue
            if name != module_name or os.path.exists(os.path.join(directory, name, "__init__.py")):
                return True
    return False


def reopen_streams():
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        binary_stream = open(descriptor, "wb" if descriptor else "rb", closefd=False)  # noqa: SIM115
        binary_stream.raw.name = f"<{name}>"
        inherited = getattr(sys, name)
        stream = io.TextIOWrapper(
            binary_stream, inherited.encoding, inherited.errors, "\n", line_buffering=name == "stderr"
        )
        stream.mode = inherited.mode
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def initialize_interpreter(request):
    """Repeats the part of Python's start-up that depends on the command line and the environment."""
    reopen_streams()
    os.environ.clear()
    os.environ.update(request.environ)
    time.tzset()
    tempfile.tempdir = None
    sys.orig_argv = [sys.executable, *request.flags, *request.arguments]
    sys.pycache_prefix = request.get_option("PYTHONPYCACHEPREFIX") or None
    sys.dont_write_bytecode = "-B" in request.flags or bool(request.get_option("PYTHONDONTWRITEBYTECODE"))
    sys.modules["__main__"] = types.ModuleType("__main__")
    sys.path[:0] = get_python_path(request)
    if request.get_option("PYTHONPATH"):
        sys.modules.pop("sitecustomize", None)
        site.execsitecustomize()
    sys.path[:0] = get_script_path(request)
    importlib.invalidate_caches()


def run_main(arguments):
    match arguments:
        case ["-m", module_name, *rest]:
            sys.argv = ["-m", *rest]
            runpy._run_module_as_main(module_name)
        case ["-c", code, *rest]:
            sys.argv = ["-c", *rest]
            exec(code, vars(sys.modules["__main__"]))
        case [script, *_]:
            sys.argv = arguments
            runpy.run_path(script, run_name="__main__")


def run_until_exit(request):
    """Returns the exit code. Skips only the interpreter's teardown of modules."""
    exit_code = 0
    try:
        initialize_interpreter(request)
        run_main(request.arguments)
    except SystemExit as error:
        exit_code = error.code or 0
    except BaseException:
        traceback.print_exc()
        exit_code = 1
    if not isinstance(exit_code, int):
        print(exit_code, file=sys.stderr)
        exit_code = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    return exit_code


def accept_request(connection, client_pid, program):
    """Returns the request, with the client's standard streams in place, or None if it was declined."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    try:
        require(len(streams) == 3 and not any(map(os.isatty, streams)))
        request = read_request(client_pid)
        require(request.arguments and program.accepts(request.arguments, request.environ))
        require(select_startup_variables(request.environ) == select_startup_variables(os.environ))
        copy_process_state(client_pid)
        require(not any(map(shadows_preloaded_module, get_script_path(request) + get_python_path(request))))
    except UnsupportedRequestError, OSError:
        connection.send(DECLINED)
        return None
    os.setsid()
    for descriptor, stream in enumerate(streams):
        os.dup2(stream, descriptor)
        os.close(stream)
    connection.send(struct.pack("i", os.getpid()))
    connection.close()
    return request


def handle_request(connection, client_pid, program):
    """Never returns."""
    exit_code = 0
    try:
        if request := accept_request(connection, client_pid, program):
            exit_code = 1
            exit_code = run_until_exit(request)
    finally:
        os._exit(exit_code)
