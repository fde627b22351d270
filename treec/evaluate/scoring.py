"""Run rules on the rows of a sheet, a batch at a time."""

import re
from collections.abc import Container, Iterator
from itertools import count
from typing import IO, NamedTuple

import polars as pl

from treec.evaluate.evaluator import Coding, Evaluator, values_of, with_definitions
from treec.evaluate.near_misses import NearMisses
from treec.io.sheet import Batch, Sheet, read_ahead
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet
from treec.rules.bare_words import require_unambiguous
from treec.rules.expressions import Expression
from treec.rules.lower import lower_rules
from treec.rules.reasons import explained
from treec.rules.runnable import runnable
from treec.rules.spelling import PLAIN_NUMBER, csv_text, fold
from treec.rules.types import Type
from treec.table.columns import Array, Table
from treec.table.reading import read_batches

# Given an array, polars imports numpy.ma, which takes longer than making a list of so few.
_FEW_ROWS = 10_000


class Scored(NamedTuple):
    """A batch of rows and what the rules make of it. A result is a code for each row, and a value for each code."""

    rules: RuleSet
    batch: Batch
    # The inputs and the definitions.
    table: Table
    # The index of each row's deciding rule, or `len(rules.rules)` in a gap.
    deciding: Array

    @property
    def answers(self) -> Coding:
        return self.values(self.rules.passed_on.name) if self.rules.passed_on else (self.deciding, self.rules.answers)

    @property
    def labels(self) -> Coding:
        return self.deciding, (*self.rules.labels, None)

    def values(self, definition: str) -> Coding:
        return values_of(self.table.columns[definition], self.rules.columns[definition].type)


def ready_for(rules: RuleSet, sheet: Sheet) -> RuleSet:
    """The rules as they are run on these rows, or an error if they cannot be."""
    require_unambiguous(rules, sheet.names)
    return runnable(rules, "score data with")


def score(rules: RuleSet, sheet: Sheet, options: ReadingOptions) -> Iterator[Scored]:
    """Run rules that are `ready_for` the sheet, a batch at a time."""
    formulas, positions, near_misses = lower_rules(rules), sheet.positions(list(rules.used_columns)), NearMisses(rules)
    # Beside an identifier or a label, a row of bare separators is a spreadsheet's filler. Among inputs alone it is a
    # case with every value missing.
    keep_blank_rows = sheet.header_line is None or {*map(fold, sheet.names)} <= {*map(fold, rules.columns)}
    for batch, table in read_batches(sheet, rules.used_columns, options, keep_blank_rows):
        _reject_numbers_for_codes(rules, sheet, batch, positions)
        near_misses.look_in(table)
        table = with_definitions(rules, table)
        yield Scored(rules, batch, table, Evaluator(table).first_to_hold(formulas))
    sheet.notices.extend(near_misses.notices.values())


def _reject_numbers_for_codes(rules: RuleSet, sheet: Sheet, batch: Batch, positions: dict[str, int]) -> None:
    """A frame's 1 may have been the text 001."""
    kinds = batch.cells.dtypes
    numeric = {
        name for name, at in positions.items() if kinds[at].is_numeric() and rules.columns[name].type is Type.TEXT
    }
    for condition in (c for c in rules.conditions if c.column in numeric) if numeric else ():
        for text in map(str, condition.constants):
            if re.fullmatch(PLAIN_NUMBER, text) and not re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?", text):
                message = f'`{condition.column}` holds numbers, but the rules compare it with the text "{text}"'
                raise sheet.error(message, None, "read the column as text")


def with_reasons(rules: RuleSet, most: int) -> tuple[RuleSet, list[str]]:
    """The rules with a definition for each of the first reasons, and the names of those."""
    label, *names = (_unused(f"reason {at}", rules.columns) for at in range(most + 1))
    return (explained(rules, label, names) if most else rules), names


def write_predictions(
    rules: RuleSet, sheet: Sheet, options: ReadingOptions, sink: IO[bytes], as_name: str, most_reasons: int
) -> None:
    """CSV of the sheet's cells as they were, then each earlier score and output, the answer, its rule and reasons."""
    rules = ready_for(rules, sheet)
    earlier = [
        d.name for d in rules.definitions if not isinstance(d.expression, Expression) and d is not rules.passed_on
    ]
    rules, reasons = with_reasons(rules, most_reasons)
    added: list[str] = []
    for name in (*earlier, as_name, "rule", *(f"reason_{at + 1}" for at in range(most_reasons))):
        added.append(_unused(name, {*sheet.names, *added}))
    names = [name or None for name in (*sheet.headers, *map(csv_text, added))]
    header = pl.DataFrame([names], orient="row").write_csv(include_header=False)
    for scored in read_ahead(score(rules, sheet, options)):
        sink.write(header.encode())  # only once the first rows have been read without a fault
        results = [*map(scored.values, earlier), scored.answers, scored.labels, *map(scored.values, reasons)]
        texts = [pl.Series([csv_text(value) or None for value in values], dtype=pl.String) for _, values in results]
        cells = [
            each.gather(codes.tolist() if len(codes) < _FEW_ROWS else codes).alias(f"added {at}")
            for at, (each, (codes, _)) in enumerate(zip(texts, results, strict=True))
        ]
        sink.write(scored.batch.to_csv(cells, pl.concat(texts).str.contains('[",\r\n]').any()))
        header = ""
    sink.write(header.encode())


def _unused(name: str, taken: Container[str]) -> str:
    return next(candidate for n in count() if (candidate := name + "_" * n) not in taken)
