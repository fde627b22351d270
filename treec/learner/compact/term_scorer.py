"""Score every term that could go into a rule, from the rows' gains summed by bin."""

from enum import IntEnum

import numpy as np

from treec.learner import constants
from treec.learner.compact.terms import Term, Terms
from treec.table.columns import Array


class _Kind(IntEnum):
    BELOW = 0
    ABOVE = 1
    IN = 2
    NOT_IN = 3
    MISSING = 4
    NOT_MISSING = 5


class TermScorer:
    """Every term: two for each cut, two lists for each column that takes one, and two for missing."""

    def __init__(self, terms: Terms, bins: Array) -> None:
        """Histograms will be over just these `bins`. Those of a measured number may be left out, but for its ends."""
        self.terms, self.bins, binned = terms, bins, terms.binned
        self._starts, feature_of = np.searchsorted(bins, binned.starts), binned.feature_of[bins]
        self._ends = np.append(self._starts[1:], len(bins))
        is_value = np.ones(len(bins), bool)
        is_value[self._starts] = False
        is_value[self._ends[[feature.has_pool for feature in binned.features]] - 1] = False

        self._listable = np.flatnonzero(is_value & terms.is_nameable[bins])
        self._list_features, self._list_starts = np.unique(feature_of[self._listable], return_index=True)
        # A number is listed only on its own, as `x is 3`.
        self._value_costs = np.where(binned.is_ordered, constants.PROHIBITIVE, terms.value_costs)
        self._listed_costs = self._value_costs[feature_of[self._listable]]

        is_value[self._ends - 1] = False
        # A cut is known by the bin below it.
        self._cuts = np.flatnonzero(is_value & binned.is_ordered[feature_of])
        self._cut_features = feature_of[self._cuts]

        by_kind = [self._cut_features] * 2 + [self._list_features] * 2 + [np.arange(len(self._starts))] * 2
        self.features = np.concatenate(by_kind)
        self._kinds = np.repeat(np.arange(len(_Kind)), list(map(len, by_kind)))

    def worth(self, gains: Array, price: float) -> Array:
        """What each term is worth on each histogram of gains, net of its cost at `price` a condition."""
        missing, running = gains[:, self._starts], np.cumsum(gains, axis=1)
        before = running[:, self._starts]
        present = running[:, self._ends - 1] - before
        charges = price * (1 + self.terms.surcharges)
        # `or x is missing` is one more condition.
        base = np.maximum(missing - price, 0) - charges
        below = running[:, self._cuts]
        blocks = [
            below + (base - before)[:, self._cut_features],
            (base + before + present)[:, self._cut_features] - below,
        ]
        if len(self._listable):
            listable, features = gains[:, self._listable], self._list_features
            for signed, rest in ((listable, 0), (-listable, present[:, features])):
                # The best value comes free, and each other must pay its way.
                extra = np.maximum(signed - price * self._listed_costs, 0)
                first = np.maximum.reduceat(signed - extra, self._list_starts, axis=1)
                blocks.append(np.add.reduceat(extra, self._list_starts, axis=1) + first + rest + base[:, features])
        return np.concatenate([*blocks, missing - charges, present - charges], axis=1)

    def rule_out_small(self, worth: Array, gains: Array, sizes: Array, least: int, price: float) -> None:
        """Take the worth from each threshold that passes under `least` rows, given the histograms' `sizes`."""
        running, features = np.cumsum(sizes, axis=1), self._cut_features
        missing = (sizes[:, self._starts] * (gains[:, self._starts] > price))[:, features]
        below = running[:, self._cuts] - running[:, self._starts[features]]
        above = running[:, self._ends[features] - 1] - running[:, self._cuts]
        worth[:, : 2 * len(features)][np.hstack([below + missing, above + missing]) < least] = -np.inf
        worth[sizes[:, : self._ends[0]].sum(axis=1) < least] = -np.inf

    def widened(self, term: Term, gains: Array, sizes: Array, least: int) -> Term:
        """A list of texts with the further values that lose least for each row that it lacks of `least`."""
        feature, start = self.terms.binned.features[term.feature], self._starts[term.feature]
        if feature.is_ordered or not term.mask[1:].any():
            return term
        mask, gains, sizes = term.mask.copy(), gains[start:], sizes[start : start + feature.size]
        values = 1 + np.flatnonzero((~mask & (sizes > 0))[1 : feature.size - feature.has_pool])
        while len(values) and (lacking := least - sizes[mask].sum()) > 0:
            at = int(np.argmax(gains[values] / np.minimum(sizes[values], lacking)))
            mask[values[at]], values = True, np.delete(values, at)
        return self.terms.make(term.feature, mask, term.inverted)

    def best(self, worth: Array, gains: Array, price: float) -> Term:
        """The best term on one histogram. Among neighbouring thresholds that are worth the same, the middle one."""
        best = int(np.argmax(worth >= worth.max() - constants.SAME_WORTH))
        kind, index = _Kind(self._kinds[best]), int(self.features[best])
        feature, start, end = self.terms.binned.features[index], self._starts[index], self._ends[index]
        gains, bins, mask = gains[start:end], self.bins[start:end], np.zeros(feature.size, bool)
        if kind in (_Kind.BELOW, _Kind.ABOVE):
            cut = self._cuts[best % len(self._cuts)] - start
            is_as_good = np.append(
                worth[best : best + len(bins) - 1 - cut] >= worth[best] - constants.SAME_WORTH, False
            )
            mask[: (bins[cut] + bins[cut + is_as_good.argmin()] + 1) // 2 - bins[0]] = True
        elif kind in (_Kind.IN, _Kind.NOT_IN):
            signed = (gains if kind is _Kind.IN else -gains)[1 : feature.size - feature.has_pool]
            signed = np.where(self.terms.is_nameable[bins[1 : len(signed) + 1]], signed, -np.inf)
            order = np.argsort(-signed, kind="stable")[: self.terms.longest_list]
            mask[1 + order[: max(1, np.count_nonzero(signed > price * self._value_costs[index]))]] = True
        is_negated = kind in (_Kind.ABOVE, _Kind.NOT_IN, _Kind.NOT_MISSING)
        mask ^= is_negated
        mask[0] = kind is _Kind.MISSING or (kind is not _Kind.NOT_MISSING and gains[0] > price)
        return self.terms.make(index, mask, inverted=is_negated and not feature.is_ordered)
