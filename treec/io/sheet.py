"""Cells as a file or a frame holds them, before they have types. Every format is read into a `Sheet`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treec.errors import TreecError, counted, suggest
from treec.limits import MAX_COLUMNS
from treec.notices import Notice
from treec.rules.ast import Input
from treec.rules.spelling import fold

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Batch:
    """Some rows. The frame's columns go by position: "0", "1", …; each is text, with null for empty, or numeric."""

    cells: pl.DataFrame
    lines: NDArray[np.int64]

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str | None]], lines: Sequence[int], width: int) -> Batch:
        columns = zip(*rows, strict=True) if rows else [()] * width
        cells = pl.DataFrame([pl.Series(str(at), column, pl.String) for at, column in enumerate(columns)])
        return cls(cells.select(pl.all().replace("", None)), np.array(lines, np.int64))

    def without_blank_rows(self) -> Batch:
        blank = pl.repeat(True, len(self.lines), eager=True)
        for column in self.cells:
            blank &= is_blank(column)
            if not blank.any():
                return self
        return Batch(self.cells.filter(~blank), self.lines[~blank.to_numpy()])


def read_ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Make the next item on another thread while this one is used; polars and NumPy let go of the interpreter lock."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        # Only text that sorts before the first visible character can be all spaces.
        could_be = (cells < "!").fill_null(True)
        return (cells.str.strip_chars() == "").fill_null(True) if could_be.any() else could_be
    return cells.fill_nan(None).is_null() if cells.dtype.is_float() else cells.is_null()


@dataclass(frozen=True)
class Sheet:
    source: str
    # As written. `names` has them without padding.
    headers: Sequence[str]
    # Each call starts again from the first row.
    batches: Callable[[], Iterator[Batch]]
    header_line: int | None = None
    separator: str | None = None
    notices: list[str] = field(default_factory=list)
    _: KW_ONLY
    # What the source says of its columns. One that it calls a number holds real numbers, whatever the decimal mark.
    declared: Mapping[str, Input] = field(default_factory=dict)
    target: str | None = None
    weight: str | None = None
    # Why the source holds that a column is no input.
    ignored: Mapping[str, str] = field(default_factory=dict)
    # Columns that no type fits, and what they hold, such as "lists". Their cells may be copied, but never read.
    opaque: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_width(len(self.headers), self.source)
        for name, times in Counter(filter(None, self.names)).most_common(1):
            if times > 1:
                hint = "give each column its own name; the first row must hold the names"
                raise self.error(f"{times} columns are named `{name}`", self.header_line, hint)

    @classmethod
    def of_batch(cls, source: str, headers: Sequence[str], batch: Batch, header_line: int | None = None) -> Sheet:
        return cls(source, headers, lambda: iter([batch]), header_line)

    @property
    def names(self) -> list[str]:
        return [header.strip() for header in self.headers]

    def error(self, message: str, line: int | None = None, hint: str | None = None) -> TreecError:
        return TreecError(message, source=self.source, line=line, hint=hint)

    def rows(self, keep_blank: bool = False) -> Iterator[Batch]:
        """In batches, none of them empty."""
        batches = self.batches() if keep_blank else map(Batch.without_blank_rows, self.batches())
        return (batch for batch in batches if len(batch.lines))

    def text_rows(self, most: int | None = None) -> tuple[list[tuple[str, ...]], list[int]]:
        """The first rows that are not blank, with empty text for an empty cell, and their lines."""
        rows: list[tuple[str, ...]] = []
        lines: list[int] = []
        for batch in self.rows():
            rows += batch.cells[:most].select(pl.all().cast(pl.String).fill_null("")).rows()
            lines += batch.lines[:most].tolist()
            if most is not None:
                break
        return rows, lines

    def own_name(self, name: str) -> str:
        """As this sheet spells it."""
        return self.names[self.positions([name])[name]]

    def positions(self, wanted: Sequence[str]) -> dict[str, int]:
        """Where each column is. A name that is not there exactly is matched whatever its case or padding."""
        exact = {name: at for names in (self.names, self.headers) for at, name in enumerate(names) if name}
        found = {name: exact[name] for name in wanted if name in exact}
        for name in (name for name in wanted if name not in found):
            alike = [at for at, other in enumerate(self.names) if fold(other) == fold(name) and other not in found]
            if len(alike) > 1:
                raise self.error(f"{counted(len(alike), 'column')} could be `{name}`", self.header_line, "rename one")
            if not alike:
                known = list(filter(None, self.names))
                listing = ", ".join(known[:12]) + (", …" if len(known) > 12 else "")
                raise self.error(f"there is no column `{name}`", None, suggest(name, known) or f"it has {listing}")
            found[name] = alike[0]
        return {name: found[name] for name in wanted}


def check_width(columns: int, source: str) -> None:
    if columns > MAX_COLUMNS:
        raise TreecError(f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}", source=source)


def find_header(rows: Sequence[Sequence[str]], lines: Sequence[int], source: str) -> int:
    """The index of the row that names the columns, below any titles, among the first rows of a sheet."""
    filled = [[at for at, cell in enumerate(row) if cell.strip()] for row in rows]
    if not any(filled):
        raise TreecError("this file is empty", source=source)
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

    first = next(index for index, cells in enumerate(filled) if cells)
    index = next((index for index in range(len(rows)) if not is_title(index)), first)
    header, below = rows[index], [row for row in rows[index + 1 :] if len(row) == len(rows[index])]
    fraction = next((cell.strip() for cell in header if re.fullmatch(r"\s*-?\d*\.\d+\s*", cell)), None)
    # Doses or sizes may name columns, but then the last name is not like the cells below it.
    if fraction and (re.fullmatch(r"[\s\d.-]*", header[-1]) or any(row[-1] == header[-1] for row in below)):
        message = f"this row should name the columns, but holds the number {fraction}"
        raise TreecError(message, source=source, line=lines[index], hint="add a first row of names")
    return index


def titles_notice(lines: Sequence[int], rows: Sequence[Sequence[str]], header: int) -> list[Notice]:
    if not any(cell.strip() for row in rows[:header] for cell in row):
        return []
    return [Notice("title", f"line {lines[header]} names the columns; what stands above it was taken for a title")]
