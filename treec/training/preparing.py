"""Prepare examples for the learner: what each row weighs, and what each mistake costs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from treec.errors import TreecError, suggest
from treec.learner.examples import Examples
from treec.learner.sampling import row_hashes
from treec.rules.ast import Value
from treec.rules.spelling import cell_text, spell
from treec.table.columns import Array, Coded, Table

_MOST_REPEATED_ROWS = 1_000_000


def examples_of(inputs: Table, target: Coded, costs: Mapping[tuple[str, str], float]) -> Examples:
    """The rows with equal weights. `costs` is by actual and predicted class, as they are written in the data."""
    target = target.without_unused_levels()
    labels = target.values.astype(np.intp) - 1
    return Examples(inputs, target.levels, labels, np.ones(len(labels)), _cost_matrix(target.levels, costs))


def contradictions(examples: Examples, most: int = 5) -> list[Array]:
    """Pairs of rows with the same inputs and different classes."""
    hashes = row_hashes(examples.inputs)
    order = np.argsort(hashes, kind="stable")
    hashes, labels = hashes[order], examples.labels[order]
    at = np.flatnonzero((hashes[1:] == hashes[:-1]) & (labels[1:] != labels[:-1]))
    at = at[np.unique(hashes[at], return_index=True)[1]]
    return [order[[index, index + 1]] for index in at[np.argsort(order[at])][:most]]


def _cost_matrix(classes: tuple[Value, ...], given: Mapping[tuple[str, str], float]) -> Array:
    index_of = {text: at for at, label in enumerate(classes) for text in (cell_text(label), str(label), spell(label))}
    costs = 1 - np.eye(len(classes))
    for pair, cost in given.items():
        if unknown := next((name for name in pair if name not in index_of), None):
            hint = suggest(unknown, index_of) or f"the classes are {', '.join(map(cell_text, classes[:20]))}"
            raise TreecError(f"--cost names `{unknown}`, which is not a class", hint=hint)
        if index_of[pair[0]] == index_of[pair[1]] and cost:
            raise TreecError("a right answer costs nothing", hint="give --cost ACTUAL:PREDICTED=N for two classes")
        costs[index_of[pair[0]], index_of[pair[1]]] = cost
    return costs


def weighted(examples: Examples, weights: Array | None, balance: bool) -> Examples:
    """The examples as the options weigh them."""
    if weights is not None and examples.stands_for is None and _are_counts(examples, weights):
        repeats = np.ceil(weights * min(1, _MOST_REPEATED_ROWS / weights.sum())).astype(np.intp)
        examples = examples.take(np.repeat(np.arange(len(examples)), repeats))
    elif weights is not None:
        examples = replace(examples, weights=weights * examples.weights)
    weights = examples.weights / examples.class_weights[examples.labels] if balance else examples.weights
    # In units of the average row's dearest mistake, so that only the ratios of the costs matter.
    dearest = np.average(examples.costs.max(axis=1)[examples.labels], weights=weights) or 1
    # Rounded, since the last bits of a sum depend on the order of the rows.
    weights, costs = (
        each.astype(np.float32).astype(float) for each in (weights / weights.mean(), examples.costs / dearest)
    )
    return replace(examples, weights=weights, costs=costs)


def _are_counts(examples: Examples, weights: Array) -> bool:
    """Whether this is a frequency table: each case once, with how often it occurred."""
    if (weights % 1).any() or not contradictions(examples):
        return False
    return len(np.unique(row_hashes(examples.inputs) + examples.labels.astype(np.uint64))) == len(examples)
