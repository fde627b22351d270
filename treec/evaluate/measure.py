"""Rules against real rows: their fit, the promises that the rows break, and the rows that a change moves."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from treec.errors import TreecError
from treec.evaluate.dataset import Classes, Computed, Dataset, Fractional, Group, Key, Total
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
from treec.io.sheet import Sheet
from treec.notices import Notice
from treec.rules.ast import RuleSet
from treec.rules.conditions import Compare, IsMissing, Member, Op, Test
from treec.rules.definitions import answering
from treec.rules.spelling import fold, some_of, spell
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
    fit: Fit
    breaches: list[Breach]
    absent: list[AbsentValue]
    unlisted: list[UnlistedValues]
    variants: list[OutcomeVariant]


def measure(rules: RuleSet, dataset: Dataset, target: str | None) -> Measurement:
    """Count the rows that each rule decides and gets right, and find where the rules and the data disagree."""
    rules = ready_for(rules, dataset.sheet)
    sheet, present = dataset.sheet, {fold(name) for name in dataset.sheet.names if name not in dataset.sheet.opaque}
    inputs = [
        column
        for name, column in rules.columns.items()
        if name in rules.used_columns or (fold(name) in present and not isinstance(column, Definition))
    ]
    dataset.read_as_text([c.name for c in inputs if c.type is Type.TEXT and c.name not in rules.untyped])
    if rules.passed_on and target:
        message = f"the answer, `{rules.passed_on.name}`, is computed, and has no outcomes to compare with `{target}`"
        raise TreecError(message, hint="leave out --target, or give --answer for an `output`")
    target = None if rules.passed_on else target or _likely_target(rules, sheet)
    classes = [Classes(target, rules.outcome_type, rules.outcomes)] if target else []
    (near_misses := NearMisses(rules)).look_in(dataset.read([*inputs, *classes]))
    sheet.notices.extend(near_misses.notices.values())

    keys: list[Key] = [rules, *classes]
    promises = {column: _promise_keys(column) for column in inputs if column.has_promise}
    every_key = [*keys, *(key for each in promises.values() for key in each)]
    totals = dataset.aggregate(every_key)

    fit = Fit.of_totals(rules, _by(keys, every_key, totals))
    if fit.by_class and rules.outcomes and fit.by_class.keys().isdisjoint(rules.outcomes):
        message = f"the labels in `{target}` ({some_of(fit.by_class)}) match none of the rules' outcomes"
        message += f" ({some_of(rules.outcomes)}), so every row counts as wrong"
        sheet.notices.append(Notice("unmatched-labels", message, target))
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
        fit,
        breaches,
        absent_values(rules, dataset),
        unlisted_values(rules, dataset),
        outcome_variants(rules, _spellings(sheet, target, rules) if target else ()),
    )


def moves(old: RuleSet, new: RuleSet, dataset: Dataset) -> Counter[tuple[Outcome, Outcome]]:
    """Count the rows by their old and their new outcome."""
    old, new = (ready_for(rules, dataset.sheet) for rules in (old, new))
    used = [column for rules in (old, new) for name, column in rules.used_columns.items() if name not in rules.untyped]
    dataset.read_as_text([column.name for column in used if column.type is Type.TEXT])
    moved = Counter[tuple[Outcome, Outcome]]()
    keys = [_answer_key(old), _answer_key(new)]
    for group, total in dataset.aggregate(keys).items():
        before, after = (k.answers[v] if isinstance(k, RuleSet) else v for k, v in zip(keys, group, strict=True))
        moved[before, after] += total.rows
    return moved


def _with_definitions(fit: Fit, rules: RuleSet, dataset: Dataset) -> Fit:
    """Each is counted on its own, since together they could make a group of every row."""
    by_definition, spreads = {}, {}
    for definition in (d for d in rules.definitions if d.rules or d is rules.passed_on):
        name, view = definition.name, answering(rules, definition.name)
        rows = {value: total.rows for (value,), total in dataset.aggregate([_answer_key(view)]).items()}
        if not view.passed_on:
            by_definition[name] = [rows.get(at, 0) for at in range(len(view.answers))]
            continue
        spreads[name] = Spread.of(rows)
        if isinstance(definition.expression, Scorecard) and definition.rules:
            tests = tuple(Rule(rule.test, None) for rule in definition.rules)
            by_definition[name] = dataset.count_holding(replace(view, rules=tests, definitions=view.definitions[:-1]))
    return replace(fit, by_definition=by_definition, spreads=spreads)


def _answer_key(rules: RuleSet) -> Key:
    return Computed(rules, rules.passed_on.name) if rules.passed_on else rules


def _spellings(sheet: Sheet, target: str, rules: RuleSet) -> list[str]:
    """The classes as the first rows spell them, since the fit has them as the rules do. An outcome's own is last."""
    at = sheet.positions([target])[target]
    return sorted(
        {row[at].strip() for row in sheet.text_rows(1000)[0]}, key=lambda cell: (cell in rules.outcomes, cell)
    )


def _likely_target(rules: RuleSet, sheet: Sheet) -> str | None:
    """The column that `output` names; or else the last, if it holds outcomes and is no input."""
    names = {fold(name): name for name in sheet.names if name}
    if rules.output and fold(rules.output.name) in names:
        return names[fold(rules.output.name)]
    last = sheet.target or list(names.values())[-1]
    cells = {fold(row[sheet.names.index(last)]) for row in sheet.text_rows(1000)[0]}
    if fold(last) in map(fold, rules.columns) or not cells & {fold(spell(o).strip('"')) for o in rules.outcomes}:
        message = "the data has no column of known outcomes, so only rows are counted; --target names one"
        sheet.notices.append(Notice("no-target", message))
        return None
    if not sheet.target:
        message = f"`{last}`, the last column, was taken for the known outcomes; --target names another"
        sheet.notices.append(Notice("guessed-target", message, last))
    return last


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
            yield group, int(table.lines[at]) if dataset.is_local else None, table.row(at)
