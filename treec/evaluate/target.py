"""The column of known outcomes that rules are judged by, and what kind of outcome it holds."""

import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from treec.errors import TreecError, suggest
from treec.evaluate.dataset import Classes, Dataset, TooManyGroups
from treec.evaluate.unmatched import unmatched_missing
from treec.io.sheet import Sheet
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet
from treec.rules.spelling import cell_text, fold, some_of, spell
from treec.rules.statements import Input
from treec.rules.types import Type, Value
from treec.table.columns import Coded

# A column, or None for the target, and a cell that stands for an outcome that is not known.
Missing: TypeAlias = Sequence[tuple[str | None, str]]

_FIRST_ROWS = 1000
# More numbers than this are an amount, whose mean is told, and not classes.
_FEW_NUMBERS = 10


class TargetColumn(NamedTuple):
    # An input is an amount, such as a price.
    column: Classes | Input
    # The classes that count as the event.
    event: tuple[Value, ...] = ()
    # Whether its classes are the rules' own outcomes, so that an answer is right or wrong.
    is_answer: bool = False


def find_target(
    rules: RuleSet,
    dataset: Dataset,
    name: str | None,
    event: Sequence[str],
    inputs: Collection[Input],
    whole: Dataset,
    missing: Missing = (),
) -> TargetColumn | None:
    """The named column, or else the likely one. The `inputs` are read in the same pass over a file.

    The dataset may be a part of the `whole` that has no event.
    """
    name = name or (_likely_target(rules, dataset.sheet, event) if event or not rules.passed_on else None)
    if name is None:
        if missing:
            raise TreecError("--missing needs a column of known outcomes", hint="name it with --target")
        return None
    unknown = _unknown_outcomes(missing, name, whole)
    column = Classes(name, rules.outcome_type, rules.outcomes, unknown)
    if classes := _as_answers(rules, dataset, column, event, inputs):
        given = _outcomes_of(rules)
        if others := [label for label in classes if label not in given]:
            message = f"`{name}` has {some_of(others)}, which the rules never give, so those rows count as wrong"
            dataset.sheet.notices.append(_may_be_unknown(message, name, others[0]))
        return TargetColumn(column, _named(event, classes, name, whole), is_answer=True)
    if not event and (amount := _as_amount(rules, dataset, name)):
        if unknown:
            raise TreecError(f"--missing names classes, and `{name}` is an amount", hint="leave rows out with --where")
        return TargetColumn(amount)
    classes = _classes_in(dataset, column := Classes(name, missing=unknown))
    if not classes and not event:
        dataset.sheet.notices.append(Notice("no-target", f"`{name}` is empty, so only rows are counted", name))
        return None
    if not event:
        message = f"the labels in `{name}` ({some_of(classes)}) match none of the rules' outcomes"
        message += f" ({some_of(rules.outcomes)})" * bool(rules.outcomes)
        message += ", so there is no accuracy; --event CLASS gives the rate of one"
        dataset.sheet.notices.append(Notice("unmatched-labels", message, name))
    events = _named(event, classes, name, whole)
    if events and len(others := [label for label in classes if label not in events]) > 1:
        message = f"in `{name}`, {some_of(others)} all count as known outcomes that are not the event"
        dataset.sheet.notices.append(_may_be_unknown(message, name, "VALUE"))
    return TargetColumn(column, events)


def _unknown_outcomes(missing: Missing, target: str, whole: Dataset) -> tuple[str, ...]:
    sheet, cells = whole.sheet, tuple(cell for _, cell in missing)
    for name in (name for name, _ in missing if name and sheet.own_name(name) != sheet.own_name(target)):
        hint = "the rules declare what is missing in an input, as in `input income: number, missing in (-999)`"
        raise TreecError(f"here --missing is for the target, `{target}`, and not for `{name}`", hint=hint)
    if cells:
        sheet.notices.extend(unmatched_missing([(target, cell) for cell in cells], whole, ReadingOptions(), target))
        message = f"where `{target}` is {' or '.join(f'`{cell}`' for cell in cells)}, the outcome counts as not known"
        sheet.notices.append(Notice("unknown-outcomes", message, target))
    return cells


def _may_be_unknown(message: str, target: str, label: Value) -> Notice:
    flag = f"--missing {shlex.quote(f'{target}={cell_text(label)}')}"
    return Notice("other-classes", f"{message}; for an outcome that is not known yet, give {flag}", target)


def _outcomes_of(rules: RuleSet) -> tuple[Value, ...]:
    """Those that the rules give, and those that `output` lists."""
    return (*rules.outcomes, *(rules.output.outcomes if rules.output else ()))


def _as_answers(
    rules: RuleSet, dataset: Dataset, column: Classes, event: Sequence[str], inputs: Collection[Input]
) -> list[Value]:
    """The classes, if they are the rules' own outcomes; and else none."""
    name, outcomes = column.name, _outcomes_of(rules)
    if not outcomes:
        return []
    try:
        at_hand = dataset.read([*inputs, column]).columns[name]
    except TreecError:
        if _holds_any(dataset.sheet, name, outcomes):
            raise
        return []
    assert isinstance(at_hand, Coded)
    classes = list(at_hand.levels)
    if event or set(outcomes).isdisjoint(classes):
        with suppress(TooManyGroups):
            classes = _classes_in(dataset, column)
    # The tiers 0, 1 and 2 are no guesses at a default that is 0 or 1.
    are_tiers = event and rules.outcome_type.is_ordered and not set(outcomes).issubset(classes)
    return [] if are_tiers or set(outcomes).isdisjoint(classes) else list(dict.fromkeys([*classes, *outcomes]))


def _as_amount(rules: RuleSet, dataset: Dataset, name: str) -> Input | None:
    """A score is taken to estimate any number that has more than two values, unless it was learned for an event."""
    try:
        column = dataset.infer(name)
    except TreecError:  # a mix of numbers and words, which are classes
        return None
    if column.type is not Type.NUMBER:
        return None
    is_for_event = any(rule.statistics and rule.statistics.measure == "rate" for rule in rules.all_rules)
    with suppress(TooManyGroups):
        values = dataset.aggregate([column]).keys() - {(None,)}
        if len(values) <= (2 if rules.passed_on and not is_for_event else _FEW_NUMBERS):
            return None
    return column


def _classes_in(dataset: Dataset, column: Classes) -> list[Value]:
    return [label for (label,) in dataset.aggregate([column]) if label is not None]


def _named(event: Sequence[str], classes: Sequence[Value], target: str, whole: Dataset) -> tuple[Value, ...]:
    """A name is each class that differs from it at most in case or spacing, since `Bad` is no less bad than `bad`."""
    found: dict[Value, None] = {}
    for name in event:
        alike = _alike(name, classes) or _alike(name, _classes_in(whole, Classes(target)))
        if not alike:
            hint = suggest(name, map(cell_text, classes)) or f"it holds {some_of(classes, 20) or 'nothing'}"
            raise TreecError(f"--event names `{name}`, which no row has in `{target}`", hint=hint)
        found |= dict.fromkeys(alike)
    return tuple(found)


def _alike(name: str, classes: Sequence[Value]) -> list[Value]:
    return [label for label in classes if fold(name) in (fold(cell_text(label)), fold(spell(label)))]


def _likely_target(rules: RuleSet, sheet: Sheet, event: Sequence[str]) -> str | None:
    """The column that `output` names; or else the last, if it is no input, and holds outcomes or an event is named."""
    names = {fold(name): name for name in sheet.names if name}
    last = sheet.target or list(names.values())[-1]
    is_free = fold(last) not in map(fold, rules.columns)
    named = names.get(fold(rules.output.name)) if rules.output else None
    # Beside an event, that column may hold past decisions.
    if named and (
        named == last or not is_free or not _holds_any(sheet, last, event) or _holds_any(sheet, named, event)
    ):
        return named
    if event and not is_free:
        raise TreecError("--event needs a column of known outcomes", hint="name it with --target")
    if not is_free or not (event or _holds_any(sheet, last, rules.outcomes)):
        message = "the data has no column of known outcomes, so only rows are counted; --target names one"
        sheet.notices.append(Notice("no-target", message))
        return None
    if not sheet.target:
        message = f"`{last}`, the last column, was taken for the known outcomes; --target names another"
        sheet.notices.append(Notice("guessed-target", message, last))
    return last


def _holds_any(sheet: Sheet, name: str, values: Collection[Value]) -> bool:
    at = sheet.positions([name])[name]
    cells = {fold(row[at]) for row in sheet.text_rows(_FIRST_ROWS)[0]} if values else set()
    return any(fold(spell(value).strip('"')) in cells for value in values)
