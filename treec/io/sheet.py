"""Cells as a file or a frame holds them, before they have types. Every format is read into a `Sheet`."""

from __future__ import annotations

import io
import math
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treec.errors import TreecError, counted, suggest
from treec.io.header import NO_HEADER_HINT
from treec.limits import MAX_COLUMNS
from treec.notices import Notice
from treec.rules.spelling import fold
from treec.rules.statements import Input

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# Each thread holds a block and its copies.
_MOST_THREADS = 8


class Batch(NamedTuple):
    """Some rows. The columns go by position: "0", "1", …; each is numeric, or text or an enumeration of it.

    An empty cell is null.
    """

    cells: pl.DataFrame
    lines: NDArray[np.int64]
    # The same rows as CSV under some header, if they were read from such and it has no quotes.
    as_written: bytes | None = None

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str | None]], lines: Sequence[int], width: int) -> Batch:
        columns = zip(*rows, strict=True) if rows else [()] * width
        cells = pl.DataFrame([pl.Series(str(at), column, pl.String) for at, column in enumerate(columns)])
        return cls(cells.select(pl.all().replace("", None)), np.array(lines, np.int64))

    def to_csv(self, added: Sequence[pl.Series], may_need_quotes: bool) -> memoryview:
        """The rows, with those columns after their own."""
        text = io.BytesIO()  # given a file, polars would hide why a write failed
        if self.as_written is None or may_need_quotes:
            self.cells.hstack(list(added)).write_csv(text, include_header=False)
        else:
            rows = pl.read_csv(self.as_written, separator='"', quote_char=None, infer_schema=False)
            rows.hstack(list(added)).write_csv(text, include_header=False, quote_style="never")
        return text.getbuffer()

    def without_blank_rows(self) -> Batch:
        blank = np.ones(len(self.lines), bool)
        for column in self.cells:
            blank &= is_blank(column)
            if not blank.any():
                return self
        return Batch(self.cells.filter(~blank), self.lines[~blank])


class Parser(ABC):
    """A sheet's batches, where they are parsed from text each time, so that it pays to say what is wanted of them."""

    likely_rows: int

    @abstractmethod
    def __call__(self, numbers: Collection[int] = (), rows: int | None = None) -> Iterator[Batch]:
        """A column among `numbers` may come as floats, in a batch where all its cells are plain numbers and no codes.

        The caller may take columns out of `numbers` on the way. A batch need not have more than `rows`.
        """


def read_ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Make the next item on another thread while this one is used; polars and NumPy let go of the interpreter lock."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def in_parallel(function: Callable[[_Item], _Result], items: Iterator[_Item]) -> Iterator[_Result]:
    """Like `map`, on several threads. Unlike a pool's own, it takes only a few items ahead."""
    threads = min(pl.thread_pool_size(), _MOST_THREADS)
    coming: deque[Future[_Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            coming.append(pool.submit(function, item))
            if len(coming) > threads:
                yield coming.popleft().result()
        yield from (each.result() for each in coming)


def is_blank(cells: pl.Series) -> NDArray[np.bool_]:
    # Only text that sorts before the first visible character can be all spaces.
    if cells.dtype == pl.String and str(cells.min()) < "!":
        return (cells.str.strip_chars() == "").fill_null(True).to_numpy()
    cells = cells.fill_nan(None) if cells.dtype.is_float() and math.isnan(cells.sum()) else cells
    return cells.is_null().to_numpy() if cells.has_nulls() else np.zeros(len(cells), bool)


@dataclass(frozen=True)
class Sheet:
    """Named columns of raw cells, which can be read in batches any number of times."""

    source: str
    # As written. `names` has them without padding.
    headers: Sequence[str]
    # Each call starts again from the first row.
    batches: Callable[[], Iterator[Batch]]
    header_line: int | None = None
    separator: str | None = None
    notices: list[Notice] = field(default_factory=list)
    _: KW_ONLY
    # A database's rows have no order, so their numbers would lead a reader nowhere.
    has_lines: bool = True
    # The columns that a database stores as dates. Its timestamps come as days too. None if the cells tell.
    days: Collection[str] | None = None
    # What the source says of its columns. One that it calls a number holds real numbers, whatever the decimal mark.
    declared: Mapping[str, Input] = field(default_factory=dict)
    target: str | None = None
    weight: str | None = None
    # Why the source holds that a column is no input.
    ignored: Mapping[str, str] = field(default_factory=dict)
    # Columns that no type fits, and what they hold, such as "lists". Their cells may be copied, but never read.
    opaque: Mapping[str, str] = field(default_factory=dict)
    # A column's cells that were stored as fractions, among text. They have a decimal point, whatever the text has.
    real_numbers: Callable[[str], Sequence[str]] = lambda name: ()

    def __post_init__(self) -> None:
        check_width(len(self.headers), self.source)
        for name, times in Counter(filter(None, self.names)).most_common(1):
            if times > 1:
                hint = f"give each column its own name; {NO_HEADER_HINT}" if self.header_line else "rename one"
                raise self.error(f"{times} columns are named `{name}`", self.header_line, hint)

    @cached_property
    def names(self) -> list[str]:
        return [header.strip() for header in self.headers]

    def error(self, message: str, line: int | None = None, hint: str | None = None) -> TreecError:
        return TreecError(message, source=self.source, line=line if self.has_lines else None, hint=hint)

    @property
    def likely_rows(self) -> int:
        """Zero, unless they are yet to be parsed."""
        return self.batches.likely_rows if isinstance(self.batches, Parser) else 0

    def rows(self, keep_blank: bool = False, numbers: Collection[int] = (), most: int | None = None) -> Iterator[Batch]:
        """In batches, none of them empty. `numbers` and `most` are for a `Parser`."""
        batches = self.batches(numbers, most) if isinstance(self.batches, Parser) else self.batches()
        batches = batches if keep_blank else map(Batch.without_blank_rows, batches)
        return (batch for batch in batches if len(batch.lines))

    def head(self, most: int, keep_blank: bool = False) -> Batch | None:
        first = next(self.rows(keep_blank, most=most), None)
        return first and Batch(first.cells.head(most), first.lines[:most])

    def text_rows(self, most: int | None = None) -> tuple[list[tuple[str, ...]], list[int]]:
        """The first rows that are not blank, with empty text for an empty cell, and their lines."""
        rows: list[tuple[str, ...]] = []
        lines: list[int] = []
        for batch in self.rows(most=most):
            rows += batch.cells[:most].select(pl.all().cast(pl.String).fill_null("")).rows()
            lines += batch.lines[:most].tolist()
            if most is not None:
                break
        return rows, lines

    def has_only_days(self, name: str) -> bool:
        """Whether a column of dates is known to have no time of day but midnight."""
        at = self.positions([name])[name]
        if self.days is not None:
            return self.names[at] in self.days
        columns = (batch.cells.to_series(at).cast(pl.String) for batch in self.batches())
        return not any(cells.str.extract(r"(\d+:[\d:.]+)").str.contains("[1-9]").any() for cells in columns)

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
