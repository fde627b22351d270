"""The textbook method: one tree, grown until pure, and a rule for each leaf."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned, Feature
from treec.learner.decision_list import LearnedList, LearnedRule
from treec.learner.examples import Examples
from treec.learner.grower import BinnedNode, TreeSettings, grow
from treec.learner.objectives import cheapest_class, information
from treec.rules.lower import ALWAYS, All, Formula, In, join
from treec.rules.values import Ranges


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
    # The gain of each column that can part these rows. A leaf has none.
    gains: dict[str, float] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return sum(self.class_rows)

    @property
    def is_leaf(self) -> bool:
        return not self.gains

    @property
    def entropy(self) -> float:
        return max(float(information(np.array(self.class_weights))) / sum(self.class_weights), 0.0)

    @cached_property
    def best(self) -> list[str]:
        """The columns that have the greatest gain. The first of them is split on."""
        greatest = max(self.gains.values(), default=0)
        return [name for name, gain in self.gains.items() if gain >= greatest - constants.TIE]


def learn_tree(examples: Examples) -> list[TreeNode]:
    """The tree's nodes, parents before children."""
    binned = Binned(examples)
    root = grow(binned, examples.labels, examples.weights, np.arange(len(binned.features)), TreeSettings())
    # Most nodes are small, and so have the same few counts.
    cheapest = cache(lambda weights: cheapest_class(examples, np.frombuffer(weights)))

    def label_of(node: BinnedNode) -> int:
        return cheapest(node.class_weights.tobytes())

    _merge_idle_splits(root, label_of)
    return list(_described(root, binned.features, label_of))


def leaves_as_rules(tree: list[TreeNode]) -> LearnedList:
    """A rule for each leaf. A value that no branch takes, missing or never seen there, gets the root's answer."""
    return LearnedList([LearnedRule(node.path, node.label) for node in tree[1:] if node.is_leaf], tree[0].label)


def _merge_idle_splits(root: BinnedNode, label_of: Callable[[BinnedNode], int]) -> None:
    """Undo each split whose branches all give one answer, as rows that contradict each other can leave."""
    for node in reversed([node for node in root.walk() if node.children]):
        if not any(child.children for child in node.children) and len(set(map(label_of, node.children))) == 1:
            node.children = []


def _described(root: BinnedNode, features: list[Feature], label_of: Callable[[BinnedNode], int]) -> Iterator[TreeNode]:
    pending: list[tuple[BinnedNode, In | None, Formula, int]] = [(root, None, ALWAYS, 0)]
    scale, names = float(root.class_rows.sum() / root.class_weights.sum()), [feature.name for feature in features]
    branch_tests = list(map(_BranchTests, features))
    while pending:
        node, test, path, depth = pending.pop()
        rows, weights = [*map(round, node.class_rows.tolist())], [scale * each for each in node.class_weights.tolist()]
        described = TreeNode(test, path, depth, label_of(node), rows, weights)
        if node.children and node.feature is not None and node.gains is not None:
            described.gains = {name: g for name, g in zip(names, node.gains.tolist(), strict=True) if g == g}
            tests = branch_tests[node.feature].of(node)
            for child, test in reversed(list(zip(node.children, tests, strict=True))):
                pending.append((child, test, join(All, (path, test)), depth + 1))
        yield described


class _BranchTests:
    """The tests on one feature. Branches that have one test share an object, so later stages can work on it once."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._test = cache(partial(In, feature.name))
        self._of_bin = cache(lambda at: self._test(feature.values_in(np.arange(feature.size) == at)))

    def of(self, node: BinnedNode) -> list[In]:
        if not self._feature.is_ordered:
            return [self._of_bin(child.bins.item(0)) for child in node.children]
        present = [child.bins for child in node.children if child.bins[0]]
        sides = [Ranges((), from_below=True)]
        if len(present) == 2:
            cut = self._feature.cut(present[0][-1], present[1][0])
            sides = [Ranges((cut,), from_below=True), Ranges((cut,))]
        return list(map(self._test, sides + [Ranges((), missing=True)] * (len(node.children) - len(present))))
