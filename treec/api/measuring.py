"""Rules against real rows: their fit, the promises that the rows break, and the rows that a change moves."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from treec.api.data import Data, opened
from treec.api.options import Options
from treec.checker.findings import Finding
from treec.errors import counted
from treec.evaluate.evaluator import deciding_rules
from treec.evaluate.fit import Fit, breaches
from treec.evaluate.scoring import NearMisses, read_inputs
from treec.io.sheet import Sheet
from treec.rules.ast import Compare, Input, IsMissing, Member, Op, Outcome, Rule, RuleSet, Test, Type, any_of
from treec.rules.spelling import fold, spell
from treec.table.columns import Coded, Table

if TYPE_CHECKING:
    from treec.engines.remote import RemoteTable


@dataclass(frozen=True)
class Measured:
    fit: Fit
    findings: list[Finding]
    source: str
    notices: list[str]


def measure(rules: RuleSet, source: Any, options: Options, dead: Collection[int]) -> Measured:
    with opened(source, options) as data:
        sheet = data.sheet
        present = {*map(fold, sheet.names)}
        inputs = {name: c for name, c in rules.columns.items() if name in rules.used_columns or fold(name) in present}
        target = _target(rules, sheet, options.target)
        if data.remote:
            fit, findings = _measure_remotely(rules, data, data.remote, inputs, target)
        else:
            table = read_inputs(sheet, inputs, data.style, target)
            fit = _fit(rules, table, target)
            (near_misses := NearMisses(rules)).look_in(table)
            sheet.notices.extend(near_misses.notices.values())
            findings = [
                _breach(b.column, b.rows, f"; the first is line {table.lines[b.first]}", table, b.first, rules)
                for b in breaches(rules, table)
            ]
    findings += [
        Finding("unused-rule", f"{rules.labels[at]} never fires: it decides no row of the data", rule.place)
        for at, rule in enumerate(rules.rules)
        if rule.test is not None and not fit.by_rule[at].rows and at not in dead
    ]
    return Measured(fit, findings, sheet.source, sheet.notices)


def _fit(rules: RuleSet, table: Table, target: Input | None) -> Fit:
    classes = table.columns[target.name] if target else None
    if isinstance(classes, Coded) and classes.type is Type.TEXT:
        classes = classes.spelled_as(rules.outcomes)
    inputs = Table({name: table.columns[name] for name in rules.used_columns}, table.lines)
    return Fit.of(rules, deciding_rules(rules, table), classes if isinstance(classes, Coded) else None, inputs)


def _target(rules: RuleSet, sheet: Sheet, named: str | None) -> Input | None:
    """The column that was named; or else the one that `output` names; or else the last, unless that is an input."""
    names = {fold(name): name for name in sheet.names if name}
    name = named or (names.get(fold(rules.output.name)) if rules.output else None)
    if name is None:
        last = list(names.values())[-1]
        cells = {fold(row[sheet.names.index(last)]) for row in sheet.text_rows(1000)[0]}
        if fold(last) in map(fold, rules.columns) or not cells & {fold(spell(o).strip('"')) for o in rules.outcomes}:
            sheet.notices.append(
                "the data has no column of known outcomes, so only rows are counted; --target names one"
            )
            return None
        sheet.notices.append(f"`{last}`, the last column, was taken for the known outcomes; --target names another")
        name = last
    return Input(name, rules.outcome_type)


def _breach(column: Input, rows: int, where: str, table: Table | None, first: int, rules: RuleSet) -> Finding:
    example = table and {name: value for name, value in table.row(first).items() if name in rules.columns}
    message = f"the declaration of `{column.name}` is broken by {counted(rows, 'row')} of the data{where}"
    return Finding("broken-declaration", message, column.place, example or None)


def _measure_remotely(
    rules: RuleSet, data: Data, remote: "RemoteTable", inputs: dict[str, Input], target: Input | None
) -> tuple[Fit, list[Finding]]:
    from treec.training.windowing import classes_of, fit_of

    counts = remote.count([rules], target.name if target else None)
    class_of = classes_of(counts, target, rules.outcomes) if target else {}
    fit = fit_of(rules, counts, class_of)
    wrong = [
        stratum for stratum in counts if target and class_of.get(stratum[1]) not in (None, fit.outcomes[stratum[0]])
    ]
    if target and wrong:
        sample, _ = remote.sample(
            rules, target.name, [*rules.used_columns, target.name], dict.fromkeys(wrong[:100], 1), 0, 10
        )
        first = _fit(rules, read_inputs(sample, rules.used_columns, data.style, target), target).misjudged
        fit = replace(fit, misjudged=tuple(row._replace(line=None) for row in first))
    promised = [column for column in inputs.values() if _broken_by(column) or column.type is Type.INTEGER]
    tests = [RuleSet((Rule(_broken_by(c) or Compare(c.name, Op.LT, -1e308), 0),), (c,)) for c in promised]
    broken = zip(promised, remote.count_breaches(tests) if tests else (), strict=True)
    return fit, [_breach(column, rows, "", None, 0, rules) for column, rows in broken if rows]


def _broken_by(column: Input) -> Test | None:
    """All promises but `integer`, which no test can express."""
    tests: list[Test] = [
        Compare(column.name, op, v) for op, v in ((Op.LT, column.low), (Op.GT, column.high)) if v is not None
    ]
    tests += [Member(column.name, column.values, negated=True)] if column.values else []
    tests += [IsMissing(column.name)] if column.required else []
    return any_of(*tests) if tests else None


def moves(old: RuleSet, new: RuleSet, source: Any, options: Options) -> tuple[Counter[tuple[Outcome, Outcome]], str]:
    """Rows by their old and their new outcome, and the name of their source."""
    with opened(source, options) as data:
        if data.remote:
            pairs = data.remote.count([old, new], None)
        else:
            before, after = (deciding_rules(r, read_inputs(data.sheet, r.used_columns, data.style)) for r in (old, new))
            keys, rows = np.unique(before.astype(np.int64) * (len(new.rules) + 1) + after, return_counts=True)
            pairs = {
                divmod(key, len(new.rules) + 1): count for key, count in zip(keys.tolist(), rows.tolist(), strict=True)
            }
    moved = Counter[tuple[Outcome, Outcome]]()
    for (first, second), count in pairs.items():
        moved[old.answers[first], new.answers[second]] += count
    return moved, data.sheet.source
