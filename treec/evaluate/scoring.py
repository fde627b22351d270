"""Read a sheet by a rule file's types, and say which rule decides each row."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from treec.errors import counted
from treec.evaluate.evaluator import Evaluator
from treec.io.sheet import Batch, Sheet, read_ahead
from treec.rules.ast import Input, RuleSet, Type
from treec.rules.lower import lower_rules
from treec.rules.spelling import PLAIN_NUMBER, cell_text, fold
from treec.table.columns import Array, Coded, Column, Ordered, Table
from treec.table.inference import Spellings, Style
from treec.table.reading import as_text, could_be_plain, read_plain, read_table, settled


def read_inputs(
    sheet: Sheet, inputs: Mapping[str, Input], style: Style, target: Input | None = None, keep_blank_rows: bool = False
) -> Table:
    types: dict[str, Type | None] = {name: column.type for name, column in inputs.items()}
    if target:
        types[target.name] = target.type
    table = read_table(sheet, types, style, target.name if target else None, keep_blank_rows)
    return _trimmed(table, sheet, inputs)


def _trimmed(table: Table, sheet: Sheet, inputs: Mapping[str, Input]) -> Table:
    """Text is trimmed where it is declared so, and under a padded header, where the spaces are the file's layout."""
    columns = dict(table.columns)
    for name, at in sheet.positions(list(inputs)).items():
        column, is_laid_out = columns[name], sheet.headers[at] not in (sheet.names[at], name)
        if isinstance(column, Coded) and column.type is Type.TEXT and (inputs[name].trimmed or is_laid_out):
            columns[name] = column.trim()
    return replace(table, columns=columns)


def score(rules: RuleSet, sheet: Sheet, style: Style) -> Iterator[tuple[Batch, Array]]:
    """Each batch of rows, with the index of each row's deciding rule; that is `len(rules.rules)` in a gap."""
    inputs, formulas = rules.used_columns, lower_rules(rules)
    positions = sheet.positions(list(inputs))
    style = settled(style, sheet)
    # Beside an identifier or a label, a row of bare separators is a spreadsheet's filler. Among inputs alone it is a
    # case with every value missing.
    keep_blank_rows = sheet.header_line is None or {*map(fold, sheet.names)} <= {*map(fold, rules.columns)}
    near_misses = NearMisses(rules)
    whole: Table | None = None
    done = fillers = 0
    for everything in sheet.batches():
        batch = everything if keep_blank_rows else everything.without_blank_rows()
        fillers += len(everything.lines) - len(batch.lines)
        _reject_numbers_for_codes(rules, sheet, batch, positions)
        table = None if whole else _read_plainly(batch, sheet, inputs, positions, style)
        if table is None:
            # Whether 01/02/2024 has the day first may show only on the last line.
            whole = whole or read_inputs(sheet, inputs, style, keep_blank_rows=keep_blank_rows)
            table = whole.take(np.arange(done, done + len(batch.lines)))
        near_misses.look_in(table)
        done += len(table)
        yield batch, Evaluator(table).first_to_hold(formulas)
    sheet.notices.extend(near_misses.notices.values())
    if fillers:
        sheet.notices.append(f"{counted(fillers, 'row')} of bare separators left out")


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


def _read_plainly(
    batch: Batch, sheet: Sheet, inputs: Mapping[str, Input], positions: dict[str, int], style: Style
) -> Table | None:
    columns: dict[str, Column] = {}
    for name, column in inputs.items():
        cells = batch.cells.to_series(positions[name])
        if not column.type.is_ordered:
            columns[name] = Spellings(as_text(name, cells), sheet, batch.lines, style).typed(column.type)
        elif could_be_plain(column.type, style) and (values := read_plain(cells, column.type)) is not None:
            columns[name] = Ordered(name, column.type.compared_as, values.to_numpy())
        else:
            return None
    return _trimmed(Table(columns, batch.lines), sheet, inputs)


class NearMisses:
    """Text is compared exactly, so a cell that differs from a rule's value only in case or spacing is worth a word."""

    def __init__(self, rules: RuleSet) -> None:
        self.notices: dict[str, str] = {}
        self._listed: dict[str, set[str]] = {}
        for condition in rules.conditions:
            self._listed.setdefault(condition.column, set()).update(
                c for c in condition.constants if isinstance(c, str)
            )
        self._folded = {name: {fold(text): text for text in sorted(texts)} for name, texts in self._listed.items()}

    def look_in(self, table: Table) -> None:
        for name, column in table.columns.items():
            if isinstance(column, Coded) and self._listed.get(name) and name not in self.notices:
                for code, level in enumerate(map(str, column.levels[:1000]), 1):
                    near = None if level in self._listed[name] else self._folded[name].get(fold(level))
                    if near and (rows := np.flatnonzero(column.values == code)).size:
                        where = f"first on line {table.lines[rows[0]]}: `{name}`"
                        self.notices[name] = f'{where} is "{level}", which is not "{near}": text is compared exactly'
                        break


def write_predictions(rules: RuleSet, sheet: Sheet, style: Style, sink: IO[bytes]) -> None:
    """CSV of the sheet's cells as they were, then `prediction` and `rule`."""
    outcomes = pl.Series("prediction", [cell_text(answer) or None for answer in rules.answers], pl.String)
    labels = pl.Series("rule", [*rules.labels, None], pl.String)
    taken = set(sheet.names)
    added = [
        next(n for n in (name + "_" * i for i in range(len(taken) + 1)) if n not in taken)
        for name in ("prediction", "rule")
    ]
    header = pl.DataFrame([[name or None for name in (*sheet.headers, *added)]], orient="row").write_csv(
        include_header=False
    )
    for batch, deciding in read_ahead(score(rules, sheet, style)):
        sink.write(header.encode())  # only once the first rows have been read without a fault
        scored = batch.cells.hstack([outcomes.gather(deciding), labels.gather(deciding)])
        scored.write_csv(text := io.BytesIO(), include_header=False)  # polars would hide why a write failed
        sink.write(text.getbuffer())
        header = ""
    sink.write(header.encode())
