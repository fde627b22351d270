"""Values that `--missing` names for a column, and that no cell of it holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from treec.errors import TreecError, suggest
from treec.evaluate.dataset import Classes, Dataset
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.spelling import cell_text, some_of
from treec.rules.types import Value
from treec.table.reading import read_table


def unmatched_missing(
    missing: Sequence[tuple[str | None, str]], dataset: Dataset, options: ReadingOptions, target: str
) -> Iterator[Notice]:
    """A notice for each, since a month may lack a value.

    One that is near a class of the target is an error: the rows that were meant would count as an outcome.
    """
    for name, cell in dict.fromkeys((dataset.sheet.own_name(name), cell.strip()) for name, cell in missing if name):
        is_target, values = name == dataset.sheet.own_name(target), None
        with suppress(TreecError):  # a column that cannot be read alone, or that has too many values to list
            values = _values_if_absent(cell, name, dataset, options, is_target)
        if values is None:
            continue
        message, nearest = (
            f"--missing names `{cell}`, which no row has in `{name}`",
            suggest(cell, map(cell_text, values)),
        )
        if is_target and nearest:
            raise TreecError(message, hint=nearest)
        hint = nearest or f"it holds {some_of(values) or 'nothing'}"
        yield Notice("unused-missing", f"{message}, so it changed no row; {hint}", name)


def _values_if_absent(
    cell: str, name: str, dataset: Dataset, options: ReadingOptions, is_target: bool
) -> list[Value] | None:
    unheard = replace(dataset.sheet, notices=[])
    read_table(unheard, {name: None}, options, name if is_target else None, [(None, cell)])
    if not any(notice.kind == "unused-missing" for notice in unheard.notices):
        return None
    values = [value for (value,) in dataset.aggregate([Classes(name)]) if value is not None]
    return None if cell in map(cell_text, values) else values
