"""A short digest of what rules execute, which ties a signed rule file to the code that is deployed."""

import hashlib
import json

from treec.rules.ast import And, Between, Compare, Input, IsMissing, Member, Not, Or, Rule, RuleSet, Test
from treec.rules.expressions import Expression


def fingerprint(rules: RuleSet) -> str:
    """Covers each rule's label, test and outcome, and how its columns are read; not comments, layout or promises.

    Users keep fingerprints in signed reports, so the digested form must never change.
    """
    columns = [_reading(rules.columns[name]) for name in sorted(rules.used_columns)]
    decisions = [
        (label, rule.test and _plain(rule.test), _result(rule))
        for label, rule in zip(rules.labels, rules.rules, strict=True)
    ]
    text = json.dumps([columns, decisions], default=lambda day: {"date": day.isoformat()})
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _result(rule: Rule) -> object:
    return {"computed": str(rule.result)} if isinstance(rule.result, Expression) else rule.outcome


def _reading(column: Input) -> list[object]:
    """The parts after the third are there only if they are declared, so other columns keep their digested form."""
    sentinels = [("missing in", sorted(set(column.sentinels)))] if column.sentinels else []
    return [column.name, column.type.compared_as, column.trimmed, *sentinels, *column.spelling.items()]


def _plain(test: Test) -> list[object]:
    match test:
        case Compare(column, op, value):
            return [op, column, value]
        case Member(column, values, negated):
            return ["not in" if negated else "in", column, *values]
        case Between(column, low, high):
            return ["between", column, low, high]
        case IsMissing(column, negated):
            return ["is not missing" if negated else "is missing", column]
        case Not(part):
            return ["not", _plain(part)]
        case And(parts) | Or(parts):
            return ["and" if isinstance(test, And) else "or", *map(_plain, parts)]
