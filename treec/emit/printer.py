"""The one printer of tests, for every target."""

import re
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType

from treec.emit.notation import Notation
from treec.emit.predicates import IsBlank, predicate_for
from treec.rules.ast import RuleSet
from treec.rules.conditions import And, Compare, IsMissing, Member, Not, Or, Pattern, Relation, Test, all_of, any_of
from treec.rules.lower import All, Formula, In, Subject
from treec.rules.types import Type
from treec.rules.values import ValueSet

# The values that each column can still have, inside a nested case.
Known = Mapping[Subject, ValueSet]
_LIKE = {"starts with": "{}%", "ends with": "%{}", "contains": "%{}%"}


class Printer:
    def __init__(self, notation: Notation, rules: RuleSet, names: Mapping[str, str]) -> None:
        """`names` has the target's expression for each column. A definition's may be added to `operands` later."""
        self.notation, self.rules, self._columns = notation, rules, rules.columns
        columns = (*rules.used_columns.values(), *rules.definitions)
        self.forms = {column.name: notation.forms_for(column, column.name in rules.untyped) for column in columns}
        self.operands = {name: notation.operand(self._columns[name], text) for name, text in names.items()}
        # The forms that have been written, for a target that must import what they call.
        self.used: set[str] = set()
        # The rules of a tree repeat a few tests many times over.
        self._predicate_for = cache(lambda test, maybe: predicate_for(test, self.forms, maybe))
        self._written = cache(self._write)

    def test(self, formula: Formula, known: Known = MappingProxyType({})) -> str:
        return " ".join(self.terms(formula, known))

    def terms(self, formula: Formula, known: Known = MappingProxyType({})) -> list[str]:
        """The test in pieces, between which a line may break. A column's guard stays beside its comparison."""
        if isinstance(formula, In):
            return [self._written(self._predicate(formula, known), None)]
        word = "and" if isinstance(formula, All) else "or"
        return self._chain(word, [self._written(self._predicate(part, known), word) for part in formula.parts])

    def fill(self, form: str, column: str, **others: str) -> str:
        zone = self._columns[column].zone
        return form.format(c=self.operands[column], z=zone and self.notation.outcome(zone), **others)

    def _predicate(self, formula: Formula, known: Known) -> Test:
        if isinstance(formula, In):
            return self._predicate_for(formula, formula.column not in known or known[formula.column].missing)
        return (all_of if isinstance(formula, All) else any_of)(*(self._predicate(p, known) for p in formula.parts))

    def _write(self, test: Test, within: str | None) -> str:
        """Every form binds more tightly than `and` and `or`. Where those two meet, brackets spare the reader."""
        operators = self.notation.operators
        if isinstance(test, And | Or):
            word = "and" if isinstance(test, And) else "or"
            text = " ".join(self._chain(word, [self._written(part, word) for part in test.parts]))
            return text if within in (None, word) else f"({text})"
        if isinstance(test, Not):  # lowering leaves one only before a pattern
            return operators["not"].format(self._written(test.part, None))
        forms = self.forms[test.column]
        match test:
            case IsBlank():
                return self._noted(forms.filled if test.negated else forms.blank, test.column)
            case IsMissing():
                return self._noted(forms.not_null if test.negated else forms.null, test.column)
            case Compare() if forms.true:
                return self._noted(forms.true if test.value else forms.false, test.column)
            case Pattern():
                return self._pattern(test)
            case Relation(left, op, right):
                return operators[op].format(x=self._compared(left), v=self._compared(right))
            case Member():
                operator = "not in" if test.negated else "in"
            case _:
                operator = test.op if isinstance(test, Compare) else "between"
        constants = [forms.literal.format(v=self.notation.constant(value)) for value in test.constants]
        return operators[operator].format(*constants, x=self.fill(forms.column, test.column), v=", ".join(constants))

    def _noted(self, form: str, column: str) -> str:
        self.used.add(form)
        return self.fill(form, column)

    def _compared(self, name: str) -> str:
        """A column that meets another column, and so has no constant beside it to make it a double."""
        forms = self.forms[name]
        is_bare = self._columns[name].type.compared_as is Type.NUMBER and forms.column == "{c}"
        double = self.notation.operators["double"].format("{c}")
        return self.fill(double if is_bare and not self.notation.is_plain else forms.column, name)

    def _pattern(self, pattern: Pattern) -> str:
        forms, text, string = self.forms[pattern.column], pattern.text, self.notation.constant
        escaped = re.sub(r"[%_[]", r"!\g<0>", text.replace("!", "!!")) if re.search(r"[%_[\\]", text) else None
        like = _LIKE[pattern.affix].format(escaped or text)
        fields = {"v": string(text), "n": len(text), "b": len(text.encode()), "p": string(like)}
        written = forms.patterns[pattern.affix].format(x=self.fill(forms.column, pattern.column), **fields)
        return f"{written} ESCAPE '!'" if escaped and "{p}" in forms.patterns[pattern.affix] else written

    def _chain(self, word: str, terms: list[str]) -> list[str]:
        if (most := self.notation.longest_chain) and len(terms) > most:
            groups = (self._chain(word, terms[start : start + most]) for start in range(0, len(terms), most))
            return self._chain(word, [f"({' '.join(group)})" for group in groups])
        return [terms[0], *(f"{self.notation.operators[word]} {term}" for term in terms[1:])]
