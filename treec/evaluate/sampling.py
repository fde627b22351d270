"""A stratified sample of a dataset, in which small groups have more than their share."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from treec.evaluate.dataset import Dataset, Group, Key, Sample, Total
from treec.table.columns import Array

# One part in this many of a sample is shared evenly among the strata, so that a small one is well seen.
_EVEN_SHARE = 3
# Each rate is a branch of SQL. Larger groups than the smallest so many are drawn alike.
_MOST_RATES = 300


def stratified_sample(
    dataset: Dataset,
    keys: Sequence[Key],
    totals: Mapping[Group, Total],
    names: Sequence[str],
    size: int,
    *,
    only_these: bool = False,
) -> tuple[Sample, Array]:
    """About `size` rows, and how many rows each stands for. With `only_these`, all are from the groups in `totals`."""
    groups = sorted(totals, key=lambda group: (totals[group].rows, repr(group)))
    rows = np.array([totals[group].rows for group in groups])
    rates = dict(zip(groups[:_MOST_RATES], (stratum_quotas(rows, size) / rows).tolist(), strict=False))
    sample = dataset.sample(keys, rates, names, default=0 if only_these else size / rows.sum(), limit=2 * size)
    drawn = Counter(sample.groups)
    stands_for = {group: totals[group].rows / count if group in totals else 1 for group, count in drawn.items()}
    return sample, np.array([stands_for[group] for group in sample.groups], float)


def stratum_quotas(counts: Array, size: int) -> Array:
    """How many rows to draw from strata of these sizes."""
    floor = size // (_EVEN_SHARE * np.count_nonzero(counts)) + 1
    quotas: Array = np.minimum(counts, np.maximum(counts * (size / counts.sum()), floor)).astype(np.int64)
    return quotas
