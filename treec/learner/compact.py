"""The default method: a short list that is about as accurate as any.

The search runs on a window: the whole table if that is small, or else a weighted sample. Thresholds are then settled on
all rows. Rows that the list still gets wrong are given more room in the next window, so that a rare case is not missed.
"""

import numpy as np

from treec.evaluate.evaluator import edges_of
from treec.learner.binning import Binned
from treec.learner.candidates import Candidates
from treec.learner.draft import Draft
from treec.learner.examples import Examples
from treec.learner.pricing import choose_price
from treec.learner.refiner import Refiner
from treec.learner.search import EFFORT, Concessions, Search, State
from treec.learner.settle import settle
from treec.learner.terms import Terms
from treec.learner.window import draw, shuffled, telling_columns
from treec.progress import Progress
from treec.rules.lower import memberships
from treec.rules.values import Ranges
from treec.table.columns import Array

# A table of up to `_MOST_ROWS` is searched whole. A larger one gets a smaller window, since it is settled afterwards.
_MOST_ROWS, _WINDOW_ROWS, _WINDOW_COLUMNS = 40_000, 20_000, 64
_BINS = 64
_MOST_WINDOWS = 4
# A window with this many wrong rows has seen what there is to see of them.
_PLENTY_WRONG = 500


def learn_list(examples: Examples, most_rules: float, progress: Progress) -> Draft:
    examples = examples.with_columns(sorted(examples.inputs.columns))
    draft, order = Draft([], examples.cheapest(examples.class_weights)), shuffled(examples)
    losses = examples.losses(draft.otherwise)
    is_whole = len(examples) <= _MOST_ROWS and len(examples.inputs.columns) <= _WINDOW_COLUMNS
    for round_ in range(_MOST_WINDOWS if examples.inputs.columns else 0):
        if not losses.any():
            break
        progress("learning", round_ / (round_ + 1))
        window = _window(examples, order, draft, losses > 0)
        found, price, prices = _search(window, draft, most_rules, examples.whole_size)
        # There is less chance to guard against in all rows than in a sample of them.
        prices = np.minimum(prices, price * np.sqrt(len(window) / len(examples)))
        found = settle(
            found, examples, prices * examples.weights.sum() / window.weights.sum(), window.stands_for is not None
        )
        if is_whole:
            return found
        found_losses = examples.losses(found.predict(examples.inputs))
        # Judged on all rows, where a condition must mend a few times more than chance would.
        charge = (
            0.1 * np.sqrt(found_losses.sum() + 10) * (found.size - draft.size) * len(examples) / examples.whole_size
        )
        if round_ and found_losses.sum() + charge >= losses.sum():
            break
        draft, losses = found, found_losses
        has_seen_enough = np.count_nonzero(losses) * len(window) / len(examples) >= _PLENTY_WRONG
        if has_seen_enough and len(window.inputs.columns) == len(examples.inputs.columns):
            break
    return draft


def _window(examples: Examples, order: Array, draft: Draft, is_wrong: Array) -> Examples:
    window = draw(
        examples, order, 2 * examples.labels + is_wrong, _MOST_ROWS if len(examples) <= _MOST_ROWS else _WINDOW_ROWS
    )
    strata = 2 * window.labels + (window.labels != draft.predict(window.inputs))
    used = {test.column for formula, _ in draft.rules for test in memberships(formula)}
    return window.with_columns(sorted({*used, *telling_columns(window, strata, _WINDOW_COLUMNS)}))


def _search(window: Examples, draft: Draft, most_rules: float, all_rows: float) -> tuple[Draft, float, Array]:
    """The best list found, the price of a condition, and what that comes to for each class."""
    edges: dict[str, list[float]] = {}
    for test in (test for formula, _ in draft.rules for test in memberships(formula)):
        edges.setdefault(test.column, []).extend(edges_of(test.values) if isinstance(test.values, Ranges) else ())
    random, terms = np.random.default_rng(0), Terms(Binned(window, _BINS, edges))
    wrong = window.labels != draft.predict(window.inputs)
    candidates = Candidates(terms, random, wrong if draft.rules and wrong.any() else None)
    search = Search(Refiner(terms), candidates, window.values, _concessions(window, wrong), most_rules)
    search.start_from(draft)
    price, starts = choose_price(search, window.labels, all_rows)
    found: list[tuple[float, State]] = []
    for start in starts:
        if not found or search.refiner.effort < EFFORT:
            search.state = start
            found.append((search.climb(price), search.state))
    search.state = max(found, key=lambda each: each[0])[1]
    search.explore(random)
    return search.draft(), price, search.prices


def _concessions(window: Examples, wrong: Array) -> Concessions:
    """The price guards against chance, and there is less chance in rows that were sampled densely.

    Nor should noise in the common classes price out a rare one: a twentieth of a class, or ten rows if more, is enough.
    """
    discounts = np.ones(len(window.classes))
    if window.stands_for is not None:
        rows = np.bincount(window.labels[wrong], minlength=len(discounts))
        sparseness = np.bincount(window.labels[wrong], window.stands_for[wrong], len(discounts)) / np.maximum(rows, 1)
        discounts[rows > 0] = np.sqrt(np.minimum(sparseness / window.stands_for.mean(), 1))[rows > 0]
    rows = np.bincount(window.labels, minlength=len(discounts))
    return Concessions(discounts, window.class_weights * np.maximum(1 / 20, 10 / np.maximum(rows, 1)))
