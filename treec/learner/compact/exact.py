"""As short a list as can be found that reproduces every row: the compact search, at a price near nothing."""

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.compact.candidates import Candidates
from treec.learner.compact.demands import Demands
from treec.learner.compact.exploring import IteratedSearch
from treec.learner.compact.refiner import Refiner
from treec.learner.compact.search import ClassPricing
from treec.learner.compact.settle import settle
from treec.learner.compact.terms import Terms
from treec.learner.compact.tidying import tidied
from treec.learner.decision_list import LearnedList
from treec.learner.examples import Examples
from treec.learner.objectives import utilities
from treec.learner.sampling import shuffled
from treec.progress import Progress


def learn_exact_list(examples: Examples, progress: Progress, otherwise: int | None = None) -> LearnedList:
    """A list that gets every row right. The rows must not contradict each other.

    No rule gives the class `otherwise`.
    """
    classes = len(examples.classes)
    inputs = examples.with_columns(sorted(examples.inputs.columns)).inputs
    costs, demands = 1 - np.eye(classes), Demands(otherwise=otherwise)
    if otherwise is not None:  # no rule could win such a row back, so none may take it
        costs[otherwise] *= len(examples)
    examples = Examples(inputs, examples.classes, examples.labels, np.ones(len(examples)), costs)
    order = shuffled(examples)
    in_window = np.arange(len(order)) % (len(order) // constants.EXACT_ROWS + 1) == 0
    best = demands.empty_list(examples)
    wrong = best.predict(examples) != examples.labels
    while wrong.any():
        progress("fitting every row", 1 - wrong.mean())
        window, random = examples.take(order[in_window]), np.random.default_rng(0)
        terms = Terms(Binned(window), longest_list=len(window))
        candidates = Candidates(terms, random, exact=True)
        search = _ExactSearch(
            Refiner(terms, otherwise is not None), candidates, utilities(window), ClassPricing(), demands
        )
        search.start_from(best)
        for price in (*(() if best.rules else constants.EXACT_PRICES), constants.EXACT_PRICE):
            search.climb(price, constants.EXACT_ROUNDS)
        search.explore(random)
        found = search.result()
        best = settle(found, examples, np.full(classes, constants.EXACT_PRICE))
        wrong = best.predict(examples) != examples.labels
        # Those wrong before settling lie outside the window, which therefore grows.
        joining = np.flatnonzero((wrong | (found.predict(examples) != examples.labels))[order] & ~in_window)
        assert len(joining) or not wrong.any()
        in_window[joining[:: len(joining) // constants.EXACT_ROWS + 1]] = True
        if len(joining) > constants.NOISY_SHARE * (len(order) - len(window)):
            in_window[np.flatnonzero(~in_window)[: len(window)]] = True
    return tidied(best, examples)


class _ExactSearch(IteratedSearch):
    """A search that leaves no row wrong. The first tree of its candidates must be pure."""

    def climb(self, price: float, rounds: int = constants.MOST_ROUNDS) -> float:
        worth = super().climb(price, rounds)
        if self.demands.otherwise is not None:
            is_reserved = self.utilities[self.demands.otherwise] == 0
            self.rules = [rule for rule in self.rules if not rule.rows[is_reserved].any()]
            worth = self.worth()
        # The path to a wrong row's leaf always pays at the top of the list.
        while price <= constants.EXACT_PRICE and ((current := self.utility(self.deciding())) < 0).any():
            for row in np.flatnonzero(current < 0).tolist():
                if current[row] < 0:
                    label = int(self.utilities[:, row].argmax())
                    gains = self.utilities[label] - current
                    terms, _ = self.refiner.refine(self.candidates.leaf_path(row), gains, price)
                    self.rules.insert(0, self.bind(terms, label))
                    np.putmask(current, self.rules[0].rows, self.utilities[label])
            self.sweep()
            worth = self.worth()
        return worth

    def _change_price(self, random: np.random.Generator) -> None:
        self.climb(random.uniform(*constants.EXACT_DETOURS), rounds=1)
