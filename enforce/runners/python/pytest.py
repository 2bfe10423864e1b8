"""Runs the project's pytest with the injected plugin."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

from enforce.rules.report import Report, file_of
from enforce.runners.protocol import Job, Runner, Start, with_named_files
from enforce.runners.python import env, project
from enforce.runners.python.definitions import list_test_names
from enforce.runners.python.session import environment_for, observed_run, require_written
from enforce.system.paths import relative_path


def by_hand(job: Job, arguments: Sequence[str]) -> list[Start]:
    command, environ = env.find_python(job, "pytest")
    targets = [
        relative_path(job.checkout / file_of(t), job.directory) + t.removeprefix(file_of(t)) for t in job.targets
    ]
    if command.needs_import_root:
        search_path = os.pathsep.join(filter(None, [str(job.directory), environ.get("PYTHONPATH")]))
        environ = {**environ, "PYTHONPATH": search_path}
    return [Start([*command.words, *targets, *arguments], job.directory, environ)]


def run(job: Job) -> Report:
    command, inherited = env.find_python(job, "pytest")
    with environment_for(job, command, inherited) as environ:
        # pytest drops a file argument that lies inside a directory argument, so a named file may take a second run.
        return with_named_files(job, partial(_run_once, job, command, environ), "pytest")


def _run_once(job: Job, command: env.Command, environ: Mapping[str, str], files: list[str]) -> Report:
    # On the command line, since PYTEST_ADDOPTS would load the plugin in any pytest that a test starts.
    words = ["-p", "tddlock_pytest", "-o", f"cache_dir={job.temporary / 'cache'}", "--color=no"]
    return observed_run(job, command, [*words, *(str(job.checkout / file) for file in files)], environ, files)


RUNNER = Runner(
    lambda job: env.find_python(job, "pytest")[0].how,
    run,
    by_hand,
    project.looks_like_test,
    partial(project.suite_root, "pytest"),
    names_in=list_test_names,
    require_written=require_written,
    installed=partial(env.programs_of, runner="pytest"),
)
