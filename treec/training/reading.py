"""Read the rows to learn from, and see that they have a target."""

from dataclasses import replace

from treec.errors import TreecError, counted
from treec.io.sheet import Sheet
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.spelling import spell
from treec.rules.types import Type
from treec.syntax.decision_table import looks_like_tests
from treec.table.columns import Coded, Table
from treec.table.reading import read_table
from treec.training.targets import no_target, require_target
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
        if name not in task.passed_over
    ]
    try:
        table = read_table(sheet, task.wanted, reading, None if task.is_number else task.target, task.options.missing)
    except TreecError as error:
        if any(map(looks_like_tests, zip(*sheet.text_rows(_ROWS_LOOKED_AT)[0], strict=True))):
            error.hint = f"{error.hint}; {hint}"
        raise
    target = table.columns[task.target]
    if isinstance(target, Coded) and not task.is_target_typed and target.type is Type.TEXT:
        target, groups = merge_classes(target.spelled_as(task.kept_classes) if task.kept_classes else target)
        table = replace(table, columns=table.columns | {task.target: target})
        message = "the classes {} were taken as one; a --type for the target keeps them apart"
        notices += [Notice("merged-classes", message.format(", ".join(map(spell, g)))) for g in groups[:_MOST_TOLD]]
    texts = (c.levels for c in table.columns.values() if isinstance(c, Coded) and c.type is Type.TEXT)
    if any(len(levels) < _MOST_TESTS and looks_like_tests(map(str, levels)) for levels in texts):
        notices.append(Notice("table-of-tests", f"cells such as `<18` and `18..65` were read as text; {hint}"))

    if not len(table):
        raise sheet.error("there are no rows to learn from")
    if target.missing.all():
        raise no_target(f"`{target.name}` is empty", table, task, source=sheet.source)
    if target.missing.any():
        first_line = table.lines[target.missing.argmax()] if sheet.has_lines else None
        notices.append(unlabelled(int(target.missing.sum()), first_line))
        table = table.take(~target.missing)
    require_target(table, task)
    return table, notices


def unlabelled(rows: int, first_line: int | None = None) -> Notice:
    where = f" (the first is line {first_line})" if first_line else ""
    return Notice("unlabelled-rows", f"{counted(rows, 'row')} without a target left out{where}")
