"""Records which of the project's files loads, reads or lists which other, and which starts a process.

It observes through an audit hook, so it replaces no function and adds no frame to a traceback. What a file does counts
for all of its importers, since it may cache the result for them. What a library does counts for every test, for the
same reason. The import statements of the project's files are read from their source afterwards, by `tdd` itself.
"""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, SimpleNamespace
from typing import Any

from tddlock_events import ORDER, emit
from tddlock_imports import ImportMonitor, calls_importlib, find_absolute_imports, list_code_objects

# The first three are the nodes of the same names in `enforce/rules/reach.py`.
_EVERY_TEST, _ANYTHING, _ANY_MODULE, _LIBRARY = "", "*", "<any module>", "<library>"
# Bound now and kept in an object, because tests replace these.
_REAL = SimpleNamespace(
    getcwd=os.getcwd,
    normpath=os.path.normpath,
    join=os.path.join,
    isabs=os.path.isabs,
    fsdecode=os.fsdecode,
    get_frame=sys._getframe,
)
_ROOTS = tuple({ORDER["checkout"] + os.sep, os.path.realpath(ORDER["checkout"]) + os.sep})
_ENVIRONMENTS = tuple(
    prefix + os.sep
    for prefix in (sys.prefix, sys.base_prefix, os.path.dirname(__file__))
    if not any(root.startswith(prefix + os.sep) for root in _ROOTS)
)
_RUNNERS = tuple(f"-packages{os.sep}{name}{os.sep}" for name in ("_pytest", "pytest", "pluggy", "xdist", "execnet"))
_RUNNERS += (os.path.dirname(__file__),)
_PROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty")
_MULTIPROCESSING_LAUNCHER = os.path.join("multiprocessing", "popen_")
_SEARCH_PATH = [entry for entry in sys.path if os.path.isabs(entry)]
_SEP, _WRITE_FLAGS, _WRITE_ONLY_FLAG = os.sep, os.O_WRONLY | os.O_RDWR, os.O_WRONLY

_uses: set[tuple[str, str]] = set()
# Pairs of an importer and a module name, which are resolved to files when the run ends.
_imports: set[tuple[str, str]] = set()
_written_paths: set[str] = set()
_executed_paths: set[str] = set()
_paths_loaded_by_libraries: set[str] = set()
_paths_calling_importlib: set[str] = set()
_library_code: list[CodeType] = []
_owners: dict[str, str | None] = {}


def _get_project_path(path: Any) -> str | None:
    """The path from the repository root, which is itself the empty string. None if it is not the project's."""
    name = _REAL.fsdecode(path)
    name = _REAL.normpath(name if _REAL.isabs(name) else _REAL.join(_REAL.getcwd(), name)) + _SEP
    if name.startswith(_ENVIRONMENTS) or f"site-packages{_SEP}" in name:
        return None
    return next((name[len(root) : -1].replace(_SEP, "/") for root in _ROOTS if name.startswith(root)), None)


def _get_owner(file: str) -> str | None:
    """A project path or `_LIBRARY`. None for Python's own code and the runner's, which act for their caller."""
    if file not in _owners:
        if f"-packages{_SEP}" in file and not any(runner in file for runner in _RUNNERS):
            _owners[file] = _LIBRARY
        else:
            _owners[file] = None if file.startswith("<") else _get_project_path(file)
    return _owners[file]


def _find_caller(skip_libraries: bool = False) -> str | None:
    """The nearest project file on the stack, `_EVERY_TEST` for a library, or None for the runner."""
    frame = _REAL.get_frame(1)
    while frame:
        code = frame.f_code
        owner = _get_owner(code.co_filename)
        if owner == _LIBRARY and skip_libraries:
            if code.co_name == "<module>":
                return None  # The library is loading, which does not depend on its importer.
        elif owner:
            return _EVERY_TEST if owner == _LIBRARY else owner
        frame = frame.f_back
    return None


def _record_use(user: str | None, used: str | None) -> None:
    if user is not None and used and used != user:
        _uses.add((user, used))


def _record_import(name: str) -> None:
    _imports.add((_find_caller() or _EVERY_TEST, name))


_monitor = ImportMonitor(_record_import)


def _handle_open(path: Any, mode: Any = None, flags: int = 0) -> None:
    if isinstance(path, int):
        # The start methods `spawn` and `forkserver` raise no event of their own, but open a pipe to the child.
        if _MULTIPROCESSING_LAUNCHER in _REAL.get_frame(2).f_code.co_filename:
            _handle_process_start()
    elif file := _get_project_path(path):
        if flags & _WRITE_FLAGS:
            _written_paths.add(file)
        if flags & _WRITE_ONLY_FLAG:
            return
        # The runner reads source for every traceback, and that decides no test.
        user = _find_caller(skip_libraries=True) if file.endswith(".py") else _find_caller() or _EVERY_TEST
        _record_use(user, file)


def _handle_listing(path: Any) -> None:
    directory = None if isinstance(path, int) else _get_project_path(path or ".")
    calling_file = _REAL.get_frame(2).f_code.co_filename
    # The search for a module or a package lists every directory on the path.
    if directory is not None and ("importlib" not in calling_file or "resources" in calling_file):
        _record_use(_find_caller(), f"{directory}/")


def _handle_exec(code: CodeType) -> None:
    file = code.co_filename
    owner = _get_owner(file)
    code_objects = list_code_objects(code)
    if owner and owner != _LIBRARY:
        caller = _find_caller()
        _record_use(caller or _EVERY_TEST, owner)
        _monitor.release_tool_id_for(code_objects)
        if owner.endswith(".py"):
            _executed_paths.add(owner)
            if caller == _EVERY_TEST:
                _paths_loaded_by_libraries.add(owner)
            if calls_importlib(code_objects):
                _paths_calling_importlib.add(owner)
            return
    _monitor.monitor_library_code(code_objects)
    if owner == _LIBRARY:
        _library_code.append(code)
    elif not file.startswith("<frozen ") and not (file.endswith(".py") and file.startswith(_ENVIRONMENTS)):
        # A doctest, a template, a string given to `exec`, or a module outside the repository.
        for nested in code_objects:
            for name in find_absolute_imports(nested):
                _record_import(name)


def _handle_process_start(*arguments: Any) -> None:
    _record_use(_find_caller(skip_libraries=True), _ANYTHING)


def _handle_unpickling(module_name: str, class_name: str) -> None:
    _record_import(module_name)


_HANDLERS: dict[str, Any] = {
    **dict.fromkeys(("open", "sqlite3.connect"), _handle_open),
    **dict.fromkeys(("os.listdir", "os.scandir"), _handle_listing),
    **dict.fromkeys((*_PROCESS_EVENTS, "_winapi.CreateProcess", "_posixsubprocess.fork_exec"), _handle_process_start),
    "exec": _handle_exec,
    "pickle.find_class": _handle_unpickling,
}


def _handle_audit_event(event: str, arguments: Any, handlers: dict[str, Any] = _HANDLERS) -> None:
    if event in handlers:
        # An exception here would be raised in the test, as when it has removed its working directory.
        try:  # noqa: SIM105
            handlers[event](*arguments)
        except Exception:
            pass


def _get_namespace(name: str) -> Any:
    """Bypasses the module's own attribute lookup, which would make a lazy module load."""
    try:
        return object.__getattribute__(sys.modules[name], "__dict__")
    except (KeyError, AttributeError):
        return {}


def _list_loaded_files() -> dict[str, str]:
    files = {name: _get_namespace(name).get("__file__") for name in list(sys.modules) if isinstance(name, str)}
    return {name: file for name, file in files.items() if isinstance(file, str)}


def _list_project_modules(loaded_files: dict[str, str]) -> dict[str, set[str]]:
    """Return the project's paths by module name."""
    modules: dict[str, set[str]] = defaultdict(set)
    for name, file in loaded_files.items():
        if (owner := _get_owner(file)) and owner != _LIBRARY:
            modules[name].add(owner)
    # A file that is no longer in `sys.modules` gets each name that its path allows.
    for path in _executed_paths.difference(*modules.values()):
        components = path.removesuffix(".py").removesuffix("/__init__").split("/")
        for start in range(len(components)):
            modules[".".join(components[start:])].add(path)
    return dict(modules)


def _find_library_imports(modules: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    """A library may import the project, as a plugin imports its framework."""
    # A namespace package has no file, but `from namespace import module` names it.
    names = {name.rsplit(".", count)[0] for name in modules for count in range(name.count(".") + 1)}
    for root in list(_library_code):
        for code in list_code_objects(root):
            if not names.isdisjoint(code.co_names):
                yield from ((_EVERY_TEST, name) for name in find_absolute_imports(code))
            if not _monitor.is_active and ("__import__" in code.co_names or calls_importlib([code])):
                strings = (constant for constant in code.co_consts if isinstance(constant, str))
                yield from ((_EVERY_TEST, string) for string in strings if string in modules)
    # A library that loads one module of a package, as Django loads an app, may look up the others in `sys.modules`.
    for name, paths in modules.items():
        if not paths.isdisjoint(_paths_loaded_by_libraries):
            yield _EVERY_TEST, name.partition(".")[0] + ".*"


def _resolve_import(name: str, modules: dict[str, set[str]]) -> set[str]:
    """Return the paths of the module `name` and of its parent packages."""
    names = [name.rsplit(".", count)[0] for count in range(name.count(".") + 1)]
    if name.endswith(".*"):
        names += [other for other in modules if other.startswith(name[:-1])]
    return {path for found in names for path in modules.get(found, ())}


def _find_lazy_members(modules: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    """A package with `__getattr__` gives its submodules to each importer, and loads them only for the first."""
    for name, paths in modules.items():
        package = name.rpartition(".")[0]
        if "__getattr__" in _get_namespace(package) or hasattr(type(sys.modules.get(package)), "__getattr__"):
            yield from ((package_path, path) for package_path in modules.get(package, ()) for path in paths)


def _find_link_targets(paths: set[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        target = _get_project_path(os.path.realpath(os.path.join(ORDER["checkout"], path.lstrip("/"))))
        if target and target != path.rstrip("/"):
            yield path, target + "/" * path.endswith("/")


def _list_installed_files(loaded_files: dict[str, str]) -> list[str]:
    directories = [entry for entry in _SEARCH_PATH if _get_project_path(entry) is None]
    standard_library = os.path.dirname(os.__file__)
    prefixes = tuple(
        directory + os.sep
        for directory in directories
        if not directory.startswith(standard_library) or "-packages" in directory
    )
    return [sys.executable, *directories, *(file for file in loaded_files.values() if file.startswith(prefixes))]


def start_recording() -> None:
    if ORDER["records_reach"]:
        _monitor.start()
        sys.addaudithook(_handle_audit_event)


def finish_recording() -> None:
    if not ORDER["records_reach"]:
        return
    loaded_files = _list_loaded_files()
    modules = _list_project_modules(loaded_files)
    module_paths = {path for paths in modules.values() for path in paths}
    uses = _uses | set(_find_lazy_members(modules))
    # These were loaded before the recording began, or are extension modules.
    uses |= {(_EVERY_TEST, path) for path in module_paths - _executed_paths}
    for importer, name in _imports | set(_find_library_imports(modules)):
        uses |= {(importer, path) for path in _resolve_import(name, modules)}
    uses |= set(_find_link_targets({path for _, path in uses} - {_ANYTHING}))
    if not _monitor.is_active:
        uses |= {(path, _ANY_MODULE) for path in _paths_calling_importlib}
        uses.add((_ANY_MODULE, _ANY_MODULE))  # `UNMONITORED_RUN` in `enforce/rules/reach.py`.
    emit(
        uses=[f"{user}\0{path}" for user, path in uses],
        modules=[f"{name}\0{path}" for name, paths in modules.items() for path in paths],
        installed=_list_installed_files(loaded_files),
        written=sorted(_written_paths),
    )
