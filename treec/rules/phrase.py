"""A test in the words of the rule language."""

from collections.abc import Container

from treec.rules.ast import And, Between, Compare, IsMissing, Member, Not, Or, RuleSet, Test, Value
from treec.rules.spelling import quote, spell


def phrase(test: Test, rules: RuleSet) -> str:
    return " ".join(terms(test, rules))


def terms(test: Test, rules: RuleSet) -> list[str]:
    """The test in pieces, between which a line may break."""
    first, *others = (_term(part, rules) for part in (test.parts if isinstance(test, And | Or) else (test,)))
    return [first, *(f"{'and' if isinstance(test, And) else 'or'} {term}" for term in others)]


def _term(test: Test, rules: RuleSet) -> str:
    match test:
        case Compare(column, op, value):
            return f"{spell(column)} {op} {_constant(value, rules.columns)}"
        case Member(column, values, negated):
            return f"{spell(column)} {'not ' * negated}in ({', '.join(_constant(v, rules.columns) for v in values)})"
        case Between(column, low, high):
            return f"{spell(column)} between {spell(low)} and {spell(high)}"
        case IsMissing(column, negated):
            return f"{spell(column)} is {'not ' * negated}missing"
        case Not(part):
            return f"not ({phrase(part, rules)})"
        case And() | Or():
            return f"({phrase(test, rules)})"


def _constant(value: Value, inputs: Container[str]) -> str:
    """A bare word would be taken for the input of that name."""
    return quote(value) if isinstance(value, str) and value in inputs else spell(value)
