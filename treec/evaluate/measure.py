"""Rules against real rows: their fit, the promises that the rows break, and the rows that a change moves."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from treec.evaluate.dataset import (
    Dataset,
    Fractional,
    Group,
    Key,
    Total,
    answer_key,
    answer_of,
    count_holding,
    each_rule_of,
)
from treec.evaluate.fit import Fit, Misjudged, Spread
from treec.evaluate.near_misses import (
    AbsentValue,
    NearMisses,
    OutcomeVariant,
    UnlistedValues,
    absent_values,
    outcome_variants,
    unlisted_values,
)
from treec.evaluate.scoring import ready_for
from treec.evaluate.target import Missing, TargetColumn, find_target
from treec.io.sheet import Sheet
from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, IsMissing, Member, Op, Test
from treec.rules.definitions import answering
from treec.rules.spelling import fold
from treec.rules.statements import Definition, Input, Rule, Scorecard
from treec.rules.types import Outcome, Type

_MOST_MISJUDGED = 10
# Each is a branch of SQL, and a few are enough to find the rows to show.
_MOST_GROUPS_SEARCHED = 100


class Breach(NamedTuple):
    """Rows that break what is promised of a column, and the first of them."""

    column: Input
    rows: int
    line: int | None
    example: dict[str, Outcome]


@dataclass(frozen=True)
class Measurement:
    # As they were run.
    rules: RuleSet
    fit: Fit
    breaches: list[Breach]
    absent: list[AbsentValue]
    unlisted: list[UnlistedValues]
    variants: list[OutcomeVariant]
    target: TargetColumn | None


def measure(
    rules: RuleSet,
    dataset: Dataset,
    target: str | None,
    event: Sequence[str] = (),
    whole: Dataset | None = None,
    missing: Missing = (),
) -> Measurement:
    """Count the rows that each rule decides and gets right, and find where the rules and the data disagree."""
    rules = ready_for(rules, dataset.sheet)
    sheet, present = dataset.sheet, {fold(name) for name in dataset.sheet.names if name not in dataset.sheet.opaque}
    inputs = [
        column
        for name, column in rules.columns.items()
        if name in rules.used_columns or (fold(name) in present and not isinstance(column, Definition))
    ]
    dataset.read_as_text([c.name for c in inputs if c.type is Type.TEXT and c.name not in rules.untyped])
    known = find_target(rules, dataset, target, event, inputs, whole or dataset, missing)
    classes = [known.column] if known and known.is_answer else []
    (near_misses := NearMisses(rules)).look_in(dataset.read([*inputs, *classes]), sheet.has_lines)
    sheet.notices.extend(near_misses.notices.values())

    keys: list[Key] = [rules, *classes]
    promises = {column: _promise_keys(column) for column in inputs if column.has_promise}
    every_key = [*keys, *(key for each in promises.values() for key in each)]
    totals = dataset.aggregate(every_key)

    fit = Fit.of_totals(rules, _by(keys, every_key, totals))
    wrong = [(rule, actual) for rule, actual in fit.counts if actual not in (None, fit.outcomes[rule])]
    examples = _examples(dataset, keys, wrong, list(rules.used_columns.values()), _MOST_MISJUDGED)
    fit = replace(fit, misjudged=tuple(Misjudged(line, actual, rule, row) for (rule, actual), line, row in examples))
    fit = _with_definitions(fit, rules, dataset)

    breaches: list[Breach] = []
    for column, own in promises.items():
        broken = {group: total.rows for group, total in _by(own, every_key, totals).items() if _breaks(own, group)}
        if broken:
            _, line, row = next(_examples(dataset, own, list(broken), inputs, 1), ((), None, {}))
            breaches.append(Breach(column, sum(broken.values()), line, row))

    return Measurement(
        rules,
        fit,
        breaches,
        absent_values(rules, dataset),
        unlisted_values(rules, dataset),
        outcome_variants(rules, _spellings(sheet, classes[0].name, rules) if classes else ()),
        known,
    )


def moves(old: RuleSet, new: RuleSet, dataset: Dataset) -> Counter[tuple[Outcome, Outcome]]:
    """Count the rows by their old and their new outcome."""
    old, new = (prepared(rules, dataset) for rules in (old, new))
    moved = Counter[tuple[Outcome, Outcome]]()
    for (before, after), total in dataset.aggregate([answer_key(old), answer_key(new)]).items():
        moved[answer_of(old, before), answer_of(new, after)] += total.rows
    return moved


def prepared(rules: RuleSet, dataset: Dataset) -> RuleSet:
    """The rules as they are run on these rows, which are told of the columns that the rules take for text."""
    rules = ready_for(rules, dataset.sheet)
    texts = (name for name, column in rules.used_columns.items() if column.type is Type.TEXT)
    dataset.read_as_text([name for name in texts if name not in rules.untyped])
    return rules


def _with_definitions(fit: Fit, rules: RuleSet, dataset: Dataset) -> Fit:
    """Each is counted on its own, since together they could make a group of every row."""
    by_definition, spreads = {}, {}
    for definition in (d for d in rules.definitions if d.rules or d is rules.passed_on):
        name, view = definition.name, answering(rules, definition.name)
        rows = {value: total.rows for (value,), total in dataset.aggregate([answer_key(view)]).items()}
        if not view.passed_on:
            by_definition[name] = [rows.get(at, 0) for at in range(len(view.answers))]
            continue
        spreads[name] = Spread.of(rows)
        if isinstance(definition.expression, Scorecard) and definition.rules:
            by_definition[name] = count_holding(dataset, each_rule_of(view))
    return replace(fit, by_definition=by_definition, spreads=spreads)


def _spellings(sheet: Sheet, target: str, rules: RuleSet) -> list[str]:
    """The classes as the first rows spell them, since the fit has them as the rules do. An outcome's own is last."""
    at = sheet.positions([target])[target]
    return sorted(
        {row[at].strip() for row in sheet.text_rows(1000)[0]}, key=lambda cell: (cell in rules.outcomes, cell)
    )


def _promise_keys(column: Input) -> list[Key]:
    """Rules that answer whether a value breaks the column's promises, but leave a gap where only `integer` can tell."""
    tests: list[Test] = [
        Compare(column.name, op, bound)
        for op, bound in ((Op.LT, column.low), (Op.GT, column.high))
        if bound is not None
    ]
    tests += [Member(column.name, column.values, negated=True)] if column.values else []
    rules = RuleSet((Rule(IsMissing(column.name), column.required), *(Rule(test, True) for test in tests)), (column,))
    return [rules, Fractional(column)] if column.type is Type.INTEGER else [rules]


def _breaks(keys: Sequence[Key], group: Group) -> bool:
    assert isinstance(keys[0], RuleSet)
    answer = keys[0].answers[group[0]]
    return any(group[1:]) if answer is None else bool(answer)


def _by(keys: Sequence[Key], among: Sequence[Key], totals: Mapping[Group, Total]) -> dict[Group, Total]:
    """The totals by some of the keys that they were taken by."""
    positions, rows = [among.index(key) for key in keys], Counter[Group]()
    for group, total in totals.items():
        rows[tuple(group[at] for at in positions)] += total.rows
    return {group: Total(count, count) for group, count in rows.items()}


def _examples(
    dataset: Dataset, keys: Sequence[Key], groups: Sequence[Group], inputs: Sequence[Input], limit: int
) -> Iterator[tuple[Group, int | None, dict[str, Outcome]]]:
    """The first rows of these groups, each with its group and, unless it is in an engine, its line."""
    if groups:
        rates = dict.fromkeys(groups if dataset.is_local else groups[:_MOST_GROUPS_SEARCHED], 1)
        sample = dataset.sample(keys, rates, [column.name for column in inputs], limit=limit)
        table = sample.rows.read(inputs)
        for at, group in enumerate(sample.groups):
            yield group, int(table.lines[at]) if dataset.sheet.has_lines else None, table.row(at)
