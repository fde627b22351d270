"""A table that stays in its engine, which does the scanning; only counts and samples come back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from treec.emit.render import Origin, Program
from treec.emit.sql import SqlOptions, render_sql
from treec.engines.engine import Engine
from treec.errors import TreecError
from treec.io.frames import cells_of
from treec.io.sheet import Batch, Sheet
from treec.limits import MAX_CLASSES
from treec.rules.ast import Input, RuleSet, Type
from treec.rules.spelling import MISSING_MARKERS
from treec.table.columns import Array

# A table of up to this many cells is fetched whole, and samples are half as large.
FETCH_CELLS = 4_000_000

# The index of a row's deciding rule under each of some rule sets, and then its target as the engine holds it.
Stratum = tuple[Any, ...]


class RemoteTable:
    def __init__(self, engine: Engine, name: str) -> None:
        self._engine, self._dialect, self._relation = engine, engine.dialect, engine.relation(name)
        self.source = f"{name} in {engine.url.shown}"
        self.scans = 0
        self.names, batches = engine.query(f"SELECT * FROM {self._relation} LIMIT 1000")
        head = [row for batch in batches for row in batch]
        self._kinds = {name: {type(row[at]) for row in head} - {type(None)} for at, name in enumerate(self.names)}
        self.head = self._sheet(self.names, [head])
        self.most_rows = FETCH_CELLS // max(len(self.names), 8)

    @cached_property
    def is_small(self) -> bool:
        sql = f"SELECT count(*) FROM (SELECT 1 AS one FROM {self._relation} LIMIT {self.most_rows + 1}) AS s"
        return bool(self._engine.rows(sql)[0][0] <= self.most_rows)

    def fetch(self) -> Sheet:
        selected = ", ".join(map(self._fetched, self.names))
        return self._sheet(self.names, self._engine.query(f"SELECT {selected} FROM {self._relation}")[1])

    def holds_text(self, name: str) -> bool:
        return str in self._kinds[self._own_name(name)]

    def count(self, rule_sets: Sequence[RuleSet], target: str | None) -> dict[Stratum, int]:
        """One scan: the rows in each stratum. Text that cannot be read as its column's type is an error."""
        keys = [f"treec_{at}" for at in range(len(rule_sets))] + ["treec_target"] * bool(target)
        strays = self._strays(column for rules in rule_sets for column in rules.used_columns.values())
        summed = "".join(f", sum(treec_stray_{at})" for at in range(len(strays)))
        extra = [f"CASE WHEN {test} THEN 1 ELSE 0 END AS treec_stray_{at}" for at, test in enumerate(strays.values())]
        limit = 10 * MAX_CLASSES * sum(len(rules.rules) + 1 for rules in rule_sets)
        scan = self._scan(rule_sets, target, extra)
        rows = self._engine.rows(
            f"SELECT {', '.join(keys)}, count(*){summed} FROM {scan} GROUP BY {', '.join(keys)} LIMIT {limit}"
        )
        if len(rows) == limit:
            raise TreecError(f"`{target}` has far more than {MAX_CLASSES:,} classes", hint="choose another --target")
        for at, name in enumerate(strays, len(keys) + 1):
            if stray := sum(row[at] for row in rows):
                message = f"{stray:,} cells of `{name}` are not plain values of its type"
                raise TreecError(message, source=self.source, hint="convert the column in a view, and name that")
        return {_stratum(row[: len(keys)]): int(row[len(keys)]) for row in rows}

    def sample(
        self, rules: RuleSet, target: str, names: Sequence[str], rates: Mapping[Stratum, float], base: float, limit: int
    ) -> tuple[Sheet, list[Stratum]]:
        """One scan: rows drawn at their stratum's rate, or else at `base`, and the stratum of each."""
        drawn = [f"{self._fetched(name)} AS treec_c{at}" for at, name in enumerate(names)]
        draw = self._engine.uniform
        if self._engine.draws_in_subquery:
            drawn, draw = [*drawn, f"{draw} AS treec_draw"], "treec_draw"
        scan = self._scan([rules], target, drawn)
        selected = ", ".join(f"treec_c{at}" for at in range(len(names)))
        is_drawn = f"treec_target IS NOT NULL AND {draw} < {self._rate(rates, base)}"
        _, batches = self._engine.query(
            f"SELECT {selected}, treec_0, treec_target FROM {scan} WHERE {is_drawn} LIMIT {limit}"
        )
        strata: list[Stratum] = []

        def noting_strata(batch: Sequence[Sequence[Any]]) -> Sequence[Sequence[Any]]:
            strata.extend(_stratum(row[-2:]) for row in batch)
            return batch

        return self._sheet(names, map(noting_strata, batches)), strata

    def _rate(self, rates: Mapping[Stratum, float], base: float) -> str:
        """It names the deciding rule only once, since an engine may work it out again at each mention."""
        by_rule: dict[int, str] = {}
        for (rule, label), rate in rates.items():
            by_rule[rule] = f"{by_rule.get(rule, '')} WHEN treec_target = {self._constant(label)} THEN {rate:.6e}"
        whens = "".join(f" WHEN {rule} THEN CASE{inner} ELSE {base:.6e} END" for rule, inner in by_rule.items())
        return f"CASE treec_0{whens} ELSE {base:.6e} END"

    def count_breaches(self, promises: Sequence[RuleSet]) -> list[int]:
        """One scan: for each rule set of one input, the rows that its first rule holds for, or that are not whole."""
        tests = []
        for rules in promises:
            (column,) = rules.inputs
            test = f"{self._index_of_rule(rules)} = 0"
            if column.type is Type.INTEGER:
                number = self._engine.casts[Type.NUMBER].format(c=self._quoted(column.name))
                filled = (self._dialect.forms[Type.NUMBER].filled or "1 = 1").format(c=number)
                test += f" OR ({filled} AND {number} <> round({number}))"
            tests.append(f"sum(CASE WHEN {test} THEN 1 ELSE 0 END)")
        self.scans += 1
        return [int(count or 0) for count in self._engine.rows(f"SELECT {', '.join(tests)} FROM {self._relation}")[0]]

    def _scan(self, rule_sets: Sequence[RuleSet], target: str | None, extra: list[str]) -> str:
        self.scans += 1
        selected = [f"{self._index_of_rule(rules)} AS treec_{at}" for at, rules in enumerate(rule_sets)]
        if target:
            # A loose collation would put `yes` and `Yes ` in one group.
            form = self._dialect.forms[Type.TEXT].column if self.holds_text(target) else "{c}"
            selected.append(f"{form.format(c=self._fetched(target))} AS treec_target")
        return f"(SELECT {', '.join(selected + extra)} FROM {self._relation}) AS s"

    def _index_of_rule(self, rules: RuleSet) -> str:
        numbered = replace(rules, rules=tuple(replace(rule, outcome=at) for at, rule in enumerate(rules.rules)))
        operands = {name: self._as_type(column) for name, column in rules.used_columns.items()}
        case = render_sql(Program(numbered, Origin()), SqlOptions(self._dialect, nest=True), operands)
        return f"coalesce(\n{case}, {len(rules.rules)})"

    def _as_type(self, column: Input) -> str:
        kind, quoted = column.type.compared_as, self._quoted(column.name)
        is_other = self.holds_text(column.name) != (kind is Type.TEXT)
        return self._engine.casts.get(kind, "{c}").format(c=quoted) if is_other else quoted

    def _strays(self, columns: Iterable[Input]) -> dict[str, str]:
        """For each column of text that is read as another type, a test for a cell that is neither that nor missing."""
        strays, markers = {}, ", ".join(map(self._dialect.string, MISSING_MARKERS))
        for column in columns:
            kind, quoted = column.type.compared_as, self._quoted(column.name)
            if kind is not Type.TEXT and self.holds_text(column.name):
                forms, typed = self._dialect.forms[kind], self._as_type(column)
                unread = f"{forms.column} IS NULL OR {forms.blank or '1 = 0'}".format(c=typed)
                strays[column.name] = f"({unread}) AND lower(trim({quoted})) NOT IN ({markers})"
        return strays

    def _fetched(self, name: str) -> str:
        """As the engine compares it: drivers round a float4, and pad a char(n)."""
        kinds, quoted = self._kinds[self._own_name(name)], self._quoted(name)
        if kinds == {float}:
            return self._engine.as_double.format(c=quoted)
        return self._engine.casts[Type.TEXT].format(c=quoted) if kinds == {str} else quoted

    def _own_name(self, name: str) -> str:
        return name if name in self._kinds else self.names[self.head.positions([name])[name]]

    def _quoted(self, name: str) -> str:
        return self._dialect.identifier(self._own_name(name))

    def _constant(self, label: Any) -> str:
        return str(label) if isinstance(label, Decimal) else self._dialect.constant(label)

    def _sheet(self, names: Sequence[str], batches: Iterable[Sequence[Sequence[Any]]]) -> Sheet:
        parts, done = [], 0
        for rows in filter(None, batches):
            columns = list(zip(*rows, strict=True))[: len(names)]
            lines: Array = np.arange(done + 1, done + 1 + len(rows))
            parts.append(
                Batch(pl.DataFrame([cells_of(column).alias(str(at)) for at, column in enumerate(columns)]), lines)
            )
            done += len(rows)
        return Sheet(self.source, list(names), lambda: iter(parts))


def _stratum(values: Sequence[Any]) -> Stratum:
    """MySQL compares text exactly as bytes, and NaN is no class."""
    return tuple(v.decode() if isinstance(v, bytes) else v if v == v else None for v in values)
