"""The conditions that can go from a test, each judged on just the rows at which it matters."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from treec.checker.index import selected
from treec.checker.rule_list import RuleList
from treec.checker.solver import Budget
from treec.checker.space import Region, Space, intersection
from treec.rules.conditions import And, Condition, Not, Test, all_of, any_of

# Told of a condition that can go, and of the test as it would then be, it says whether the condition does go.
Drops: TypeAlias = Callable[[Condition, Test], bool]
# With no more parts than this that are themselves an `and` or an `or`, each question may as well name them all.
_FEW = 16


def each_with_others(
    span: Sequence[int], rows: Region, region: Callable[[int], Region]
) -> Iterator[tuple[int, Region]]:
    """Each position, with those of the rows that lie in the region of every other, as that is by then.

    By halves, this takes n log n steps.
    """
    if len(span) == 1:
        yield span[0], rows
        return
    first, second = span[: len(span) // 2], span[len(span) // 2 :]
    for own, others in (first, second), (second, first):
        yield from each_with_others(own, intersection([rows, *map(region, others)]), region)


@dataclass(frozen=True)
class Shortener:
    space: Space
    region: Callable[[Test], Region]
    # Whether the test may come to hold on a region, and cease to.
    may_gain: Callable[[Region], bool]
    may_lose: Callable[[Region], bool]

    def shortened(
        self, test: Test, within: Region, drops: Drops, truth: bool = True, needed: Container[int] = ()
    ) -> Test:
        """The same object if nothing goes. All that matters is whether it is `truth`, on the rows `within` a region.

        Each `and` and `or` keeps a part: whether that can go too is a question for the test around it. The conditions
        at the `needed` positions are known to stay.
        """
        if isinstance(test, Condition):
            return test
        if isinstance(test, Not):
            inner = self.shortened(test.part, within, lambda c, rest: drops(c, replace(test, part=rest)), not truth)
            return test if inner is test.part else replace(test, part=inner)
        asked = [at for at, part in enumerate(test.parts) if at not in needed or not isinstance(part, Condition)]
        if not asked:
            return test
        join, needs_all = all_of if isinstance(test, And) else any_of, isinstance(test, And) == truth
        outside, kept = self.space.outside, dict(enumerate(test.parts))

        def neutral_of(part: Test) -> Region:
            """Where a part leaves the matter to the others."""
            region = self.region(part if truth else Not(part))
            return region if needs_all else outside(region)

        def drops_from(at: int, condition: Condition, rest: Test | None) -> bool:
            return drops(condition, join(*filter(None, (kept | {at: rest}).values())))

        neutral, judge, turns = list(map(neutral_of, test.parts)), self, each_with_others
        if len(asked) > _FEW and sum(_sole_condition(part) is None for part in test.parts) > _FEW:
            index = _PartIndex(self.space, neutral)
            turns, may_gain, may_lose = (
                index.turns,
                partial(index.asks, self.may_gain),
                partial(index.asks, self.may_lose),
            )
            judge = replace(self, may_gain=may_gain, may_lose=may_lose)
        may_change = judge.may_gain if needs_all else judge.may_lose
        within = intersection([within, *(neutral[at] for at in sorted(kept.keys() - asked))])
        for at, rows in turns(asked, within, neutral.__getitem__):
            if (condition := _sole_condition(part := kept[at])) is None:
                kept[at] = judge.shortened(part, rows, partial(drops_from, at), truth)
                neutral[at] = neutral[at] if kept[at] is part else neutral_of(kept[at])
            # The part's own bound comes first, since that is where most points that are tried fail.
            elif len(kept) > 1 and may_change(outside(neutral[at]) & rows) and drops_from(at, condition, None):
                neutral[at] = Region({})
                del kept[at]
        return test if tuple(kept.values()) == test.parts else join(*kept.values())


class _PartIndex:
    """The parts of a long `and` or `or`, so that a question about one names only the others that bear on it."""

    def __init__(self, space: Space, neutral: Sequence[Region]) -> None:
        """The `neutral` region of a part may change during its turn."""
        self._space, self._neutral, self._free = space, neutral, set(space.free)
        self._deciding = RuleList(space, list(map(space.outside, neutral)), [], Budget())
        for at, region in enumerate(neutral):
            if not region.choices:
                self._deciding.drop(at)

    def turns(self, span: Sequence[int], rows: Region, region: Callable[[int], Region]) -> Iterator[tuple[int, Region]]:
        """As `each_with_others`, but the choices of the others are left for `asks` to add."""
        for at, bounded in each_with_others(span, rows, lambda at: Region(region(at).box)):
            self._deciding.drop(at)
            yield at, bounded
            if region(at).choices:
                self._deciding.replace(at, self._space.outside(region(at)))

    def asks(self, may_change: Callable[[Region], bool], rows: Region) -> bool:
        """Two corners come first: few parts meet a corner, and one row is enough to say no."""
        for end in (lambda mask: mask & -mask), (lambda mask: 1 << mask.bit_length() >> 1), int:
            box = {axis: end(mask) if axis in self._free else mask for axis, mask in rows.box.items()}
            others = selected(self._neutral, self._deciding.near(box))
            if not may_change(intersection([Region(box, rows.choices), *others])):
                return False
        return True


def _sole_condition(test: Test) -> Condition | None:
    while isinstance(test, Not):
        test = test.part
    return test if isinstance(test, Condition) else None
