"""Which rules allow which cells of an axis. A set of rules is a bit mask, as a set of cells is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import accumulate, compress
from operator import and_, or_, xor
from typing import TypeAlias, TypeVar

from treec.checker.axis import Axis, lowest, runs
from treec.checker.space import Point, Region

# Bit n stands for rule n. A negative set has every rule but a few.
Rules: TypeAlias = int
EVERY = -1
_T = TypeVar("_T")
_DIGITS = bytes.maketrans(b"01", b"\0\1")


def before(rule: int) -> Rules:
    return (1 << rule) - 1


def members(rules: Rules) -> Iterator[int]:
    while rules:
        yield (bit := rules & -rules).bit_length() - 1
        rules ^= bit


def set_of(rules: Iterable[int]) -> Rules:
    return sum(1 << rule for rule in rules)


def selected(items: Sequence[_T], rules: Rules) -> list[_T]:
    """The item of each rule; quicker than by `members`, where they are many."""
    if rules.bit_count() < rules.bit_length() // 32:
        return [items[rule] for rule in members(rules)]
    return list(compress(items, f"{rules:b}".encode()[::-1].translate(_DIGITS)))


def all_but_each(sets: Sequence[Rules], start: Rules) -> list[Rules]:
    """For each of the sets, what all the others have in common with `start`."""
    following = list(accumulate(sets[:0:-1], and_, initial=start))
    return list(map(and_, accumulate(sets, and_, initial=start), reversed(following)))[: len(sets)]


class ChoiceIndex:
    """A rule such as `a is 1 or b is 2` has no box to speak of, but a point must meet a bound of one of its options."""

    def __init__(self, axes: Sequence[Axis], regions: Sequence[Region]) -> None:
        masks: defaultdict[int, defaultdict[int, int]] = defaultdict(lambda: defaultdict(int))
        self.indexed = set_of(
            rule
            for rule, region in enumerate(regions)
            if region.choices and all(each.box for each in region.choices[0])
        )
        for rule in members(self.indexed):
            for axis, mask in (next(iter(option.box.items())) for option in regions[rule].choices[0]):
                masks[axis][rule] |= mask
        self._allowing = {axis: AxisIndex(axes[axis], each.items(), 0).allowing for axis, each in masks.items()}

    def allowing(self, point: Point) -> Rules:
        """All the rules that hold the point, and some others."""
        return reduce(or_, (rules[point[axis]] for axis, rules in self._allowing.items()), ~self.indexed)


class AxisIndex:
    def __init__(self, axis: Axis, masks: Iterable[tuple[int, int]], rules: Rules) -> None:
        """Some of the rules have a mask, and the others allow every cell."""
        flips = [0] * (len(axis.examples) + 1)
        having: defaultdict[int, Rules] = defaultdict(int)
        for rule, mask in masks:
            having[mask] |= 1 << rule
        having[axis.everything] |= rules & ~reduce(or_, having.values(), 0)
        for mask, alike in having.items():
            for start, end in runs(mask):
                flips[start] ^= alike
                flips[end] ^= alike
        # By cell.
        self.allowing: list[Rules] = list(accumulate(flips[:-1], xor))
        # A segment tree: each level joins the cells of the one below in twos.
        self._levels = [self.allowing]
        while len(level := self._levels[-1]) > 1:
            self._levels.append(list(map(or_, level[::2], level[1::2])))
        self.meeting = lru_cache(256)(self._meeting)

    def replace(self, rule: int, old: int, new: int) -> None:
        bit = 1 << rule
        for start, end in runs(old ^ new):
            self.allowing[start:end] = [rules ^ bit for rules in self.allowing[start:end]]
            for below, level in zip(self._levels, self._levels[1:], strict=False):
                start, end = start // 2, (end + 1) // 2
                level[start:end] = map(or_, below[2 * start : 2 * end : 2], below[2 * start + 1 : 2 * end : 2])
        self.meeting.cache_clear()

    def spanning(self, mask: int) -> Rules:
        """The rules that allow the first of these cells and the last."""
        return self.allowing[lowest(mask)] & self.allowing[mask.bit_length() - 1]

    def _meeting(self, mask: int) -> Rules:
        """The rules that allow any of these cells."""
        found = 0
        for start, end in runs(mask):
            for level in self._levels:
                if start & 1:
                    found |= level[start]
                if end & 1:
                    found |= level[end - 1]
                start, end = start + 1 >> 1, end >> 1
                if start >= end:
                    break
        return found
