"""A set of rows, told as a few regions of which none lies inside another."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from treec.checker.rule_list import RuleList
from treec.checker.space import Box, Point, Region, Space, intersection
from treec.rules.lower import All, Formula, Some, conjuncts


@dataclass(frozen=True, eq=False)
class Piece:
    """The points of `box` that lie in none of the `exceptions`."""

    space: Space
    box: Box
    exceptions: Sequence[Box]
    # One of them, which no earlier piece had.
    point: Point
    # What the finder wants to know of it later. Pieces are listed in this order.
    origin: tuple[int, ...] = ()

    @cached_property
    def region(self) -> Region:
        return Region(self.box) & outside_all(self.space, self.exceptions)

    @property
    def formula(self) -> Formula:
        space, box = self.space, self.box

        def other_cells(at: int, mask: int) -> int:
            """It would be idle to allow a missing value that the box rules out."""
            return (space.axes[at].present | box.get(at, space.axes[at].everything)) & ~mask

        exits = (
            tuple(space.formula({at: other_cells(at, each[at])}) for at in sorted(each)) for each in self.exceptions
        )
        return All((*conjuncts(space.formula(box)), *map(Some, exits)))


def outside_all(space: Space, boxes: Sequence[Box]) -> Region:
    """As one choice, which a solver states once, however many regions it is then part of."""
    region = intersection(space.outside(Region(box)) for box in boxes)
    return Region(region.box, ((region,),)) if region.choices else region


class Cover:
    def __init__(self, rules: RuleList, within: Region) -> None:
        """Only the points `within` the region count."""
        self._rules, self._within = rules, within
        self._told: list[Piece] = []
        self._pending: list[Piece] = []

    def points(self, search: Callable[[list[Region]], Point | None]) -> Iterator[Point]:
        """Each lies in no piece so far. The search must find a point outside the regions that it is given."""
        met: list[Region] = []
        while (point := search(met)) is not None:
            known = [piece.region for piece in (*self._told, *self._pending) if point in piece.region]
            met += known
            if not known:
                yield point

    def pieces(self, searches: Iterable[Iterator[Piece]], batch: int) -> Iterator[Piece]:
        """The searches take turns, so that a list that is cut short shows as many of them as it can.

        A piece is left out only for others of its batch. A batch is full, unless it is the last.
        """
        turns = deque(searches)
        while turns:
            if piece := next(turn := turns.popleft(), None):
                turns.append(turn)
                self._pending = [*(other for other in self._pending if not self._is_inside(other, [piece])), piece]
            if len(self._pending) >= batch:
                yield from self._tell()
        for piece in self._pending[::-1]:
            if self._is_inside(piece, others := [other for other in self._pending if other is not piece]):
                self._pending = others
        yield from self._tell()

    def _is_inside(self, piece: Piece, others: Sequence[Piece]) -> bool:
        for other in others:
            if piece.point in other.region:
                return self._rules.any_point(piece.region & self._within, [each.region for each in others]) is None
        return False

    def _tell(self) -> list[Piece]:
        pieces, self._pending = self._pending, []
        self._told += pieces
        return sorted(pieces, key=lambda piece: piece.origin)
