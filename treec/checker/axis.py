"""The cells of one column. A set of them is a bit mask."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import chain, count, pairwise
from typing import Any

from treec.rules.blanks import NAN
from treec.rules.statements import Input
from treec.rules.types import Blank, Type
from treec.rules.values import Choices, Cut, Ranges, Span, ValueSet


class Axis:
    """One column's cells. `examples` holds an ordinary-looking value from each; missing, if it may be, is the first."""

    def __init__(self, column: Input, sets: Iterable[ValueSet], keep_promises: bool) -> None:
        self.name, self.type = column.name, column.type
        unpromised = {"low": None, "high": None, "values": None, "required": False}
        promised = column if keep_promises else replace(column, type=column.type.compared_as, **unpromised)  # type: ignore[arg-type]
        self.column = promised
        self.examples: list[Any] = [] if promised.required else [None]
        self.first_value = len(self.examples)
        self.spans: list[Span] = []
        self.has_other = False
        # A blank has a cell only where SQL asks for it. Elsewhere it is like its neighbours, or else is missing.
        self._has_blank = column.blank is Blank.TESTED
        if column.type.is_ordered:
            self._add_spans(promised, {cut for values in sets if isinstance(values, Ranges) for cut in values.cuts})
        else:
            self._add_choices(promised, {v for values in sets if isinstance(values, Choices) for v in values.listed})
        self._cell_of = {value: cell for cell, value in enumerate(self.examples)}
        self._cuts: list[Any] = [span.low for span in self.spans[1:]]
        self.everything = (1 << len(self.examples)) - 1
        self.present = self.everything >> self.first_value << self.first_value

    def _add_spans(self, column: Input, cuts: set[Cut]) -> None:
        low, high = (None if v is None else Cut(v, after) for v, after in ((column.low, False), (column.high, True)))
        cuts = cuts | {Cut(value, after) for value in column.sentinels for after in (False, True)}
        has_nan = self._has_blank and not column.required and any(cut.value == NAN for cut in cuts)
        cuts = {cut for cut in cuts if cut.value != NAN and (not low or cut > low) and (not high or cut < high)}
        allowed: list[Any] = sorted(column.values or ())
        for span in map(Span._make, pairwise([low, *sorted(cuts), high])):
            # Values beside the rules' own bounds look more ordinary than the ends of a declared range.
            own = Span(*(cut if cut in cuts else None for cut in span))
            nearest: Iterable[Any] = chain(_values_near(own, column.type), _values_near(span, column.type))
            if allowed:
                nearest = allowed[_first_above(allowed, span.low, 0) :][:1]
            value = next((value for value in nearest if _is_within(value, span, column.type)), None)
            if value is not None and value not in column.sentinels:
                self.examples.append(value)
                self.spans.append(span)
        if has_nan:
            self.examples.append(NAN)
            self.spans.append(Span(Cut(NAN, False), Cut(NAN, True)))

    def _add_choices(self, column: Input, mentioned: set[Any]) -> None:
        blank = [""] if "" in mentioned and self._has_blank and not column.required else []
        if column.values or column.type is Type.BOOLEAN:
            self.examples += [v for v in dict.fromkeys(column.values or (False, True)) if v not in column.sentinels]
            self.examples += blank
        else:
            self.has_other = True
            others = (f"other{number or ''}" for number in count())
            other = next(other for other in others if other not in mentioned and other not in column.sentinels)
            self.examples += [*sorted(mentioned - {"", *column.sentinels}), *blank, other]

    def mask(self, values: ValueSet) -> int:
        if isinstance(values, Choices):
            mask = sum(1 << self._cell_of[value] for value in values.listed if value in self._cell_of)
            mask = self.present & ~mask if values.inverted else mask
        else:
            mask = self.present if values.from_below else 0
            for cut in values.cuts:
                cell = _first_above(self.examples, cut, self.first_value)
                mask ^= self.everything >> cell << cell
        return mask | (self.everything ^ self.present if values.missing else 0)

    def cell(self, value: Any) -> int:
        if value is None:
            return 0
        if not self.type.is_ordered:
            return self._cell_of.get(value, len(self.examples) - 1)
        return self.first_value + bisect_right(self._cuts, (value, False))

    def admits(self, value: Any) -> bool:
        """Whether a row can hold the value, once it is read, and keep the promises."""
        if isinstance(value, str) and (not value or (self.column.trimmed and value != value.strip(" "))):
            return False
        is_allowed = bool(self.column.blank) if value is NAN else self.column.allows(value)
        return is_allowed and value not in self.column.sentinels

    def span(self, cell: int) -> Span:
        return self.spans[cell - self.first_value]

    def is_one_value(self, cell: int) -> bool:
        return cell < self.first_value or self.span(cell).is_point

    def values(self, mask: int) -> ValueSet:
        missing, mask = bool(mask & ~self.present), mask & self.present
        if not self.type.is_ordered:
            inside = [bool(mask >> cell & 1) for cell in range(self.first_value, len(self.examples))]
            inverted = self.has_other and inside[-1]
            cells = zip(self.examples[self.first_value :], inside, strict=True)
            listed = frozenset(value for value, is_inside in cells if is_inside != inverted)
            return Choices(listed, inverted, missing, self.type is Type.BOOLEAN)
        spans, cuts = self.spans, list[Cut | None]()
        for start, end in runs(mask := mask >> self.first_value):
            cuts += [spans[start].low] * (start > 0) + [spans[end - 1].high] * (end < len(spans))
        if self.examples[-1] is NAN and len(spans) > 1 and mask >> len(spans) - 2 in (0b01, 0b10):
            cuts[-1:] = spans[-1]
        return Ranges(tuple(filter(None, cuts)), bool(mask & 1), missing)


def _first_above(values: list[Any], cut: Cut | None, start: int) -> int:
    return start if cut is None else (bisect_right if cut.after else bisect_left)(values, cut.value, start)


def _is_within(value: Any, span: Span, kind: Type) -> bool:
    low, high = span
    is_whole = kind is not Type.INTEGER or value.is_integer()
    return is_whole and (not low or Cut(value, False) >= low) and (not high or Cut(value, True) <= high)


def _values_near(span: Span, kind: Type) -> Iterator[Any]:
    """Values to try, the most ordinary first. If the span holds any value, it holds one of these."""
    ends = [(cut.value, step) for cut, step in ((span.low, 1), (span.high, -1)) if cut]
    yield from (value for value, _ in ends)
    if kind is Type.DATE:
        days = [day.toordinal() + step for day, step in ends] or [date(2024, 1, 1).toordinal()]
        yield from (date.fromordinal(day) for day in days if 1 <= day <= date.max.toordinal())
        return
    ends = [(value, step) for value, step in ends if math.isfinite(value)]
    yield from (float(math.floor(value) + 1 if step > 0 else math.ceil(value) - 1) for value, step in ends)
    yield 0.0
    if len(ends) == 2:
        yield from (round(ends[0][0] / 2 + ends[1][0] / 2, digits) for digits in range(1, 18))
    yield from (math.nextafter(value, step * math.inf) for value, step in ends)


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def runs(mask: int) -> Iterator[tuple[int, int]]:
    """The first cell of each run of set bits, and the cell after its last."""
    while mask:
        start = lowest(mask)
        mask += 1 << start
        end = lowest(mask)
        mask ^= 1 << end
        yield start, end
