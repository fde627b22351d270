"""Put a score's rules as an analyst would: with round points, and those on one column together."""

import math
from collections import defaultdict
from decimal import Decimal
from typing import Any, NamedTuple

from treec.learner.examples import Examples
from treec.learner.score import constants
from treec.rules.lower import All, Formula, In, join, memberships
from treec.rules.values import Ranges


class Score(NamedTuple):
    base: Decimal
    rules: list[tuple[Formula, Decimal]]


def _is_about_missing(test: In) -> bool:
    values = test.values
    if isinstance(values, Ranges):
        return not values.cuts
    return len(values.listed) in (0, 2) if values.boolean else not values.listed


def unit_of(center: float, error: float, amounts: list[float]) -> Decimal:
    """The power of ten that a number's points are rounded to: too small to add to its error, or to lose a rule."""
    most = min(
        [constants.ROUNDING_ERROR * error / math.sqrt(len(amounts) + 1), *(abs(each) for each in amounts if each)]
    )
    least = max(1, abs(center) + 2 * sum(amounts)) / 10**constants.DIGITS
    return Decimal(1).scaleb(max(math.floor(math.log10(most)), math.ceil(math.log10(least))))


def finest_unit(points: Decimal) -> Decimal:
    """The power of ten of its last digit that is not 0."""
    return Decimal(1).scaleb(int(points.normalize().as_tuple().exponent))


def rounded(amount: float, unit: Decimal) -> Decimal:
    return Decimal(f"{(round(amount / float(unit)) * unit).normalize():f}")


def in_reading_order(rules: list[tuple[Formula, Decimal]], examples: Examples) -> list[tuple[Formula, Decimal]]:
    """The rules on one column, from the column that moves the score most, and by threshold; then the joint rules."""
    sway: dict[Any, float] = defaultdict(float)
    for formula, points in rules:
        share, tests = examples.evaluator.rows(formula).mean(), list(memberships(formula))
        for test in tests:
            sway[test.name] += abs(float(points)) * math.sqrt(share * (1 - share)) / len(tests)

    def place(test: In) -> tuple[Any, ...]:
        values = test.values
        within = values.cuts if isinstance(values, Ranges) else (len(values.listed), sorted(map(str, values.listed)))
        return -sway[test.name], test.name, _is_about_missing(test), within

    ordered = [(sorted(memberships(formula), key=place), points) for formula, points in rules]
    ordered.sort(key=lambda rule: (len(rule[0]) > 1, [place(test) for test in rule[0]]))
    return [(join(All, tests), points) for tests, points in ordered]
