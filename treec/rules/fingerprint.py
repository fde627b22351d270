"""A short digest of what rules execute, which ties a signed rule file to the code that is deployed."""

import hashlib
import json
from collections.abc import Callable
from datetime import date
from decimal import Decimal

from treec.rules.ast import RuleSet
from treec.rules.conditions import And, Between, Compare, IsMissing, Member, Not, Or, Pattern, Relation, Test
from treec.rules.expressions import Arithmetic, Column, Constant, Expression, Points
from treec.rules.sharing import once_per_object
from treec.rules.statements import GAP, DecisionList, Input, Rule, Scorecard, labels_of


def fingerprint(rules: RuleSet) -> str:
    """Covers each rule's label, test and outcome, and how its columns are read; not comments, layout or promises.

    Users keep fingerprints in signed reports, so the digested form must never change.
    """
    columns = [_reading(rules.columns[name]) for name in sorted(rules.used_columns)]
    definitions = [[_reading(definition), _defining(definition.expression)] for definition in rules.definitions]
    text = json.dumps([columns, _decisions(rules.rules), *definitions], default=_tagged, check_circular=False)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _reading(column: Input) -> list[object]:
    """The parts after the third are there only if they are declared, so other columns keep their digested form."""
    sentinels = [("missing in", sorted(set(column.sentinels)))] if column.sentinels else []
    order = [("ordered", column.order)] if column.order else []
    return [column.name, column.type.compared_as, column.trimmed, *sentinels, *column.spelling.items(), *order]


def _decisions(rules: tuple[Rule, ...]) -> list[object]:
    of_part: Callable[[Test], object] = once_per_object(lambda part: _plain(part, of_part))
    return [
        (label, rule.test and _plain(rule.test, of_part), _result(rule), *filter(None, [rule.because]))
        for label, rule in zip(labels_of(rules), rules, strict=True)
    ]


def _result(rule: Rule) -> object:
    return None if rule.result is GAP else rule.result


def _defining(expression: Expression | Scorecard | DecisionList) -> object:
    if isinstance(expression, Scorecard):
        return ["score", expression.base, _decisions(expression.rules)]
    return ["output", _decisions(expression.rules)] if isinstance(expression, DecisionList) else ["let", expression]


def _tagged(node: object) -> dict[str, object]:
    match node:
        case date():
            return {"date": node.isoformat()}
        case Decimal():
            return {"points": f"{node.normalize() + 0:f}"}
        case Points(amount):
            return _tagged(amount)
        case Column(name):
            return {"column": name}
        case Constant(value):
            return {"constant": value}
        case Arithmetic(operator, operands):
            return {operator: operands}
    return {"computed": str(node)}


def _plain(test: Test, of_part: Callable[[Test], object]) -> list[object]:
    match test:
        case And(parts) | Or(parts):
            return ["and" if isinstance(test, And) else "or", *map(of_part, parts)]
        case Compare(column, op, value):
            return [op, column, value]
        case Member(column, values, negated):
            return ["not in" if negated else "in", column, *values]
        case Between(column, low, high):
            return ["between", column, low, high]
        case IsMissing(column, negated):
            return ["is not missing" if negated else "is missing", column]
        case Relation(column, op, other):
            return [op, column, Column(other)]
        case Pattern(column, affix, text):
            return [affix, column, text]
        case Not(part):
            return ["not", of_part(part)]
