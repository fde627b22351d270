"""Candidate rules, from what the chosen rules leave unexplained."""

from collections.abc import Iterator, Sequence

import numpy as np

from treec.learner.grower import BinnedNode, TreeSettings, grow
from treec.learner.score import constants
from treec.learner.score.terms import Conjunction, ScoreTerm, ScoreTerms
from treec.table.columns import Array

Candidate = Sequence[ScoreTerm | None]


def tree_paths(terms: ScoreTerms, residuals: Array, random: np.random.Generator) -> Iterator[Candidate]:
    """The paths of a few small trees that tell the rows scored too low from those scored too high, and their ends."""
    binned, sizes = terms.binned, np.abs(residuals)
    width, settings = len(binned.features), TreeSettings(two_way=True, most_splits=constants.TREE_SPLITS)
    rates = sizes * min(constants.TREE_ROWS, len(sizes)) / (sizes.sum() or 1)

    def paths(node: BinnedNode, path: tuple[ScoreTerm | None, ...]) -> Iterator[Candidate]:
        for child in node.children if len(path) < constants.MOST_CONDITIONS else ():
            assert node.feature is not None
            longer = (*path, _branch_term(terms, node.feature, child, node.children))
            yield from (longer, longer[-2:])
            yield from paths(child, longer)

    for _ in range(constants.TREES):
        features = np.sort(random.permutation(width)[: width // 2 + 1])
        if (drawn := random.poisson(rates).astype(float)).any():
            yield from paths(grow(binned, (residuals > 0).astype(np.intp), drawn, features, settings), ())


def _branch_term(terms: ScoreTerms, index: int, child: BinnedNode, children: list[BinnedNode]) -> ScoreTerm | None:
    feature = terms.binned.features[index]
    bins, others = np.arange(feature.size), [other.bins for other in children if other is not child and other.bins[0]]
    if not child.bins[0] or not others:
        return terms.make(index, (bins > 0) == bool(child.bins[0]))
    if feature.is_ordered:
        return terms.make(
            index, bins >= child.bins[0] if child.bins[0] > others[0][0] else (bins > 0) & (bins < others[0][0])
        )
    is_shorter = len(child.bins) <= len(others[0])
    return terms.make(index, np.isin(bins, child.bins) if is_shorter else ~np.isin(bins, [0, *others[0]]))


def nudged(terms: ScoreTerms, rules: list[Conjunction]) -> Iterator[Candidate]:
    """Each rule with one term left out, or turned round, or with one bound moved a little."""
    for rule in rules:
        for term in rule:
            rest = [other for other in rule if other is not term]
            yield from (rest, [term], [*rest, terms.opposite(term)])
            flips = np.flatnonzero(term.mask[1:-1] != term.mask[2:])
            if terms.binned.is_ordered[term.feature] and len(flips):
                bins = np.arange(len(term.mask))
                for step in (way * step for step in constants.NUDGES for way in (-1, 1)):
                    yield [
                        *rest,
                        terms.make(term.feature, (bins > 0) & ((bins > flips[0] + 1 + step) == term.mask[-1])),
                    ]


class Scan:
    """The best term on every column within some rows, from one histogram of their residuals and curvatures."""

    def __init__(self, terms: ScoreTerms, residuals: Array, curvatures: Array, ridge: float, dispersion: float) -> None:
        self._terms, self._ridge, binned = terms, ridge, terms.binned
        self._first = binned.starts[binned.feature_of]
        self._place = np.arange(binned.size) - self._first
        self._is_text = ~binned.is_ordered[binned.feature_of]
        self._slopes, self._handicaps = (residuals, curvatures), dispersion * terms.chances
        self._histograms: dict[Conjunction, Array] = {}

    def alone(self, rules: list[Conjunction], covariance: Array) -> list[tuple[float, Candidate]]:
        """Rules of one term, by what each would gain beside `rules` if all points were fitted again."""
        sums = self._histogram(())
        order = self._order(sums)
        residual, curvature = self._running(sums[:, order])
        shared = self._running(np.array([self._histogram(rule)[1, order] for rule in ((), *rules)]))
        unshared = np.maximum(curvature - (shared * (covariance @ shared)).sum(axis=0), 0)
        return self._best((), order, np.square(residual) / (unshared + self._ridge), len(order))

    def extended(self, rule: Conjunction) -> list[tuple[float, Candidate]]:
        """The rule with a term more."""
        return self._splits(rule, self._histogram(rule))

    def exchanged(self, rule: Conjunction, points: float) -> Iterator[tuple[float, Candidate]]:
        """The rule with another term in place of each, judged as if the rule itself were gone."""
        own = self._histogram(rule)[1]
        for term in rule:
            rest = tuple(other for other in rule if other is not term)
            residual, curvature = self._histogram(rest)
            splits = self._splits(rest, np.array([residual + points * own, curvature]))
            yield from ((gain - constants.KEPT_GAIN * splits[0][0], candidate) for gain, candidate in splits)

    def _histogram(self, rule: Conjunction) -> Array:
        """By bin, the sums of the residuals and of the curvatures of a rule's rows."""
        if rule not in self._histograms:
            holds = self._terms.rows(rule)
            is_most = bool(rule) and 2 * np.count_nonzero(holds) > len(holds)  # then the other rows are less work
            binned, rows = self._terms.binned, np.flatnonzero(holds != is_most)
            cells, width = binned.cells.take(rows, axis=0).ravel().astype(np.intp), len(binned.features)
            sums = np.array([np.bincount(cells, each[rows].repeat(width), binned.size) for each in self._slopes])
            self._histograms[rule] = self._histogram(()) - sums if is_most else sums
        return self._histograms[rule]

    def _splits(self, context: Conjunction, sums: Array) -> list[tuple[float, Candidate]]:
        total, weight = sums[:, : self._terms.binned.features[0].size].sum(axis=1)
        weight = max(weight, self._ridge)
        sums = np.array([sums[0] - sums[1] * total / weight, sums[1]])
        order = self._order(sums)
        residual, curvature = self._running(sums[:, order])
        gains = np.square(residual) / (np.maximum(curvature * (1 - curvature / weight), 0) + self._ridge)
        return self._best(context, order, gains, constants.PER_CONTEXT)

    def _order(self, sums: Array) -> Array:
        """The bins with each column's texts sorted by their mean residual, so that a cut parts them too."""
        means = np.where(self._is_text, sums[0] / (sums[1] + self._ridge), 0)
        return np.lexsort((np.where(self._place > 0, means, -np.inf), self._first))

    def _running(self, sums: Array) -> Array:
        """For each bin, the sum of its column's present bins up to it; for a missing bin, its own."""
        running = np.cumsum(sums, axis=1)
        return np.where(self._place > 0, running - running[:, self._first], sums)

    def _best(self, context: Conjunction, order: Array, gains: Array, most: int) -> list[tuple[float, Candidate]]:
        """Both sides of the best cut in each of the best columns."""
        binned, found = self._terms.binned, list[tuple[float, Candidate]]()
        gains = gains - self._handicaps
        by_feature = np.maximum.reduceat(gains, binned.starts)
        for index in np.argsort(-by_feature, kind="stable")[:most].tolist():
            start, size = binned.starts[index], binned.features[index].size
            cut, mask = int(gains[start : start + size].argmax()), np.zeros(size, bool)
            mask[order[start + bool(cut) : start + cut + 1] - start] = True
            if term := self._terms.make(index, mask):
                found += [(by_feature[index], (*context, side)) for side in (term, self._terms.opposite(term))]
        return found
