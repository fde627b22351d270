"""The rules that treec's own SQL follows after an edit, so that `diff` can show the rows that the edit changes.

Each definition that was edited is read again; the others stay. Guards are passed over, so the result is true only of
rows without blanks and sentinels, and never serves to prove that nothing has changed.
"""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from itertools import dropwhile
from typing import Any

from sqlglot import exp

from treec.emit.dialect import Dialect
from treec.emit.printer import Printer
from treec.emit.sql import value_of
from treec.emit.steps import step_for
from treec.rules.ast import RuleSet
from treec.rules.blanks import without_blanks
from treec.rules.definitions import answering, needs, type_of_expression
from treec.rules.expressions import Arithmetic, Column, Constant, Expression, Points
from treec.rules.reasons import explained
from treec.rules.statements import GAP, DecisionList, Definition, Input, Rule, Scorecard, names_in
from treec.rules.types import Type, Value, type_of
from treec.syntax.sql.arithmetic import OPERATORS
from treec.syntax.sql.case import translated
from treec.syntax.sql.constants import as_type, constant_of
from treec.syntax.sql.likeness import Likeness
from treec.syntax.sql.parsing import Parsed, bare, chained
from treec.syntax.sql.query import Found

_CHOICES = {exp.Least: "min", exp.Min: "min", exp.Greatest: "max", exp.Max: "max", exp.Coalesce: "coalesce"}
_OPERATORS = OPERATORS | _CHOICES | {exp.DateDiff: "-"}


class Unreadable(Exception):
    """The edit is more than the rule language can hold."""


def columns_of_query(tree: Any) -> dict[str, Any]:
    """What each SELECT of a chain adds, in order."""
    selects = [*(cte.this for cte in tree.ctes), tree] if isinstance(tree, exp.Select) else []
    return {item.alias: bare(item.this) for each in selects for item in each.expressions if isinstance(item, exp.Alias)}


class EditedRules:
    def __init__(
        self, rules: RuleSet, parsed: Parsed, dialect: Dialect, folded: bool, pairs: Iterable[tuple[Any, Any, bool]]
    ) -> None:
        """`pairs` has the nodes of the compiled and of the edited SQL that differ, as `Likeness` gives them."""
        self._rules, self._parsed, self._dialect, self._folded = rules, parsed, dialect, folded
        self._likeness = Likeness(parsed.semantics)
        self._definitions = {definition.name: definition for definition in rules.definitions}
        self._inputs = tuple(column for column in rules.columns.values() if not isinstance(column, Definition))
        self._before = {id(new): old for old, new, _ in pairs if old and new}
        # The definitions that are written out where they are used, by the keys of their trees.
        self._inline: dict[int, str] = {}

    def read(self, expected: Any, actual: Any) -> RuleSet:
        rules = self._rules
        if old := list(columns_of_query(expected).items()):
            new = columns_of_query(actual)
            if [name.lower() for name, _ in old] != [name.lower() for name in new]:
                raise Unreadable
            earlier = [definition for definition in rules.definitions if definition is not rules.passed_on]
            trees = [(was, now) for (_, was), now in zip(old, new.values(), strict=True)]
            for definition, (was, now) in zip(earlier, trees, strict=False):
                self._definitions[definition.name] = self._definition(definition, was, now)
            expected, actual = trees[len(earlier)]
        else:
            names = self._identifiers(rules.used_columns)
            sql = {name: value_of(name, rules, self._dialect, names) for name in self._definitions}
            self._inline = {self._likeness.key(self._tree(text)): name for name, text in sql.items()}
        if rules.passed_on:
            last = self._definition(rules.passed_on, expected, actual)
            del self._definitions[last.name]
            self._definitions[last.name], answer = last, rules.rules
        elif self._are_alike(expected, actual):
            answer = rules.rules
        else:
            answer = self._listed(self._named(actual, names_in(rules.rules)), rules.outcome_type)
        edited = RuleSet(answer, self._inputs, definitions=tuple(self._definitions.values()))
        needed = needs(edited, names_in(answer))
        return replace(edited, definitions=tuple(d for d in edited.definitions if d.name in needed))

    def explanations(self, expected: Any, actual: Any) -> tuple[str, RuleSet, RuleSet] | None:
        """If the first edit is to the `rule` column or a reason: that column, and its rules before and after."""
        old, new = columns_of_query(expected), columns_of_query(actual)
        trees = zip(old, old.values(), new.values(), strict=False)
        name, now = next(((name.lower(), now) for name, was, now in trees if not self._are_alike(was, now)), ("", None))
        added = [*dropwhile("rule".__ne__, map(str.lower, old))]
        if name not in added:
            return None
        whole = explained(self._rules, "rule", added[1:])
        self._definitions = {definition.name: definition for definition in whole.definitions}
        before = answering(whole, name)
        return name, before, replace(before, rules=self._listed(now, Type.TEXT))

    def _definition(self, definition: Definition, expected: Any, actual: Any) -> Definition:
        if self._are_alike(expected, actual):
            return definition
        tree = self._named(actual, definition.uses)
        if isinstance(definition.expression, DecisionList):
            listed = self._listed(tree, definition.type)
            return replace(definition, type=definition.type.compared_as, expression=DecisionList(listed))
        if isinstance(expected, exp.Case) and isinstance(tree, exp.Case) and expected.args.get("default"):  # of stops
            if [*map(self._likeness.key, expected.args["ifs"])] != [*map(self._likeness.key, actual.args["ifs"])]:
                raise Unreadable
            tree = bare(tree.args.get("default"))
        if isinstance(definition.expression, Scorecard):
            return replace(definition, type=Type.NUMBER, expression=self._scorecard(tree))
        let = replace(definition, expression=self._guess(tree))
        self._confirm(let, tree)
        return let

    def _named(self, node: Any, uses: list[str]) -> Any:
        """A copy, in which each definition that was written out is a column."""
        copy = exp.Paren(this=node.copy())
        pending = list(zip(node.iter_expressions(), copy.this.iter_expressions(), strict=True))
        while pending:
            part, twin = pending.pop()
            was = self._before.get(id(part), part)
            if (name := self._inline.get(self._likeness.key(was))) in uses and not isinstance(part, exp.Paren):
                definition = self._definition(self._definitions[name or ""], was, part)
                while self._definitions.setdefault(definition.name, definition) != definition:
                    definition = replace(definition, name=f"{definition.name}′")
                twin.replace(exp.column(definition.name, quoted=True))
            else:
                pending += zip(part.iter_expressions(), twin.iter_expressions(), strict=True)
        return bare(copy)

    def _listed(self, case: Any, gives: Type) -> tuple[Rule, ...]:
        if not isinstance(case, exp.Case):
            raise Unreadable
        columns = self._columns()
        known = RuleSet((), tuple(Input(column.name, column.type) for column in columns.values()))
        read = translated(Found(case, ""), self._parsed, gives, known).rules
        for name, column in read.columns.items():
            if name not in columns or isinstance(column, Definition):
                raise Unreadable
            is_compared = name not in read.only_tested_for_missing
            readings = [(each.type.compared_as, each.trimmed, each.zone) for each in (column, columns[name])]
            if is_compared and readings[0] != readings[1]:
                raise Unreadable
        listed = without_blanks(read, read.columns.keys()).rules
        results = (rule.result for rule in listed if rule.result not in (None, GAP))
        if not all(isinstance(each, Value) and each != "" and type_of(each) is gives.compared_as for each in results):
            raise Unreadable
        return tuple(Rule(rule.test, rule.outcome) for rule in listed)

    def _scorecard(self, tree: Any) -> Scorecard:
        scale = Decimal(1)
        if isinstance(tree, exp.Div):
            scale, tree = self._number(tree.expression), bare(tree.this)
        base, *cases = chained(tree, exp.Add)
        if scale != 1 and (not isinstance(base, exp.Cast) or scale != 10 ** scale.adjusted()):
            raise Unreadable
        lines = []
        for case in cases:
            match self._listed(case, Type.INTEGER):
                case (Rule(test, int(points)), Rule(None, 0)):
                    lines.append(Rule(test, Points(points / scale)))
                case _:
                    raise Unreadable
        return Scorecard(self._number(base) / scale, tuple(lines))

    def _number(self, node: Any) -> Decimal:
        known = constant_of(node, self._parsed.semantics)
        if not known or not isinstance(known.value, int | float) or known.value % 1 != 0:
            raise Unreadable
        return Decimal(int(known.value))

    def _guess(self, node: Any) -> Expression:
        """The arithmetic, with whatever else stands around its operands taken for a guard."""
        node = bare(node)
        if node is None:
            raise Unreadable
        if isinstance(node, exp.Column):
            return Column(self._column_named(node.name))
        if (known := constant_of(node, self._parsed.semantics)) and known.value is not None:
            value = as_type(known.value, Type.DATE)
            if isinstance(value, str | bool):
                raise Unreadable
            return Constant(value)
        parts = [part for part in node.iter_expressions() if not isinstance(part, exp.Var | exp.Interval)]
        if type(node) in _OPERATORS and not (isinstance(node, exp.Add) and parts[1:] == []):
            return Arithmetic(_OPERATORS[type(node)], tuple(map(self._guess, parts)))
        if isinstance(node, exp.Case):
            return self._guess(node.args["ifs"][0].args["true"])
        return self._guess(node.args.get("false") if isinstance(node, exp.If) else next(iter(parts), None))

    def _confirm(self, let: Definition, tree: Any) -> None:
        """A guess is right if it compiles to the very same SQL."""
        rules = RuleSet((), self._inputs, definitions=tuple((self._definitions | {let.name: let}).values()))
        assert isinstance(let.expression, Expression)
        compiled = self._tree(step_for(let, Printer(self._dialect, rules, self._identifiers(rules.columns))).expression)
        if type_of_expression(let.expression, rules.columns) is not let.type or not self._are_alike(compiled, tree):
            raise Unreadable

    def _column_named(self, written: str) -> str:
        names = [name for name in self._columns() if name.lower() == written.lower()]
        if len(names) != 1 or not self._columns()[names[0]].type.is_ordered:
            raise Unreadable
        return names[0]

    def _columns(self) -> dict[str, Input]:
        return {**self._rules.columns, **self._definitions}

    def _identifiers(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self._dialect.identifier(name, self._folded) for name in names}

    def _tree(self, sql: str) -> Any:
        return Parsed(sql, self._parsed.semantics).statements[0]

    def _are_alike(self, first: Any, second: Any) -> bool:
        return self._likeness.key(first) == self._likeness.key(second)
