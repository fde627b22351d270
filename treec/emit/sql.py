"""Rules as a SQL CASE, alone or in a SELECT."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from treec.emit import nesting
from treec.emit.dialect import REWRITTEN, Dialect, dialect_named
from treec.emit.printer import Printer
from treec.emit.render import Program, render
from treec.errors import TreecError
from treec.notices import Notice
from treec.rules.ast import Input, RuleSet
from treec.rules.lower import ALWAYS, Formula, lower_rules, memberships


@dataclass(frozen=True)
class When:
    """A branch of a CASE. It has no `test` if it is the ELSE."""

    test: list[str]
    result: str | list[When]
    label: str = ""


@dataclass(frozen=True)
class SqlOptions:
    dialect: Dialect
    nest: bool = False


def render_sql(program: Program, options: Any, operands: Any = None) -> str:
    if operands is not None:
        return rule_index(program.rules, options.dialect, operands)
    rules, dialect = program.rules, dialect_named(options.dialect, options.plain)
    printer = _printer(rules, dialect, _names(rules, dialect, options.fold_names))
    plan = nesting.nested(program.formulas, dialect.max_depth) if options.nest else nesting.flat(program.formulas)
    labels = [dialect.string(label) for label in rules.labels]
    # BigQuery takes a bare name for the table's alias before it takes it for a column.
    alias = next(name for n in count() if (name := "t" + "_" * n) not in map(str.lower, rules.used_columns))
    return program.render(
        "sql.j2",
        dialect=dialect,
        stops=[_stop(column, stray, printer, dialect) for column, stray in _strays(rules, printer)],
        outcomes=_case(plan, [dialect.outcome(rule.outcome) for rule in rules.rules], rules.labels, printer),
        labels=_case(plan, labels, [""] * len(labels), printer) if options.from_table else None,
        from_table=options.from_table,
        alias=alias,
    )


def rule_index(rules: RuleSet, dialect: Dialect, operands: Mapping[str, str]) -> str:
    """SQL for the index of the deciding rule, or `len(rules.rules)` in a gap. The operands must have their types."""
    formulas = [*lower_rules(rules), ALWAYS]
    indices = [str(index) for index in range(len(formulas))]
    plan = nesting.nested(formulas, dialect.max_depth)
    whens = _case(plan, indices, [""] * len(indices), _printer(rules, dialect, operands))
    return render("case.j2", whens=whens, dialect=dialect)


def plain_trial(rules: RuleSet, guarded: Dialect, plain: Dialect, table: str) -> str:
    """A query that counts a table's rows, those that break what plain SQL assumes, and those that it gets wrong."""
    names = _names(rules, guarded)
    careful, careless = _printer(rules, guarded, names), _printer(rules, plain, names)
    tests: dict[Formula, None] = {test: None for formula in lower_rules(rules) for test in memberships(formula)}
    return render(
        "plain_trial.j2",
        strays=[stray for _, stray in _strays(rules, careful)],
        blanks=[careful.fill(forms.blank, name) for name, forms in careful.forms.items() if forms.blank],
        tests=[(careful.test(test), careless.test(test)) for test in tests],
        indices=[rule_index(rules, dialect, names) for dialect in (guarded, plain)],
        table=table,
    )


def fragile_names(rules: RuleSet) -> list[Notice]:
    """Unlike a string, a name has no second spelling that a driver or a templating tool would leave alone."""
    message = "may be rewritten by a database driver or by dbt, and SQL has no other way to spell it; rename the column"
    fragile = (name for name in rules.used_columns if REWRITTEN.search(name.replace("\\", "")))
    return [Notice("fragile-name", f"the name `{name}` {message}", name) for name in fragile]


def _names(rules: RuleSet, dialect: Dialect, folded: bool = False) -> dict[str, str]:
    return {name: dialect.identifier(name, folded) for name in rules.used_columns}


def _printer(rules: RuleSet, dialect: Dialect, names: Mapping[str, str]) -> Printer:
    seen: dict[str, str] = {}
    for name, identifier in names.items():
        is_caseless = dialect.names_ignore_case or identifier.isidentifier()
        if (other := seen.setdefault(identifier.lower() if is_caseless else identifier, name)) != name:
            message = f"the columns `{other}` and `{name}` would be one in SQL, which ignores the case of names"
            raise TreecError(message, hint="rename one of them")
    return Printer(dialect, rules, names)


def _strays(rules: RuleSet, printer: Printer) -> list[tuple[Input, str]]:
    return [
        (rules.columns[name], printer.fill(stray, name))
        for name, forms in printer.forms.items()
        for stray in dict.fromkeys(forms.strays)
    ]


def _stop(column: Input, stray: str, printer: Printer, dialect: Dialect) -> str:
    zone = f" in the zone {column.zone}" if column.zone else ""
    message = f"treec cannot read {_tame(column.name)} as a {column.type.compared_as}{zone}"
    return printer.fill(dialect.stop, column.name, t=stray, m=dialect.string(message))


def _case(plan: list[nesting.Branch], results: list[str], labels: Sequence[str], printer: Printer) -> list[When]:
    whens = []
    for branch in plan:
        test = [] if branch.test == ALWAYS else printer.terms(branch.test, branch.known)
        if isinstance(branch.result, int):
            whens.append(When(test, results[branch.result], _tame(labels[branch.result])))
        elif all(results[rule] == "NULL" for rule in branch.rules):  # PostgreSQL would take that CASE for text
            whens.append(When(test, "NULL"))
        else:
            whens.append(When(test, _case(branch.result, results, labels, printer)))
        if not test:
            break
    return whens


def _tame(text: str) -> str:
    """Without whatever could end a comment, or be rewritten inside one."""
    return re.sub(r"[^\w .,()<>=+-]", "_", text)
