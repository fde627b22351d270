"""Which row of a grid names the columns, if any does."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from treec.errors import TreecError, counted
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.spelling import MISSING_MARKERS

Grid = Sequence[Sequence[str]]

NO_HEADER_HINT = "if the file has no row of names, give --columns a,b,c or --no-header"
# A number, an amount or a date, loosely.
_QUANTITY = re.compile(r"\W{0,2}\d[\d\s.,:/'’+-]*(?:[eET][\d:.+-]+Z?)?\W{0,2}")


def find_header(rows: Grid, source: str) -> int:
    """The index of the row that names the columns, below any titles, among the first rows of a sheet."""
    first = first_filled(rows, source)
    filled = [[at for at, cell in enumerate(row) if cell.strip()] for row in rows]
    ends = Counter(cells[-1] for cells in filled if cells)
    end = max(ends, key=lambda end: (ends[end], end))
    width = end + 1 - min(cells[0] for cells in filled if cells)

    def is_title(index: int) -> bool:
        """It is a label and its value, or is sparse, or is short and an empty row soon follows."""
        cells = filled[index]
        if not cells or (rows[index][cells[0]].strip().endswith(":") and len(cells) <= 2 and index + 2 < len(rows)):
            return True
        # A header names every column up to the last, but for the index columns that pandas leaves nameless.
        if cells[-1] >= end and len(cells) == cells[-1] + 1 - cells[0] and (len(cells) > 1 or width <= 2):
            return False
        return (
            2 * len(cells) <= width
            or (len(cells) <= 2 and len(rows[index]) > end > cells[-1])
            or (len(cells) <= 2 and not all(filled[index:][:30]))
        )

    return next((index for index in range(len(rows)) if not is_title(index)), first)


def first_filled(rows: Grid, source: str) -> int:
    for index, row in enumerate(rows):
        if any(map(str.strip, row)):
            return index
    raise TreecError("this file is empty", source=source)


def titles_notice(rows: Grid, header: int, line: int) -> list[Notice]:
    if not any(cell.strip() for row in rows[:header] for cell in row):
        return []
    return [Notice("title", f"line {line} names the columns; what stands above it was taken for a title")]


def require_names(rows: Grid, source: str, line: int) -> None:
    """Refuse a first row that is like the rows below it, and so is no header."""
    header, *others = ([cell.strip() for cell in row] for row in rows)
    below = [row for row in others if len(row) >= len(header) and row != header]
    numbers, recurring, unlike, undecided = [], [], 0, 0
    for name, *cells in zip(header, *below, strict=False):
        values = [cell for cell in cells if cell.lower() not in MISSING_MARKERS]
        if not values or name.lower() in MISSING_MARKERS:
            continue
        if _QUANTITY.fullmatch(name) and any(map(_QUANTITY.fullmatch, values)):
            numbers.append(name)
        elif all(map(_QUANTITY.fullmatch, values)):
            return
        elif name in values:
            recurring.append(name)
        elif 3 * len(set(values)) <= len(values):
            unlike += 1
        else:
            undecided += 1
    # Years, or the 0, 1, 2 of a frame without names, do name columns.
    if len(numbers) > 1 and all(a.isdecimal() and b == str(int(a[:18]) + 1) for a, b in pairwise(numbers)):
        numbers = []
    alike = numbers + recurring
    if alike and unlike <= len(recurring) and len(alike) + bool(numbers) > unlike + undecided:
        message = f"this row should name the columns, but `{alike[0][:80]}` is like the cells below it"
        hint = f"{NO_HEADER_HINT}; if this is the header, give --columns with these same names"
        raise TreecError(message, source=source, line=line, hint=hint)


def repeats_names(row: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a first row is the header after all: it holds the very names that were given."""
    return [cell.strip() for cell in row] == [name.strip() for name in names]


def given_names(rows: Grid, options: ReadingOptions, source: str, line: int) -> list[str]:
    """Headers for rows that have none. The empty column after a trailing separator stays nameless."""
    width = len(rows[0])
    used = max(at for row in rows for at, cell in enumerate(row[:width], 1) if cell.strip())
    names = list(options.columns) or [f"column{at}" for at in range(1, used + 1)]
    if not used <= len(names) <= width:
        message = f"this row has {counted(used, 'cell')}, but --columns names {len(names)}"
        raise TreecError(message, source=source, line=line)
    return names + [""] * (width - len(names))
