"""The `__pycache__` directories of a project give a run no stale code, and keep nothing from it."""

import os
import py_compile

from enforce.runners.python.tree_bytecode import manage_tree_bytecode


def compile_module(source, age_seconds=0):
    """Write and compile `source`. A negative `age_seconds` dates the bytecode after the source's last change."""
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text("VALUE = 1\n")
    compiled = source.parent / "__pycache__" / f"{source.stem}.cpython-315.pyc"
    py_compile.compile(source, compiled, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    modified = source.stat().st_ctime - age_seconds
    os.utime(compiled, (modified, modified))
    return compiled


def test_only_stale_bytecode_is_removed_before_a_run(tmp_path):
    current = compile_module(tmp_path / "current.py", age_seconds=-5)
    stale = compile_module(tmp_path / "stale.py", age_seconds=5)
    with manage_tree_bytecode(tmp_path):
        assert (current.exists(), stale.exists()) == (True, False)
    assert current.exists()


def test_new_bytecode_is_removed_except_in_an_environment(tmp_path):
    with manage_tree_bytecode(tmp_path):
        in_project = compile_module(tmp_path / "shop/late.py")
        in_environment = compile_module(tmp_path / "env/library.py")
        (tmp_path / "env/pyvenv.cfg").touch()
    assert (in_project.parent.exists(), in_environment.exists()) == (False, True)
