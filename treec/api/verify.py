"""`verify`: run the generated code on boundary rows, and compare it with the rules."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any, NamedTuple

from treec.api.load import RulesLike, load
from treec.api.rules import Rules
from treec.checker.boundary import boundary_rows
from treec.checker.solver import DEFAULT_BUDGET, Budget
from treec.checker.space import Row
from treec.emit.dialect import STANDARD, dialect_named
from treec.emit.render import render
from treec.emit.sql import plain_trial
from treec.engines.connection import connect
from treec.engines.runners import Explanation, run_javascript, run_python, run_sql
from treec.errors import TreecError
from treec.evaluate.evaluator import deciding_rules, values_of, with_definitions
from treec.notices import Notice
from treec.options import EmittingOptions, ReadingOptions, named
from treec.rules.ast import RuleSet
from treec.rules.runnable import runnable
from treec.rules.spelling import cell_text, csv_text
from treec.rules.statements import Input
from treec.rules.types import DecimalMark, Outcome, Type
from treec.table.columns import Table, table_of

# Missing has a second spelling, and it is the one that engines get wrong.
_BLANKS: dict[Type, Outcome] = {Type.NUMBER: nan, Type.TEXT: ""}
_EMBEDDED = {STANDARD: "sqlite://", "sqlite": "sqlite://", "duckdb": "duckdb://"}


class Disagreement(NamedTuple):
    target: str
    row: Row
    expected: Explanation
    got: Explanation


class PlainTrial(NamedTuple):
    """How plain SQL fares on a table: its rows, those that break what it takes for granted, and its wrong answers."""

    table: str
    rows: int
    broken: int
    wrong: int


@dataclass(frozen=True, repr=False)
class Verification:
    rules: RuleSet
    rows: list[Row] = field(default_factory=list)
    # For each row, the outcome and the deciding rule.
    expected: list[Explanation] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    disagreements: list[Disagreement] = field(default_factory=list)
    trial: PlainTrial | None = None
    notices: tuple[Notice, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.disagreements and not (self.trial and self.trial.broken)

    def __repr__(self) -> str:
        return render("verify.j2", verification=self)

    def as_csv(self) -> str:
        """The rows, then `expected` and `expected_rule`."""
        sink, columns = io.StringIO(), self.rules.used_columns
        writer = csv.writer(sink, lineterminator="\n")
        writer.writerow(map(csv_text, [*columns, "expected", "expected_rule"]))
        for row, answer in zip(self.rows, self.expected, strict=True):
            writer.writerow([*(_cell(row[name], column) for name, column in columns.items()), *map(csv_text, answer)])
        return sink.getvalue()


def verify(
    rules: RulesLike,
    db: str | None = None,
    *,
    assume_declared: bool = False,
    budget: int = DEFAULT_BUDGET,
    **options: Any,
) -> Verification:
    """Run the Python, the JavaScript, and the SQL in memory or in `db`. With `plain` and `table`, try real rows."""
    sql, table = EmittingOptions.of(options), ReadingOptions.of(options).table
    for_loading = {name: value for name, value in named(options).items() if name not in ("nest", "plain", "table")}
    loaded = load(rules, **for_loading)
    loaded = replace(loaded.with_caveats_told(), ast=runnable(loaded.ast, "verify"))
    if table is None:
        db = db or _embedded_engine(sql)
        return _on_boundary_rows(loaded, db, sql, boundary_rows(loaded.ast, assume_declared, Budget(budget)))
    if not (db and sql.plain):
        raise TreecError("--table is for trying plain SQL on real rows", hint="give it with --plain and --db")
    with connect(db) as engine:
        dialects = engine.dialect, dialect_named(sql.dialect or engine.name, plain=True)
        (counts,) = engine.rows(plain_trial(loaded.ast, *dialects, engine.relation(table)))
    return Verification(loaded.ast, trial=PlainTrial(table, *(int(n or 0) for n in counts)), notices=loaded.notices)


def _embedded_engine(sql: EmittingOptions) -> str:
    """The URL of a database in memory that runs this SQL."""
    dialect = dialect_named(sql.dialect, sql.plain)
    if dialect.name not in _EMBEDDED:
        hint = "give --db URL; only SQLite and DuckDB run without one"
        raise TreecError(f"SQL for {dialect.engines} needs a database to run in", hint=hint)
    return _EMBEDDED[dialect.name]


def _on_boundary_rows(rules: Rules, db: str, sql: EmittingOptions, rows: list[Row]) -> Verification:
    ast, columns = rules.ast, rules.ast.used_columns
    expected = _explanations(ast, table_of(rows, columns))
    cases = list(zip(rows, expected, strict=True))
    if not sql.plain:
        blanks = {name: _BLANKS.get(column.type.compared_as) for name, column in columns.items()}
        cases += [({n: blanks[n] if v is None else v for n, v in r.items()}, a) for r, a in cases if None in r.values()]
    tried = [row for row, _ in cases]

    results = {"Python": run_python(rules.emit("python"), tried)}
    with ThreadPoolExecutor(1) as pool, connect(db, read_only=False) as engine:
        # Node and the database work side by side.
        javascript = pool.submit(run_javascript, rules.emit("javascript"), tried)
        dialect = dialect_named(sql.dialect or engine.name, sql.plain)
        name = f"{'plain ' * sql.plain}{dialect.name} SQL on {engine.dialect.engines}"
        settings = {"dialect": dialect.name, "plain": sql.plain, "nest": sql.nest}
        of_sql = run_sql(engine, lambda table: rules.emit("sql", from_table=table, **settings), columns, tried)
    if (answers := javascript.result()) is not None:
        results["JavaScript"] = answers
    results[name] = of_sql
    disagreements = [
        Disagreement(target, row, answer, got)
        for target, given in results.items()
        for (row, answer), got in zip(cases, given, strict=True)
        if not _agree(answer, got)
    ]
    return Verification(ast, rows, expected, list(results), disagreements, notices=rules.notices)


def _explanations(rules: RuleSet, table: Table) -> list[Explanation]:
    if (answer := rules.passed_on) is None:
        return [rules.explanations[rule] for rule in deciding_rules(rules, table).tolist()]
    codes, values = values_of(with_definitions(rules, table).columns[answer.name], answer.type)
    return [(values[code], answer.name) for code in codes.tolist()]


def _agree(expected: Explanation, got: Explanation) -> bool:
    """Some targets give a date as its text, and a fraction as a decimal."""
    outcome = float(got[0]) if isinstance(expected[0], float) and got[0] is not None else got[0]
    is_day = hasattr(expected[0], "isoformat") and cell_text(expected[0]) == outcome
    return expected[1] == got[1] and (expected[0] == outcome or is_day)


def _cell(value: Outcome, column: Input) -> str:
    return cell_text(value).replace(".", ",") if column.decimal_mark is DecimalMark.COMMA else csv_text(value)
