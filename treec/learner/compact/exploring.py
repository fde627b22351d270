"""Iterated local search: leave the list that a climb has reached, and climb again."""

from collections import Counter
from itertools import cycle

import numpy as np

from treec.learner import constants
from treec.learner.compact.rebuilding import Rebuilder
from treec.learner.compact.search import BinnedList, BinnedRule, Search


class IteratedSearch(Search):
    def explore(self, random: np.random.Generator) -> None:
        """Perturb the list and climb again, keeping the best found, until the effort or the patience is spent."""
        best, best_worth, price, fruitless = self.state, self.worth(), self.price, 0
        rebuildings = (self._rebuild_afresh, self._rebuild)
        kinds = (*rebuildings, self._change_otherwise, self._drop_terms, self._change_price, self._drop_rules)
        perturbations, patience = cycle(kinds), len(kinds)
        allowance = constants.EFFORT * np.sqrt(max(1, len(self._rows) / constants.EFFORT_ROWS))
        most = self.refiner.effort + allowance
        # Rebuilding is dear, and finds little more in a list that has hardly changed since it was last tried.
        tried_at = dict.fromkeys(rebuildings, -np.inf)
        while self.refiner.effort < most and fruitless < patience and self.rules:
            if (perturb := next(perturbations)) in rebuildings:
                if best_worth < tried_at[perturb] + constants.REBUILDING_GAIN * price:
                    fruitless += 1
                    continue
                tried_at[perturb] = best_worth
            size, loss = self.size, self.losses().sum()
            perturb(random)
            worth, fruitless = self.climb(price), fruitless + 1
            if worth > best_worth + constants.SLIGHT:
                best, best_worth, fruitless, patience = self.state, worth, 0, constants.PATIENCE
                if self.size < size and self.losses().sum() <= loss + price:  # as right and shorter: more may follow
                    most = self.refiner.effort + allowance
            self.state = best

    def _rebuild(self, random: np.random.Generator, afresh: bool = False) -> None:
        if self.size <= constants.REBUILT_CONDITIONS:
            self._share_thresholds()
        if rebuilt := Rebuilder(self, np.exp(random.uniform(*np.log(constants.CASE_STAKES)))).shortest(afresh):
            self.rules, self.otherwise = [self.bind(*rule) for rule in rebuilt.rules], rebuilt.otherwise
        self.refiner.spend(constants.REBUILDING_STEPS * max(len(self._rows), constants.EFFORT_ROWS))

    def _share_thresholds(self) -> None:
        """Make one test of those that differ only by chance, so that rebuilding can factor it out."""
        uses, worth = Counter(term for rule in self.rules for term in rule.terms), self.worth()
        for old in sorted(uses, key=uses.__getitem__):
            others = [term for term, _ in uses.most_common() if term.feature == old.feature and term is not old]
            alike = [*others, *map(self.refiner.terms.opposite, others)]
            for new in [] if old in alike else alike:
                if np.count_nonzero(new.rows != old.rows) > constants.SAME_TEST * len(old.rows):
                    continue
                before = self.state
                for at, (terms, label, _) in enumerate(before.rules):
                    if old in terms:
                        self.rules[at] = self.bind(tuple(dict.fromkeys(new if t is old else t for t in terms)), label)
                if (shared := self.worth()) > worth - constants.SHARING_LOSS * self.price * uses[old]:
                    worth, uses[new] = shared, uses[new] + uses.pop(old)
                    break
                self.state = before

    def _rebuild_afresh(self, random: np.random.Generator) -> None:
        self._rebuild(random, afresh=True)

    def _change_price(self, random: np.random.Generator) -> None:
        self.climb(self.price * random.uniform(*constants.PRICE_FACTORS), rounds=1)

    def _change_otherwise(self, random: np.random.Generator) -> None:
        if self.demands.otherwise is not None:
            return self._drop_rules(random)
        self.otherwise = int(random.choice([rule.label for rule in self.rules]))
        self.rules = [rule for rule in self.rules if rule.label != self.otherwise]

    def _drop_rules(self, random: np.random.Generator) -> None:
        share = max(constants.DROP_SHARE, constants.DROP_RULES / len(self.rules))
        self.rules = [rule for rule in self.rules if random.random() > share]

    def _drop_terms(self, random: np.random.Generator) -> None:
        for at in random.integers(len(self.rules), size=1 + len(self.rules) // constants.RULES_PER_DROP):
            terms, drop = self.rules[at].terms, random.integers(len(self.rules[at].terms))
            if len(terms) > 1:
                self.rules[at] = self.bind(terms[:drop] + terms[drop + 1 :], self.rules[at].label)

    def try_from(self, start: BinnedList) -> None:
        """Climb from another list, and keep the better of the two."""
        best, best_worth = self.state, self.worth()
        self.state = start
        if self.climb(self.price) <= best_worth + constants.SLIGHT:
            self.state = best

    def try_each_otherwise(self, free: Search) -> None:
        """Put each common class last in turn, since only `otherwise` may decide fewer rows than a rule must.

        One climb starts from nothing. The other widens the rules of a `free` search, which knows no least size.
        """
        for label in np.argsort(-self.utilities.sum(axis=1), kind="stable")[: constants.FEW_CLASSES].tolist():
            free.state = empty = BinnedList((), label)
            free.climb(self.price, constants.DESCENT_ROUNDS)
            self.try_from(empty)
            self.try_from(free.state)

    def try_negation(self, free: Search) -> None:
        """Climb from a list with the answers of `free`, in which only the demanded `otherwise` gives its class.

        That takes several rules at once, each of which would lose on its own, so no climb gets there.
        """
        before, reserved = self.state, self.otherwise
        self.rules = [*free.rules, self.bind((), free.otherwise)]
        while indices := [at for at, rule in enumerate(self.rules) if rule.label == reserved]:
            gone = self.rules.pop(at := indices[-1])
            self.rules[at:] = [part for rule in self.rules[at:] for part in self._outside(rule, gone)]
            # Else the rules would multiply with each one that is negated.
            sizes = np.bincount(self.deciding(), minlength=len(self.rules))[at : len(self.rules)]
            largest = np.sort(np.argsort(-sizes, kind="stable")[: len(free.rules) + constants.NEGATED_RULES])
            self.rules[at:] = [self.rules[at + index] for index in largest if sizes[index]]
        self.sweep()
        start, self.state = self.state, before
        self.try_from(start)

    def _outside(self, rule: BinnedRule, other: BinnedRule) -> list[BinnedRule]:
        """Rules that between them hold where `rule` does and `other` does not."""
        if not (rule.rows & other.rows).any():
            return [rule]
        return [self.bind((*rule.terms, self.refiner.terms.negation(term)), rule.label) for term in other.terms]

    def _breaks_demands(self) -> bool:
        is_idle = self.demands.otherwise is not None and any(rule.rows.all() for rule in self.rules)
        return is_idle or self.first_small() is not None

    def drop_columns(self) -> None:
        """Do without each column whose work the list's other columns can do about as well, from the least used."""
        uses = Counter(term.feature for rule in self.rules for term in rule.terms)
        for feature in sorted(uses, key=lambda feature: (uses[feature], -feature)):
            others = {term.feature for rule in self.rules for term in rule.terms} - {feature}
            before, least = self.state, self.worth() - constants.COLUMN_COST * self.prices.min()
            if not others:
                break
            for at, rule in enumerate(before.rules):
                if len(terms := tuple(term for term in rule.terms if term.feature != feature)) < len(rule.terms):
                    del self.rules[at]
                    deciding = self.deciding()
                    gains = (self.utilities[rule.label] - self.utility(deciding)) * (deciding >= at)
                    terms, _ = self.refiner.refine(terms, gains, self.prices[rule.label], frozenset(others))
                    self.rules.insert(at, self.bind(terms, rule.label))
                    if not terms or self.worth() < least or self._breaks_demands():
                        self.state = before
                        break
