"""Reads what `go test -json` printed."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_POSITION = re.compile(r"(?:vet: )?(\S.*?\.go):(\d+):(\d+): (.*)")


class Package:
    """What became of one package's tests."""

    def __init__(self) -> None:
        # By test: `run` until it ends, and then `pass`, `fail` or `skip`.
        self.states: dict[str, str] = {}
        # By test, and under the empty name what belongs to none.
        self.printed: dict[str, list[str]] = {}
        self.end = ""

    def output(self, test: str = "") -> str:
        return "".join(self.printed.get(test, []))

    @property
    def is_built(self) -> bool:
        return bool(self.end) and not re.search(r"\[(build|setup) failed\]", self.output())

    @property
    def was_cut_short(self) -> bool:
        """A package that runs to its end says so on a line of its own."""
        return self.end == "fail" and not re.search(r"(?m)^(PASS|FAIL)$", "".join(map(self.output, self.printed)))


class Complaint(NamedTuple):
    """Of the compiler's, or of `go vet`'s. The file is as it was printed."""

    file: str
    line: int
    column: int
    message: str
    output: str
    is_from_vet: bool


class Output:
    def __init__(self, text: str) -> None:
        self.packages: dict[str, Package] = {}
        # Before Go 1.24, the build's messages are plain lines.
        self.build_lines: list[str] = []
        for line in text.split("\n"):
            try:
                self._add(json.loads(line))
            except ValueError, KeyError, TypeError:
                self.build_lines += [line] if line else []

    def _add(self, event: dict[str, str]) -> None:
        action, test = event["Action"], event.get("Test", "")
        if action.startswith("build-"):
            self.build_lines += event.get("Output", "").splitlines()
            return
        package = self.packages.setdefault(event["Package"], Package())
        if action == "output":
            package.printed.setdefault(test, []).append(event["Output"])
        elif test and action in ("run", "pass", "fail", "skip") and package.states.get(test) != "fail":
            package.states[test] = action
        elif not test and action in ("pass", "fail", "skip"):
            package.end = action

    def complaints(self) -> Iterator[Complaint]:
        is_from_vet = False
        for number, line in enumerate(self.build_lines):
            is_from_vet = line.startswith("# [") or (is_from_vet and not line.startswith("#"))
            if found := _POSITION.fullmatch(line):
                more = [other for other in self.build_lines[number + 1 : number + 3] if other.startswith("\t")]
                output = "\n".join([line.removeprefix("./"), *more])
                yield Complaint(found[1], int(found[2]), int(found[3]), found[4], output, is_from_vet)


def plain_lines(text: str) -> list[str]:
    """As `go test -v` would have printed them."""
    output = Output(text)
    printed = (text for package in output.packages.values() for text in map(package.output, package.printed))
    return [*output.build_lines, *"".join(printed).splitlines()]
