"""The price of a condition, by structural risk minimisation.

What a list gains by fitting chance grows as the root of its rows times its length. The price is the slope of that: dear
for the first conditions of a large table, and cheaper in a list that has shown that it must be long. It is a smooth
function of the data, so like tables give lists of like length.
"""

import math

import numpy as np

from treec.learner import constants
from treec.learner.compact.search import ClassPricing, Search
from treec.learner.examples import Examples
from treec.table.columns import Array


def price_of(size: int, stakes: Array, losses: Array) -> float:
    """The price of a condition in a list of this size, given what each row could lose and what it does."""
    chance = float((stakes * losses).sum())  # the variance of the loss; with equal weights, the loss itself
    by_length = constants.PRICE * math.sqrt(np.square(stakes).sum() / (size + 1))
    least = constants.LEAST_PRICE + constants.NOISY_PRICE * chance / len(losses)
    return max(min(by_length, constants.NOISE_PRICE * math.sqrt(chance)), least)


def descend(search: Search) -> None:
    """Climb at falling prices, so that broad rules come first, down to the price that the list's length calls for."""
    examples = search.refiner.terms.binned.examples
    stakes = examples.weights * examples.costs.max(axis=1)[examples.labels]

    def due() -> float:
        return price_of(search.size, stakes, search.losses())

    price = (1 if search.rules else constants.FIRST_PRICE) * due()
    search.climb(price, constants.DESCENT_ROUNDS)
    while price * constants.PRICE_STEP > due():
        search.climb(price := price * constants.PRICE_STEP, constants.DESCENT_ROUNDS)
    search.climb(due(), constants.DESCENT_ROUNDS)


def class_pricing(window: Examples, wrong: Array) -> ClassPricing:
    """Lower prices for rare classes. A price guards against chance, and there is less in densely sampled rows."""
    discounts = np.ones(len(window.classes))
    if window.stands_for is not None:
        rows = np.bincount(window.labels[wrong], minlength=len(discounts))
        sparseness = np.bincount(window.labels[wrong], window.stands_for[wrong], len(discounts)) / np.maximum(rows, 1)
        discounts[rows > 0] = np.sqrt(np.minimum(sparseness / window.stands_for.mean(), 1))[rows > 0]
        discounts *= max(constants.LEAST_DISCOUNT, np.sqrt(len(window) / window.whole_size))
    rows = np.bincount(window.labels, minlength=len(discounts))
    shares = np.maximum(constants.CLASS_SHARE, constants.CLASS_ROWS / np.maximum(rows, 1))
    return ClassPricing(discounts, window.class_weights * shares)
