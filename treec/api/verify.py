"""`verify`: run the generated code on boundary rows, and compare it with the rules."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any

from treec.api.load import RulesLike, load
from treec.api.options import Options
from treec.api.rules import Rules
from treec.checker.boundary import boundary_rows
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.checker.space import Row
from treec.emit.dialect import PORTABLE
from treec.emit.render import render
from treec.engines.connection import connect
from treec.engines.engine import Engine
from treec.evaluate.evaluator import deciding_rules
from treec.rules.ast import Outcome, Type
from treec.rules.spelling import cell_text
from treec.table.columns import table_of

_TABLE, _ROW = "treec_verify", "treec row"
_BLANKS: dict[Type, Outcome] = {Type.NUMBER: nan, Type.TEXT: ""}


@dataclass(frozen=True)
class Disagreement:
    target: str
    row: Row
    expected: tuple[Outcome, str | None]
    got: tuple[Any, str | None]


@dataclass(frozen=True, repr=False)
class Verification:
    rows: list[Row]
    # For each row, the outcome and the deciding rule.
    expected: list[tuple[Outcome, str | None]]
    targets: list[str]
    disagreements: list[Disagreement]

    @property
    def ok(self) -> bool:
        return not self.disagreements

    def __repr__(self) -> str:
        return render("verify.j2", verification=self)

    def as_csv(self) -> str:
        """The rows, then `expected` and `expected_rule`."""
        sink = io.StringIO()
        writer = csv.writer(sink, lineterminator="\n")
        writer.writerow([*self.rows[0], "expected", "expected_rule"])
        for row, answer in zip(self.rows, self.expected, strict=True):
            writer.writerow(map(cell_text, (*row.values(), *answer)))
        return sink.getvalue()


def verify(
    rules: RulesLike, *, assume_declared: bool = False, budget: int = DEFAULT_BUDGET, **options: Any
) -> Verification:
    """Run the Python, and the SQL in SQLite or in the database that `db=` names. Takes `dialect` and `nest`."""
    settings, loaded = Options.of(options), load(rules)
    loaded.require_exact("verify")
    ast = loaded.ast
    rows = boundary_rows(ast, assume_declared, Budget(budget))
    expected = [ast.explanations[rule] for rule in deciding_rules(ast, table_of(rows, ast.used_columns)).tolist()]

    # Missing has a second spelling, NaN or empty text, and it is the one that engines get wrong.
    blanks = {name: _BLANKS.get(column.type.compared_as) for name, column in ast.used_columns.items()}
    blanked: list[tuple[Row, tuple[Outcome, str | None]]] = [
        ({n: blanks[n] if v is None else v for n, v in row.items()}, answer)
        for row, answer in zip(rows, expected, strict=True)
        if None in row.values()
    ]
    cases = [*zip(rows, expected, strict=True), *blanked]
    tried = [row for row, _ in cases]

    results = {"Python": _run_python(loaded, tried)}
    with connect(settings.db or "sqlite://", read_only=False) as engine:
        columns = {_ROW: Type.NUMBER} | {name: column.type.compared_as for name, column in ast.used_columns.items()}
        engine.temporary_table(_TABLE, columns, [[float(at), *row.values()] for at, row in enumerate(tried)])
        usual = [PORTABLE, engine.name] if engine.name in ("sqlite", "duckdb", "postgres") else [engine.name]
        for dialect in [settings.dialect] if settings.dialect else usual:
            sql = loaded.render("sql", replace(settings, dialect=dialect, from_table=_TABLE))
            results[f"{dialect} SQL on {engine.dialect.engines}"] = _run_sql(engine, sql)
    disagreements = [
        Disagreement(target, row, answer, got)
        for target, given in results.items()
        for (row, answer), got in zip(cases, given, strict=True)
        if not _agree(answer, got)
    ]
    return Verification(rows, expected, list(results), disagreements)


def _run_python(rules: Rules, rows: Sequence[Row]) -> list[tuple[Any, str | None]]:
    module: dict[str, Any] = {"__name__": "rules"}
    exec(compile(rules.emit("python"), "<generated>", "exec"), module)
    return [module["explain"](row) for row in rows]


def _run_sql(engine: Engine, sql: str) -> list[tuple[Any, str | None]]:
    return [(row[-2], row[-1]) for row in sorted(engine.rows(sql), key=lambda row: row[0])]


def _agree(expected: tuple[Outcome, str | None], got: tuple[Any, str | None]) -> bool:
    """Some engines give a date as its text."""
    return expected[1] == got[1] and (
        expected[0] == got[0] or (hasattr(expected[0], "isoformat") and cell_text(expected[0]) == got[0])
    )
