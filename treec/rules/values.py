"""Sets of the values that one column can hold. Missing is an ordinary member."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from operator import and_, or_
from typing import Any, NamedTuple, Self, TypeAlias

from treec.rules.types import Value


class Cut(NamedTuple):
    """The point just before a number or a date, or just after it."""

    value: Any
    after: bool


class Span(NamedTuple):
    """The values between two cuts. None is no bound."""

    low: Cut | None
    high: Cut | None

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.high is not None and self.low.value == self.high.value


class Outline(NamedTuple):
    """A set as a test would put it: the `listed` values or, if `inverted`, all others; the `spans`; missing."""

    listed: list[Value]
    inverted: bool
    spans: list[Span]
    missing: bool


class _Algebra:
    __slots__ = ()

    def _combine(self, other: Any, keep: Callable[[bool, bool], bool]) -> Self:
        raise NotImplementedError

    def __and__(self, other: ValueSet) -> Self:
        return self._combine(other, and_)

    def __or__(self, other: ValueSet) -> Self:
        return self._combine(other, or_)


@dataclass(frozen=True, slots=True)
class Ranges(_Algebra):
    """Numbers or dates. Going up the line, membership starts as `from_below` and flips at each cut.

    The line is taken to be dense: whether any date or double lies between two cuts is the caller's question.
    """

    cuts: tuple[Cut, ...]
    from_below: bool = False
    missing: bool = False

    def __contains__(self, value: float | date | None) -> bool:
        return self.missing if value is None else self._holds_above(Cut(value, False))

    def __bool__(self) -> bool:
        return bool(self.cuts) or self.from_below or self.missing

    def __invert__(self) -> Ranges:
        return Ranges(self.cuts, not self.from_below, not self.missing)

    @property
    def to_above(self) -> bool:
        return self.from_below ^ bool(len(self.cuts) % 2)

    @property
    def spans(self) -> list[Span]:
        ends = [None] * self.from_below + [*self.cuts] + [None] * self.to_above
        return list(map(Span, ends[::2], ends[1::2]))

    @property
    def outline(self) -> Outline:
        if self.from_below and self.to_above and all(hole.is_point for hole in (~self).spans):
            return Outline([cut.value for cut in self.cuts[::2]], True, [], self.missing)
        spans = self.spans
        return Outline(_points(spans), False, [span for span in spans if not span.is_point], self.missing)

    def _holds_above(self, cut: Cut) -> bool:
        return self.from_below ^ bool(bisect_right(self.cuts, cut) % 2)

    def _combine(self, other: Ranges, keep: Callable[[bool, bool], bool]) -> Ranges:
        from_below = inside = keep(self.from_below, other.from_below)
        cuts = []
        for cut in sorted({*self.cuts, *other.cuts}):
            if keep(self._holds_above(cut), other._holds_above(cut)) != inside:
                inside = not inside
                cuts.append(cut)
        return Ranges(tuple(cuts), from_below, keep(self.missing, other.missing))


@dataclass(frozen=True, slots=True)
class Choices(_Algebra):
    """Texts or booleans: the listed ones or, if `inverted`, all others. Booleans are never inverted."""

    listed: frozenset[Value]
    inverted: bool = False
    missing: bool = False
    boolean: bool = False

    def __contains__(self, value: Value | None) -> bool:
        return self.missing if value is None else (value in self.listed) != self.inverted

    def __bool__(self) -> bool:
        return bool(self.listed) or self.inverted or self.missing

    def __invert__(self) -> Choices:
        if self.boolean:
            return Choices(frozenset({False, True}) - self.listed, False, not self.missing, True)
        return Choices(self.listed, not self.inverted, not self.missing)

    @property
    def outline(self) -> Outline:
        return Outline(sorted(self.listed, key=str), self.inverted, [], self.missing)

    def _combine(self, other: Choices, keep: Callable[[bool, bool], bool]) -> Choices:
        inverted = keep(self.inverted, other.inverted)
        listed = frozenset(v for v in self.listed | other.listed if keep(v in self, v in other) != inverted)
        return Choices(listed, inverted, keep(self.missing, other.missing), self.boolean)


ValueSet: TypeAlias = Ranges | Choices


def _points(spans: list[Span]) -> list[Value]:
    return [span.low.value for span in spans if span.low and span.is_point]
