"""The regions in which two rule lists give different outcomes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap

from treec.checker.alignment import Alignment
from treec.checker.boxes import box_at, found_by, ordinary, regions_of, widest_box
from treec.checker.changes import Change, describer
from treec.checker.cover import Cover, Piece, outside_all
from treec.checker.examples import ValidExamples
from treec.checker.index import Rules, before, members
from treec.checker.local_search import LocalSearch, is_long, is_mostly_definitions
from treec.checker.rotation import surprises_along
from treec.checker.rule_list import Hit, RuleList, answer_of, groups_of
from treec.checker.solver import Budget
from treec.checker.space import Box, Point, Region, Space, intersection, overlap
from treec.rules.conditions import mentions
from treec.rules.expressions import Expression
from treec.rules.lower import ALWAYS, Formula
from treec.rules.sharing import once_per_object
from treec.rules.statements import Definition, Gap, Rule

# With more rules than this in the way, a plain box that keeps clear of them is easier to read than the exceptions.
_MOST_RIVALS = 50


def differences(
    aligned: Alignment, old: Sequence[Rule], new: Sequence[Rule], keep_promises: bool, budget: Budget, batch: int = 1
) -> Iterator[Change]:
    """The changes may overlap, but none of the first `batch` lies inside another."""
    search = _Search(aligned, old, new, keep_promises, budget)
    computed = {name for name, c in aligned.columns.items() if isinstance(c, Definition)} - aligned.derivations.keys()
    valid, change_in = ValidExamples(aligned, search.formulas, budget), describer(aligned)
    for piece in search.pieces(batch):
        was, now = (search.results[rule] for rule in piece.origin[1:])
        own, found = valid.instead_of(search.example(piece), piece)
        change = change_in(piece, own.row(found))
        is_computed = mentions(change.test, computed) or isinstance(was, Expression) or isinstance(now, Expression)
        yield replace(change, old=was, new=now, possible=change.possible or is_computed)


def differ(aligned: Alignment, old: Sequence[Rule], new: Sequence[Rule], budget: Budget) -> bool:
    """Whether there are any `differences` among all rows."""
    return _Search(aligned, old, new, False, budget).finds_any()


class _Search:
    def __init__(
        self, aligned: Alignment, old: Sequence[Rule], new: Sequence[Rule], keep_promises: bool, budget: Budget
    ) -> None:
        # Both lists stand in one, each ended by its gap. A rule that both have is one region, which the solver can see.
        numbers: dict[Formula, int] = {}
        number_of: Callable[[Formula], int] = once_per_object(lambda formula: numbers.setdefault(formula, len(numbers)))
        self._twins = list(map(number_of, (*aligned.old, ALWAYS, *aligned.new, ALWAYS)))
        self.formulas, ending = list(numbers), Rule(None, None)
        self.results = [None if isinstance(r.result, Gap) else r.result for r in (*old, ending, *new, ending)]
        self._space = space = Space(aligned.columns, [*numbers, aligned.promised], keep_promises, aligned.derivations)
        self._promised = space.region(aligned.promised if keep_promises else ALWAYS)
        distinct = [space.region(formula) for formula in numbers]
        self._both = RuleList(space, [distinct[n] for n in self._twins], map(answer_of, self.results), budget)
        self._old, self._new = before(len(old) + 1), ~before(len(old) + 1)
        self._cover = Cover(self._both, self._promised)
        is_slow = is_long(space, len(old)) or is_mostly_definitions(space, len(old))
        self._finder = LocalSearch(self._both) if is_slow else self._both

    def finds_any(self) -> bool:
        return any(starmap(self._surprise, self._questions()))

    def pieces(self, batch: int) -> Iterator[Piece]:
        return self._cover.pieces(starmap(self._pieces_of, self._questions()), batch)

    def example(self, piece: Piece) -> Point:
        return ordinary(self._space, piece.region & self._promised, self._both.any_point) or piece.point

    def _questions(self) -> Iterator[tuple[int, Rules]]:
        """Each old rule whose rows may get another outcome, with the new rules that may decide them."""
        same, left, gap = groups_of(self._twins), self._new, 1 << len(self._twins) - 1
        for rule in members(self._old):
            # No row of this old rule gets past its twin, and no row of a later one is decided by it.
            twin = same[self._twins[rule]] & left
            if (new := (left | gap) & (twin ^ twin - 1)) & ~self._both.agreeing(rule):
                yield rule, new
            left &= ~twin

    def _surprise(self, rule: int, new: Rules) -> Hit | None:
        both = self._both
        return self._finder.surprise(both.regions[rule], self._old | both.agreeing(rule), before(rule) | new, rule)

    def _pieces_of(self, rule: int, new: Rules) -> Iterator[Piece]:
        """They cover the rows that an old rule decides, and to which one of these new rules gives another outcome."""
        both, expected, among = self._both, self._old | self._both.agreeing(rule), before(rule) | new
        if not (found := self._surprise(rule, new)):
            return
        for rank, scope in enumerate(self._space.scopes):

            def search(met: list[Region], scope: Region = scope, likely: Point = found.point) -> Point | None:
                region = intersection([both.regions[rule], scope, self._promised, *map(self._space.outside, met)])
                hit = Hit(likely, rule) if likely in region else self._finder.surprise(region, expected, among, 0)
                return hit.point if hit else None

            for point in self._cover.points(search):
                rules = rule, both.first(point, new) or 0
                yield Piece(self._space, *self._around(point, *rules), point, (rank, *rules))

    def _around(self, point: Point, old: int, new: int) -> tuple[Box, list[Box]]:
        """A wide box and its exceptions, where the outcomes are those of the two rules that decide the point."""
        both, space = self._both, self._space
        box = (both.regions[old] & both.regions[new]).box_around(point)
        sides = (self._old, old), (self._new, new)
        rivals = both.near(box, sum(side & before(rule) & ~both.agreeing(rule) for side, rule in sides))
        if rivals.bit_count() > _MOST_RIVALS:
            return widest_box(space, box_at(point, space.tested), regions_of(both, rivals, box)), []

        def stranger_in(region: Region) -> Hit | None:
            finder = self._finder if space.is_tied else both
            hits = (finder.surprise(region, both.agreeing(rule), side, 0) for side, rule in sides)
            return next(filter(None, hits), None)

        exceptions: list[Box] = []
        while hit := stranger_in(Region(box) & outside_all(space, exceptions)):
            box, exceptions = _reduced(space, box, [*exceptions, both.regions[hit.rule].box_around(hit.point)])
        kept = list(map(Region, exceptions))
        for exception in kept[:-1]:
            others = [other for other in kept if other is not exception]
            if not stranger_in(intersection([Region(box), exception, *map(space.outside, others)])):
                kept = others
        exceptions = [each.box for each in kept]
        rest = outside_all(space, exceptions)
        searched = found_by(lambda part: found.point if (found := stranger_in(part & rest)) else None)

        def with_nearest(axis: int, blocked_in: Callable[[int], int]) -> tuple[int, Callable[[int], int]]:
            """The search finds one cell at a time, and a text may have thousands."""
            was, now = (surprises_along(both, point, axis, both.agreeing(rule), side, rest) for side, rule in sides)
            return axis, lambda mask: (was | now) & mask or blocked_in(mask)

        widest = widest_box(space, dict(sorted(box.items())), lambda around: starmap(with_nearest, searched(around)))
        return _reduced(space, widest, exceptions)


def _reduced(space: Space, box: Box, exceptions: list[Box]) -> tuple[Box, list[Box]]:
    """The same points. No exception repeats what the box says, and one that then has a single bound joins the box."""
    whole = {at: space.axes[at].everything for each in exceptions for at in each}
    while True:
        meeting = (each for each in exceptions if overlap(each, box))
        exceptions = [
            {axis: mask for axis, mask in each.items() if box.get(axis, whole[axis]) & ~mask} for each in meeting
        ]
        if (single := next((each for each in exceptions if len(each) == 1), None)) is None:
            return box, exceptions
        ((axis, mask),) = single.items()
        box = {**box, axis: box.get(axis, whole[axis]) & ~mask}
