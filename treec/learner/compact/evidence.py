"""What the rows show beyond chance: which columns say anything, and which values of a number are special."""

from typing import NamedTuple

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.objectives import x_log_x
from treec.table.columns import Array


class Evidence(NamedTuple):
    # By feature: from 0 if some test of it plainly tells one group from the rest, to 1 if chance would do as well.
    doubts: Array
    # By bin: whether a group is plainly commoner in it than in both its neighbours.
    is_special: Array


def evidence_in(binned: Binned, groups: Array) -> Evidence:
    """Evidence is the log of a likelihood ratio, less the bits that it takes to name the test and the group."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    bits, is_special = np.empty(len(binned.features)), np.zeros(binned.size, bool)
    for at, (feature, bins, start) in enumerate(zip(binned.features, binned.bins, binned.starts, strict=True)):
        counts = np.bincount(bins * len(sizes) + groups, minlength=feature.size * len(sizes)).reshape(-1, len(sizes))
        naming = np.log2(max(feature.size - 2, 1) * max(len(sizes) - 1, 1))
        if feature.is_code and feature.size > 3:
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            gains = np.minimum(_gains(counts[2:-1], counts[1:-2]), _gains(counts[2:-1], counts[3:]))
            is_peak = shares[2:-1] > np.maximum(shares[1:-2], shares[3:])
            is_special[start + 2 : start + feature.size - 1] = (is_peak & (gains > naming + constants.SURE_BITS)).any(
                axis=1
            )
        if feature.is_ordered:
            counts[1:] = np.cumsum(counts[1:], axis=0)
        bits[at] = _gains(counts, sizes - counts).max() - naming
    return Evidence(np.clip((constants.SURE_BITS - bits) / constants.DOUBTFUL_BITS, 0, 1).round(6), is_special)


def _gains(first: Array, second: Array) -> Array:
    """For pairs of sets of rows, counted by group: the bits that telling the two apart says about each group."""
    gains: Array = _bits(first + second) - _bits(first) - _bits(second)
    return gains


def _bits(counts: Array) -> Array:
    """What it takes to say which rows are of each group."""
    rows = counts.sum(axis=1, keepdims=True)
    bits: Array = x_log_x(rows) - x_log_x(counts) - x_log_x(rows - counts)
    return bits
