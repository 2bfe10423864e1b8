"""Times `tdd probe` on one real fix, beside a plain run of the suite and beside mutmut."""

import ast
import shutil
from functools import partial
from pathlib import Path

import projects
from projects import Project
from timing import Sample, paired, row

RUNNER = projects.TOOLS / "bench-probe"
_PACKAGES = (projects.PYTEST, "mutmut==3.10.0", "freezegun==1.5.5")
# Between these two releases, one fix of ten lines changed this function.
_NAME, _BEFORE, _AFTER, _FILE, _FUNCTION = "humanize", "4.15.0", "4.16.0", "src/humanize/number.py", "metric"
_MUTMUT = f"[mutmut]\nsource_paths = src\nonly_mutate = {_FILE}\n"
# These tests change their own parameters, so they fail when mutmut runs them twice in one process.
_MUTMUT += "pytest_add_cli_args = --ignore=tests/test_filesize.py\n"


def measure(base: Path) -> None:
    project = _with_the_fix(base)
    probe = partial(project.run, "tdd", "probe", "HEAD^..HEAD")
    assert "mutants tried" in probe().out
    row("`probe`, a real fix", "warm `pytest -q`", 2, probe, project.pytest, pairs=7)
    row("`probe`, the same fix", "mutmut, that function only", 0.2, probe, partial(_mutmut, project), pairs=3)
    reading = paired(
        partial(project.run, "tdd", "probe", "HEAD^..HEAD", "--only", "fitted"),
        partial(project.run, "tdd", "probe", "HEAD^^..HEAD^", "--only", "fitted"),
        pairs=20,
    )
    added = (reading.work.cpu - reading.against.cpu) * 1000
    print(f"| `fitted`, the same fix | a change with no source | 100 ms more | {added:.0f} ms more | | |", flush=True)


def _with_the_fix(base: Path) -> Project:
    """Its last commit is the fix, and the one before changes no source."""
    projects.install_runner(RUNNER, *_PACKAGES)
    older, project = (projects.real(base, _NAME, version, RUNNER) for version in (_BEFORE, _AFTER))
    fixed = (project.root / _FILE).read_text()
    project.write(_FILE, fixed.replace(_function_in(fixed), _function_in((older.root / _FILE).read_text())))
    # It needs a plugin, and its tests only time the others' code.
    (project.root / "tests/test_benchmarks.py").unlink()
    # mutmut cannot select tests by the ids that this makes.
    project.write("tests/test_number.py", (project.root / "tests/test_number.py").read_text().replace("ids=str,", ""))
    project.environ["PYTHONPATH"] = "src"
    project.run("git", "init", "-q")
    project.commit()
    for path, text in (("setup.cfg", _MUTMUT), (_FILE, fixed)):
        project.write(path, text)
        project.run("git", "add", "--force", "src/humanize/_version.py")
        project.commit()
    return project


def _function_in(text: str) -> str:
    (function,) = (node for node in ast.parse(text).body if getattr(node, "name", "") == _FUNCTION)
    return ast.get_source_segment(text, function) or ""


def _mutmut(project: Project) -> Sample:
    """With nothing kept from an earlier run, as the probe keeps nothing."""
    shutil.rmtree(project.root / "mutants", ignore_errors=True)
    ran = project.run(str(RUNNER / "bin/mutmut"), "run", f"*.x_{_FUNCTION}__*")
    assert f"🎉 humanize.number.x_{_FUNCTION}" in ran.out, "mutmut caught no mutant"
    shutil.rmtree(project.root / "mutants")
    return ran
