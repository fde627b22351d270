"""Read the rows to learn from, and see that their target is one of classes."""

import re
from dataclasses import replace

from treec.errors import TreecError, counted
from treec.io.sheet import Sheet
from treec.limits import MAX_CLASSES
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.ast import Type
from treec.rules.spelling import spell
from treec.syntax.decision_table import looks_like_tests
from treec.table.columns import Coded, Table
from treec.table.reading import read_table
from treec.training.task import Task
from treec.training.variants import merge_classes

# A notice lists a few cases, and a decision table shows itself in its first rows and has few distinct cells.
_MOST_TOLD, _ROWS_LOOKED_AT, _MOST_TESTS = 5, 200, 1000


def read_rows(sheet: Sheet, task: Task, reading: ReadingOptions) -> tuple[Table, list[Notice]]:
    """The rows that have a target, typed."""
    hint = "if each row is a rule, give --decision-table"
    notices = [
        Notice("opaque-column", f"`{name}` holds {what}, which rules cannot test, so it was left out", name)
        for name, what in sheet.opaque.items()
        if not task.chosen and name not in task.options.ignore
    ]
    try:
        table = read_table(sheet, task.wanted, reading, task.target, task.options.missing)
    except TreecError as error:
        if any(map(looks_like_tests, zip(*sheet.text_rows(_ROWS_LOOKED_AT)[0], strict=True))):
            error.hint = f"{error.hint}; {hint}"
        raise
    target, is_declared = task.classes_in(table), task.target in map(sheet.own_name, task.options.type)
    if not is_declared and target.type is Type.TEXT:
        target, groups = merge_classes(target.spelled_as(task.kept.outcomes) if task.kept.outcomes else target)
        table = replace(table, columns=table.columns | {task.target: target})
        message = "the classes {} were taken as one; a --type for the target keeps them apart"
        notices += [Notice("merged-classes", message.format(", ".join(map(spell, g)))) for g in groups[:_MOST_TOLD]]
    texts = (c.levels for c in table.columns.values() if isinstance(c, Coded) and c.type is Type.TEXT)
    if any(len(levels) < _MOST_TESTS and looks_like_tests(map(str, levels)) for levels in texts):
        notices.append(Notice("table-of-tests", f"cells such as `<18` and `18..65` were read as text; {hint}"))

    if not len(table):
        raise sheet.error("there are no rows to learn from")
    if target.missing.all():
        raise sheet.error(f"`{target.name}` is empty", None, "choose another --target")
    if target.missing.any():
        notices.append(unlabelled(int(target.missing.sum()), table.lines[target.missing.argmax()]))
        table = table.take(~target.missing)
    _require_classes(task.classes_in(table), is_declared)
    return table, notices


def unlabelled(rows: int, first_line: int | None = None) -> Notice:
    where = f" (the first is line {first_line})" if first_line else ""
    return Notice("unlabelled-rows", f"{counted(rows, 'row')} without a target left out{where}")


def _require_classes(target: Coded, is_declared: bool) -> None:
    if not is_declared and _is_continuous(target):
        message = f"`{target.name}` looks continuous ({counted(len(target.levels), 'value')}), and treec classifies"
        declare = f"--type {target.name}={target.type}"
        hint = f"put it into bands first, or choose another --target; if each value is a class, give {declare}"
        raise TreecError(message, hint=hint)
    if len(target.levels) > MAX_CLASSES:
        message = f"`{target.name}` has {len(target.levels):,} classes, over the limit of {MAX_CLASSES:,}"
        raise TreecError(message, hint="choose another --target")


def _is_continuous(target: Coded) -> bool:
    """Too many numbers or dates, each too rare, to be classes."""
    classes, rows = len(target.levels), len(target.values)
    # Amounts such as `$12` and `893,17` stay text as classes.
    are_amounts = all(re.fullmatch(r"\W{0,2}(?!0\d)\d[\d.,\s]*\W{0,2}", str(level)) for level in target.levels)
    has_fractions = target.type is Type.NUMBER and any(isinstance(v, float) and v % 1 for v in target.levels)
    if not (target.type.is_ordered or are_amounts) or classes <= (10 if has_fractions else 20):
        return False
    return has_fractions * classes > 30 or rows < 5 * classes or classes > 100
