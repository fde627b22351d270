"""A list of one column's intervals (Holte's 1R), for classes too many for the search to find one by one."""

import numpy as np

from treec.learner.decision_list import LearnedList, LearnedRule
from treec.learner.discretising import class_boundaries
from treec.learner.examples import Examples
from treec.learner.objectives import cheapest_class
from treec.learner.sampling import informative_columns
from treec.learner.thresholds import cut_between
from treec.rules.lower import In
from treec.rules.values import Cut, Ranges
from treec.table.columns import Array, Ordered


def interval_list(examples: Examples, otherwise: int | None) -> LearnedList | None:
    """A rule for each interval of the most informative number or date, from the lowest up; None if there is none.

    No rule gives the class `otherwise`, so above its first interval each rule has a lower bound too.
    """
    columns = {name: column for name, column in examples.inputs.columns.items() if isinstance(column, Ordered)}
    names = informative_columns(examples.with_columns(list(columns)), examples.labels, 1)
    if not names or (column := columns[names[0]]).missing.all():
        return None

    def answer(rows: Array) -> int:
        weights = np.bincount(examples.labels[rows], examples.weights[rows], len(examples.classes))
        return cheapest_class(examples, weights)

    order = column.sorted_rows()
    values = column.values[order]
    boundaries = class_boundaries(values, examples.labels[order])
    answers = list(map(answer, np.split(order, boundaries)))
    changes = [
        (at, below) for at, below, above in zip(boundaries, answers, answers[1:], strict=False) if below != above
    ]
    last = answers[-1] if otherwise is None else otherwise
    ends = [*(((cut_between(column, values[at - 1], values[at]),), label) for at, label in changes), ((), answers[-1])]
    rules, lower = [], tuple[Cut, ...]()
    for upper, label in ends:
        if label == otherwise:
            lower = upper
        elif upper or label != last:
            rules.append(LearnedRule(In(column.name, Ranges((*lower, *upper), from_below=not lower)), label))
    if column.missing.any() and (label := answer(column.missing)) != last:
        rules.append(LearnedRule(In(column.name, Ranges((), missing=True)), label))
    return LearnedList(rules, last)
