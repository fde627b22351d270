"""As short a list as can be found that reproduces every row: the compact search, at a price near nothing."""

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.compact.candidates import Candidates
from treec.learner.compact.refiner import Refiner
from treec.learner.compact.search import ClassPricing, Search
from treec.learner.compact.settle import settle
from treec.learner.compact.terms import Terms
from treec.learner.decision_list import DecisionList
from treec.learner.examples import Examples
from treec.learner.objectives import cheapest_class, utilities
from treec.learner.sampling import shuffled
from treec.progress import Progress


def learn_exact_list(examples: Examples, progress: Progress) -> DecisionList:
    """A list that gets every row right. The rows must not contradict each other."""
    classes = len(examples.classes)
    inputs = examples.with_columns(sorted(examples.inputs.columns)).inputs
    examples = Examples(inputs, examples.classes, examples.labels, np.ones(len(examples)), 1 - np.eye(classes))
    order = shuffled(examples)
    in_window = np.arange(len(order)) % (len(order) // constants.WINDOW_ROWS + 1) == 0
    best = DecisionList([], cheapest_class(examples, examples.class_weights))
    wrong = best.predict(inputs) != examples.labels
    while wrong.any():
        progress("fitting every row", 1 - wrong.mean())
        window, random = examples.take(order[in_window]), np.random.default_rng(0)
        terms = Terms(Binned(window), longest_list=len(window))
        candidates = Candidates(terms, random, exact=True)
        search = _ExactSearch(Refiner(terms), candidates, utilities(window), ClassPricing(), np.inf)
        search.start_from(best)
        for price in (*(() if best.rules else constants.EXACT_PRICES), constants.EXACT_PRICE):
            search.climb(price, constants.EXACT_ROUNDS)
        search.explore(random)
        found = search.result()
        best = settle(found, examples, np.full(classes, constants.EXACT_PRICE))
        wrong = best.predict(inputs) != examples.labels
        # Those wrong before settling lie outside the window, which therefore grows.
        joining = np.flatnonzero((wrong | (found.predict(inputs) != examples.labels))[order] & ~in_window)
        assert len(joining) or not wrong.any()
        in_window[joining[:: len(joining) // constants.WINDOW_ROWS + 1]] = True
    return best


class _ExactSearch(Search):
    """A search that leaves no row wrong. The first tree of its candidates must be pure."""

    def climb(self, price: float, rounds: int = constants.MOST_ROUNDS) -> float:
        worth = super().climb(price, rounds)
        # The path to a wrong row's leaf always pays at the top of the list.
        while price <= constants.EXACT_PRICE and ((current := self.utility(self.deciding())) < 0).any():
            for row in np.flatnonzero(current < 0).tolist():
                if current[row] < 0:
                    label = int(self.utilities[:, row].argmax())
                    terms, _ = self.refine(self.candidates.leaf_path(row), label, self.utilities[label] - current)
                    self.rules.insert(0, self.bind(terms, label))
                    np.putmask(current, self.rules[0].rows, self.utilities[label])
            self.sweep()
            worth = self.worth()
        return worth

    def _change_price(self, random: np.random.Generator) -> None:
        self.climb(random.uniform(*constants.EXACT_DETOURS), rounds=1)
