"""Where to cut a score: into bands, or so as to flag a share of the rows. A cut is the least score above it."""

import numpy as np

from treec.evaluate.score_fit import ScoreFit
from treec.learner.score import constants
from treec.learner.thresholds import cut_between
from treec.rules.types import Type
from treec.table.columns import Array, Ordered


def band_cuts(fit: ScoreFit, count: int) -> list[float]:
    """Cuts for that many bands, or for as many as there are scores, whose outcomes differ as clearly as they can.

    Bands of equal size would spend most cuts among the safest rows, whose rates only chance tells apart. So this is
    Fisher's optimal grouping of what the score expects, on a scale that has the same noise everywhere.
    """
    scores, weights, expected = (each[fit.weights > 0] for each in (fit.scores, fit.weights, fit.expected))
    values = np.arcsin(np.sqrt(expected)) if fit.is_event else expected - fit.mean
    shares, sums = (np.append(0, np.cumsum(each)) / fit.rows for each in (weights, weights * values))
    ends = np.arange(len(shares))
    if len(scores) > constants.BAND_CUTS:  # by rows, and by scores so that there are enough
        marks = np.linspace(0, 1, constants.BAND_CUTS // 2)
        ends = np.union1d(np.searchsorted(shares[:-1], marks), (marks * len(scores)).astype(np.intp))
    sizes, totals = (each[ends] - each[ends, None] for each in (shares, sums))
    spread = np.average(np.square(values), weights=weights) or 1
    # By first and last end. Grouping gains at most 1, so it seldom makes up for a band that is too small.
    shortfalls = np.maximum(1 - sizes * count / constants.LEAST_BAND, 0)
    worth = np.square(totals) / np.where(sizes > 0, sizes, 1) / spread - np.square(shortfalls)
    worth[np.tril_indices(len(ends))] = -np.inf
    best, starts = worth[0], []
    for _ in range(min(count, len(ends) - 1) - 1):
        starts.append((best[:, None] + worth).argmax(axis=0))
        best = (best[:, None] + worth).max(axis=0)
    cuts, end = [], len(ends) - 1
    for start in reversed(starts):
        end = start[end]
        cuts.append(_cut_before(scores, ends[end]))
    return cuts[::-1]


def flag_cut(fit: ScoreFit, share: float) -> float | None:
    """The lowest cut that has at most that share above it; None if the highest score alone has more."""
    scores, weights = fit.scores[fit.weights > 0], fit.weights[fit.weights > 0]
    flagged = int(np.count_nonzero(np.cumsum(weights[:0:-1]) <= share * fit.rows * (1 + 1e-12)))
    return _cut_before(scores, len(scores) - flagged) if flagged else None


def _cut_before(scores: Array, at: int) -> float:
    cut = cut_between(Ordered("", Type.NUMBER, scores), scores[at - 1], scores[at])
    return float(cut.value if cut.value > scores[at - 1] else scores[at])
