"""Grow a tree: split each node on the column with the greatest information gain, until the nodes are pure.

Numbers and dates part at a threshold, and missing values always take a branch of their own. The textbook tree gives
each text value a branch; the compact method's trees part texts in two, and stop early.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, pairwise

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.objectives import information
from treec.table.columns import Array


@dataclass(eq=False)
class BinnedNode:
    """A node of a tree, and the split that it makes, if any."""

    class_weights: Array
    # The rows that the weights belong to, or that those stand for.
    class_rows: Array
    # The bins of the parent's feature that lead here, among those that held rows there.
    bins: Array
    # By feature; NaN where one cannot part these rows.
    gains: Array | None = None
    feature: int | None = None
    children: list[BinnedNode] = field(default_factory=list)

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
    """A tree of the rows that have a weight, split on the given features. It grows breadth first."""
    weighted, classes = np.flatnonzero(weights), max(len(binned.examples.classes), int(labels.max()) + 1)
    cells = binned.cells.take(weighted, axis=0).take(features, axis=1)
    labels, weights, stands_for = labels[weighted], weights[weighted], binned.examples.stands_for
    copies = np.ones(len(weighted)) if stands_for is None else stands_for[weighted]
    pending: deque[tuple[BinnedNode, Array]] = deque()

    def new_nodes(rows: Array, node_of: Array, bins: list[Array]) -> list[BinnedNode]:
        """Nodes for these rows. Those that are worth splitting join the queue."""
        keys, size = node_of * classes + labels[rows], len(bins) * classes
        by_weight, by_rows = (np.bincount(keys, each[rows], size).reshape(-1, classes) for each in (weights, copies))
        nodes = list(map(BinnedNode, by_weight, by_rows, bins))
        is_open = np.count_nonzero(by_weight, axis=1) > 1
        is_open &= information(by_weight) >= constants.LEAST_BITS * settings.split_penalty - constants.TIE
        pending.extend(compress(zip(nodes, _by_group(rows, node_of), strict=True), is_open.tolist()))
        return nodes

    [root], splits = new_nodes(np.arange(len(weighted)), np.zeros(len(weighted), np.intp), [np.empty(0, np.intp)]), 0
    while pending and len(features) and splits < settings.most_splits:
        # Small nodes are split in batches, since each would take longer in NumPy's overhead than in its work.
        batch, room = list[tuple[BinnedNode, Array]](), constants.BATCH_CELLS
        while pending and room > 0 and splits + len(batch) < settings.most_splits:
            batch.append(pending.popleft())
            room -= len(batch[-1][1]) * len(features)
        nodes, parts = zip(*batch, strict=True)
        rows, node_of = np.concatenate(parts), np.arange(len(parts)).repeat(list(map(len, parts)))
        histograms = Histograms(binned, cells.take(rows, axis=0), node_of, labels[rows], weights[rows])
        gains, chosen = histograms.best_splits(settings)
        for node, own_gains, at in zip(nodes, gains, chosen.tolist(), strict=True):
            node.gains, node.feature = own_gains, None if at < 0 else int(features[at])
        if (is_split := chosen[node_of] >= 0).any():
            parents, bins, child_of = histograms.branches(chosen, np.flatnonzero(is_split), node_of[is_split])
            for parent, child in zip(parents, new_nodes(rows[is_split], child_of, bins), strict=True):
                nodes[parent].children.append(child)
            splits += int(np.count_nonzero(chosen >= 0))
    return root


def _by_group(values: Array, groups: Array) -> list[Array]:
    ends = np.cumsum(np.bincount(groups, minlength=1)).tolist()
    values = values[np.argsort(groups.astype(np.min_scalar_type(len(ends))), kind="stable")]
    return [values[begin:end] for begin, end in pairwise([0, *ends])]


class Histograms:
    """The rows of several nodes by class. A slot is a bin that holds rows of a node, and a run is a feature's slots."""

    def __init__(self, binned: Binned, cells: Array, node_of: Array, labels: Array, weights: Array) -> None:
        nodes, self._width = int(node_of[-1]) + 1, cells.shape[1]
        # Each node numbers its own classes, which in a deep one are few.
        is_present = np.zeros((nodes, labels.max() + 1), bool)
        is_present[node_of, labels] = True
        labels = (np.cumsum(is_present, axis=1) - 1)[node_of, labels]
        classes = labels.max() + 1
        self._totals = np.bincount(labels * nodes + node_of, weights, classes * nodes).reshape(classes, nodes)

        keys = cells + (node_of * binned.size)[:, None]
        if constants.SPARSE_NODE * keys.size < nodes * binned.size:  # few rows among many bins
            held, slots = np.unique(keys, return_inverse=True)
        else:
            is_held, slot_of = np.zeros(nodes * binned.size, bool), np.empty(nodes * binned.size, np.intp)
            is_held[keys] = True
            held = np.flatnonzero(is_held)
            slot_of[held] = np.arange(len(held))
            slots = slot_of.take(keys)
        # By row and feature.
        self._slots = slots.reshape(keys.shape)
        keys = (self._slots + (labels * len(held))[:, None]).ravel()
        # By class and slot.
        self._counts = np.bincount(keys, weights.repeat(self._width), classes * len(held)).reshape(classes, -1)

        features = binned.feature_of[cells[0]]
        starts = (np.arange(nodes)[:, None] * binned.size + binned.starts[features]).ravel()
        self._firsts = np.searchsorted(held, starts)
        self._sizes = np.diff(self._firsts, append=len(held))
        self._bins = held - starts.repeat(self._sizes)
        self._has_missing = self._bins[self._firsts] == 0
        self._by_threshold = np.tile(binned.is_ordered[features], nodes)

    def best_splits(self, settings: TreeSettings) -> tuple[Array, Array]:
        """By node: the gain of each feature, and the position of the one to split on, or else -1."""
        if settings.two_way and not self._by_threshold.all():
            self._order_texts()
        self._left = self._left_after_cuts()
        left = np.minimum.reduceat(self._left, self._firsts)
        if not self._by_threshold.all():
            by_value, sizes = ~self._by_threshold, self._sizes[~self._by_threshold]
            counts = self._counts.compress(by_value.repeat(self._sizes), axis=1)
            left[by_value] = np.add.reduceat(information(counts.T), np.cumsum(sizes) - sizes)

        rows, sizes = self._totals.sum(axis=0)[:, None], self._sizes.reshape(-1, self._width)
        gains = np.maximum(information(self._totals.T)[:, None] - left.reshape(sizes.shape), 0) / rows
        merit = np.where(sizes > 1, gains, -np.inf) - settings.split_penalty * np.log2(sizes) / rows
        best = merit.max(axis=1)
        chosen = np.argmax(merit >= best[:, None] - constants.TIE, axis=1)
        return np.where(sizes > 1, gains, np.nan), np.where(best < 0, -1, chosen)

    def _order_texts(self) -> None:
        """Texts in order of their share of the node's commonest class can be parted at a threshold too."""
        runs = np.arange(len(self._sizes)).repeat(self._sizes)
        texts = np.flatnonzero(~self._by_threshold[runs] & (self._bins > 0))
        commonest = self._totals.argmax(axis=0)[runs[texts] // self._width]
        shares = self._counts[commonest, texts] / self._counts.take(texts, axis=1).sum(axis=0)
        order = texts[np.lexsort((shares, runs[texts]))]
        self._bins[texts], self._counts[:, texts] = self._bins[order], self._counts.take(order, axis=1)
        moved_to = np.arange(len(runs))
        moved_to[order] = texts
        self._slots, self._by_threshold[:] = moved_to.take(self._slots), True

    def _left_after_cuts(self) -> Array:
        """By slot, what is left to know after a cut that follows it; or infinity, where that cannot be the best cut."""
        firsts, sizes, totals = self._firsts, self._sizes, self._totals.repeat(self._width, axis=1)
        first = self._counts.take(firsts, axis=1)
        missing = first * self._has_missing
        # The sum falls back at each run, so that a large node's rounding does not reach a small one.
        below = self._counts.copy()
        below[:, firsts[1:]] -= totals[:, :-1]
        np.cumsum(below, axis=1, out=below)
        cuts = self._cuts_to_try()
        tried = np.diff(np.searchsorted(cuts, firsts), append=len(cuts))
        below = below.take(cuts, axis=1) - (below.take(firsts, axis=1) - first + missing).repeat(tried, axis=1)
        above = (totals - missing).repeat(tried, axis=1) - below
        left = np.full(sizes.sum(), np.inf)
        left[cuts] = information(below.T) + information(above.T) + information(missing.T).repeat(tried)
        return left

    def _cuts_to_try(self) -> Array:
        """The slots that they follow. No cut between rows of one class beats both its neighbours (Fayyad and Irani)."""
        firsts, has_missing, is_held = self._firsts, self._has_missing, self._counts > 0
        is_tried = np.append(np.count_nonzero(is_held[:, :-1] | is_held[:, 1:], axis=0) > 1, False)
        # A cut after the last slot parts nothing, unless it sets the missing apart from a single value.
        is_tried[firsts + self._sizes - 1] = is_tried[firsts] = False
        # The first cut wins where all are tied.
        is_tried[(firsts + has_missing)[self._sizes > has_missing]] = True
        return np.flatnonzero(is_tried & self._by_threshold.repeat(self._sizes))

    def branches(self, chosen: Array, rows: Array, node_of: Array) -> tuple[list[int], list[Array], Array]:
        """For each branch of the chosen splits, its node and its bins; and the branch that each of these rows takes.

        Of a node's branches, missing comes last.
        """
        parents = np.flatnonzero(chosen >= 0)
        runs = parents * self._width + chosen[parents]
        sizes = self._sizes[runs]
        starts, split_of = np.cumsum(sizes) - sizes, np.arange(len(runs)).repeat(sizes)
        ranks = np.arange(len(split_of)) - starts[split_of]
        slots = self._firsts[runs][split_of] + ranks

        left = self._left[slots]
        least = np.minimum.reduceat(left, starts) + constants.TIE * self._totals.sum(axis=0)[parents]
        cuts = np.minimum.reduceat(np.where(left <= least[split_of], ranks, len(ranks)), starts)
        sides = np.where(self._by_threshold[runs][split_of], ranks > cuts[split_of], ranks)
        sides[self._bins[slots] == 0] = len(ranks)
        keys, branches = np.unique(split_of * (len(ranks) + 1) + sides, return_inverse=True)
        branch_of = np.empty(len(self._bins), np.intp)
        branch_of[slots] = branches
        taken = branch_of[self._slots[rows, chosen[node_of]]]
        return parents[keys // (len(ranks) + 1)].tolist(), _by_group(self._bins[slots], branches), taken
