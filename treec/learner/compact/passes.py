"""Search the rows of one window, in passes that each learn from the mistakes of the last."""

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from treec.evaluate.evaluator import edges_of
from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.compact.candidates import Candidates
from treec.learner.compact.demands import NO_DEMANDS, Demands
from treec.learner.compact.evidence import evidence_in
from treec.learner.compact.exploring import IteratedSearch
from treec.learner.compact.forest import smoothed
from treec.learner.compact.pricing import class_pricing, descend
from treec.learner.compact.refiner import Refiner
from treec.learner.compact.settle import settle
from treec.learner.compact.terms import Terms
from treec.learner.decision_list import LearnedList
from treec.learner.examples import Examples
from treec.learner.objectives import utilities
from treec.rules.values import Ranges
from treec.table.columns import Array, Ordered


class Searched(NamedTuple):
    found: LearnedList
    # The window, with the utilities that the search used.
    window: Examples
    # Of a condition, and what that comes to for each class.
    price: float
    prices: Array


def search_window(window: Examples, start: LearnedList, demands: Demands, is_draft: bool = False) -> Searched:
    """Each pass has bins that part at the list's thresholds, and trees and evidence that look at its wrong rows.

    A draft has one pass and smaller trees, and is not explored.
    """
    wrong = window.labels != start.predict(window)
    random, pricing = np.random.default_rng(0), class_pricing(window, wrong)
    splits = min(constants.TREE_SPLITS, constants.DRAFT_SPLITS * len(window.classes) if is_draft else np.inf)
    boundaries: dict[str, Array] = {}
    for pass_ in range(passes := 2 + len(window) // constants.PASS_ROWS):
        binned = Binned(window, constants.BINS, _edges(start, window), boundaries)
        evidence = evidence_in(binned, 2 * window.labels + wrong)
        if not pass_ and not is_draft:
            window = replace(window, smoothed=smoothed(binned, evidence.doubts, random))
        terms = Terms(binned, evidence)
        candidates = Candidates(terms, random, wrong if start.rules and wrong.any() else None, most_splits=splits)
        refiner = Refiner(terms, needs_term=demands.otherwise is not None, demands=demands)
        search = IteratedSearch(refiner, candidates, utilities(window), pricing, demands)
        search.start_from(start)
        before = search.losses().sum()
        descend(search, constants.DRAFT_MARKUP if is_draft else 1)
        if is_draft:
            return Searched(search.result(), window, search.price, search.prices)
        after = search.losses().sum()
        is_done = (pass_ or start.rules) and before - after <= constants.PASS_GAIN * np.sqrt(after)
        if is_done or pass_ == passes - 1:
            break
        start = settle(search.result(), window, search.prices, demands)
        wrong = window.labels != start.predict(window)
    if demands.otherwise is not None:
        search.try_negation(_explored(search, NO_DEMANDS, random))
    elif demands.least_rows:
        search.try_each_otherwise(_search_like(search, NO_DEMANDS))
    if demands.least_rows:  # a list that meets a stricter demand meets this one, and has broader rules to start from
        stricter = demands._replace(least_rows=round(constants.STRICTER * demands.least_rows))
        search.try_from(_explored(search, stricter, random).state)
    search.explore(random)
    search.drop_columns()
    return Searched(search.result(), window, search.price, search.prices)


def _search_like(other: IteratedSearch, demands: Demands) -> IteratedSearch:
    """A new search of the same rows under other demands."""
    refiner = Refiner(other.refiner.terms, demands.otherwise is not None, demands)
    search = IteratedSearch(refiner, other.candidates, other.utilities, other.class_pricing, demands)
    search.start_from(demands.empty_list(refiner.terms.binned.examples))
    return search


def _explored(other: IteratedSearch, demands: Demands, random: np.random.Generator) -> IteratedSearch:
    search = _search_like(other, demands)
    descend(search)
    search.explore(random)
    return search


def _edges(found: LearnedList, window: Examples) -> dict[str, list[float]]:
    """The list's thresholds. Columns that put the rows in one order share them, so that either can do for both.

    A sample is also parted at the least and the greatest value of each rare class.
    """
    inputs = window.inputs
    own: dict[str, list[float]] = {}
    for test in found.tests:
        if isinstance(test.values, Ranges):
            own.setdefault(test.name, []).extend(edges_of(test.values))
    values = {name: inputs.columns[name].values for name in own}
    ranks = {name: rank - rank.mean() for name in own for rank in [_ranks(values[name][: constants.RANKING_ROWS])]}
    edges = {name: cuts[:] for name, cuts in own.items()}
    for name, twin in permutations(own, 2):
        product = (ranks[name] * ranks[twin]).sum()
        if product**2 > constants.TWINS * np.square(ranks[name]).sum() * np.square(ranks[twin]).sum():
            sides = (values[name] >= edge if product > 0 else values[name] < edge for edge in own[name])
            edges[twin] += np.sort(values[twin])[
                [np.count_nonzero(~np.isnan(values[twin]) & ~side) % len(side) for side in sides]
            ].tolist()
    sizes = np.bincount(window.labels)
    for label in np.flatnonzero(sizes < constants.RARE_STRATUM) if window.stands_for is not None else ():
        for name, column in inputs.take(window.labels == label).columns.items():
            if isinstance(column, Ordered) and len(present := column.values[~column.missing]):
                edges.setdefault(name, []).extend((present.min(), np.nextafter(present.max(), np.inf)))
    return edges


def _ranks(values: Array) -> Array:
    return np.where(np.isnan(values), np.count_nonzero(~np.isnan(values)) / 2, np.searchsorted(np.sort(values), values))
