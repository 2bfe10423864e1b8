"""What a slice costs in runs of the suite, and `--affected` beside pytest-testmon."""

import json
import runpy
import subprocess
from functools import partial
from pathlib import Path

import projects
from projects import Project
from timing import paired

RUNNER = projects.TOOLS / "bench-cost"
_PACKAGES = (projects.PYTEST, "pytest-testmon==2.4.2", "wcag-contrast-ratio==0.9")
_NAME, _VERSION = "pygments", "2.19.2"
# Few tests use the first, and nearly all use the last.
_MODULES = ("pygments.cmdline", "pygments.formatters.irc", "pygments.lexers.python")
_COUNTER = "def test_counts():\n    with open({!r}, 'a') as runs:\n        runs.write('.')\n"


def _write_test(project: Project, module: str, name: str) -> None:
    test = f"import {module} as module\n\n\ndef test_{name}():\n    assert module.{name}()\n"
    project.write(f"tests/test_{name}.py", test)


def _write_code(project: Project, module: str, name: str) -> None:
    path = module.replace(".", "/") + ".py"
    project.write(path, (project.root / path).read_text() + f"\n\ndef {name}():\n    return True\n")


def count_runs(base: Path) -> None:
    """A test that no change reaches counts the runs, so this does not take tdd's word for them."""
    project, log = projects.generated(base, "slice", files=100, tests=100), base / "runs"
    project.write("tests/test_counts.py", _COUNTER.format(str(log)))
    project.start()
    counts = {}
    for name, flags in (("first", []), ("second", []), ("third", ["--affected"])):
        log.write_text("")
        project.hook("SubagentStart", agent_id=f"{name}-test", agent_type="test-author")
        _write_test(project, "calc", name)
        project.run("tdd", "red")
        _return(project, f"{name}-test", "test-author")
        project.commit()
        project.hook("SubagentStart", agent_id=f"{name}-code", agent_type="implementer")
        before = len(log.read_text())
        assert "named-fails" in project.run("sh", "-c", "! tdd green").out
        counts["failing"] = len(log.read_text()) - before
        _write_code(project, "calc", name)
        project.run("tdd", "green", *flags)
        _return(project, f"{name}-code", "implementer")
        project.run("tdd", "close")
        project.commit()
        counts[name] = len(log.read_text())
    for work, most, name in (
        ("The first slice: red, green, two commits, both stop gates, close", 2, "first"),
        ("A later slice", 1, "second"),
        ("A later slice with `--affected`", 0, "third"),
        ("A failing `green`", 0, "failing"),
    ):
        print(f"| {work} | whole-suite runs | {most} | {counts[name]} | | |", flush=True)


def _return(project: Project, agent: str, role: str) -> None:
    held = project.hook("SubagentStop", agent_id=agent, agent_type=role, last_assistant_message="Done.").out
    assert not held, held


def measure(base: Path) -> None:
    projects.install_runner(RUNNER, *_PACKAGES)
    project = projects.real(base, _NAME, _VERSION, RUNNER)
    # Some of its random inputs take a lexer many minutes.
    shuffling = (project.root / "tests/test_basic_api.py").read_text()
    project.write("tests/test_basic_api.py", shuffling.replace("random.shuffle", "random.Random(0).shuffle"))
    # pytest-testmon crashes on a test whose file has no ending.
    examples = (project.root / "tests/examplefiles").glob("*/*")
    bare = sorted(str(example.relative_to(project.root)) for example in examples if "." not in example.name)
    project.write("conftest.py", f"collect_ignore = {bare!r}\n")
    project.start(".testmondata*")
    project.reach_red()
    whole = paired(partial(project.run, "tdd", "green", "--all"), project.pytest, pairs=3)
    times = f"{whole.work.cpu * 1000:,.0f} ms / {whole.against.cpu * 1000:,.0f} ms"
    work = f"`green --all`, which records what each test file reaches, on {_NAME} {_VERSION}"
    print(f"| {work} | warm `pytest -q` | 1.1x | {whole.cpu:.2f}x | {whole.wall:.2f}x | {times} |", flush=True)
    project.run("tdd", "close", "--commit")

    def show(work: str, most: str, cpu: float, wall: float) -> None:
        ratios = f"{cpu / whole.against.cpu:.2f}x | {wall / whole.against.wall:.2f}x"
        times = f"{cpu * 1000:,.0f} ms / {whole.against.cpu * 1000:,.0f} ms"
        print(f"| {work} | warm `pytest -q` | {most} | {ratios} | {times} |", flush=True)

    testmon = partial(project.run, "sh", "-c", f"{RUNNER}/bin/python -m pytest -q --testmon; test $? -le 1")
    show("pytest-testmon's first run, which records", "", *testmon()[:2])
    for number, module in enumerate(_MODULES):
        _write_test(project, module, f"added_{number}")
        ours, theirs = [project.run("tdd", "red", "--commit")], [testmon()]
        _write_code(project, module, f"added_{number}")
        ours += [project.run("tdd", "green", "--affected"), project.run("tdd", "close", "--commit")]
        theirs.append(testmon())
        for work, most, samples in (
            (f"A whole slice with `--affected`, in `{module}`", "0.3x", ours),
            ("Its two runs with pytest-testmon", "", theirs),
        ):
            show(work, most, sum(sample.cpu for sample in samples), sum(sample.wall for sample in samples))
    _count_breaks(base)


def _count_breaks(base: Path) -> None:
    """Each break is planted in a project of its own, after a run in which the tool recorded."""
    planted = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/planted.py"))
    found = {"`--affected`": 0, "pytest-testmon": 0}
    for broken, files in planted["BREAKS"].items():
        project = Project(base, broken, RUNNER)
        for path, text in planted["FILES"].items():
            project.write(path, text)
        project.start(".testmondata*")
        project.reach_red()
        testmon = (str(RUNNER / "bin/python"), "-B", "-m", "pytest", "-q", "--testmon")
        project.run(*testmon)
        for path, text in files.items():
            project.write(path, text)
        ask = partial(subprocess.run, cwd=project.root, env=project.environ, capture_output=True, text=True)
        refusals = json.loads(ask(["tdd", "green", "--affected", "--json"]).stdout)["refusals"]
        found["`--affected`"] += any(f"{broken}.py::" in refusal.get("test", "") for refusal in refusals)
        found["pytest-testmon"] += f"{broken}.py::" in ask(testmon).stdout
    for tool, count in found.items():
        print(f"| Planted breaks that {tool} finds | {len(planted['BREAKS'])} breaks | | {count} | | |", flush=True)
