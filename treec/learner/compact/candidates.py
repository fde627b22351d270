"""Candidate rules: the path to every node of a small forest."""

import numpy as np

from treec.learner import constants
from treec.learner.compact.terms import Conjunction, Term, Terms
from treec.learner.grower import BinnedNode, TreeSettings, grow
from treec.table.columns import Array


class Candidates:
    """The paths, and sums over their rows. Each node covers a run of leaves, so sums by leaf give those of all."""

    def __init__(
        self,
        terms: Terms,
        random: np.random.Generator,
        wrong: Array | None = None,
        exact: bool = False,
        most_splits: float = constants.TREE_SPLITS,
    ) -> None:
        """Grow the trees, on resampled rows; all but the first and the last see only half the columns.

        If `exact`, the first is grown until it is pure. Given the rows that an earlier list gets `wrong`, the last
        trees learn to tell those from the rest, by class. In a large table the very last sees more rows and no
        classes, and the first looks for the classes that have no rule. With no earlier list, the last tree of a
        sample sees about as much of each class.
        """
        self._terms, binned = terms, terms.binned
        weights, width = binned.examples.weights, len(binned.features)
        if binned.examples.stands_for is not None:  # the trees see a sample as it is, with its rare classes enlarged
            weights = weights / binned.examples.stands_for / (weights / binned.examples.stands_for).mean()
        trees = constants.EXACT_TREES if exact else constants.TREES
        self.paths: list[Conjunction] = []
        self._runs: list[list[int]] = []
        self._leaf_paths: list[Conjunction] = []
        self._leaf_of = np.empty((trees, len(weights)), np.intp)
        share = min(1.0, constants.TREE_ROWS / len(weights))
        small = TreeSettings(two_way=True, split_penalty=constants.SPLIT_PENALTY, most_splits=most_splits)
        for tree, leaf_of in enumerate(self._leaf_of):
            settings, labels, features, drawn = small, binned.examples.labels, np.arange(width), weights
            if tree % (trees - 1):
                features = np.sort(random.permutation(width)[: width // 2 + 1])
            if exact and not tree:
                settings = TreeSettings(two_way=True)
            elif wrong is not None and not tree and share < 1 and (is_lost := _never_right(labels, wrong)).any():
                labels, drawn = (labels + 1) * is_lost, _balanced(is_lost, binned.examples.weights, random)
            elif wrong is not None and tree == trees - 1 and share < 1:
                labels, drawn = wrong.astype(np.intp), _balanced(wrong, binned.examples.weights, random)
            elif wrong is not None and tree >= trees - constants.ERROR_TREES:
                labels = np.where(wrong, labels + 1, 0)
                copies = min(constants.WRONG_COPIES, constants.TREE_ROWS / 2 / wrong.sum())
                drawn = random.poisson(np.where(wrong, copies, share)).astype(float)
            elif binned.examples.stands_for is not None and tree == trees - 1:
                sizes = np.bincount(labels)
                rates = np.minimum(constants.RARE_COPIES, constants.TREE_ROWS / len(sizes) / sizes[labels])
                drawn = random.poisson(rates).astype(float)
            elif tree or share < 1:
                drawn = weights * random.poisson(share, len(weights))
            self._add_tree(grow(binned, labels, drawn, features, settings), leaf_of)
        self.costs = np.array([sum(term.cost for term in path) for path in self.paths])
        self._firsts, self._ends = np.array(self._runs, np.intp).T

    def leaf_path(self, row: int) -> Conjunction:
        """The path to a row's leaf in the first tree."""
        return self._leaf_paths[int(self._leaf_of[0, row])]

    def sums(self, groups: Array, count: int, gains: Array) -> Array:
        """By candidate and by group, the sum of the rows' gains."""
        rows = np.flatnonzero(gains)
        keys = (self._leaf_of[:, rows] + 1) * count + groups[rows]
        by_leaf = np.bincount(keys.ravel(), np.tile(gains[rows], len(keys)), (len(self._leaf_paths) + 1) * count)
        running = np.cumsum(by_leaf.reshape(-1, count), axis=0)
        sums: Array = running[self._ends] - running[self._firsts]
        return sums

    def _add_tree(self, root: BinnedNode, leaf_of: Array) -> None:
        # A run on the stack marks where a node's subtree ends.
        pending: list[tuple[BinnedNode, Conjunction, Array] | list[int]] = [(root, (), np.arange(len(leaf_of)))]
        while pending:
            if isinstance(top := pending.pop(), list):
                top.append(len(self._leaf_paths))
                continue
            node, path, rows = top
            self.paths.append(path)
            self._runs.append([len(self._leaf_paths)])
            pending.append(self._runs[-1])
            for child, term in zip(node.children, self._branch_terms(node), strict=True):
                passes = term.mask.take(term.bins.take(rows))
                needed = [old for old in path if old.feature != term.feature or (term.mask & ~old.mask).any()]
                pending.append((child, (*needed, term), rows.compress(passes)))
                rows = rows.compress(~passes)
            # Rows that no branch takes stay here, in a leaf of the node's own.
            if len(rows):
                leaf_of[rows] = len(self._leaf_paths)
                self._leaf_paths.append(path)

    def _branch_terms(self, node: BinnedNode) -> list[Term]:
        if node.feature is None:
            return []
        feature = self._terms.binned.features[node.feature]
        present = [child.bins for child in node.children if child.bins[0]]
        bins = np.arange(feature.size)
        if len(present) == 1:
            listed, chosen = 1, bins < 0
        elif feature.is_ordered:
            listed, chosen = 0, (bins > 0) & (2 * bins < present[0][-1] + present[1][0])
        else:
            # The side with fewer values is listed; the pool of rare ones never is.
            listed = min(0, 1, key=lambda side: (feature.has_pool and bins[-1] in present[side], len(present[side])))
            chosen = bins < 0
            chosen[present[listed]] = True
        sides = [self._terms.make(node.feature, (bins > 0) & ~chosen, inverted=not feature.is_ordered)]
        if len(present) == 2:
            sides.insert(listed, self._terms.make(node.feature, chosen))
        if len(present) < len(node.children):
            sides.append(self._terms.make(node.feature, bins == 0))
        return sides


def _never_right(labels: Array, wrong: Array) -> Array:
    """The rows of the classes that a list gets wholly wrong."""
    rows: Array = (np.bincount(labels, ~wrong) == 0)[labels]
    return rows


def _balanced(wrong: Array, weights: Array, random: np.random.Generator) -> Array:
    """Weights for a sample of as many right rows as wrong ones, in which each side is like the whole table's."""
    drawn = np.zeros(len(wrong))
    for rows in (np.flatnonzero(wrong), np.flatnonzero(~wrong)):
        chances = np.minimum(weights[rows] * constants.ERROR_ROWS / 2 / weights[rows].sum(), 1)
        rows, chances = rows[is_drawn := random.random(len(rows)) < chances], chances[is_drawn]
        drawn[rows] = weights[rows] / chances / (weights[rows] / chances).mean()
    return drawn
