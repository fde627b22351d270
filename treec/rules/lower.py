"""What a test means: and/or over `column in set of values`.

`not` and SQL's three-valued logic exist here alone. A test is lowered to the rows on which it is true or, under an odd
number of `not`s, false; a comparison with a missing value is neither. So

    not (age < 18 or region is north)      becomes      All(In(age, 18 and up), In(region, all but north))

with missing in neither set. A comparison of two columns is a set of the values of a `Pair`, a pattern is one of a
`Match`, and an order among texts becomes a list. The evaluator, the checker and the printer all start from this form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeAlias

from treec.rules.ast import RuleSet
from treec.rules.conditions import (
    Affix,
    And,
    Between,
    Compare,
    Condition,
    IsMissing,
    Member,
    Not,
    Op,
    Or,
    Pattern,
    Relation,
    Test,
    all_of,
    parts_of,
)
from treec.rules.statements import Input, Rule
from treec.rules.types import Type
from treec.rules.values import Choices, Cut, Ranges, ValueSet


class Pair(NamedTuple):
    """Two columns of one type, as one number: below 0 if the left is less, 0 if they are equal, and else above 0.

    Texts that differ give any number but 0. It is missing if either column is.
    """

    left: str
    right: str


class Match(NamedTuple):
    """Whether a text column has some text at its start, at its end or anywhere. It is missing if the column is."""

    column: str
    affix: Affix
    text: str


Subject: TypeAlias = str | Pair | Match


@dataclass(frozen=True, slots=True)
class In:
    """Holds where the subject has one of the values."""

    column: Subject
    values: ValueSet

    @property
    def name(self) -> str:
        """The column, where it is known to be a plain one, as in what the learners make."""
        assert isinstance(self.column, str)
        return self.column


@dataclass(frozen=True, slots=True)
class All:
    """Holds where every part does, so always if there is none."""

    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Some:
    """Holds where any part does, so never if there is none."""

    parts: tuple[Formula, ...]


Formula: TypeAlias = In | All | Some
ALWAYS = All(())


def lower_rules(rules: RuleSet, of: Iterable[Rule] | None = None) -> list[Formula]:
    """One formula for each rule of the answer, or `of` a definition. That of `otherwise` is `ALWAYS`.

    They are over values as a row holds them, sentinels too.
    """
    return list(map(lowering(rules.columns), rules.rules if of is None else of))


def lowering(columns: Mapping[str, Input]) -> Callable[[Rule], Formula]:
    """The same for rule after rule. Equal tests get one formula."""
    has_sentinels = any(column.sentinels for column in columns.values())
    formulas: dict[tuple[int, ...], Formula] = {}

    # The rules of a tree repeat a few conditions many times over.
    @cache
    def lower_part(part: Test) -> Formula:
        return _with_sentinels(lower(part, columns), columns) if has_sentinels else lower(part, columns)

    def lower_rule(rule: Rule) -> Formula:
        parts = list(map(lower_part, parts_of(rule.test)))
        if (key := tuple(map(id, parts))) not in formulas:
            formulas[key] = join(All, parts)
        return formulas[key]

    return lower_rule


def lower(test: Test, columns: Mapping[str, Input], truth: bool = True) -> Formula:
    """The rows on which `test` is `truth`, rather than the opposite or unknown."""
    if isinstance(test, Not):
        return lower(test.part, columns, not truth)
    if isinstance(test, And | Or):
        kind = All if isinstance(test, And) == truth else Some
        return join(kind, [lower(part, columns, truth) for part in test.parts])
    column = columns[test.column]
    if isinstance(test, Relation) and (column.type is Type.BOOLEAN or (column.order and test.op.is_order)):
        return _by_cases(test, column, truth)
    subject, values = _subject_and_values(test, column)
    if not truth:
        values = ~values if isinstance(test, IsMissing) else replace(~values, missing=False)
    return In(subject, values)


def join(kind: type[All | Some], formulas: Iterable[Formula]) -> Formula:
    """Flatten, and merge the tests on one column into the first of them."""
    parts: list[Formula] = []
    # By column: the position of its first test, and the values of each.
    tests: dict[Subject, tuple[int, list[ValueSet]]] = {}
    for formula in formulas:
        for part in formula.parts if isinstance(formula, kind) else (formula,):
            if not isinstance(part, In):
                parts.append(part)
            elif part.column not in tests:
                tests[part.column] = len(parts), [part.values]
                parts.append(part)
            else:
                tests[part.column][1].append(part.values)
    for column, (index, sets) in tests.items():
        if len(sets) > 1:
            parts[index] = In(column, _merged(kind, sets))
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def _merged(kind: type[All | Some], sets: list[ValueSet]) -> ValueSet:
    """By halves: to add one set at a time would take the square of their number."""
    if len(sets) == 1:
        return sets[0]
    first, second = _merged(kind, sets[: len(sets) // 2]), _merged(kind, sets[len(sets) // 2 :])
    return first & second if kind is All else first | second


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, All) else (formula,)


def complement(formula: Formula) -> Formula:
    """All other rows, those where a test is unknown included."""
    if isinstance(formula, In):
        return In(formula.column, ~formula.values)
    return join(Some if isinstance(formula, All) else All, map(complement, formula.parts))


def columns_behind(subject: Subject) -> tuple[str, ...]:
    return (subject,) if isinstance(subject, str) else subject if isinstance(subject, Pair) else (subject.column,)


def memberships(formula: Formula) -> Iterator[In]:
    if isinstance(formula, In):
        yield formula
    else:
        for part in formula.parts:
            yield from memberships(part)


def rewritten(formula: Formula, change: Callable[[In], ValueSet]) -> Formula:
    """With each set of values replaced by what `change` makes of it."""
    if isinstance(formula, In):
        return In(formula.column, change(formula))
    return type(formula)(tuple(rewritten(part, change) for part in formula.parts))


def _with_sentinels(formula: Formula, columns: Mapping[str, Input]) -> Formula:
    """A value that is declared missing goes wherever missing goes, so no target has to know of it."""
    if not isinstance(formula, In):
        return join(type(formula), (_with_sentinels(part, columns) for part in formula.parts))
    behind = (columns[name] for name in columns_behind(formula.column))
    sentinels = [In(c.name, _true_for(Member(c.name, c.sentinels), c.type)) for c in behind if c.sentinels]
    if formula.values.missing:
        return join(Some, [formula, *sentinels])
    others = (In(each.column, replace(~each.values, missing=False)) for each in sentinels)
    return join(All, [formula, *others])


def _by_cases(relation: Relation, column: Input, truth: bool) -> Formula:
    """Two booleans, or two texts with an order, compared value by value."""
    left, right = relation.column, relation.other
    columns = {left: column, right: replace(column, name=right)}
    cases = [
        (Compare(left, Op.EQ, value), Compare(right, relation.op.mirrored, value))
        for value in column.order or (False, True)
    ]
    formulas = [join(All, [lower(this, columns), lower(that, columns, truth)]) for this, that in cases]
    if column.order and not truth:  # a text that is not listed fails every comparison
        unlisted = all_of(Member(left, column.order, negated=True), IsMissing(right, negated=True))
        formulas.append(lower(unlisted, columns))
    return join(Some, formulas)


def _subject_and_values(condition: Condition, column: Input) -> tuple[Subject, ValueSet]:
    if isinstance(condition, Pattern):
        return Match(column.name, condition.affix, condition.text), Choices(frozenset({True}), boolean=True)
    if isinstance(condition, Relation):
        left, right = sorted((condition.column, condition.other))
        op = condition.op if left == condition.column else condition.op.mirrored
        return Pair(left, right), _true_for(Compare("", op, 0.0), Type.NUMBER)
    if column.order and (isinstance(condition, Between) or (isinstance(condition, Compare) and condition.op.is_order)):
        ranks = [float(column.order.index(value)) for value in condition.constants]
        by_rank = Between("", *ranks) if isinstance(condition, Between) else replace(condition, value=ranks[0])
        passing = _true_for(by_rank, Type.NUMBER)
        return column.name, Choices(frozenset(value for rank, value in enumerate(column.order) if rank in passing))
    return column.name, _true_for(condition, column.type)


def _true_for(condition: Compare | Member | Between | IsMissing, kind: Type) -> ValueSet:
    if isinstance(condition, Between):
        low, high = Cut(condition.low, after=False), Cut(condition.high, after=True)
        return Ranges((low, high) if low < high else ())
    if isinstance(condition, Compare) and condition.op not in (Op.EQ, Op.NE):
        cut = Cut(condition.value, after=condition.op in (Op.LE, Op.GT))
        return Ranges((cut,), from_below=condition.op in (Op.LT, Op.LE))
    missing = isinstance(condition, IsMissing)
    listed = frozenset(condition.constants)
    values: ValueSet
    if kind.is_ordered:
        values = Ranges(tuple(sorted(Cut(value, after) for value in listed for after in (False, True))), False, missing)
    else:
        values = Choices(listed, False, missing, boolean=kind is Type.BOOLEAN)
    negated = condition.op is Op.NE if isinstance(condition, Compare) else condition.negated
    return replace(~values, missing=False) if negated else values
