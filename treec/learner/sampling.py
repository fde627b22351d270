"""Draw a weighted sample that does not depend on the order of the table's rows or columns."""

import numpy as np

from treec.evaluate.sampling import stratum_quotas
from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.examples import Examples
from treec.learner.grower import TreeSettings, grow
from treec.table.columns import Array, Table

_BLOCK = 2**15


def row_hashes(table: Table) -> Array:
    """A hash of each row: equal for equal rows, and all but certainly different for others."""
    hashes = np.zeros(len(table), np.uint64)
    for start in range(0, len(table), _BLOCK):  # in blocks that stay in the processor's cache
        block = hashes[start : start + _BLOCK]
        for name in sorted(table.columns):
            values = table.columns[name].values[start : start + _BLOCK]
            _mix(block, (values + 0.0).view(np.uint64) if values.dtype.kind == "f" else values.astype(np.uint64))
    return hashes


def _mix(hashes: Array, bits: Array) -> None:
    hashes += bits
    hashes ^= hashes >> np.uint64(31)
    hashes *= np.uint64(0x9E3779B97F4A7C15)
    hashes ^= hashes >> np.uint64(29)


def shuffled(examples: Examples) -> Array:
    """The rows in an order that looks random, but that their contents alone decide."""
    hashes = row_hashes(examples.inputs)
    _mix(hashes, examples.labels.astype(np.uint64) + np.ascontiguousarray(examples.weights).view(np.uint64))
    return np.argsort(hashes)


def draw(examples: Examples, order: Array, strata: Array, size: int) -> Examples:
    """About `size` rows, with small strata given more than their share and weighted down to match."""
    if len(examples) <= size:
        return examples.take(order)
    strata = strata.astype(np.uint16).take(order)
    counts = np.bincount(strata)
    quotas = stratum_quotas(counts, size)
    by_stratum = np.argsort(strata, kind="stable")
    starts = np.cumsum(counts) - counts
    picks = [
        start + np.arange(quota) * count // quota
        for start, count, quota in zip(starts, counts, quotas, strict=True)
        if quota
    ]
    at = np.sort(by_stratum[np.concatenate(picks)])
    return examples.take(order[at]).each_standing_for((counts / np.maximum(quotas, 1))[strata[at]])


def informative_columns(sample: Examples, strata: Array, most: int) -> list[str]:
    """The columns that, each on its own, say most about the strata."""
    names = list(sample.inputs.columns)
    if len(names) <= most:
        return names
    is_drawn = np.arange(len(sample)) % (len(sample) // constants.RANKING_ROWS + 1) == 0
    rows = np.flatnonzero(is_drawn | (np.bincount(strata)[strata] < constants.RARE_STRATUM))
    binned = Binned(sample.take(rows), constants.RANKING_BINS)
    root = grow(binned, strata[rows], np.ones(len(rows)), np.arange(len(names)), TreeSettings(True, most_splits=1))
    gains = np.zeros(len(names)) if root.gains is None else np.nan_to_num(root.gains)
    return [names[at] for at in np.argsort(-gains, kind="stable")[:most]]
