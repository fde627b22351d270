"""From a point that the solver found to a whole row that lies there when it is replayed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from fractions import Fraction
from itertools import chain, count, islice
from typing import Any

from treec.checker.axis import Axis
from treec.checker.space import Point, Replayed, Space
from treec.checker.subjects import text_with
from treec.checker.terms import double
from treec.rules.blanks import NAN
from treec.rules.lower import Match, Pair
from treec.rules.types import Type
from treec.rules.values import Cut


def compared_axes(space: Space) -> list[tuple[int, int, int]]:
    """Each pair of numbers or dates: its own axis, and those of its sides."""
    pairs = ((at, s) for at, s in enumerate(space.subjects) if isinstance(s, Pair))
    sides = ((at, space.axis_of[left], space.axis_of[right]) for at, (left, right) in pairs)
    return [each for each in sides if space.axes[each[1]].type.is_ordered]


def least_values(space: Space, point: Point) -> dict[int, Any] | None:
    """The least values in the point's cells that compare as it says, or None if there are none.

    The solver takes numbers to be dense, and this is what makes up for it. It has ruled out circles such as a < b < a.
    """
    steps: list[tuple[int, int, bool]] = []
    for at, left, right in compared_axes(space):
        if (sign := space.axes[at].examples[point[at]]) is not None:
            steps += [(left, right, sign < 0)] * (sign <= 0) + [(right, left, sign > 0)] * (sign >= 0)
    values = {at: _least(space.axes[at], point[at], None) for step in steps for at in step[:2]}
    is_settled = False
    while not is_settled:
        is_settled = True
        for low, high, is_strict in steps:
            if Cut(values[high], False) < (floor := Cut(values[low], is_strict)):
                values[high], is_settled = _least(space.axes[high], point[high], floor), False
                if values[high] is None:
                    return None
    return values


def _least(axis: Axis, cell: int, floor: Cut | None) -> Any:
    """The least value of a cell that lies above a cut."""
    low, high = axis.span(cell)
    is_date = axis.type is Type.DATE
    start, after = max(filter(None, (low, floor)), default=Cut(date.min if is_date else -math.inf, False))
    options: Sequence[Any]
    if axis.column.values:
        options = sorted(axis.column.values)
    elif is_date:
        options = [start, date.fromordinal(min(start.toordinal() + 1, date.max.toordinal()))]
    else:
        options = [start, math.nextafter(start, math.inf)]
        if axis.column.type is Type.INTEGER:
            options = [float(math.ceil(option)) for option in options if math.isfinite(option)]
        options = [*options, *[NAN] * bool(axis.column.blank)]
    fitting = (v for v in options if Cut(v, False) >= (start, after) and (not high or Cut(v, True) <= high))
    return next(fitting, None)


def rows_at(space: Space, point: Point, numbers: Mapping[int, Fraction], axes: Sequence[int]) -> Iterator[Replayed]:
    """Ever more ordinary-looking rows with the point's cells on these axes, starting from the solver's `numbers`."""
    inputs, options = {}, {}
    for at in space.inputs:
        axis = space.axes[at]
        inputs[at] = example = axis.examples[point[at]]
        if axis.has_other and point[at] == len(axis.examples) - 1:
            *options[at], inputs[at] = _texts(space, point, at, -int(numbers.get(at, -1)))
        elif at in numbers and example is not None and axis.type.is_ordered:
            inputs[at] = date.fromordinal(int(numbers[at])) if axis.type is Type.DATE else double(numbers[at])
            options[at] = [example, *_near(inputs[at])]

    def replayed(changes: Mapping[int, Any]) -> Replayed | None:
        trial = inputs | {at: value for at, value in changes.items() if at in inputs}
        if not all(space.axes[at].admits(trial[at]) and space.axes[at].cell(trial[at]) == point[at] for at in options):
            return None
        found = space.replay(trial)
        if any(found[at] != point[at] for at in axes):
            return None
        inputs.update(trial)
        return found

    starts = chain(
        [{at: values[0] for at, values in options.items() if values}, {}],
        ({at: value} for at, values in options.items() for value in values),
        [least_values(space, point) or {}],
    )
    if (first := next(filter(None, map(replayed, starts)), None)) is None:
        return
    yield first
    for at, values in [*options.items()] * 2:
        plainer = values[: values.index(inputs[at])] if inputs[at] in values else values
        yield from islice(filter(None, (replayed({at: value}) for value in plainer)), 1)


def _near(value: Any) -> list[Any]:
    """The plainest first."""
    if isinstance(value, date):
        return [value]
    if not math.isfinite(value):
        return []
    rounded = [float(f"{value:.{digits}g}") for digits in range(1, 18)]
    whole = [float(math.ceil(value)), float(math.floor(value))]
    beside = [math.nextafter(value, end) for end in (-math.inf, math.inf)]
    return list(dict.fromkeys([1.0, 2.0, 10.0, 100.0, 1000.0, rounded[0], *whole, *rounded, *beside]))


def _texts(space: Space, point: Point, axis: int, number: int) -> Iterator[str]:
    """Unlisted texts with just the patterns that hold at the point. The last is sure to do, and differs by `number`."""
    matches = {s: space.axes[at].examples[point[at]] for at, s in enumerate(space.subjects) if isinstance(s, Match)}
    holding = [match for match, holds in matches.items() if holds and match.column == space.subjects[axis]]
    texts = (str(t) for a in space.axes if a.type is Type.TEXT for t in (*a.examples, *a.column.sentinels) if t)
    used = set("".join([*texts, *(match.text for match in matches)]))
    fresh = next(mark for mark in chain("-.~#", map(chr, count(0x4E00))) if mark not in used)
    yield text_with(holding, "") or space.axes[axis].examples[-1]
    yield text_with(holding, fresh) if holding else f"other{number}"
    yield text_with(holding, fresh * number)
