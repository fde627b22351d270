"""The conditions that can go from a test with `or` and `not`, each judged on just the rows at which it matters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from treec.checker.space import Region, intersection
from treec.rules.conditions import And, Condition, Not, Test, all_of, any_of

# Told of a condition that can go, and of the test as it would then be, it says whether the condition does go.
Drops: TypeAlias = Callable[[Condition, Test], bool]


def sole_condition(test: Test) -> Condition | None:
    while isinstance(test, Not):
        test = test.part
    return test if isinstance(test, Condition) else None


def in_place(drops: Drops, join: Callable[..., Test], earlier: Sequence[Test], later: Sequence[Test]) -> Drops:
    """The same, for the part of a test that stands between these."""
    return lambda condition, rest: drops(condition, join(*earlier, rest, *later))


def each_with_others(span: range, rows: Region, region: Callable[[int], Region]) -> Iterator[tuple[int, Region]]:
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
    region: Callable[[Test], Region]
    outside: Callable[[Region], Region]
    # Whether the test may come to hold on a region, and cease to.
    may_gain: Callable[[Region], bool]
    may_lose: Callable[[Region], bool]

    def shortened(self, test: Test, within: Region, drops: Drops, truth: bool = True) -> Test:
        """The same object if nothing goes. All that matters is whether it is `truth`, on the rows `within` a region.

        Each `and` and `or` keeps a part: whether that can go too is a question for the test around it.
        """
        if isinstance(test, Condition):
            return test
        if isinstance(test, Not):
            inner = self.shortened(test.part, within, lambda c, rest: drops(c, replace(test, part=rest)), not truth)
            return test if inner is test.part else replace(test, part=inner)
        join, needs_all = all_of if isinstance(test, And) else any_of, isinstance(test, And) == truth
        may_change = self.may_gain if needs_all else self.may_lose

        def neutral_of(part: Test) -> Region:
            """Where a part leaves the matter to the others."""
            region = self.region(part if truth else Not(part))
            return region if needs_all else self.outside(region)

        parts, neutral, kept = test.parts, list(map(neutral_of, test.parts)), list[Test]()
        for at, rows in each_with_others(range(len(parts)), within, neutral.__getitem__):
            part, later = parts[at], parts[at + 1 :]
            if (condition := sole_condition(part)) is None:
                part = self.shortened(part, rows, in_place(drops, join, kept, later), truth)
                neutral[at] = neutral_of(part)
            else:
                is_needless = (kept or later) and may_change(rows & self.outside(neutral[at]))
                if is_needless and drops(condition, join(*kept, *later)):
                    neutral[at] = Region({})
                    continue
            kept.append(part)
        return test if tuple(kept) == parts else join(*kept)
