"""Rules as a SQL CASE, alone or in a SELECT."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from treec.emit import nesting
from treec.emit.dialect import REWRITTEN, Dialect, dialect_named
from treec.emit.printer import Printer
from treec.emit.render import Program, render
from treec.emit.steps import Step, step_for
from treec.errors import TreecError
from treec.limits import MAX_RULE_FILE_CHARACTERS
from treec.notices import Notice
from treec.options import EmittingOptions, refuse_others
from treec.rules.ast import RuleSet
from treec.rules.definitions import needs
from treec.rules.lower import ALWAYS, Formula, lower_rules, memberships
from treec.rules.reasons import explained
from treec.rules.statements import Definition, Input, names_in


class When(NamedTuple):
    """A branch of a CASE. It has no `test` if it is the ELSE."""

    test: list[str]
    result: str | list[When]
    label: str = ""


def render_sql(program: Program, options: EmittingOptions) -> str:
    rules, dialect = program.rules, dialect_named(options.dialect, options.plain)
    names = _names(rules, dialect, options.fold_names)
    plan = nesting.nested(program.formulas, dialect.max_depth) if options.nest else nesting.flat(program.formulas)
    if options.from_table is None:
        refuse_others({"as_name": options.as_name, "reasons": options.reasons}, (), "SQL without --from")
        printer = _inlining(rules, dialect, names)
        used = needs(rules, names_in(rules.rules))
        answer = _answer(rules, plan, printer, _stops(used, printer, dialect), dialect)
        return program.render("sql.j2", dialect=dialect, expression=answer, selects=())
    # BigQuery takes a bare name for the table's alias before it takes it for a column.
    alias = next(name for n in count() if (name := "t" + "_" * n) not in map(str.lower, rules.columns))
    selects = _selects(rules, plan, names, dialect, options)
    twins = [name for select in selects[:-1] for name in select] if dialect.renames_twins else []
    return program.render(
        "sql.j2", dialect=dialect, selects=selects, table=options.from_table, alias=alias, twins=twins
    )


def _selects(
    rules: RuleSet, plan: list[nesting.Branch], names: dict[str, str], dialect: Dialect, options: EmittingOptions
) -> list[dict[str, str]]:
    """The columns that each SELECT in a chain adds to those of the one before, so that each is computed once."""
    reasons = [f"reason_{at + 1}" for at in range(options.reasons or 0)]
    added = [options.as_name or "prediction", "rule", *reasons]
    earlier = [definition for definition in rules.definitions if definition is not rules.passed_on]
    if taken := {*map(str.lower, added)} & {*(d.name.lower() for d in earlier), *(rules.columns if reasons else ())}:
        raise TreecError(f"the SELECT would have two columns called `{min(taken)}`", hint="rename the one in the rules")
    whole = explained(rules, "rule", reasons) if reasons else rules
    names = names | {d.name: dialect.identifier(d.name, options.fold_names) for d in earlier}
    printer = _printer(whole, dialect, names | {name: dialect.identifier(name, True) for name in added[1:] if reasons})

    def computed(definition: Definition) -> str:
        return _value(step_for(definition, printer), _stops(definition.uses, printer, dialect), dialect)

    selects = [{names[definition.name]: computed(definition)} for definition in earlier]
    if rules.passed_on:
        printer.operands[rules.passed_on.name] = _inline(step_for(rules.passed_on, printer), dialect)
    stops = _stops(rules.passed_on.uses if rules.passed_on else names_in(rules.rules), printer, dialect)
    labels = _case(plan, [*map(dialect.string, rules.labels)], [""] * len(rules.rules), printer)
    answer = {added[0]: _answer(rules, plan, printer, stops, dialect), "rule": _written(labels, stops, dialect)}
    selects.append({dialect.identifier(name, name != options.as_name): sql for name, sql in answer.items()})
    return selects + [{printer.operands[d.name]: computed(d)} for d in whole.definitions if d.name in reasons]


def rule_index(rules: RuleSet, dialect: Dialect, operands: Mapping[str, str]) -> str:
    """SQL for the index of the deciding rule, or `len(rules.rules)` in a gap. The operands must have their types."""
    formulas = [*lower_rules(rules), ALWAYS]
    indices, plan = [str(index) for index in range(len(formulas))], nesting.nested(formulas, dialect.max_depth)
    return _written(_case(plan, indices, [""] * len(indices), _inlining(rules, dialect, operands)), [], dialect)


def value_of(name: str, rules: RuleSet, dialect: Dialect, operands: Mapping[str, str]) -> str:
    """SQL for the value of a definition. The operands must have their types."""
    return _inlining(rules, dialect, operands).operands[name]


def plain_trial(rules: RuleSet, guarded: Dialect, plain: Dialect, table: str) -> str:
    """A query that counts a table's rows, those that break what plain SQL assumes, and those that it gets wrong."""
    names = _names(rules, guarded)
    careful, careless = _inlining(rules, guarded, names), _inlining(rules, plain, names)
    tests: dict[Formula, None] = {
        test: None for formula in lower_rules(rules, rules.all_rules) for test in memberships(formula)
    }
    return render(
        "plain_trial.j2",
        strays=[stray for _, stray in _strays(names, careful)],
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


def _inlining(rules: RuleSet, dialect: Dialect, names: Mapping[str, str]) -> Printer:
    """A printer that writes each definition out wherever it is used."""
    printer = _printer(rules, dialect, names)
    for definition in rules.definitions:
        printer.operands[definition.name] = sql = _inline(step_for(definition, printer), dialect)
        if len(sql) > MAX_RULE_FILE_CHARACTERS:
            message = f"with its definitions written out, `{definition.name}` is too long"
            raise TreecError(message, hint="give --from TABLE, which computes each definition once")
    return printer


def _inline(step: Step, dialect: Dialect) -> str:
    is_bracketed = step.kind == "output" or (step.kind == "score" and step.scale == 1)
    return _value(step, [], dialect) if is_bracketed else f"({_value(step, [], dialect)})"


def _answer(rules: RuleSet, plan: list[nesting.Branch], printer: Printer, stops: list[str], dialect: Dialect) -> str:
    if rules.passed_on:
        return _written([When([], printer.operands[rules.passed_on.name])], stops, dialect, is_value=True)
    outcomes = [dialect.outcome(rule.outcome) for rule in rules.rules]
    return _written(_case(plan, outcomes, rules.labels, printer), stops, dialect)


def _value(step: Step, stops: list[str], dialect: Dialect) -> str:
    """A definition as one expression."""
    if step.kind == "output":
        whens = [When(line.test, dialect.outcome(line.result), _tame(line.label)) for line in step.lines]
        if all(line.result is None for line in step.lines):  # NULL alone has no type
            whens.insert(0, When([dialect.never], dialect.string("none")))
        return _written(whens, stops, dialect)
    # A sum of small whole numbers is exact as it is, and is wanted as a whole number.
    is_small = step.scale == 1 and abs(step.base) + sum(abs(line.points) for line in step.lines) < 2**31
    base = str(step.base) if is_small else dialect.operators["double"].format(step.base)
    lines = [(line.test, line.points, _tame(line.label)) for line in step.lines]
    sql = step.expression or render("sum.j2", base=base, lines=lines, scale=step.scale).rstrip()
    return _written([When([], sql)], stops, dialect, is_value=True)


def _written(whens: list[When], stops: list[str], dialect: Dialect, is_value: bool = False) -> str:
    """A value needs a CASE only for its stops."""
    if is_value and not stops:
        return str(whens[0].result)
    return render("case.j2", whens=whens, stops=stops, dialect=dialect).rstrip()


def _strays(names: Collection[str], printer: Printer) -> list[tuple[Input, str]]:
    return [
        (column, printer.fill(stray, name))
        for name, column in printer.rules.used_columns.items()
        for stray in dict.fromkeys(printer.forms[name].strays if name in names else ())
    ]


def _stops(names: Collection[str], printer: Printer, dialect: Dialect) -> list[str]:
    stops = []
    for column, stray in _strays(names, printer):
        zone = f" in the zone {column.zone}" if column.zone else ""
        message = f"treec cannot read {_tame(column.name)} as a {column.type.compared_as}{zone}"
        stops.append(printer.fill(dialect.stop, column.name, t=stray, m=dialect.string(message)))
    return stops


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
