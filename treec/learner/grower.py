"""Grow a tree: split each node on the column with the greatest information gain, until the nodes are pure.

Numbers and dates part at a threshold, and missing values always take a branch of their own. The textbook tree gives
each text value a branch; the compact method's trees part texts in two, and stop early.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.objectives import information
from treec.table.columns import Array


@dataclass(eq=False)
class BinnedNode:
    class_weights: Array
    # The bins of the parent's feature that lead here, among those that held rows there.
    bins: Array
    # The rows that the weights belong to, or that those stand for.
    class_rows: Array = field(init=False)
    # By feature; NaN where one cannot part these rows.
    gains: Array | None = None
    feature: int | None = None
    children: list[BinnedNode] = field(default_factory=list)

    @property
    def entropy(self) -> float:
        return max(float(information(self.class_weights) / self.class_weights.sum()), 0.0)

    def walk(self) -> Iterator[BinnedNode]:
        """Parents before children, in the order that a tree is printed."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending.extend(reversed(node.children))


@dataclass(frozen=True)
class TreeSettings:
    """How a tree grows. The defaults are the textbook's."""

    two_way: bool = False
    # Bits that a split must gain for each bit that it takes to name it among its alternatives.
    split_penalty: float = 0.0
    most_splits: float = np.inf


def grow(binned: Binned, labels: Array, weights: Array, features: Array, settings: TreeSettings) -> BinnedNode:
    """A tree of the rows that have a weight, split on the given features."""
    weighted = np.flatnonzero(weights)
    cells, labels, weights = (
        binned.cells.take(weighted, axis=0).take(features, axis=1),
        labels[weighted],
        weights[weighted],
    )
    stands_for = binned.examples.stands_for
    copies = np.ones(len(weighted)) if stands_for is None else stands_for[weighted]
    root = BinnedNode(np.bincount(labels, weights, len(binned.examples.classes)), np.empty(0, np.intp))
    pending, splits = [(root, np.arange(len(weighted)))], 0
    for node, rows in pending:  # grows as it goes, a level at a time
        node.class_rows = np.bincount(labels[rows], copies[rows], len(node.class_weights))
        if np.count_nonzero(node.class_weights) < 2 or not len(features) or splits >= settings.most_splits:
            continue
        if settings.split_penalty and information(node.class_weights) < constants.LEAST_BITS * settings.split_penalty:
            continue
        histogram = Histogram(binned, cells.take(rows, axis=0), labels[rows], weights[rows], node.class_weights)
        chosen = histogram.best_split(settings)
        node.gains = histogram.gains
        if chosen is None:
            continue
        node.feature, splits = int(features[chosen]), splits + 1
        start = binned.starts[node.feature]
        branches = [
            (histogram.bins[part] - start, histogram.class_weights(part)) for part in histogram.branches(chosen)
        ]
        branch_of = np.empty(binned.features[node.feature].size, np.min_scalar_type(len(branches)))
        for index, (branch_bins, _) in enumerate(branches):
            branch_of[branch_bins] = index
        taken = branch_of[cells[rows, chosen] - start]
        ends = np.cumsum(np.bincount(taken))
        rows = rows[np.argsort(taken, kind="stable")]
        for (branch_bins, class_weights), begin, end in zip(branches, (0, *ends), ends, strict=False):
            node.children.append(BinnedNode(class_weights, branch_bins))
            pending.append((node.children[-1], rows[begin:end]))
    return root


class Histogram:
    """A node's rows by class, in each bin that holds any, for all features at once."""

    def __init__(self, binned: Binned, cells: Array, labels: Array, weights: Array, class_weights: Array) -> None:
        self._binned, self._all_classes = binned, len(class_weights)
        self._classes = np.flatnonzero(class_weights)
        self._total = class_weights[self._classes]
        width, labels = len(self._classes), (np.cumsum(class_weights > 0) - 1)[labels]
        if constants.SPARSE_NODE * cells.size < binned.size:  # few rows among many bins
            self.bins, slots = np.unique(cells.astype(np.intp), return_inverse=True)
        else:
            occupied = np.zeros(binned.size, bool)
            occupied[cells] = True
            self.bins, slots = np.flatnonzero(occupied), (np.cumsum(occupied) - 1)[cells]
        keys = slots.reshape(cells.shape) + (labels * len(self.bins))[:, None]
        counts = np.bincount(keys.ravel(), np.repeat(weights, cells.shape[1]), len(self.bins) * width)
        self._counts = counts.reshape(width, -1).T

    def best_split(self, settings: TreeSettings) -> int | None:
        """The position of the feature to split on. Sets `gains`."""
        feature_of = self._binned.feature_of[self.bins]
        is_missing = self.bins == self._binned.starts[feature_of]
        self._by_threshold = self._binned.is_ordered[feature_of]
        if settings.two_way and not self._by_threshold.all():
            # Texts in order of their share of the commonest class can be parted at a threshold too.
            share = self._counts[:, self._total.argmax()] / self._counts.sum(axis=1)
            order = np.lexsort((np.where(self._by_threshold | is_missing, -1, share), feature_of))
            self.bins, self._counts = self.bins[order], self._counts[order]
            self._by_threshold[:] = True

        opens = np.ones(len(self.bins), bool)
        opens[1:] = feature_of[1:] != feature_of[:-1]
        self._firsts, position = np.flatnonzero(opens), np.cumsum(opens) - 1
        self._sizes = np.diff(self._firsts, append=len(self.bins))
        self._has_missing = is_missing[self._firsts]

        # What is left to know after a cut that follows each bin.
        missing = self._counts[self._firsts] * self._has_missing[:, None]
        running = np.cumsum(self._counts, axis=0)
        before = running[self._firsts] - self._counts[self._firsts]
        below = running - (before + missing)[position]
        above = np.maximum((self._total + before)[position] - running, 0)
        self._left = information(np.maximum(below, 0)) + information(above) + information(missing)[position]
        # A cut after the last bin parts nothing, unless it sets the missing apart from a single value.
        lasts = self._firsts + self._sizes - 1
        self._left[lasts[self._sizes - self._has_missing > 1]] = self._left[is_missing] = np.inf
        left = np.minimum.reduceat(self._left, self._firsts)
        if not self._by_threshold.all():
            by_value = np.add.reduceat(information(self._counts), self._firsts)
            left = np.where(self._by_threshold[self._firsts], left, by_value)

        rows = self._total.sum()
        self.gains = np.where(self._sizes > 1, np.maximum(information(self._total) - left, 0) / rows, np.nan)
        merit = np.where(self._sizes > 1, self.gains, -np.inf)
        if settings.split_penalty:
            merit -= settings.split_penalty * np.log2(self._sizes) / rows
        best = merit.max()
        return None if best < 0 else int(np.argmax(merit >= best - constants.TIE))

    def branches(self, position: int) -> list[slice]:
        """The chosen split, as runs of `bins`; missing comes last."""
        first, has_missing = int(self._firsts[position]), bool(self._has_missing[position])
        begin, end = first + has_missing, first + int(self._sizes[position])
        if self._by_threshold[first]:
            left = self._left[begin:end]
            cut = begin + 1 + int(np.argmax(left <= left.min() + constants.TIE * self._total.sum()))
            parts = [slice(begin, cut), slice(cut, end)][: 1 + (cut < end)]
        else:
            parts = [slice(at, at + 1) for at in range(begin, end)]
        return parts + [slice(first, begin)] * has_missing

    def class_weights(self, part: slice) -> Array:
        weights = np.zeros(self._all_classes)
        weights[self._classes] = self._counts[part].sum(axis=0)
        return weights
