"""A dataset that stays in its engine, which does the scanning; only totals and samples come back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np

from treec.engines.engine import Engine
from treec.engines.table import EngineTable
from treec.errors import TreecError
from treec.evaluate.dataset import (
    Classes,
    Computed,
    Dataset,
    Fractional,
    Group,
    Key,
    Quantile,
    Sample,
    Sums,
    TooManyGroups,
    Total,
    inputs_of,
    most_rows,
)
from treec.evaluate.local import LocalDataset
from treec.limits import MAX_CLASSES
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet
from treec.rules.statements import Input
from treec.rules.types import Outcome, Type
from treec.table.columns import Table

# Spellings of one class may merge, so a column is taken to have too many only well beyond the limit.
_MOST_VALUES = 10 * MAX_CLASSES
# Points are round, so even a long score has some thousands of values.
_MOST_SCORES = 200_000
# PostgreSQL selects at most 1,664 columns.
_MOST_SUMS = 1000
# Only infinity is greater, and not every engine can spell that.
_LARGEST = "1.797e308"


def open_table(engine: Engine, name: str, options: ReadingOptions) -> Dataset:
    """Fetch a small table, and leave a large one where it is."""
    return _dataset_of(EngineTable(engine, name, options), options)


def _dataset_of(table: EngineTable, options: ReadingOptions) -> Dataset:
    if table.is_small:
        return FetchedDataset(table.sheet, options, not table.is_text_file, dialect=table.engine.name, table=table)
    return EngineDataset(table, options)


@dataclass
class FetchedDataset(LocalDataset):
    table: EngineTable = field(kw_only=True)

    def read_as_text(self, names: Collection[str]) -> None:
        self.table.read_as_text(names)


class EngineDataset:
    is_local = False

    def __init__(self, table: EngineTable, options: ReadingOptions) -> None:
        self.sheet, self.scans = table.sheet, 0
        self.dialect: str | None = table.engine.name
        self.table, self._engine, self._options = table, table.engine, options
        self._first_rows = LocalDataset(table.sheet, options, keep_blank_rows=True)
        # For each column or definition that rows were grouped by, the value of each cell that the engine gave.
        self._values: dict[Key, dict[Any, Outcome]] = {}

    def read_as_text(self, names: Collection[str]) -> None:
        self.table.read_as_text(names)

    def read(self, inputs: Iterable[Input | Classes]) -> Table:
        return self._first_rows.read(inputs)

    def infer(self, name: str) -> Input:
        return self._first_rows.infer(name)

    def where(self, test: RuleSet, holds: bool = True) -> Dataset:
        rows = sum(total.rows for (rule,), total in self.aggregate([test]).items() if (rule == 0) == holds)
        chosen = _dataset_of(self.table.where(test, holds, rows), self._options)
        chosen.scans = self.scans
        return chosen

    def aggregate(self, keys: Sequence[Key], weight: str | None = None) -> dict[Group, Total]:
        totals: dict[Group, Total] = defaultdict(lambda: Total(0, 0))
        for group, (rows, summed) in self.sums(
            keys, {"w": self.table.number(weight) if weight else "1"}, ["w"], weight
        ):
            totals[group] = Total(totals[group].rows + int(rows), totals[group].weight + float(summed))
        return {group: totals[group] for group in sorted(totals, key=lambda g: [(v is not None, v) for v in g])}

    def sum_holding(
        self, rules: RuleSet, keys: Sequence[Key] = (), amount: Input | None = None
    ) -> list[dict[Group, Sums]]:
        forms = ["{}", "CASE WHEN y IS NULL THEN 0 ELSE {} END", "{} * y", "{} * y * y"] if amount else ["{}"]
        y = {"y": self.table.number(amount.name)} if amount else {}
        tested = [*inputs_of(rules), *filter(None, [amount])]
        tests, step, found = self.table.holding(rules), _MOST_SUMS // len(forms), list[dict[Group, Sums]]()
        for start in range(0, len(tests), step):
            terms = {f"treec_holds_{at}": test for at, test in enumerate(tests[start : start + step])}
            sums = [form.format(name) for name in terms for form in forms]
            totals: dict[Group, Any] = defaultdict(int)
            for group, (_, *row) in self.sums(keys, terms | y, sums, None, tested):
                totals[group] += np.array([cell or 0 for cell in row], float).reshape(len(terms), -1)
            found += ({g: _as_sums(*t[at].tolist()) for g, t in totals.items() if t[at, 0]} for at in range(len(terms)))
        return found

    def quantiles(self, key: Computed, parts: int) -> list[Quantile]:
        scan = self._scan([key], {}, self._engine.totals_fence)
        values = f"SELECT treec_key_0 AS v, count(*) AS n FROM {scan} GROUP BY treec_key_0"
        running = "sum(n) OVER (ORDER BY v ROWS UNBOUNDED PRECEDING) AS up_to, sum(n) OVER () AS total"
        ranked = f"SELECT v, n, {running} FROM ({values}) AS g WHERE v IS NOT NULL"
        is_kept = f"up_to = n OR up_to * {parts} % total < n * {parts}"
        rows = self._engine.rows(f"SELECT v, n, up_to FROM ({ranked}) AS r WHERE {is_kept}")
        return sorted(Quantile(float(value) + 0.0, int(count), int(up_to)) for value, count, up_to in rows)

    def sums(
        self,
        keys: Sequence[Key],
        terms: Mapping[str, str],
        sums: Sequence[str],
        weight: str | None,
        tested: Sequence[Input] = (),
    ) -> list[tuple[Group, Sequence[Any]]]:
        """Each group's rows and `sums`, which are SQL over the keys and the named `terms`. A group may recur.

        The columns of the keys must be readable, and so must those that are `tested` in the terms.
        """
        checks = self._checks(keys, weight, tested)
        named = {f"treec_{at}": f"CASE WHEN {test} THEN 1 ELSE 0 END" for at, test in enumerate(checks.values())}
        grouped = [f"treec_key_{at}" for at in range(len(keys))]
        selected = ", ".join([*grouped, "count(*)", *(f"sum({each})" for each in (*named, *sums))])
        limit = _MOST_VALUES * max(1, sum(len(key.rules) + 1 for key in keys if isinstance(key, RuleSet)))
        limit = _MOST_SCORES * len(keys) if any(isinstance(key, Computed) for key in keys) else limit
        scan = self._scan(keys, {**named, **terms}, self._engine.totals_fence)
        scan += f" GROUP BY {', '.join(grouped)}" * bool(keys)
        rows = self._engine.rows(f"SELECT {selected} FROM {scan} LIMIT {limit}")
        if len(rows) == limit:
            raise self._too_many_groups(keys)
        if sum(row[len(keys)] for row in rows) <= most_rows(self.sheet):
            raise self.table.changed()
        for at, problem in enumerate(checks, len(keys) + 1):
            if cells := sum(row[at] for row in rows):
                raise self.sheet.error(
                    f"{cells:,} cells of {problem}", None, "convert the column in a view, and name that"
                )

        for at, key in enumerate(keys):
            if isinstance(key, Input | Classes):
                self._values[key] = self._read_cells(key, [_cell(row[at]) for row in rows])
            elif isinstance(key, Computed):
                kind = Type.TEXT if key.by_month else key.rules.columns[key.name].type
                self._values[key] = {(cell := _cell(row[at])): _computed(cell, kind) for row in rows}
        first_sum = len(keys) + 1 + len(checks)
        return [(self._group(keys, row[: len(keys)]), (row[len(keys)], *row[first_sum:])) for row in rows]

    def sample(
        self, keys: Sequence[Key], rates: Mapping[Group, float], names: Sequence[str], *, default: float = 0, limit: int
    ) -> Sample:
        selected, draw = [self.table.cells(name) for name in names], self._engine.uniform
        if self._engine.draws_in_subquery:
            selected, draw = [*selected, draw], f"treec_{len(names)}"
        tests = [f"treec_key_{at} IS NOT NULL" for at, key in enumerate(keys) if isinstance(key, Classes)]
        tests.append(f"{draw} < {self._rate(keys, rates, default)}")
        fetched = [*(f"treec_{at}" for at in range(len(names))), *(f"treec_key_{at}" for at in range(len(keys)))]
        groups, group_of = list[Group](), cache(partial(self._group, keys))

        def noting_groups(batch: Sequence[Sequence[Any]]) -> Sequence[Sequence[Any]]:
            groups.extend(group_of(tuple(row[len(names) :])) for row in batch)
            return batch

        scan = self._scan(keys, {f"treec_{at}": each for at, each in enumerate(selected)}, self._engine.sample_fence)
        _, batches = self._engine.query(
            f"SELECT {', '.join(fetched)} FROM {scan} WHERE {' AND '.join(tests)} LIMIT {limit}"
        )
        sheet = self.table.sheet_of(names, map(noting_groups, batches))
        if not groups and max(rates.values(), default=0) >= 1:
            raise self.table.changed()
        return Sample(LocalDataset(sheet, self._options, keep_blank_rows=True), groups)

    def _scan(self, keys: Sequence[Key], others: Mapping[str, str], fence: str) -> str:
        """A subquery that has the keys as `treec_key_0` and so on, and the others by their names."""
        self.scans += 1
        selected = [f"{self._key(key)} AS treec_key_{at}" for at, key in enumerate(keys)]
        selected += [f"{other} AS {name}" for name, other in others.items()]
        return f"(SELECT {', '.join(selected)} FROM {self.table.relation}{fence}) AS s"

    def _key(self, key: Key) -> str:
        if isinstance(key, RuleSet):
            return self.table.deciding_rule(key)
        if isinstance(key, Computed):
            value = self.table.value(key.rules, key.name)
            return f"substr({self._engine.text.format(c=value)}, 1, 7)" if key.by_month else value
        if isinstance(key, Fractional):
            number = self.table.number(key.column.name)
            return f"CASE WHEN {number} <> round({number}) OR abs({number}) > {_LARGEST} THEN 1 ELSE 0 END"
        return self.table.distinct_cells(key.name)

    def _checks(self, keys: Sequence[Key], weight: str | None, others: Sequence[Input]) -> dict[str, str]:
        """What would be an error in a file, and a test for the rows that have it."""
        tested = [column for key in keys if isinstance(key, RuleSet | Computed) for column in inputs_of(key)]
        tested += [*others, Input(weight, Type.NUMBER)] if weight else others
        checks = {
            f"`{column.name}` are not plain {column.type.compared_as}s": test
            for column in tested
            if (test := self.table.is_stray(column))
        }
        if weight:
            is_usable = f"{self.table.number(weight)} BETWEEN 0 AND {_LARGEST}"
            checks[f"the weight `{weight}` are not numbers of 0 or more"] = f"({is_usable}) IS NOT TRUE"
        return checks

    def _too_many_groups(self, keys: Sequence[Key]) -> TreecError:
        for key in (key for key in keys if isinstance(key, Computed)):
            message = f"`{key.name}` has too many different values to count in an engine"
            return TooManyGroups(message, hint="give --answer for a definition that has fewer, or use a file of rows")
        name = next((key.name for key in keys if isinstance(key, Input | Classes)), None)
        if name is None:
            return TooManyGroups("the rows fall into too many groups to count", source=self.sheet.source)
        return TooManyGroups(f"`{name}` has far more than {MAX_CLASSES:,} classes", hint="choose another --target")

    def _read_cells(self, key: Input | Classes, cells: list[Any]) -> dict[Any, Outcome]:
        """Each distinct cell's value, as it would be read from a sample."""
        cells = list(dict.fromkeys(cells))
        sheet = self.table.sheet_of([key.name], [[[cell] for cell in cells]])
        column = LocalDataset(sheet, self._options, keep_blank_rows=True).read([key]).columns[key.name]
        return {cell: column.at(row) for row, cell in enumerate(cells)}

    def _group(self, keys: Sequence[Key], cells: Sequence[Any]) -> Group:
        return tuple(
            self._values[key].get(_cell(cell)) if isinstance(key, Input | Classes | Computed) else cell
            for key, cell in zip(keys, cells, strict=True)
        )

    def _rate(self, keys: Sequence[Key], rates: Mapping[Group, float], default: float, at: int = 0) -> str:
        """SQL for a row's rate, by the keys from `at` on."""
        if at == len(keys) or not rates:
            return f"{next(iter(rates.values()), default):.6e}"
        by_value: dict[Any, dict[Group, float]] = defaultdict(dict)
        for group, rate in rates.items():
            by_value[group[at]][group] = rate
        key, name = keys[at], f"treec_key_{at}"
        inner = {value: self._rate(keys, own, default, at + 1) for value, own in by_value.items()}
        if isinstance(key, Input | Classes | Computed):
            literal = self._engine.dialect.outcome
            whens = "".join(
                f" WHEN {name} {'IS NULL' if cell is None else f'= {literal(cell)}'} THEN {inner[value]}"
                for cell, value in self._values[key].items()
                if value in inner
            )
        else:  # named only once, since an engine may work out the deciding rule again at each mention
            whens = f" {name}" + "".join(f" WHEN {value:d} THEN {rate}" for value, rate in inner.items())
        return f"CASE{whens} ELSE {default:.6e} END"


def _computed(cell: Any, kind: Type) -> Outcome:
    """SQLite gives a date as text."""
    if cell is None:
        return None
    if kind is Type.DATE:
        return date.fromisoformat(str(cell)[:10])
    if kind is Type.TEXT:
        return str(cell)
    return int(cell) if kind is Type.INTEGER else float(cell)


def _as_sums(rows: float, known: float = 0, *sums: float) -> Sums:
    return Sums(int(rows), int(known), *sums)


def _cell(value: Any) -> Any:
    """MySQL compares text exactly as bytes, a wide integer comes as a decimal, and NaN is missing."""
    if isinstance(value, bytes):
        return value.decode()
    return int(value) if isinstance(value, Decimal) else value if value == value else None
