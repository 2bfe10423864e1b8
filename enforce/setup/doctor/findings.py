"""What a check can find."""

from typing import NamedTuple

from enforce.harnesses.harness import Diagnosis


class NotRun(NamedTuple):
    """A check that was left out, since it would run something that tdd did not write, and a clone may have brought."""

    what: str
    why: str


Finding = Diagnosis | NotRun
