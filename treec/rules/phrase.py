"""Tests and expressions in the words of the rule language."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from treec.rules.ast import RuleSet
from treec.rules.conditions import (
    And,
    Between,
    Compare,
    IsMissing,
    Member,
    Not,
    Or,
    Pattern,
    Relation,
    Test,
    columns_of,
    conditions_of,
)
from treec.rules.expressions import Arithmetic, Column, Constant, Expression
from treec.rules.sharing import once_per_object
from treec.rules.spelling import BARE_WORD, quote, spell
from treec.rules.statements import Definition
from treec.rules.types import Value

# In characters.
_LONGEST = 600
_SHOWN = 3


def phrase(test: Test, rules: RuleSet) -> str:
    return " ".join(_joined(test, partial(_term, rules=rules)))


def abridged(test: Test, whole: str, rules: RuleSet) -> str:
    """A test's `whole` phrase, for people. If it is very long, most of a run of like tests or values is counted."""
    return _abridged(test, rules) if len(whole) > _LONGEST and _may_have_run(test) else whole


def _may_have_run(test: Test) -> bool:
    """Many tests are long only by their many columns."""
    conditions = list(conditions_of(test))
    uses = Counter(condition.column for condition in conditions)
    return max(*uses.values(), *(len(c.constants) for c in conditions if isinstance(c, Member)), 0) > 2 * _SHOWN


def _abridged(test: Test, rules: RuleSet) -> str:
    if isinstance(test, Member) and len(test.constants) > 2 * _SHOWN:
        start = _term(replace(test, constants=test.constants[:_SHOWN]), rules).removesuffix(")")
        return f"{start}, … {len(test.constants) - _SHOWN:,} more)"
    if isinstance(test, Not):
        return f"not ({_abridged(test.part, rules)})"
    if not isinstance(test, And | Or):
        return _term(test, rules)
    alike = defaultdict[tuple[type, frozenset[str]], list[Test]](list)
    for part in test.parts:
        alike[type(part), frozenset(columns_of(part))].append(part)
    words = []
    for parts in alike.values():
        shown = parts[:_SHOWN] if len(parts) > 2 * _SHOWN else parts
        words += [("({})" if isinstance(part, And | Or) else "{}").format(_abridged(part, rules)) for part in shown]
        if len(shown) < len(parts):
            words.append(f"… {len(parts) - len(shown):,} more like these")
    return (" and " if isinstance(test, And) else " or ").join(words)


def terms_in(rules: RuleSet) -> Callable[[Test], list[str]]:
    """Gives each test of a file in pieces, between which a line may break."""
    return partial(_joined, term=once_per_object(partial(_term, rules=rules)))


def _joined(test: Test, term: Callable[[Test], str]) -> list[str]:
    first, *others = map(term, test.parts if isinstance(test, And | Or) else (test,))
    word = "and " if isinstance(test, And) else "or "
    return [first, *[word + other for other in others]]


def _term(test: Test, rules: RuleSet) -> str:
    match test:
        case Compare(column, op, value):
            return f"{spell(column)} {op} {_constant(value, test, rules)}"
        case Member(column, values, negated):
            return f"{spell(column)} {'not ' * negated}in ({', '.join(_constant(v, test, rules) for v in values)})"
        case Between(column, low, high):
            return f"{spell(column)} between {_constant(low, test, rules)} and {_constant(high, test, rules)}"
        case IsMissing(column, negated):
            return f"{spell(column)} is {'not ' * negated}missing"
        case Relation(column, op, other):
            is_bare = BARE_WORD.fullmatch(other) and (rules.inputs or isinstance(rules.columns[other], Definition))
            return f"{spell(column)} {op} {other if is_bare else _backticked(other)}"
        case Pattern(column, affix, text):
            return f"{spell(column)} {affix} {quote(text)}"
        case Not(part):
            return f"not ({phrase(part, rules)})"
        case And() | Or():
            return f"({phrase(test, rules)})"


def formula_phrase(expression: Expression) -> str:
    if isinstance(expression, Arithmetic):
        return expression.written(formula_phrase)
    if isinstance(expression, Column):
        return expression.name if BARE_WORD.fullmatch(expression.name) else _backticked(expression.name)
    return spell(expression.value) if isinstance(expression, Constant) else str(expression)


def _backticked(name: str) -> str:
    return f"`{quote(name)[1:-1].replace('`', '``')}`"


def _constant(value: Value, test: Compare | Member | Between, rules: RuleSet) -> str:
    """Text is bare unless that could be taken for a column, of the file or, with nothing declared, of the data."""
    if not isinstance(value, str):
        return spell(value)
    is_name = value in rules.columns or (rules.definitions and rules.output and value == rules.output.name)
    was_quoted = not rules.inputs and test.place and not isinstance(test, Between) and value not in test.words
    return quote(value) if is_name or was_quoted else spell(value)
