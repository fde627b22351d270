"""Which rule of a list decides each row, and which would after an edit. Only the rows that it touches are visited."""

from collections.abc import Mapping
from math import inf

import numpy as np

from treec.table.columns import Array


class Holders:
    """The rules that hold on each row, in order. A rule is known by its index, and the gap comes after the last."""

    def __init__(self, held: Mapping[float, Array], size: int) -> None:
        """`held` has, for the rule at each position, the rows that it holds on, among `size` rows."""
        self._held, self._size = held, size
        self._index_of = {at: index for index, at in enumerate(held)}
        self._positions = np.array([*held, inf])
        # For each row its first rule, its second, and so on, as far as any edit has had to look.
        self._layers = [self._after(np.full(size, -1))]
        self.first = self._layers[0]

    def _after(self, earlier: Array) -> Array:
        layer = np.full(self._size, len(self._held))
        for index, rows in reversed(list(enumerate(self._held.values()))):
            layer[rows[earlier[rows] < index]] = index
        return layer

    def decided_by(self, at: float) -> Array:
        rows: Array = self._held[at][self.first[self._held[at]] == self._index_of[at]]
        return rows

    def redecided(self, edit: Mapping[float, Array]) -> tuple[Array, Array]:
        """If the rules at some positions held on these rows: each row whose rule may change, and its rule then.

        The edit's rules are numbered on from the gap.
        """
        replaced = [at for at in edit if at in self._held]
        reached = (rows[self._positions[self.first[rows]] > at] for at, rows in edit.items())
        is_touched = np.zeros(self._size, bool)
        for rows in (*map(self.decided_by, replaced), *reached):
            is_touched[rows] = True
        touched, deciding = np.flatnonzero(is_touched), np.empty(self._size, np.intp)

        is_replaced = np.zeros(len(self._positions), bool)
        is_replaced[[self._index_of[at] for at in replaced]] = True
        rows, depth = touched, 0
        while len(rows):
            if depth == len(self._layers):
                self._layers.append(self._after(self._layers[-1]))
            deciding[rows] = rules = self._layers[depth][rows]
            rows, depth = rows[is_replaced[rules]], depth + 1

        positions = np.concatenate([self._positions, list(edit)])
        for index, (at, rows) in enumerate(edit.items(), len(self._positions)):
            rows = rows[is_touched[rows]]
            deciding[rows[positions[deciding[rows]] > at]] = index
        return touched, deciding[touched]
