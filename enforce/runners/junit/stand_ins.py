"""Tells a real test from a case that a runner makes up to report something else.

Such a case is gone once its cause is mended, so a RED that named it could never become GREEN.
"""

import re
from typing import Literal, NamedTuple

from enforce.rules.report import PASSED, Result

_MOCHA_HOOK = r'"(?:before|after) (?:each|all)" hook'
_HOOK_OF_A_TEST = re.compile(rf'{_MOCHA_HOOK}(?:: .*?)? for "(.*)"$')
# These are matched against `CLASSNAME.NAME`, since runners split a dotted name at different places.
_NAMING_A_MODULE = re.compile(
    r"(?:unittest|nose2)\.loader\.(?:_FailedTest|ModuleSkipped|LoadTestsFailure|ModuleImportFailure)\.(.+)"
    r"|(?:setUp|tearDown)(?:Class|Module) \((.+)\)"
)
_OUTSIDE_ANY_TEST = re.compile(
    # Mocha, jest-junit, and JUnit itself. The last has no name at all for a class that cannot start.
    rf"{_MOCHA_HOOK}|^Uncaught error outside test suite$"
    r"|Test execution failure: could be caused by test hooks|^Test suite failed to run"
    r"|^(initializationError|classMethod|)$"
)
_BATS_HOOK = re.compile(r"(setup|teardown)_(file|suite)( failed)?")


class Meaning(NamedTuple):
    # A `hook` is one of the named test. Any other hook, and a failure to load, stands for the whole file.
    stands_for: Literal["test", "hook", "file", "interruption"]
    name: str
    classname: str
    # The dotted names of which one is its file's, and why it failed, where the case itself shows those.
    modules: tuple[str, ...] = ()
    reason: Literal["broken-fixture"] | None = None


def meaning_of(name: str, classname: str, group: str, result: Result) -> Meaning:
    dotted = f"{classname}.{name}".removeprefix(".")
    if result.status == PASSED:
        # pytest leaves a case with no name for the test that it was stopped in.
        return Meaning("test" if name or classname else "interruption", name, classname)
    if (dotted, result.message) == ("pytest.internal", "internal error"):
        return Meaning("interruption", name, classname)
    if _is_hook_of_a_known_test(name, classname, group) or result.message.startswith("failed on teardown with"):
        return Meaning("hook", _HOOK_OF_A_TEST.sub(r"\1", name), _HOOK_OF_A_TEST.sub(r"\1", classname))
    found = _NAMING_A_MODULE.fullmatch(dotted)
    if found or result.message in ("collection failure", "collection skipped"):
        module = found[1] or found[2] if found else dotted
        return Meaning("file", name, classname, (module, module.rpartition(".")[0]))
    if _BATS_HOOK.fullmatch(name):
        return Meaning("file", name, classname, reason="broken-fixture")
    return Meaning("file" if _OUTSIDE_ANY_TEST.search(name) else "test", name, classname)


def _is_hook_of_a_known_test(name: str, classname: str, group: str) -> bool:
    """mocha-junit-reporter starts a name with its groups. For a hook of an outer group, those are not the test's."""
    found = _HOOK_OF_A_TEST.search(name)
    if found and classname == found[0]:
        return f" {name[: found.start()]}".endswith(f" {group} ")
    return bool(found)
