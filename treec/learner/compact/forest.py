"""Smooth each row's class by its neighbours': the rows that share its leaf in extremely randomised trees.

A row that its neighbours contradict is probably noise. It then counts for less, so that no rule is bent to reach it.
"""

import numpy as np

from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.examples import Smoothed
from treec.learner.objectives import losses, utilities, x_log_x
from treec.table.columns import Array


def smoothed(binned: Binned, doubts: Array, random: np.random.Generator) -> Smoothed | None:
    """None if the rows are so many that each can speak for itself."""
    examples = binned.examples
    share = constants.SMOOTHING * (1 - len(examples) / constants.SMOOTHED_ROWS)
    if share <= 0 or len(examples) < constants.FOREST_FOLDS:
        return None
    own, votes = utilities(examples), _neighbours(binned, 1 - doubts + constants.LEAST_ODDS, random)
    theirs = np.zeros_like(own)
    for rows in votes:
        theirs += own[:, rows]
    mixed = (1 - share) * own + share * theirs / len(votes)
    return Smoothed(mixed - mixed.max(axis=0), float(losses(examples, theirs.argmax(axis=0)).mean()))


def _neighbours(binned: Binned, odds: Array, random: np.random.Generator) -> Array:
    """By vote and row, a row from its leaf in a tree that was grown without it. All trees grow together, by levels."""
    labels, (size, width) = binned.examples.labels, binned.cells.shape
    folds, cells = constants.FOREST_FOLDS, binned.cells.ravel()
    votes = int(np.clip(constants.FOREST_ROWS // size, 1, constants.MOST_VOTES))
    fold_of = random.permuted(np.tile(np.arange(size) % folds, (votes, 1)), axis=1)
    # The rows that grow the trees, in order of node and class; and those held out, with the node that each is in.
    by_class = np.argsort(labels, kind="stable")
    trees = [by_class[each[by_class] != fold] for each in fold_of for fold in range(folds)]
    rows, sizes = np.concatenate(trees), np.array(list(map(len, trees)))
    held, held_nodes = np.arange(votes * size), (fold_of + folds * np.arange(votes)[:, None]).ravel()
    found = np.empty(votes * size, np.intp)
    lots = np.arange(width).repeat(np.rint(odds / constants.LEAST_ODDS).astype(int))
    for depth in range(constants.FOREST_DEPTH + 1):
        starts = np.cumsum(sizes) - sizes
        is_open = (labels[rows[starts]] != labels[rows[starts + sizes - 1]]) & (depth < constants.FOREST_DEPTH)
        goes_on = is_open[held_nodes]
        leaves = held_nodes[~goes_on]
        found[held[~goes_on]] = rows[starts[leaves] + random.integers(sizes[leaves])]
        held, held_nodes = held[goes_on], held_nodes[goes_on]
        is_open &= np.bincount(held_nodes, minlength=len(sizes)) > 0
        if not is_open.any():
            break
        rows, sizes, held_nodes = (
            rows.compress(is_open.repeat(sizes)),
            sizes[is_open],
            (np.cumsum(is_open) - 1)[held_nodes],
        )

        features, low, high = _best_splits(binned, lots, *_thinned(rows, sizes), random)
        children = []
        for members, nodes in ((rows, np.arange(len(sizes)).repeat(sizes)), (held % size, held_nodes)):
            cell = cells.take(members * width + features[nodes])
            children.append(nodes + len(sizes) * ((low[nodes] <= cell) & (cell <= high[nodes])))
        passes = children[0] >= len(sizes)
        rows = np.concatenate([rows.compress(~passes), rows.compress(passes)])
        sizes = np.bincount(children[0], minlength=2 * len(sizes))
        # A split that parts nothing leaves an empty child, whose held-out rows go to the other.
        held_nodes = np.where(sizes[children[1]] > 0, children[1], (children[1] + len(sizes) // 2) % len(sizes))
        held_nodes, sizes = (np.cumsum(sizes > 0) - 1)[held_nodes], sizes[sizes > 0]
    return found.reshape(votes, size)


def _thinned(rows: Array, sizes: Array) -> tuple[Array, Array]:
    """Evenly spaced rows of each node, enough to choose its split; and how many those are."""
    kept = np.minimum(sizes, constants.FOREST_NODE_ROWS)
    ranks = np.arange(kept.sum()) - (np.cumsum(kept) - kept).repeat(kept)
    return rows[(np.cumsum(sizes) - sizes).repeat(kept) + (ranks * (sizes / kept).repeat(kept)).astype(np.intp)], kept


def _best_splits(
    binned: Binned, lots: Array, rows: Array, sizes: Array, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """For each node, the best of a few splits at a random row's value: its feature, and the bins that pass."""
    cells, width, starts = binned.cells.ravel(), binned.cells.shape[1], np.cumsum(sizes) - sizes
    features = random.choice(lots, (constants.FOREST_TRIES, len(sizes)))
    high = cells.take(rows[starts + (random.random(features.shape) * sizes).astype(np.intp)] * width + features)
    low = np.where(binned.is_ordered[features], 0, high).astype(cells.dtype)
    opens = np.diff(binned.examples.labels[rows], prepend=-1) != 0
    opens[starts] = True
    runs, bits = np.flatnonzero(opens), x_log_x(np.arange(sizes.max() + 1.0))
    firsts, lengths = np.searchsorted(runs, starts), np.diff(runs, append=len(rows)).astype(np.uint8)[:, None]

    # From here on, by row or run or node, and then by try.
    places = features.T.repeat(sizes, axis=0)
    places += (rows * width)[:, None]
    passes = cells.take(places) - low.T.repeat(sizes, axis=0) <= (high - low).T.repeat(sizes, axis=0)
    inside = _counts(passes, runs)
    passing, within = _counts(inside, firsts), bits.take(inside) + bits.take(lengths - inside)
    left = bits.take(passing) + bits.take(sizes[:, None] - passing) - np.add.reduceat(within, firsts)
    best = left.round(6).argmin(axis=1), np.arange(len(sizes))
    return features[best], low[best], high[best]


def _counts(cells: Array, starts: Array) -> Array:
    """Sums of runs of rows. Each fits in a byte, so eight are added as one word."""
    return np.add.reduceat(cells.view(np.uint64), starts).view(np.uint8)
