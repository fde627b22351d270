"""Improve one rule, given what each row would gain if the rule decided it."""

import numpy as np

from treec.learner import constants
from treec.learner.compact.term_scorer import TermScorer
from treec.learner.compact.terms import Conjunction, Terms
from treec.table.columns import Array


class Refiner:
    def __init__(self, terms: Terms, needs_term: bool = False) -> None:
        """If it `needs_term`, no rule may take the place of `otherwise`."""
        self.terms, self._scorer, self._needs_term = terms, TermScorer(terms), needs_term
        # The steps taken so far.
        self.effort = 0.0
        self._known: dict[tuple[Conjunction, int, float], tuple[Conjunction, float]] = {}

    def spend(self, cells: int) -> None:
        self.effort += cells / constants.STEP_CELLS

    def refine(
        self, terms: Conjunction, gains: Array, price: float, only: frozenset[int] | None = None
    ) -> tuple[Conjunction, float]:
        """Drop, replace or add one term at a time while that helps. Returns the terms and their net gain.

        New terms are on any feature, or `only` on these.
        """
        matter = np.flatnonzero(gains != 0)
        gains = gains[matter]
        # Most rules meet the same rows in one sweep as in the last.
        situation = hash((matter.tobytes(), gains.tobytes(), only))
        best = self._known.get((terms, situation, price))
        if best is None:
            best = self._known[terms, situation, price] = self._climb(terms, matter, gains, price, only)
            self._known[best[0], situation, price] = best
        return best

    def _climb(
        self, terms: Conjunction, matter: Array, gains: Array, price: float, only: frozenset[int] | None
    ) -> tuple[Conjunction, float]:
        binned, best = self.terms.binned, (terms, -np.inf)
        while True:
            # Group 0 passes every term and group k all but the k-th; a row that fails two lands beyond the last.
            groups = np.zeros(len(matter), np.min_scalar_type(2 * len(terms) ** 2 + 2 * len(terms)))
            for index, term in enumerate(terms, len(terms) + 1):
                groups += ~term.rows[matter] * groups.dtype.type(index)
            near = np.flatnonzero(groups <= 2 * len(terms))
            groups, near_gains = np.maximum(groups[near].astype(np.intp) - len(terms), 0), gains[near]
            totals = np.bincount(groups, near_gains, len(terms) + 1)
            costs = price * np.array([0.0, *(term.cost for term in terms)])
            net = float(totals[0] - costs.sum())
            if net <= best[1] + constants.SLIGHT:
                return best
            is_allowed = terms or not self._needs_term
            best = terms, net if is_allowed else -np.inf

            keys = binned.cells.take(matter[near], axis=0) + (groups * binned.size)[:, None]
            by_bin = np.bincount(keys.ravel(), near_gains.repeat(keys.shape[1]), (len(terms) + 1) * binned.size)
            by_bin = by_bin.reshape(-1, binned.size).astype(float, copy=False)
            by_bin[1:] += by_bin[0]
            worth = self._scorer.worth(by_bin, price)
            if only is not None:
                worth[:, ~np.isin(self._scorer.features, list(only))] = -np.inf
            self.spend(constants.STEP_CELLS + keys.size + 3 * by_bin.size + len(matter) * len(terms))
            replacing, dropping = worth.max(axis=1) + costs - totals[0], totals + costs
            dropping[: 2 if self._needs_term and len(terms) == 1 else 1] = -np.inf
            replace, drop = int(replacing.argmax()), int(dropping.argmax())
            if is_allowed and max(replacing[replace], dropping[drop]) <= constants.SLIGHT:
                return best
            if dropping[drop] >= replacing[replace]:
                terms = terms[: drop - 1] + terms[drop:]
            else:
                term = self._scorer.best(worth[replace], by_bin[replace], price)
                terms = (*terms[: replace - 1], term, *terms[replace:]) if replace else (*terms, term)
