"""Rules as a SQL CASE, alone or in a SELECT."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple, Self

from treec.emit import nesting
from treec.emit.dialect import REWRITTEN, Dialect, dialect_named
from treec.emit.printer import Printer
from treec.emit.render import Program, render
from treec.emit.steps import step_for
from treec.errors import TreecError
from treec.limits import MAX_RULE_FILE_CHARACTERS
from treec.notices import Notice
from treec.options import EmittingOptions, refuse_others
from treec.rules.ast import RuleSet
from treec.rules.definitions import needs
from treec.rules.lower import ALWAYS, lower_rules, memberships
from treec.rules.reasons import explained
from treec.rules.statements import DecisionList, Definition, Input, Scorecard, names_in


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
        printer = _SqlPrinter(dialect, rules, names).inlining()
        answer = printer.answer(plan, printer.stops(needs(rules, names_in(rules.rules))))
        return program.render("sql.j2", dialect=dialect, expression=answer, selects=())
    # BigQuery takes a bare name for the table's alias before it takes it for a column.
    alias = next(name for n in count() if (name := "t" + "_" * n) not in map(str.lower, rules.columns))
    selects = _selects(rules, plan, names, dialect, options)
    return program.render("sql.j2", dialect=dialect, selects=selects, table=options.from_table, alias=alias)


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
    names |= {name: dialect.identifier(name, True) for name in added[1:] if reasons}
    printer = _SqlPrinter(dialect, whole, names)
    selects = [{names[each.name]: printer.value(each, printer.stops(each.uses))} for each in earlier]
    if rules.passed_on:
        printer.operands[rules.passed_on.name] = printer.inline(rules.passed_on)
    stops = printer.stops(rules.passed_on.uses if rules.passed_on else names_in(rules.rules))
    labels = printer.case(printer.whens(plan, [*map(dialect.string, rules.labels)]), stops)
    answer = {added[0]: printer.answer(plan, stops), "rule": labels}
    selects.append({dialect.identifier(name, name != options.as_name): sql for name, sql in answer.items()})
    explaining = (each for each in whole.definitions if each.name in reasons)
    return selects + [{names[each.name]: printer.value(each, printer.stops(each.uses))} for each in explaining]


def rule_index(rules: RuleSet, dialect: Dialect, operands: Mapping[str, str]) -> str:
    """SQL for the index of the deciding rule, or `len(rules.rules)` in a gap. The operands must have their types."""
    formulas, printer = [*lower_rules(rules), ALWAYS], _SqlPrinter(dialect, rules, operands).inlining()
    return printer.case(printer.whens(nesting.nested(formulas, dialect.max_depth), [*map(str, range(len(formulas)))]))


def value_of(name: str, rules: RuleSet, dialect: Dialect, operands: Mapping[str, str]) -> str:
    """SQL for the value of a definition. The operands must have their types."""
    return _SqlPrinter(dialect, rules, operands).inlining().operands[name]


def plain_trial(rules: RuleSet, guarded: Dialect, plain: Dialect, table: str) -> str:
    """A query that counts a table's rows, those that break what plain SQL assumes, and those that it gets wrong."""
    names = _names(rules, guarded)
    careful, careless = (_SqlPrinter(dialect, rules, names).inlining() for dialect in (guarded, plain))
    tests = dict.fromkeys(test for formula in lower_rules(rules, rules.all_rules) for test in memberships(formula))
    return render(
        "plain_trial.j2",
        strays=[stray for _, stray in careful.strays(names)],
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


class _SqlPrinter(Printer):
    """Prints whole CASEs, and definitions, as well as tests."""

    notation: Dialect

    def __init__(self, dialect: Dialect, rules: RuleSet, names: Mapping[str, str]) -> None:
        seen: dict[str, str] = {}
        for name, identifier in names.items():
            is_caseless = not dialect.fold or identifier.isidentifier()
            if (other := seen.setdefault(identifier.lower() if is_caseless else identifier, name)) != name:
                message = f"the columns `{other}` and `{name}` would be one in SQL, which ignores the case of names"
                raise TreecError(message, hint="rename one of them")
        super().__init__(dialect, rules, names)

    def inlining(self) -> Self:
        """From now on, write each definition out wherever it is used."""
        for definition in self.rules.definitions:
            self.operands[definition.name] = sql = self.inline(definition)
            if len(sql) > MAX_RULE_FILE_CHARACTERS:
                message = f"with its definitions written out, `{definition.name}` is too long"
                raise TreecError(message, hint="give --from TABLE, which computes each definition once")
        return self

    def inline(self, definition: Definition) -> str:
        body = definition.expression
        is_bracketed = isinstance(body, DecisionList) or (isinstance(body, Scorecard) and body.scale == 1)
        return self.value(definition) if is_bracketed else f"({self.value(definition)})"

    def answer(self, plan: list[nesting.Branch], stops: Sequence[str]) -> str:
        if self.rules.passed_on:
            return self._after(stops, self.operands[self.rules.passed_on.name])
        outcomes = [self.notation.outcome(rule.outcome) for rule in self.rules.rules]
        return self.case(self.whens(plan, outcomes, self.rules.labels), stops)

    def value(self, definition: Definition, stops: Sequence[str] = ()) -> str:
        """A definition as one expression."""
        step, dialect = step_for(definition, self), self.notation
        if step.kind == "output":
            whens = [When(line.test, dialect.outcome(line.result), _tame(line.label)) for line in step.lines]
            if all(line.result is None for line in step.lines):  # NULL alone has no type
                whens.insert(0, When([dialect.never], dialect.string("none")))
            return self.case(whens, stops)
        # A sum of small whole numbers is exact as it is, and is wanted as a whole number.
        is_small = step.scale == 1 and abs(step.base) + sum(abs(line.points) for line in step.lines) < 2**31
        base = str(step.base) if is_small else dialect.operators["double"].format(step.base)
        lines = [(line.test, line.points, _tame(line.label)) for line in step.lines]
        sql = step.expression or render("sum.j2", base=base, lines=lines, scale=step.scale).rstrip()
        return self._after(stops, sql)

    def _after(self, stops: Sequence[str], value: str) -> str:
        return self.case([When([], value)], stops) if stops else value

    def case(self, whens: list[When], stops: Sequence[str] = ()) -> str:
        return render("case.j2", whens=whens, stops=stops, dialect=self.notation).rstrip()

    def whens(self, plan: list[nesting.Branch], results: list[str], labels: Sequence[str] = ()) -> list[When]:
        whens = []
        for branch in plan:
            test = [] if branch.test == ALWAYS else self.terms(branch.test, branch.known)
            if isinstance(branch.result, int):
                whens.append(When(test, results[branch.result], _tame(labels[branch.result]) if labels else ""))
            elif all(results[rule] == "NULL" for rule in branch.rules):  # PostgreSQL would take that CASE for text
                whens.append(When(test, "NULL"))
            else:
                whens.append(When(test, self.whens(branch.result, results, labels)))
            if not test:
                break
        return whens

    def strays(self, names: Collection[str]) -> Iterator[tuple[Input, str]]:
        for column in (column for column in self.rules.used_columns.values() if column.name in names):
            for stray in dict.fromkeys(self.forms[column.name].strays):
                yield column, self.fill(stray, column.name)

    def stops(self, names: Collection[str]) -> list[str]:
        stops = []
        for column, stray in self.strays(names):
            zone = f" in the zone {column.zone}" if column.zone else ""
            message = f"treec cannot read {_tame(column.name)} as a {column.type.compared_as}{zone}"
            stops.append(self.fill(self.notation.stop, column.name, t=stray, m=self.notation.string(message)))
        return stops


def _tame(text: str) -> str:
    """Without whatever could end a comment, or be rewritten inside one."""
    return re.sub(r"[^\w .,()<>=+-]", "_", text)
