"""Prepare examples for the learner: what each row weighs, and what each mistake costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from treec.errors import TreecError, suggest
from treec.learner.examples import Examples
from treec.learner.sampling import row_hashes
from treec.rules.spelling import cell_text, spell
from treec.rules.types import Value
from treec.table.columns import Array, Coded, Table, unique

_MOST_REPEATED_ROWS = 1_000_000  # more would cost memory, and show nothing new
_ROWS_PER_CLASS = 5  # with fewer, true counts may be alike within each class by chance


def examples_of(
    inputs: Table, target: Coded, costs: Mapping[tuple[str, str], float], last: Value | None = None
) -> Examples:
    """The rows with equal weights. `costs` is by actual and predicted class, as they are written in the data.

    The classes are those that have rows, and `last`, which `otherwise` is to give.
    """
    # The target knows every class of the whole table, though kept rules or a fold may have left one no row.
    is_present = (target.counts[1:] > 0) | [level == last for level in target.levels]
    present, matrix = np.flatnonzero(is_present), _cost_matrix(target.levels, costs)
    labels = (np.cumsum(is_present) - 1)[target.values - 1]
    classes = tuple(target.levels[at] for at in present)
    return Examples(inputs, classes, labels, np.ones(len(labels)), matrix[np.ix_(present, present)])


def contradictions(examples: Examples, most: int = 5) -> list[Array]:
    """Pairs of rows with the same inputs and different classes."""
    hashes = row_hashes(examples.inputs)
    order = np.argsort(hashes, kind="stable")
    hashes, labels = hashes[order], examples.labels[order]
    at = np.flatnonzero((hashes[1:] == hashes[:-1]) & (labels[1:] != labels[:-1]))
    at = at[np.unique(hashes[at], return_index=True)[1]]
    return [order[[index, index + 1]] for index in at[np.argsort(order[at])][:most]]


def class_indices(option: str, names: Sequence[str], classes: tuple[Value, ...]) -> list[int]:
    """Where the classes are that an option names."""
    index_of = {text: at for at, label in enumerate(classes) for text in (cell_text(label), str(label), spell(label))}
    for unknown in (name for name in names if name not in index_of):
        hint = suggest(unknown, index_of) or f"the classes are {', '.join(map(cell_text, classes[:20]))}"
        raise TreecError(f"{option} names `{unknown}`, which is not a class", hint=hint)
    return [index_of[name] for name in names]


def _cost_matrix(classes: tuple[Value, ...], given: Mapping[tuple[str, str], float]) -> Array:
    costs = 1 - np.eye(len(classes))
    for pair, cost in given.items():
        actual, predicted = class_indices("--cost", pair, classes)
        if actual == predicted and cost:
            raise TreecError("a right answer costs nothing", hint="give --cost ACTUAL:PREDICTED=N for two classes")
        costs[actual, predicted] = cost
    return costs


def are_frequencies(examples: Examples, weights: Array) -> bool:
    """Whether this is a frequency table: each case once, with how often it occurred."""
    if (weights % 1).any() or not contradictions(examples):
        return False
    return len(unique(row_hashes(examples.inputs) + examples.labels.astype(np.uint64))) == len(examples)


def are_class_weights(examples: Examples, weights: Array) -> bool:
    """Whether the weights depend on the class alone. Then they are a preference, like --balance, and count nothing."""
    by_class = np.empty(len(examples.classes))
    by_class[examples.labels] = weights
    return bool(len(examples) > _ROWS_PER_CLASS * len(by_class) and (by_class[examples.labels] == weights).all())


def repeated(examples: Examples, frequencies: Array) -> Examples:
    """The rows that a frequency table stands for, or a sample of them. Holding out a whole case would mislead."""
    repeats = np.ceil(frequencies * min(1, _MOST_REPEATED_ROWS / frequencies.sum())).astype(np.intp)
    rows = np.repeat(np.arange(len(examples)), repeats)
    examples = examples.take(rows)
    return examples if len(rows) == frequencies.sum() else examples.each_standing_for(frequencies[rows] / repeats[rows])


def weighted(examples: Examples, weights: Array | None, balance: bool) -> Examples:
    """The examples as the options weigh them."""
    if weights is not None:
        examples = replace(examples, weights=weights * examples.weights)
    weights = examples.weights / examples.class_weights[examples.labels] if balance else examples.weights
    # In units of the average row's dearest mistake, so that only the ratios of the costs matter.
    dearest = np.average(examples.costs.max(axis=1), weights=np.bincount(examples.labels, weights, len(examples.costs)))
    # Rounded, since the last bits of a sum depend on the order of the rows.
    weights, costs = (
        each.astype(np.float32).astype(float) for each in (weights / weights.mean(), examples.costs / (dearest or 1))
    )
    return replace(examples, weights=weights, costs=costs)
