"""The reasons for an answer, as a plan that every target follows.

If the deciding rule tests a score, the reasons are those of the score's rules that hold and add points, most points
first, each text once. If it tests none, or none of those rules holds, the reason is the deciding rule's own.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, Member, Op, all_of
from treec.rules.expressions import Expression
from treec.rules.statements import DecisionList, Definition, Rule, Scorecard, names_in
from treec.rules.types import Type
from treec.rules.words import Wording


class Contribution(NamedTuple):
    """A rule of a score that adds points."""

    score: str
    rule: Rule
    reason: str


class Grounds(NamedTuple):
    """What one rule of the answer goes by."""

    scores: list[str]
    # An `otherwise` has none, unless it says `because`.
    own: str | None


def contributions(rules: RuleSet) -> list[Contribution]:
    """Most points first, and then in the order of the file."""
    scores = (d for d in rules.definitions if isinstance(d.expression, Scorecard))
    adding = ((score.name, rule) for score in scores for rule in score.rules if rule.points > 0)
    ranked, wording = sorted(adding, key=lambda pair: -pair[1].points), Wording(rules)
    return [Contribution(score, rule, _reason_of(rule, wording) or "") for score, rule in ranked]


def grounds(rules: RuleSet) -> list[Grounds]:
    """For each rule of the answer."""
    wording = Wording(rules)
    return [
        Grounds(_scores_in(names_in([rule]), rules) if rules.definitions else [], _reason_of(rule, wording))
        for rule in rules.rules
    ]


def explained(rules: RuleSet, label: str, reasons: Sequence[str]) -> RuleSet:
    """With more definitions under these names: the deciding rule's label, and each reason in turn."""
    labelled = tuple(Rule(rule.test, name) for rule, name in zip(rules.rules, rules.labels, strict=True))
    lists, plan = {label: labelled}, dict(zip(rules.labels, grounds(rules), strict=True))
    ranked = contributions(rules)
    most = len({each.reason for each in ranked})
    for at, name in enumerate(reasons):
        found = [
            Rule(all_of(Member(label, deciders), rule.test, *(Compare(r, Op.NE, text) for r in reasons[:at])), text)
            for score, rule, text in (ranked if at < most else ())
            if rule.test and (deciders := tuple(each for each in plan if score in plan[each].scores))
        ]
        found += [Rule(Compare(label, Op.EQ, each), own) for each, (_, own) in plan.items() if own and not at]
        lists[name] = (*found, Rule(None, None))
    added = (Definition(name, Type.TEXT, expression=DecisionList(listed)) for name, listed in lists.items())
    return replace(rules, definitions=(*rules.definitions, *added))


def _reason_of(rule: Rule, wording: Wording) -> str | None:
    return rule.because or (wording(rule.test) if rule.test else None)


def _scores_in(names: list[str], rules: RuleSet) -> list[str]:
    """Those that are named, or that a named `let` is computed from."""
    scores = []
    for column in map(rules.columns.__getitem__, names):
        if isinstance(column, Definition) and isinstance(column.expression, Scorecard):
            scores.append(column.name)
        elif isinstance(column, Definition) and isinstance(column.expression, Expression):
            scores += _scores_in(column.uses, rules)
    return list(dict.fromkeys(scores))
