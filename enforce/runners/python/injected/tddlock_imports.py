"""Records the imports that the project's source does not show: those of libraries, and those of computed names.

It replaces no function. `sys.monitoring` reports calls of `importlib` and `__import__`, and bytecode gives the import
statements of code that has no source file in the project.
"""

from __future__ import annotations

import builtins
import dis
import importlib
import sys
from collections.abc import Callable, Collection, Iterator
from types import CodeType
from typing import Any

# The one id of `sys.monitoring` that Python does not reserve and Hypothesis does not use.
_TOOL_ID = 4
_TOOL_FUNCTIONS = frozenset(("use_tool_id", "free_tool_id", "clear_tool_id"))
# Functions of the standard library that pass a computed name to `importlib`.
_IMPORTLIB_FUNCTIONS = frozenset(("import_module", "resolve_name", "entry_points", "EntryPoint", "loadTestsFromName"))
_IMPORT_NAME = dis.opmap["IMPORT_NAME"]
_BUILTIN_IMPORT = builtins.__import__


def list_code_objects(root: CodeType) -> list[CodeType]:
    """Return `root` and every function and class body nested in it."""
    code_objects = [root]
    for code in code_objects:
        code_objects += [constant for constant in code.co_consts if type(constant) is CodeType]
    return code_objects


def find_absolute_imports(code: CodeType) -> Iterator[str]:
    """Yield the dotted names that the import statements of `code` may load."""
    if _IMPORT_NAME not in code.co_code[::2]:
        return
    instructions = [found for found in dis.get_instructions(code) if found.opname != "EXTENDED_ARG"]
    # The two instructions before an import load its level and its members.
    for level, members, statement in zip(instructions, instructions[1:], instructions[2:]):
        is_relative = isinstance(level.argval, int) and level.argval > 0
        if statement.opname == "IMPORT_NAME" and not is_relative:
            yield statement.argval
            if isinstance(members.argval, tuple):
                yield from (f"{statement.argval}.{member}" for member in members.argval)


def calls_importlib(code_objects: Collection[CodeType]) -> bool:
    return any(not _IMPORTLIB_FUNCTIONS.isdisjoint(code.co_names) for code in code_objects)


class ImportMonitor:
    """Passes `on_import` each module name that is imported by a call. `name.*` stands for any submodule."""

    def __init__(self, on_import: Callable[[str], None]) -> None:
        self._on_import = on_import
        self._monitoring: Any = getattr(sys, "monitoring", None)
        self._get_frame = sys._getframe
        self._monitored_code: list[CodeType] = []
        # False before Python 3.12, and whenever other code needs the tool id.
        self.is_active = False

    def start(self) -> None:
        if self._monitoring is None or self._monitoring.get_tool(_TOOL_ID) is not None:
            return
        events = self._monitoring.events
        self._monitoring.use_tool_id(_TOOL_ID, "tddlock")
        self._monitoring.register_callback(_TOOL_ID, events.PY_RETURN, self._handle_importlib_return)
        self._monitoring.register_callback(_TOOL_ID, events.CALL, self._handle_call)
        self.is_active = True
        bootstrap: Any = importlib._bootstrap
        self._enable_events(bootstrap._gcd_import.__code__, events.PY_RETURN)

    def monitor_library_code(self, code_objects: Collection[CodeType]) -> None:
        if self.is_active:
            for code in code_objects:
                if "__import__" in code.co_names:
                    self._enable_events(code, self._monitoring.events.CALL)

    def release_tool_id_for(self, code_objects: Collection[CodeType]) -> None:
        """Stop if the project's `code_objects` manage tool ids, since they may claim any."""
        if not self.is_active or all(_TOOL_FUNCTIONS.isdisjoint(code.co_names) for code in code_objects):
            return
        self.is_active = False
        for code in self._monitored_code:
            self._monitoring.set_local_events(_TOOL_ID, code, 0)
        for event in (self._monitoring.events.PY_RETURN, self._monitoring.events.CALL):
            self._monitoring.register_callback(_TOOL_ID, event, None)
        self._monitoring.free_tool_id(_TOOL_ID)

    def _enable_events(self, code: CodeType, events: int) -> None:
        self._monitoring.set_local_events(_TOOL_ID, code, events)
        self._monitored_code.append(code)

    def _handle_importlib_return(self, code: CodeType, offset: int, module: object) -> None:
        # An exception in a callback would be raised in the test.
        try:  # noqa: SIM105
            # `_gcd_import` has made `name` absolute by now.
            self._on_import(str(self._get_frame(1).f_locals["name"]))
        except Exception:
            pass

    def _handle_call(self, code: CodeType, offset: int, function: object, first_argument: object) -> None:
        if function is _BUILTIN_IMPORT and type(first_argument) is str:
            try:  # noqa: SIM105
                # The event does not give `fromlist`.
                self._on_import(first_argument + ".*")
            except Exception:
                pass
