"""Local search for the rule list with the greatest worth: what its answers save, less a price for each condition."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from treec.learner import constants
from treec.learner.compact.candidates import Candidates
from treec.learner.compact.demands import Demands
from treec.learner.compact.refiner import Refiner
from treec.learner.compact.terms import Conjunction
from treec.learner.decision_list import LearnedList, LearnedRule
from treec.table.columns import Array


class BinnedRule(NamedTuple):
    terms: Conjunction
    label: int
    rows: Array

    @property
    def cost(self) -> float:
        return sum(term.cost for term in self.terms)


class BinnedList(NamedTuple):
    rules: tuple[BinnedRule, ...]
    otherwise: int


class ClassPricing(NamedTuple):
    """By class, what lowers the price of a condition in the rules that give it."""

    discounts: Array | float = 1.0
    ceilings: Array | float = np.inf


class Search:
    def __init__(
        self, refiner: Refiner, candidates: Candidates, utilities: Array, class_pricing: ClassPricing, demands: Demands
    ) -> None:
        """Start with no rules. `utilities` is by class and row."""
        self.refiner, self.candidates, self.utilities = refiner, candidates, utilities
        self.class_pricing, self.demands = class_pricing, demands
        self.price, self.prices = 1.0, np.ones(len(utilities))
        self.rules: list[BinnedRule] = []
        self.otherwise = int(utilities.sum(axis=1).argmax())
        self._rows, examples = np.arange(utilities.shape[1]), refiner.terms.binned.examples
        self._stands_for = np.ones(len(examples)) if examples.stands_for is None else examples.stands_for
        # By class, in conditions: among lists of like worth, the commonest class is to come last.
        self.otherwise_costs = np.full(
            len(utilities), constants.OTHERWISE_COST if demands.otherwise is None else np.inf
        )
        commonest = np.bincount(examples.labels, self._stands_for).argmax()
        self.otherwise_costs[commonest if demands.otherwise is None else demands.otherwise] = 0

    @property
    def state(self) -> BinnedList:
        return BinnedList(tuple(self.rules), self.otherwise)

    @state.setter
    def state(self, state: BinnedList) -> None:
        self.rules, self.otherwise = list(state.rules), state.otherwise

    def start_from(self, start: LearnedList) -> None:
        self.rules = [self.bind(self.refiner.terms.from_formula(formula), label) for formula, label in start.rules]
        self.otherwise = start.otherwise

    def result(self) -> LearnedList:
        """The list as formulas. The most used columns come first in every rule, so that like rules read alike."""
        uses = Counter(term.feature for rule in self.rules for term in rule.terms)
        rules = []
        for rule in self.rules:
            terms = sorted(rule.terms, key=lambda term: (-uses[term.feature], term.feature))
            rules.append(LearnedRule(self.refiner.terms.to_formula(tuple(terms)), rule.label))
        return LearnedList(rules, self.otherwise)

    @property
    def size(self) -> int:
        return sum(len(rule.terms) for rule in self.rules)

    def bind(self, terms: Conjunction, label: int) -> BinnedRule:
        rows = np.ones(len(self._rows), bool)
        for term in terms:
            rows &= term.rows
        return BinnedRule(terms, label, rows)

    def deciding(self) -> Array:
        """The index of the rule that decides each row."""
        from_end = np.zeros(len(self._rows), np.min_scalar_type(len(self.rules)))
        for rank, rule in enumerate(reversed(self.rules), 1):
            np.maximum(from_end, rule.rows * from_end.dtype.type(rank), out=from_end)
        return len(self.rules) - from_end.astype(np.intp)

    def answers(self, deciding: Array) -> Array:
        return np.array([*(rule.label for rule in self.rules), self.otherwise])[deciding]

    def utility(self, deciding: Array) -> Array:
        """The utility of each row's answer."""
        by_row: Array = self.utilities.take(self.answers(deciding) * len(self._rows) + self._rows)
        return by_row

    def losses(self) -> Array:
        return -self.utility(self.deciding())

    def worth(self) -> float:
        charged = sum(rule.cost * self.prices[rule.label] for rule in self.rules)
        charged += self.otherwise_costs[self.otherwise] * self.prices.min()
        return float(self.utility(self.deciding()).sum() - charged)

    def refine(self, terms: Conjunction, label: int, gains: Array, reaching: Array) -> tuple[Conjunction, float]:
        """A better rule for the rows `reaching` it that decides enough of them, and its net gain."""
        sizes = self._stands_for * reaching if self.demands.least_rows else None
        return self.refiner.refine(terms, gains * reaching, self.prices[label], sizes=sizes)

    def first_small(self) -> int | None:
        """The index of the first rule that decides too few rows."""
        if not self.demands.least_rows:
            return None
        sizes = np.bincount(self.deciding(), self._stands_for, len(self.rules))[: len(self.rules)]
        return next(iter(np.flatnonzero(sizes < self.demands.least_rows).tolist()), None)

    def _widen_small_rules(self) -> None:
        """Widen or delete each rule that earlier ones have left too few rows. That can starve only later rules."""
        for _ in range(len(self.rules)):
            if (index := self.first_small()) is None:
                break
            rule = self.rules.pop(index)
            deciding = self.deciding()
            gains = self.utilities[rule.label] - self.utility(deciding)
            terms, net = self.refine(rule.terms, rule.label, gains, deciding >= index)
            if net > constants.SLIGHT and terms:
                self.rules.insert(index, self.bind(terms, rule.label))
            elif net > constants.SLIGHT:
                self.otherwise, self.rules[index:] = rule.label, []

    def _is_large(self, rows: Array) -> bool:
        return bool(self._stands_for[rows].sum() >= self.demands.least_rows)

    def climb(self, price: float, rounds: int = constants.MOST_ROUNDS) -> float:
        """Insert, refine and reorder until that no longer helps. Returns the list's worth."""
        self.price, worth = price, -np.inf
        self.prices[:] = np.minimum(price * self.class_pricing.discounts, self.class_pricing.ceilings)
        failed: set[tuple[Conjunction, int]] = set()
        if self.demands.least_rows and self.rules:
            self.sweep()
            self._widen_small_rules()
            worth = self.worth()
        for _ in range(rounds):
            last, inserted = self.state, self.insert(failed)
            self.reorder()
            self.sweep()
            self._widen_small_rules()
            worth, before = self.worth(), worth
            if self.demands.least_rows and worth < before:  # a change starved a rule that was worth more
                self.state = last
                return before
            if worth <= before + constants.SLIGHT or not inserted:
                break
        return worth

    def insert(self, failed: set[tuple[Conjunction, int]]) -> bool:
        """Refine the most promising candidates, each at its best place, and keep those that pay."""
        deciding = self.deciding()
        current, before, failures, widenings = self.utility(deciding), len(self.rules), 0, 0
        # Wrong rows that a failed candidate would have mended: another aimed at the same rows would fail too.
        given_up = np.zeros(len(self._rows), bool)
        for terms, label, promised in self._promising(deciding, current):
            if (terms, label) in failed:
                continue
            rows = np.flatnonzero(self.bind(terms, label).rows)
            is_small = self.demands.least_rows and not self._is_large(rows)
            if is_small and (widenings := widenings + 1) > constants.WIDENINGS:
                continue
            gains = self.utilities[label][rows] - current[rows]
            place, gain = _best_place(deciding[rows], gains, len(self.rules))
            self.refiner.spend(constants.RULE_CELLS + 2 * len(rows))
            if gain < constants.STALE_GAIN * promised or given_up[rows[gains > 0]].mean() > constants.SAME_ROWS:
                continue
            refined, net = self.refine(terms, label, self.utilities[label] - current, deciding >= place)
            if net > constants.SLIGHT:
                self.rules.insert(place, rule := self.bind(refined, label))
                is_reached = deciding >= place
                deciding = np.where(is_reached & rule.rows, place, deciding + is_reached)
                current = self.utility(deciding)
                continue
            failed.add((terms, label))
            if is_small:  # which says nothing of the larger candidates
                continue
            given_up[rows[gains > 0]] = True
            if (failures := failures + 1) == constants.FAILURES:
                break
        return len(self.rules) > before

    def _promising(self, deciding: Array, current: Array) -> list[tuple[Conjunction, int, float]]:
        """Candidates by what they would gain at their best place, for the classes that lose most as things stand."""
        wrong = np.flatnonzero(current < 0)
        mendable = np.maximum(self.utilities[:, wrong] - current[wrong], 0).sum(axis=1) / self.prices
        if self.demands.otherwise is not None:
            mendable[self.demands.otherwise] = 0
        most = max(constants.SHORTLIST_CLASSES, len(mendable) // constants.SHORTLIST_CLASSES)
        neediest = [label for label in np.argsort(-mendable, kind="stable").tolist() if mendable[label] > 1]
        # Noise in the common classes would keep a rare one off the shortlist.
        given = {self.otherwise, *(rule.label for rule in self.rules)}
        labels = neediest[:most] + [label for label in neediest[most:] if label not in given][: constants.RULELESS]
        if not labels:
            return []
        places = len(self.rules) + 1
        sums = (self.candidates.sums(deciding, places, self.utilities[label] - current) for label in labels)
        gains = np.array([np.cumsum(by_rule[:, ::-1], axis=1).max(axis=1) for by_rule in sums])
        self.refiner.spend(
            len(labels) * (constants.CLASS_CELLS + constants.TREES * len(deciding)) + 3 * gains.size * places
        )
        promise = gains / self.prices[labels, None] - constants.CANDIDATE_COST * self.candidates.costs
        promise[gains <= constants.SLIGHT] = -np.inf
        best = np.argsort(-promise, axis=None, kind="stable")[: constants.SHORTLIST]
        return [
            (self.candidates.paths[candidate], int(labels[at]), gains[at, candidate])
            for at, candidate in zip(*np.unravel_index(best, gains.shape), strict=True)
            if gains[at, candidate] > constants.SLIGHT
        ]

    def sweep(self) -> None:
        """From the last rule to the first: refine each on the rows whose answer it changes, or delete it."""
        deciding = self.deciding()
        if self.demands.otherwise is None and (rest := deciding == len(self.rules)).any():
            self.otherwise = int(self.utilities[:, rest].sum(axis=1).argmax())
        later, nets = self.utilities[self.otherwise].copy(), []
        for index in reversed(range(len(self.rules))):
            rule = self.rules[index]
            gains = self.utilities[rule.label] - later
            terms, net = self.refine(rule.terms, rule.label, gains, deciding >= index)
            self.refiner.spend(constants.RULE_CELLS + 2 * len(gains))
            if net <= constants.SLIGHT:
                del self.rules[index]
                continue
            if terms != rule.terms:
                rule = self.rules[index] = self.bind(terms, rule.label)
            np.putmask(later, rule.rows, self.utilities[rule.label])
            nets.append(net)
            if not terms:
                self.otherwise, self.rules[index:], nets = rule.label, [], []
        if len(self.rules) > self.demands.most_rules:
            del self.rules[int(np.argmin(nets[::-1]))]
            self.sweep()

    def reorder(self) -> None:
        """Move each rule to its best place."""
        covers = np.array([*(rule.rows for rule in self.rules), np.ones(len(self._rows), bool)])
        labels = np.array([*(rule.label for rule in self.rules), self.otherwise])
        order = list(range(len(self.rules) + 1))
        for moved, rule in enumerate(self.rules):
            index = order.index(moved)
            del order[index]
            rows = np.flatnonzero(rule.rows)
            ranks = np.arange(len(order), 0, -1, dtype=np.min_scalar_type(len(order)))
            deciding = len(order) - (covers.take(rows, axis=1)[order] * ranks[:, None]).max(axis=0).astype(np.intp)
            gains = self.utilities[rule.label][rows] - self.utilities[labels[order][deciding], rows]
            place, gain = _best_place(deciding, gains, len(order) - 1)
            order.insert(place if gain > gains[deciding >= index].sum() + constants.SLIGHT else index, moved)
            self.refiner.spend(constants.MOVE_CELLS + len(rows) * len(order) // 2)
        self.rules = [self.rules[index] for index in order[:-1]]


def _best_place(deciding: Array, gains: Array, rules: int) -> tuple[int, float]:
    """Where a rule wins most, given who decides its rows now and what each would gain; the later of equal places."""
    from_end = np.cumsum(np.bincount(deciding, gains, rules + 1)[::-1])
    best = int(np.argmax(from_end >= from_end.max() - constants.SLIGHT))
    return rules - best, float(from_end[best])
