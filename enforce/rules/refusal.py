"""A refusal, and the three ways in which a command stops short."""

from collections.abc import Mapping
from typing import NamedTuple

from enforce.rules.codes import Code


class Refusal(NamedTuple):
    """What is wrong (`message`), under which rule (`code`), and what to do next (`hint`)."""

    code: Code
    message: str
    hint: str
    path: str | None = None
    test: str | None = None
    detail: str = ""
    # The file that holds all of a run's output, for as long as there is one.
    log: str = ""

    @property
    def sentence(self) -> str:
        return f"{self.message} (log: {self.log})" if self.log else self.message

    def as_json(self) -> dict[str, str]:
        shown = self._replace(message=self.sentence, path=self.path or self.log, log="")
        return {key: value for key, value in shown._asdict().items() if value}


class CommandError(Exception):
    """An expected end of a command, with all that it found."""

    exit_code = 1
    heading = "REFUSED"
    # The command's own part of the JSON output.
    fields: Mapping[str, object] = frozendict()

    def __init__(self, *refusals: Refusal) -> None:
        super().__init__(refusals[0].message)
        self.refusals = refusals

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the error without `__init__`, whose parameters differ between subclasses."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class Refused(CommandError):
    """The rules say no."""


class BadInput(CommandError):
    """The command line or the config is wrong."""

    exit_code = 2
    heading = "ERROR"


class NoVerdict(CommandError):
    """The runner or git gave nothing to judge."""

    exit_code = 3
    heading = "NO VERDICT"


class SupportNotLoaded(NoVerdict):
    """No test ran, because shared test support such as a conftest.py could not be imported."""


def require_reason(reason: str | None) -> str:
    if not reason or not reason.strip():
        raise BadInput(Refusal("usage", "the reason is missing", 'Say why, for the reviewer: `--reason "..."`.'))
    return reason.strip()


def require_verdict(reasons: list[Refusal]) -> None:
    """Raise NoVerdict if there are `reasons` why the result is inconclusive."""
    if reasons:
        raise NoVerdict(*reasons)


def refuse_any(refusals: list[Refusal]) -> None:
    if refusals:
        raise Refused(*refusals)
