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


def price_of(size: int, examples: Examples, losses: Array) -> float:
    """The price of a condition in a list of this size, which loses so much on each row."""
    stakes = examples.weights * examples.costs.max(axis=1)[examples.labels]
    variance = float(np.square(stakes).sum())  # with equal weights and costs, the number of rows
    discount = max(constants.LEAST_DISCOUNT, math.sqrt(len(examples) / examples.whole_size))
    by_length = constants.PRICE * discount * math.sqrt(variance / (size + 1))
    by_loss = constants.CLEAN_PRICE * math.sqrt((stakes * losses).sum())
    # Where the classes are mixed, any condition can gain by chance, and the more so the more rows are there.
    noise = examples.smoothed.noise if examples.smoothed else losses.mean()
    by_noise = noise**2 * variance / len(stakes) * math.sqrt(max(len(stakes), constants.NOISY_ROWS))
    return max(min(by_length, by_loss), constants.LEAST_PRICE + constants.NOISY_PRICE * float(by_noise))


def descend(search: Search, markup: float = 1) -> None:
    """Climb at falling prices, so that broad rules come first, down to the price that the list's length calls for."""

    def due() -> float:
        return markup * price_of(search.size, search.refiner.terms.binned.examples, search.losses())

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
    rows = np.bincount(window.labels, minlength=len(discounts))
    shares = np.maximum(constants.CLASS_SHARE, constants.CLASS_ROWS / np.maximum(rows, 1))
    return ClassPricing(discounts, window.class_weights * shares)
