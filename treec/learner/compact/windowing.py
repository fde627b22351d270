"""Learn a list by Quinlan's windowing: search a sample, and give rows that are still wrong more room in the next."""

import numpy as np

from treec.evaluate.evaluator import edges_of
from treec.learner import constants
from treec.learner.binning import Binned
from treec.learner.compact.candidates import Candidates
from treec.learner.compact.intervals import interval_list
from treec.learner.compact.pricing import choose_price
from treec.learner.compact.refiner import Refiner
from treec.learner.compact.search import BinnedList, ClassPricing, Search
from treec.learner.compact.settle import settle
from treec.learner.compact.terms import Terms
from treec.learner.decision_list import DecisionList
from treec.learner.examples import Examples
from treec.learner.objectives import cheapest_class, losses, utilities
from treec.learner.sampling import draw, informative_columns, shuffled
from treec.progress import Progress
from treec.rules.values import Ranges
from treec.table.columns import Array


def learn_list(examples: Examples, most_rules: float, progress: Progress) -> DecisionList:
    """The searched list or, among many classes, one column's intervals if they do better for their length."""
    examples = examples.with_columns(sorted(examples.inputs.columns))
    order = shuffled(examples)
    found = _by_windows(examples, order, most_rules, progress)
    if len(examples.classes) <= constants.FEW_CLASSES:
        return found
    intervals = interval_list(draw(examples, order, examples.labels, constants.WHOLE_ROWS))
    if intervals is None or len(intervals.rules) > most_rules:
        return found

    def penalised_loss(rules: DecisionList) -> float:
        loss = losses(examples, rules.predict(examples.inputs)).mean()
        return float(loss + constants.LENGTH_PENALTY * np.log(rules.size + 1))

    # The sample leaves each boundary a little out, which settling will mend.
    if penalised_loss(intervals) > penalised_loss(found) + len(intervals.rules) / constants.WHOLE_ROWS:
        return found
    return min(
        found, settle(intervals, examples, np.full(len(examples.classes), constants.EXACT_PRICE)), key=penalised_loss
    )


def _by_windows(examples: Examples, order: Array, most_rules: float, progress: Progress) -> DecisionList:
    best = DecisionList([], cheapest_class(examples, examples.class_weights))
    lost = losses(examples, best.otherwise)
    is_whole = len(examples) <= constants.WHOLE_ROWS and len(examples.inputs.columns) <= constants.WINDOW_COLUMNS
    for round_ in range(constants.MOST_WINDOWS if examples.inputs.columns else 0):
        if not lost.any():
            break
        progress("learning", round_ / (round_ + 1))
        window = _window(examples, order, best, lost > 0)
        found, price, prices = _search(window, best, most_rules, examples.whole_size)
        # There is less chance to guard against in all rows than in a sample of them.
        prices = np.minimum(prices, price * np.sqrt(len(window) / len(examples)))
        found = settle(found, examples, prices * examples.weights.sum() / window.weights.sum())
        if is_whole:
            return found
        found_lost = losses(examples, found.predict(examples.inputs))
        # Judged on all rows, where a condition must mend a few times more than chance would.
        price = constants.WINDOW_PRICE * np.sqrt(found_lost.sum() + constants.LOSS_FLOOR)
        charge = price * (found.size - best.size) * len(examples) / examples.whole_size
        if round_ and found_lost.sum() + charge >= lost.sum():
            break
        best, lost = found, found_lost
        has_seen_enough = np.count_nonzero(lost) * len(window) / len(examples) >= constants.PLENTY_WRONG
        if has_seen_enough and len(window.inputs.columns) == len(examples.inputs.columns):
            break
    return best


def _window(examples: Examples, order: Array, best: DecisionList, is_wrong: Array) -> Examples:
    size = constants.WHOLE_ROWS if len(examples) <= constants.WHOLE_ROWS else constants.WINDOW_ROWS
    window = draw(examples, order, 2 * examples.labels + is_wrong, size)
    strata = 2 * window.labels + (window.labels != best.predict(window.inputs))
    used = {test.name for test in best.tests}
    return window.with_columns(sorted({*used, *informative_columns(window, strata, constants.WINDOW_COLUMNS)}))


def _search(
    window: Examples, best: DecisionList, most_rules: float, all_rows: float
) -> tuple[DecisionList, float, Array]:
    """The best list found, the price of a condition, and what that comes to for each class."""
    edges: dict[str, list[float]] = {}
    for test in best.tests:
        edges.setdefault(test.name, []).extend(edges_of(test.values) if isinstance(test.values, Ranges) else ())
    random, terms = np.random.default_rng(0), Terms(Binned(window, constants.BINS, edges))
    wrong = window.labels != best.predict(window.inputs)
    candidates = Candidates(terms, random, wrong if best.rules and wrong.any() else None)
    search = Search(Refiner(terms), candidates, utilities(window), _class_pricing(window, wrong), most_rules)
    search.start_from(best)
    price, starts = choose_price(search, window.labels, all_rows)
    found: list[tuple[float, BinnedList]] = []
    for start in starts:
        if not found or search.refiner.effort < constants.EFFORT:
            search.state = start
            found.append((search.climb(price), search.state))
    search.state = max(found, key=lambda each: each[0])[1]
    search.explore(random)
    return search.result(), price, search.prices


def _class_pricing(window: Examples, wrong: Array) -> ClassPricing:
    """Lower prices for rare classes. A price guards against chance, and there is less in densely sampled rows."""
    discounts = np.ones(len(window.classes))
    if window.stands_for is not None:
        rows = np.bincount(window.labels[wrong], minlength=len(discounts))
        sparseness = np.bincount(window.labels[wrong], window.stands_for[wrong], len(discounts)) / np.maximum(rows, 1)
        discounts[rows > 0] = np.sqrt(np.minimum(sparseness / window.stands_for.mean(), 1))[rows > 0]
    rows = np.bincount(window.labels, minlength=len(discounts))
    shares = np.maximum(constants.CLASS_SHARE, constants.CLASS_ROWS / np.maximum(rows, 1))
    return ClassPricing(discounts, window.class_weights * shares)
