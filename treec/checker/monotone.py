"""`assert more X never raises Y`, as a question about one wider row: the inputs, and a second value of X."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from treec.checker.boxes import ordinary
from treec.checker.derived import (
    Derivation,
    Sum,
    as_compared,
    derivations,
    primed,
    sources_of,
    with_answer_derived,
    with_sources_renamed,
)
from treec.checker.rule_list import RuleList
from treec.checker.solver import Budget
from treec.checker.space import Region, Replayed, Row, Space
from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, Member, Op, Relation, Test, all_of, any_of
from treec.rules.definitions import answer_name
from treec.rules.lower import lower
from treec.rules.statements import DecisionList, Definition, Monotone
from treec.rules.types import Outcome, Value


class Refutation(NamedTuple):
    """The row with less, the row with more, and what each gets. Both are empty if no such rows were found."""

    rows: tuple[Row, ...] = ()
    values: tuple[Outcome, ...] = ()


def refutations(rules: RuleSet, budget: Budget) -> Iterator[tuple[Monotone, Refutation]]:
    """The claims that are not proved."""
    derived = derivations(rules) if rules.monotone else {}
    for claim in rules.monotone:
        # Proof needs only the rules of a score that can tell the two rows apart. An example needs its whole value.
        shorter = _with_idle_terms_dropped(derived, claim)
        if shorter != derived and _refutation(rules, shorter, claim, budget) is None:
            continue
        if (refuted := _refutation(rules, dict(derived), claim, budget)) is not None:
            yield claim, refuted


def _with_idle_terms_dropped(derived: dict[str, Derivation], claim: Monotone) -> dict[str, Derivation]:
    if not isinstance(score := derived.get(claim.target), Sum):
        return derived
    moving = {claim.column}
    for name, derivation in derived.items():
        moving.update([name] * (name != claim.target and not moving.isdisjoint(sources_of(derivation))))
    terms = (term for term in score.terms if not moving.isdisjoint(sources_of(replace(score, terms=(term,)))))
    return derived | {claim.target: replace(score, terms=tuple(terms))}


def _refutation(rules: RuleSet, derived: dict[str, Derivation], claim: Monotone, budget: Budget) -> Refutation | None:
    """None if the claim is proved."""
    columns, target = dict(rules.columns), claim.target
    if target == answer_name(rules):
        target, outcomes = with_answer_derived(rules, columns, derived), rules.output.outcomes if rules.output else ()
    else:
        column = columns[target]
        assert isinstance(column, Definition)
        outcomes = column.expression.outcomes if isinstance(column.expression, DecisionList) else ()

    second: dict[str, str] = {}
    for name in (claim.column, *derived):
        if name == claim.column or any(source in second for source in sources_of(derived[name])):
            second[name] = primed(name, columns)
            columns[second[name]] = replace(columns[name], name=second[name])
            if name in derived:
                derived[second[name]] = with_sources_renamed(derived[name], second)
    if target not in second:
        return None

    low, high = (second[target], target) if claim.is_rising else (target, second[target])
    test = all_of(Relation(claim.column, Op.LT, second[claim.column]), _is_lower(low, high, outcomes))
    formula = lower(test, columns)
    space = Space(columns, [formula], True, derived)
    point = ordinary(space, space.region(formula), RuleList(space, [Region({})], [None], budget).any_point)
    if not isinstance(point, Replayed):
        return None if point is None else Refutation()
    less = space.row(point) or {}
    more = less.pop(second[claim.column])
    return Refutation((less, less | {claim.column: more}), (point.values[target], point.values[second[target]]))


def _is_lower(low: str, high: str, outcomes: tuple[Value, ...]) -> Test:
    """Outcomes are in the order in which they are listed. A missing value is neither lower nor higher."""
    if len(listed := tuple(map(as_compared, outcomes))) < 2:
        return Relation(low, Op.LT, high) if not listed else all_of(Member(low, listed), Member(low, listed, True))
    return any_of(*(all_of(Member(low, listed[:at]), Compare(high, Op.EQ, listed[at])) for at in range(1, len(listed))))
