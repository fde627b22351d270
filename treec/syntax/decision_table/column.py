"""Read the cells of one input into its declaration and its tests."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import compress, permutations
from typing import Any

from treec.rules.conditions import Between, Compare, IsMissing, Member, Not, Op, Test, all_of, any_of
from treec.rules.source import Place
from treec.rules.statements import Input
from treec.rules.types import Type, Value
from treec.syntax.decision_table.cells import (
    ANY_VALUE,
    READERS,
    Alternative,
    Cell,
    Doubt,
    is_bare_text,
    is_quoted,
    parse_cell,
    type_of_values,
    type_of_words,
    with_text_ranges,
)
from treec.syntax.decision_table.plain_text import PlainText
from treec.syntax.mistakes import Mistake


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


def read_column(
    name: str, texts: Sequence[str], places: list[Place], others: Collection[str], declared: Input | None
) -> tuple[Input, list[Test | None]]:
    first_places = dict(reversed(list(zip(texts, places, strict=True))))
    cells = {}
    listed = {*declared.order, *(declared.values or ())} if declared else set()
    for text in dict.fromkeys(texts):
        with _refusing_doubts(name, text, first_places[text]):
            cells[text] = _cell(text, name, listed, bool(declared and declared.order))
    items = [(item, text) for text, cell in cells.items() for item in cell.alternatives]
    words = [(word, text) for item, text in items for word in item.words]
    type_of = type_of_words if any(item.is_bounds for item, _ in items) else type_of_values
    kind = declared.type.compared_as if declared else type_of([word for word, _ in words])
    if kind is Type.TEXT:
        plain_text = PlainText((str(READERS[kind](word)) for word, _ in words), others)
        values = [(item.words[0], text) for item, text in items if item.is_value]
        for word, text in values:
            if is_bare_text(word) and word not in listed:
                with _refusing_doubts(name, text, first_places[text]):
                    plain_text.require(word)
        for word, text in () if declared else _spelled_days(values):
            with _refusing_doubts(name, text, first_places[text]):
                raise Doubt(word, "a day or a text", "a day as 2024-01-31")
    for word, text in ((word, text) for word, text in words if declared and READERS[kind](word) is None):
        raise Mistake(f"`{word}` in `{name}` is not a {kind}, as the column is declared to be", first_places[text])
    if (
        not declared
        and not kind.is_ordered
        and (bounds := [word for item, _ in items if item.is_bounds for word in item.words])
    ):
        kind = Type.DATE if re.search(r"\d{4}-", bounds[0]) else Type.NUMBER
        word, text = next((word, text) for word, text in words if READERS[kind](word) is None)
        hint = (
            "only numbers and days have an order: write 18, 0.5 or 2024-01-31, with no unit or quotes, "
            'and a time as a number, such as 830; for text, list the values, each in double quotes, as ">60", '
            "or give --inputs a file that declares it `text ordered (…)`"
        )
        raise Mistake(f"`{word}` in `{name}` is not a {kind}, but the column has comparisons", first_places[text], hint)
    if word_and_text := _odd_word([(word, text) for word, text in words if word not in listed]):
        with _refusing_doubts(name, word_and_text[1], first_places[word_and_text[1]]):
            raise Doubt(word_and_text[0], "a value or any other value", "- for any value, or missing for none")
    column = replace(declared or Input(name, kind), place=Place(1, 1))
    tests = [
        _test(column, cells[text], place) if cells[text].alternatives else None
        for text, place in zip(texts, places, strict=True)
    ]
    return column, tests


def _cell(text: str, name: str, listed: Collection[Value], has_order: bool) -> Cell:
    """A text that the column is declared to hold is that text, unless it is also a test of others that it holds."""
    if text in listed and text not in ANY_VALUE:
        with suppress(Doubt):
            cell = parse_cell(text, name)
            if all(word in listed for item in cell.alternatives for word in item.words):
                return cell
        return Cell((Alternative((text,), (Op.EQ,)),))
    return with_text_ranges(parse_cell(text, name)) if has_order else parse_cell(text, name)


def _spelled_days(words: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The bare words that a table of data would take for dates, such as 31/01/2024, each with its cell."""
    words = [(word, text) for word, text in words if is_bare_text(word) and re.search(r"\d\D+\d\d", word)]
    if not words:
        return []
    import polars as pl

    from treec.table.dates import read_dates
    from treec.table.parsing import fitting

    return list(compress(words, fitting(read_dates(pl.Series([word for word, _ in words])))))


def _odd_word(words: list[tuple[str, str]]) -> tuple[str, str] | None:
    """The one word among numbers, dates or booleans, as in `1`, `2`, `other`, with its cell."""
    texts = {word: text for word, text in words if is_quoted(word) or is_bare_text(word)}
    if len(texts) != 1 or len({word for word, _ in words}) < 3:
        return None
    return next(((word, text) for word, text in texts.items() if not re.search(r'[\d"“]', word)), None)


def _test(column: Input, cell: Cell, place: Place) -> Test:
    name, kind = column.name, column.type.compared_as

    def rank(value: Any) -> Any:
        return column.order.index(value) if column.order else value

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
    open_ended = [test for test in tests if isinstance(test, Compare) and test.op is not Op.EQ]
    open_ended = [test for test in open_ended if kind.is_ordered or test.value in column.order]
    if any(
        a.op in (Op.GT, Op.GE) and b.op in (Op.LT, Op.LE) and rank(a.value) < rank(b.value)
        for a, b in permutations(open_ended, 2)
    ):
        raise Mistake("a comma means `or`, and this cell holds for every value", place, "write a range as [18..65)")
    test = any_of(*tests)
    if cell.negated and isinstance(test, Member | IsMissing):
        return replace(test, negated=True)
    if cell.negated and isinstance(test, Compare) and test.op is Op.EQ:
        return replace(test, op=Op.NE)
    return Not(test) if cell.negated else test
