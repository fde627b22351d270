"""Say the same in fewer conditions: a beam search over Rivest's construction of a list, from the tests that it has.

A rule may come next if the rows that are left to it have one answer. That finds what no change of one rule can: a test
that several rules share becomes one first rule, an exception goes ahead of the rules that worked around it, and bands
fall into the order in which each needs one bound.
"""

import math
from itertools import combinations, zip_longest
from typing import NamedTuple

import numpy as np

from treec.learner import constants
from treec.learner.compact.search import Search
from treec.learner.compact.terms import Conjunction, Term
from treec.learner.objectives import information
from treec.table.columns import Array


class Rebuilt(NamedTuple):
    rules: tuple[tuple[Conjunction, int], ...]
    otherwise: int


class _Prefix(NamedTuple):
    """The first rules of a list."""

    rules: tuple[tuple[Conjunction, int], ...]
    # In conditions, with the rows that it gets wrong.
    cost: float
    # The stakes of the cases that it leaves.
    left: Array


class _Step(NamedTuple):
    """A rule of the pool to follow a prefix, and an estimate of what is then left to do."""

    to_do: float
    prefix: _Prefix
    rule: int
    answer: int


class Rebuilder:
    """Works on cases: the rows that pass the same tests. A case's stake is what it loses if its answer changes."""

    def __init__(self, search: Search, most_stake: float) -> None:
        """No case counts for more than `most_stake` conditions."""
        self._search, rules, deciding = search, [rule.terms for rule in search.rules], search.deciding()
        used = list(dict.fromkeys(term for rule in rules for term in rule))
        keys = np.packbits([term.rows for term in used], axis=0).T.copy()
        _, cases, case_of = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True)
        stakes: Array = np.bincount(case_of, search.utility(deciding) - search.utilities.min(axis=0))
        stakes = stakes / search.prices[search.answers(deciding[cases])]
        order = np.argsort(search.answers(deciding[cases]), kind="stable")
        cases, stakes = cases[order], np.minimum(stakes[order], most_stake)
        self._deciding = deciding[cases]
        self._answers, self._starts = np.unique(search.answers(self._deciding), return_index=True)
        # Whole numbers that a float32 holds, so that their sums are the same in any order.
        self._unit = min(constants.STAKE_UNITS, 2**23 / (stakes.sum() + 1))
        self._stakes = np.ceil(stakes * self._unit).astype(np.float32)

        tests = list(dict.fromkeys([*used, *map(search.refiner.terms.opposite, used)]))
        self._passes = {test: test.rows[cases] for test in tests}
        self._longest = sum(map(_length, rules))
        # How many rules may be tried after all the prefixes of one length.
        rows = max(len(deciding), constants.EFFORT_ROWS)
        room = (
            constants.REBUILDING_CELLS
            * rows
            / self._longest
            / (len(cases) + constants.ANSWER_CELLS * len(self._answers))
        )
        self._pool = _pool(rules, tests, room / constants.NARROW_BEAM)
        self._wider = _wider(self._pool)
        self._width = int(min(rows / constants.BEAM_ROWS, constants.WIDE_BEAM, room / len(self._pool)))

    def shortest(self, afresh: bool) -> Rebuilt | None:
        """The cheapest list found. Of the prefixes of each length, those that leave least to do are extended.

        That is the information in the cases left if `afresh`, and otherwise the conditions that they still need.
        """
        if not self._width:
            return None
        covers = self._covers()
        lengths, needs = np.array(list(map(_length, self._pool))), self._needs()
        waiting: dict[int, list[_Step]] = {}  # by the length that they reach
        best, least = None, np.inf
        for length in range(self._longest + 1):
            steps = {step.to_do: step for step in sorted(waiting.pop(length, []), key=lambda step: -step.prefix.cost)}
            beam = [self._extended(steps[to_do], covers) for to_do in sorted(steps)[: self._width]]
            beam += [_Prefix((), 0.0, self._stakes)] * (not length)
            if not (beam := [prefix for prefix in beam if prefix.cost < least]):
                continue
            left = np.array([prefix.left for prefix in beam])
            totals = np.add.reduceat(left, self._starts, axis=1).astype(float)
            lost = (totals.sum(axis=1, keepdims=True) - totals) / self._unit
            costs = np.where(lost <= 1, lost + self._search.otherwise_costs[self._answers], np.inf)
            for prefix, cost, last in zip(beam, costs.min(axis=1), costs.argmin(axis=1), strict=True):
                if prefix.cost + cost < least:
                    best, least = Rebuilt(prefix.rules, int(self._answers[last])), prefix.cost + cost

            prefixes, rules, taken = self._next_rules(left, covers)
            if afresh:
                to_do = information(totals[prefixes] - taken)
            else:
                stakes = [
                    each @ needs - covers[rules[prefixes == at]] @ (needs * each[:, None])
                    for at, each in enumerate(left)
                ]
                to_do = self._still_needed(np.concatenate(stakes))
            for more in sorted(set(lengths[rules].tolist())):
                alike = np.flatnonzero(lengths[rules] == more)
                values, firsts = np.unique(to_do[alike].round(4), return_index=True)
                waiting.setdefault(length + more, []).extend(
                    _Step(value, beam[prefixes[at]], rules[at], taken[at].argmax())
                    for value, at in zip(values[: self._width].tolist(), alike[firsts], strict=False)
                )
        return best

    def _covers(self) -> Array:
        """By rule of the pool and by case, 1 where it holds."""
        covers = np.ones((len(self._pool), len(self._stakes)), bool)
        for cases, rule in zip(covers, self._pool, strict=True):
            for term in rule:
                cases &= self._passes[term]
        return covers.astype(np.float32)

    def _next_rules(self, left: Array, covers: Array) -> tuple[Array, Array, Array]:
        """Pairs of a prefix and a rule that may follow it, and what each takes of each answer."""
        spans = map(slice, self._starts, [*self._starts[1:], None])
        taken = np.array([(left[:, span] @ covers[:, span].T).T for span in spans])
        right = taken[self._answers != self._search.demands.otherwise].max(axis=0, initial=0)
        may_follow = taken.sum(axis=0) - right < np.minimum(self._unit, constants.IMPURITY * right)
        # A rule is idle beside one that takes as much with a term less.
        may_follow &= ~np.vstack([may_follow, np.zeros(len(left), bool)])[self._wider].any(axis=0)
        prefixes, rules = np.nonzero(may_follow.T)
        return prefixes, rules, taken[:, rules, prefixes].T

    def _extended(self, step: _Step, covers: Array) -> _Prefix:
        _, prefix, rule, answer = step
        terms, taken = self._pool[rule], prefix.left * covers[rule]
        lost = float(taken.sum() - np.add.reduceat(taken, self._starts)[answer]) / self._unit
        cost = prefix.cost + sum(term.cost for term in terms) + lost
        return _Prefix((*prefix.rules, (terms, int(self._answers[answer]))), cost, prefix.left - taken)

    def _needs(self) -> Array:
        """By case, the rules of the list that it needs, and then the terms that it needs to keep it out of theirs."""
        answers, rules = self._search.answers(self._deciding), self._search.rules
        needs = [self._deciding == at for at in range(len(rules))]
        for at, rule in enumerate(rules):
            is_near = (sum(~self._passes[term] for term in rule.terms) == 1) & (self._deciding > at)
            needs += [is_near & ~self._passes[term] & (answers != rule.label) for term in rule.terms]
        return np.array(needs, np.float32).T

    def _still_needed(self, stakes: Array) -> Array:
        """About how many of the list's conditions are needed, given the stakes that need each rule and term."""
        sizes = np.array([len(rule.terms) for rule in self._search.rules])
        rules, terms = np.split(np.log2(np.maximum(2 * stakes.astype(float) / self._unit, 1)), [len(sizes)], axis=1)
        rules, terms = (each / (each + constants.HALF_NEEDED) for each in (rules, terms))
        needed: Array = (rules * np.maximum(np.add.reduceat(terms, np.cumsum(sizes) - sizes, axis=1), 1 / 2)).sum(
            axis=1
        )
        return needed


def _pool(rules: list[Conjunction], tests: list[Term], room: float) -> list[Conjunction]:
    """The rules less up to two terms, and all rules of up to three tests for which there is room; cheapest first."""
    pool = [
        part for rule in rules for less in range(min(3, len(rule))) for part in combinations(rule, len(rule) - less)
    ]
    for size in (1, 2, 3):
        pool += combinations(tests, size) if size == 1 or math.comb(len(tests), size) < room else ()
    return sorted({frozenset(rule): rule for rule in pool}.values(), key=lambda rule: sum(term.cost for term in rule))


def _wider(pool: list[Conjunction]) -> Array:
    """By term and rule, where in the pool that rule stands without that term, or else -1."""
    places = {frozenset(rule): at for at, rule in enumerate(pool)}
    wider = ([places.get(rule - {term}, -1) for term in rule] for rule in places)
    return np.array(list(zip_longest(*wider, fillvalue=-1)))


def _length(rule: Conjunction) -> int:
    return sum(max(round(term.cost), 1) for term in rule)
