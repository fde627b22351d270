"""Read the cells of a sheet into a checked AST."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import permutations
from typing import Any

from treec.errors import TreecError
from treec.notices import Notice
from treec.rules.ast import (
    Between,
    Compare,
    Input,
    IsMissing,
    Member,
    Not,
    Op,
    Outcome,
    Output,
    Place,
    Rule,
    RuleSet,
    Source,
    Test,
    Type,
    Value,
    all_of,
    always,
    any_of,
)
from treec.syntax.decision_table.cells import (
    READERS,
    Alternative,
    Cell,
    Doubt,
    is_bare_text,
    is_quoted,
    parse_cell,
    type_of_words,
)
from treec.syntax.decision_table.plain_text import PlainText
from treec.syntax.decision_table.roles import assign_roles
from treec.syntax.mistakes import Mistake
from treec.syntax.typecheck import typecheck


def read_decision_table(
    source: str,
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    lines: Sequence[int],
    target: str | None,
    ignore: Collection[str] = (),
) -> tuple[RuleSet, list[Notice]]:
    """The rules, and notices that say what each column was taken for. `target` and `ignore` are among `names`."""
    if target in ignore:
        raise TreecError(f"`{target}` is the target, so it cannot be ignored", source=source)
    if not rows:
        raise TreecError("there are no rules here", source=source, hint="write one rule a row, below the header")
    columns = {name: [row[at].strip() for row in rows] for at, name in enumerate(names) if name and name not in ignore}
    inputs, tests = [], []
    try:
        _reject_nameless(names, rows, lines)
        roles, notices = assign_roles(columns, target)
        outcomes = _outcomes(columns[roles.outcomes], lines)
        for name in roles.inputs:
            places = [Place(line, names.index(name) + 1) for line in lines]
            others = [other for other in roles.inputs if other != name]
            column, column_tests = _read_column(name, columns[name], places, others)
            inputs.append(column)
            tests.append(column_tests)
    except Mistake as mistake:
        raise mistake.within(Source(source, "")) from None

    # A row that takes everything, yet is not the last, stays a rule so that `check` can tell what it hides.
    rules = []
    for at, (outcome, line) in enumerate(zip(outcomes, lines, strict=True)):
        parts = [test for column_tests in tests if (test := column_tests[at])]
        test = all_of(*parts) if parts else always(inputs[0].name) if inputs and at < len(rows) - 1 else None
        comment = "".join(f" {word}" for name in roles.comments for word in columns[name][at].split())
        label = (columns[roles.names][at] or None) if roles.names and test else None
        rules.append(Rule(test, outcome, label, beside=comment or None, place=Place(line, 1)))
    return typecheck(RuleSet(tuple(rules), tuple(inputs), Output(roles.outcomes), source=Source(source, ""))), notices


def _reject_nameless(names: Sequence[str], rows: Sequence[Sequence[str]], lines: Sequence[int]) -> None:
    """The margins may hold an index or remarks, but a column between others may hold tests."""
    for at in (at for at, name in enumerate(names) if not name and any(names[:at]) and any(names[at:])):
        for row, line in zip(rows, lines, strict=True):
            if row[at].strip():
                raise Mistake(f"`{row[at]}` is in a column with no name", Place(line, at + 1), "name it, or delete it")


@contextmanager
def _refusing_doubts(name: str, cell: str, place: Place) -> Iterator[None]:
    try:
        yield
    except Doubt as doubt:
        # Brackets that a comma has parted belong together.
        text = cell if re.search(r"[\[\](){}]", doubt.text) else doubt.text
        quoted = '"' + text.replace('"', '""') + '"'
        hint = f"write {doubt.how}; or {quoted} for that text (in a CSV file, with each quote tripled)"
        raise Mistake(f"`{text}` in `{name}` may be {doubt.readings}", place, hint) from None


def _read_column(
    name: str, texts: Sequence[str], places: list[Place], others: Collection[str]
) -> tuple[Input, list[Test | None]]:
    first_places = dict(reversed(list(zip(texts, places, strict=True))))
    cells = {}
    for text in dict.fromkeys(texts):
        with _refusing_doubts(name, text, first_places[text]):
            cells[text] = parse_cell(text, name)
    items = [(item, text) for text, cell in cells.items() for item in cell.alternatives]
    words = [(word, text) for item, text in items for word in item.words]
    kind = type_of_words([word for word, _ in words])
    if kind is Type.TEXT:
        plain_text = PlainText((str(READERS[kind](word)) for word, _ in words), others)
        for word, text in ((item.words[0], text) for item, text in items if item.is_value):
            if is_bare_text(word):
                with _refusing_doubts(name, text, first_places[text]):
                    plain_text.require(word)
    if not kind.is_ordered and (bounds := [word for item, _ in items if item.is_bounds for word in item.words]):
        kind = Type.DATE if re.search(r"\d{4}-", bounds[0]) else Type.NUMBER
        word, text = next((word, text) for word, text in words if READERS[kind](word) is None)
        hint = (
            "only numbers and days have an order: write 18, 0.5 or 2024-01-31, with no unit or quotes, "
            'and a time as a number, such as 830; for text, list the values, each in double quotes, as ">60"'
        )
        raise Mistake(f"`{word}` in `{name}` is not a {kind}, but the column has comparisons", first_places[text], hint)
    if word_and_text := _odd_word(words):
        with _refusing_doubts(name, word_and_text[1], first_places[word_and_text[1]]):
            raise Doubt(word_and_text[0], "a value or any other value", "- for any value, or missing for none")
    tests = [
        _test(name, kind, cells[text], place) if cells[text].alternatives else None
        for text, place in zip(texts, places, strict=True)
    ]
    return Input(name, kind, place=Place(1, 1)), tests


def _odd_word(words: list[tuple[str, str]]) -> tuple[str, str] | None:
    """The one word among numbers, dates or booleans, as in `1`, `2`, `other`, with its cell."""
    texts = {word: text for word, text in words if is_quoted(word) or is_bare_text(word)}
    if len(texts) != 1 or len({word for word, _ in words}) < 3:
        return None
    return next(((word, text) for word, text in texts.items() if not re.search(r'[\d"“]', word)), None)


def _test(name: str, kind: Type, cell: Cell, place: Place) -> Test:
    def values(item: Alternative) -> list[Value]:
        return [value for word in item.words if (value := READERS[kind](word)) is not None]

    listed = [value for item in cell.alternatives if item.is_value for value in values(item)]
    tests: list[Test] = []
    if listed:
        tests.append(
            Member(name, tuple(listed), place=place) if listed[1:] else Compare(name, Op.EQ, listed[0], place=place)
        )
    for item in cell.alternatives:
        if item.ops == (Op.GE, Op.LE):
            tests.append(Between(name, *values(item), place=place))
        elif not item.is_value:
            bounds = [Compare(name, op, value, place=place) for op, value in zip(item.ops, values(item), strict=True)]
            tests.append(all_of(*bounds) if bounds else IsMissing(name, place=place))
    open_ended: list[Any] = [test for test in tests if isinstance(test, Compare) and test.op is not Op.EQ]
    if any(
        a.op in (Op.GT, Op.GE) and b.op in (Op.LT, Op.LE) and a.value < b.value for a, b in permutations(open_ended, 2)
    ):
        raise Mistake("a comma means `or`, and this cell holds for every value", place, "write a range as [18..65)")
    test = any_of(*tests)
    if cell.negated and isinstance(test, Member | IsMissing):
        return replace(test, negated=True)
    if cell.negated and isinstance(test, Compare) and test.op is Op.EQ:
        return replace(test, op=Op.NE)
    return Not(test) if cell.negated else test


def _outcomes(cells: Sequence[str], lines: Sequence[int]) -> list[Outcome]:
    if "" in cells:
        hint = "write `missing` if it is to give no answer; if the outcomes are in another column, give --target"
        raise Mistake("this rule has no outcome", Place(lines[cells.index("")], 1), hint)
    words = [cell for cell in cells if cell.lower() != "missing"]
    kind = type_of_words(words)
    read = int if kind is Type.NUMBER and all(re.fullmatch(r"-?\d+", word) for word in words) else READERS[kind]
    return [None if cell.lower() == "missing" else read(cell) for cell in cells]
