"""A step of a GitHub Actions job, and its YAML."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Action(NamedTuple):
    uses: str
    inputs: dict[str, str | bool]


class Script(NamedTuple):
    name: str
    lines: list[str]
    directory: str = ""


type Step = Action | Script


def yaml_of(steps: Iterable[Step]) -> str:
    """Indented for the job's list of steps."""
    text = "".join(f"      {line}\n" for step in steps for line in _lines(step))
    # GitHub would evaluate such a part of a directory's name or of a requirement.
    return text.replace("${{", "${{ '$' }}{{")


def _lines(step: Step) -> Iterator[str]:
    if isinstance(step, Action):
        yield from (f"- uses: {step.uses}", "  with:")
        yield from (f"    {key}: {_scalar(value)}" for key, value in step.inputs.items())
        return
    yield "- name: " + _scalar(f"{step.name} in {step.directory}" if step.directory else step.name)
    if step.directory:
        yield f"  working-directory: {_scalar(step.directory)}"
    yield "  run: |"
    yield from (f"    {line}" for line in "\n".join(step.lines).splitlines())


def _scalar(value: str | bool) -> str:
    """Only a sentence goes unquoted, since a single word may read as a number or as `no`."""
    is_sentence = isinstance(value, str) and re.fullmatch(r"[A-Z][a-z]+( [\w./',-]+)+", value, re.ASCII)
    return str(value) if is_sentence else json.dumps(value)
