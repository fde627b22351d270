"""A learned rule's statistics, and the comment that holds them in a rule file: `# 120 rows, 97.5% right`."""

import re
from decimal import Decimal

from treec.errors import counted
from treec.rules.statements import Statistics

_NO_ROWS = " no training rows"


def whole_rows(weight: float) -> int:
    """The nearest number of rows, but never none for rows that weigh something."""
    return max(round(weight), int(weight > 0))


def statistics_of(rows: int, right: float, out_of: float | None = None) -> Statistics:
    return Statistics(rows, percent(right, rows if out_of is None else out_of))


def observed_statistics(rows: int, observed: float, is_rate: bool) -> Statistics:
    if not rows:
        return statistics_of(0, 0)
    return Statistics(rows, percent(observed, 1), "rate") if is_rate else Statistics(rows, amount(observed), "mean")


def written(statistics: Statistics) -> str:
    rows, figure, measure = statistics
    return f" {counted(rows, 'row')}, {f'{measure} {figure}' if measure else f'{figure} right'}" if rows else _NO_ROWS


def read_statistics(comment: str) -> Statistics | None:
    if found := re.fullmatch(r" ([1-9][0-9,]*) rows?, (?:([0-9.]+%) right|(rate|mean) (-?[0-9.,]+%?))", comment):
        return Statistics(int(found[1].replace(",", "")), found[2] or found[4], found[3])
    return statistics_of(0, 0) if comment == _NO_ROWS else None


def amount(number: float) -> str:
    """To four digits, or whole if it has more."""
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{Decimal(f'{number + 0.0:.4g}'):f}"


def percent(part: float, whole: float) -> str:
    """Never 100% or 0% unless it is exactly so."""
    if not whole:
        return "-"
    share = 100 * part / whole
    if 0 < share < 0.1:
        return f"{Decimal(f'{share:.1g}'):f}%"
    return f"{min(share, 99.9) if part < whole else share:.1f}".removesuffix(".0") + "%"
