"""Splits a program's arguments into options and operands."""

from collections.abc import Sequence


class Arguments:
    """`valued` lists the options that take a value. With `in_order`, the first operand ends the options."""

    def __init__(self, words: Sequence[str], valued: str = "", in_order: bool = False) -> None:
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        # How many operands came before `--`, if there was one.
        self.before_dashes: int | None = None
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.before_dashes = len(self.operands)
                self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                self.options.append((name, next(rest, "") if name in takes_value and not equals else value))
            elif word.startswith("-") and word != "-":
                for after, letter in enumerate(word[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.options.append((f"-{letter}", word[after:] or next(rest, "")))
                        break
                    self.options.append((f"-{letter}", ""))
                    # A `?` marks an option whose value, if any, is attached, as in `sed -i.bak`.
                    if f"-{letter}?" in takes_value:
                        break
            else:
                self.operands += [word, *rest] if in_order else [word]

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.options if name in names.split()]

    def has(self, names: str) -> bool:
        return bool(self.values(names))
