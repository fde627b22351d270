"""The bins in which a column's values are compared with a baseline's, and the rows of each dataset in each."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from treec.evaluate.dataset import Computed, Dataset, Quantile, TooManyGroups, count_holding
from treec.evaluate.stability import FEW_ROWS, Bin, bins_of
from treec.evaluate.tally import Rate
from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, IsMissing, Op, Test, always
from treec.rules.lower import lower_rules, memberships
from treec.rules.spelling import spell
from treec.rules.statements import Input, Rule
from treec.rules.types import Outcome, Type
from treec.rules.values import Cut, Ranges

# Deciles, as is the custom; but fewer parts where each would have fewer rows than this.
_PARTS, _ROWS_OF_A_PART = 10, 10
# Fine enough to find the deciles of the few values that are not 0.
_FINE_PARTS = 1000
# Of the texts that have a bin of their own, and of the rules' thresholds that part bins.
_MOST_TEXTS, _MOST_THRESHOLDS = 20, 10


class Binning(NamedTuple):
    # The last is that of missing values.
    bins: list[Bin]
    unseen: Rate | None = None


def binned(rules: RuleSet, names: Sequence[str], baseline: Dataset, dataset: Dataset, rows: int) -> dict[str, Binning]:
    """Of inputs and of computed definitions. `rows` are those of the smaller dataset."""
    found, cuts, ends = {}, {}, {}
    for name in names:
        column = rules.columns[name]
        cuts[name], ends[name] = _thresholds(rules, name), list[Cut]()
        # Dates move on with time, so they are parted only where a rule parts them.
        if column.type.compared_as is Type.NUMBER:
            quantiles = baseline.quantiles(Computed.of(rules, name), _FINE_PARTS)
            ends[name] = [Cut(quantiles[0].value, False), Cut(quantiles[-1].value, True)] if quantiles else []
            cuts[name] += [*ends[name], *_cuts(quantiles, max(2, min(_PARTS, rows // _ROWS_OF_A_PART)))]
        elif column.type is not Type.DATE and name not in rules.untyped:
            with suppress(TooManyGroups):  # then it has only the bins of the present and the missing
                found[name] = _by_value(column, rules, baseline, dataset)
    cuts = {name: sorted(filter(_is_finite, set(own))) for name, own in cuts.items() if name not in found}
    # Declared, since the tests of the bins may not show a column's type; but not one that has no type.
    declared = replace(rules, inputs=tuple(rules.used_columns.values()))
    typed, untyped = (
        {name: own for name, own in cuts.items() if (name in rules.untyped) == side} for side in (False, True)
    )
    before, now = (
        _rows_between(declared, typed, each) | _rows_between(RuleSet(()), untyped, each) for each in (baseline, dataset)
    )
    for name, own in cuts.items():
        labels = [*(_range_label(low, high) for low, high in pairwise([None, *own, None])), "missing"]
        *bins, missing = bins_of(labels, before[name], now[name])
        outside = [each for at, end in zip((0, -1), ends[name], strict=False) if _is_finite(end) for each in [bins[at]]]
        unseen = Rate(sum(each.now.part for each in outside), missing.now.whole) if outside else None
        found[name] = Binning([*(each for each in bins if each.before.part or each.now.part), missing], unseen)
    return found


def _by_value(column: Input, rules: RuleSet, baseline: Dataset, dataset: Dataset) -> Binning:
    """A bin for each common value, and two for the rare ones: those that are new, and the others.

    Some texts are new in any sample, as postcodes are. To the baseline's other rows, a text that it has only once is
    new, so such rows are its share of new values.
    """
    before, now = (Counter({v: t.rows for (v,), t in each.aggregate([column]).items()}) for each in (baseline, dataset))
    missing = [rows.pop(None, 0) for rows in (before, now)]
    tested = {value for each in rules.conditions if each.column == column.name for value in each.constants}
    common = {value: rows for value, rows in (before + now).items() if rows >= FEW_ROWS}
    named = sorted(common, key=lambda value: (value not in tested, -common[value], value))[:_MOST_TEXTS]

    def rows_of(rows: Counter[Outcome], most_seen: int) -> list[int]:
        own = {value: rows[value] for value in named}
        new = sum(count for value, count in rows.items() if value not in own and before[value] <= most_seen)
        return [*own.values(), rows.total() - sum(own.values()) - new, new]

    labels = [*map(spell, named), "other values", "rare new values", "missing"]
    *bins, last = bins_of(labels, [*rows_of(before, 1), missing[0]], [*rows_of(now, 0), missing[1]])
    unseen = Rate(sum(rows for value, rows in now.items() if value not in before), last.now.whole)
    return Binning([*(each for each in bins if each.before.part or each.now.part), last], unseen)


def _thresholds(rules: RuleSet, name: str) -> list[Cut]:
    """Those at which the rules part a column, or some from all over if they are many."""
    tests = (test for formula in lower_rules(rules, rules.all_rules) for test in memberships(formula))
    sets = (test.values for test in tests if test.column == name and isinstance(test.values, Ranges))
    cuts = sorted({cut for values in sets for cut in values.cuts if cut.value not in rules.columns[name].sentinels})
    return cuts[:: len(cuts) // (_MOST_THRESHOLDS + 1) + 1]


def _cuts(quantiles: Sequence[Quantile], parts: int) -> Iterator[Cut]:
    """A value that fills a part alone has its own bin, as has the space after it. The other rows are parted evenly."""
    total = quantiles[-1].up_to if quantiles else 0
    rest = total - sum(each.rows for each in quantiles if each.rows * parts >= total)
    set_aside = part = 0
    for each, following in pairwise([*quantiles, *quantiles[-1:]]):
        if each.rows * parts >= total:
            set_aside += each.rows
            yield from (Cut(each.value, False), Cut(each.value, True), Cut(following.value, False))
        elif (reached := (each.up_to - set_aside) * parts // rest) > part:
            part = reached
            yield Cut(each.value, True)


def _rows_between(rules: RuleSet, cuts: dict[str, list[Cut]], dataset: Dataset) -> dict[str, list[int]]:
    """For each column, the rows from each cut to the next, and last the missing. One scan counts for all columns."""
    tests: list[Test] = []
    for name, own in cuts.items():
        tests += [Compare(name, Op.LE if after else Op.LT, value) for value, after in own]
        tests += [IsMissing(name, negated=True), always(name)]
    counted = replace(rules, rules=tuple(Rule(test, None) for test in tests))
    up_to = iter(count_holding(dataset, counted) if tests else ())
    return {name: [b - a for a, b in pairwise([0, *islice(up_to, len(own) + 2)])] for name, own in cuts.items()}


def _is_finite(cut: Cut) -> bool:
    return not isinstance(cut.value, float) or math.isfinite(cut.value)


def _range_label(low: Cut | None, high: Cut | None) -> str:
    if low and high and low.value == high.value:
        return spell(low.value)
    lower = low and f"{'over' if low.after else 'at least'} {spell(low.value)}"
    upper = high and f"{'at most' if high.after else 'under'} {spell(high.value)}"
    return " and ".join(filter(None, [lower, upper])) or "present"
