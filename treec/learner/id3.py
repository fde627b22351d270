"""The textbook method: one tree, grown until pure, and a rule for each leaf."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned, Feature
from treec.learner.decision_list import LearnedList, LearnedRule
from treec.learner.examples import Examples
from treec.learner.grower import BinnedNode, TreeSettings, grow
from treec.learner.objectives import cheapest_class
from treec.rules.lower import ALWAYS, All, Formula, In, join
from treec.rules.values import Ranges, ValueSet


@dataclass(eq=False)
class TreeNode:
    """A node of the tree, in the table's own terms."""

    # None at the root.
    test: In | None
    # All the tests from the root to here.
    path: Formula
    depth: int
    label: int
    class_rows: list[int]
    # What the gains are worked out from, scaled so that the root weighs as much as it has rows.
    class_weights: list[float]
    entropy: float
    # The gain of each column that can part these rows, and those that have the greatest. The first of them is split on.
    gains: dict[str, float] = field(default_factory=dict)
    best: list[str] = field(default_factory=list)
    is_leaf: bool = True

    @property
    def rows(self) -> int:
        return sum(self.class_rows)


def learn_tree(examples: Examples) -> list[TreeNode]:
    """The tree's nodes, parents before children."""
    binned = Binned(examples)
    root = grow(binned, examples.labels, examples.weights, np.arange(len(binned.features)), TreeSettings())
    _merge_idle_splits(root, examples)
    return list(_described(root, binned))


def leaves_as_rules(tree: list[TreeNode]) -> LearnedList:
    """A rule for each leaf. A value that no branch takes, missing or never seen there, gets the root's answer."""
    return LearnedList([LearnedRule(node.path, node.label) for node in tree[1:] if node.is_leaf], tree[0].label)


def _merge_idle_splits(root: BinnedNode, examples: Examples) -> None:
    """Undo each split whose branches all give one answer, as rows that contradict each other can leave."""
    for node in reversed(list(root.walk())):
        are_leaves = not any(child.children for child in node.children)
        if are_leaves and len({cheapest_class(examples, child.class_weights) for child in node.children}) == 1:
            node.children = []


def _described(root: BinnedNode, binned: Binned) -> Iterator[TreeNode]:
    pending: list[tuple[BinnedNode, In | None, Formula, int]] = [(root, None, ALWAYS, 0)]
    scale = root.class_rows.sum() / root.class_weights.sum()
    while pending:
        node, test, path, depth = pending.pop()
        label = cheapest_class(binned.examples, node.class_weights)
        rows, weights = np.rint(node.class_rows).astype(int).tolist(), (scale * node.class_weights).tolist()
        described = TreeNode(test, path, depth, label, rows, weights, node.entropy)
        if node.children and node.feature is not None and node.gains is not None:
            gains = zip(binned.features, node.gains.tolist(), strict=True)
            described.gains = {feature.name: gain for feature, gain in gains if gain == gain}
            greatest = max(described.gains.values())
            described.best = [name for name, gain in described.gains.items() if gain >= greatest - constants.TIE]
            described.is_leaf = False
            feature = binned.features[node.feature]
            tests = [In(feature.name, values) for values in _branch_values(node, feature)]
            for child, test in reversed(list(zip(node.children, tests, strict=True))):
                pending.append((child, test, join(All, (path, test)), depth + 1))
        yield described


def _branch_values(node: BinnedNode, feature: Feature) -> list[ValueSet]:
    if not feature.is_ordered:
        return [feature.values_in(np.arange(feature.size) == child.bins[0]) for child in node.children]
    present = [child.bins for child in node.children if child.bins[0]]
    sides: list[ValueSet] = [Ranges((), from_below=True)]
    if len(present) == 2:
        cut = feature.cut(present[0][-1], present[1][0])
        sides = [Ranges((cut,), from_below=True), Ranges((cut,))]
    return sides + [Ranges((), missing=True)] * (len(node.children) - len(present))
