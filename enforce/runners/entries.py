"""Checks the entries under `suites` in the config, and words the entry that an unknown runner needs."""

import posixpath
from collections import Counter
from collections.abc import Collection, Sequence

from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.wording import did_you_mean, listed, nearest
from enforce.runners.junit.run import entry_for
from enforce.runners.protocol import ProjectTree, Suite
from enforce.runners.table import RUNNERS, written_for


def no_runner(checkout: ProjectTree, path: str) -> BadInput:
    directory, name = posixpath.split(path)
    imported = written_for(checkout, path)
    pattern = f"{directory}/*{name[name.index('.') :]}" if "." in name else f"/{path}"
    entry = entry_for(pattern, imported or posixpath.splitext(name)[1])
    hint = f'Name a test file. If this is one, add its runner under "suites" in {CONFIG_PATH}: {entry}'
    message = f"no runner is known for {path}" + (f", which is written for {imported}" if imported else "")
    return BadInput(Refusal("no-runner", message, hint, path=path))


def require_valid(suites: Sequence[Suite]) -> None:
    problems = []
    for suite in suites:
        if suite.runner not in RUNNERS:
            hint = f"The runners are {', '.join(RUNNERS)}. Any other needs an entry such as {entry_for('PATTERN')}"
            near = did_you_mean(suite.runner, list(RUNNERS)) if nearest(suite.runner, list(RUNNERS)) else ""
            problems.append(_invalid(f"there is no runner `{suite.runner}`", near or hint))
        elif suite.runner == "junit" and not all(map(suite.settings.get, ("command", "files"))):
            hint = 'Give it "files", the patterns of its test files, and a "command" that writes JUnit XML.'
            problems.append(_invalid(f"the suite {suite.name} lacks its files or its command", hint))
    for name, count in Counter(suite.name for suite in suites).items():
        if count > 1:
            problems.append(_invalid(f"{count} suites are called {name}", 'Give each a "name" of its own.'))
    if problems:
        raise BadInput(*problems)


def require_known_dependencies(suites: Sequence[Suite], known: Collection[str]) -> None:
    for suite in suites:
        for name in suite.settings.get("depends_on", []):
            if name not in known and not name.endswith("/"):
                hint = f"Name a suite ({listed(sorted(known))}), or a directory with a slash at its end."
                raise BadInput(_invalid(f"the suite {suite.name} depends on `{name}`, which is no suite", hint))


def _invalid(problem: str, hint: str) -> Refusal:
    return Refusal("invalid-config", f"{CONFIG_PATH}, at suites: {problem}", hint, path=CONFIG_PATH)
