"""The tests that the search puts in a rule, as masks over bins, and what each costs a reader."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.compact.evidence import Evidence
from treec.rules.lower import All, Formula, In, join, memberships
from treec.rules.values import Choices, Ranges
from treec.table.columns import Array


@dataclass(frozen=True, eq=False)
class Term:
    """A test of one feature."""

    feature: int
    # Which of the feature's bins pass.
    mask: Array
    # In conditions.
    cost: float
    # Each row's bin.
    bins: Array
    # For texts: whether it is written `not in`.
    inverted: bool = False

    @cached_property
    def rows(self) -> Array:
        """The rows that pass."""
        return self.mask.take(self.bins)


Conjunction = tuple[Term, ...]


class Terms:
    """Makes each term once, and turns conjunctions into formulas and back."""

    def __init__(
        self, binned: Binned, evidence: Evidence | None = None, longest_list: int = constants.LONGEST_LIST
    ) -> None:
        self.binned = binned
        self.longest_list = longest_list
        self._made: dict[tuple[int, bytes, bool], Term] = {}
        sizes = np.array([feature.size for feature in binned.features])
        doublings = np.log2(np.maximum((sizes - 1) / constants.FEW_VALUES, 1))
        self.value_costs = np.minimum(constants.VALUE_COST * (1 + doublings), 1)
        self.surcharges = constants.SURCHARGE * np.log2(np.maximum(sizes - 2, 1) / constants.NEUTRAL_CHOICES)
        if evidence:  # each value that is picked from a column in doubt is a chance to fit noise again
            self.surcharges += constants.DOUBT_COST * evidence.doubts
            self.value_costs += evidence.doubts
        # By bin: whether `is` may name it. Without evidence to ask for, as in an exact fit, any code will do.
        is_code = np.array([feature.is_code for feature in binned.features])[binned.feature_of]
        self.is_nameable: Array = ~binned.is_ordered[binned.feature_of] | (evidence.is_special if evidence else is_code)

    def make(self, feature: int, mask: Array, inverted: bool = False) -> Term:
        key = (feature, mask.tobytes(), inverted)
        if key not in self._made:
            cost = self._cost(feature, mask, inverted) + float(self.surcharges[feature])
            self._made[key] = Term(feature, mask, cost, self.binned.bins[feature], inverted)
        return self._made[key]

    def opposite(self, term: Term) -> Term:
        """The term that the other values pass, and missing ones only if the term is about nothing else."""
        mask = ~term.mask
        mask[0] &= not mask[1:].any()
        return self.make(term.feature, mask, not (term.inverted or self.binned.is_ordered[term.feature]))

    def negation(self, term: Term) -> Term:
        """The term that just the other rows pass."""
        mask = ~term.mask
        mask[0] &= bool((self.binned.bins[term.feature] == 0).any())
        return self.make(term.feature, mask, not (term.inverted or self.binned.is_ordered[term.feature]))

    def from_formula(self, formula: Formula) -> Conjunction:
        """A conjunction as terms, with each bound of a range free to move on its own."""
        index_of = {feature.name: index for index, feature in enumerate(self.binned.features)}
        terms = []
        for test in memberships(formula):
            index, values, parts = index_of[test.name], test.values, [test.values]
            if isinstance(values, Ranges) and len(values.cuts) == 2 and len(values.outline.spans) == 1:
                parts = [replace(values, cuts=values.cuts[:1]), replace(values, cuts=values.cuts[1:], from_below=True)]
            inverted = isinstance(values, Choices) and values.inverted
            terms += [self.make(index, self.binned.features[index].bins_in(part), inverted) for part in parts]
        return tuple(terms)

    def to_formula(self, terms: Conjunction) -> Formula:
        return join(All, [self._test(term, terms) for term in terms])

    def _test(self, term: Term, among: Conjunction) -> In:
        """A term as a test. One column's exclusions are joined, and a code's bounds: what they leave may be shorter."""
        feature = self.binned.features[term.feature]
        alike = [t for t in among if t.feature == term.feature and (feature.is_code or (t.inverted and term.inverted))]
        masks = [t.mask for t in (term, *alike)]
        return In(feature.name, feature.values_in(np.logical_and.reduce(masks), term.inverted))

    def _cost(self, feature: int, mask: Array, inverted: bool) -> float:
        present = mask[1:]
        passing = np.count_nonzero(present)
        if passing in (0, len(present)) and (self.binned.is_ordered[feature] or inverted == bool(passing)):
            return 1.0
        if self.binned.is_ordered[feature]:
            bounds = np.count_nonzero(present[1:] != present[:-1])
            is_equality = self.binned.features[feature].is_code and 1 in (passing, len(present) - passing)
            return float((1 if is_equality else bounds) + mask[0])
        listed = len(present) - passing if inverted else passing
        if listed > self.longest_list:
            return constants.PROHIBITIVE
        return float(1 + (listed - 1) * self.value_costs[feature] + mask[0])
