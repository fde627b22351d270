"""How far the rows that rules meet have moved from those of a baseline. It needs no outcomes."""

from collections.abc import Sequence
from typing import NamedTuple

from treec.evaluate.binning import binned
from treec.evaluate.dataset import Dataset, count_holding, each_rule_of
from treec.evaluate.stability import DRIFT, Bin, Stability, bins_of, stability
from treec.evaluate.tally import Rate
from treec.rules.ast import RuleSet
from treec.rules.definitions import answer_name, answering
from treec.rules.statements import labels_of

# The chance of any false alarm in one check is under this. It is shared among all that is compared.
_RISK = 0.01


class Drift(NamedTuple):
    source: str
    # The test that chose the baseline's rows.
    where: str | None
    baseline_rows: int
    rows: int
    # Each score and output, and last the answer.
    definitions: list[Stability]
    # Those that moved most are first.
    columns: list[Stability]

    @property
    def has_drifted(self) -> bool:
        return any(each.has_drifted for each in (*self.definitions, *self.columns))

    @property
    def column(self) -> str | None:
        """The one that moved most, if any moved beyond chance."""
        return next((each.name for each in self.columns if each.is_beyond_chance), None)


def drift_of(rules: RuleSet, baseline: Dataset, dataset: Dataset, where: str | None = None) -> Drift:
    """The scans grow with the columns and the definitions, and not with the values that those have."""
    sides = baseline, dataset
    decided = [_rows_by_rule(rules, each) for each in sides]
    sizes = [sum(rows) for rows in decided]
    for empty in (each for each, rows in zip(sides, sizes, strict=True) if not rows):
        raise empty.sheet.error("there are no rows to compare")
    views = [answering(rules, d.name) for d in rules.definitions if d.rules and d is not rules.passed_on] + [rules]
    computed = [view.passed_on for view in views if view.passed_on]
    risk = _RISK / (len(views) + len(rules.used_columns) + sum(len(definition.rules) for definition in computed))
    values = binned(rules, [*rules.used_columns, *(d.name for d in computed)], baseline, dataset, min(sizes))

    def of_definition(view: RuleSet) -> Stability:
        name = answer_name(view) or "answer"
        if view.passed_on:
            return _with_score_rules(stability(name, values[name].bins, risk), view, sides, sizes, risk)
        rows = decided if view is rules else [_rows_by_rule(view, each) for each in sides]
        *bins, gap = bins_of([*view.labels, "(no rule)"], *rows)
        return stability(name, bins + [gap] * bool(gap.before.part or gap.now.part), risk)

    columns = [
        stability(name, bins, risk)._replace(missing=bins[-1], unseen=unseen)
        for name, (bins, unseen) in ((name, values[name]) for name in rules.used_columns)
    ]
    columns.sort(key=lambda each: (not each.has_drifted, not each.is_beyond_chance, -each.psi))
    return Drift(baseline.sheet.source, where, sizes[0], sizes[1], list(map(of_definition, views)), columns)


def _rows_by_rule(rules: RuleSet, dataset: Dataset) -> list[int]:
    rows = {rule: total.rows for (rule,), total in dataset.aggregate([rules]).items()}
    return [rows.get(rule, 0) for rule in range(len(rules.rules) + 1)]


def _with_score_rules(
    values: Stability, view: RuleSet, sides: Sequence[Dataset], sizes: Sequence[int], risk: float
) -> Stability:
    """A score's rules overlap, so each is compared on its own: the rows that it adds to, against the others."""
    if not (own := view.definitions[-1].rules):
        return values
    counts = zip(labels_of(own), *(count_holding(each, each_rule_of(view)) for each in sides), strict=True)
    rules = [Bin(label, *map(Rate, rows, sizes)) for label, *rows in counts]
    alone = [
        stability(label, bins_of([label, "others"], *((part, whole - part) for part, whole in rates)), risk)
        for label, *rates in rules
    ]
    moved = [each.psi for each in alone if each.is_beyond_chance and each.psi > DRIFT]
    if not moved:
        return values._replace(rules=rules)
    return values._replace(rules=rules, psi=max(values.psi, *moved), is_beyond_chance=True, has_drifted=True)
