"""Values that `--missing` names for a column, and that no cell of it holds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from treec.errors import TreecError, suggest
from treec.evaluate.dataset import Classes, Dataset
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.spelling import cell_text, some_of
from treec.table.reading import read_table


def unmatched_missing(
    missing: Sequence[tuple[str | None, str]], dataset: Dataset, options: ReadingOptions, target: str
) -> Iterator[Notice]:
    """A notice for each. In the target it is an error, since the rows that were meant would count as an outcome."""
    named = [(dataset.sheet.own_name(name), cell.strip()) for name, cell in missing if name]
    for name in dict.fromkeys(name for name, _ in named):
        is_target = name == dataset.sheet.own_name(target)
        cells, hints = [cell for own, cell in named if own == name], {}
        with suppress(TreecError):  # a column that cannot be read alone, or that has too many values to list
            hints = _absent(cells, name, dataset, options, is_target)
        for cell, hint in hints.items():
            message = f"--missing names `{cell}`, which no row has in `{name}`"
            if is_target:
                raise TreecError(message, hint=hint)
            yield Notice("unused-missing", f"{message}, so it changed no row; {hint}", name)


def _absent(
    cells: Sequence[str], name: str, dataset: Dataset, options: ReadingOptions, is_target: bool
) -> dict[str, str]:
    """Each with a hint."""
    unheard = replace(dataset.sheet, notices=[])
    read_table(unheard, {name: None}, options, name if is_target else None, [(None, cell) for cell in cells])
    unused = [notice for notice in unheard.notices if notice.kind == "unused-missing"]
    absent = [cell for cell in cells if any(f"`{cell}`" in notice for notice in unused)]
    if not absent:
        return {}
    values = [value for (value,) in dataset.aggregate([Classes(name)]) if value is not None]
    texts = list(map(cell_text, values))
    listing = f"it holds {some_of(values) or 'nothing'}"
    return {cell: suggest(cell, texts) or listing for cell in absent if cell not in texts}
