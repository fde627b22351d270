"""Improve one rule, given what each row would gain if the rule decided it."""

import numpy as np

from treec.learner import constants
from treec.learner.compact.demands import NO_DEMANDS, Demands
from treec.learner.compact.term_scorer import TermScorer
from treec.learner.compact.terms import Conjunction, Term, Terms
from treec.table.columns import Array


class Refiner:
    def __init__(self, terms: Terms, needs_term: bool = False, demands: Demands = NO_DEMANDS) -> None:
        """If it `needs_term`, no rule may take the place of `otherwise`."""
        self.terms, self._scorer, self._needs_term = terms, TermScorer(terms, np.arange(terms.binned.size)), needs_term
        self._demands = demands
        # The steps taken so far.
        self.effort = 0.0
        self._known: dict[tuple[Conjunction, int, float], tuple[Conjunction, float]] = {}

    def spend(self, cells: int) -> None:
        self.effort += cells / constants.STEP_CELLS

    def refine(
        self,
        terms: Conjunction,
        gains: Array,
        price: float,
        only: frozenset[int] | None = None,
        sizes: Array | None = None,
    ) -> tuple[Conjunction, float]:
        """Drop, replace or add one term at a time while that helps. Returns the terms and their net gain.

        New terms are on any feature, or `only` on these. Given the `sizes` that rows add to the rule, it is kept
        large enough, or is widened until it is. The gain is minus infinity if no rule is found that meets the demands.
        """
        matter = np.flatnonzero(gains != 0 if sizes is None else sizes)
        gains, sizes = gains[matter], None if sizes is None else sizes[matter]
        # Most rules meet the same rows in one sweep as in the last.
        situation = hash((matter.tobytes(), gains.tobytes(), only, sizes is None))
        best = self._known.get((terms, situation, price))
        if best is None:
            best = self._known[terms, situation, price] = self._climb(terms, matter, gains, price, only, sizes)
            self._known[best[0], situation, price] = best
        return best

    def _climb(
        self,
        terms: Conjunction,
        matter: Array,
        gains: Array,
        price: float,
        only: frozenset[int] | None,
        sizes: Array | None,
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
            passing = None if sizes is None else np.bincount(groups, sizes[near], len(terms) + 1)
            is_small = passing is not None and passing[0] < self._demands.least_rows
            is_allowed = (terms or not self._needs_term) and not is_small and not (terms and self._is_idle(*terms))
            if not is_allowed and best[1] > -np.inf:
                return best
            best = terms, net if is_allowed else -np.inf

            cells = binned.cells.take(matter[near], axis=0)
            scorer, cells = self._scorer_of(cells if only is None else cells.take(list(only), axis=1))
            keys, shape = cells + (groups * len(scorer.bins))[:, None], (len(terms) + 1, len(scorer.bins))
            by_bin = _histograms(keys, near_gains, shape)
            worth = scorer.worth(by_bin, price)
            if only is not None:
                worth[:, ~np.isin(scorer.features, list(only))] = -np.inf
            self.spend(constants.STEP_CELLS + keys.size + 3 * by_bin.size + len(matter) * len(terms))
            chosen, dropping = None, totals + costs
            dropping[: 2 if self._needs_term and len(terms) == 1 else 1] = -np.inf
            if sizes is not None or self._demands.otherwise is not None:
                by_size = None if sizes is None else _histograms(keys, sizes[near], shape)
                chosen = self._best_allowed(worth, costs, by_bin, by_size, price)
            if passing is not None:
                dropping[passing + passing[0] < self._demands.least_rows] = -np.inf
            replacing = worth.max(axis=1) + costs - totals[0]
            replace, drop = int(replacing.argmax()), int(dropping.argmax())
            if is_allowed and max(replacing[replace], dropping[drop]) <= constants.SLIGHT:
                return best
            if max(replacing[replace], dropping[drop]) == -np.inf:  # no one change is enough
                if passing is None or len(terms) < 2:
                    return best
                drop = 1 + int(passing[1:].argmax())
            if dropping[drop] >= replacing[replace]:
                terms = terms[: drop - 1] + terms[drop:]
            else:
                term = chosen or scorer.best(worth[replace], by_bin[replace], price)
                terms = (*terms[: replace - 1], term, *terms[replace:]) if replace else (*terms, term)

    def _scorer_of(self, cells: Array) -> tuple[TermScorer, Array]:
        """A scorer, and the cells as places among its bins. In an exact fit, most bins hold none of these rows."""
        binned = self.terms.binned
        if binned.size < constants.MANY_BINS + cells.size or self._demands != NO_DEMANDS:
            return self._scorer, cells
        is_held = self.terms.is_nameable.copy()
        is_held[cells] = is_held[binned.starts] = is_held[binned.starts - 1] = True
        is_held[np.minimum(binned.starts + 1, binned.size - 1)] = True
        bins, places = np.flatnonzero(is_held), np.empty(binned.size, np.intp)
        places[bins] = np.arange(len(bins))
        return TermScorer(self.terms, bins), places[cells]

    def _is_idle(self, *terms: Term) -> bool:
        """Whether they hold on every row, and so would stand in for the `otherwise` that was demanded."""
        return self._demands.otherwise is not None and all(term.rows.all() for term in terms)

    def _best_allowed(self, worth: Array, costs: Array, gains: Array, sizes: Array | None, price: float) -> Term | None:
        """The best term to add or swap in that meets the demands. It is left as the only one with any `worth`."""
        least, best, best_worth, best_group = self._demands.least_rows, None, -np.inf, 0
        if sizes is not None:
            self._scorer.rule_out_small(worth, gains, sizes, least, price)
        while (by_group := worth.max(axis=1) + costs).max() > best_worth + costs[best_group] + constants.SLIGHT:
            group = int(by_group.argmax())
            term = self._scorer.best(worth[group], gains[group], price)
            worth[group, np.argmax(worth[group] >= worth[group].max() - constants.SAME_WORTH)] = -np.inf
            bins = self.terms.binned.starts[term.feature] + np.arange(len(term.mask))
            if sizes is not None:
                term = self._scorer.widened(term, gains[group], sizes[group], least)
            if self._is_idle(term) or (sizes is not None and sizes[group, bins[term.mask]].sum() < least):
                continue
            net = gains[group, bins[term.mask]].sum() - price * term.cost
            if net + costs[group] > best_worth + costs[best_group]:
                best, best_worth, best_group = term, net, group
        worth[:] = -np.inf
        worth[best_group, 0] = best_worth
        return best


def _histograms(keys: Array, values: Array, shape: tuple[int, int]) -> Array:
    """By bin, the sums over the rows that pass every term, and then over those that would without each term."""
    by_bin = np.bincount(keys.ravel(), values.repeat(keys.shape[1]), shape[0] * shape[1])
    by_bin = by_bin.reshape(shape).astype(float, copy=False)
    by_bin[1:] += by_bin[0]
    return by_bin
