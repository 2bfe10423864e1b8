"""What a step that succeeded has to say."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class CommandResult(NamedTuple):
    """`fields` are the command's own part of the JSON output.

    A `page` is a whole document, which the text output shows in place of the rest.
    `exit_code` is for a question whose answer is no.
    """

    message: str
    notes: Sequence[str] = ()
    fields: Mapping[str, object] = frozendict()
    next: str = ""
    page: str = ""
    exit_code: int = 0
