"""The tests that a score's rules are made of, as masks over bins, and what each costs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from treec.learner.binning import Binned, Feature
from treec.learner.score import constants
from treec.rules.lower import All, Formula, In, join
from treec.rules.types import Type
from treec.table.columns import Array


@dataclass(frozen=True, eq=False)
class ScoreTerm:
    """One condition: a bound, a list of values, all but such a list, or whether the value is missing."""

    number: int
    feature: int
    # Which of the feature's bins pass.
    mask: Array
    is_inverted: bool
    # What it costs a reader, in conditions.
    length: float
    # What the best of the terms like it gains on noise, in chi-square.
    chance: float
    # 1 or -1 if a monotone column allows its rule only points of that sign, or else 0.
    sign: int


# In the order of their numbers, so that equal rules are equal tuples.
Conjunction = tuple[ScoreTerm, ...]


class ScoreTerms:
    """Makes each term once. `directions` is 1 for a column that may never lower the score, and -1 for the reverse."""

    def __init__(self, binned: Binned, directions: Mapping[str, int]) -> None:
        self.binned = binned
        self._directions = [directions.get(feature.name, 0) for feature in binned.features]
        self._has_missing = [not bins.all() for bins in binned.bins]
        self._made: dict[tuple[int, bytes], ScoreTerm | None] = {}
        self._rows: dict[ScoreTerm, Array] = {}
        # By bin: the chance of the term that ends there, if a column's texts are taken in any order.
        self.chances = np.array([_chance_at(f, place) for f in binned.features for place in range(f.size)])

    def make(self, feature: int, mask: Array) -> ScoreTerm | None:
        """None if no one condition says it."""
        key = (feature, mask.tobytes())
        if key not in self._made:
            self._made[key] = self._new(feature, mask)
        return self._made[key]

    def opposite(self, term: ScoreTerm) -> ScoreTerm | None:
        """The term for the other values that are present."""
        mask = ~term.mask
        mask[0] = term.mask[1:].all()
        return self.make(term.feature, mask)

    def rule(self, terms: Iterable[ScoreTerm | None]) -> Conjunction | None:
        """The terms without those that others imply. None if they are too many, or go against a monotone column."""
        # A column has one list, or a bound from each side.
        by_place: dict[tuple[int, bool], ScoreTerm] = {}
        for term in terms:
            if term is None:
                return None
            place = term.feature, self.binned.is_ordered[term.feature] and term.mask[-1]
            if not (both := self.make(term.feature, term.mask & by_place.get(place, term).mask)):
                return None
            by_place[place] = both
        kept = [term for term in by_place.values() if not any(_implies(other, term) for other in by_place.values())]
        if self._is_reversible(kept):
            return (self.opposite(kept[0]) or kept[0],) if kept[0].mask[-1] else (kept[0],)
        if len(kept) > constants.MOST_CONDITIONS or any(term.sign < 0 for term in kept):
            return None
        return tuple(sorted(kept, key=lambda term: term.number))

    def sign_of(self, rule: Conjunction) -> int:
        """The sign that its points must have, or 0."""
        return rule[0].sign if self._is_reversible(rule) else 1

    def _is_reversible(self, rule: Sequence[ScoreTerm]) -> bool:
        """Whether it is one with its opposite, which adds to all other rows. The search then keeps only one of them."""
        return len(rule) == 1 and not self._has_missing[rule[0].feature]

    def rows(self, rule: Conjunction) -> Array:
        for term in rule:
            if term not in self._rows:
                self._rows[term] = term.mask.take(self.binned.bins[term.feature])
        masks = [self._rows[term] for term in rule]
        return reduce(np.logical_and, masks) if rule else np.ones(len(self.binned.cells), bool)

    def formula(self, rule: Conjunction, points: float) -> Formula:
        """The test that adds points: a rule that would take them away is turned round."""
        terms = rule if points >= 0 else filter(None, map(self.opposite, rule))
        tests = ((self.binned.features[term.feature], term) for term in terms)
        return join(All, [In(feature.name, feature.values_in(term.mask, term.is_inverted)) for feature, term in tests])

    def _new(self, index: int, mask: Array) -> ScoreTerm | None:
        feature, present = self.binned.features[index], mask[1:]
        passing, values = int(np.count_nonzero(present)), len(present)
        is_inverted, listed, sign, chance = False, 1, 0, constants.CHANCE
        if passing in (0, values):
            if mask[0] == bool(passing) or not self._has_missing[index]:
                return None
            is_inverted = bool(passing)
        elif mask[0]:
            return None
        elif feature.is_ordered or feature.least.type is Type.BOOLEAN:
            if np.count_nonzero(present[1:] != present[:-1]) > 1:
                return None
            chance, sign = chance + _chance_of_cuts(values), self._directions[index] * (1 if present[-1] else -1)
        else:
            is_inverted = bool(present[-1]) if feature.has_pool else 2 * passing > values
            listed = values - passing if is_inverted else passing
            if listed > constants.LONGEST_LIST:
                return None
            chance += _chance_of_lists(values, listed)
        return ScoreTerm(
            len(self._made), index, mask, is_inverted, 1 + constants.VALUE_LENGTH * (listed - 1), chance, sign
        )


def _chance_at(feature: Feature, place: int) -> float:
    values = feature.size - 1
    if feature.is_ordered or not place:
        return _chance_of_cuts(values) * bool(place)
    return _chance_of_lists(values, place) if min(place, values - place) <= constants.LONGEST_LIST else math.inf


def _chance_of_cuts(values: int) -> float:
    return constants.CHANCE_OF_CUTS * math.log(max(values - 1, 1))


def _chance_of_lists(values: int, listed: int) -> float:
    return constants.CHANCE_OF_LISTS * math.log(max(math.comb(values, listed) / 2, 1))


def _implies(term: ScoreTerm, other: ScoreTerm) -> bool:
    return term is not other and term.feature == other.feature and not (term.mask & ~other.mask).any()
