"""CSV and its kin.

The file is read in blocks. Polars parses a block that has one well-formed record on every line. It is lax about
anything else, so other blocks go through the `csv` module, record by record, where a fault can be given its line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treec.errors import TreecError, counted
from treec.io.files import InputFile
from treec.io.header import find_header, first_filled, given_names, repeats_names, require_names, titles_notice
from treec.io.orange import as_declared, orange_header
from treec.io.sheet import Batch, Sheet, check_width
from treec.limits import MAX_LINE_CHARACTERS
from treec.notices import Notice
from treec.options import ReadingOptions

# Where two fit equally well, the earlier wins: a comma is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_HEAD_LINES = 200
_BLOCK_CHARACTERS = 2**22


class _Dialect(NamedTuple):
    separator: str
    # Whether a quote after spaces opens a quoted cell. Under a separator of spaces, a run of them is one.
    skips_spaces: bool = False

    def reader(self, lines: Iterable[str]) -> Any:
        if self.separator == " ":
            lines = (line.rstrip(" \r\n") + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.skips_spaces)


_SPACES = _Dialect(" ", skips_spaces=True)


def read_delimited(file: InputFile, options: ReadingOptions) -> Sheet:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    head = _head(file, options.encoding)
    declared = re.fullmatch(r'"?sep=([^"\w\r\n])"?[\s,;]*', head[0], re.IGNORECASE) if head else None
    if declared:
        head[0] = "\n"
    dialect = _dialect(head, declared[1] if declared else _separator(head))
    reader = dialect.reader(head)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True) if head else ((), ())
    lines = [1, *(end + 1 for end in ends)]
    has_header = not (options.columns or options.no_header)
    top = find_header(rows, file.name) if has_header else first_filled(rows, file.name)
    check_width(len(rows[top]), file.name)
    if top == len(rows) - 1 and "".join(head[lines[top] - 1 :]).count('"') % 2 and lines[top] < len(head):
        raise TreecError("a quote opens here and never closes", source=file.name, line=lines[top])

    orange = orange_header(rows[top:], ".tab" in map(str.lower, file.path.suffixes[-2:])) if has_header else None
    if orange:
        headers, first = orange.names, min(top + orange.rows, len(rows))
    elif has_header:
        headers, first = rows[top], top + 1
        if dialect == _SPACES and {len(row) for row in rows[first:] if row} == {len(headers) + 1}:
            headers = ["", *headers]  # R gives its row names no header
        require_names([headers, *rows[first:]], file.name, lines[top])
    else:
        headers = given_names(rows[top:], options, file.name, lines[top])
        first = top + repeats_names(rows[top], headers)

    layout = _Layout(file, options.encoding, dialect, headers, lines[first])
    notices = titles_notice(rows, top, lines[top])
    if dialect.skips_spaces and dialect != _SPACES:
        message = "quotes after a space were read as quotes; other CSV readers, and databases, keep them as text"
        notices.append(Notice("padded-quotes", message))
    sheet = Sheet(file.name, headers, layout.batches, lines[top], dialect.separator, notices)
    return as_declared(sheet, orange) if orange else sheet


def _head(file: InputFile, encoding: str | None) -> list[str]:
    head: list[str] = []
    size = 0
    with file.text(encoding) as stream:
        for line in islice(file.lines(stream), _HEAD_LINES):
            head.append(line)
            if (size := size + len(line)) >= _BLOCK_CHARACTERS:
                break
    return head


def _separator(head: list[str]) -> str:
    """The one that gives most rows one width. Text is full of spaces, so they count only where nothing else does."""
    fits = {separator: _fit(head, _Dialect(separator)) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    filled = [line for line in head if line.strip()]
    if fits[best][0] and best in filled[0]:
        return best
    spaced, _ = _fit(head, _SPACES)
    # All rows but a header or a slip, which is then reported; but all, to prevail over another separator.
    if spaced > 1 and (spaced == len(filled) or (not fits[best][0] and spaced >= 0.9 * len(filled) - 1)):
        return " "
    return best if fits[best][0] else ","


def _dialect(head: list[str], separator: str) -> _Dialect:
    has_padded_quotes = re.search(f'{re.escape(separator)} +"', re.sub(r'"[^"]*"', '"', "".join(head)))
    return _Dialect(separator, separator == " " or bool(has_padded_quotes))


def _fit(head: list[str], dialect: _Dialect) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number."""
    widths = Counter(len(row) for row in dialect.reader(head) if row)
    rows, width = max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
    return (rows, width) if rows >= min(widths[1], 3) and 4 * rows >= widths[1] else (0, 0)


@dataclass(frozen=True)
class _Layout:
    file: InputFile
    encoding: str | None
    dialect: _Dialect
    headers: Sequence[str]
    first_line: int

    def batches(self) -> Iterator[Batch]:
        line = self.first_line
        with self.file.text(self.encoding) as stream:
            rest = self.file.lines(stream)
            for _ in islice(rest, line - 1):
                pass
            # Small blocks reuse memory, but each costs a fixed amount for every column.
            while block := stream.read(_BLOCK_CHARACTERS * min(1 + len(self.headers) // 100, 8)):
                block += next(rest, "")
                cells = self._regular(block)
                if cells is None:
                    batch, line = self._irregular(io.StringIO(block, newline="").readlines(), rest, line)
                else:
                    batch, line = Batch(cells, np.arange(line, line + cells.height)), line + cells.height
                yield batch

    def _regular(self, block: str) -> pl.DataFrame | None:
        """The block's cells, if each line is one record with as many cells as the header."""
        width, separator = len(self.headers), self.dialect.separator
        if width == 1 or self.dialect.skips_spaces or not separator.isascii():
            return None
        # Under a header of ours, polars cannot take the first cell for a byte order mark or for compressed data.
        names = list(map(str, range(width)))
        data = "".join([separator.join(names), "\n", block, "\n" * (block[-1] != "\n")]).encode()
        octets = np.frombuffer(data, np.uint8)
        if b"\r" in data and (octets[np.flatnonzero(octets == ord("\r")) + 1] != ord("\n")).any():
            return None
        quoted = b'"' in data
        if quoted:
            mark = f"\\x{ord(separator):02x}"
            cell = f'(?:"(?:[^"\\n]|"")*"|[^"{mark}\\n]*)'
            if not pl.Series([block]).str.contains(f"\\A(?:{cell}(?:{mark}|\\r?\\n))*{cell}\\z")[0]:
                return None
        try:
            cells = pl.read_csv(data, separator=separator, schema=dict.fromkeys(names, pl.String))
        except pl.exceptions.PolarsError:
            return None
        # Polars refuses a long row but pads a short one, which leaves its last cell null.
        if cells[:, -1].has_nulls():
            within = cells.select(pl.all().str.count_matches(separator, literal=True).sum()) if quoted else None
            between = np.count_nonzero(octets == ord(separator)) - (0 if within is None else sum(within.row(0)))
            if between != (width - 1) * (cells.height + 1):
                return None
        return cells.select(pl.all().replace("", None)) if quoted and b'""' in data else cells

    def _irregular(self, block: list[str], rest: Iterable[str], first_line: int) -> tuple[Batch, int]:
        """The block's records, the last of which may run on into `rest`, and the line after them."""
        width = len(self.headers)
        named = max(at for at, header in enumerate(self.headers, 1) if header.strip())
        ran_out: list[bool] = []
        lines_to_end = chain(block, rest, iter(lambda: ran_out.append(True), None))
        reader = self.dialect.reader(lines_to_end)
        rows, lines = [], []
        while reader.line_num < len(block):
            line = first_line + reader.line_num
            try:
                row = next(reader)
            except csv.Error:
                ran_out.append(True)
            if ran_out:
                hint = 'a quote within a quoted cell is written twice, as in "5"" disk"'
                raise TreecError("a quote opens here and never closes", source=self.file.name, line=line, hint=hint)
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
        message = f"this row has {counted(cells, 'cell')}, but the header has {len(self.headers)}"
        too_many = f"a cell that holds `{self.dialect.separator}` needs double quotes around it"
        hint = too_many if cells > len(self.headers) else "give every row a cell for each column, even if it is empty"
        return TreecError(message, source=self.file.name, line=line, hint=hint)
