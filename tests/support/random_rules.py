"""Seeded random rule sets: small ones to enumerate, and awkward ones to trip generated code."""

import math
from dataclasses import replace
from datetime import date

from tests.support.reference import telling_values
from treec.rules.ast import RuleSet
from treec.rules.conditions import Between, Compare, IsMissing, Member, Not, Op, all_of, any_of
from treec.rules.statements import Assertion, Input, MatchAny, Output, Rule
from treec.rules.types import Type

DAYS = [date(2024, 1, 31), date(2024, 2, 1), date(2024, 2, 29)]
AWKWARD_TEXTS = [
    *(
        "O'Neil",
        "Smith, J",
        "back\\",
        '"""',
        "*/",
        "/* -- ",
        "two\nlines",
        "cr\r\nlf",
        "{{x}}",
        "${x}",
        "{# #}",
        "5% a",
    ),
    *(
        "a :x",
        "<b>",
        "</script>",
        "?",
        "$1",
        "NA",
        "None",
        "nan",
        "true",
        "yes",
        "00501",
        "abc",
        "ABC",
        "ábc",
        "if",
        "x",
    ),
    *("😀", "😁", "\u2028", "\x1b[31m", "a\tb", "2024-01-31", "\\U00000041", "“curly”", "#", "a;b", "\u00a0abc"),
]
AWKWARD_NAMES = [
    *("class", "select", "if", "paid=True", "fee (usd)", "fee-usd", "Mixed Case", "row", "true", "l", "1st", "größe"),
    *('a"b', "a`b", "a]b", "a'b", "a*/b", "x", "__proto__", "re", "a.b", "<i>"),
]
AWKWARD_NUMBERS = [
    0.0,
    -1.0,
    0.1,
    -2.5,
    0.000001,
    0.000003,
    111.836036,
    50000.0,
    1e15,
    1.5e22,
    0.30000000000000004,
    1e-30,
]
OUTCOMES = [["approve", "O'Neil", "5% {{x}}", "if"], [0, 1, -7], [0.5, 2.0, 1e22], [True, False], DAYS]


def random_test(random, columns, constants, depth):
    roll = random.random()
    if depth and roll < 0.55:
        parts = [random_test(random, columns, constants, depth - 1) for _ in range(random.randint(2, 3))]
        return all_of(*parts) if roll < 0.38 else any_of(*parts)
    if depth and roll < 0.63:
        return Not(random_test(random, columns, constants, depth - 1))
    column = random.choice(columns)
    values, roll = constants[column.name], random.random()
    if roll < 0.15:
        return IsMissing(column.name, random.random() < 0.4)
    if roll < 0.3:
        return Member(column.name, tuple(random.sample(values, random.randint(1, 2))), random.random() < 0.4)
    if roll < 0.4 and column.type.is_ordered:
        return Between(column.name, random.choice(values), random.choice(values))
    return Compare(
        column.name, random.choice(list(Op) if column.type.is_ordered else [Op.EQ, Op.NE]), random.choice(values)
    )


def small_rules(random, columns=None):
    """Few enough columns and constants that every row can be tried."""
    constants = {"n": [1.0, 2.0, 2.5], "i": [1.0, 2.0], "t": ["a", "b", "c"], "b": [True, False], "d": DAYS[:2]}
    choices = {
        "n": [{}, {}, {"low": 1.0}, {"low": 0.0, "high": 2.0}, {"values": (1.0, 2.25)}],
        "i": [{}, {"low": 0.5, "high": 2.0}],
        "t": [{}, {}, {"values": ("a", "b")}],
        "b": [{}],
        "d": [{}, {"high": DAYS[1]}],
    }
    types = dict(zip("nitbd", (Type.NUMBER, Type.INTEGER, Type.TEXT, Type.BOOLEAN, Type.DATE), strict=True))
    columns = columns or [
        Input(name, types[name], required=random.random() < 0.3, **random.choice(choices[name]))
        for name in random.sample("nitbd", random.randint(1, 3))
    ]

    def test():
        return random_test(random, columns, constants, random.choice([0, 1, 1, 2]))

    outcomes = ["x", "y", "x", "y", "z", None]
    rules = [Rule(test(), random.choice(outcomes)) for _ in range(random.randint(1, 5))]
    rules += [Rule(None, random.choice(outcomes))] * (random.random() < 0.5)
    claims = [Assertion(test(), random.choice(outcomes), random.random() < 0.5) for _ in range(random.randint(0, 1))]
    match_any = MatchAny() if random.random() < 0.2 else None
    return RuleSet(tuple(rules), tuple(columns), Output("out", ("x", "y", "z")), match_any, tuple(claims))


def awkward_rules(random):
    kinds = [Type.NUMBER, Type.NUMBER, Type.INTEGER, Type.TEXT, Type.TEXT, Type.BOOLEAN, Type.DATE]
    columns, constants = [], {}
    for name in random.sample(AWKWARD_NAMES, random.randint(1, 4)):
        kind = random.choice(kinds)
        columns.append(Input(name, kind, trimmed=kind is Type.TEXT and random.random() < 0.3))
        pool = {Type.TEXT: AWKWARD_TEXTS, Type.BOOLEAN: [True, False], Type.DATE: DAYS}.get(kind, AWKWARD_NUMBERS)
        pool = [text for text in pool if text == text.strip(" ")] if columns[-1].trimmed else pool
        constants[name] = random.sample(pool, min(4, len(pool)))
        if (spare := [value for value in pool if value not in constants[name]]) and random.random() < 0.25:
            columns[-1] = replace(columns[-1], sentinels=tuple(random.sample(spare, random.randint(1, 2))))
    outcomes = random.choice(OUTCOMES)
    names = iter(random.sample(AWKWARD_TEXTS, 8))
    rules = [
        Rule(
            random_test(random, columns, constants, 2),
            random.choice([*outcomes, None]) if at else outcomes[0],
            next(names) if random.random() < 0.3 else None,
            above=(" a comment",) * (random.random() < 0.2),
            beside=" another # one" if random.random() < 0.2 else None,
        )
        for at in range(random.randint(1, 6))
    ]
    rules += [Rule(None, random.choice(outcomes))] * (random.random() < 0.6)
    return RuleSet(tuple(rules), tuple(columns))


def boundary_rows(rules, random, count=60):
    """Values on and one step beside each constant, and every spelling of missing."""
    choices = {}
    for name, column in rules.used_columns.items():
        values = telling_values(column, rules)
        if column.type is Type.TEXT:
            values += ["", " ", *(near for text in values[2:] for near in (text.swapcase(), f"{text} ", f" {text}"))]
        elif column.type.compared_as is Type.NUMBER:
            beside = [math.nextafter(value, end) for value in values[1:] if value for end in (-math.inf, math.inf)]
            values += [math.nan, math.nan, math.inf, -math.inf, *beside]
        choices[name] = [None, *values]
    return [{name: random.choice(values) for name, values in choices.items()} for _ in range(count)]
