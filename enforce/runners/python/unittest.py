"""Runs unittest, or Django's test command, under the injected observer."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial

from enforce.rules.refusal import NoVerdict, Refusal, SupportNotLoaded
from enforce.rules.report import Report, file_of
from enforce.runners.protocol import Job, Runner, Start, with_named_files
from enforce.runners.python import env, project
from enforce.runners.python.activation import with_observer
from enforce.runners.python.session import environment_for, observed_run, require_written
from enforce.system.mutex import in_turn
from enforce.system.paths import relative_path


def _find(job: Job) -> tuple[env.Command, Mapping[str, str]]:
    return env.find_python(job, "django" if job.suite.runner == "django" else "unittest")


def _django_words(job: Job, targets: Sequence[str]) -> list[str]:
    words = project.django_command(job.directory)
    if not words:
        message = f"the suite {job.suite.name} has no manage.py, and no settings module was found for it"
        hint = 'Give the suite a "command" in .tdd/config.json, such as "python -m django test --settings=MODULE".'
        raise NoVerdict(Refusal("runner-missing", message, hint))
    # A test database that a killed run left would otherwise be asked about.
    return [*words, "--noinput", *(_label(job, target) for target in targets)] if "test" in words else words


def _label(job: Job, target: str) -> str:
    file, *names = target.partition("[")[0].split("::")
    return ".".join([*relative_path(job.checkout / file, job.directory).removesuffix(".py").split("/"), *names])


def by_hand(job: Job, arguments: Sequence[str]) -> list[Start]:
    (command, environ), labels = _find(job), [_label(job, target) for target in job.targets or job.owned]
    if "command" in job.suite.settings:
        words = labels if job.targets else []
    else:
        words = _django_words(job, job.targets) if job.suite.runner == "django" else ["-m", "unittest", *labels]
    return [Start([*command.words, *words, *arguments], job.directory, environ)]


def run(job: Job) -> Report:
    command, inherited = _find(job)
    # Two runs at once would share a test database.
    turn = in_turn(f"django {job.home / job.suite.root}") if job.suite.runner == "django" else nullcontext()
    with turn, environment_for(job, command, inherited) as environ:
        return with_named_files(job, partial(_run_once, job, command, with_observer(environ)), "manage.py test")


def _run_once(job: Job, command: env.Command, environ: Mapping[str, str], files: list[str]) -> Report:
    if "command" in job.suite.settings:
        words = []
    else:
        words = _django_words(job, files) if job.suite.runner == "django" else ["-m", "tddlock_main"]
    try:
        report = observed_run(job, command, words, environ, files)
    except NoVerdict as error:
        # Django imports the settings, the models and the URLs before any test.
        if error.refusals[0].code == "runner-crashed" and not any(job.temporary.glob("events-*/started")):
            raise SupportNotLoaded(*error.refusals) from error
        raise
    # A package that does not load stands for each test file in it.
    for package in [file for file in report.unloaded if file.endswith("/__init__.py")]:
        inside = [file for file in files or job.files_to_run if file.startswith(package.removesuffix("__init__.py"))]
        results = {test: result for test, result in report.results.items() if file_of(test) != package}
        if inside:
            results |= dict.fromkeys(inside, report.results[package])
            report = report._replace(results=results, unloaded=report.unloaded - {package} | set(inside))
    return report


def _runner(name: str) -> Runner:
    return Runner(
        lambda job: _find(job)[0].how,
        run,
        by_hand,
        project.looks_like_test,
        partial(project.suite_root, name),
        require_written=require_written,
        installed=partial(env.programs_of, runner=name),
        shown_by_text=(project.may_hold_test_cases, project.holds_test_cases),
    )


UNITTEST, DJANGO = _runner("unittest"), _runner("django")
