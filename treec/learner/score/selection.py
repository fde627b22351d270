"""Stepwise selection among candidates, on a quadratic model of the deviance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treec.table.columns import Array


class Quadratic(NamedTuple):
    """By candidate, of which the first is the base. Points `p` gain `2 p·slopes - p·gram·p`, less the costs."""

    gram: Array
    slopes: Array
    costs: Array
    # The sign that the points must have, or 0.
    signs: Array


def stepwise(model: Quadratic, chosen: list[int], most: float, least_gain: float) -> Iterator[tuple[list[int], Array]]:
    """The chosen candidates and their points after each move: the addition, removal or exchange that gains most.

    The base stays, and at most `most` rules join it.
    """
    gram, slopes, costs, signs = model
    has_moved = False
    while True:
        covariance = np.linalg.inv(gram[np.ix_(chosen, chosen)])
        points, variances = covariance @ slopes[chosen], np.diag(covariance)
        if (is_wrong := points * signs[chosen] < 0).any():
            worst = int(np.argmax(is_wrong * np.square(points) / variances))
            costs = np.where(np.arange(len(costs)) == chosen[worst], np.inf, costs)  # or it might come and go forever
            chosen, has_moved = chosen[:worst] + chosen[worst + 1 :], True
            continue
        if has_moved:
            yield chosen, points
        # Row 0 is for adding a candidate, and row i for putting it in place of the i-th chosen.
        overlaps = covariance @ gram[chosen]
        freed = np.append(0, 1 / variances[1:])[:, None]
        left = slopes - points @ gram[chosen] + overlaps * points[:, None] * freed
        room = np.diag(gram) - (overlaps * gram[chosen]).sum(axis=0) + np.square(overlaps) * freed
        removals = costs[chosen] - np.square(points) * freed[:, 0]
        gains = np.divide(np.square(left), room, out=np.zeros_like(room), where=(room > 0) & (left * signs >= 0))
        gains += removals[:, None] - costs
        gains[:, chosen] = -np.inf
        gains[1:, 0] = removals[1:]
        if len(chosen) > most:
            gains[0] = -np.inf
        out, new = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if gains[out, new] < least_gain:
            return
        chosen = [each for at, each in enumerate(chosen) if not out or at != out] + [new] * bool(new)
        has_moved = True
