"""Iterated local search: leave the list that a climb has reached, and climb again."""

from collections import Counter
from itertools import cycle

import numpy as np

from treec.learner import constants
from treec.learner.compact.rebuilding import Rebuilder
from treec.learner.compact.search import Search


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
        if rebuilt := Rebuilder(self, np.exp(random.uniform(*np.log(constants.CASE_STAKES)))).shortest(afresh):
            self.rules, self.otherwise = [self.bind(*rule) for rule in rebuilt.rules], rebuilt.otherwise
        self.refiner.spend(constants.REBUILDING_STEPS * max(len(self._rows), constants.EFFORT_ROWS))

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
                    if not terms or self.worth() < least:
                        self.state = before
                        break
