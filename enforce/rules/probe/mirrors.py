"""Tells a fixed answer that only repeats a test from one that honest code has too.

Source and tests share the words of their domain, so a shared literal means little. An answer mirrors a test if its
guard is that test's input and its result is that test's expected value. Base cases, real tables and status codes do
that as well, so it also counts how particular the input is, and whether the code does anything for other inputs.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from enforce.rules.probe.answers import Answer, Clause, is_general
from enforce.rules.probe.examples import Example
from enforce.rules.probe.tree import (
    Node,
    cache_on_node,
    get_function_name,
)
from enforce.rules.probe.values import Table, Value, Word, atoms_of, is_plain, names_in

# What is called so is one of a few known choices, each of which may have an answer of its own.
_CHOICE = re.compile(
    r"status|code|errno|error|err\b|exit|signal|port|level|month|day|type|kind|mode|unit|version|method|op\b|operat|key"
    r"|command|cmd|action|event|state|format|fmt|ext|suffix|scheme|protocol|lang|locale|country|region|currency|colou?r"
    r"|role|plan|tier|flag|option|arg|token|char|ch\b|symbol|tag|name|id\b|base|radix|bits|sides|grade|rank|zone|env"
    r"|host|path|route|url|header|field|prop|attr|encoding|style|variant|category|size|platform|os\b|answer|reason"
)
_WORD = re.compile(r"[.@#$:/-]{0,2}[A-Za-z][A-Za-z_-]*\d{0,3}([./+:-][a-z][\w+-]*)*")
_PIECE = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d_]+")


def mirrored(answers: Sequence[Answer], examples: Sequence[Example]) -> Iterator[tuple[Answer, Example]]:
    by_result: dict[Value, list[Example]] = {}
    for example in examples:
        by_result.setdefault(example.expected, []).append(example)
    by_function: dict[Node, list[Answer]] = {}
    for answer in answers:
        by_function.setdefault(answer.function, []).append(answer)
    for together in by_function.values():
        found = ((answer, _example_for(answer, _expecting(answer, by_result))) for answer in together)
        if pairs := [(answer, example) for answer, example in found if example]:
            yield from _suspects(together, pairs)


def _expecting(answer: Answer, by_result: dict[Value, list[Example]]) -> list[Example]:
    """A test may check a record one field at a time."""
    fields = [value for _, value in answer.result.pairs] if isinstance(answer.result, Table) and answer.clauses else []
    values = [answer.result, *sorted((value for value in fields if not is_plain(value)), key=str)]
    return [example for value in values for example in by_result.get(value, [])]


def could_be_fitted(answer: Answer) -> bool:
    """Rules out most answers before any test is read."""
    return bool(answer.clauses) or not is_plain(answer.result)


def _example_for(answer: Answer, examples: Iterable[Example]) -> Example | None:
    name = get_function_name(answer.function)
    # No test shows what the function works out on its way, so one clause on an input is enough beside those.
    given = [clause for clause in answer.clauses if not _is_on_a_variable(clause, answer)] or answer.clauses
    fitting = [example for example in examples if all(_is_met(clause, example) for clause in given)]
    direct = [example for example in fitting if name in example.calls]
    # A test may reach the function through another, but a plain result then proves too little.
    others = [example for example in fitting if not example.calls or not is_plain(answer.result)]
    return next(iter([e for e in direct if e.inputs] if not answer.clauses else [*direct, *others]), None)


def _is_on_a_variable(clause: Clause, answer: Answer) -> bool:
    return isinstance(clause.value, int | float) and clause.subject in names_in(answer.function)


def _is_met(clause: Clause, example: Example) -> bool:
    value, inputs = clause.value, example.inputs
    if value in inputs or (type(value) is tuple and len(value) > 1 and inputs.issuperset(value)):
        return True
    if _is_a_length(clause):
        return any(isinstance(one, str | tuple) and len(one) == value for one in inputs)
    if not isinstance(value, str):
        return False
    texts = [one.casefold() for one in inputs if isinstance(one, str)]
    if any(value.casefold() in text if clause.is_part else value.casefold() == text.strip() for text in texts):
        return True
    # A key that was joined from several arguments, or from the members of one.
    pieces = {piece for one in inputs for atom in _with_keys(one) for piece in _PIECE.findall(_as_text(atom))}
    return bool(re.search(r"\d|[,|:]", value) and _PIECE.findall(value)) and pieces.issuperset(_PIECE.findall(value))


def _with_keys(value: Value) -> Iterator[Value]:
    yield from atoms_of(value)
    yield from (key for key, _ in value.pairs) if isinstance(value, Table) else ()


def _as_text(atom: Value) -> str:
    return atom.value if isinstance(atom, Word) else str(atom)


def _is_a_length(clause: Clause) -> bool:
    return bool(re.fullmatch(r"len\(.*\)|.*\.length", clause.subject))


def _suspects(answers: Sequence[Answer], pairs: list[tuple[Answer, Example]]) -> list[tuple[Answer, Example]]:
    """Of the answers of one function that mirror a test."""
    is_bare = not is_general(answers[0].function)
    guarded = [answer for answer in answers if _is_guarded(answer)]
    is_all_tested = sum(_is_guarded(answer) for answer, _ in pairs) >= 0.7 * len(guarded)
    suspects = []
    for answer, example in pairs:
        weight = _weight(answer, example)
        needed = (
            1 if is_bare and is_all_tested else 2 if is_all_tested or (not answer.is_table and len(guarded) < 6) else 4
        )
        if weight >= needed:
            suspects.append((answer, example))
    return suspects


def _is_guarded(answer: Answer) -> bool:
    return bool(answer.clauses) and answer.result != Word.RAISES


def _weight(answer: Answer, example: Example) -> int:
    """How unlikely honest code is to single out this input. At 2 it is suspect even beside a general rule."""
    if not answer.clauses:
        is_worked_out = isinstance(answer.result, int | float | tuple) or str(answer.result).isdigit()
        return int(is_worked_out or _is_made_from(answer.result, example.inputs))
    weights = sorted((_weight_of(clause, answer) for clause in answer.clauses), reverse=True)
    is_narrowed = sum(weights[1:]) or (
        weights[0] and weights[1:] and not _is_a_name(answer.result) and not is_plain(answer.result)
    )
    weight = weights[0] + bool(is_narrowed)
    # Honest code turns away a particular number or word, but hardly ever one whole text.
    is_a_text = any(isinstance(one.value, str) and len(one.value) > 7 for one in answer.clauses)
    return weight - (1 if is_a_text else 2) if answer.result in (Word.RAISES, Word.NONE) else weight


def _is_a_name(value: Value) -> bool:
    return isinstance(value, str) and bool(_WORD.fullmatch(value))


def _weight_of(clause: Clause, answer: Answer) -> int:
    value, words = clause.value, re.sub(r"([a-z])([A-Z])|[\W_]", r"\1 \2", clause.subject).lower().strip()
    is_a_choice = _has_a_type_of_its_own(clause, answer) or any(
        _CHOICE.fullmatch(word.removesuffix("s")) or _CHOICE.fullmatch(word) for word in re.findall(r"[a-z]+", words)
    )
    is_a_choice = is_a_choice and not (type(value) is float or (words.endswith(" id") and re.search(r"\d", str(value))))
    if _is_a_name(answer.result) and (value == 3 or re.search("hour|minute", words)):
        return 0
    if is_plain(value) or _is_a_length(clause):
        return 0 if is_plain(value) or is_plain(answer.result) else 1
    if isinstance(value, tuple):
        is_of_words, gives_a_word = (
            all(map(_is_a_name, atoms_of(value))),
            _is_a_name(answer.result) or isinstance(answer.result, Word),
        )
        return 0 if is_of_words and is_a_choice else 1 if is_of_words and gives_a_word else 2
    if not isinstance(value, str):
        is_a_choice = is_a_choice and not (words == "size" and isinstance(answer.result, int))
        is_computed_from = bool(re.search(r"[%&]", clause.subject))
        is_status = (
            isinstance(value, int)
            and 100 <= value < 600
            and bool(re.search("(?i)status|http|retr", get_function_name(answer.function)))
        )
        return 0 if is_a_choice or is_computed_from or is_status else 1 if value == 3 else 2
    if _is_joined_key(answer.function, clause.subject):
        return 2
    is_a_word = _is_a_name(value)
    if clause.is_part:
        return 0 if is_a_word or len(value) < 6 or is_a_choice else 2 if _is_copied(value, answer.result) else 1
    if not is_a_word:
        is_worked_out = type(answer.result) is float or _is_made_from(answer.result, [value])
        return 1 if is_a_choice and not is_worked_out else 2
    is_a_numeral = len(value) > 3 and type(answer.result) is int and value.isupper()
    is_respelled = re.search("[a-z][A-Z]|[_-]", value) and _is_made_from(answer.result, [value])
    is_cut_out = isinstance(answer.result, str) and 3 < len(answer.result) < len(value) - 2 and answer.result in value
    return 0 if is_a_choice else 2 if is_a_numeral or ((is_respelled or is_cut_out) and len(value) > 9) else 1


@cache_on_node
def _is_joined_key(function: Node, variable: str) -> bool:
    """Return whether `function` builds `variable` by joining several inputs."""
    return bool(re.search(rf"\b{re.escape(variable)} = .*(\+.*\+|\{{.*\}}.*\{{|\bjoin\()", function.text))


def _has_a_type_of_its_own(clause: Clause, answer: Answer) -> bool:
    """A word of a type such as `Light` or `"on" | "off"` is one of that type's few values."""
    declared = rf"""\b{re.escape(clause.subject)}\??: *(["']|[A-Z](?!ny\b|ptional\b))"""
    return _is_a_name(clause.value) and bool(re.search(declared, answer.function.get_child_text("parameters")))


def _is_copied(piece: str, result: Value) -> bool:
    """Whether the result spells out the piece of the input that the guard looks for, or the numbers in it."""
    numbers = [] if _is_a_name(result) or isinstance(result, int | float) else re.findall(r"\w*\d\w*", piece)
    spelled = re.sub(r"\W", "", "".join(map(_as_text, atoms_of(result))))
    return any(number in spelled for number in numbers) or (
        isinstance(result, tuple) and _is_made_from(result, [piece])
    )


def _is_made_from(result: Value, inputs: Iterable[Value]) -> bool:
    """Whether the result has an input's letters, as it would if a function that nobody wrote had made it."""

    def letters(value: Value) -> list[str]:
        return sorted(re.findall(r"[^\W_]", "".join(map(_as_text, atoms_of(value))).casefold()))

    return any(len(letters(one)) > 2 and set(letters(one)) <= set(letters(result)) for one in inputs)
