"""The rows of CSV and its kin, once the layout is known.

The file is read in blocks. Polars parses a block of well-formed records. It is lax about anything else, so other
blocks go through the `csv` module, record by record, where a fault can be given its line.
"""

import csv
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treec.errors import TreecError, counted
from treec.io.files import InputFile
from treec.io.sheet import Batch, Parser
from treec.rules.spelling import LARGEST_EXACT_INTEGER

_BLOCK_BYTES, _LEAST_BYTES = 6 * 2**20, 2**16
# So few stay in the processor's cache from one pass to the next.
_CACHED_BYTES = 2**19
_QUOTE, _NEWLINE, _RETURN, _ZERO = b'"\n\r0'
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|.+")


class Dialect(NamedTuple):
    separator: str
    # Whether a quote after spaces opens a quoted cell. Under a separator of spaces, a run of them is one.
    skips_spaces: bool = False

    def reader(self, lines: Iterable[str]) -> Any:
        if self.separator == " ":
            lines = (line.rstrip(" \r\n") + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.skips_spaces)


class DelimitedRows(Parser):
    def __init__(
        self,
        file: InputFile,
        encoding: str | None,
        dialect: Dialect,
        headers: Sequence[str],
        first_line: int,
        row_bytes: int,
    ) -> None:
        self._file, self._encoding, self._dialect = file, encoding, dialect
        self._headers, self._first_line, self._row_bytes = headers, first_line, max(row_bytes, len(headers))
        # Under a header of ours, polars cannot take the first cell for a byte order mark or for compressed data.
        self._own_header = dialect.separator.join(map(str, range(len(headers)))).encode() + b"\n"
        self.likely_rows = file.size // self._row_bytes

    def __call__(self, numbers: Collection[int] = (), rows: int | None = None) -> Iterator[Batch]:
        # Small blocks reuse memory, but each costs a fixed amount for every column.
        size = _BLOCK_BYTES * min(1 + len(self._headers) // 250, 5)
        size = size if rows is None else min(size, max(2 * rows * self._row_bytes, _LEAST_BYTES))
        line = self._first_line
        with self._file.utf8(self._encoding, size) as chunks:
            blocks = self._file.whole_lines(chunks, size, self._own_header)
            # What is left of a block that was entered line by line.
            left = memoryview(b"")

            def later_lines() -> Iterator[str]:
                nonlocal left
                for block in blocks:
                    for found in _LINE.finditer(block, len(self._own_header)):
                        left = memoryview(block)[found.end() :]
                        yield found[0].decode()

            for _ in islice(later_lines(), line - 1):
                pass
            while block := self._own_header + left if left else next(blocks, b""):
                left = memoryview(b"")
                batch, line = self._regular(block, line, numbers) or self._irregular(block, later_lines(), line)
                yield batch

    def _regular(self, block: bytes, first_line: int, numbers: Collection[int]) -> tuple[Batch, int] | None:
        """The block's records and the line after them, if each is well formed, with as many cells as the header."""
        width, separator = len(self._headers), self._dialect.separator
        if width == 1 or self._dialect.skips_spaces or not separator.isascii():
            return None
        data = block if block[-1] == _NEWLINE else block + b"\n"
        octets = np.frombuffer(data, np.uint8)
        if b"\r" in data and (octets[np.flatnonzero(octets == _RETURN) + 1] != _NEWLINE).any():
            return None
        quotes = np.flatnonzero(octets == _QUOTE) if b'"' in data else None
        if quotes is not None and not _enclose_cells(quotes, octets, separator):
            return None
        cells = _with_numbers(data, separator, width, numbers) if numbers else None
        if cells is None and (cells := _parsed(data, separator, width)) is None:
            return None
        # Polars refuses a long row but pads a short one, which leaves its last cell null.
        if cells.to_series(width - 1).has_nulls():
            is_separator = octets == ord(separator)
            between = np.count_nonzero(is_separator if quotes is None else _outside(quotes, is_separator))
            if between != (width - 1) * (cells.height + 1):
                return None
        if quotes is None:
            end = first_line + cells.height
            return Batch(cells, np.arange(first_line, end), data if separator == "," else None), end
        if (quotes[1::2] - quotes[::2] == 1).any():
            cells = cells.with_columns(pl.col(pl.String).replace("", None))
        lines = first_line + np.flatnonzero(_outside(quotes, octets == _NEWLINE))
        return Batch(cells, lines[:-1]), int(lines[-1])

    def _irregular(self, data: bytes, rest: Iterable[str], first_line: int) -> tuple[Batch, int]:
        """The block's records, the last of which may run on into `rest`, and the line after them."""
        block, width = [line.decode() for line in data.splitlines(keepends=True)[1:]], len(self._headers)
        named = max(at for at, header in enumerate(self._headers, 1) if header.strip())
        ran_out: list[bool] = []
        lines_to_end = chain(block, rest, iter(lambda: ran_out.append(True), None))
        reader = self._dialect.reader(lines_to_end)
        rows, lines = [], []
        while reader.line_num < len(block):
            line = first_line + reader.line_num
            try:
                row = next(reader)
            except csv.Error:
                ran_out.append(True)
            if ran_out:
                hint = 'a quote within a quoted cell is written twice, as in "5"" disk"'
                raise TreecError("a quote opens here and never closes", source=self._file.name, line=line, hint=hint)
            if len(row) != width:
                if not "".join(row).strip(" \t\x1a"):
                    continue
                if len(row) < named or "".join(row[width:]).strip():
                    raise self._ragged(len(row), line)
                row = (row + [""] * width)[:width]
            rows.append(row)
            lines.append(line)
        return Batch.of_rows(rows, lines, width), first_line + reader.line_num

    def _ragged(self, cells: int, line: int) -> TreecError:
        message = f"this row has {counted(cells, 'cell')}, but the header has {len(self._headers)}"
        too_many = f"a cell that holds `{self._dialect.separator}` needs double quotes around it"
        hint = too_many if cells > len(self._headers) else "give every row a cell for each column, even if it is empty"
        return TreecError(message, source=self._file.name, line=line, hint=hint)


def _enclose_cells(quotes: NDArray[np.intp], octets: NDArray[np.uint8], separator: str) -> bool:
    """Whether the quotes at these places come in pairs, each around a whole cell or next to another pair."""
    may_adjoin = np.zeros(256, bool)
    may_adjoin[[ord(separator), _QUOTE, _NEWLINE, _RETURN]] = True
    neighbours = (octets.take(quotes[::2] - 1), octets.take(quotes[1::2] + 1))
    return len(quotes) % 2 == 0 and all(may_adjoin.take(each).all() for each in neighbours)


def _outside(quotes: NDArray[np.intp], is_sought: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each byte that is sought, whether it is outside the quotes."""
    return (quotes.searchsorted(np.flatnonzero(is_sought)) & 1) < 1


def _parsed(data: bytes, separator: str, width: int, numbers: Collection[int] = ()) -> pl.DataFrame | None:
    schema = pl.Schema({str(at): pl.Float64() if at in numbers else pl.String() for at in range(width)})
    try:
        return pl.read_csv(data, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None


def _with_numbers(data: bytes, separator: str, width: int, numbers: Collection[int]) -> pl.DataFrame | None:
    """The cells with those columns as numbers, unless that would hide a marker, or a code such as 00501."""
    if _may_hold_code(np.frombuffer(data, np.uint8), separator):
        return None
    cells = _parsed(data, separator, width, numbers)
    return cells if cells is not None and all(_are_exact(each) for each in cells if each.dtype.is_float()) else None


def _are_exact(values: pl.Series) -> bool:
    extremes = (cast(float, each or 0) for each in (values.min(), values.max()))
    return not math.isnan(values.sum()) and max(map(abs, extremes)) < LARGEST_EXACT_INTEGER


def _may_hold_code(octets: NDArray[np.uint8], separator: str) -> bool:
    """Whether some word starts with a zero and a digit, and is not a part of a date or a time."""
    for start in range(0, len(octets), _CACHED_BYTES):
        part = octets[start : start + _CACHED_BYTES + 3]
        is_edge, is_digit = (part <= _QUOTE) | (part == ord(separator)), part - _ZERO < 10
        starts = is_edge[:-3] & (part[1:-2] == _ZERO) & is_digit[2:-1]
        if starts.any() and (starts & (is_edge | is_digit)[3:]).any():
            return True
    return False
