"""Choose the price of a condition, by holding rows out.

On noisy data a cheap condition fits the noise; on intricate data a dear one loses real structure. So lists are fitted
at falling prices on part of the rows and scored on the rest, and a longer list must win by enough to be worth reading.
"""

import math
from typing import NamedTuple

import numpy as np

from treec.learner import constants
from treec.learner.compact.search import BinnedList, Search
from treec.table.columns import Array


class Pricing(NamedTuple):
    price: float
    # The lists that were fitted at that price.
    starts: list[BinnedList]


def choose_price(search: Search, labels: Array, all_rows: float) -> Pricing:
    """The price that does best on held-out rows. `all_rows` is the size of the table that was sampled."""
    utilities, rows = search.utilities, len(labels)
    fold_of = np.empty(rows, np.intp)
    fold_of[np.argsort(labels, kind="stable")] = np.arange(rows) % constants.FOLDS
    folds = range(min(constants.FOLDS, math.ceil(constants.HELD_OUT_ROWS * constants.FOLDS / rows)))
    trials = [search.on(fold_of != k) for k in folds]
    is_held_out, share = fold_of < len(trials), 1 - 1 / constants.FOLDS

    trials[0].climb(max(constants.LEAST_PILOT_PRICE, constants.PILOT_PRICE * math.sqrt(rows)), constants.TRIAL_ROUNDS)
    lost = -utilities[trials[0].answers(trials[0].deciding()), np.arange(rows)]
    noise = math.sqrt(max(lost.sum(), np.square(lost).sum()) + constants.LOSS_FLOOR)
    penalty = min(constants.LENGTH_PENALTY, constants.SURE_GAIN * math.sqrt((lost.sum() + 1) / rows / all_rows))

    best, best_score, misses = Pricing(noise, []), -np.inf, 0
    for step in constants.PRICES:
        utility = 0.0
        for fold, trial in enumerate(trials):
            trial.climb(step * noise * math.sqrt(share), constants.TRIAL_ROUNDS)
            held_out = np.flatnonzero(fold_of == fold)
            utility += utilities[trial.answers(trial.deciding()[held_out]), held_out].sum()
        size = sum(trial.cost for trial in trials) / len(trials)
        score = utility / np.count_nonzero(is_held_out) - penalty * math.log(size + 1)
        if score > best_score + constants.SAME_WORTH:
            best, best_score, misses = Pricing(step * noise, [trial.state for trial in trials]), score, 0
        elif score < best_score - constants.SAME_WORTH and (misses := misses + 1) == constants.WORSE_PRICES:
            break
    return best
