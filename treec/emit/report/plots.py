"""The scales and the positions of the report's small plots."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from treec.evaluate.groups import GroupFit
    from treec.evaluate.stability import Bin
    from treec.evaluate.tally import Rate, Tally


class Tops(NamedTuple):
    """What a whole bar stands for. Means have no bars if one is negative."""

    rate: float
    mean: float | None


class Point(NamedTuple):
    month: str
    # From 0 for the first month to 1 for the last.
    at: float
    rate: Rate


def top_of(rates: Iterable[Rate | None]) -> float:
    """The upper end of the highest interval."""
    return max((rate.interval[1] for rate in rates if rate and rate.interval), default=1)


def tops(tallies: Iterable[Tally]) -> Tops:
    listed = list(tallies)
    means = [each.mean for each in listed if each.mean is not None]
    return Tops(top_of(each.events for each in listed), max(means) if means and min(means) >= 0 else None)


def overall_shares(groups: Sequence[GroupFit], answers: Iterable[Any]) -> dict[Any, Rate]:
    """Each answer's share of the rows of all groups."""
    from treec.evaluate.tally import Rate

    rows = sum(group.tally.rows for group in groups)
    return {answer: Rate(sum(group.shares[answer].part for group in groups), rows) for answer in answers}


def over_months(months: Iterable[str], rates: Iterable[Rate]) -> list[Point]:
    """The months that have a rate, spaced by the calendar."""
    known = [(12 * int(m[:4]) + int(m[5:]), m, rate) for m, rate in zip(months, rates, strict=True) if rate.whole]
    span = known[-1][0] - known[0][0] if known else 0
    return [Point(month, (number - known[0][0]) / (span or 1), rate) for number, month, rate in known]


def most_moved(bins: Sequence[Bin], most: int) -> list[Bin]:
    """Those whose share changed most, in their own order."""
    moves = [abs((each.now.value or 0) - (each.before.value or 0)) for each in bins]
    return [bins[at] for at in sorted(sorted(range(len(bins)), key=lambda at: -moves[at])[:most])]
