"""Learn a list by Quinlan's windowing: search a sample, and give rows that are still wrong more room in the next."""

import numpy as np

from treec.learner import constants
from treec.learner.compact.demands import Demands
from treec.learner.compact.intervals import interval_list
from treec.learner.compact.passes import Searched, search_window
from treec.learner.compact.settle import settle
from treec.learner.compact.tidying import tidied
from treec.learner.decision_list import LearnedList
from treec.learner.examples import Examples
from treec.learner.objectives import losses
from treec.learner.sampling import draw, informative_columns, shuffled
from treec.progress import Progress
from treec.table.columns import Array


def learn_list(
    examples: Examples, most_rules: float, progress: Progress, otherwise: int | None = None, least_rows: int = 0
) -> LearnedList:
    """A list in which no rule gives the class `otherwise`, or decides under `least_rows` rows of the whole table."""
    examples, demands = (
        examples.with_columns(sorted(examples.inputs.columns)),
        Demands(most_rules, otherwise, least_rows),
    )
    order = shuffled(examples)
    found = _by_windows(examples, order, demands, progress)
    if len(examples.classes) > constants.FEW_CLASSES:
        found = _or_intervals(found, examples, order, demands)
    return tidied(found, examples)


def _or_intervals(found: LearnedList, examples: Examples, order: Array, demands: Demands) -> LearnedList:
    """One column's intervals, if they do better for their length."""
    intervals = interval_list(draw(examples, order, examples.labels, constants.WINDOW_ROWS), demands.otherwise)
    if intervals is None or len(intervals.rules) > demands.most_rules:
        return found

    def penalised_loss(rules: LearnedList) -> float:
        loss = losses(examples, rules.predict(examples)).mean()
        return float(loss + constants.LENGTH_PENALTY * np.log(rules.size + 1))

    # The sample leaves each boundary a little out, which settling will mend.
    if penalised_loss(intervals) > penalised_loss(found) + len(intervals.rules) / constants.WINDOW_ROWS:
        return found
    intervals = settle(intervals, examples, np.full(len(examples.classes), constants.EXACT_PRICE))
    return min(found, demands.without_small_rules(intervals, examples), key=penalised_loss)


def _by_windows(examples: Examples, order: Array, demands: Demands, progress: Progress) -> LearnedList:
    best = demands.empty_list(examples)
    lost = losses(examples, best.otherwise)
    if not examples.inputs.columns or not lost.any():
        return best
    if len(examples) > constants.DRAFTED_ROWS:
        sample = draw(examples, order, examples.labels, constants.WINDOW_ROWS)
        window = _window(sample, np.arange(len(sample)), best, sample.labels != best.otherwise, constants.DRAFT_ROWS)
        best = _settled(search_window(window, best, demands, is_draft=True), sample, demands)
        lost = losses(examples, best.predict(examples))
    for round_ in range(constants.MOST_WINDOWS):
        progress("learning", round_ / (round_ + 1))
        window = _window(examples, order, best, lost > 0, constants.WINDOW_ROWS)
        found = _settled(search_window(window, best, demands), examples, demands)
        has_all_columns = len(window.inputs.columns) == len(examples.inputs.columns)
        if has_all_columns and len(examples) <= constants.WINDOW_ROWS:
            return found
        found_lost = losses(examples, found.predict(examples))
        # Judged on all rows, where a condition must mend a few times more than chance would.
        price = constants.WINDOW_PRICE * np.sqrt(found_lost.sum() + constants.LOSS_FLOOR)
        charge = price * (found.size - best.size) * len(examples) / examples.whole_size
        if round_ and found_lost.sum() + charge >= lost.sum():
            break
        best, lost = found, found_lost
        has_seen_enough = np.count_nonzero(lost) * len(window) / len(examples) >= constants.PLENTY_WRONG
        if not lost.any() or (has_seen_enough and has_all_columns):
            break
    return best


def _window(examples: Examples, order: Array, best: LearnedList, is_wrong: Array, size: int) -> Examples:
    window = draw(examples, order, 2 * examples.labels + is_wrong, size)
    strata = 2 * window.labels + (window.labels != best.predict(window))
    used = {test.name for test in best.tests}
    return window.with_columns(sorted({*used, *informative_columns(window, strata, constants.WINDOW_COLUMNS)}))


def _settled(searched: Searched, examples: Examples, demands: Demands) -> LearnedList:
    found, window, price, own_prices = searched
    # There is less chance to guard against in all rows than in a sample of them.
    prices = np.minimum(own_prices, price * np.sqrt(len(window) / len(examples)) / constants.LEAST_DISCOUNT)
    if len(window) == len(examples):
        found = settle(found, window, prices, demands)
    else:
        prices *= examples.weights.sum() / window.weights.sum()
        found = settle(found, examples, prices, demands, (window, own_prices))
    return demands.without_small_rules(found, examples)
