"""The value of a `let` on every row. Dates are their ordinals, and missing is NaN."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from treec.rules.ast import RuleSet
from treec.rules.expressions import Arithmetic, Column, Constant, Expression
from treec.table.columns import Array, Table, as_number

_OF_TWO: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda left, right: np.where(right == 0, np.nan, left / right),
    "min": np.minimum,
    "max": np.maximum,
    "coalesce": lambda left, right: np.where(np.isnan(left), right, left),
}
_OF_ONE: dict[str, Callable[[Array], Array]] = {"-": np.negative, "abs": np.abs}


def computed(expression: Expression, rules: RuleSet, table: Table) -> Array:
    if isinstance(expression, Constant):
        return np.full(len(table), as_number(expression.value), float)
    if isinstance(expression, Column):
        values, sentinels = table.columns[expression.name].values, rules.columns[expression.name].sentinels
        return np.where(np.isin(values, [*map(as_number, sentinels)]), np.nan, values)
    assert isinstance(expression, Arithmetic)
    operands = [computed(operand, rules, table) for operand in expression.operands]
    with np.errstate(all="ignore"):
        if len(operands) == 1:
            return _OF_ONE[expression.operator](operands[0])
        return reduce(_OF_TWO[expression.operator], operands)
