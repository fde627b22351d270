"""What is optimised: information for trees, and the cost of wrong answers for lists."""

import numpy as np

from treec.learner.examples import Examples
from treec.table.columns import Array


def information(class_weights: Array) -> Array:
    """Entropy times weight, over the last axis."""
    bits: Array = x_log_x(class_weights.sum(axis=-1)) - x_log_x(class_weights).sum(axis=-1)
    return bits


def x_log_x(weights: Array) -> Array:
    bits: Array = np.log2(np.maximum(weights, 1e-300))
    bits *= weights
    return bits


def losses(examples: Examples, predicted: Array | int) -> Array:
    """What each row costs under these predictions."""
    by_row: Array = examples.costs[examples.labels, predicted] * examples.weights
    return by_row


def utilities(examples: Examples) -> Array:
    """By class and row, minus the loss of giving that row that class."""
    if examples.smoothed is not None:
        return examples.smoothed.utilities
    by_class: Array = (-examples.costs.T).take(examples.labels, axis=1)
    by_class *= examples.weights
    return by_class


def savings(examples: Examples, rows: Array, label: int, instead_of: Array) -> Array:
    """What each of these rows gains from that class, in place of the answer that it has."""
    if examples.smoothed is not None:
        by_row: Array = examples.smoothed.utilities[label, rows] - examples.smoothed.utilities[instead_of, rows]
    else:
        by_pair = (examples.costs - examples.costs[:, [label]]).ravel()
        by_row = by_pair.take(examples.labels[rows] * len(examples.classes) + instead_of) * examples.weights[rows]
    return by_row


def cheapest_class(examples: Examples, class_weights: Array) -> int:
    """The best single answer for rows of these classes. Ties go to the first."""
    present = class_weights.nonzero()[0]
    return int((class_weights[present] @ examples.costs[present]).round(9).argmin())
