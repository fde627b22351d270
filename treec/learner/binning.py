"""Columns as small integers, so that counting rows is one `np.bincount`.

Every column's bins are numbered in one sequence, and each column's first bin is for missing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from treec.evaluate.evaluator import holds
from treec.learner import constants
from treec.learner.discretising import class_boundaries
from treec.learner.examples import Examples
from treec.learner.thresholds import cut_between
from treec.rules.types import Type
from treec.rules.values import Choices, Cut, Ranges, ValueSet
from treec.table.columns import Array, Coded, Column, Ordered


@dataclass(frozen=True, eq=False)
class Feature:
    """One column's bins."""

    # A column with one row for each bin, which holds the bin's least value.
    least: Column
    # For numbers and dates, each bin's greatest value.
    greatest: Array
    # The last bin pools rare texts, which no rule may list.
    has_pool: bool = False
    # A number with few values, each of them common, may be a code, and so may be tested with `is`.
    is_code: bool = False

    @property
    def name(self) -> str:
        return self.least.name

    @property
    def size(self) -> int:
        return len(self.least.values)

    @property
    def is_ordered(self) -> bool:
        return isinstance(self.least, Ordered)

    def bins_in(self, values: ValueSet) -> Array:
        return holds(self.least, values)

    def cut(self, below: int, above: int) -> Cut:
        assert isinstance(self.least, Ordered)
        return cut_between(self.least, self.greatest[below], self.least.values[above])

    def values_in(self, mask: Array, inverted: bool = False) -> ValueSet:
        """The values of the masked bins. If `inverted`, texts that were never seen are among them."""
        column, missing = self.least, bool(mask[0])
        if isinstance(column, Ordered):
            flips = (np.flatnonzero(mask[1:-1] != mask[2:]) + 1).tolist()
            cuts = tuple(self.cut(at, at + 1) for at in flips)
            if self.is_code and len(flips) == 2 and flips[1] == flips[0] + 1:
                cuts = tuple(Cut(column.constant(self.greatest[flips[1]]), after) for after in (False, True))
            return Ranges(cuts, bool(mask[1:2].any()), missing)
        is_boolean = column.type is Type.BOOLEAN
        # `is b` reads better than `is not a`, and is as short if those are all the values.
        inverted = inverted and not is_boolean and (self.has_pool or not 0 < 2 * mask[1:].sum() <= len(mask) - 1)
        codes = column.values[1:][mask[1:] != inverted]
        return Choices(frozenset(column.levels[code - 1] for code in codes), inverted, missing, is_boolean)


class Binned:
    def __init__(
        self,
        examples: Examples,
        most_bins: int | None = None,
        edges: Mapping[str, Sequence[float]] | None = None,
        boundaries: dict[str, Array] | None = None,
    ) -> None:
        """Bin every column. With `most_bins`, rare texts are pooled, and numbers fall into quantiles.

        Those are also parted at `edges`, and where the class changes. `boundaries` keeps the latter, by column, for the
        next binning of the same rows.
        """
        self.examples, edges, boundaries = examples, edges or {}, {} if boundaries is None else boundaries
        self.features: list[Feature] = []
        # By feature: each row's bin within the feature.
        self.bins: list[Array] = []
        for name, column in examples.inputs.columns.items():
            if isinstance(column, Ordered):
                feature, bins = _bin_ordered(column, examples.labels, most_bins, edges.get(name, ()), boundaries)
            else:
                feature, bins = _bin_coded(column, most_bins and constants.TEXTS_PER_BIN * most_bins)
            self.features.append(feature)
            self.bins.append(bins)
        sizes = np.array([feature.size for feature in self.features], np.intp)
        self.starts: Array = np.cumsum(sizes) - sizes
        self.size = int(sizes.sum())
        self.feature_of: Array = np.repeat(np.arange(len(sizes)), sizes)
        self.is_ordered: Array = np.array([feature.is_ordered for feature in self.features], bool)
        # By row and feature: the bin in the one sequence.
        self.cells: Array = np.empty((len(examples), len(sizes)), np.min_scalar_type(self.size))
        for index, bins in enumerate(self.bins):
            self.cells[:, index] = bins + self.starts[index]


def _bin_ordered(
    column: Ordered, labels: Array, most_bins: int | None, edges: Sequence[float], boundaries: dict[str, Array]
) -> tuple[Feature, Array]:
    order = column.sorted_rows()
    values = column.values[order]
    opens = np.ones(len(values), bool)
    opens[1:] = values[1:] != values[:-1]
    if most_bins and np.count_nonzero(opens) > most_bins:
        # Half the bins by rows and half by distinct values, so that a long thin tail gets its share.
        distinct = values[opens]
        marks = [
            part[np.linspace(0, len(part), most_bins // 2, endpoint=False, dtype=int)] for part in (values, distinct)
        ]
        at = np.concatenate(
            [np.searchsorted(values, np.concatenate([*marks, edges])), np.searchsorted(values, marks[0][:1], "right")]
        )
        opens[:] = False
        opens[at[at < len(values)]] = True
        if column.name not in boundaries:
            boundaries[column.name] = class_boundaries(values, labels[order])
        opens[boundaries[column.name]] = True
    bins = np.zeros(len(column.values), np.intp)
    bins[order] = np.cumsum(opens)
    least = Ordered(column.name, column.type, np.append(np.nan, values[opens]))
    greatest = values[np.roll(opens, -1)]
    most_codes = min(constants.MOST_CODES, len(values) // constants.ROWS_PER_CODE)
    is_code = len(greatest) <= most_codes and all(map(float.is_integer, greatest.tolist()))
    return Feature(least, np.append(np.nan, greatest), is_code=is_code), bins


def _bin_coded(column: Coded, most_bins: int | None) -> tuple[Feature, Array]:
    counts = column.counts
    codes = np.flatnonzero(counts[1:]) + 1
    pooled = codes[:0]
    if most_bins and len(codes) > most_bins:
        commonest_first = codes[np.argsort(-counts[codes], kind="stable")]
        codes, pooled = np.sort(commonest_first[:most_bins]), commonest_first[most_bins:]
    bin_of = np.full(len(counts), len(codes) + 1)
    bin_of[0], bin_of[codes] = 0, np.arange(1, len(codes) + 1)
    least = Coded(column.name, column.type, np.concatenate([[0], codes, pooled[-1:]]), column.levels)
    return Feature(least, np.empty(0), has_pool=len(pooled) > 0), bin_of[column.values]
