"""An example that keeps the promises, for a change that was sought among all rows."""

from collections.abc import Sequence
from functools import cached_property

from treec.checker.alignment import Alignment
from treec.checker.boxes import ordinary
from treec.checker.cover import Piece
from treec.checker.rule_list import RuleList
from treec.checker.solver import Budget
from treec.checker.space import Point, Region, Space
from treec.rules.lower import ALWAYS, All, Formula


class ValidExamples:
    """The `formulas` are those of the space in which the changes were found."""

    def __init__(self, aligned: Alignment, formulas: Sequence[Formula], budget: Budget) -> None:
        self._aligned, self._formulas, self._budget = aligned, formulas, budget

    def instead_of(self, point: Point | None, piece: Piece, within: Formula = ALWAYS) -> tuple[Space, Point | None]:
        """The same point, unless its row breaks a promise and another row of the piece does not."""
        space = piece.space
        cells = ((self._aligned.columns.get(name), value) for name, value in (space.row(point) or {}).items())
        if not any(c and c.has_promise and (c.required if v is None else not c.allows(v)) for c, v in cells):
            return space, point
        valid = self._search.space
        found = ordinary(
            valid, valid.region(All((piece.formula, within, self._aligned.promised))), self._search.any_point
        )
        return (space, point) if found is None or valid.row(found) is None else (valid, found)

    @cached_property
    def _search(self) -> RuleList:
        aligned = self._aligned
        space = Space(aligned.columns, [*self._formulas, aligned.promised], True, aligned.derivations)
        return RuleList(space, [Region({})], [None], self._budget)
