"""A dataset whose rows are at hand: a file, a frame, or a table that was fetched."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from treec.errors import TreecError
from treec.evaluate.dataset import Classes, Computed, Fractional, Group, Key, Quantile, Sample, Sums, Total, columns_of
from treec.evaluate.evaluator import Coding, Evaluator, deciding_rules, values_of, with_definitions
from treec.io.sheet import Batch, Sheet
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet
from treec.rules.lower import lower_rules
from treec.rules.spelling import cell_text
from treec.rules.statements import Input
from treec.rules.types import Type
from treec.table.columns import Array, Coded, Column, Table
from treec.table.reading import read_table


@dataclass
class LocalDataset:
    """A sheet whose columns are each read once, when they are first needed."""

    sheet: Sheet
    options: ReadingOptions
    # In a file, a row of bare separators is filler. In a database it is a row.
    keep_blank_rows: bool = False
    is_local: bool = True
    scans: int = 0
    dialect: str | None = None
    _columns: dict[Input | Classes, Column] = field(default_factory=dict)

    def read_as_text(self, names: Collection[str]) -> None:
        """A sheet's cells have one spelling."""

    def read(self, inputs: Iterable[Input | Classes]) -> Table:
        inputs = list(inputs)
        self._load(inputs)
        return Table({column.name: self._columns[column] for column in inputs}, self._lines, self.sheet.has_lines)

    def infer(self, name: str) -> Input:
        column = read_table(self.sheet, {name: None}, self.options, keep_blank_rows=self.keep_blank_rows).columns[name]
        self._columns[column.declaration] = column
        return column.declaration

    def where(self, test: RuleSet, holds: bool = True) -> LocalDataset:
        """Columns are typed afresh, so that a row which is left out cannot make one unreadable."""
        is_chosen = (self._coded(test)[0] == 0) == holds
        # The rows that are left may no longer show how to read 01/02/2024.
        dates = {self.sheet.own_name(name): column for name, column in test.used_columns.items() if column.date_order}
        sheet = replace(self._sheet_of(is_chosen), declared={**dates, **self.sheet.declared})
        return replace(self, sheet=sheet, _columns={})

    def aggregate(self, keys: Sequence[Key], weight: str | None = None) -> dict[Group, Total]:
        weighing = [Input(weight, Type.NUMBER)] if weight else []
        self._load([*(column for key in keys for column in columns_of(key)), *weighing])
        weights = weights_in(self.read(weighing), weight) if weight else None
        return {
            group: Total(len(rows), len(rows) if weights is None else float(weights[rows].sum()))
            for group, rows in self._groups(keys)
        }

    def sum_holding(
        self, rules: RuleSet, keys: Sequence[Key] = (), amount: Input | None = None
    ) -> list[dict[Group, Sums]]:
        self._load([column for key in (rules, *keys, *filter(None, [amount])) for column in columns_of(key)])
        evaluator = Evaluator(with_definitions(rules, self.read(columns_of(rules))))
        groups, order, starts = self._grouped(keys)
        terms = []
        if amount:
            values = self.read([amount]).columns[amount.name].values[order]
            terms = [~np.isnan(values), known := np.where(np.isnan(values), 0, values), known**2]
        found = []
        for formula in lower_rules(rules):
            holds = evaluator.rows(formula)[order]
            sums = (np.add.reduceat(each, starts).tolist() for each in (holds, *(np.where(holds, t, 0) for t in terms)))
            found.append({group: each for group, each in zip(groups, map(Sums, *sums), strict=True) if each.rows})
        return found

    def quantiles(self, key: Computed, parts: int) -> list[Quantile]:
        column = with_definitions(key.rules, self.read(columns_of(key))).columns[key.name]
        values, rows = np.unique(column.values[~column.missing] + 0.0, return_counts=True)
        up_to = np.cumsum(rows)
        is_kept = (up_to == rows) | (up_to * parts % rows.sum() < rows * parts)
        return list(map(Quantile, *(each[is_kept].tolist() for each in (values, rows, up_to))))

    def sample(
        self, keys: Sequence[Key], rates: Mapping[Group, float], names: Sequence[str], *, default: float = 0, limit: int
    ) -> Sample:
        random, drawn = np.random.default_rng(0), []
        for group, rows in self._groups(keys):
            if not any(isinstance(key, Classes) and value is None for key, value in zip(keys, group, strict=True)):
                chosen = rows[random.random(len(rows)) < rates.get(group, default)]
                drawn += [(row, group) for row in chosen[:limit].tolist()]
        drawn = sorted(drawn)[:limit]
        return Sample(self._take(np.array([row for row, _ in drawn], np.intp)), [group for _, group in drawn])

    @cached_property
    def _lines(self) -> Array:
        return read_table(self.sheet, {}, self.options, keep_blank_rows=self.keep_blank_rows).lines

    def _load(self, columns: Sequence[Input | Classes]) -> None:
        """Type the columns in one pass over the sheet, and one more for a column that is wanted in a second way."""
        while unread := {column.name: column for column in columns if column not in self._columns}:
            target = next((name for name, column in unread.items() if isinstance(column, Classes)), None)
            wanted = {name: _declaration(column) for name, column in unread.items()}
            missing = [(c.name, cell) for c in unread.values() if isinstance(c, Classes) for cell in c.missing]
            table = read_table(self.sheet, wanted, self.options, target, missing, self.keep_blank_rows)
            self._lines = table.lines
            self._columns |= {column: _respelled(column, table.columns[name]) for name, column in unread.items()}

    def _groups(self, keys: Sequence[Key]) -> Iterator[tuple[Group, Array]]:
        """Each group, in order, with the positions of its rows."""
        groups, order, starts = self._grouped(keys)
        return zip(groups, np.split(order, starts[1:]), strict=False)

    def _grouped(self, keys: Sequence[Key]) -> tuple[list[Group], Array, Array]:
        """The groups in order, the positions of their rows one after another, and where each group starts in those."""
        coded = [self._coded(key) for key in keys]
        if not len(self._lines):
            return [], np.empty(0, np.intp), np.empty(0, np.intp)
        if not keys:
            return [()], np.arange(len(self._lines)), np.zeros(1, np.intp)
        codes = pl.DataFrame({str(at): each for at, (each, _) in enumerate(coded)})
        grouped = codes.with_row_index().group_by(codes.columns).agg("index").sort(codes.columns)
        found = (map(values.__getitem__, grouped[str(at)].to_list()) for at, (_, values) in enumerate(coded))
        sizes = grouped["index"].list.len().to_numpy().astype(np.intp)
        return list(zip(*found, strict=True)), grouped["index"].explode().to_numpy(), np.cumsum(sizes) - sizes

    def _coded(self, key: Key) -> Coding:
        table = self.read(columns_of(key))
        if isinstance(key, RuleSet):
            return deciding_rules(key, table), range(len(key.rules) + 1)
        if isinstance(key, Computed):
            column = with_definitions(key.rules, table).columns[key.name]
            codes, values = values_of(column, key.rules.columns[key.name].type)
            if not key.by_month:
                return codes, values
            months, of_day = np.unique([cell_text(day)[:7] for day in values], return_inverse=True)
            return of_day[codes], [month or None for month in months.tolist()]
        (column,) = table.columns.values()
        if isinstance(key, Fractional):
            is_whole = np.isfinite(column.values) & (column.values == np.floor(column.values))
            return (~is_whole & ~column.missing).view(np.uint8), (False, True)
        return values_of(column, column.type)

    def _take(self, rows: Array) -> LocalDataset:
        """It keeps the columns that are typed already, since a few rows may not show how to read 01/02/2024."""
        columns = {wanted: column.take(rows) for wanted, column in self._columns.items()}
        taken = replace(self, sheet=self._sheet_of(np.bincount(rows, minlength=len(self._lines)) > 0), _columns=columns)
        taken._lines = self._lines[rows]
        return taken

    def _sheet_of(self, is_chosen: Array) -> Sheet:
        def batches() -> Iterator[Batch]:
            done = 0
            for batch in self.sheet.rows(self.keep_blank_rows):
                own = is_chosen[done : (done := done + len(batch.lines))]
                if own.any():
                    yield Batch(batch.cells.filter(own), batch.lines[own])

        return replace(self.sheet, batches=batches)


def weights_in(table: Table, name: str) -> Array:
    """A column of weights, each of which must be a number of 0 or more."""
    weights = table.columns[name].values
    unusable = ~(np.isfinite(weights) & (weights >= 0))
    if unusable.any():
        raise TreecError(f"the weight `{name}` on {table.place(unusable.argmax())} is not a number of 0 or more")
    return weights


def _declaration(column: Input | Classes) -> Input | None:
    if isinstance(column, Input):
        return column
    return Input(column.name, column.type, values=column.known or None) if column.type else None


def _respelled(wanted: Input | Classes, column: Column) -> Column:
    if isinstance(wanted, Classes) and wanted.known and isinstance(column, Coded) and column.type is Type.TEXT:
        return column.spelled_as(wanted.known)
    return column
